//! Which webhooks are failing, since when, and with what backlog.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::FieldErrors;
use crate::ops::history::delivery_record::{error_for_merchants, is_for_merchants};
use crate::ops::input::filter::{Paging, Params};
use crate::ops::{Ops, Result, Scope};
use crate::store;
pub use crate::store::monitoring::webhook_health::{HealthFilter, WebhookHealth};

#[derive(Clone, Copy, Debug, Default)]
pub struct Query {
    pub filter: HealthFilter,
    pub paging: Paging,
}

impl Query {
    pub fn parse(mut params: Params) -> std::result::Result<Self, FieldErrors> {
        let filter = HealthFilter { account_id: params.account_id(), failing: params.flag("failing") };
        let paging = Paging::take(&mut params);
        params.finish().map(|()| Self { filter, paging })
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct HealthPage {
    pub webhooks: Vec<WebhookHealth>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// Newest first. A merchant gets its own, whatever account the query names.
pub async fn list(ops: &Ops, scope: Scope, Query { filter, paging }: &Query) -> Result<HealthPage> {
    let filter = HealthFilter { account_id: scope.account_id().or(filter.account_id), ..*filter };
    let mut tx = ops.db.begin_lookup().await?;
    let mut webhooks =
        store::monitoring::webhook_health::list(&mut tx, filter, paging.before, paging.to_fetch(), None).await?;
    tx.commit().await?;
    let next_cursor = paging.cut(&mut webhooks, |webhook| webhook.id);
    for webhook in &mut webhooks {
        if scope != Scope::Operator && !is_for_merchants(webhook.last_error_kind.as_ref()) {
            webhook.last_error_coded = None;
            webhook.last_error = error_for_merchants(webhook.last_error_kind.as_ref());
        }
    }
    Ok(HealthPage { webhooks, next_cursor })
}
