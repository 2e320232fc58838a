//! Which webhooks are failing or behind, since when, and with what backlog.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{FieldErrors, accounts_within, message};
use crate::ops::history::delivery_record::our_fault_for_merchants;
use crate::ops::input::filter::{Paging, Params};
use crate::ops::{Ops, Result, Scope};
use crate::store;
pub use crate::store::monitoring::health::{HealthFilter, WebhookHealth};

/// The lists of the worst webhooks count each backlog up to here.
pub(super) const BACKLOG_COUNTED: i64 = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: HealthFilter,
    pub paging: Paging,
}

impl Query {
    pub fn parse(mut params: Params) -> std::result::Result<Self, FieldErrors> {
        let filter = HealthFilter {
            accounts: params.account_ids(),
            failing: params.flag("failing"),
            behind: params.flag("behind"),
            is_active: params.flag("is_active"),
        };
        let paging = Paging::take(&mut params);
        if filter.is_worst_first() && paging.before != Uuid::max() {
            params.refuse("cursor", message!("bad-cursor"));
        }
        params.finish().map(|()| Self { filter, paging })
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct HealthPage {
    pub webhooks: Vec<WebhookHealth>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// Newest first. Those that are behind come worst first and on one page, since that order keeps changing.
/// A merchant gets its own, whatever account the query names.
pub async fn list(ops: &Ops, scope: Scope, Query { filter, paging }: &Query) -> Result<HealthPage> {
    let filter = HealthFilter { accounts: accounts_within(scope.account_id(), &filter.accounts), ..*filter };
    let mut tx = ops.db.begin_lookup().await?;
    let backlog_cap = filter.is_worst_first().then_some(BACKLOG_COUNTED);
    let mut webhooks =
        store::monitoring::health::list(&mut tx, &filter, paging.before, paging.to_fetch(), backlog_cap).await?;
    tx.commit().await?;
    let next_cursor = paging.cut(&mut webhooks, |webhook| webhook.id).filter(|_| !filter.is_worst_first());
    for webhook in &mut webhooks {
        if let Some(text) = our_fault_for_merchants(scope, webhook.last_error_kind) {
            webhook.last_error_coded = None;
            webhook.last_error = Some(text);
        }
    }
    Ok(HealthPage { webhooks, next_cursor })
}
