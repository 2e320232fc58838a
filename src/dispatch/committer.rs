//! Storing whatever publishes have queued up in one commit, and starting their first attempts.
//!
//! There is no timer: an idle node commits one event at once, and a busy one commits all that
//! came during the commit before.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use super::Dispatcher;
use super::attempt::Leased;
use super::gate::{Admission, Slot};
use super::ingest::{Candidate, Receipt, ReceiptLine};
use super::routes::{Route, Routes};
use crate::store::lifecycle::{self, Accepted, Lease, NewDelivery, NewEvent, Place};
use crate::store::within;

type Connection = sqlx::pool::PoolConnection<sqlx::Postgres>;

/// A group takes no further request once it has this much.
const GROUP_EVENTS: usize = 256;
const GROUP_BYTES: usize = 1024 * 1024;
/// A second commit works while the first waits for the disk. For fewer events, its fixed cost outweighs that.
const SECOND_GROUP_EVENTS: usize = 24;
const PATIENCE: Duration = Duration::from_secs(4);

/// One request's events. Its reply has a receipt for each that was stored, and is dropped if the commit fails.
pub struct Job {
    pub token_id: Uuid,
    pub entries: Vec<Entry>,
    pub reply: oneshot::Sender<Vec<Option<Receipt>>>,
}

pub struct Entry {
    pub candidate: Arc<Candidate>,
    pub routes: Arc<Routes>,
}

/// A delivery that exists only if the commit stores its event.
struct Planned<'a> {
    new: NewDelivery<'a>,
    route: &'a Route,
    slot: Option<Slot>,
}

#[derive(Default)]
struct Group {
    jobs: Vec<Job>,
    events: usize,
    bytes: usize,
}

impl Group {
    fn add(&mut self, job: Job) {
        self.events += job.entries.len();
        self.bytes += job.entries.iter().map(|entry| entry.candidate.event.payload.len()).sum::<usize>();
        self.jobs.push(job);
    }

    fn has_room(&self) -> bool {
        self.events < GROUP_EVENTS && self.bytes < GROUP_BYTES
    }

    fn may_start(&self, commits_under_way: usize) -> bool {
        match commits_under_way {
            0 => self.events > 0,
            1 => self.events >= SECOND_GROUP_EVENTS || !self.has_room(),
            _ => false,
        }
    }
}

pub async fn run(dispatcher: Arc<Dispatcher>, mut jobs: mpsc::UnboundedReceiver<Job>) {
    let (mut group, mut under_way, mut idle_connections) = (Group::default(), FuturesUnordered::new(), vec![]);
    loop {
        tokio::select! {
            biased;
            Some(connection) = under_way.next() => idle_connections.extend(connection),
            () = dispatcher.committing.stopping.cancelled() => break,
            Some(job) = jobs.recv(), if group.has_room() => group.add(job),
        }
        while group.has_room()
            && let Ok(job) = jobs.try_recv()
        {
            group.add(job);
        }
        if group.may_start(under_way.len()) {
            under_way.push(store(&dispatcher, idle_connections.pop(), std::mem::take(&mut group).jobs));
        }
    }
    while under_way.next().await.is_some() {}
}

/// Commits a group, answers its publishers and starts its first attempts. Returns the connection if it is still good.
async fn store(
    dispatcher: &Arc<Dispatcher>,
    mut connection: Option<Connection>,
    mut group: Vec<Job>,
) -> Option<Connection> {
    group.retain(|job| !job.reply.is_closed());
    if group.is_empty() {
        return connection;
    }
    // A kept connection may have died while idle. Trying again is safe, since each event keeps its id.
    let was_kept = connection.is_some();
    let mut committed = commit(dispatcher, &mut connection, &mut group).await;
    if was_kept && committed.is_err() {
        committed = commit(dispatcher, &mut connection, &mut group).await;
    }
    if let Err(error) = committed {
        dispatcher.tally.database_failed("store events", &error);
    }
    connection
}

/// Keeps the connection only if all went well.
async fn commit(dispatcher: &Arc<Dispatcher>, kept: &mut Option<Connection>, group: &mut Vec<Job>) -> sqlx::Result<()> {
    let mut connection = match kept.take() {
        Some(connection) => connection,
        None => dispatcher.ops.db.share(crate::store::Share::Commits).pool.acquire().await?,
    };
    let entries = || group.iter().flat_map(|job| job.entries.iter().map(|entry| (job.token_id, entry)));
    let mut events: Vec<NewEvent<'_>> = entries().map(|(token_id, entry)| new_event(token_id, entry)).collect();
    events.sort_by_key(|new| (new.event.account_id, new.idempotency_key));
    let plans: Vec<Vec<Planned<'_>>> = entries().map(|(_, entry)| plan(dispatcher, entry)).collect();
    let deliveries: Vec<NewDelivery<'_>> = plans.iter().flatten().map(|planned| planned.new).collect();

    let (lease, leased_at) = (Lease::new(dispatcher.ops.db.clock.now()), Instant::now());
    let accepted = within(PATIENCE, lifecycle::accept(&mut connection, &events, &deliveries, lease)).await;
    let Accepted { stored, braked } = accepted.inspect_err(|_| {
        // The commit may have happened all the same, and nobody will use its leases.
        let leased = plans.iter().flatten().filter(|planned| planned.slot.is_some());
        leased.for_each(|planned| dispatcher.outcomes.give_back(planned.new.id, lease, 0));
    })?;
    *kept = Some(connection);
    dispatcher.tally.accepted(stored.len());

    let (mut receipts, mut to_send) = (Vec::with_capacity(plans.len()), Vec::with_capacity(deliveries.len()));
    for ((_, entry), plan) in entries().zip(plans) {
        let id = entry.candidate.event.id;
        let line = |Planned { new, .. }: &Planned<'_>| ReceiptLine { id: new.id, webhook_id: new.webhook_id };
        let is_stored = stored.binary_search(&id).is_ok();
        receipts.push(is_stored.then(|| Receipt { id, deliveries: plan.iter().map(line).collect() }));
        for Planned { new, route, slot } in plan.into_iter().filter(|_| is_stored && !braked) {
            if let Some(slot) = slot {
                let event = new.event.clone();
                to_send.push((slot, Leased { id: new.id, event, step: 0, is_first: true, lease, leased_at }));
            } else if let (Some(endpoint), Place::Held) = (&route.endpoint, new.place) {
                dispatcher.gates.note_held(endpoint);
            }
        }
    }

    // Answers go first, so that the next group forms while this one is sent.
    let mut receipts = receipts.into_iter();
    for job in group.drain(..) {
        // A publisher that has hung up changes nothing: its events are on their way.
        let _ = job.reply.send(receipts.by_ref().take(job.entries.len()).collect());
    }
    to_send.into_iter().for_each(|(slot, delivery)| dispatcher.send(slot, delivery));
    Ok(())
}

fn new_event(token_id: Uuid, entry: &Entry) -> NewEvent<'_> {
    NewEvent {
        event: &entry.candidate.event,
        idempotency_key: entry.candidate.idempotency_key.as_deref(),
        payment_ids: &entry.candidate.payment_ids,
        account_version: Some(entry.routes.account_version),
        token_id: Some(token_id),
    }
}

fn plan<'a>(dispatcher: &Dispatcher, entry: &'a Entry) -> Vec<Planned<'a>> {
    let event = &entry.candidate.event;
    let plan_one = |route: &'a Route| {
        let (place, slot) =
            route.endpoint.as_ref().map_or((Place::Held, None), |endpoint| match dispatcher.gates.admit(endpoint) {
                Admission::Now(slot) => {
                    (Place::Leased { lease_for: dispatcher.lease_for(endpoint.dialect) }, Some(slot))
                }
                Admission::Held => (Place::Held, None),
                Admission::NodeFull => {
                    (Place::Timed { expires_after: dispatcher.settings.schedules.expire_after(endpoint.dialect) }, None)
                }
            });
        let id = dispatcher.ops.db.clock.new_id();
        Planned { new: NewDelivery { id, event, webhook_id: route.webhook_id, place }, route, slot }
    };
    entry.routes.webhooks.iter().filter(|route| route.events.contains(&event.event_type)).map(plan_one).collect()
}
