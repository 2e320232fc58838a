//! Estimating how large events and deliveries are, so that a reader can bound how much it loads at once.
//!
//! `octet_length` reads a payload's size without fetching it. A delivery or an attempt counts as 1 KiB.

use sqlx::PgConnection;
use uuid::Uuid;

use crate::store::use_indexes;

#[derive(sqlx::FromRow)]
pub struct Size {
    id: Uuid,
    bytes: i64,
}

const OF_EVENTS: &str = "
    SELECT listed.id, coalesce((SELECT octet_length(payload) FROM events WHERE id = listed.id), 0) + 1024 * coalesce((
               SELECT sum(1 + (SELECT count(*) FROM delivery_attempts WHERE delivery_id = delivery.id))
               FROM webhook_deliveries delivery WHERE event_id = listed.id
           ), 0)::bigint AS bytes
    FROM unnest($1::uuid[]) AS listed (id)";

/// An export may repeat the body for each attempt.
const OF_DELIVERIES: &str = "
    SELECT listed.id, (1024 + coalesce((
               SELECT octet_length(payload) FROM events
               WHERE id = (SELECT event_id FROM webhook_deliveries WHERE id = listed.id)
           ), 0)) * greatest((SELECT count(*) FROM delivery_attempts WHERE delivery_id = listed.id), 1) AS bytes
    FROM unnest($1::uuid[]) AS listed (id)";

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
