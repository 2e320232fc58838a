//! How long webhooks' held deliveries have waited, and the list of the webhooks that are behind.

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::{AccountId, Time};
use crate::store::{named, use_indexes};

/// The key of the advisory lock that lets one node at a time change the list.
const LIST_LOCK: i64 = i64::from_be_bytes(*b"pxbehind");

/// The query for when the oldest held delivery of the row called `webhooks` began to wait.
/// A bulk replay is left out, since it waits by design.
macro_rules! waiting_since {
    () => {
        "(SELECT due_at FROM delivery_queue WHERE held AND webhook_id = webhooks.id AND bulk = false ORDER BY due_at LIMIT 1)"
    };
}
pub(super) use waiting_since;

/// The condition that no pause applies to the row called `webhooks`.
macro_rules! is_sending {
    () => {
        "((SELECT paused_at IS NULL FROM cluster) AND webhooks.is_active
          AND (SELECT is_active FROM accounts WHERE id = webhooks.account_id))"
    };
}
pub(super) use is_sending;

/// The query for the recent mean response time of the row called `webhooks`.
macro_rules! response_ms {
    () => {
        "(SELECT round(milliseconds / requests) FROM webhook_response_times WHERE webhook_id = webhooks.id)"
    };
}
pub(super) use response_ms;

/// A webhook that has held deliveries, or is on the list, or both.
#[derive(Default, sqlx::FromRow)]
pub struct Lag {
    pub webhook_id: Uuid,
    /// There is none if the webhook is deleted.
    pub account_id: Option<AccountId>,
    pub is_sending: bool,
    pub now: Time,
    pub waiting_since: Option<Time>,
    pub response_ms: Option<f64>,
    /// The next three fields are what the list says of it.
    pub found_at: Option<Time>,
    pub listed_waiting_since: Option<Time>,
    pub noticed: bool,
}

/// What the list should say of a webhook.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub webhook_id: Uuid,
    pub waiting_since: Option<Time>,
    pub noticed: bool,
}

/// Takes the list's lock until the transaction ends. Returns false if another node has it.
pub async fn try_lock(connection: &mut PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar("SELECT pg_try_advisory_xact_lock($1)").bind(LIST_LOCK).fetch_one(connection).await
}

/// Returns the next `size` webhooks after `after`. Each costs a few probes of indexes, whatever its backlog.
pub async fn page(connection: &mut PgConnection, after: Uuid, size: i64) -> sqlx::Result<Vec<Lag>> {
    use_indexes(connection).await?;
    let select = named!(
        sqlx::query_as,
        concat!(
            "WITH RECURSIVE walk (id) AS (
                SELECT {after}::uuid
                UNION ALL
                SELECT least(
                    (SELECT webhook_id FROM delivery_queue WHERE held AND webhook_id > walk.id ORDER BY webhook_id LIMIT 1),
                    (SELECT webhook_id FROM webhooks_behind WHERE webhook_id > walk.id ORDER BY webhook_id LIMIT 1)
                )
                FROM walk WHERE id IS NOT NULL
            )
            SELECT page.id AS webhook_id, now(), account_id, is_sending IS TRUE AS is_sending, live.waiting_since, response_ms,
                   found_at, listed.waiting_since AS listed_waiting_since, noticed IS TRUE AS noticed
            FROM (SELECT id FROM walk WHERE id > {after} LIMIT {size}) page
            LEFT JOIN LATERAL (SELECT * FROM webhooks_behind WHERE webhook_id = page.id LIMIT 1) listed ON true
            LEFT JOIN LATERAL (SELECT account_id, ",
            is_sending!(),
            " AS is_sending, ",
            waiting_since!(),
            " AS waiting_since, ",
            response_ms!(),
            " AS response_ms FROM webhooks WHERE id = page.id AND deleted_at IS NULL LIMIT 1) live ON true"
        ),
        after = after,
        size = size,
    );
    select.fetch_all(connection).await
}

/// Adds or changes the entries, and takes the webhooks in `removed` off the list.
pub async fn update_list(connection: &mut PgConnection, entries: &[Entry], removed: &[Uuid]) -> sqlx::Result<()> {
    if entries.is_empty() && removed.is_empty() {
        return Ok(());
    }
    let statement = named!(
        sqlx::query,
        "WITH removed AS (DELETE FROM webhooks_behind WHERE webhook_id = ANY ({removed}))
         INSERT INTO webhooks_behind (webhook_id, waiting_since, noticed)
         SELECT * FROM unnest({webhook_ids}::uuid[], {waiting_since}::timestamptz[], {noticed}::boolean[])
         ON CONFLICT (webhook_id) DO UPDATE SET waiting_since = excluded.waiting_since, noticed = excluded.noticed",
        removed = removed,
        webhook_ids = entries.iter().map(|entry| entry.webhook_id).bind_iter(),
        waiting_since = entries.iter().map(|entry| entry.waiting_since).bind_iter(),
        noticed = entries.iter().map(|entry| entry.noticed).bind_iter(),
    );
    statement.execute(connection).await.map(drop)
}

pub async fn count_behind(connection: &mut PgConnection) -> sqlx::Result<i64> {
    let select = sqlx::query_scalar(
        "SELECT count(*) FROM webhooks_behind WHERE waiting_since IS NOT NULL AND (SELECT paused_at IS NULL FROM cluster)",
    );
    select.fetch_one(connection).await
}
