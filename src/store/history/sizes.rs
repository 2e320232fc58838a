//! Estimating how large events and deliveries are, so that a reader can bound how much it loads at once.
//!
//! `octet_length` reads a payload's or a body's size without fetching it. A delivery or an attempt counts as 1 KiB.

use sqlx::PgConnection;
use uuid::Uuid;

use crate::store::use_indexes;

#[derive(sqlx::FromRow)]
pub struct Size {
    id: Uuid,
    bytes: i64,
}

/// The size of `delivery`'s body and the number of its attempts. What a file has yet to write is a guess.
macro_rules! body_and_attempts {
    () => {
        "LATERAL (
             SELECT count(*) AS attempts, coalesce(max(octet_length(body)), CASE
                 WHEN (SELECT EXISTS (SELECT FROM dialect_versions))
                  AND (SELECT dialect FROM webhooks WHERE id = delivery.webhook_id) IN (SELECT name FROM dialect_versions)
                 THEN greatest(payload_bytes, 32768) ELSE payload_bytes
             END) AS body_bytes
             FROM delivery_attempts WHERE delivery_id = delivery.id
         ) sent"
    };
}

const OF_EVENTS: &str = concat!(
    "SELECT listed.id, coalesce((
         SELECT payload_bytes + coalesce((
             SELECT sum(body_bytes + 1024 * (1 + attempts)) FROM webhook_deliveries delivery, ",
    body_and_attempts!(),
    "        WHERE event_id = listed.id
         ), 0)
         FROM (SELECT octet_length(payload) AS payload_bytes FROM events WHERE id = listed.id) event
     ), 0)::bigint AS bytes
     FROM unnest($1::uuid[]) AS listed (id)"
);

/// An export may repeat the body for each attempt.
const OF_DELIVERIES: &str = concat!(
    "SELECT listed.id, coalesce((
         SELECT (1024 + body_bytes) * greatest(attempts, 1) FROM webhook_deliveries delivery,
         LATERAL (SELECT (SELECT octet_length(payload) FROM events WHERE id = event_id) AS payload_bytes OFFSET 0) event, ",
    body_and_attempts!(),
    "    WHERE delivery.id = listed.id
     ), 1024) AS bytes
     FROM unnest($1::uuid[]) AS listed (id)"
);

/// Returns a size for each id, in their order.
pub async fn of_events(connection: &mut PgConnection, ids: &[Uuid]) -> sqlx::Result<Vec<Size>> {
    use_indexes(connection).await?;
    sqlx::query_as(OF_EVENTS).bind(ids).fetch_all(connection).await
}

/// Returns a size for each id, in their order.
pub async fn of_deliveries(connection: &mut PgConnection, ids: &[Uuid]) -> sqlx::Result<Vec<Size>> {
    use_indexes(connection).await?;
    sqlx::query_as(OF_DELIVERIES).bind(ids).fetch_all(connection).await
}

/// Splits the ids into runs of at most `max_bytes`. One that is larger than that is a run by itself.
pub fn batches(sizes: &[Size], max_bytes: i64) -> Vec<Vec<Uuid>> {
    let mut batches: Vec<Vec<Uuid>> = Vec::new();
    let mut bytes = 0;
    for size in sizes {
        bytes += size.bytes;
        match batches.last_mut() {
            Some(batch) if bytes <= max_bytes => batch.push(size.id),
            _ => {
                batches.push(vec![size.id]);
                bytes = size.bytes;
            }
        }
    }
    batches
}
