//! Writing what came of attempts, many to a commit, for as long as it takes.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use uuid::Uuid;

use super::memory::MemoryPermit;
use super::scheduler::{Feedback, WebhookLimits};
use super::{DATABASE_TIMEOUT, Dispatcher};
use crate::model::{Lane, Time, lock};
use crate::store::lifecycle::{self, Lease, Next, Outcome, Settled, pace};
use crate::store::{is_refusal, within};

const MOST_UNWRITTEN: usize = 16_384;
const BATCH: usize = 2_000;
/// Hardly anybody waits for an outcome, so gathering them for a moment costs little and saves commits.
const GATHER: Duration = Duration::from_millis(40);
const RETRY_AFTER: Duration = Duration::from_millis(200);

/// What the writer needs to know of an attempt, beyond what it stores.
pub struct AttemptContext {
    pub webhook: WebhookLimits,
    /// The next delivery of its ordering key may be waiting in this lane.
    pub next_in_order: Option<WebhookLimits>,
    pub is_test: bool,
    pub feedback: Feedback,
    /// A body that goes on record keeps its room until it is written.
    pub _memory: Option<[MemoryPermit; 2]>,
}

pub struct Unwritten {
    outcome: Outcome,
    /// There is no context if no request was made.
    context: Option<AttemptContext>,
}

impl Unwritten {
    fn note_health(&self, dispatcher: &Dispatcher) {
        if let Some(context) = &self.context {
            dispatcher.reporter.note_health(context.webhook.webhook_id(), &self.outcome, context.is_test);
        }
    }
}

pub struct OutcomeQueue {
    queue: mpsc::Sender<Unwritten>,
    unwritten_since: Mutex<Option<Time>>,
    hurry: Notify,
}

impl OutcomeQueue {
    pub fn new() -> (Self, mpsc::Receiver<Unwritten>) {
        let (queue, queued) = mpsc::channel(MOST_UNWRITTEN);
        (Self { queue, unwritten_since: Mutex::default(), hurry: Notify::new() }, queued)
    }

    pub async fn push(&self, outcome: Outcome, context: AttemptContext) {
        // The writer is gone only once the node has stopped, and then the lease runs out.
        let _ = self.queue.send(Unwritten { outcome, context: Some(context) }).await;
    }

    /// Writes what has been pushed without gathering more, because the next delivery of an ordering key waits for it.
    pub fn hurry(&self) {
        self.hurry.notify_one();
    }

    /// Makes a delivery that was never sent due at once. With no room here, its lease runs out instead.
    /// `bytes` is the memory that it lacked, if that is why.
    pub fn give_back(&self, delivery_id: Uuid, lease: Lease, attempts_spent: i16, bytes: usize) {
        let outcome = Outcome {
            delivery_id,
            lease,
            attempt: None,
            first_wait: None,
            is_new: false,
            bytes,
            next: Next::Retry { at: lease.since, attempts_spent },
        };
        let _ = self.queue.try_send(Unwritten { outcome, context: None });
    }

    /// A lease that ran out after this time may be one whose outcome is known here.
    pub fn unwritten_since(&self) -> Option<Time> {
        *lock(&self.unwritten_since)
    }
}

pub async fn run(dispatcher: Arc<Dispatcher>, mut queued: mpsc::Receiver<Unwritten>) {
    let clock = &dispatcher.db.clock;
    let unwritten_since = &dispatcher.outcomes.unwritten_since;
    // A batch begins with the outcomes whose rows were locked the last time.
    let mut batch = Vec::new();
    loop {
        if !batch.is_empty() {
            tokio::time::sleep(GATHER).await;
        } else {
            tokio::select! {
                biased;
                Some(first) = queued.recv() => batch.push(first),
                () = dispatcher.recording.stopping.cancelled() => return,
            }
            lock(unwritten_since).get_or_insert(clock.now());
            if queued.len() < BATCH {
                tokio::select! {
                    _ = dispatcher.recording.sleep(GATHER) => {}
                    () = dispatcher.outcomes.hurry.notified() => {}
                }
            }
        }

        let began = clock.now();
        // With more than one batch waiting, older outcomes stay queued, so `unwritten_since` must not move.
        let takes_all = queued.len() <= BATCH;
        batch.extend(std::iter::from_fn(|| queued.try_recv().ok()).take(BATCH));
        batch = write(&dispatcher, batch).await;
        if takes_all {
            // All that is left came while this batch was written.
            let any_left = !queued.is_empty() || !batch.is_empty();
            *lock(unwritten_since) = any_left.then_some(began);
        }
    }
}

/// Returns the outcomes whose rows were locked.
async fn write(dispatcher: &Dispatcher, batch: Vec<Unwritten>) -> Vec<Unwritten> {
    store_rests(dispatcher, &batch).await;
    let mut locked = Vec::new();
    let mut parts = vec![batch];
    while let Some(mut part) = parts.pop() {
        match settle(dispatcher, &part).await {
            Ok(results) => locked.extend(follow_up(dispatcher, part, results)),
            // Halving finds the outcome that is refused, and writes the others.
            Err(_) if part.len() > 1 => parts.extend([part.split_off(part.len() / 2), part]),
            Err(error) => {
                dispatcher.reporter.outcome_refused(part[0].outcome.delivery_id, &error);
                part[0].note_health(dispatcher);
                // Without its attempt, the new state may still be taken. Otherwise the lease runs out.
                if part[0].outcome.attempt.take().is_some() {
                    parts.push(part);
                }
            }
        }
    }
    locked
}

/// Tries for as long as the database is in trouble. It fails only if the database refuses what it is given.
async fn settle(dispatcher: &Dispatcher, batch: &[Unwritten]) -> sqlx::Result<Vec<Settled>> {
    let outcomes: Vec<&Outcome> = batch.iter().map(|unwritten| &unwritten.outcome).collect();
    loop {
        match within(DATABASE_TIMEOUT, lifecycle::settle(&dispatcher.db, &outcomes)).await {
            Err(error) if !is_refusal(&error) => dispatcher.reporter.database_failed("record attempts", &error),
            result => return result,
        }
        tokio::time::sleep(RETRY_AFTER).await;
    }
}

/// Tells the rest of the node what was written, and returns the outcomes whose rows were locked.
fn follow_up(dispatcher: &Dispatcher, batch: Vec<Unwritten>, results: Vec<Settled>) -> Vec<Unwritten> {
    let mut locked = Vec::new();
    let mut ordered_webhooks = HashMap::new();
    for (unwritten, result) in batch.into_iter().zip(results) {
        match (result, &unwritten.context) {
            (Settled::Locked, _) => locked.push(unwritten),
            (Settled::Applied, Some(context)) => {
                unwritten.note_health(dispatcher);
                dispatcher.reporter.recorded(&unwritten.outcome);
                ordered_webhooks.extend(context.next_in_order.map(|lane| (lane.id, lane)));
            }
            (Settled::Withdrawn, _) => unwritten.note_health(dispatcher),
            // Another node has a newer result, so this one says nothing of the webhook's health.
            (Settled::LeaseLost, _) | (Settled::Applied, None) => {}
        }
    }
    // The next delivery of a key need not wait for a poll to find it.
    for webhook in ordered_webhooks.into_values() {
        dispatcher.scheduler.note_backlog(webhook);
    }
    locked
}

/// Tells the other nodes of the rests that receivers have asked for. If this fails, each learns from a 429 of its own.
async fn store_rests(dispatcher: &Dispatcher, batch: &[Unwritten]) {
    let mut ends: BTreeMap<(Uuid, Lane), Time> = BTreeMap::new();
    for Unwritten { outcome, context } in batch {
        if let (Some(context), Some(attempt)) = (context, &outcome.attempt)
            && let Feedback::TooManyRequests { rest } = context.feedback
        {
            let end = ends.entry((context.webhook.webhook_id(), context.webhook.lane)).or_default();
            *end = (attempt.ended_at().min(dispatcher.db.clock.now()) + rest).max(*end);
        }
    }
    if !ends.is_empty()
        && let Err(error) = within(DATABASE_TIMEOUT, pace::begin_rests(&dispatcher.db, &ends)).await
    {
        dispatcher.reporter.database_failed("record a rest", &error);
    }
}
