//! The table of jobs, and in this folder what each kind's steps need.
//!
//! Whoever claims a job has it for a lease. A step that outlasts its lease may be taken twice, so a step's effects
//! can be repeated, and its progress is saved only if the job still stands where the step found it.

pub mod erasures;
pub mod replay_items;
pub mod retractions;

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use super::history::feed::Place;
use super::named;
use crate::model::{AccountId, ErasureStage, JobKind, JobState, Time};

#[derive(Clone, sqlx::FromRow)]
pub struct Job {
    /// The job covers the events and deliveries whose ids are below this.
    pub id: Uuid,
    feed_position: i64,
    pub kind: JobKind,
    pub state: JobState,
    /// This is the merchant that asked for it, if one did.
    pub account_id: Option<AccountId>,
    pub filter: Value,
    #[sqlx(json)]
    pub counts: Counts,
    pub lower_bound: bool,
    pub waiting_for: Option<String>,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    pub moved_at: Time,
    pub stage: Option<ErasureStage>,
    resume_after: Option<Value>,
    pub sealed_text: Option<Vec<u8>>,
    pub noted: Vec<Uuid>,
    pub remaining: Vec<String>,
}

/// Each kind of job uses some of these. The records in `ops/jobs/` say what they mean to it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    /// This many were counted before the job began.
    pub matched: i64,
    pub listed: i64,
    pub replayed: i64,
    pub skipped: i64,
    pub retrying: i64,
    pub of_deleted_webhooks: i64,
    pub cancelled: i64,
    pub matched_events: i64,
    pub retracted: i64,
    pub already_delivered: i64,
    pub searched: i64,
    pub erased: i64,
    pub erased_in_archive: i64,
    pub never_arrived: i64,
    pub replies: i64,
    pub keys_with_text: i64,
}

impl Job {
    /// Returns where the last step ended, or nothing at the start.
    pub fn cursor<T: DeserializeOwned>(&self) -> sqlx::Result<Option<T>> {
        self.resume_after.as_ref().map(T::deserialize).transpose().map_err(sqlx::Error::decode)
    }

    /// Returns what the events that were stored before the job are below. Ids follow the clock, so after it has been
    /// set back a later event has a lower id too. Its position is never lower.
    pub fn bound(&self) -> Place {
        Place { feed_position: self.feed_position, id: self.id }
    }

    /// Says whether its filter has this switch.
    pub fn is(&self, switch: &str) -> bool {
        self.filter.get(switch).is_some()
    }

    pub fn has_cursor(&self) -> bool {
        self.resume_after.is_some()
    }

    pub fn is_running(&self) -> bool {
        self.state == JobState::Running
    }
}

pub struct NewJob {
    pub id: Uuid,
    pub kind: JobKind,
    pub account_id: Option<AccountId>,
    pub filter: Value,
    pub sealed_text: Option<Vec<u8>>,
    pub lower_bound: bool,
    pub progress: Progress,
}

/// Where a job stands after a step, and what that step adds to its counts.
#[derive(Default)]
pub struct Progress {
    pub stage: Option<ErasureStage>,
    pub resume_after: Option<Value>,
    pub counts: Counts,
}

/// What follows a step.
pub enum Step {
    More,
    /// The step got nowhere, for this cause.
    Wait(String),
    Done,
}

pub async fn insert(connection: &mut PgConnection, new: NewJob) -> sqlx::Result<Job> {
    let insert = named!(
        sqlx::query_as,
        "INSERT INTO jobs (id, kind, account_id, filter, sealed_text, lower_bound, stage, resume_after, counts, feed_position)
         VALUES ({id}, {kind}, {account_id}, {filter}, {sealed_text}, {lower_bound}, {stage}, {resume_after}, {counts},
                 (SELECT epoch_start | pg_snapshot_xmax(pg_current_snapshot())::text::bigint FROM feed))
         RETURNING *",
        id = new.id,
        kind = new.kind,
        account_id = new.account_id,
        filter = new.filter,
        sealed_text = new.sealed_text,
        lower_bound = new.lower_bound,
        stage = new.progress.stage,
        resume_after = new.progress.resume_after,
        counts = Json(new.progress.counts),
    );
    insert.fetch_one(connection).await
}

/// Which jobs somebody may see, or asks for.
#[derive(Clone, Copy, Default)]
pub struct Among {
    pub kind: Option<JobKind>,
    pub account_id: Option<AccountId>,
}

pub async fn find(executor: impl PgExecutor<'_>, among: Among, id: Uuid) -> sqlx::Result<Option<Job>> {
    let select = sqlx::query_as(
        "SELECT * FROM jobs WHERE id = $3 AND kind = coalesce($1, kind) AND ($2::bigint IS NULL OR account_id = $2)",
    );
    select.bind(among.kind).bind(among.account_id).bind(id).fetch_optional(executor).await
}

pub async fn list(pool: &PgPool, among: Among, before: Uuid, limit: i64) -> sqlx::Result<Vec<Job>> {
    let select = sqlx::query_as(
        "SELECT * FROM jobs WHERE kind = coalesce($1, kind) AND ($2::bigint IS NULL OR account_id = $2) AND id < $3
         ORDER BY id DESC LIMIT $4",
    );
    select.bind(among.kind).bind(among.account_id).bind(before).bind(limit).fetch_all(pool).await
}

pub async fn count_running(executor: impl PgExecutor<'_>, among: Among) -> sqlx::Result<i64> {
    let count = sqlx::query_scalar(
        "SELECT count(*) FROM jobs WHERE state = 'running' AND kind = coalesce($1, kind) AND ($2::bigint IS NULL OR account_id = $2)",
    );
    count.bind(among.kind).bind(among.account_id).fetch_one(executor).await
}

pub async fn running(pool: &PgPool, kind: JobKind) -> sqlx::Result<Vec<Job>> {
    sqlx::query_as("SELECT * FROM jobs WHERE state = 'running' AND kind = $1").bind(kind).fetch_all(pool).await
}

/// Lists the latest few cancellations and retractions from this id on, newest first.
pub async fn cancellations_since(pool: &PgPool, first: Uuid) -> sqlx::Result<Vec<Job>> {
    let select =
        "SELECT * FROM jobs WHERE kind IN ('cancellation', 'retraction') AND id >= $1 ORDER BY id DESC LIMIT 20";
    sqlx::query_as(select).bind(first).fetch_all(pool).await
}

/// Returns how long it is until a job of this kind is due, or nothing if none is running.
pub async fn until_due(pool: &PgPool, kind: JobKind) -> sqlx::Result<Option<Duration>> {
    let select = sqlx::query_scalar(
        "SELECT extract(epoch FROM min(due_at) - now())::float8 FROM jobs WHERE state = 'running' AND kind = $1",
    );
    let seconds: Option<f64> = select.bind(kind).fetch_one(pool).await?;
    Ok(seconds.map(|seconds| Duration::from_secs_f64(seconds.max(0.0))))
}

/// Which job to claim.
#[derive(Clone, Copy)]
pub enum Next {
    Only(Uuid),
    /// The longest due, of those whose last step got somewhere or of those whose last step did not.
    Due {
        kind: JobKind,
        is_waiting: bool,
    },
}

/// Takes a job that is due. Others leave it alone for `lease`.
///
/// One that has been stuck for long gives way to one that has only just had to wait.
pub async fn claim(pool: &PgPool, next: Next, lease: Duration) -> sqlx::Result<Option<Job>> {
    let (id, kind, is_waiting) = match next {
        Next::Only(id) => (Some(id), None, None),
        Next::Due { kind, is_waiting } => (None, Some(kind), Some(is_waiting)),
    };
    let claim = sqlx::query_as(
        "UPDATE jobs SET due_at = now() + $4
         WHERE id = (
             SELECT id FROM jobs
             WHERE state = 'running' AND due_at <= now() AND (id = $1 OR (kind = $2 AND (waiting_for IS NOT NULL) = $3)) IS TRUE
             ORDER BY due_at + CASE WHEN $3 THEN least(now() - moved_at, '30 s') ELSE '0 s' END
             LIMIT 1 FOR UPDATE SKIP LOCKED
         )
         RETURNING *",
    );
    claim.bind(id).bind(kind).bind(is_waiting).bind(lease).fetch_optional(pool).await
}

pub async fn renew(pool: &PgPool, id: Uuid, lease: Duration) -> sqlx::Result<()> {
    sqlx::query("UPDATE jobs SET due_at = now() + $2 WHERE id = $1").bind(id).bind(lease).execute(pool).await.map(drop)
}

/// Ends a lease. The next step is due after `rest`.
pub async fn release(pool: &PgPool, id: Uuid, rest: Duration, waiting_for: Option<&str>) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE jobs SET due_at = now() + make_interval(secs => $2), waiting_for = $3,
                         moved_at = CASE WHEN $3 IS NULL THEN now() ELSE moved_at END
         WHERE id = $1 AND state = 'running'",
    );
    update.bind(id).bind(rest.as_secs_f64()).bind(waiting_for).execute(pool).await.map(drop)
}

/// Saves a step's progress, and says whether it did. It does not if somebody else has saved the same step.
pub async fn save(executor: impl PgExecutor<'_>, claimed: &Job, progress: Progress) -> sqlx::Result<bool> {
    let update = named!(
        sqlx::query,
        "UPDATE jobs SET stage = {stage}, resume_after = {resume_after}, counts = add_counts(counts, {counts})
         WHERE id = {id} AND (stage, resume_after) IS NOT DISTINCT FROM ({found_stage}, {found_resume_after})",
        stage = progress.stage,
        resume_after = progress.resume_after,
        counts = Json(progress.counts),
        id = claimed.id,
        found_stage = claimed.stage,
        found_resume_after = &claimed.resume_after,
    );
    Ok(update.execute(executor).await?.rows_affected() == 1)
}

pub async fn add_counts(executor: impl PgExecutor<'_>, id: Uuid, counts: Counts) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE jobs SET counts = add_counts(counts, $2) WHERE id = $1");
    update.bind(id).bind(Json(counts)).execute(executor).await.map(drop)
}

pub async fn add_remaining(pool: &PgPool, id: Uuid, copies: &[String]) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE jobs SET remaining = ARRAY(SELECT DISTINCT unnest(remaining || $2) ORDER BY 1) WHERE id = $1",
    );
    update.bind(id).bind(copies).execute(pool).await.map(drop)
}

/// Tells each running erasure that it will not reach something.
pub async fn add_remaining_to_erasures(connection: &mut PgConnection, copy: &str) -> sqlx::Result<()> {
    let update =
        sqlx::query("UPDATE jobs SET remaining = remaining || $1::text WHERE state = 'running' AND kind = 'erasure'");
    update.bind(copy).execute(connection).await.map(drop)
}

/// Keeps a job from being stopped until this transaction ends. Returns nothing if it has ended.
pub async fn lock(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<Job>> {
    let lock = sqlx::query_as("SELECT * FROM jobs WHERE id = $1 AND state = 'running' FOR UPDATE");
    lock.bind(id).fetch_optional(connection).await
}

/// Returns the job, or nothing if it had ended already.
pub async fn end(executor: impl PgExecutor<'_>, id: Uuid, state: JobState) -> sqlx::Result<Option<Job>> {
    let update = sqlx::query_as(
        "UPDATE jobs SET state = CASE remaining WHEN '{}' THEN $2 ELSE 'incomplete' END,
                         finished_at = now(), moved_at = now(), sealed_text = NULL, waiting_for = NULL
         WHERE id = $1 AND state = 'running' RETURNING *",
    );
    update.bind(id).bind(state).fetch_optional(executor).await
}
