//! Removing what is old, a little at a time.

use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::{Time, id};
use crate::store::Db;
use crate::store::chores::{Chore, take_turn};

/// A database that has an archive removes nothing here, whatever this node's settings are.
const HAS_NO_ARCHIVE: &str = "SELECT NOT EXISTS (SELECT FROM archive)";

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
    ), withdrawn_gone AS (
        DELETE FROM withdrawn_events WHERE event_id = ANY (ARRAY(SELECT id FROM events_gone)) RETURNING event_id
    )
    INSERT INTO feed_floors AS old (account_id, feed_position, event_id)
    SELECT DISTINCT ON (account_id) account_id, feed_position, id FROM events_gone
    WHERE id NOT IN (SELECT event_id FROM withdrawn_gone) -- no reader of the feed misses those
    ORDER BY account_id, feed_position DESC, id DESC
    ON CONFLICT (account_id) DO UPDATE SET feed_position = excluded.feed_position, event_id = excluded.event_id
    WHERE (excluded.feed_position, excluded.event_id) > (old.feed_position, old.event_id)";

/// Returns the first of the events, as many as have about 50,000 attempts. More might not be removed in time.
pub(super) async fn first_few<'a>(connection: &mut PgConnection, ids: &'a [Uuid]) -> sqlx::Result<&'a [Uuid]> {
    let select = sqlx::query_scalar(
        "SELECT (SELECT count(*) FROM delivery_attempts
                 WHERE delivery_id = ANY (ARRAY(SELECT id FROM webhook_deliveries WHERE event_id = listed.id)))
         FROM unnest($1::uuid[]) AS listed (id)",
    );
    let attempts: Vec<i64> = select.bind(ids).fetch_all(connection).await?;
    let mut total = 0;
    let is_over = |count: &i64| {
        total += count;
        total > 50_000
    };
    Ok(attempts.iter().position(is_over).map_or(ids, |last| &ids[..=last]))
}

/// Looks at the next `limit` events after `after`, and removes those that were finished with before
/// `cutoff`. Returns where to go on from; nothing at the end, or if another node is at it.
pub async fn remove_events(db: &Db, after: Uuid, cutoff: Time, limit: i64) -> sqlx::Result<Option<Uuid>> {
    let mut tx = db.begin_queue_work().await?;
    let old = sqlx::query_scalar(OLD_EVENTS).bind(after).bind(id::first_at(cutoff)).bind(limit);
    let ids: Vec<Uuid> = old.fetch_all(&mut *tx).await?;
    let our_turn = !ids.is_empty()
        && take_turn(&mut tx, Chore::Retention).await?
        && sqlx::query_scalar(HAS_NO_ARCHIVE).fetch_one(&mut *tx).await?;
    if !our_turn {
        return Ok(None);
    }
    let some = first_few(&mut tx, &ids).await?;
    sqlx::query(REMOVE_EVENTS).bind(some).bind(cutoff).execute(&mut *tx).await?;
    tx.commit().await?;
    let more_may_follow = some.len() < ids.len() || ids.len() == limit as usize;
    Ok(some.last().copied().filter(|_| more_may_follow))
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
    ), ended AS (
        DELETE FROM jobs WHERE id = ANY (ARRAY(
            SELECT id FROM jobs WHERE id < $3 AND finished_at < $1 AND kind <> 'erasure' ORDER BY id LIMIT $2 FOR UPDATE SKIP LOCKED
        ))
        RETURNING 1
    ), rests AS (
        DELETE FROM webhook_rests WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM webhook_rests WHERE began_at < now() - interval '24 hours'
            ORDER BY began_at LIMIT $2 FOR UPDATE SKIP LOCKED
        ))
    )
    SELECT $2 IN ((SELECT count(*) FROM replies), (SELECT count(*) FROM ended))";

/// Removes kept replies and rests past their day, and jobs that ended before `cutoff`.
/// An erasure stays, as the record of it. Says whether there may be more.
pub async fn remove_leftovers(db: &Db, cutoff: Time, limit: i64) -> sqlx::Result<bool> {
    let mut tx = db.begin_queue_work().await?;
    let remove = sqlx::query_scalar(REMOVE_LEFTOVERS).bind(cutoff).bind(limit).bind(id::first_at(cutoff));
    let more = remove.fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(more)
}

/// A publish that saw the webhook in use has ended within the minute. The hash selects the index `deliveries_of_webhook`.
const REMOVE_WEBHOOKS: &str = "
    WITH seen AS (
        SELECT deleted_at, id FROM webhooks
        WHERE (deleted_at, id) > ($1, $2) AND deleted_at < now() - interval '1 minute' ORDER BY deleted_at, id LIMIT $3
    ), gone AS (
        DELETE FROM webhooks WHERE deleted_at IS NOT NULL AND id = ANY (ARRAY(
            SELECT id FROM seen WHERE (
                SELECT true FROM webhook_deliveries
                WHERE uuid_hash_extended(webhook_id, 0) = uuid_hash_extended(seen.id, 0) AND webhook_id = seen.id LIMIT 1
            ) IS NULL
        ))
        RETURNING id
    ), urls AS (DELETE FROM past_urls WHERE webhook_id = ANY (ARRAY(SELECT id FROM gone))),
       health AS (DELETE FROM webhook_health WHERE webhook_id = ANY (ARRAY(SELECT id FROM gone))),
       rests AS (DELETE FROM webhook_rests WHERE webhook_id = ANY (ARRAY(SELECT id FROM gone))),
       rates AS (DELETE FROM webhook_rates WHERE webhook_id = ANY (ARRAY(SELECT id FROM gone)))
    SELECT deleted_at, id FROM seen OFFSET $3 - 1";

/// Looks at the next `limit` deleted webhooks, and removes those that have no delivery.
/// Returns where to go on from; nothing at the end, or if another node is at it.
pub async fn remove_webhooks(db: &Db, after: (Time, Uuid), limit: i64) -> sqlx::Result<Option<(Time, Uuid)>> {
    let mut tx = db.begin_queue_work().await?;
    if !take_turn(&mut tx, Chore::DeletedWebhooks).await? {
        return Ok(None);
    }
    let reached =
        sqlx::query_as(REMOVE_WEBHOOKS).bind(after.0).bind(after.1).bind(limit).fetch_optional(&mut *tx).await?;
    tx.commit().await?;
    Ok(reached)
}
