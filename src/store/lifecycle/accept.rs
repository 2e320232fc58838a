//! Storing events with their deliveries.

use std::time::Duration;

use bytes::Bytes;
use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use super::brake::is_braked;
use super::{Lease, up_to_last};
use crate::model::{Event, Lane, OWN_LANE, OrderingKey, PaymentIds, Revision, Time, id};
use crate::store::{commit_durably, named};

pub struct EventInsert<'a> {
    pub event: &'a Event,
    pub idempotency_key: Option<&'a str>,
    pub payment_ids: &'a PaymentIds,
    /// The event is stored only if this is sealed under the key that is active now.
    pub callback_url: Option<&'a StoredUrl>,
    /// The caller took this and the token from its caches. The event is stored only if both still hold.
    pub account_version: Option<i64>,
    pub token_id: Option<Uuid>,
    /// Its payment ids were found with the registry as it was at this revision, which must still hold too.
    pub registry_revision: Option<Revision>,
}

pub struct StoredUrl {
    pub masked: String,
    pub sealed: Bytes,
}

#[derive(Clone, Copy)]
pub struct DeliveryInsert<'a> {
    pub id: Uuid,
    pub event: &'a Event,
    pub webhook_id: Uuid,
    /// Only a delivery to an ordered webhook has one.
    pub ordering_key: Option<OrderingKey>,
    pub lane: Lane,
    pub place: Place,
}

/// Where in the queue a new delivery starts.
#[derive(Clone, Copy)]
pub enum Place {
    /// The caller sends it at once. Under the emergency brake it is held instead.
    Leased { lease_for: Duration },
    /// It waits for its webhook's turn.
    Held,
    /// It is due now, for any node that sends.
    Timed { expires_after: Option<Duration> },
}

#[derive(sqlx::FromRow)]
pub struct Accepted {
    /// These ids are sorted. An event is left out if its id or key is taken, or its caller's caches were stale.
    pub stored: Vec<Uuid>,
    pub braked: bool,
    pub registry_revision: Revision,
}

impl DeliveryInsert<'_> {
    fn leased_until(&self, lease: Lease) -> Option<Time> {
        match self.place {
            Place::Leased { lease_for } => Some(lease.since + lease_for),
            Place::Held | Place::Timed { .. } => None,
        }
    }

    fn expires_at(&self) -> Option<Time> {
        match self.place {
            Place::Timed { expires_after } => Some(id::time_of(self.id) + expires_after?),
            Place::Leased { .. } | Place::Held => None,
        }
    }
}

/// Stores a group in one statement. Callers list events by account and key, so two nodes cannot deadlock.
///
/// The statement is shaped for the planner:
/// - `(SELECT array)` hides an array's length, so PostgreSQL keeps one plan instead of planning each group.
/// - `unnest` in a select list streams. In `FROM` it would first copy each array into a store.
/// - `(… IN …) IS TRUE` makes a hashed lookup, where a join could become a nested loop.
/// - Accounts are looked up one by one, since `= ANY` scans the whole table until it has thousands of rows.
pub async fn accept(
    connection: &mut PgConnection,
    events: &[EventInsert<'_>],
    deliveries: &[DeliveryInsert<'_>],
    lease: Lease,
) -> sqlx::Result<Accepted> {
    // The events come sorted by account, so this names each account once.
    let by_account = events.chunk_by(|one, next| one.event.account_id == next.event.account_id);
    let mut registry_revisions: Vec<Revision> = events.iter().filter_map(|new| new.registry_revision).collect();
    registry_revisions.dedup();
    // Most groups send none of these.
    let with_ids = &events[..up_to_last(events.iter(), |new| !new.payment_ids.other_ids.is_empty())];
    let other_ids = with_ids.iter().map(|new| Some(new.payment_ids.other_ids.join("\n")).filter(|ids| !ids.is_empty()));
    let with_urls = &events[..up_to_last(events.iter(), |new| new.callback_url.is_some())];
    let callback_urls = || with_urls.iter().map(|new| new.callback_url);
    let with_lanes = &deliveries[..up_to_last(deliveries.iter(), |new| new.lane != OWN_LANE)];
    let lanes = with_lanes.iter().map(|new| Some(new.lane).filter(|lane| *lane != OWN_LANE));
    let statement = named!(
        sqlx::query_as,
        concat!("WITH brake AS (
            SELECT ", is_braked!(), " AS braked, registry_revision FROM cluster
        ), this_commit AS MATERIALIZED (
            SELECT epoch_start | pg_current_xact_id()::text::bigint AS position FROM feed
        ), new_event AS (
            SELECT unnest((SELECT {event_ids}::uuid[])) AS id,
                   unnest({event_accounts}::bigint[]) AS account_id,
                   unnest({event_times}::timestamptz[]) AS inserted_at,
                   unnest({event_types}::text[]) AS event_type,
                   unnest({idempotency_keys}::text[]) AS idempotency_key,
                   unnest({end_to_end_ids}::text[]) AS end_to_end_id,
                   unnest({external_ids}::text[]) AS external_id,
                   unnest({transaction_ids}::text[]) AS transaction_id,
                   unnest({med_ids}::text[]) AS med_id,
                   unnest({txids}::text[]) AS txid,
                   unnest({other_ids}::text[]) AS other_ids,
                   unnest({callback_urls}::text[]) AS callback_url,
                   unnest({sealed_callback_urls}::bytea[]) AS sealed_callback_url,
                   unnest({event_ordering_keys}::bigint[]) AS ordering_key,
                   unnest({payloads}::bytea[]) AS payload,
                   unnest({account_versions}::bigint[]) AS version,
                   unnest({token_ids}::uuid[]) AS token_id
        ), stored AS (
            INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, registry_revision,
                                idempotency_key, end_to_end_id, external_id, transaction_id, med_id, txid, ordering_key, payload,
                                other_ids, callback_url, sealed_callback_url)
            SELECT id, account_id, (SELECT position FROM this_commit), inserted_at, event_type,
                   (SELECT nullif(registry_revision, 0) FROM brake),
                   idempotency_key, end_to_end_id, external_id, transaction_id, med_id, txid, ordering_key, payload,
                   string_to_array(other_ids, chr(10)), callback_url, sealed_callback_url
            FROM new_event
            WHERE (version IS NULL OR (account_id, version) IN (
                      SELECT named, (SELECT version FROM accounts WHERE id = named)
                      FROM unnest((SELECT {distinct_accounts}::bigint[])) AS named
                  ))
              AND (token_id IS NULL OR token_id IN (
                      SELECT id FROM tokens WHERE id = ANY ((SELECT {token_ids})::uuid[]) AND revoked_at IS NULL
                  ))
              AND (SELECT registry_revision = ALL ({registry_revisions}::bigint[]) FROM brake)
              AND (sealed_callback_url IS NULL OR substr(sealed_callback_url, 1, 8) = (SELECT active FROM master_key))
            ON CONFLICT DO NOTHING
            RETURNING id
        ), new_delivery AS (
            SELECT unnest((SELECT {delivery_ids}::uuid[])) AS id,
                   unnest({delivery_events}::uuid[]) AS event_id,
                   unnest({webhook_ids}::uuid[]) AS webhook_id,
                   unnest({delivery_accounts}::bigint[]) AS account_id,
                   unnest({delivery_types}::text[]) AS event_type,
                   unnest({delivery_times}::timestamptz[]) AS inserted_at,
                   unnest({delivery_ordering_keys}::bigint[]) AS ordering_key,
                   unnest({lanes}::smallint[]) AS lane,
                   unnest({bytes}::integer[]) AS bytes,
                   unnest({held}::boolean[]) AS held,
                   unnest({leased_until}::timestamptz[]) AS leased_until,
                   unnest({expires_at}::timestamptz[]) AS expires_at
        ), delivery AS (
            SELECT *, leased_until IS NOT NULL AND NOT (SELECT braked FROM brake) AS leased
            FROM new_delivery
            WHERE (event_id IN (SELECT id FROM stored)) IS TRUE
        ), history AS (
            INSERT INTO webhook_deliveries (id, event_id, webhook_id, account_id, event_type, inserted_at, ordering_key, lane)
            SELECT id, event_id, webhook_id, account_id, event_type, inserted_at, ordering_key, lane FROM delivery
        ), queued AS (
            INSERT INTO delivery_queue (delivery_id, webhook_id, held, due_at, expires_at, lease, leased_at,
                                        ordering_key, ordering_position, lane, bytes)
            SELECT id, webhook_id,
                   held OR (SELECT braked FROM brake),
                   CASE WHEN leased THEN leased_until ELSE inserted_at END,
                   CASE WHEN NOT (SELECT braked FROM brake) THEN expires_at END,
                   CASE WHEN leased THEN {lease}::bigint END,
                   CASE WHEN leased THEN {leased_at}::timestamptz END,
                   ordering_key,
                   CASE WHEN ordering_key IS NOT NULL THEN (SELECT position FROM this_commit) END,
                   coalesce(lane, 0), bytes
            FROM delivery
        )
        SELECT ARRAY(SELECT id FROM stored) AS stored, braked, registry_revision, ", commit_durably!(), " FROM brake"),
        event_ids = events.iter().map(|new| new.event.id).bind_iter(),
        event_accounts = events.iter().map(|new| new.event.account_id).bind_iter(),
        event_times = events.iter().map(|new| new.event.accepted_at()).bind_iter(),
        event_types = events.iter().map(|new| new.event.event_type.as_str()).bind_iter(),
        idempotency_keys = events.iter().map(|new| new.idempotency_key).bind_iter(),
        end_to_end_ids = events.iter().map(|new| new.payment_ids.end_to_end_id.as_deref()).bind_iter(),
        external_ids = events.iter().map(|new| new.payment_ids.external_id.as_deref()).bind_iter(),
        transaction_ids = events.iter().map(|new| new.payment_ids.transaction_id.as_deref()).bind_iter(),
        med_ids = events.iter().map(|new| new.payment_ids.med_id.as_deref()).bind_iter(),
        txids = events.iter().map(|new| new.payment_ids.txid.as_deref()).bind_iter(),
        other_ids = other_ids.bind_iter(),
        callback_urls = callback_urls().map(|url| Some(url?.masked.as_str())).bind_iter(),
        sealed_callback_urls = callback_urls().map(|url| Some(&url?.sealed[..])).bind_iter(),
        lanes = lanes.bind_iter(),
        registry_revisions = registry_revisions,
        event_ordering_keys = events.iter().map(|new| new.payment_ids.ordering_key.map(i64::from)).bind_iter(),
        payloads = events.iter().map(|new| &new.event.payload[..]).bind_iter(),
        account_versions = events.iter().map(|new| new.account_version).bind_iter(),
        token_ids = events.iter().map(|new| new.token_id).bind_iter(),
        distinct_accounts = by_account.map(|of_account| of_account[0].event.account_id).bind_iter(),
        delivery_ids = deliveries.iter().map(|new| new.id).bind_iter(),
        delivery_events = deliveries.iter().map(|new| new.event.id).bind_iter(),
        webhook_ids = deliveries.iter().map(|new| new.webhook_id).bind_iter(),
        delivery_accounts = deliveries.iter().map(|new| new.event.account_id).bind_iter(),
        delivery_types = deliveries.iter().map(|new| new.event.event_type.as_str()).bind_iter(),
        delivery_times = deliveries.iter().map(|new| id::time_of(new.id)).bind_iter(),
        delivery_ordering_keys = deliveries.iter().map(|new| new.ordering_key.map(i64::from)).bind_iter(),
        bytes = deliveries.iter().map(|new| new.event.payload.len() as i32).bind_iter(),
        held = deliveries.iter().map(|new| matches!(new.place, Place::Held)).bind_iter(),
        leased_until = deliveries.iter().map(|new| new.leased_until(lease)).bind_iter(),
        expires_at = deliveries.iter().map(DeliveryInsert::expires_at).bind_iter(),
        lease = lease.token,
        leased_at = lease.since,
    );
    let mut accepted: Accepted = statement.fetch_one(connection).await?;
    accepted.stored.sort_unstable();
    Ok(accepted)
}

/// Stores events of pixhook's own, which are tests or notices. Each comes with the id of its one delivery.
pub async fn enqueue(connection: &mut PgConnection, webhook_id: Uuid, own: &[(Event, Uuid)]) -> sqlx::Result<()> {
    let Some((first, _)) = own.first() else { return Ok(()) };
    let payment_ids = &PaymentIds::default();
    let (mut events, mut deliveries) = (Vec::new(), Vec::new());
    for (event, id) in own {
        events.push(EventInsert {
            event,
            idempotency_key: None,
            payment_ids,
            callback_url: None,
            account_version: None,
            token_id: None,
            registry_revision: None,
        });
        deliveries.push(DeliveryInsert {
            id: *id,
            event,
            webhook_id,
            ordering_key: None,
            lane: OWN_LANE,
            place: Place::Held,
        });
    }
    accept(connection, &events, &deliveries, Lease::new(first.accepted_at())).await.map(drop)
}
