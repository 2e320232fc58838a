//! Carrying out a cancellation or a retraction, step by step.

use std::time::{Duration, Instant};

use uuid::Uuid;

use super::{Cancellation, CancellationState, Request, next_events, standing};
use crate::model::{Reason, Status};
use crate::ops::{Ops, Result};
use crate::store::history::cancellations;
use crate::store::history::matches::{Matches, Order};
use crate::store::history::retractions::{self, EventWalk};
use crate::store::lifecycle;

/// One transaction cancels this many deliveries.
const STEP: usize = 1_000;
/// A locked delivery is tried again this often, for longer than a frozen node keeps its locks.
const RETRY_EVERY: Duration = Duration::from_millis(25);
const RETRY_FOR: Duration = Duration::from_secs(20);

/// A cancellation that has begun. It leaves alone what was published after that.
#[must_use]
pub struct Job {
    ops: Ops,
    request: Request,
    audit_id: Uuid,
    /// It takes only what has an id below this.
    before: Uuid,
    done: Cancellation,
}

impl Job {
    pub(super) fn new(ops: Ops, request: Request, audit_id: Uuid, before: Uuid) -> Self {
        Self { ops, request, audit_id, before, done: Cancellation::default() }
    }

    pub fn id(&self) -> Uuid {
        self.audit_id
    }

    /// Tells `progress` the running totals after each step.
    pub async fn run(mut self, progress: impl FnMut(Cancellation)) -> Result<Cancellation> {
        let result = if self.request.retract {
            self.retract_events(progress).await
        } else {
            self.cancel_matches(progress).await
        };
        let state = if result.is_ok() { CancellationState::Done } else { CancellationState::CutShort };
        let reported = self.report(state).await;
        result.and(reported).map(|()| self.done)
    }

    async fn report(&self, state: CancellationState) -> Result<()> {
        Ok(cancellations::report(&self.ops.db.pool, self.audit_id, state).await?)
    }

    async fn cancel_matches(&mut self, mut progress: impl FnMut(Cancellation)) -> Result<()> {
        let mut matches = Matches::new(&self.request.filter, None, self.before, Order::OldestFirst);
        loop {
            let mut tx = self.ops.db.begin_lookup().await?;
            let page = matches.next(&mut tx, STEP as i64).await?;
            tx.commit().await?;
            self.cancel(page.iter().map(|found| found.id).collect()).await?;
            progress(self.done);
            if page.len() < STEP {
                return Ok(());
            }
            self.report(CancellationState::Running).await?;
        }
    }

    async fn retract_events(&mut self, mut progress: impl FnMut(Cancellation)) -> Result<()> {
        let mut events = EventWalk::new(&self.request.filter, self.before);
        while !events.has_ended() {
            let event_ids = next_events(&self.ops, &mut events).await?;
            if !event_ids.is_empty() {
                self.retract(&event_ids).await?;
                progress(self.done);
            }
            self.report(CancellationState::Running).await?;
        }
        Ok(())
    }

    async fn retract(&mut self, event_ids: &[Uuid]) -> Result<()> {
        retractions::insert(&self.ops.db.pool, event_ids, self.audit_id).await?;
        // A replay that began before the events were marked may be about to queue one of their deliveries.
        lifecycle::wait_for_replays(&self.ops.db.pool).await?;

        let mut found = standing(&self.ops, event_ids).await?;
        if !found.pending.is_empty() {
            for some in found.pending.chunks(STEP) {
                self.cancel(some.to_vec()).await?;
            }
            // Some may have been delivered before their turn came.
            found = standing(&self.ops, event_ids).await?;
        }
        self.done.matched_events += event_ids.len() as i64;
        self.done.retracted += found.retracted;
        self.done.already_delivered += found.delivered;
        Ok(())
    }

    async fn cancel(&mut self, ids: Vec<Uuid>) -> Result<()> {
        let cancelled = fail_pending(&self.ops, ids, Reason::Cancelled, Some(self.audit_id)).await?;
        self.done.matched += cancelled;
        self.done.cancelled += cancelled;
        Ok(())
    }
}

/// Fails those of the deliveries that are pending, in flight too, and returns how many.
pub(in crate::ops) async fn fail_pending(
    ops: &Ops,
    mut ids: Vec<Uuid>,
    reason: Reason,
    audit_id: Option<Uuid>,
) -> Result<i64> {
    let began = Instant::now();
    let mut failed = 0;
    while !ids.is_empty() {
        if began.elapsed() > RETRY_FOR {
            let cause = format!("another transaction keeps {} of the deliveries locked", ids.len());
            return Err(sqlx::Error::from(std::io::Error::new(std::io::ErrorKind::TimedOut, cause)).into());
        }
        let cancelled = lifecycle::cancel(&ops.db.pool, &ids, reason, audit_id).await?;
        failed += cancelled.count;
        let status: &str = Status::Failed.into();
        let reason: &str = reason.into();
        metrics::counter!("pixhook_deliveries_finished_total", "status" => status, "reason" => reason)
            .increment(cancelled.count as u64);

        ids = cancelled.locked;
        if !ids.is_empty() {
            tokio::time::sleep(RETRY_EVERY).await;
        }
    }
    Ok(failed)
}
