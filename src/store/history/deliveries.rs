//! Reading deliveries, and their attempts, by id.

use std::net::IpAddr;

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::{AccountId, ErrorKind, HeldReason, Reason, ResentAfter, Revision, Status, Time};
use crate::store::lifecycle::brake::pause_of_webhook;
use crate::store::lifecycle::delivery_before;
use crate::store::{named, use_indexes};

/// One event on its way to one webhook.
// A lost commit may have taken its webhook's or its event's row.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct Delivery {
    /// The id that the receiver sees, on every attempt and replay.
    pub id: Uuid,
    pub event_id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    pub webhook_id: Uuid,
    /// Its webhook's dialect. Null in an archive's older files.
    pub dialect: Option<String>,
    /// Where its last attempt went, or where its first will go. A password and a query's values are masked.
    pub url: String,
    /// That URL is its event's `callback_url`. It is empty once the event is erased.
    pub to_callback_url: bool,
    pub event_type: String,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    pub status: Status,
    pub reason: Option<Reason>,
    pub manual_replay: bool,
    /// An operator has declared its event false.
    pub retracted: bool,
    /// Its event was erased, so it has no body, payment ids, headers, replies or error texts.
    pub erased: bool,
    /// Only the pages are told this.
    #[serde(skip)]
    pub webhook_deleted: bool,
    /// Pending, and waiting for what `held_reason` names.
    pub held: bool,
    /// Null unless it is held.
    pub held_reason: Option<HeldReason>,
    /// When the rest after a 429 ends. Null unless `held_reason` is `too_many_requests`.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub held_until: Option<Time>,
    /// The delivery that must end first. Null unless `held_reason` is `ordering`.
    pub held_behind: Option<Uuid>,
    /// Pending, and being sent now.
    pub in_flight: bool,
    /// Null unless it is pending and not in flight. A held delivery's is in the past, or null if `held_reason` is `ordering`.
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

#[derive(sqlx::FromRow)]
pub struct AttemptRow {
    pub delivery_id: Uuid,
    pub started_at: Time,
    pub duration_ms: i32,
    pub response_status: Option<i16>,
    pub error_kind: Option<ErrorKind>,
    pub error: Option<String>,
    pub error_coded: Option<serde_json::Value>,
    pub response_excerpt: Option<Vec<u8>>,
    pub url: Option<String>,
    pub to_callback_url: bool,
    pub remote_address: Option<IpAddr>,
    pub request_headers: Option<Vec<u8>>,
    pub response_headers: Option<String>,
    pub resent_after: Option<ResentAfter>,
    pub body: Option<Vec<u8>>,
    pub url_ending: Option<String>,
}

/// A delivery, with what its body is written from if that was asked for.
#[derive(sqlx::FromRow)]
pub struct DeliveryRow {
    #[sqlx(flatten)]
    pub delivery: Delivery,
    #[sqlx(flatten)]
    pub source: BodySource,
}

#[derive(sqlx::FromRow)]
pub struct BodySource {
    pub payload: Option<Vec<u8>>,
    pub account_reference: Option<String>,
    pub revision: Revision,
}

/// Which deliveries are given their bodies.
#[derive(Clone, Copy, PartialEq)]
pub enum Bodies {
    All,
    /// Whoever has the payload can write a built-in dialect's.
    OfFiles,
    None,
}

/// An event's first delivery in one dialect. An event with none has one row, with its revision alone.
#[derive(sqlx::FromRow)]
pub struct Sent {
    pub event_id: Uuid,
    pub revision: Revision,
    pub id: Option<Uuid>,
    pub dialect: Option<String>,
    pub body: Option<Vec<u8>>,
}

/// The body that a file's template wrote for the delivery `$id`, if an attempt has recorded one.
macro_rules! recorded_body {
    ($what:literal, $id:literal) => {
        concat!(
            "(SELECT ",
            $what,
            " FROM delivery_attempts recorded
              WHERE recorded.delivery_id = ",
            $id,
            " AND body IS NOT NULL ORDER BY started_at LIMIT 1)"
        )
    };
}
pub(in crate::store) use recorded_body;

/// `(SELECT $1)` hides the ids from the planner, which would otherwise weigh each.
/// A blocked row's `due_at` is only a recheck, so it is left out.
///
/// While the rate limit is what holds a webhook back, each claim pushes `next_request_at` into the future.
/// It stays in the past for longer than the gap between claims only if something else does.
const BY_IDS: &str = concat!("
    SELECT delivery.id, event_id, account_id, delivery.webhook_id, event_type, status, reason, manual_replay, inserted_at, finished_at,
           end_to_end_id, external_id, last_response_status, last_error_kind,
           to_callback_url,
           coalesce(CASE WHEN to_callback_url THEN coalesce(callback_url, '') END,
                    CASE WHEN last_url_revision <> webhook.url_revision THEN (
                        SELECT shown_url FROM past_urls WHERE webhook_id = delivery.webhook_id AND url_revision = last_url_revision
                    ) END,
                    webhook.shown_url, '') AS url,
           retracted_at IS NOT NULL AS retracted, erased_at IS NOT NULL AS erased,
           dialect, is_in_use IS NOT TRUE AS webhook_deleted,
           CASE WHEN $3 OR ($4 AND is_from_file) THEN payload END AS payload,
           CASE WHEN $4 AND is_from_file THEN (SELECT reference FROM accounts WHERE id = account_id) END AS account_reference,
           coalesce(rewritten_revision, registry_revision, 0) AS revision,
           queued.lease IS NOT NULL AS in_flight, held_reason, held_reason IS NOT NULL AS held, attempt_count,
           CASE WHEN held_reason = 'too_many_requests' THEN rest_ends_at END AS held_until,
           CASE WHEN held_reason = 'ordering' THEN waits_for END AS held_behind,
           CASE WHEN queued.lease IS NULL AND NOT queued.blocked AND held_reason IS DISTINCT FROM 'ordering'
                THEN queued.due_at END AS next_attempt_at
    FROM (SELECT * FROM webhook_deliveries WHERE id = ANY ((SELECT $1::uuid[])::uuid[]) ORDER BY id DESC OFFSET 0) delivery
    LEFT JOIN LATERAL (
        SELECT end_to_end_id, external_id, callback_url, payload, registry_revision FROM events WHERE id = delivery.event_id LIMIT 1
    ) event ON true
    LEFT JOIN LATERAL (SELECT retracted_at, erased_at FROM withdrawn_events WHERE event_id = delivery.event_id LIMIT 1) withdrawn ON true
    LEFT JOIN LATERAL (
        SELECT dialect, dialect IN (SELECT name FROM dialect_versions) AS is_from_file, shown_url, url_revision,
               follows_callback_url, deleted_at IS NULL AS is_in_use
        FROM webhooks WHERE id = delivery.webhook_id LIMIT 1
    ) webhook ON true
    LEFT JOIN LATERAL (SELECT * FROM delivery_queue WHERE status = 'pending' AND delivery_id = delivery.id LIMIT 1) queued ON true
    LEFT JOIN LATERAL (
        SELECT (SELECT ends_at FROM webhook_rests WHERE webhook_id = queued.webhook_id AND lane = queued.lane AND began_at <= clock_timestamp() AND ends_at > now()) AS rest_ends_at,
               CASE WHEN queued.ordering_key IS NOT NULL THEN coalesce((", delivery_before!(), "), (
                   SELECT delivery_id FROM delivery_queue sent
                   WHERE sent.webhook_id = queued.webhook_id AND sent.ordering_key = queued.ordering_key AND sent.lease IS NOT NULL
                   ORDER BY sent.webhook_id, sent.ordering_key LIMIT 1
               )) END AS waits_for
        WHERE queued.held OR queued.blocked LIMIT 1
    ) wait ON true
    LEFT JOIN LATERAL (
        SELECT CASE
            WHEN pause IS NOT NULL THEN pause
            WHEN queued.blocked OR waits_for IS NOT NULL THEN 'ordering'
            WHEN rest_ends_at IS NOT NULL THEN 'too_many_requests'
            WHEN (SELECT rate_limit IS NOT NULL FROM webhooks WHERE id = delivery.webhook_id)
                 AND (SELECT next_request_at > now() - interval '250 ms' FROM webhook_rates WHERE webhook_id = delivery.webhook_id)
                 THEN 'rate_limit'
            ELSE 'concurrency'
        END AS held_reason
        FROM (SELECT (SELECT ", pause_of_webhook!(), " FROM webhooks WHERE id = delivery.webhook_id) AS pause OFFSET 0) paused
        WHERE queued.held OR queued.blocked LIMIT 1
    ) why ON true
    CROSS JOIN LATERAL (
        SELECT count(*) AS attempt_count,
               (array_agg(response_status))[1] AS last_response_status, (array_agg(error_kind))[1] AS last_error_kind,
               (array_agg(url_revision) FILTER (WHERE url_revision IS NOT NULL))[1] AS last_url_revision
        FROM (SELECT * FROM delivery_attempts WHERE delivery_id = delivery.id ORDER BY started_at DESC) newest_first
    ) attempts
    CROSS JOIN LATERAL (
        SELECT coalesce(last_url_revision = -1, follows_callback_url AND callback_url IS NOT NULL) IS TRUE AS to_callback_url
    ) destination
    WHERE $2::bigint IS NULL OR delivery.account_id = $2
    ORDER BY delivery.id DESC");

/// Those that exist, and are of the account `within` if there is one; newest first.
pub async fn by_ids(
    connection: &mut PgConnection,
    ids: &[Uuid],
    within: Option<AccountId>,
    bodies: Bodies,
) -> sqlx::Result<Vec<DeliveryRow>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(BY_IDS).bind(ids).bind(within);
    select.bind(bodies == Bodies::All).bind(bodies != Bodies::None).fetch_all(connection).await
}

pub async fn sent_in_each_dialect(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<Vec<Sent>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(concat!(
        "SELECT events.id AS event_id, coalesce(registry_revision, 0) AS revision, sent.id, dialect, ",
        recorded_body!("body", "sent.id"),
        " AS body FROM events LEFT JOIN LATERAL (
             SELECT (array_agg(id ORDER BY id))[1] AS id, (SELECT dialect FROM webhooks WHERE id = webhook_id)
             FROM webhook_deliveries WHERE event_id = events.id GROUP BY 2
         ) sent ON true WHERE events.id = ANY ($1)"
    ));
    select.bind(event_ids).fetch_all(connection).await
}

/// Returns each delivery's attempts together, oldest first.
pub async fn attempts(connection: &mut PgConnection, deliveries: &[Delivery]) -> sqlx::Result<Vec<AttemptRow>> {
    let select = named!(
        sqlx::query_as,
        "SELECT attempt.*
         FROM unnest({ids}::uuid[], {webhook_ids}::uuid[], {event_ids}::uuid[]) AS delivery (id, webhook_id, event_id),
         LATERAL (
             SELECT delivery_id, started_at, duration_ms, response_status, error_kind, error, error_coded, response_excerpt,
                    remote_address, request_headers, response_headers, resent_after, body, url_ending,
                    (url_revision = -1) IS TRUE AS to_callback_url,
                    CASE url_revision WHEN -1 THEN (SELECT callback_url FROM events WHERE id = delivery.event_id) ELSE (
                        SELECT shown_url FROM webhook_urls
                        WHERE webhook_id = delivery.webhook_id AND url_revision = delivery_attempts.url_revision LIMIT 1
                    ) END AS url
             FROM delivery_attempts WHERE delivery_id = delivery.id ORDER BY started_at
         ) attempt",
        ids = deliveries.iter().map(|delivery| delivery.id).bind_iter(),
        webhook_ids = deliveries.iter().map(|delivery| delivery.webhook_id).bind_iter(),
        event_ids = deliveries.iter().map(|delivery| delivery.event_id).bind_iter(),
    );
    select.fetch_all(connection).await
}
