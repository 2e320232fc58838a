//! Keeping the deliveries of one ordering key in line.
//!
//! Publishing takes no lock for this. A claim passes over each delivery that must wait, which alone keeps
//! the order. Blocking then takes those out of the webhook's queue, so that the next claim need not pass them.

use std::collections::HashSet;

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::Lane;
use crate::store::named;

/// Says how many waiting deliveries of each webhook one claim may look at. A claim serves every account,
/// so its work must not grow with anybody's backlog.
pub(super) fn look_ahead(webhooks: usize) -> i64 {
    (1_000 / webhooks.max(1)).max(16) as i64
}

/// The query for the pending delivery just before the row called `queued`, of the same webhook and key.
macro_rules! delivery_before {
    () => {
        "SELECT delivery_id FROM delivery_queue earlier
         WHERE earlier.webhook_id = queued.webhook_id AND earlier.ordering_key = queued.ordering_key
           AND (earlier.ordering_position, earlier.delivery_id) < (queued.ordering_position, queued.delivery_id)
         ORDER BY earlier.ordering_position DESC, earlier.delivery_id DESC LIMIT 1"
    };
}
pub(in crate::store) use delivery_before;

/// The condition that the row called `queued` may be sent now. A later delivery of its key can be in
/// flight if this one was replayed, or if the two were published at the same moment.
macro_rules! is_next_in_order {
    () => {
        concat!(
            "(queued.ordering_key IS NULL OR ((",
            $crate::store::lifecycle::order::delivery_before!(),
            ") IS NULL AND (
                SELECT true FROM delivery_queue sent
                WHERE sent.webhook_id = queued.webhook_id AND sent.ordering_key = queued.ordering_key AND sent.lease IS NOT NULL
                ORDER BY sent.webhook_id, sent.ordering_key LIMIT 1
            ) IS NULL))"
        )
    };
}
pub(super) use is_next_in_order;

/// The query for the pending delivery just behind the row called `queued`, of the same webhook and key.
macro_rules! delivery_after {
    ($what:literal) => {
        concat!(
            "SELECT ",
            $what,
            " FROM delivery_queue later
            WHERE later.webhook_id = queued.webhook_id AND later.ordering_key = queued.ordering_key
              AND (later.ordering_position, later.delivery_id) > (queued.ordering_position, queued.delivery_id)
            ORDER BY later.ordering_position, later.delivery_id LIMIT 1"
        )
    };
}
pub(super) use delivery_after;

/// The query for the first pending delivery of each key of `claim.webhook_id`, by one probe each.
/// It finds another key at once behind a long backlog of one that is stuck, which takes seconds to block.
macro_rules! first_of_each_key {
    () => {
        "WITH RECURSIVE walk AS (
            (SELECT ordering_key, delivery_id FROM delivery_queue
             WHERE webhook_id = claim.webhook_id AND ordering_key IS NOT NULL
             ORDER BY ordering_key, ordering_position, delivery_id LIMIT 1)
            UNION ALL
            SELECT next.* FROM walk, LATERAL (
                SELECT ordering_key, delivery_id FROM delivery_queue
                WHERE webhook_id = claim.webhook_id AND ordering_key > walk.ordering_key
                ORDER BY ordering_key, ordering_position, delivery_id LIMIT 1
            ) next
        )
        SELECT delivery_id FROM walk"
    };
}
pub(super) use first_of_each_key;

/// Locks the blocked delivery behind the row called `queued`, because the trigger is about to unblock it.
/// As a condition, it is false if somebody else has that lock.
macro_rules! lock_successor {
    () => {
        concat!(
            "(queued.ordering_key IS NULL OR (",
            $crate::store::lifecycle::order::delivery_after!(
                "NOT later.blocked
                 OR (SELECT true FROM delivery_queue WHERE delivery_id = later.delivery_id FOR NO KEY UPDATE SKIP LOCKED) IS TRUE"
            ),
            ") IS NOT FALSE)"
        )
    };
}
pub(super) use lock_successor;

/// Blocks some of the held deliveries that have an earlier one, for each lane that begins with one
/// that must wait. Returns the lanes in which it blocked any.
///
/// The lock on the earlier delivery keeps it from ending before its trigger can see the blocked one.
pub(super) async fn block_waiting(
    connection: &mut PgConnection,
    lanes: &[(Uuid, Lane)],
) -> sqlx::Result<HashSet<(Uuid, Lane)>> {
    if lanes.is_empty() {
        return Ok(HashSet::new());
    }
    let statement = named!(
        sqlx::query_as,
        concat!(
            "UPDATE delivery_queue SET held = false, blocked = true, due_at = now() + interval '1 day'
             WHERE delivery_id = ANY (ARRAY(
                 SELECT queued.delivery_id
                 FROM unnest({webhook_ids}::uuid[], {lanes}::smallint[]) AS webhook (id, lane), LATERAL (
                     SELECT * FROM delivery_queue
                     WHERE held AND webhook_id = webhook.id AND lane = webhook.lane AND (
                         SELECT NOT ",
            is_next_in_order!(),
            "            FROM (SELECT * FROM delivery_queue WHERE held AND webhook_id = webhook.id AND lane = webhook.lane ORDER BY bulk, due_at LIMIT 1) queued
                     )
                     ORDER BY bulk, due_at LIMIT {limit}
                     FOR NO KEY UPDATE SKIP LOCKED
                 ) queued
                 WHERE (SELECT true FROM delivery_queue WHERE delivery_id = (",
            delivery_before!(),
            ") FOR KEY SHARE SKIP LOCKED)
             ))
             RETURNING webhook_id, lane"
        ),
        webhook_ids = lanes.iter().map(|(webhook_id, _)| *webhook_id).bind_iter(),
        lanes = lanes.iter().map(|(_, lane)| *lane).bind_iter(),
        limit = look_ahead(lanes.len()),
    );
    Ok(statement.fetch_all(connection).await?.into_iter().collect())
}
