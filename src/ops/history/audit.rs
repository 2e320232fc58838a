//! Reading the audit log. [`super::Change`] writes it.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::FieldErrors;
use crate::ops::input::filter::{Paging, Params};
use crate::ops::{Ops, Result};
use crate::store;
pub use crate::store::history::audit::{AuditEntry, AuditFilter};

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: AuditFilter,
    pub paging: Paging,
}

impl Query {
    pub fn parse(mut params: Params) -> std::result::Result<Self, FieldErrors> {
        let filter = AuditFilter {
            account_id: params.account_id(),
            action: params.text("action"),
            subject: params.text("subject"),
        };
        let paging = Paging::take(&mut params);
        params.finish().map(|()| Self { filter, paging })
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AuditPage {
    pub entries: Vec<AuditEntry>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// Newest first. For operators only.
pub async fn list(ops: &Ops, Query { filter, paging }: &Query) -> Result<AuditPage> {
    let mut tx = ops.db.begin_lookup().await?;
    let mut entries = store::history::audit::list(&mut tx, filter, paging.before, paging.to_fetch()).await?;
    tx.commit().await?;
    let next_cursor = paging.cut(&mut entries, |entry| entry.id);
    Ok(AuditPage { entries, next_cursor })
}
