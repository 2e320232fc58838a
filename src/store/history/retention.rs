//! Removing what is old, a little at a time.

use uuid::Uuid;

use crate::model::{Time, id};
use crate::store::Db;

/// The key is "pixhookR" in ASCII. Two nodes at once would only skip each other's rows.
/// A database that has an archive gives nobody a turn, whatever that node's settings are.
const TAKE_TURN: &str = "SELECT pg_try_advisory_xact_lock(8100137794744052562) AND NOT EXISTS (SELECT FROM archive)";

const OLD_EVENTS: &str = "SELECT id FROM events WHERE id > $1 AND id < $2 ORDER BY id LIMIT $3";

/// An event goes only if every one of its deliveries is locked here and still finished. A replay
/// holds a lock that this skips; one that comes later waits, and then finds nothing.
pub(super) const REMOVE_EVENTS: &str = "
    WITH locked AS (
        SELECT id FROM webhook_deliveries WHERE event_id = ANY ($1) AND finished_at < $2 FOR UPDATE SKIP LOCKED
    ), events_gone AS (
        DELETE FROM events WHERE id = ANY (ARRAY(
            SELECT unnest($1)
            EXCEPT
            SELECT event_id FROM webhook_deliveries WHERE event_id = ANY ($1) AND id NOT IN (SELECT id FROM locked)
        ))
        RETURNING id, account_id, feed_position
    ), deliveries_gone AS (
        DELETE FROM webhook_deliveries WHERE event_id = ANY (ARRAY(SELECT id FROM events_gone)) RETURNING id
    ), attempts_gone AS (
        DELETE FROM delivery_attempts WHERE delivery_id = ANY (ARRAY(SELECT id FROM deliveries_gone))
    ), rewritten_gone AS (
        DELETE FROM rewritten_bodies WHERE delivery_id IN (SELECT id FROM deliveries_gone)
    ), retractions_gone AS (
        DELETE FROM retractions WHERE event_id = ANY (ARRAY(SELECT id FROM events_gone)) RETURNING event_id
    )
    INSERT INTO feed_floors AS old (account_id, feed_position, event_id)
    SELECT DISTINCT ON (account_id) account_id, feed_position, id FROM events_gone
    WHERE id NOT IN (SELECT event_id FROM retractions_gone) -- no reader of the feed misses those
    ORDER BY account_id, feed_position DESC, id DESC
    ON CONFLICT (account_id) DO UPDATE SET feed_position = excluded.feed_position, event_id = excluded.event_id
    WHERE (excluded.feed_position, excluded.event_id) > (old.feed_position, old.event_id)";

/// Looks at the next `limit` events after `after`, and removes those that were finished with before
/// `cutoff`. Returns where to go on from; nothing at the end, or if another node is at it.
pub async fn remove_events(db: &Db, after: Uuid, cutoff: Time, limit: i64) -> sqlx::Result<Option<Uuid>> {
    let mut tx = db.begin_queue_work().await?;
    let old = sqlx::query_scalar(OLD_EVENTS).bind(after).bind(id::first_at(cutoff)).bind(limit);
    let ids: Vec<Uuid> = old.fetch_all(&mut *tx).await?;
    let our_turn = !ids.is_empty() && sqlx::query_scalar(TAKE_TURN).fetch_one(&mut *tx).await?;
    if our_turn {
        sqlx::query(REMOVE_EVENTS).bind(&ids).bind(cutoff).execute(&mut *tx).await?;
    }
    tx.commit().await?;
    let more_may_follow = our_turn && ids.len() == limit as usize;
    Ok(if more_may_follow { ids.last().copied() } else { None })
}

/// Counts the events that were accepted before `cutoff`, up to `most`.
pub async fn count_older(db: &Db, cutoff: Time, most: i64) -> sqlx::Result<i64> {
    let mut tx = db.begin_lookup().await?;
    let count = sqlx::query_scalar("SELECT count(*) FROM (SELECT FROM events WHERE id < $1 LIMIT $2) old");
    let count = count.bind(id::first_at(cutoff)).bind(most).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(count)
}

const REMOVE_LEFTOVERS: &str = "
    WITH replies AS (
        DELETE FROM idempotent_replies WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM idempotent_replies WHERE created_at < now() - interval '24 hours'
            ORDER BY created_at LIMIT $2 FOR UPDATE SKIP LOCKED
        ))
        RETURNING 1
    ), minutes AS (
        DELETE FROM activity WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM activity WHERE minute < now() - interval '8 days' ORDER BY minute LIMIT $2 FOR UPDATE SKIP LOCKED
        ))
        RETURNING 1
    ), jobs AS (
        DELETE FROM replays WHERE id = ANY (ARRAY(
            SELECT id FROM replays WHERE id < $3 AND finished_at < $1 ORDER BY id LIMIT $2 FOR UPDATE SKIP LOCKED
        ))
        RETURNING 1
    )
    SELECT $2 IN ((SELECT count(*) FROM replies), (SELECT count(*) FROM minutes), (SELECT count(*) FROM jobs))";

/// Removes kept replies past their day, counts that no overview reaches, and bulk replays that ended before
/// `cutoff`. Says whether there may be more.
pub async fn remove_leftovers(db: &Db, cutoff: Time, limit: i64) -> sqlx::Result<bool> {
    let mut tx = db.begin_queue_work().await?;
    let remove = sqlx::query_scalar(REMOVE_LEFTOVERS).bind(cutoff).bind(limit).bind(id::first_at(cutoff));
    let more = remove.fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(more)
}
