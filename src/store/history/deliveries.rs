//! Reading deliveries, and their attempts, by id.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::matches::use_indexes;
use crate::model::{AccountId, ErrorKind, Reason, Status, Time};

/// One event on its way to one webhook.
#[derive(Clone, Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct Delivery {
    /// The id that the receiver sees, on every attempt and replay.
    pub id: Uuid,
    pub event_id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    pub webhook_id: Uuid,
    /// The webhook's present URL, with any password masked.
    pub url: String,
    pub event_type: String,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    pub status: Status,
    pub reason: Option<Reason>,
    pub manual_replay: bool,
    /// Pending, and waiting for a free slot at its endpoint or for a pause to end.
    pub held: bool,
    /// Pending, and being sent now.
    pub in_flight: bool,
    /// Null unless it is pending and not in flight. A held delivery's is in the past.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub next_attempt_at: Option<Time>,
    #[schema(value_type = String, format = DateTime)]
    pub inserted_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
    pub attempt_count: i64,
    /// Of the latest attempt.
    pub last_response_status: Option<i16>,
    /// Of the latest attempt.
    pub last_error_kind: Option<ErrorKind>,
}

/// One ended try of a delivery.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = Attempt)]
pub struct LoggedAttempt {
    /// From 1, running on across replays.
    pub number: i64,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Time,
    pub duration_ms: i32,
    /// Null if the receiver did not answer.
    pub response_status: Option<i16>,
    /// Null on success.
    pub error_kind: Option<ErrorKind>,
    pub error: Option<String>,
    /// The start of the receiver's reply. Bytes that are not UTF-8 show as U+FFFD.
    pub response_excerpt: Option<String>,
}

const BY_IDS: &str = "
    SELECT delivery.*, event.*, latest.*,
           (SELECT shown_url FROM webhooks WHERE id = delivery.webhook_id) AS url,
           queue.held IS TRUE AS held, queue.lease IS NOT NULL AS in_flight,
           CASE WHEN queue.lease IS NULL THEN queue.due_at END AS next_attempt_at,
           (SELECT count(*) FROM delivery_attempts WHERE delivery_id = delivery.id) AS attempt_count
    FROM (SELECT * FROM webhook_deliveries WHERE id = ANY ($1) OFFSET 0) delivery
    CROSS JOIN LATERAL (SELECT end_to_end_id, external_id FROM events WHERE id = delivery.event_id LIMIT 1) event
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
) -> sqlx::Result<Vec<Delivery>> {
    use_indexes(connection).await?;
    sqlx::query_as(BY_IDS).bind(ids).bind(within).fetch_all(connection).await
}

/// The dialect of a delivery's webhook, and the payload of its event.
pub async fn makings(connection: &mut PgConnection, delivery: &Delivery) -> sqlx::Result<Option<(String, Vec<u8>)>> {
    sqlx::query_as("SELECT (SELECT dialect FROM webhooks WHERE id = $1), payload FROM events WHERE id = $2")
        .bind(delivery.webhook_id)
        .bind(delivery.event_id)
        .fetch_optional(connection)
        .await
}

/// Oldest first.
pub async fn attempts(connection: &mut PgConnection, delivery_id: Uuid) -> sqlx::Result<Vec<LoggedAttempt>> {
    type Row = (Time, i32, Option<i16>, Option<ErrorKind>, Option<String>, Option<Vec<u8>>);
    let select = sqlx::query_as(
        "SELECT started_at, duration_ms, response_status, error_kind, error, response_excerpt
         FROM delivery_attempts WHERE delivery_id = $1 ORDER BY started_at",
    );
    let rows: Vec<Row> = select.bind(delivery_id).fetch_all(connection).await?;
    let attempt = |(number, (started_at, duration_ms, response_status, error_kind, error, excerpt)): (i64, Row)| {
        let response_excerpt = excerpt.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        LoggedAttempt { number, started_at, duration_ms, response_status, error_kind, error, response_excerpt }
    };
    Ok((1..).zip(rows).map(attempt).collect())
}

pub async fn deleted_webhooks(connection: &mut PgConnection, webhook_ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    let select = sqlx::query_scalar("SELECT id FROM webhooks WHERE id = ANY ($1) AND deleted_at IS NOT NULL");
    select.bind(webhook_ids).fetch_all(connection).await
}
