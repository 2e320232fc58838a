//! How each webhook's receiver is doing.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{AccountId, ErrorKind, Stored, Time};
use crate::store::history::matches::use_indexes;

#[derive(Clone, Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct WebhookHealth {
    pub id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    pub account_name: String,
    /// With any password masked.
    pub url: String,
    pub description: Option<String>,
    pub is_active: bool,
    /// Its pending deliveries.
    pub backlog: i64,
    /// Counting stopped at `backlog`, so there may be more.
    pub backlog_capped: bool,
    /// The first failure after its last success; null unless it is failing.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub failing_since: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_success_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_failure_at: Option<Time>,
    #[schema(value_type = Option<ErrorKind>)]
    pub last_error_kind: Option<Stored<ErrorKind>>,
    pub last_error: Option<String>,
    /// The code and arguments of `last_error`, for the pages.
    #[serde(skip)]
    pub last_error_coded: Option<serde_json::Value>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct HealthFilter {
    pub account_id: Option<AccountId>,
    pub failing: Option<bool>,
}

const LIST: &str = "
    SELECT webhook.*, (SELECT name FROM accounts WHERE id = account_id) AS account_name,
           backlog, (backlog = $5) IS TRUE AS backlog_capped
    FROM (
        SELECT id, account_id, shown_url AS url, description, is_active,
               failing_since, last_success_at, last_failure_at, last_error_kind, last_error,
               (SELECT last_error_coded FROM webhook_error_codes WHERE webhook_id = webhooks.id) AS last_error_coded
        FROM webhooks LEFT JOIN webhook_health ON webhook_id = id
        WHERE deleted_at IS NULL AND ($1::bigint IS NULL OR account_id = $1)
          AND ($2::boolean IS NULL OR (failing_since IS NOT NULL) = $2) AND id < $3
        ORDER BY id DESC LIMIT $4
    ) webhook, LATERAL (
        SELECT count(*) AS backlog FROM (
            SELECT FROM delivery_queue WHERE held AND webhook_id = webhook.id
            UNION ALL
            SELECT FROM delivery_queue WHERE NOT held AND webhook_id = webhook.id
            LIMIT $5
        ) queued
    ) queue
    ORDER BY id DESC";

/// Newest first. Each backlog is counted up to `backlog_cap`, or in full.
pub async fn list(
    connection: &mut PgConnection,
    filter: HealthFilter,
    before: Uuid,
    limit: i64,
    backlog_cap: Option<i64>,
) -> sqlx::Result<Vec<WebhookHealth>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(LIST).bind(filter.account_id).bind(filter.failing);
    select.bind(before).bind(limit).bind(backlog_cap).fetch_all(connection).await
}
