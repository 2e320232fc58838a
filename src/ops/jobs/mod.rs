//! Jobs: bulk replays, cancellations, retractions and erasures.
//!
//! A job is a row that any node or command may take one step of, under a lease. A kind of job is one function, which
//! takes that step, saves its progress and says what follows. So whoever dies in a step loses nothing.

mod breakdown;
pub mod cancellations;
pub mod erasures;
pub mod replays;

use std::convert::Infallible;
use std::time::{Duration, Instant};

use serde_json::json;
use uuid::Uuid;

use crate::model::{AccountId, Filter, JobKind, JobState, message};
use crate::ops::input::filter::{Paging, Params, Search};
use crate::ops::{Change, Error, Ops, Result};
use crate::store::history::audit::Entry;
use crate::store::jobs::{self as store, Next, Step};
pub use crate::store::jobs::{Among, Counts, Job};
pub use breakdown::Breakdown;

/// If a node dies in a step, another takes it after this long.
const LEASE: Duration = Duration::from_secs(5);
/// A job that has had no step for this long has nobody to take one.
const DESERTED_AFTER: Duration = Duration::from_secs(30);
/// A job that gets nowhere is tried less and less often, between these two.
const SHORTEST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// A node looks for new jobs this often.
const POLL: Duration = Duration::from_secs(1);

/// Takes the next steps that are due in jobs of this kind, and returns how long to rest.
///
/// Those that are waiting get one look for each step of the others, so no number of them slows another job down.
pub async fn work(ops: &Ops, kind: JobKind) -> Result<Duration> {
    let until_due = store::until_due(&ops.db.pool, kind).await?.unwrap_or(POLL);
    if !until_due.is_zero() {
        return Ok(until_due.min(POLL));
    }
    // A step that fails is stored and logged with its cause, and must not hold up the other jobs.
    let of_moving = step(ops, Next::Due { kind, is_waiting: false }).await.unwrap_or_default();
    let of_waiting = step(ops, Next::Due { kind, is_waiting: true }).await.unwrap_or_default();
    Ok(of_moving.or(of_waiting).unwrap_or(SHORTEST_WAIT))
}

/// Takes a job's next step, or waits a moment if it is not due. Whoever waits for a job calls this, so that it also
/// ends with no node running. A step that fails is tried again.
pub async fn help(ops: &Ops, id: Uuid) -> Result<()> {
    let rest = step(ops, Next::Only(id)).await?;
    tokio::time::sleep(rest.unwrap_or(SHORTEST_WAIT)).await;
    Ok(())
}

/// Returns a job once it has ended. If this fails or is dropped, the nodes go on with it.
pub async fn finish(ops: &Ops, mut job: Job) -> Result<Job> {
    while job.is_running() {
        help(ops, job.id).await?;
        job = show(ops, Among::default(), job.id).await?;
    }
    Ok(job)
}

/// Returns how long to rest after the step, or nothing if none was due.
async fn step(ops: &Ops, next: Next) -> Result<Option<Duration>> {
    let pool = &ops.db.pool;
    let Some(job) = store::claim(pool, next, LEASE).await? else { return Ok(None) };
    let began = Instant::now();
    let (result, rest_factor) = tokio::select! {
        taken = take_step(ops, &job) => taken,
        never = keep_lease(ops, job.id) => match never {},
    };
    let rest = began.elapsed() * rest_factor;
    let wait = (job.stuck_for(ops) / 4).clamp(SHORTEST_WAIT, LONGEST_WAIT);
    match &result {
        Ok(Step::More) => store::release(pool, job.id, rest, None).await?,
        Ok(Step::Wait(cause)) => store::release(pool, job.id, wait, Some(cause)).await?,
        Ok(Step::Done) => drop(store::end(pool, job.id, JobState::Done).await?),
        Err(error) => {
            let cause = error.to_string();
            if job.waiting_for.as_ref() != Some(&cause) {
                tracing::warn!(job_id = %job.id, cause, "a step of this {} failed and will be tried again", job.kind);
            }
            store::release(pool, job.id, wait, Some(&cause)).await?;
        }
    }
    result.map(|_| Some(rest))
}

/// Also returns the multiple of its time that the job then rests, so that a busy database gets more rest.
async fn take_step(ops: &Ops, job: &Job) -> (Result<Step>, u32) {
    match job.kind {
        JobKind::Replay => (replays::step(ops, job).await, 3),
        JobKind::Erasure => (erasures::step(ops, job).await, 1),
        // An emergency takes no rest.
        JobKind::Cancellation => (cancellations::cancel_step(ops, job).await, 0),
        JobKind::Retraction => (cancellations::retract_step(ops, job).await, 0),
    }
}

/// If a renewal fails, the worst is that another node takes the same step.
async fn keep_lease(ops: &Ops, id: Uuid) -> Infallible {
    loop {
        tokio::time::sleep(LEASE / 2).await;
        let _ = store::renew(&ops.db.pool, id, LEASE).await;
    }
}

impl Job {
    /// Reads the filter of a replay, a cancellation or a retraction. An erasure's lacks its text.
    pub fn stored_filter(&self) -> Result<Filter> {
        let pairs = self.filter.as_object().into_iter().flatten();
        let switches = [
            erasures::BY_TEXT,
            erasures::BY_LIST,
            erasures::NOW,
            cancellations::UNTIL_COUNT,
            replays::catch_up::CATCH_UP,
        ];
        let pairs = pairs.filter(|(name, _)| !switches.contains(&name.as_str()));
        let pairs = pairs.map(|(name, value)| (name.as_str(), value.as_str().unwrap_or_default()));
        Ok(Search::parse(Params::new(pairs), self.created_at)?.filter)
    }

    pub fn stuck_for(&self, ops: &Ops) -> Duration {
        (ops.db.clock.now() - self.moved_at).to_std().unwrap_or_default()
    }

    /// Returns how many deliveries or events it has dealt with, and of how many if that is known.
    pub fn progress(&self) -> (i64, Option<i64>) {
        let counts = &self.counts;
        let done = match self.kind {
            JobKind::Replay => counts.replayed + counts.skipped,
            JobKind::Cancellation => counts.cancelled,
            JobKind::Retraction => counts.retracted,
            JobKind::Erasure => counts.erased + counts.erased_in_archive,
        };
        let counted = Some(counts.matched).filter(|matched| *matched > done);
        (done, if matches!(self.state, JobState::Done | JobState::Incomplete) { Some(done) } else { counted })
    }

    /// Half an erasure would be of no use to the payer, and could not be undone either.
    pub fn can_be_stopped(&self) -> bool {
        self.is_running() && self.kind != JobKind::Erasure
    }
}

pub async fn show(ops: &Ops, among: Among, id: Uuid) -> Result<Job> {
    let mut job = store::find(&ops.db.pool, among, id).await?.ok_or_else(|| not_found(among))?;
    note_if_deserted(ops, &mut job);
    Ok(job)
}

fn note_if_deserted(ops: &Ops, job: &mut Job) {
    if job.is_running() && job.stuck_for(ops) > DESERTED_AFTER {
        job.waiting_for.get_or_insert_with(|| "a long step, or a node that sends".to_owned());
    }
}

/// Lists jobs, newest first, and gives the next page's cursor.
pub async fn list(ops: &Ops, among: Among, paging: Paging) -> Result<(Vec<Job>, Option<String>)> {
    let mut jobs = store::list(&ops.db.pool, among, paging.before, paging.to_fetch()).await?;
    let next_cursor = paging.cut(&mut jobs, |job| job.id);
    jobs.iter_mut().for_each(|job| note_if_deserted(ops, job));
    Ok((jobs, next_cursor))
}

pub async fn count_running(ops: &Ops, kind: JobKind) -> Result<i64> {
    Ok(store::count_running(&ops.db.pool, Among { kind: Some(kind), account_id: None }).await?)
}

/// Returns the ids of the running replays that may queue more for these accounts.
pub async fn replays_reaching(ops: &Ops, accounts: &[AccountId]) -> Result<Vec<Uuid>> {
    let mut reaching = Vec::new();
    for job in store::running(&ops.db.pool, JobKind::Replay).await? {
        let filter = job.stored_filter()?;
        if accounts.iter().any(|id| filter.takes_account(*id) && job.account_id.is_none_or(|own| own == *id)) {
            reaching.push(job.id);
        }
    }
    Ok(reaching)
}

/// Stops a job. What it has done stays done, and a step that is under way still ends. One that has ended is left as it is.
pub async fn stop(change: &mut Change, among: Among, id: Uuid) -> Result<Job> {
    let found = store::find(&mut *change.tx, among, id).await?.ok_or_else(|| not_found(among))?;
    if found.is_running() && !found.can_be_stopped() {
        return Err(Error::Conflict(message!("erasure-cannot-be-stopped")));
    }
    let Some(job) = store::end(&mut *change.tx, id, JobState::Cancelled).await? else {
        return store::find(&mut *change.tx, among, id).await?.ok_or_else(|| not_found(among));
    };
    let Counts { matched, replayed, cancelled, retracted, .. } = job.counts;
    let (action, details) = if job.kind == JobKind::Replay {
        // A chore discards the items beyond these.
        replays::discard_stopped(change).await?;
        ("replay.cancel", json!({"matched": matched, "replayed": replayed}))
    } else {
        ("cancellation.stop", json!({"cancelled": cancelled, "retracted": retracted}))
    };
    change.audit(Entry { action, account_id: job.account_id, subject: Some(id.to_string()), details }).await?;
    Ok(job)
}

fn not_found(among: Among) -> Error {
    Error::NotFound(among.kind.map_or("job", Into::into))
}
