//! Leasing deliveries from the heads of their webhooks' queues.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use super::brake::is_braked;
use super::order::{self, delivery_after, first_of_each_key, is_next_in_order};
use super::{Lease, pace};
use crate::model::{AccountId, Lane, Revision, WebhookOptions, limits};
use crate::store::history::deliveries::recorded_body;
use crate::store::{Db, named};

/// A claim that stopped early is repeated no sooner than this, so that a high rate goes in batches and other webhooks get their turns.
const SHORTEST_WAIT: Duration = Duration::from_millis(20);
const WAIT_FOR_MEMORY: Duration = Duration::from_millis(100);

/// A request for the head of one lane of a webhook's queue. It yields nothing if the account has changed since `account_version`.
pub struct Claim {
    pub webhook_id: Uuid,
    pub lane: Lane,
    pub account_id: AccountId,
    pub account_version: i64,
    pub options: WebhookOptions,
    pub at_most: usize,
    /// It passes over a delivery that is known to need more memory than this.
    pub room_bytes: usize,
    pub lease_for: Duration,
    /// Its dialect is a file's, so a delivery may have a body on record.
    pub is_from_file: bool,
}

/// What one claim got.
#[derive(Default)]
pub struct Claimed {
    pub deliveries: Vec<ClaimedDelivery>,
    /// The claim stopped early, at the rate limit or among deliveries that must wait for earlier ones or for memory.
    /// Another claim may get more after this time.
    pub more_after: Option<Duration>,
}

#[derive(sqlx::FromRow)]
pub struct ClaimedDelivery {
    pub delivery_id: Uuid,
    webhook_id: Uuid,
    lane: Lane,
    #[sqlx(rename = "step")]
    pub attempts_spent: i16,
    pub bulk: bool,
    /// A later delivery of its ordering key is waiting for it, in this lane.
    pub awaited_in: Option<Lane>,
    pub is_ordered: bool,
    pub manual_replay: bool,
    pub event_id: Uuid,
    pub event_type: String,
    pub sealed_callback_url: Option<Vec<u8>>,
    pub body_revision: Revision,
    pub registry_revision: Revision,
    /// Its request needs this much memory, as far as is known.
    pub bytes: i32,
    /// A large payload is left out. The caller reads it with [`payloads`] if it has the memory.
    pub payload: Option<Vec<u8>>,
    /// It has a body on record, of this size. The caller reads that with [`recorded_bodies`].
    pub body_bytes: Option<i32>,
}

/// Returns what each claim got, in their order. Payloads over `small_bytes` are left out.
pub async fn claim(db: &Db, claims: &[Claim], lease: Lease, small_bytes: usize) -> sqlx::Result<Vec<Claimed>> {
    let mut tx = db.begin_queue_work().await?;

    let limits = claims.iter().filter_map(|claim| Some((claim.webhook_id, claim.options.rate_limit?)));
    let mut spacings = pace::lock_rates(&mut tx, &limits.collect()).await?;
    // A webhook's lanes share its rate.
    let mut left: HashMap<Uuid, usize> = spacings.iter().map(|(id, spacing)| (*id, spacing.allowed())).collect();
    let allowed = |claim: &Claim| match (claim.options.rate_limit, left.get_mut(&claim.webhook_id)) {
        (None, _) => claim.at_most,
        (Some(_), Some(left)) => {
            let amount = claim.at_most.min(*left);
            *left -= amount;
            amount
        }
        (Some(_), None) => 0,
    };
    let amounts: Vec<usize> = claims.iter().map(allowed).collect();

    let mut by_lane: HashMap<(Uuid, Lane), Vec<ClaimedDelivery>> = HashMap::new();
    let mut spent = HashMap::new();
    for delivery in lease_heads(&mut tx, claims, &amounts, lease, small_bytes).await? {
        if let Some(spacing) = spacings.get_mut(&delivery.webhook_id) {
            *spacing = spacing.after(1);
            spent.insert(delivery.webhook_id, *spacing);
        }
        by_lane.entry((delivery.webhook_id, delivery.lane)).or_default().push(delivery);
    }

    let mut results = Vec::with_capacity(claims.len());
    let mut may_have_waiting = Vec::new();
    for (claim, amount) in claims.iter().zip(amounts) {
        let deliveries = by_lane.remove(&(claim.webhook_id, claim.lane)).unwrap_or_default();
        let spacing = spacings.get(&claim.webhook_id);
        // Deliveries keep their keys after the option is turned off, so the option alone does not tell.
        let passed_over_all = deliveries.is_empty() && amount > 0;
        if claim.options.ordered || passed_over_all || deliveries.iter().any(|delivery| delivery.is_ordered) {
            may_have_waiting.push((claim.webhook_id, claim.lane));
        }
        let was_limited = amount < claim.at_most && deliveries.len() == amount;
        let wait = spacing.map_or(Duration::ZERO, |spacing| spacing.wait()).max(SHORTEST_WAIT);
        results.push(Claimed { deliveries, more_after: was_limited.then_some(wait) });
    }
    pace::store_rates(&mut tx, &Vec::from_iter(spent)).await?;
    let with_blocked = order::block_waiting(&mut tx, &may_have_waiting).await?;
    let with_too_large = lanes_with_too_large(&mut tx, claims).await?;
    tx.commit().await?;

    for (claim, result) in claims.iter().zip(&mut results) {
        let lane = (claim.webhook_id, claim.lane);
        let has_spare_slots = result.deliveries.len() < claim.at_most;
        if has_spare_slots && with_blocked.contains(&lane) {
            result.more_after.get_or_insert(SHORTEST_WAIT);
        } else if has_spare_slots && with_too_large.contains(&lane) {
            result.more_after.get_or_insert(WAIT_FOR_MEMORY);
        }
    }
    Ok(results)
}

/// Returns the lanes in which the claim has passed over a delivery for lack of memory.
async fn lanes_with_too_large(connection: &mut PgConnection, claims: &[Claim]) -> sqlx::Result<HashSet<(Uuid, Lane)>> {
    let short: Vec<&Claim> = claims.iter().filter(|claim| claim.room_bytes < limits::BODY_BYTES).collect();
    if short.is_empty() {
        return Ok(HashSet::new());
    }
    let select = named!(
        sqlx::query_as,
        "SELECT webhook_id, lane FROM unnest({webhook_ids}::uuid[], {lanes}::smallint[], {rooms}::integer[]) AS claim (webhook_id, lane, room)
         WHERE (SELECT true FROM delivery_queue WHERE held AND webhook_id = claim.webhook_id AND lane = claim.lane AND bytes > room
                ORDER BY bulk, due_at LIMIT 1)",
        webhook_ids = short.iter().map(|claim| claim.webhook_id).bind_iter(),
        lanes = short.iter().map(|claim| claim.lane).bind_iter(),
        rooms = short.iter().map(|claim| claim.room_bytes as i32).bind_iter(),
    );
    Ok(select.fetch_all(connection).await?.into_iter().collect())
}

/// It passes over what a running job is about to end, and asks about that only while there is such a job.
/// It looks past the head of a lane only if that head is long and has too little to send.
async fn lease_heads(
    connection: &mut PgConnection,
    claims: &[Claim],
    amounts: &[usize],
    lease: Lease,
    small_bytes: usize,
) -> sqlx::Result<Vec<ClaimedDelivery>> {
    let statement = named!(
        sqlx::query_as,
        concat!(
            "WITH claim AS (
                SELECT unnest({webhook_ids}::uuid[]) AS webhook_id,
                       unnest({lanes}::smallint[]) AS lane,
                       unnest({account_ids}::bigint[]) AS account_id,
                       unnest({account_versions}::bigint[]) AS version,
                       unnest({amounts}::integer[]) AS amount,
                       unnest({rooms}::integer[]) AS room
            ), leased AS (
                UPDATE delivery_queue queued
                SET held = false, lease = {lease}, leased_at = {leased_at},
                    due_at = ({leased_until}::timestamptz[])[array_position({webhook_ids}, webhook_id)]
                WHERE delivery_id = ANY (ARRAY(
                    SELECT head.delivery_id
                    FROM claim, LATERAL (
                        SELECT delivery_id FROM (
                            SELECT * FROM (
                                SELECT * FROM delivery_queue
                                WHERE held AND webhook_id = claim.webhook_id AND lane = claim.lane AND bytes <= claim.room
                                ORDER BY bulk, due_at LIMIT claim.amount + {look_ahead}
                                FOR NO KEY UPDATE SKIP LOCKED
                            ) oldest
                            UNION ALL
                            SELECT beyond.* FROM (",
            first_of_each_key!(),
            "                   LIMIT {look_ahead}
                            ) of_key, LATERAL (
                                SELECT * FROM delivery_queue
                                WHERE delivery_id = of_key.delivery_id AND (held AND lane = claim.lane AND bytes <= claim.room) IS TRUE
                                LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
                            ) beyond
                            WHERE (SELECT true FROM delivery_queue WHERE held AND webhook_id = claim.webhook_id AND lane = claim.lane
                                   ORDER BY bulk, due_at OFFSET claim.amount + {look_ahead} LIMIT 1)
                        ) queued
                        WHERE ",
            is_next_in_order!(),
            "             AND (NOT (SELECT EXISTS (SELECT FROM withholding_jobs))
                               OR NOT is_withheld(delivery_id))
                        LIMIT claim.amount
                    ) head
                    WHERE claim.version = (SELECT version FROM accounts WHERE id = claim.account_id)
                      AND (SELECT NOT ",
            is_braked!(),
            " FROM cluster)
                ))
                RETURNING delivery_id, webhook_id, lane, step, bulk, bytes AS known_bytes, ordering_key IS NOT NULL AS is_ordered,
                          CASE WHEN ordering_key IS NOT NULL THEN (",
            delivery_after!("lane"),
            ") END AS awaited_in
            )
            SELECT leased.*, delivery.*, event.*, greatest(known_bytes, payload_bytes) AS bytes, (SELECT registry_revision FROM cluster),
                   CASE WHEN webhook_id = ANY ({from_files}::uuid[]) THEN ",
            recorded_body!("octet_length(body)", "leased.delivery_id"),
            " END AS body_bytes
            FROM leased,
            LATERAL (SELECT event_id, manual_replay, rewritten_revision FROM webhook_deliveries WHERE id = delivery_id LIMIT 1) delivery,
            LATERAL (
                SELECT event_type, sealed_callback_url, octet_length(payload) AS payload_bytes,
                       coalesce(rewritten_revision, registry_revision, 0) AS body_revision,
                       CASE WHEN octet_length(payload) <= {small_bytes} THEN payload END AS payload
                FROM events WHERE id = event_id LIMIT 1
            ) event"
        ),
        webhook_ids = claims.iter().map(|claim| claim.webhook_id).bind_iter(),
        lanes = claims.iter().map(|claim| claim.lane).bind_iter(),
        account_ids = claims.iter().map(|claim| claim.account_id).bind_iter(),
        account_versions = claims.iter().map(|claim| claim.account_version).bind_iter(),
        amounts = amounts.iter().map(|amount| *amount as i32).bind_iter(),
        rooms = claims.iter().map(|claim| claim.room_bytes as i32).bind_iter(),
        lease = lease.token,
        leased_at = lease.since,
        leased_until = claims.iter().map(|claim| lease.since + claim.lease_for).bind_iter(),
        look_ahead = order::look_ahead(claims.len()),
        from_files = claims.iter().filter(|claim| claim.is_from_file).map(|claim| claim.webhook_id).bind_iter(),
        small_bytes = small_bytes as i32,
    );
    statement.fetch_all(connection).await
}

/// Returns each event's id and payload, once however often it is named. It leaves out one that was erased after the claim.
pub async fn payloads(db: &Db, event_ids: &[Uuid]) -> sqlx::Result<Vec<(Uuid, Vec<u8>)>> {
    let mut tx = db.begin_queue_work().await?;
    let select = sqlx::query_as(
        "SELECT id, payload FROM events
         WHERE id = ANY ($1) AND (SELECT erased_at FROM withdrawn_events WHERE event_id = events.id) IS NULL",
    );
    let payloads = select.bind(event_ids).fetch_all(&mut *tx).await?;
    tx.commit().await?;
    Ok(payloads)
}

/// Returns each delivery's id, with its body unless an erasure has taken that since the claim.
pub async fn recorded_bodies(db: &Db, delivery_ids: &[Uuid]) -> sqlx::Result<Vec<(Uuid, Option<Vec<u8>>)>> {
    if delivery_ids.is_empty() {
        return Ok(Vec::new());
    }
    let mut tx = db.begin_queue_work().await?;
    let select = sqlx::query_as(concat!("SELECT id, ", recorded_body!("body", "id"), " FROM unnest($1::uuid[]) AS id"));
    let bodies = select.bind(delivery_ids).fetch_all(&mut *tx).await?;
    tx.commit().await?;
    Ok(bodies)
}
