//! How long webhooks' held deliveries have waited, and which webhooks are behind.

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::{AccountId, Time};
use crate::store::lifecycle::brake::pause_of_webhook;
use crate::store::{named, use_indexes};

/// The query for when the oldest held delivery of the row called `webhooks` began to wait.
/// A bulk replay is left out, since it waits by design.
macro_rules! waiting_since {
    () => {
        $crate::store::lifecycle::oldest_held!("webhooks.id", bulk = false)
    };
}
pub(super) use waiting_since;

/// The condition that no pause applies to the row called `webhooks`.
macro_rules! is_sending {
    () => {
        concat!("(", pause_of_webhook!(), " IS NULL)")
    };
}
pub(super) use is_sending;

/// The recent mean response time of a row of `webhook_health`.
macro_rules! response_ms {
    () => {
        "round(timed_milliseconds / nullif(timed_requests, 0))"
    };
}
pub(super) use response_ms;

/// A webhook that has held deliveries, or was behind, or both.
#[derive(Default, sqlx::FromRow)]
pub struct Lag {
    pub webhook_id: Uuid,
    /// There is none if the webhook is deleted.
    pub account_id: Option<AccountId>,
    pub is_sending: bool,
    pub now: Time,
    pub waiting_since: Option<Time>,
    pub response_ms: Option<f64>,
    /// The next three fields are what its health says.
    pub found_at: Option<Time>,
    pub listed_waiting_since: Option<Time>,
    pub noticed: bool,
}

/// What a webhook's health should say while it is behind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub waiting_since: Option<Time>,
    pub noticed: bool,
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
                    (SELECT webhook_id FROM webhook_health
                     WHERE behind_since IS NOT NULL AND webhook_id > walk.id ORDER BY webhook_id LIMIT 1)
                )
                FROM walk WHERE id IS NOT NULL
            )
            SELECT page.id AS webhook_id, now(), account_id, is_sending IS TRUE AS is_sending, live.waiting_since, ", response_ms!(), " AS response_ms,
                   behind_since AS found_at, listed.waiting_since AS listed_waiting_since, behind_noticed IS TRUE AS noticed
            FROM (SELECT id FROM walk WHERE id > {after} LIMIT {size}) page
            LEFT JOIN LATERAL (SELECT * FROM webhook_health WHERE webhook_id = page.id LIMIT 1) listed ON true
            LEFT JOIN LATERAL (SELECT account_id, ",
            is_sending!(),
            " AS is_sending, ",
            waiting_since!(),
            " AS waiting_since FROM webhooks WHERE id = page.id AND deleted_at IS NULL LIMIT 1) live ON true"
        ),
        after = after,
        size = size,
    );
    select.fetch_all(connection).await
}

/// Stores how each webhook stands, where `None` is not behind. They come in the order of their ids, as all writers' do.
pub async fn store(connection: &mut PgConnection, changes: &[(Uuid, Option<Entry>)]) -> sqlx::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let statement = named!(
        sqlx::query,
        "INSERT INTO webhook_health AS old (webhook_id, behind_since, waiting_since, behind_noticed)
         SELECT webhook_id, CASE WHEN noticed IS NOT NULL THEN now() END, waiting_since, noticed IS TRUE
         FROM unnest({webhook_ids}::uuid[], {waiting_since}::timestamptz[], {noticed}::boolean[]) AS new (webhook_id, waiting_since, noticed)
         ON CONFLICT (webhook_id) DO UPDATE SET waiting_since = excluded.waiting_since, behind_noticed = excluded.behind_noticed,
             behind_since = CASE WHEN excluded.behind_since IS NOT NULL THEN coalesce(old.behind_since, now()) END",
        webhook_ids = changes.iter().map(|(webhook_id, _)| *webhook_id).bind_iter(),
        waiting_since = changes.iter().map(|(_, entry)| entry.and_then(|entry| entry.waiting_since)).bind_iter(),
        noticed = changes.iter().map(|(_, entry)| entry.map(|entry| entry.noticed)).bind_iter(),
    );
    statement.execute(connection).await.map(drop)
}

pub async fn count_behind(connection: &mut PgConnection) -> sqlx::Result<i64> {
    let select = sqlx::query_scalar(
        "SELECT count(*) FROM webhook_health WHERE waiting_since IS NOT NULL AND (SELECT paused_at IS NULL FROM cluster)",
    );
    select.fetch_one(connection).await
}
