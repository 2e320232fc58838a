//! Giving a webhook deliveries of events that were stored before it, or went to another.

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use super::intervene::{begin_replay, has_arrived};
use crate::model::{Lane, id};
use crate::store::chores::{Chore, wait_for_turn};
use crate::store::named;

/// An event that none of its account's webhooks has accepted.
#[derive(sqlx::FromRow)]
pub struct Unreached {
    pub id: Uuid,
    pub callback_url: Option<String>,
    /// It is read only if the caller asks for it.
    pub payload: Option<Vec<u8>>,
    /// It is retracted or erased, or one of its deliveries is cancelled or about to be.
    pub is_withdrawn: bool,
    /// It is pending at a webhook that is in use.
    pub is_on_its_way: bool,
    /// A request is in flight, which may be to a deleted webhook.
    pub is_in_flight: bool,
    /// The webhook that is catching up has this delivery of it.
    pub own_delivery: Option<Uuid>,
}

/// Until this transaction ends no event is removed, no other catch-up adds a delivery, and a retraction or
/// an erasure that has not marked its events yet waits.
pub async fn begin(connection: &mut PgConnection) -> sqlx::Result<()> {
    wait_for_turn(connection, Chore::Retention).await?;
    begin_replay(connection).await
}

pub async fn unreached(
    connection: &mut PgConnection,
    webhook_id: Uuid,
    event_ids: &[Uuid],
    event_types: &[String],
    with_payloads: bool,
) -> sqlx::Result<Vec<Unreached>> {
    let select = named!(
        sqlx::query_as,
        concat!(
            "SELECT id, callback_url, CASE WHEN {with_payloads} THEN payload END AS payload, own_delivery,
                    (is_cancelled OR (SELECT true FROM withdrawn_events WHERE event_id = events.id)) IS TRUE AS is_withdrawn,
                    is_on_its_way IS TRUE AS is_on_its_way, is_in_flight IS TRUE AS is_in_flight
             FROM events, LATERAL (
                 SELECT bool_or(status = 'delivered' OR ",
            has_arrived!(),
            ") AS has_arrived,
                        bool_or(reason = 'cancelled' OR (status = 'pending' AND is_withheld(id))) AS is_cancelled,
                        bool_or(status = 'pending' AND (SELECT deleted_at IS NULL FROM webhooks WHERE id = webhook_id)) AS is_on_its_way,
                        bool_or(status = 'pending' AND (SELECT lease IS NOT NULL FROM delivery_queue WHERE delivery_id = id)) AS is_in_flight,
                        (array_agg(id) FILTER (WHERE webhook_id = {webhook_id}))[1] AS own_delivery
                 FROM webhook_deliveries WHERE event_id = events.id
             ) deliveries
             WHERE id = ANY ({event_ids}) AND (event_type = ANY ({event_types}) AND has_arrived IS NOT TRUE) IS TRUE
             ORDER BY id"
        ),
        with_payloads = with_payloads,
        webhook_id = webhook_id,
        event_ids = event_ids,
        event_types = event_types,
    );
    select.fetch_all(connection).await
}

pub struct LateDelivery {
    pub id: Uuid,
    pub event_id: Uuid,
    pub lane: Lane,
}

/// Queues them as a bulk replay would. Their bodies are written by the dialect as it is now, which surely has their types.
pub async fn add(connection: &mut PgConnection, webhook_id: Uuid, deliveries: &[LateDelivery]) -> sqlx::Result<()> {
    let insert = named!(
        sqlx::query,
        "WITH new AS (
             SELECT late.*, event.*
             FROM unnest({ids}::uuid[], {event_ids}::uuid[], {times}::timestamptz[], {lanes}::smallint[]) AS late (id, event_id, made_at, lane),
             LATERAL (
                 SELECT account_id, event_type, feed_position,
                        CASE WHEN (SELECT ordered FROM webhooks WHERE id = {webhook_id}) THEN coalesce(
                            (SELECT max(ordering_key) FROM webhook_deliveries WHERE event_id = events.id), ordering_key
                        ) END AS ordering_key
                 FROM events WHERE id = late.event_id LIMIT 1
             ) event
         ), history AS (
             INSERT INTO webhook_deliveries (id, event_id, webhook_id, account_id, event_type, inserted_at, ordering_key, lane,
                                             manual_replay, rewritten_revision)
             SELECT id, event_id, {webhook_id}, account_id, event_type, made_at, ordering_key, nullif(lane, 0),
                    true, (SELECT registry_revision FROM cluster)
             FROM new
         )
         INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, held, bulk, requeued_at, ordering_key, ordering_position, lane)
         SELECT id, {webhook_id}, now(), true, true, now(), ordering_key, feed_position, lane FROM new",
        ids = deliveries.iter().map(|late| late.id).bind_iter(),
        event_ids = deliveries.iter().map(|late| late.event_id).bind_iter(),
        times = deliveries.iter().map(|late| id::time_of(late.id)).bind_iter(),
        lanes = deliveries.iter().map(|late| late.lane).bind_iter(),
        webhook_id = webhook_id,
    );
    insert.execute(connection).await.map(drop)
}

/// Says whether this many replayed deliveries are waiting for the webhook.
pub async fn has_waiting(connection: &mut PgConnection, webhook_id: Uuid, count: i64) -> sqlx::Result<bool> {
    let select = sqlx::query_scalar(
        "SELECT EXISTS (SELECT FROM delivery_queue WHERE bulk AND (held OR blocked) AND step >= 0 AND webhook_id = $1 OFFSET $2 - 1)",
    );
    select.bind(webhook_id).bind(count).fetch_one(connection).await
}
