//! Bulk replays, and what each has yet to do. Whoever changes a replay's items holds its row's lock.

use sqlx::postgres::PgBindIterExt;
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use super::matches::Match;
use crate::model::{AccountId, Filter, ReplayState, Status, Time};
use crate::store::{named, use_indexes};

/// A replay is done when `replayed` and `skipped` add up to `matched`. A 1.0.0 node goes by that
/// alone, so `matched` stays above `listed` for as long as there are matches to list.
#[derive(sqlx::FromRow)]
pub struct ReplayRow {
    pub id: Uuid,
    pub account_id: Option<AccountId>,
    pub filter: serde_json::Value,
    pub state: ReplayState,
    pub matched: i64,
    pub retrying: i64,
    pub cancelled: i64,
    pub replayed: i64,
    pub skipped: i64,
    /// This many matches have been copied to the replay's items.
    pub listed: i64,
    /// This is the last match that was copied, while there are more to copy.
    pub resume_after: Option<Uuid>,
    pub created_at: Time,
    pub finished_at: Option<Time>,
}

pub struct NewReplay<'a> {
    pub id: Uuid,
    pub account_id: Option<AccountId>,
    pub filter: &'a Filter,
    pub matched: i64,
    pub retrying: i64,
    pub cancelled: i64,
    pub listed: i64,
    pub resume_after: Option<Uuid>,
}

macro_rules! select_replays {
    ($rest:literal) => {
        concat!(
            "SELECT id, account_id, filter, state, matched, replayed, skipped, created_at, finished_at, resume_after,
                    coalesce(retrying, 0) AS retrying, coalesce(cancelled, 0) AS cancelled, coalesce(listed, matched) AS listed
             FROM replays LEFT JOIN replay_listings ON replay_id = id ",
            $rest
        )
    };
}

/// Until this transaction ends, no other can start a replay for the account. The first key is "rply" in ASCII.
pub async fn lock_account(connection: &mut PgConnection, account_id: AccountId) -> sqlx::Result<()> {
    let lock = sqlx::query("SELECT pg_advisory_xact_lock(1919970425, hashint8($1))");
    lock.bind(account_id).execute(connection).await.map(drop)
}

pub async fn add_items(connection: &mut PgConnection, replay_id: Uuid, items: &[Match]) -> sqlx::Result<()> {
    let insert = sqlx::query(
        "INSERT INTO replay_items (replay_id, webhook_id, delivery_id) SELECT $1, * FROM unnest($2::uuid[], $3::uuid[])",
    )
    .bind(replay_id)
    .bind(items.iter().map(|item| item.webhook_id).bind_iter())
    .bind(items.iter().map(|item| item.id).bind_iter());
    insert.execute(connection).await.map(drop)
}

pub async fn insert(connection: &mut PgConnection, new: &NewReplay<'_>) -> sqlx::Result<()> {
    let insert = named!(
        sqlx::query,
        "WITH replay AS (
             INSERT INTO replays (id, account_id, filter, with_pending, matched, state, finished_at)
             VALUES ({id}, {account_id}, {filter}, {with_pending}, {matched},
                     CASE WHEN {matched} = 0 THEN 'done' ELSE 'running' END, CASE WHEN {matched} = 0 THEN now() END)
         )
         INSERT INTO replay_listings (replay_id, retrying, cancelled, listed, resume_after)
         VALUES ({id}, {retrying}, {cancelled}, {listed}, {resume_after})",
        id = new.id,
        account_id = new.account_id,
        filter = new.filter.to_json(),
        with_pending = new.filter.status.contains(&Status::Pending),
        matched = new.matched,
        retrying = new.retrying,
        cancelled = new.cancelled,
        listed = new.listed,
        resume_after = new.resume_after,
    );
    insert.execute(connection).await.map(drop)
}

pub async fn find(
    executor: impl PgExecutor<'_>,
    id: Uuid,
    within: Option<AccountId>,
) -> sqlx::Result<Option<ReplayRow>> {
    let select = sqlx::query_as(select_replays!("WHERE id = $1 AND ($2::bigint IS NULL OR account_id = $2)"));
    select.bind(id).bind(within).fetch_optional(executor).await
}

pub async fn list(pool: &PgPool, within: Option<AccountId>, before: Uuid, limit: i64) -> sqlx::Result<Vec<ReplayRow>> {
    let select = sqlx::query_as(select_replays!(
        "WHERE ($1::bigint IS NULL OR account_id = $1) AND id < $2 ORDER BY id DESC LIMIT $3"
    ));
    select.bind(within).bind(before).bind(limit).fetch_all(pool).await
}

pub async fn running(executor: impl PgExecutor<'_>, within: Option<AccountId>) -> sqlx::Result<Vec<Uuid>> {
    let select = sqlx::query_scalar(
        "SELECT id FROM replays WHERE state = 'running' AND ($1::bigint IS NULL OR account_id = $1) ORDER BY id",
    );
    select.bind(within).fetch_all(executor).await
}

/// Locks a running replay, and returns it as it then is.
pub async fn lock(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<ReplayRow>> {
    let lock = sqlx::query("SELECT FROM replays WHERE id = $1 AND state = 'running' FOR UPDATE");
    if lock.bind(id).fetch_optional(&mut *connection).await?.is_none() {
        return Ok(None);
    }
    find(connection, id, None).await
}

/// Stores a locked replay's `matched`, `listed` and `resume_after`.
pub async fn save_listing(connection: &mut PgConnection, replay: &ReplayRow) -> sqlx::Result<()> {
    let save = sqlx::query(
        "WITH replay AS (UPDATE replays SET matched = $2 WHERE id = $1)
         UPDATE replay_listings SET listed = $3, resume_after = $4 WHERE replay_id = $1",
    );
    let save = save.bind(replay.id).bind(replay.matched).bind(replay.listed).bind(replay.resume_after);
    save.execute(connection).await.map(drop)
}

/// Stops a replay, and says whether it was running.
pub async fn stop(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<bool> {
    let stop =
        sqlx::query("UPDATE replays SET state = 'cancelled', finished_at = now() WHERE id = $1 AND state = 'running'");
    Ok(stop.bind(id).execute(connection).await?.rows_affected() == 1)
}

/// `owner` visits each replay that has items by one probe of the index.
const DISCARD_STOPPED: &str = "
    WITH RECURSIVE owner (id) AS (
        SELECT (SELECT replay_id FROM replay_items ORDER BY replay_id LIMIT 1)
        UNION ALL
        SELECT (SELECT replay_id FROM replay_items WHERE replay_id > owner.id ORDER BY replay_id LIMIT 1)
        FROM owner WHERE id IS NOT NULL
    )
    DELETE FROM replay_items WHERE ctid = ANY (ARRAY(
        SELECT item.place
        FROM owner, LATERAL (
            SELECT ctid AS place FROM replay_items WHERE replay_id = owner.id LIMIT $1 FOR UPDATE SKIP LOCKED
        ) item
        WHERE (SELECT finished_at IS NULL FROM replays WHERE id = owner.id) IS NOT TRUE
        LIMIT $1
    ))";

/// Removes up to `limit` items of replays that have ended, and returns how many.
pub async fn discard_stopped(connection: &mut PgConnection, limit: i64) -> sqlx::Result<u64> {
    use_indexes(connection).await?;
    Ok(sqlx::query(DISCARD_STOPPED).bind(limit).execute(connection).await?.rows_affected())
}

/// `webhook` visits each webhook of the replay by one probe of the index.
const TAKE: &str = "
    WITH RECURSIVE webhook (id) AS (
        SELECT (SELECT webhook_id FROM replay_items WHERE replay_id = $1 ORDER BY webhook_id LIMIT 1)
        UNION ALL
        SELECT (SELECT webhook_id FROM replay_items WHERE replay_id = $1 AND webhook_id > webhook.id ORDER BY webhook_id LIMIT 1)
        FROM webhook WHERE id IS NOT NULL
    )
    DELETE FROM replay_items WHERE ctid = ANY (ARRAY(
        SELECT item.place
        FROM webhook, LATERAL (
            SELECT ctid AS place FROM replay_items WHERE replay_id = $1 AND webhook_id = webhook.id
            ORDER BY delivery_id LIMIT $2
        ) item
        WHERE (SELECT true FROM delivery_queue WHERE held AND bulk AND webhook_id = webhook.id
               ORDER BY due_at OFFSET $3 - 1 LIMIT 1) IS NULL
        LIMIT $2
    ))
    RETURNING delivery_id";

/// Takes up to `limit` items, but none for a webhook with `most_waiting` replayed deliveries still waiting.
/// It takes nothing if the replay has ended, or another node is at it.
pub async fn take(connection: &mut PgConnection, id: Uuid, limit: i64, most_waiting: i64) -> sqlx::Result<Vec<Uuid>> {
    use_indexes(connection).await?;
    let lock = sqlx::query("SELECT FROM replays WHERE id = $1 AND state = 'running' FOR UPDATE SKIP LOCKED");
    if lock.bind(id).fetch_optional(&mut *connection).await?.is_none() {
        return Ok(vec![]);
    }
    sqlx::query_scalar(TAKE).bind(id).bind(limit).bind(most_waiting).fetch_all(connection).await
}

/// Returns those of `delivery_ids` that nothing has settled, replayed or retracted since the replay was made.
pub async fn still_wanted(connection: &mut PgConnection, id: Uuid, delivery_ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    let select = sqlx::query_scalar(
        "SELECT delivery.id FROM webhook_deliveries delivery, replays replay
         WHERE replay.id = $1 AND delivery.id = ANY ($2) AND CASE
             WHEN (SELECT retracted_at FROM retractions WHERE event_id = delivery.event_id) > replay.created_at THEN false
             WHEN status = 'pending' THEN
                 with_pending AND (SELECT lease IS NULL FROM delivery_queue WHERE delivery_id = delivery.id)
             WHEN status = 'delivered' OR reason = 'cancelled' THEN delivery.finished_at <= replay.created_at
             ELSE true
         END",
    );
    select.bind(id).bind(delivery_ids).fetch_all(connection).await
}

pub async fn advance(connection: &mut PgConnection, id: Uuid, replayed: i64, skipped: i64) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE replays SET replayed = replayed + $2, skipped = skipped + $3,
             state = CASE WHEN replayed + skipped + $2 + $3 = matched THEN 'done' ELSE state END,
             finished_at = CASE WHEN replayed + skipped + $2 + $3 = matched THEN now() END
         WHERE id = $1",
    );
    update.bind(id).bind(replayed).bind(skipped).execute(connection).await.map(drop)
}
