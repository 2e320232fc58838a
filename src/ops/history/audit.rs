//! Reading the audit log. [`crate::ops::Change`] writes it.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{AccountId, ActorKind, FieldErrors, Time};
use crate::ops::input::filter::{Paging, Params};
use crate::ops::{Ops, Result};
use crate::store;
pub use crate::store::history::audit::AuditFilter;
use crate::store::history::audit::AuditRow;

/// Who changed what, when and from where.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AuditEntry {
    pub id: Uuid,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    pub actor_kind: ActorKind,
    pub actor: String,
    /// This is the caller's IP address, if the change came over the network.
    pub address: Option<String>,
    /// The action has the form `noun.verb`, as in `webhook.create`.
    pub action: String,
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    /// This is the id of what was changed.
    pub subject: Option<String>,
    /// After an update, its member `changed` has `from` and `to` for each field that changed. A secret has neither.
    #[schema(value_type = Object)]
    pub details: serde_json::Value,
}

impl From<AuditRow> for AuditEntry {
    fn from(row: AuditRow) -> Self {
        let AuditRow { id, at, actor_kind, actor, address, action, account_id, subject, details } = row;
        Self { id, at, actor_kind, actor, address, action, account_id, subject, details }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: AuditFilter,
    pub paging: Paging,
}

impl Query {
    pub fn parse(mut params: Params, now: Time) -> std::result::Result<Self, FieldErrors> {
        let (since, until) = params.period(now);
        let filter = AuditFilter {
            account_id: params.account_id(),
            action: params.text("action"),
            subject: params.text("subject"),
            actor: params.text("actor"),
            since,
            until,
        };
        let paging = Paging::take(&mut params);
        params.finish().map(|()| Self { filter, paging })
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AuditPage {
    pub entries: Vec<AuditEntry>,
    /// This is null on the last page.
    pub next_cursor: Option<String>,
}

/// Lists entries, newest first. Only operators may call it.
pub async fn list(ops: &Ops, Query { filter, paging }: &Query) -> Result<AuditPage> {
    let mut tx = ops.db.begin_lookup().await?;
    let mut rows = store::history::audit::list(&mut tx, filter, paging.before, paging.to_fetch()).await?;
    tx.commit().await?;
    let next_cursor = paging.cut(&mut rows, |row| row.id);
    Ok(AuditPage { entries: rows.into_iter().map(AuditEntry::from).collect(), next_cursor })
}
