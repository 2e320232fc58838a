//! The emergency brake: it holds all sending on all nodes, while publishing goes on.

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::model::{Actor, Time};
use crate::ops::{Change, Ops, Result};
use crate::store;
use crate::store::cluster::{Identities, Identity};
use crate::store::history::audit::Entry;

#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Brake {
    pub paused: bool,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub paused_at: Option<Time>,
    /// It is on because this database is a restored copy of another.
    pub restored_copy: bool,
}

pub const WHY_A_COPY_WAITS: &str = "this database is a restored copy of another, and would send to real merchants. \
    If it takes the other's place, run `pixhook resume`";

pub async fn show(ops: &Ops) -> Result<Brake> {
    read(&ops.db.pool).await
}

async fn read(executor: impl sqlx::PgExecutor<'_>) -> Result<Brake> {
    let (paused_at, restored_copy) = store::lifecycle::brake::get(executor).await?;
    Ok(Brake { paused: paused_at.is_some(), paused_at, restored_copy })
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
    read(&mut *change.tx).await
}

/// Puts the brake on if this database has been restored from another's dump. Says whether this call found that.
pub async fn pause_if_copied(ops: &Ops) -> Result<bool> {
    let Identities { recorded, present } = store::cluster::identities(&ops.db.pool).await?;
    if recorded == present {
        return Ok(false);
    }
    let mut change = ops.change(Actor::system()).await?;
    store::cluster::lock(&mut change.tx).await?;
    // Another process may have been quicker, and an operator may even have resumed since.
    let Identities { recorded, present } = store::cluster::identities(&mut *change.tx).await?;
    let is_copy = store::cluster::record_identity(&mut change.tx, has_moved(&recorded, &present)).await?;
    if is_copy {
        store::lifecycle::brake::set(&mut change.tx, true).await?;
        let details = json!({"reason": "restored_copy"});
        change.audit(Entry { action: "sending.pause", account_id: None, subject: None, details }).await?;
    }
    change.commit().await?;
    Ok(is_copy)
}

/// Two new servers give one dump the same object ids. `pg_upgrade` keeps those too, but changes the version.
fn has_moved(recorded: &Identity, present: &Identity) -> bool {
    let is_another_server = recorded.server.as_ref().zip(present.server.as_ref()).is_some_and(|(old, new)| old != new);
    recorded.place != present.place || (is_another_server && recorded.version == present.version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_major_upgrade_or_a_hidden_identifier_is_no_move() {
        let at = |place: &str, server: Option<&str>, version| Identity {
            place: place.to_owned(),
            server: server.map(str::to_owned),
            version,
        };
        let home = at("5/9", Some("a"), 15);
        assert!(has_moved(&home, &at("5/8", Some("a"), 15)) && has_moved(&home, &at("5/9", Some("b"), 15)));
        assert!(!has_moved(&home, &at("5/9", Some("b"), 18)) && !has_moved(&home, &at("5/9", None, 15)));
    }
}
