//! Reading deliveries, and their attempts, by id.

use sqlx::PgConnection;
use uuid::Uuid;

use super::matches::use_indexes;
use crate::model::{AccountId, ErrorKind, Reason, Status, Stored, Time};

/// A delivery with what is known of its webhook and its event. A lost commit may have taken either's row.
#[derive(sqlx::FromRow)]
pub struct DeliveryRow {
    pub id: Uuid,
    pub event_id: Uuid,
    pub account_id: AccountId,
    pub webhook_id: Uuid,
    pub url: Option<String>,
    pub event_type: String,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    pub status: Stored<Status>,
    pub reason: Option<Stored<Reason>>,
    pub manual_replay: bool,
    pub retracted: bool,
    pub held: bool,
    pub leased: bool,
    pub due_at: Option<Time>,
    pub inserted_at: Time,
    pub finished_at: Option<Time>,
    pub attempt_count: i64,
    pub last_response_status: Option<i16>,
    pub last_error_kind: Option<Stored<ErrorKind>>,
}

#[derive(sqlx::FromRow)]
pub struct AttemptRow {
    pub started_at: Time,
    pub duration_ms: i32,
    pub response_status: Option<i16>,
    pub error_kind: Option<Stored<ErrorKind>>,
    pub error: Option<String>,
    pub error_coded: Option<serde_json::Value>,
    pub response_excerpt: Option<Vec<u8>>,
}

/// What a delivery's body is written from.
#[derive(sqlx::FromRow)]
pub struct BodySource {
    pub dialect: Option<String>,
    pub payload: Option<Vec<u8>>,
}

const BY_IDS: &str = "
    SELECT delivery.id, event_id, account_id, webhook_id, event_type, status, reason, manual_replay, inserted_at, finished_at,
           end_to_end_id, external_id, last_response_status, last_error_kind,
           (SELECT shown_url FROM webhooks WHERE id = delivery.webhook_id) AS url,
           (SELECT true FROM retractions WHERE event_id = delivery.event_id) IS TRUE AS retracted,
           queue.held IS TRUE AS held, queue.lease IS NOT NULL AS leased, queue.due_at,
           (SELECT count(*) FROM delivery_attempts WHERE delivery_id = delivery.id) AS attempt_count
    FROM (SELECT * FROM webhook_deliveries WHERE id = ANY ($1) OFFSET 0) delivery
    LEFT JOIN LATERAL (SELECT end_to_end_id, external_id FROM events WHERE id = delivery.event_id LIMIT 1) event ON true
    LEFT JOIN LATERAL (SELECT held, lease, due_at FROM delivery_queue WHERE delivery_id = delivery.id LIMIT 1) queue ON true
    LEFT JOIN LATERAL (
        SELECT response_status AS last_response_status, error_kind AS last_error_kind
        FROM delivery_attempts WHERE delivery_id = delivery.id ORDER BY started_at DESC LIMIT 1
    ) latest ON true
    WHERE $2::bigint IS NULL OR delivery.account_id = $2
    ORDER BY delivery.id DESC";

/// Those that exist, and are of the account `within` if there is one; newest first.
pub async fn by_ids(
    connection: &mut PgConnection,
    ids: &[Uuid],
    within: Option<AccountId>,
) -> sqlx::Result<Vec<DeliveryRow>> {
    use_indexes(connection).await?;
    sqlx::query_as(BY_IDS).bind(ids).bind(within).fetch_all(connection).await
}

pub async fn body_source(connection: &mut PgConnection, delivery: &DeliveryRow) -> sqlx::Result<BodySource> {
    let select = sqlx::query_as(
        "SELECT (SELECT dialect FROM webhooks WHERE id = $1) AS dialect, (SELECT payload FROM events WHERE id = $2) AS payload",
    );
    select.bind(delivery.webhook_id).bind(delivery.event_id).fetch_one(connection).await
}

/// Oldest first.
pub async fn attempts(connection: &mut PgConnection, delivery_id: Uuid) -> sqlx::Result<Vec<AttemptRow>> {
    let select = sqlx::query_as(
        "SELECT started_at, duration_ms, response_status, error_kind, error, error_coded, response_excerpt
         FROM delivery_attempts WHERE delivery_id = $1 ORDER BY started_at",
    );
    select.bind(delivery_id).fetch_all(connection).await
}
