//! Writing what came of attempts, many to a commit, for as long as it takes.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use uuid::Uuid;

use super::{DATABASE_PATIENCE, Dispatcher, lock};
use crate::store::lifecycle::{self, Lease, Next, Outcome};
use crate::store::within;

const MOST_UNWRITTEN: usize = 16_384;
const BATCH: usize = 2_000;
/// Nobody waits for an outcome, so gathering them for a moment costs nothing and saves commits.
const GATHER: Duration = Duration::from_millis(40);
const RETRY_AFTER: Duration = Duration::from_millis(200);

pub struct Backlog {
    queue: mpsc::Sender<Outcome>,
    /// No unwritten outcome is older than this.
    unwritten_since: Mutex<Option<Instant>>,
}

impl Backlog {
    pub fn new() -> (Self, mpsc::Receiver<Outcome>) {
        let (queue, queued) = mpsc::channel(MOST_UNWRITTEN);
        (Self { queue, unwritten_since: Mutex::default() }, queued)
    }

    pub async fn push(&self, outcome: Outcome) {
        // The writer is gone only once the node has stopped, and then the lease runs out.
        let _ = self.queue.send(outcome).await;
    }

    /// Makes a delivery that was never sent due at once. With no room here, its lease runs out instead.
    pub fn give_back(&self, delivery_id: Uuid, lease: Lease, step: i16) {
        let next = Next::Retry { at: lease.since, step };
        let _ = self.queue.try_send(Outcome { delivery_id, lease, attempt: None, next });
    }

    /// While this holds, a lapsed lease may be one whose outcome is known here.
    pub fn is_behind(&self) -> bool {
        lock(&self.unwritten_since).is_some_and(|since| since.elapsed() > Duration::from_secs(1))
    }
}

pub async fn run(dispatcher: Arc<Dispatcher>, mut queued: mpsc::Receiver<Outcome>) {
    let (backlog, stage) = (&dispatcher.outcomes, &dispatcher.recording);
    let mut batch = vec![];
    loop {
        tokio::select! {
            biased;
            Some(first) = queued.recv() => batch.push(first),
            () = stage.stopping.cancelled() => return,
        }
        lock(&backlog.unwritten_since).get_or_insert_with(Instant::now);
        if queued.len() < BATCH {
            stage.rest(GATHER).await;
        }
        batch.extend(std::iter::from_fn(|| queued.try_recv().ok()).take(BATCH));

        let began = Instant::now();
        while let Err(error) = within(DATABASE_PATIENCE, lifecycle::settle(&dispatcher.ops.db, &batch)).await {
            dispatcher.tally.database_failed("record attempts", &error);
            tokio::time::sleep(RETRY_AFTER).await;
        }
        if batch.len() <= BATCH {
            // All that is left came while this batch was written.
            *lock(&backlog.unwritten_since) = (!queued.is_empty()).then_some(began);
        }
        batch.clear();
    }
}
