//! How each webhook's receiver is doing.

use sqlx::PgConnection;
use uuid::Uuid;

use super::lag::{is_sending, response_ms, waiting_since};
use crate::model::{AccountId, ErrorKind, HeldReason, Time};
use crate::store::lifecycle::brake::pause_of_webhook;
use crate::store::use_indexes;

#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct WebhookHealth {
    pub id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    pub account_name: String,
    /// With any password masked.
    pub url: String,
    pub description: Option<String>,
    pub is_active: bool,
    /// Why nothing is sent to it until a person acts; null if no pause applies.
    pub paused_by: Option<HeldReason>,
    /// When its secret was last replaced; null if it never was.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub secret_rotated_at: Option<Time>,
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

#[derive(Clone, Debug, Default)]
pub struct HealthFilter {
    pub accounts: Vec<AccountId>,
    pub failing: Option<bool>,
    pub behind: Option<bool>,
    pub is_active: Option<bool>,
}

impl HealthFilter {
    pub fn is_worst_first(&self) -> bool {
        self.behind == Some(true)
    }
}

/// The query for a page of webhooks.
macro_rules! list {
    ($join:literal, $order:literal) => {
        concat!(
            "SELECT webhooks.*, backlog, (backlog = $5) IS TRUE AS backlog_capped, ",
            pause_of_webhook!(),
            " AS paused_by, (SELECT name FROM accounts WHERE id = account_id) AS account_name,
                    (greatest(last_success_at, last_failure_at) > coalesce(url_changed_at, '-infinity')) IS NOT TRUE AS untried,
                    extract(epoch FROM now() - no_later_than_now(",
            waiting_since!(),
            "))::float8 AS oldest_held_seconds
            FROM (
                SELECT id, account_id, shown_url AS url, description, is_active, secret_rotated_at, url_changed_at, failing_since,
                       last_success_at, last_failure_at, last_error_kind, last_error, last_error_coded, ",
            response_ms!(),
            " AS response_ms, waiting_since AS listed_since, waiting_since IS NOT NULL AND ",
            is_sending!(),
            " AS behind FROM webhooks ",
            $join,
            " WHERE deleted_at IS NULL AND (cardinality($1::bigint[]) = 0 OR account_id = ANY ($1))
                  AND ($2::boolean IS NULL OR (failing_since IS NOT NULL) = $2) AND id < $3
                  AND ($7::boolean IS NULL OR is_active = $7)
                  AND ($6::boolean IS NULL OR (waiting_since IS NOT NULL AND ",
            is_sending!(),
            ") = $6)
                ORDER BY ",
            $order,
            " LIMIT $4
            ) webhooks, LATERAL (
                SELECT count(*) AS backlog FROM (
                    SELECT FROM delivery_queue WHERE held AND webhook_id = webhooks.id
                    UNION ALL
                    SELECT FROM delivery_queue WHERE NOT held AND webhook_id = webhooks.id
                    LIMIT $5
                ) queued
            ) queue
            ORDER BY ",
            $order
        )
    };
}

const NEWEST_FIRST: &str = list!("LEFT JOIN webhook_health ON webhook_id = id", "id DESC");
const WORST_FIRST: &str = list!("JOIN webhook_health ON webhook_id = id AND waiting_since IS NOT NULL", "listed_since");

/// Newest first, unless the filter asks for those that are behind. Each backlog is counted up to `backlog_cap`, or in full.
pub async fn list(
    connection: &mut PgConnection,
    filter: &HealthFilter,
    before: Uuid,
    limit: i64,
    backlog_cap: Option<i64>,
) -> sqlx::Result<Vec<WebhookHealth>> {
    use_indexes(connection).await?;
    let sql = if filter.is_worst_first() { WORST_FIRST } else { NEWEST_FIRST };
    let select = sqlx::query_as(sql).bind(&filter.accounts).bind(filter.failing);
    select
        .bind(before)
        .bind(limit)
        .bind(backlog_cap)
        .bind(filter.behind)
        .bind(filter.is_active)
        .fetch_all(connection)
        .await
}

pub async fn count_failing_and_paused(connection: &mut PgConnection) -> sqlx::Result<i64> {
    let count = sqlx::query_scalar(
        "SELECT count(*) FROM webhook_health
         WHERE failing_since IS NOT NULL AND (SELECT NOT is_active AND deleted_at IS NULL FROM webhooks WHERE id = webhook_id)",
    );
    count.fetch_one(connection).await
}

/// The deliveries of one account that wait until a person ends a pause.
#[derive(Debug, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct HeldByPause {
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    pub account_name: String,
    pub reason: HeldReason,
    /// Counting stops at 10,000 for each webhook.
    pub count: i64,
}

/// `holding` visits each webhook that has a held delivery by one probe of the index.
const HELD_BY_PAUSES: &str = concat!(
    "WITH RECURSIVE holding (id) AS (
         SELECT (SELECT webhook_id FROM delivery_queue WHERE held ORDER BY webhook_id LIMIT 1)
         UNION ALL
         SELECT (SELECT webhook_id FROM delivery_queue WHERE held AND webhook_id > holding.id ORDER BY webhook_id LIMIT 1)
         FROM holding WHERE id IS NOT NULL
     )
     SELECT account_id, (SELECT name FROM accounts WHERE id = account_id) AS account_name, reason, sum(count)::bigint AS count
     FROM (SELECT id FROM holding LIMIT $1) visited,
          LATERAL (SELECT account_id, ",
    pause_of_webhook!(but_for_the_brake),
    " AS reason FROM webhooks WHERE id = visited.id AND deleted_at IS NULL LIMIT 1) webhook,
          LATERAL (SELECT count(*) FROM (SELECT FROM delivery_queue WHERE held AND webhook_id = visited.id AND reason IS NOT NULL LIMIT $1) head) counted
     WHERE reason IS NOT NULL
     GROUP BY account_id, reason ORDER BY 4 DESC, 1 LIMIT $2"
);

/// Lists the largest first. It looks at up to `cap` webhooks, and counts up to `cap` deliveries of each.
pub async fn held_by_pauses(connection: &mut PgConnection, cap: i64, limit: i64) -> sqlx::Result<Vec<HeldByPause>> {
    sqlx::query_as(HELD_BY_PAUSES).bind(cap).bind(limit).fetch_all(connection).await
}
