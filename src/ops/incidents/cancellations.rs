//! Failing the pending deliveries that match a filter, and retracting false events.
//!
//! One long transaction would stall the writing of outcomes, so both commit step by step, and each
//! step brings the one audit entry up to date. If either is cut short, running it again does the rest.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{Actor, FieldErrors, Filter, Reason, Status, limits, message};
use crate::ops::input::filter::Bulk;
use crate::ops::limiter::CountPermit;
use crate::ops::{Ops, Result, upgrade};
use crate::store::history::audit::Entry;
use crate::store::history::matches::{Matches, Order};
use crate::store::history::retractions::{self, EventWalk, Standing};
use crate::store::{self, lifecycle};

/// One transaction cancels this many deliveries.
const STEP: usize = 1_000;
/// A locked delivery is tried again this often, for longer than a frozen node keeps its locks.
const RETRY_EVERY: Duration = Duration::from_millis(25);
const RETRY_FOR: Duration = Duration::from_secs(20);

/// What is to be cancelled.
#[derive(Clone)]
pub struct Request {
    filter: Filter,
    /// The filter then selects events, and says that they are false.
    retract: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Cancellation {
    pub matched: i64,
    /// This is 0 in a dry run.
    pub cancelled: i64,
    /// With `retract`, this many events match.
    pub matched_events: i64,
    /// This many of those events are retracted. A dry run counts those that already were.
    pub retracted: i64,
    /// This many of those events' deliveries are `delivered`. `GET /deliveries?retracted=true&status=delivered`
    /// lists them.
    pub already_delivered: i64,
    /// If true, a dry run stopped counting past a million, so there may be more.
    pub lower_bound: bool,
}

impl Request {
    pub fn new(bulk: &Bulk, retract: bool) -> std::result::Result<Self, FieldErrors> {
        let mut filter = bulk.filter().clone();
        let mut errors = FieldErrors::default();
        if retract {
            let of_deliveries = [
                ("webhook_id", filter.webhook_id.is_some()),
                ("status", !filter.status.is_empty()),
                ("reason", filter.reason.is_some()),
                ("retracted", filter.retracted.is_some()),
            ];
            for (name, _) in of_deliveries.into_iter().filter(|(_, is_given)| *is_given) {
                errors.add(name, message!("retract-takes-event-filters"));
            }
        } else {
            if filter.status.iter().any(|status| *status != Status::Pending) {
                errors.add("status", message!("cancel-only-pending"));
            }
            if filter.reason.is_some() {
                errors.add("reason", message!("cancel-has-no-reason"));
            }
            filter.status = vec![Status::Pending];
        }
        errors.into_result().map(|()| Self { filter, retract })
    }
}

/// Counts what the request would cancel or retract, and changes nothing.
pub async fn count(ops: &Ops, request: &Request, _: &CountPermit) -> Result<Cancellation> {
    let before = ops.db.clock.new_id();
    let mut found = Cancellation::default();
    if request.retract {
        let mut events = EventWalk::new(&request.filter, before);
        while !events.has_ended() && found.matched_events <= limits::EXACT_COUNT {
            let event_ids = next_events(ops, &mut events).await?;
            let standing = standing(ops, &event_ids).await?;
            found.matched += standing.pending.len() as i64;
            found.matched_events += event_ids.len() as i64;
            found.retracted += standing.retracted;
            found.already_delivered += standing.delivered;
        }
        found.lower_bound = !events.has_ended();
    } else {
        let matches = Matches::new(&request.filter, None, before, Order::OldestFirst);
        let mut tx = ops.db.begin_lookup().await?;
        found.matched = matches.count(&mut tx, limits::EXACT_COUNT + 1).await?;
        tx.commit().await?;
        found.lower_bound = found.matched > limits::EXACT_COUNT;
    }
    Ok(found)
}

/// Checks that the request may be carried out, and writes its audit entry. [`Job::run`] does the work.
pub async fn begin(ops: &Ops, actor: Actor, request: Request) -> Result<Job> {
    let mut change = ops.change(actor).await?;
    let mut entry = Entry {
        action: "deliveries.cancel",
        account_id: request.filter.account_id,
        subject: None,
        details: json!({"filter": request.filter.to_json(), "cancelled": 0}),
    };
    if request.retract {
        // A node of the last release would go on showing the events, and let merchants replay them.
        upgrade::require_finished(&mut change, "retract").await?;
        entry.action = "events.retract";
        entry.details["retracted"] = json!(0);
    }
    let audit_id = ops.db.clock.new_id();
    store::history::audit::insert(&mut change.tx, audit_id, &change.actor, entry).await?;
    change.commit().await?;
    Ok(Job { ops: ops.clone(), request, audit_id, done: Cancellation::default() })
}

/// A cancellation that has begun. It leaves alone what was published after that.
#[must_use]
pub struct Job {
    ops: Ops,
    request: Request,
    audit_id: Uuid,
    done: Cancellation,
}

impl Job {
    /// Tells `progress` the running totals after each step.
    pub async fn run(mut self, progress: impl FnMut(Cancellation)) -> Result<Cancellation> {
        if self.request.retract {
            self.retract_events(progress).await?;
        } else {
            self.cancel_matches(progress).await?;
        }
        Ok(self.done)
    }

    async fn cancel_matches(&mut self, mut progress: impl FnMut(Cancellation)) -> Result<()> {
        let mut matches = Matches::new(&self.request.filter, None, self.audit_id, Order::OldestFirst);
        loop {
            let mut tx = self.ops.db.begin_lookup().await?;
            let page = matches.next(&mut tx, STEP as i64).await?;
            tx.commit().await?;
            self.cancel(page.iter().map(|found| found.id).collect()).await?;
            progress(self.done);
            if page.len() < STEP {
                return Ok(());
            }
        }
    }

    async fn retract_events(&mut self, mut progress: impl FnMut(Cancellation)) -> Result<()> {
        let mut events = EventWalk::new(&self.request.filter, self.audit_id);
        while !events.has_ended() {
            let event_ids = next_events(&self.ops, &mut events).await?;
            if !event_ids.is_empty() {
                self.retract(&event_ids).await?;
                progress(self.done);
            }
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

async fn next_events(ops: &Ops, events: &mut EventWalk) -> Result<Vec<Uuid>> {
    let mut tx = ops.db.begin_lookup().await?;
    let event_ids = events.next(&mut tx).await?;
    tx.commit().await?;
    Ok(event_ids)
}

async fn standing(ops: &Ops, event_ids: &[Uuid]) -> Result<Standing> {
    if event_ids.is_empty() {
        return Ok(Standing::default());
    }
    let mut tx = ops.db.begin_lookup().await?;
    let standing = retractions::standing(&mut tx, event_ids).await?;
    tx.commit().await?;
    Ok(standing)
}
