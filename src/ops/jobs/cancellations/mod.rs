//! Failing the pending deliveries that match a filter, and retracting false events.
//!
//! Once the job is stored, no claim takes one of its matches: `is_withheld` in `schema.sql` sees to that.
//! Its steps then end them a few at a time, since one long transaction would stall the writing of outcomes.

mod counts;

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{Actor, FieldErrors, Filter, JobKind, JobState, Reason, Status, message};
use crate::ops::history::deliveries;
use crate::ops::history::events::EventDetail;
use crate::ops::input::filter::Bulk;
use crate::ops::{Ops, Result, Scope};
use crate::store::history::audit::{self, Entry};
use crate::store::history::id_above_all;
use crate::store::history::matches::{Matches, Order};
use crate::store::jobs::retractions::{self, EventWalk, Standing};
use crate::store::jobs::{self as store, Counts, Job, NewJob, Progress, Step};
use crate::store::lifecycle;
pub use counts::{Newer, add_accounts, count, newer, newer_behind_brake, preview, recount};

/// One transaction cancels this many deliveries.
const STEP: usize = 1_000;
/// A locked delivery is tried again this often, for longer than a frozen node keeps its locks.
const RETRY_EVERY: Duration = Duration::from_millis(25);
const RETRY_FOR: Duration = Duration::from_secs(20);

/// A job's filter has this switch if its `until` is only the time of its count, and not what somebody asked for.
pub const UNTIL_COUNT: &str = "until_count";

/// What is to be cancelled.
#[derive(Clone)]
pub struct Request {
    filter: Filter,
    /// The filter then selects events, and says that they are false.
    retract: bool,
    until_count: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Cancellation {
    /// This is the job's id. It and `state` are null in a dry run.
    pub id: Option<Uuid>,
    /// This is `cancelled` if somebody has stopped the job.
    pub state: Option<JobState>,
    pub matched: i64,
    /// This is 0 in a dry run.
    pub cancelled: i64,
    /// This many of those were being sent, and may still arrive. One that does becomes `delivered`.
    pub in_flight: usize,
    /// With `retract`, this many events match.
    pub matched_events: i64,
    /// This many of those events are retracted. A dry run counts those that already were.
    pub retracted: i64,
    /// This many of those events' deliveries are `delivered`. `GET /deliveries?retracted=true&status=delivered`
    /// lists them.
    pub already_delivered: i64,
    /// If true, there may be more: a dry run stopped counting past a million, or the job has not reached its end.
    pub lower_bound: bool,
}

impl From<&Job> for Cancellation {
    fn from(job: &Job) -> Self {
        let Counts { cancelled, matched_events, retracted, already_delivered, .. } = job.counts;
        let matched = if job.kind == JobKind::Retraction { cancelled } else { job.counts.matched.max(cancelled) };
        Self {
            id: Some(job.id),
            state: Some(job.state),
            matched,
            cancelled,
            in_flight: job.noted.len(),
            matched_events,
            retracted,
            already_delivered,
            lower_bound: job.state != JobState::Done,
        }
    }
}

impl Request {
    fn of_job(job: &Job) -> Result<Self> {
        Ok(Self {
            filter: job.stored_filter()?,
            retract: job.kind == JobKind::Retraction,
            until_count: job.is(UNTIL_COUNT),
        })
    }

    pub fn new(bulk: &Bulk, retract: bool) -> std::result::Result<Self, FieldErrors> {
        let mut filter = bulk.filter().clone();
        let mut errors = FieldErrors::default();
        if retract {
            for name in filter.parts_of_deliveries() {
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
        errors.into_result().map(|()| Self { filter, retract, until_count: bulk.ends_at_count })
    }
}

fn pending_matches(request: &Request, before: Uuid) -> Matches {
    let filter = Filter { status: vec![Status::Pending], ..request.filter.clone() };
    Matches::new(&filter, None, before, Order::OldestFirst)
}

/// Stores the job. `counted` is how many deliveries, or events to retract, the caller has found; it only sizes the progress.
pub async fn create(ops: &Ops, actor: Actor, request: Request, counted: i64) -> Result<Job> {
    let mut change = ops.change(actor).await?;
    let id = id_above_all(&mut *change.tx, &ops.db.clock).await?;
    let mut filter = request.filter.to_json();
    let (kind, action, details) = if request.retract {
        (JobKind::Retraction, "events.retract", json!({"filter": filter, "cancelled": 0, "retracted": 0}))
    } else {
        (JobKind::Cancellation, "deliveries.cancel", json!({"filter": filter, "cancelled": 0}))
    };
    // The entry has the job's id, by which each step brings its counts up to date.
    let accounts = audit::accounts_of(&mut change.tx, &request.filter).await?;
    let entry = Entry::of_accounts(action, &accounts, Some(id), details);
    audit::insert(&mut change.tx, id, &change.actor, entry).await?;

    if request.until_count {
        filter[UNTIL_COUNT] = json!("true");
    }
    let progress = Progress { counts: Counts { matched: counted, ..Counts::default() }, ..Progress::default() };
    let new = NewJob { id, kind, account_id: None, filter, sealed_text: None, lower_bound: false, progress };
    let job = store::insert(&mut change.tx, new).await?;
    change.commit().await?;
    Ok(job)
}

pub(super) async fn cancel_step(ops: &Ops, job: &Job) -> Result<Step> {
    let mut matches = pending_matches(&Request::of_job(job)?, job.id).after(job.cursor()?.unwrap_or_default());
    let mut tx = ops.db.begin_lookup().await?;
    let ids: Vec<Uuid> = matches.next(&mut tx, STEP as i64).await?.iter().map(|found| found.id).collect();
    let earlier = retractions::stored_before(&mut tx, &ids, job.bound()).await?;
    tx.commit().await?;

    fail_pending(ops, &earlier, Reason::Cancelled, Some(job.id)).await?;
    if ids.len() < STEP {
        return Ok(Step::Done);
    }
    store::save(&ops.db.pool, job, Progress { resume_after: Some(json!(ids.last())), ..Progress::default() }).await?;
    Ok(Step::More)
}

pub(super) async fn retract_step(ops: &Ops, job: &Job) -> Result<Step> {
    let mut events = EventWalk::new(&job.stored_filter()?, job.bound(), job.cursor()?);
    let event_ids = ops.look_up(async |tx| events.next(tx).await).await?;
    let found = if event_ids.is_empty() { Standing::default() } else { retract(ops, job.id, &event_ids).await? };

    let (matched_events, retracted, already_delivered) = (event_ids.len() as i64, found.retracted, found.delivered);
    let counts = Counts { matched_events, retracted, already_delivered, ..Counts::default() };
    store::save(&ops.db.pool, job, Progress { resume_after: Some(json!(events.reached)), counts, stage: None }).await?;
    Ok(if events.has_ended { Step::Done } else { Step::More })
}

/// It cancels before it marks, so that a job which is stopped in between leaves no retracted event to be sent.
async fn retract(ops: &Ops, job_id: Uuid, event_ids: &[Uuid]) -> Result<Standing> {
    fail_pending(ops, &standing(ops, event_ids).await?.pending, Reason::Cancelled, Some(job_id)).await?;
    retractions::insert(&ops.db.pool, event_ids, job_id).await?;

    // A replay that began before the events were marked may be about to queue one of their deliveries.
    lifecycle::wait_for_replays(&ops.db.pool).await?;
    let found = standing(ops, event_ids).await?;
    fail_pending(ops, &found.pending, Reason::Cancelled, Some(job_id)).await?;

    let mut tx = ops.db.begin_change().await?;
    lifecycle::deliver_arrived(&mut tx, event_ids).await?;
    tx.commit().await?;
    Ok(found)
}

/// Cancels those of a few deliveries that are pending, and returns how many. Each gets an audit entry of its own.
/// The newest goes first, so that none releases a later one of its ordering key.
pub async fn by_ids(ops: &Ops, actor: Actor, ids: &[Uuid]) -> Result<i64> {
    let found = deliveries::by_ids(ops, Scope::Operator, ids).await?;
    let mut cancelled = 0;
    for delivery in found.iter().filter(|delivery| delivery.status == Status::Pending) {
        let counts = json!({"cancelled": 0});
        let entry = Entry::of_accounts("delivery.cancel", &[delivery.account_id], Some(delivery.id), counts);
        let audit_id = audit_one(ops, &actor, entry).await?;
        cancelled += fail_pending(ops, &[delivery.id], Reason::Cancelled, Some(audit_id)).await?;
    }
    Ok(cancelled)
}

/// Retracts a few events, newest first too, and returns how many were not retracted before.
pub async fn retract_by_ids(ops: &Ops, actor: Actor, events: &[EventDetail]) -> Result<i64> {
    let mut events: Vec<&EventDetail> = events.iter().filter(|event| !event.retracted).collect();
    events.sort_by_key(|event| Reverse(event.id));
    for event in &events {
        let counts = json!({"cancelled": 0, "retracted": 0});
        let entry = Entry::of_accounts("event.retract", &[event.account_id], Some(event.id), counts);
        retract(ops, audit_one(ops, &actor, entry).await?, &[event.id]).await?;
    }
    Ok(events.len() as i64)
}

/// Returns the id of the entry, whose counts the work then brings up to date.
async fn audit_one(ops: &Ops, actor: &Actor, entry: Entry) -> Result<Uuid> {
    let audit_id = ops.db.clock.new_id();
    let mut change = ops.change(actor.clone()).await?;
    audit::insert(&mut change.tx, audit_id, actor, entry).await?;
    change.commit().await?;
    Ok(audit_id)
}

/// Fails those of the deliveries that are pending, in flight too, and returns how many.
/// `record` is the id of the job or the audit entry that counts them.
pub(super) async fn fail_pending(ops: &Ops, ids: &[Uuid], reason: Reason, record: Option<Uuid>) -> Result<i64> {
    let mut failed = 0;
    for some in ids.chunks(STEP) {
        let began = Instant::now();
        let mut left = some.to_vec();
        loop {
            let cancelled = lifecycle::cancel(&ops.db.pool, &left, reason, record).await?;
            failed += cancelled.count;
            let labels = [("status", <&str>::from(Status::Failed)), ("reason", reason.into())];
            metrics::counter!("pixhook_deliveries_finished_total", &labels).increment(cancelled.count as u64);

            left = cancelled.locked;
            if left.is_empty() {
                break;
            }
            if began.elapsed() > RETRY_FOR {
                let cause = format!("another transaction keeps {} of the deliveries locked", left.len());
                return Err(sqlx::Error::from(std::io::Error::new(std::io::ErrorKind::TimedOut, cause)).into());
            }
            tokio::time::sleep(RETRY_EVERY).await;
        }
    }
    Ok(failed)
}

async fn standing(ops: &Ops, event_ids: &[Uuid]) -> Result<Standing> {
    if event_ids.is_empty() {
        return Ok(Standing::default());
    }
    ops.look_up(async |tx| retractions::standing(tx, event_ids).await).await
}
