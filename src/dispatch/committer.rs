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
use super::attempt::Permit;
use super::entry::Entry;
use super::leased::Leased;
use super::publication::{Publication, Receipt, ReceiptLine};
use super::routes::{Route, Routes};
use crate::dialect::Registry;
use crate::model::{Event, Lane, OrderingKey, limits, message};
use crate::store::lifecycle::{self, Accepted, DeliveryInsert, EventInsert, Lease, Place};
use crate::store::{Share, within};

/// A group takes no further request once it has this much.
const FULL_GROUP: Size = Size { rows: 512, bytes: 1024 * 1024 };
/// A second commit works while the first waits for the disk. For fewer rows, its fixed cost outweighs that.
const SECOND_GROUP_ROWS: usize = 128;
/// The server gives up on the statement just before this.
const COMMIT_TIMEOUT: Duration = Duration::from_millis(4_500);

/// It is kept from one commit to the next, which saves the pool's two round trips of checks.
type Connection = sqlx::pool::PoolConnection<sqlx::Postgres>;

/// One request's events. Its reply has a receipt for each that was stored, and is dropped if the commit fails.
pub struct Job {
    pub token_id: Uuid,
    pub entries: Vec<Entry>,
    pub reply: oneshot::Sender<Vec<Option<Receipt>>>,
}

/// How much work some events are to store.
#[derive(Clone, Copy, Default)]
pub struct Size {
    /// Each event and each delivery counts as one.
    pub rows: usize,
    pub bytes: usize,
}

impl Size {
    pub fn add(&mut self, candidate: &Publication, routes: &Routes, registry: &Registry) {
        self.rows += 1 + routes.subscribed_to(candidate, registry).count();
        self.bytes += candidate.event.payload.len();
    }

    pub fn is_below(self, limit: Self) -> bool {
        self.rows < limit.rows && self.bytes < limit.bytes
    }

    /// Says whether this much fills a commit by itself.
    pub fn is_large(self) -> bool {
        !self.is_below(FULL_GROUP)
    }
}

/// The jobs that will share the next commit.
#[derive(Default)]
struct Group {
    jobs: Vec<Job>,
    size: Size,
}

impl Group {
    fn add(&mut self, job: Job) {
        for entry in &job.entries {
            self.size.add(&entry.candidate, &entry.routes, &entry.registry);
        }
        self.jobs.push(job);
    }

    fn has_room(&self) -> bool {
        self.size.is_below(FULL_GROUP)
    }

    fn may_start(&self, commits_under_way: usize) -> bool {
        match commits_under_way {
            0 => !self.jobs.is_empty(),
            1 => self.size.rows >= SECOND_GROUP_ROWS || !self.has_room(),
            _ => false,
        }
    }
}

/// A delivery that exists only if the commit stores its event.
struct Planned<'a> {
    new: DeliveryInsert<'a>,
    route: &'a Route,
    /// Only a delivery that is to be sent at once has a permit.
    permit: Option<Permit>,
}

pub async fn run(dispatcher: Arc<Dispatcher>, mut jobs: mpsc::UnboundedReceiver<Job>) {
    let mut group = Group::default();
    let mut under_way = FuturesUnordered::new();
    let mut idle_connections = Vec::new();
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
            let jobs = std::mem::take(&mut group).jobs;
            under_way.push(store(&dispatcher, idle_connections.pop(), jobs));
        }
    }
    while under_way.next().await.is_some() {}
}

/// Commits a group, and returns the connection if it is still good.
async fn store(dispatcher: &Arc<Dispatcher>, kept: Option<Connection>, mut jobs: Vec<Job>) -> Option<Connection> {
    jobs.retain(|job| !job.reply.is_closed());
    if jobs.is_empty() {
        return kept;
    }
    // A kept connection may have died while idle. Trying again is safe, since each event keeps its id.
    if let Some(mut connection) = kept
        && commit_and_send(dispatcher, &mut connection, &mut jobs).await.is_ok()
    {
        return Some(connection);
    }
    match commit_on_new_connection(dispatcher, &mut jobs).await {
        Ok(connection) => Some(connection),
        Err(error) => {
            dispatcher.reporter.database_failed("store events", &error);
            None
        }
    }
}

async fn commit_on_new_connection(dispatcher: &Arc<Dispatcher>, jobs: &mut Vec<Job>) -> sqlx::Result<Connection> {
    let mut connection = dispatcher.db.share(Share::Commits).pool.acquire().await?;
    commit_and_send(dispatcher, &mut connection, jobs).await?;
    Ok(connection)
}

/// Stores the jobs' events, answers their publishers and starts their first attempts.
async fn commit_and_send(
    dispatcher: &Arc<Dispatcher>,
    connection: &mut Connection,
    jobs: &mut Vec<Job>,
) -> sqlx::Result<()> {
    let mut events = Vec::new();
    let mut plans = Vec::new();
    for job in jobs.iter() {
        for entry in &job.entries {
            events.push(event_insert(job.token_id, entry));
            plans.push((entry, plan_deliveries(dispatcher, entry)));
        }
    }
    // Every node inserts keys in this order, so two commits cannot deadlock.
    events.sort_by_key(|new| (new.event.account_id, new.idempotency_key));
    let deliveries: Vec<DeliveryInsert<'_>> =
        plans.iter().flat_map(|(_, plan)| plan).map(|planned| planned.new).collect();

    let lease = Lease::new(dispatcher.db.clock.now());
    let leased_at = Instant::now();
    let accepted = within(COMMIT_TIMEOUT, lifecycle::accept(connection, &events, &deliveries, lease)).await;
    if accepted.is_err() {
        // The commit may have happened all the same, and nobody will use its leases.
        for leased in deliveries.iter().filter(|new| matches!(new.place, Place::Leased { .. })) {
            dispatcher.outcomes.give_back(leased.id, lease, 0, 0);
        }
    }
    let Accepted { stored, braked, registry_revision } = accepted?;
    dispatcher.reporter.accepted(stored.len());

    let mut receipts = Vec::with_capacity(plans.len());
    let mut to_send = Vec::with_capacity(deliveries.len());
    for (entry, plan) in plans {
        let event = &entry.candidate.event;
        if stored.binary_search(&event.id).is_err() {
            receipts.push(None);
            continue;
        }
        receipts.push(Some(receipt(entry, &plan)));
        // Under the brake, the statement has stored every delivery as held.
        if braked {
            continue;
        }
        for Planned { new, route, permit } in plan {
            if let Some(permit) = permit {
                let sealed_callback_url = entry.callback_url.as_ref().map(|url| url.sealed.clone());
                let leased = Leased::new(new.id, event.clone(), registry_revision, lease, leased_at);
                to_send.push((permit, Leased { lane: new.lane, sealed_callback_url, ..leased }));
            } else if let (Some(endpoint), Place::Held) = (&route.endpoint, new.place) {
                dispatcher.scheduler.note_held(endpoint.limits(new.lane));
            }
        }
    }

    // Answers go first, so that the next group forms while this one is sent.
    let mut receipts = receipts.into_iter();
    for job in jobs.drain(..) {
        let own_receipts = receipts.by_ref().take(job.entries.len()).collect();
        // A publisher that has hung up changes nothing, since its events are on their way.
        let _ = job.reply.send(own_receipts);
    }
    for (permit, delivery) in to_send {
        dispatcher.send(permit, delivery);
    }
    Ok(())
}

fn event_insert(token_id: Uuid, entry: &Entry) -> EventInsert<'_> {
    EventInsert {
        event: &entry.candidate.event,
        idempotency_key: entry.candidate.idempotency_key.as_deref(),
        payment_ids: entry.payment_ids(),
        callback_url: entry.callback_url.as_deref(),
        account_version: Some(entry.routes.account_version),
        token_id: Some(token_id),
        registry_revision: Some(entry.registry.revision),
    }
}

fn plan_deliveries<'a>(dispatcher: &Dispatcher, entry: &'a Entry) -> Vec<Planned<'a>> {
    let event = &entry.candidate.event;
    let mut plan = Vec::new();
    for route in entry.routes.subscribed_to(&entry.candidate, &entry.registry) {
        let ordering_key = if route.is_ordered { entry.ordering_key(route) } else { None };
        let lane = entry.lane(route);
        let (place, permit) = choose_place(dispatcher, event, route, lane, ordering_key);
        let id = dispatcher.db.clock.new_id();
        let new = DeliveryInsert { id, event, webhook_id: route.webhook_id, ordering_key, lane, place };
        plan.push(Planned { new, route, permit });
    }
    plan
}

/// Decides where a new delivery starts, and takes what it needs if it can be sent at once.
fn choose_place(
    dispatcher: &Dispatcher,
    event: &Event,
    route: &Route,
    lane: Lane,
    ordering_key: Option<OrderingKey>,
) -> (Place, Option<Permit>) {
    let Some(endpoint) = &route.endpoint else { return (Place::Held, None) };
    if !dispatcher.scheduler.is_sending() {
        let expires_after = dispatcher.settings.schedules.expire_after(&endpoint.dialect);
        return (Place::Timed { expires_after }, None);
    }
    // Order and a rate limit hold over all nodes, so only a claim in the database can obey them.
    if ordering_key.is_some() || endpoint.options.rate_limit.is_some() {
        return (Place::Held, None);
    }
    let Some(slot) = dispatcher.scheduler.admit(endpoint.limits(lane)) else {
        return (Place::Held, None);
    };
    let Some(memory) = dispatcher.memory.take(&dispatcher.scheduler, endpoint.limits(lane), event.payload.len()) else {
        return (Place::Held, None);
    };
    let place = Place::Leased { lease_for: dispatcher.lease_for(&endpoint.dialect) };
    (place, Some(Permit { endpoint: endpoint.clone(), slot, memory }))
}

fn receipt(entry: &Entry, plan: &[Planned<'_>]) -> Receipt {
    let line = |planned: &Planned<'_>| ReceiptLine { id: planned.new.id, webhook_id: planned.new.webhook_id };
    let mut warnings = Vec::new();
    // The account has webhooks, and none of them takes this event.
    if plan.is_empty() && !entry.routes.is_empty() {
        warnings.push(message!("warning-no-webhook"));
    }
    if plan.iter().any(|planned| planned.route.is_ordered && planned.new.ordering_key.is_none()) {
        warnings.push(message!("warning-no-ordering-key"));
    }
    if entry.callback_url.is_some() && plan.iter().all(|planned| planned.route.follower_url.is_none()) {
        warnings.push(message!("warning-callback-not-followed"));
    }
    if entry.payment_ids().has_too_many {
        warnings.push(message!("warning-too-many-ids", max = limits::OTHER_PAYMENT_IDS));
    }
    Receipt { id: entry.candidate.event.id, deliveries: plan.iter().map(line).collect(), warnings }
}
