//! Work that waits in the database: retries, replays, held deliveries and dead nodes' leases.
//!
//! `poll` moves what is due into its webhook's lane and tells the gates which lanes have work.
//! `claim` leases from those lanes as slots come free. Polling alone is correct; the rest are hints.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::attempt::Leased;
use super::gate::Reservation;
use super::{DATABASE_PATIENCE, Dispatcher};
use crate::model::{Event, Reason};
use crate::store::lifecycle::waiting_work::{self, Lane};
use crate::store::lifecycle::{self, Claim, Lease};
use crate::store::within;

const POLL: Duration = Duration::from_millis(250);
const AT_A_TIME: usize = 1_000;
/// After the database was out of reach, other nodes get this long to write the outcomes that they know.
const TRUCE: Duration = Duration::from_secs(2);
/// Leaves the processor and the database to live deliveries between the steps of a bulk replay.
const REST_AFTER_BULK: Duration = Duration::from_millis(5);

pub async fn poll(dispatcher: Arc<Dispatcher>) {
    let stopping = &dispatcher.claiming.stopping;
    let mut truce_ends = Instant::now();
    loop {
        let began = Instant::now();
        let take_over = began >= truce_ends && !dispatcher.outcomes.is_behind();
        let pass = within(DATABASE_PATIENCE, poll_once(&dispatcher, take_over));
        let Some(polled) = stopping.run_until_cancelled(pass).await else { return };
        if polled.is_err() || began.elapsed() > TRUCE {
            truce_ends = Instant::now() + TRUCE;
        }
        match polled {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => dispatcher.tally.database_failed("look for due deliveries", &error),
        }
        let changed = tokio::time::timeout(POLL, dispatcher.ops.changed.notified());
        stopping.run_until_cancelled(changed).await;
    }
}

/// Returns whether more is due already.
async fn poll_once(dispatcher: &Dispatcher, take_over: bool) -> sqlx::Result<bool> {
    let db = &dispatcher.ops.db;
    let began = Instant::now();
    let mut survey = waiting_work::survey(db).await?;
    let mut more_is_due = false;
    if survey.anything_due && !dispatcher.gates.is_node_full() {
        // A survey that had to wait may have spanned an outage.
        let take_over = take_over && began.elapsed() < TRUCE;
        let released = lifecycle::release_due(db, AT_A_TIME as i64, take_over).await?;
        dispatcher.tally.ended_unsent(Reason::ExpiryGuard, released.expired as u64);
        dispatcher.tally.taken_over(released.interrupted as u64);
        more_is_due = released.due == AT_A_TIME as i64;
        survey = waiting_work::survey(db).await?;
    }
    for lane in survey.lanes {
        offer(dispatcher, lane).await?;
    }
    Ok(more_is_due)
}

async fn offer(dispatcher: &Dispatcher, lane: Lane) -> sqlx::Result<()> {
    let routes = match dispatcher.routes.get(lane.account_id) {
        Some(routes) if routes.account_version == lane.account_version => Some(routes),
        _ => dispatcher.routes.load(&dispatcher.ops, lane.account_id).await?,
    };
    let route = routes.iter().flat_map(|routes| &routes.webhooks).find(|route| route.webhook_id == lane.webhook_id);
    if let Some(endpoint) = route.and_then(|route| route.endpoint.as_ref()) {
        dispatcher.gates.note_lane(endpoint);
    }
    Ok(())
}

pub async fn claim(dispatcher: Arc<Dispatcher>) {
    let stage = &dispatcher.claiming;
    while stage.stopping.run_until_cancelled(dispatcher.gates.claimable.notified()).await.is_some() {
        let reservations = dispatcher.gates.reserve(AT_A_TIME);
        if reservations.is_empty() {
            continue;
        }
        let rest = match claim_once(&dispatcher, reservations).await {
            Ok(false) => None,
            Ok(true) => Some(REST_AFTER_BULK),
            Err(error) => {
                dispatcher.tally.database_failed("claim deliveries", &error);
                Some(POLL)
            }
        };
        if let Some(rest) = rest {
            stage.rest(rest).await;
        }
        // Lanes past this claim's limit have not had their turn.
        dispatcher.gates.claimable.notify_one();
    }
}

/// Starts an attempt for each delivery that it gets, and returns whether any was a bulk replay's.
async fn claim_once(dispatcher: &Arc<Dispatcher>, reservations: Vec<Reservation>) -> sqlx::Result<bool> {
    let claim = |Reservation { endpoint, slots, .. }: &Reservation| Claim {
        webhook_id: endpoint.webhook_id,
        account_id: endpoint.account_id,
        account_version: endpoint.account_version,
        at_most: slots.len() as i32,
        lease_for: dispatcher.lease_for(endpoint.dialect),
    };
    let claims: Vec<Claim> = reservations.iter().map(claim).collect();
    let db = &dispatcher.ops.db;
    let (lease, leased_at) = (Lease::new(db.clock.now()), Instant::now());
    let claimed = within(DATABASE_PATIENCE, lifecycle::claim(db, &claims, lease)).await?;

    let mut lanes: HashMap<_, _> = reservations.into_iter().map(|it| (it.endpoint.webhook_id, (it, false))).collect();
    for row in claimed {
        let Some((reservation, in_bulk)) = lanes.get_mut(&row.webhook_id) else { continue };
        let Some(slot) = reservation.slots.pop() else { continue };
        *in_bulk |= row.bulk;
        let account_id = slot.endpoint.account_id;
        let event = Event { id: row.event_id, account_id, event_type: row.event_type, payload: row.payload.into() };
        let is_first = row.step == 0 && !row.manual_replay;
        dispatcher.send(slot, Leased { id: row.delivery_id, event, step: row.step, is_first, lease, leased_at });
    }
    let any_bulk = lanes.values().any(|(_, in_bulk)| *in_bulk);
    for (reservation, in_bulk) in lanes.into_values() {
        dispatcher.gates.conclude(reservation, in_bulk);
    }
    Ok(any_bulk)
}

/// For a node that does not poll, but still stamps events with the database's time.
pub async fn keep_time(dispatcher: Arc<Dispatcher>) {
    while dispatcher.claiming.rest(Duration::from_secs(5)).await {
        let set = within(DATABASE_PATIENCE, dispatcher.ops.db.set_clock());
        if let Some(Err(error)) = dispatcher.claiming.stopping.run_until_cancelled(set).await {
            dispatcher.tally.database_failed("read the time", &error);
        }
    }
}
