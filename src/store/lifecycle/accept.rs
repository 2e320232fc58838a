//! Storing events with their deliveries.

use std::time::Duration;

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use super::Lease;
use crate::model::{Event, PaymentIds, Time, id};

pub struct NewEvent<'a> {
    pub event: &'a Event,
    pub idempotency_key: Option<&'a str>,
    pub payment_ids: &'a PaymentIds,
    /// What the caller took from its caches. The event is stored only if both still hold.
    pub account_version: Option<i64>,
    pub token_id: Option<Uuid>,
}

#[derive(Clone, Copy)]
pub struct NewDelivery<'a> {
    pub id: Uuid,
    pub event: &'a Event,
    pub webhook_id: Uuid,
    pub place: Place,
}

/// Where in the queue a new delivery starts.
#[derive(Clone, Copy)]
pub enum Place {
    /// The caller sends it at once. Under the emergency brake it is held instead.
    Leased {
        lease_for: Duration,
    },
    Held,
    /// Due now, for any worker.
    Timed {
        expires_after: Option<Duration>,
    },
}

#[derive(sqlx::FromRow)]
pub struct Accepted {
    /// Sorted. An event is left out if its id or key is taken, or its caller's caches were stale.
    pub stored: Vec<Uuid>,
    pub braked: bool,
}

/// `(SELECT $n)` hides an array's length, so PostgreSQL keeps one plan instead of planning each group.
/// `unnest` in a select list streams; in `FROM` it would first copy each array into a store.
/// `(… IN …) IS TRUE` makes a hashed lookup where a join could become a nested loop.
/// Accounts are looked up one by one, since `= ANY` scans the whole table until it has thousands of rows.
const ACCEPT: &str = "
    WITH brake AS (
        SELECT paused_at IS NOT NULL AS braked FROM cluster
    ), stored AS (
        INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, idempotency_key, end_to_end_id, external_id, payload)
        SELECT id, account_id, (SELECT epoch_start | pg_current_xact_id()::text::bigint FROM feed), inserted_at,
               event_type, idempotency_key, end_to_end_id, external_id, payload
        FROM (SELECT unnest((SELECT $1::uuid[])), unnest($2::bigint[]), unnest($3::timestamptz[]), unnest($4::text[]), unnest($5::text[]),
                     unnest($6::text[]), unnest($7::text[]), unnest($8::bytea[]), unnest($9::bigint[]), unnest($10::uuid[]))
             AS new (id, account_id, inserted_at, event_type, idempotency_key, end_to_end_id, external_id, payload, version, token_id)
        WHERE (version IS NULL OR (account_id, version) IN (
                  SELECT named, (SELECT version FROM accounts WHERE id = named) FROM unnest((SELECT $22::bigint[])) AS named
              ))
          AND (token_id IS NULL OR token_id IN (SELECT id FROM tokens WHERE id = ANY ((SELECT $10)::uuid[]) AND revoked_at IS NULL))
        ON CONFLICT DO NOTHING
        RETURNING id
    ), deliveries AS (
        SELECT *, leased_until IS NOT NULL AND NOT (SELECT braked FROM brake) AS leased
        FROM (SELECT unnest((SELECT $11::uuid[])), unnest($12::uuid[]), unnest($13::uuid[]), unnest($14::bigint[]), unnest($15::text[]),
                     unnest($16::timestamptz[]), unnest($17::boolean[]), unnest($18::timestamptz[]), unnest($19::timestamptz[]))
             AS new (id, event_id, webhook_id, account_id, event_type, inserted_at, held, leased_until, expires_at)
        WHERE (event_id IN (SELECT id FROM stored)) IS TRUE
    ), history AS (
        INSERT INTO webhook_deliveries (id, event_id, webhook_id, account_id, event_type, inserted_at)
        SELECT id, event_id, webhook_id, account_id, event_type, inserted_at FROM deliveries
    ), queued AS (
        INSERT INTO delivery_queue (delivery_id, webhook_id, held, due_at, expires_at, lease, leased_at)
        SELECT id, webhook_id, held OR (SELECT braked FROM brake),
               CASE WHEN leased THEN leased_until ELSE inserted_at END,
               CASE WHEN NOT (SELECT braked FROM brake) THEN expires_at END,
               CASE WHEN leased THEN $20::bigint END,
               CASE WHEN leased THEN $21::timestamptz END
        FROM deliveries
    )
    SELECT ARRAY(SELECT id FROM stored) AS stored, braked FROM brake";

/// Stores a group in one statement. Callers list events by account and key, so two nodes cannot deadlock.
pub async fn accept(
    connection: &mut PgConnection,
    events: &[NewEvent<'_>],
    deliveries: &[NewDelivery<'_>],
    lease: Lease,
) -> sqlx::Result<Accepted> {
    let leased_until = |new: &NewDelivery<'_>| match new.place {
        Place::Leased { lease_for } => Some(lease.since + lease_for),
        _ => None,
    };
    let expires_at = |new: &NewDelivery<'_>| -> Option<Time> {
        match new.place {
            Place::Timed { expires_after } => Some(id::time_of(new.id) + expires_after?),
            _ => None,
        }
    };
    let accounts = events.chunk_by(|a, b| a.event.account_id == b.event.account_id).map(|run| run[0].event.account_id);
    let statement = sqlx::query_as(ACCEPT)
        .bind(events.iter().map(|new| new.event.id).bind_iter())
        .bind(events.iter().map(|new| new.event.account_id).bind_iter())
        .bind(events.iter().map(|new| new.event.accepted_at()).bind_iter())
        .bind(events.iter().map(|new| new.event.event_type.as_str()).bind_iter())
        .bind(events.iter().map(|new| new.idempotency_key).bind_iter())
        .bind(events.iter().map(|new| new.payment_ids.end_to_end_id.as_deref()).bind_iter())
        .bind(events.iter().map(|new| new.payment_ids.external_id.as_deref()).bind_iter())
        .bind(events.iter().map(|new| &new.event.payload[..]).bind_iter())
        .bind(events.iter().map(|new| new.account_version).bind_iter())
        .bind(events.iter().map(|new| new.token_id).bind_iter())
        .bind(deliveries.iter().map(|new| new.id).bind_iter())
        .bind(deliveries.iter().map(|new| new.event.id).bind_iter())
        .bind(deliveries.iter().map(|new| new.webhook_id).bind_iter())
        .bind(deliveries.iter().map(|new| new.event.account_id).bind_iter())
        .bind(deliveries.iter().map(|new| new.event.event_type.as_str()).bind_iter())
        .bind(deliveries.iter().map(|new| id::time_of(new.id)).bind_iter())
        .bind(deliveries.iter().map(|new| matches!(new.place, Place::Held)).bind_iter())
        .bind(deliveries.iter().map(leased_until).bind_iter())
        .bind(deliveries.iter().map(expires_at).bind_iter())
        .bind(lease.token)
        .bind(lease.since)
        .bind(accounts.bind_iter());
    let mut accepted: Accepted = statement.fetch_one(connection).await?;
    accepted.stored.sort_unstable();
    Ok(accepted)
}

/// Stores an event of pixhook's own, a test or a notice, for each `(delivery id, webhook id)`.
pub async fn enqueue(connection: &mut PgConnection, event: &Event, deliveries: &[(Uuid, Uuid)]) -> sqlx::Result<()> {
    let payment_ids = &PaymentIds::default();
    let new = NewEvent { event, idempotency_key: None, payment_ids, account_version: None, token_id: None };
    let deliveries: Vec<NewDelivery<'_>> =
        deliveries.iter().map(|&(id, webhook_id)| NewDelivery { id, event, webhook_id, place: Place::Held }).collect();
    accept(connection, &[new], &deliveries, Lease::new(event.accepted_at())).await.map(drop)
}
