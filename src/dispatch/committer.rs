//! Storing whatever publishes have queued up in one commit, and starting their first attempts.
//!
//! There is no timer: an idle node commits one event at once, and a busy one commits all that
//! came during the commit before.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::PgConnection;
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use super::Dispatcher;
use super::attempt::Leased;
use super::gate::{Admission, Slot};
use super::ingest::{Candidate, Receipt, ReceiptLine};
use super::routes::{Route, Routes};
use crate::store::lifecycle::{self, Accepted, Lease, NewDelivery, NewEvent, Place};
use crate::store::within;

/// A group takes no further request once it has this much.
const GROUP_EVENTS: usize = 256;
const GROUP_BYTES: usize = 1024 * 1024;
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

pub async fn run(dispatcher: Arc<Dispatcher>, mut jobs: mpsc::UnboundedReceiver<Job>) {
    let mut connection = None;
    while let Some(Some(first)) = dispatcher.committing.stopping.run_until_cancelled(jobs.recv()).await {
        let group = gather(first, &mut jobs);
        if group.is_empty() {
            continue;
        }
        // A kept connection may have died while idle. Trying again is safe, since each event keeps its id.
        let was_kept = connection.is_some();
        let mut committed = commit(&dispatcher, &mut connection, &group).await;
        if was_kept && committed.is_err() {
            committed = commit(&dispatcher, &mut connection, &group).await;
        }
        match committed {
            Ok(receipts) => {
                let mut receipts = receipts.into_iter();
                for job in group {
                    // A publisher that has hung up changes nothing: its events are on their way.
                    let _ = job.reply.send(receipts.by_ref().take(job.entries.len()).collect());
                }
            }
            Err(error) => dispatcher.tally.database_failed("store events", &error),
        }
    }
}

fn gather(first: Job, jobs: &mut mpsc::UnboundedReceiver<Job>) -> Vec<Job> {
    let (mut group, mut events, mut bytes) = (vec![], 0, 0);
    let queued = std::iter::once(first).chain(std::iter::from_fn(|| jobs.try_recv().ok()));
    for job in queued.filter(|job| !job.reply.is_closed()) {
        events += job.entries.len();
        bytes += job.entries.iter().map(|entry| entry.candidate.event.payload.len()).sum::<usize>();
        group.push(job);
        if events >= GROUP_EVENTS || bytes >= GROUP_BYTES {
            break;
        }
    }
    group
}

/// Returns a receipt or none for each entry, in order. Keeps the connection only if all went well.
async fn commit(
    dispatcher: &Arc<Dispatcher>,
    kept: &mut Option<PgConnection>,
    group: &[Job],
) -> sqlx::Result<Vec<Option<Receipt>>> {
    let mut connection = match kept.take() {
        Some(connection) => connection,
        None => dispatcher.ops.db.dedicated_connection().await?,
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

    let start = |Planned { new, route, slot }: Planned<'_>| {
        match (slot, &route.endpoint, new.place) {
            _ if braked => {}
            (Some(slot), ..) => {
                let event = new.event.clone();
                dispatcher.send(slot, Leased { id: new.id, event, step: 0, is_first: true, lease, leased_at });
            }
            (None, Some(endpoint), Place::Held) => dispatcher.gates.note_held(endpoint),
            _ => {}
        }
        ReceiptLine { id: new.id, webhook_id: new.webhook_id }
    };
    let receipt = |((_, entry), plan): ((Uuid, &Entry), Vec<Planned<'_>>)| {
        let id = entry.candidate.event.id;
        stored.binary_search(&id).is_ok().then(|| Receipt { id, deliveries: plan.into_iter().map(start).collect() })
    };
    Ok(entries().zip(plans).map(receipt).collect())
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
