//! Which webhooks are failing or behind, since when, and with what backlog.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{AccountId, ErrorKind, FieldErrors, Time, message};
use crate::ops::history::delivery_record::our_fault_for_merchants;
use crate::ops::input::filter::{Paging, Params};
use crate::ops::{Ops, Result, Scope};
use crate::store;
pub use crate::store::monitoring::health::HealthFilter;
use crate::store::monitoring::health::HealthRow;

/// The lists of the worst webhooks count each backlog up to here.
pub(super) const BACKLOG_COUNTED: i64 = 10_000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct WebhookHealth {
    pub id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    pub account_name: String,
    /// With any password masked.
    pub url: String,
    pub description: Option<String>,
    pub is_active: bool,
    /// It has had no attempt since it was made, or since its URL was changed.
    pub untried: bool,
    /// Its pending deliveries.
    pub backlog: i64,
    /// Counting stopped at `backlog`, so there may be more.
    pub backlog_capped: bool,
    /// It is not paused, and its oldest held delivery has waited 30 s. It stays so until that wait is under 10 s.
    pub behind: bool,
    /// How long its oldest held delivery has waited; null if it has none. Bulk replays, and waits behind an earlier delivery, are left out.
    pub oldest_held_seconds: Option<f64>,
    /// The mean time of its latest requests that were answered or timed out; null before the first.
    pub response_ms: Option<f64>,
    /// The first failure after its last success; null unless it is failing.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub failing_since: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_success_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_failure_at: Option<Time>,
    pub last_error_kind: Option<ErrorKind>,
    pub last_error: Option<String>,
    /// The code and arguments of `last_error`, for the pages.
    #[serde(skip)]
    pub last_error_coded: Option<serde_json::Value>,
}

impl From<HealthRow> for WebhookHealth {
    fn from(row: HealthRow) -> Self {
        let waited = row.waiting_since.map(|since| (row.read_at - since).as_seconds_f64().max(0.0));
        let untried = match row.last_success_at.max(row.last_failure_at) {
            None => true,
            Some(last_attempt_at) => row.url_changed_at.is_some_and(|changed_at| changed_at >= last_attempt_at),
        };
        Self {
            untried,
            id: row.id,
            account_id: row.account_id,
            account_name: row.account_name,
            url: row.url,
            description: row.description,
            is_active: row.is_active,
            backlog: row.backlog,
            backlog_capped: row.backlog_capped,
            behind: row.behind,
            oldest_held_seconds: waited,
            response_ms: row.response_ms,
            failing_since: row.failing_since,
            last_success_at: row.last_success_at,
            last_failure_at: row.last_failure_at,
            last_error_kind: row.last_error_kind,
            last_error: row.last_error,
            last_error_coded: row.last_error_coded,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Query {
    pub filter: HealthFilter,
    pub paging: Paging,
}

impl Query {
    pub fn parse(mut params: Params) -> std::result::Result<Self, FieldErrors> {
        let filter = HealthFilter {
            account_id: params.account_id(),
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
    let filter = HealthFilter { account_id: scope.account_id().or(filter.account_id), ..*filter };
    let mut tx = ops.db.begin_lookup().await?;
    let backlog_cap = filter.is_worst_first().then_some(BACKLOG_COUNTED);
    let rows = store::monitoring::health::list(&mut tx, filter, paging.before, paging.to_fetch(), backlog_cap).await?;
    tx.commit().await?;
    let mut webhooks: Vec<WebhookHealth> = rows.into_iter().map(WebhookHealth::from).collect();
    let next_cursor = paging.cut(&mut webhooks, |webhook| webhook.id).filter(|_| !filter.is_worst_first());
    for webhook in &mut webhooks {
        if let Some(text) = our_fault_for_merchants(scope, webhook.last_error_kind) {
            webhook.last_error_coded = None;
            webhook.last_error = Some(text);
        }
    }
    Ok(HealthPage { webhooks, next_cursor })
}
