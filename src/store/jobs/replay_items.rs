//! What each bulk replay has yet to do. Whoever changes a replay's items holds its job's lock.

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::{AccountId, Time};
use crate::store::history::matches::Match;
use crate::store::use_indexes;

/// Until this transaction ends, no other can start a replay for the account. The first key is "rply" in ASCII.
pub async fn lock_account(connection: &mut PgConnection, account_id: AccountId) -> sqlx::Result<()> {
    let lock = sqlx::query("SELECT pg_advisory_xact_lock(1919970425, hashint8($1))");
    lock.bind(account_id).execute(connection).await.map(drop)
}

pub async fn add(connection: &mut PgConnection, replay_id: Uuid, items: &[Match]) -> sqlx::Result<()> {
    let insert = sqlx::query(
        "INSERT INTO replay_items (replay_id, webhook_id, delivery_id) SELECT $1, * FROM unnest($2::uuid[], $3::uuid[])",
    )
    .bind(replay_id)
    .bind(items.iter().map(|item| item.webhook_id).bind_iter())
    .bind(items.iter().map(|item| item.id).bind_iter());
    insert.execute(connection).await.map(drop)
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
        WHERE (SELECT finished_at IS NULL FROM jobs WHERE id = owner.id) IS NOT TRUE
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
        WHERE (SELECT true FROM delivery_queue WHERE bulk AND (held OR blocked) AND step >= 0 AND webhook_id = webhook.id
                 AND (held OR $4::timestamptz IS NULL OR requeued_at >= $4)
               ORDER BY webhook_id OFFSET $3 - 1 LIMIT 1) IS NULL
        LIMIT $2
    ))
    RETURNING delivery_id";

/// Takes up to `limit` items, but none for a webhook with `most_waiting` replayed deliveries still waiting.
///
/// With `blocked_since`, it leaves out of that number those that were queued earlier and wait behind another.
pub async fn take(
    connection: &mut PgConnection,
    id: Uuid,
    limit: i64,
    most_waiting: i64,
    blocked_since: Option<Time>,
) -> sqlx::Result<Vec<Uuid>> {
    use_indexes(connection).await?;
    sqlx::query_scalar(TAKE).bind(id).bind(limit).bind(most_waiting).bind(blocked_since).fetch_all(connection).await
}

/// Returns those of the deliveries that nothing has settled or replayed since the replay was made.
pub async fn still_wanted(
    connection: &mut PgConnection,
    delivery_ids: &[Uuid],
    made_at: Time,
    takes_pending: bool,
) -> sqlx::Result<Vec<Uuid>> {
    let select = sqlx::query_scalar(
        "SELECT id FROM webhook_deliveries
         WHERE id = ANY ($1) AND CASE
             WHEN status = 'pending' THEN $3 AND (SELECT lease IS NULL FROM delivery_queue WHERE delivery_id = id)
             WHEN status = 'delivered' OR reason = 'cancelled' THEN finished_at <= $2
             ELSE true
         END",
    );
    select.bind(delivery_ids).bind(made_at).bind(takes_pending).fetch_all(connection).await
}
