//! The emergency brake: it holds all sending on all nodes, while publishing goes on.

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::model::Time;
use crate::ops::{Change, Ops, Result};
use crate::store;
use crate::store::history::audit::Entry;

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Brake {
    pub paused: bool,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub paused_at: Option<Time>,
}

impl Brake {
    fn since(paused_at: Option<Time>) -> Self {
        Self { paused: paused_at.is_some(), paused_at }
    }
}

pub async fn show(ops: &Ops) -> Result<Brake> {
    Ok(Brake::since(store::lifecycle::brake::paused_at(&ops.db.pool).await?))
}

/// Attempts in flight still finish. Pausing twice changes nothing.
pub async fn pause(change: &mut Change) -> Result<Brake> {
    set(change, true, "sending.pause").await
}

pub async fn resume(change: &mut Change) -> Result<Brake> {
    set(change, false, "sending.resume").await
}

async fn set(change: &mut Change, paused: bool, action: &'static str) -> Result<Brake> {
    if store::lifecycle::brake::set(&mut change.tx, paused).await? {
        change.audit(Entry { action, account_id: None, subject: None, details: json!({}) }).await?;
    }
    Ok(Brake::since(store::lifecycle::brake::paused_at(&mut *change.tx).await?))
}
