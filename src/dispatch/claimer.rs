//! Leasing held deliveries for the slots that the scheduler sets aside, and starting their attempts.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use rand::seq::SliceRandom;
use uuid::Uuid;

use super::attempt::Permit;
use super::leased::Leased;
use super::memory::SMALL_PAYLOAD_BYTES;
use super::routes::Endpoint;
use super::scheduler::{ClaimResult, Turn};
use super::{DATABASE_TIMEOUT, Dispatcher};
use crate::model::{AccountId, Event};
use crate::store::lifecycle::{self, Claim, Claimed, Lease};
use crate::store::within;

const AT_A_TIME: usize = 1_000;
const WAIT_AFTER_ERROR: Duration = Duration::from_millis(250);
/// This leaves the processor and the database to live deliveries between the steps of a bulk replay.
const PAUSE_AFTER_BULK: Duration = Duration::from_millis(5);

/// The deliveries of one claim that have all that they need to be sent, or all but a large payload or a recorded body.
struct Sendable {
    lease: Lease,
    leased_at: Instant,
    whole: Vec<(Permit, Leased)>,
    incomplete: Vec<(Permit, Leased)>,
}

pub async fn run(dispatcher: Arc<Dispatcher>) {
    let Dispatcher { claiming, scheduler, .. } = &*dispatcher;
    while let Some(mut turns) = claiming.stopping.run_until_cancelled(scheduler.next_turns(AT_A_TIME)).await {
        // A webhook's lanes draw on its rate limit in this order, so none may always be the last.
        turns.shuffle(&mut rand::rng());
        let lane_ids: Vec<Uuid> = turns.iter().map(|turn| turn.webhook.id).collect();
        let results = match claim_once(&dispatcher, turns).await {
            Ok(results) => results,
            Err(error) => {
                let result = after_failed_claim(&dispatcher, &error);
                lane_ids.iter().map(|&id| (id, result)).collect()
            }
        };
        for id in lane_ids {
            // A webhook that has been paused or deleted meanwhile has no result.
            scheduler.end_turn(id, results.get(&id).copied().unwrap_or(ClaimResult::Emptied));
        }
        if results.values().any(|result| *result == ClaimResult::Filled { reached_bulk: true }) {
            claiming.sleep(PAUSE_AFTER_BULK).await;
        }
    }
}

/// Reports the error if it is a fault, and says when to claim again.
fn after_failed_claim(dispatcher: &Dispatcher, error: &sqlx::Error) -> ClaimResult {
    // Two nodes can each take one of two deliveries that were published at once with one ordering key.
    // An index stops the second, and its next claim sees the first.
    let lost_a_race = error.as_database_error().is_some_and(|error| error.is_unique_violation());
    if lost_a_race {
        return ClaimResult::Throttled { sent: 0, wait: Duration::ZERO };
    }
    dispatcher.reporter.database_failed("claim deliveries", error);
    ClaimResult::Throttled { sent: 0, wait: WAIT_AFTER_ERROR }
}

/// Starts an attempt for each delivery that it gets, and says how each lane's claim went.
async fn claim_once(dispatcher: &Arc<Dispatcher>, turns: Vec<Turn>) -> sqlx::Result<HashMap<Uuid, ClaimResult>> {
    let ids: Vec<(AccountId, Uuid)> =
        turns.iter().map(|turn| (turn.webhook.account_id, turn.webhook.webhook_id())).collect();
    let endpoints = within(DATABASE_TIMEOUT, dispatcher.sending_routes.endpoints(&ids)).await?;
    let mut claims = Vec::new();
    let mut reserved = Vec::new();
    for (turn, endpoint) in turns.into_iter().zip(endpoints) {
        let Some(endpoint) = endpoint else { continue };
        claims.push(Claim {
            webhook_id: endpoint.webhook_id,
            lane: turn.webhook.lane,
            account_id: endpoint.account_id,
            account_version: endpoint.account_version,
            options: endpoint.options,
            at_most: turn.slots.len(),
            room_bytes: dispatcher.memory.room(&dispatcher.scheduler, turn.webhook),
            lease_for: dispatcher.lease_for(&endpoint.dialect),
            is_from_file: endpoint.dialect.is_from_file(),
        });
        reserved.push((endpoint, turn));
    }

    let db = &dispatcher.db;
    let lease = Lease::new(db.clock.now());
    let mut sendable = Sendable { lease, leased_at: Instant::now(), whole: Vec::new(), incomplete: Vec::new() };
    let claimed = within(DATABASE_TIMEOUT, lifecycle::claim(db, &claims, lease, SMALL_PAYLOAD_BYTES)).await?;

    let mut results = HashMap::new();
    for ((endpoint, turn), claimed) in reserved.into_iter().zip(claimed) {
        results.insert(turn.webhook.id, sendable.add(dispatcher, &endpoint, turn, claimed));
    }
    for (permit, delivery) in sendable.whole {
        dispatcher.send(permit, delivery);
    }
    if !sendable.incomplete.is_empty() {
        dispatcher.sending.spawn(complete_and_send(dispatcher.clone(), sendable.incomplete));
    }
    Ok(results)
}

impl Sendable {
    /// Gives each of a webhook's deliveries a slot and its memory. One that finds no memory is given back,
    /// and later claims pass over it until there is room.
    fn add(
        &mut self,
        dispatcher: &Dispatcher,
        endpoint: &Arc<Endpoint>,
        Turn { webhook, slots }: Turn,
        claimed: Claimed,
    ) -> ClaimResult {
        let is_filled = claimed.deliveries.len() == slots.len();
        let reached_bulk = claimed.deliveries.iter().any(|row| row.bulk);
        let mut sent = 0;
        for (row, slot) in claimed.deliveries.into_iter().zip(slots) {
            let bytes = row.bytes.max(row.body_bytes.unwrap_or(0)) as usize;
            let Some(memory) = dispatcher.memory.take(&dispatcher.scheduler, webhook, bytes) else {
                dispatcher.outcomes.give_back(row.delivery_id, self.lease, row.attempts_spent, bytes);
                continue;
            };
            let is_whole = row.payload.is_some() && row.body_bytes.is_none();
            let payload = row.payload.unwrap_or_default().into();
            let delivery = Leased {
                id: row.delivery_id,
                event: Event { id: row.event_id, account_id: endpoint.account_id, event_type: row.event_type, payload },
                sealed_callback_url: row.sealed_callback_url.map(Bytes::from),
                lane: webhook.lane,
                recorded_body: row.body_bytes.map(|_| Bytes::new()),
                body_revision: row.body_revision,
                registry_revision: row.registry_revision,
                attempts_spent: row.attempts_spent,
                is_first: row.attempts_spent == 0 && !row.manual_replay,
                is_new: false,
                is_ordered: row.is_ordered,
                awaited_in: row.awaited_in,
                lease: self.lease,
                leased_at: self.leased_at,
            };
            let permit = Permit { endpoint: endpoint.clone(), slot, memory };
            if is_whole {
                self.whole.push((permit, delivery));
            } else {
                self.incomplete.push((permit, delivery));
            }
            sent += 1;
        }
        match claimed.more_after {
            Some(wait) => ClaimResult::Throttled { sent, wait },
            None if is_filled => ClaimResult::Filled { reached_bulk },
            None => ClaimResult::Emptied,
        }
    }
}

/// Reads the payloads and the bodies that the claim left out, and starts their attempts. An event's deliveries share its bytes.
async fn complete_and_send(dispatcher: Arc<Dispatcher>, deliveries: Vec<(Permit, Leased)>) {
    let event_ids: Vec<Uuid> = deliveries.iter().map(|(_, delivery)| delivery.event.id).collect();
    let with_body = deliveries.iter().filter(|(_, delivery)| delivery.recorded_body.is_some());
    let delivery_ids: Vec<Uuid> = with_body.map(|(_, delivery)| delivery.id).collect();
    let db = &dispatcher.db;
    let read = async {
        Ok((lifecycle::payloads(db, &event_ids).await?, lifecycle::recorded_bodies(db, &delivery_ids).await?))
    };
    let read = within(DATABASE_TIMEOUT, read).await;
    let (payloads, bodies) =
        read.inspect_err(|error| dispatcher.reporter.database_failed("read payloads", error)).unwrap_or_default();
    let payloads: HashMap<Uuid, Bytes> = payloads.into_iter().map(|(id, payload)| (id, payload.into())).collect();
    let mut bodies: HashMap<Uuid, Bytes> =
        bodies.into_iter().filter_map(|(id, body)| Some((id, body?.into()))).collect();

    for (permit, mut delivery) in deliveries {
        let body = bodies.remove(&delivery.id);
        match payloads.get(&delivery.event.id) {
            Some(payload) if body.is_some() == delivery.recorded_body.is_some() => {
                (delivery.event.payload, delivery.recorded_body) = (payload.clone(), body);
                dispatcher.send(permit, delivery);
            }
            _ => dispatcher.outcomes.give_back(delivery.id, delivery.lease, delivery.attempts_spent, 0),
        }
    }
}
