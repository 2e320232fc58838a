//! Reading the audit log. [`crate::ops::Change`] writes it.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{FieldErrors, Time};
use crate::ops::input::filter::{Paging, Params};
use crate::ops::{Ops, Result};
use crate::store::history::audit;
pub use crate::store::history::audit::{AuditEntry, AuditFilter};

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: AuditFilter,
    pub paging: Paging,
}

impl Query {
    pub fn parse(mut params: Params, now: Time) -> std::result::Result<Self, FieldErrors> {
        let (since, until) = params.period(now);
        let filter = AuditFilter {
            accounts: params.account_ids(),
            action: params.text("action"),
            subject: params.text("subject"),
            actor: params.text("actor"),
            by_parts: false,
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
    let mut rows = ops.look_up(async |tx| audit::list(tx, filter, paging.before, paging.to_fetch()).await).await?;
    let next_cursor = paging.cut(&mut rows, |row| row.id);
    Ok(AuditPage { entries: rows, next_cursor })
}
