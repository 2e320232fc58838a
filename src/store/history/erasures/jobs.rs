//! Each erasure, and how far it has come.

use std::time::Duration;

use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use crate::model::{AccountId, ErasureStage, Time};
use crate::store::named;

/// The columns are named, so that a later release can add one while this one runs.
macro_rules! columns {
    () => {
        "id, event_id, account_id, by_text, sealed_text, matched, lower_bound, stage, resume_after, steps, waiting_for,
         quoting_webhooks, searched, erased, erased_in_archive, keys_with_text, created_at, finished_at"
    };
}

#[derive(sqlx::FromRow)]
pub struct ErasureRow {
    pub id: Uuid,
    pub event_id: Option<Uuid>,
    pub account_id: Option<AccountId>,
    pub by_text: bool,
    pub sealed_text: Option<Vec<u8>>,
    pub matched: i64,
    pub lower_bound: bool,
    pub stage: ErasureStage,
    pub resume_after: Option<serde_json::Value>,
    pub steps: i64,
    pub waiting_for: Option<String>,
    pub quoting_webhooks: Vec<Uuid>,
    pub searched: i64,
    pub erased: i64,
    pub erased_in_archive: i64,
    pub keys_with_text: i64,
    pub created_at: Time,
    pub finished_at: Option<Time>,
}

pub struct NewErasure {
    pub id: Uuid,
    pub event_id: Option<Uuid>,
    pub account_id: Option<AccountId>,
    pub sealed_text: Option<Vec<u8>>,
    pub matched: i64,
    pub lower_bound: bool,
}

/// What one step has done.
pub struct Progress {
    pub stage: ErasureStage,
    /// The next step goes on after this, or from the stage's start.
    pub resume_after: Option<serde_json::Value>,
    pub is_finished: bool,
    pub searched: i64,
}

pub async fn insert(connection: &mut PgConnection, new: NewErasure) -> sqlx::Result<ErasureRow> {
    let insert = named!(
        sqlx::query_as,
        concat!(
            "INSERT INTO erasures (id, event_id, account_id, by_text, sealed_text, matched, lower_bound, stage)
             VALUES ({id}, {event_id}, {account_id}, {by_text}, {sealed_text}, {matched}, {lower_bound}, {stage})
             RETURNING ",
            columns!()
        ),
        id = new.id,
        event_id = new.event_id,
        account_id = new.account_id,
        by_text = new.sealed_text.is_some(),
        sealed_text = new.sealed_text,
        matched = new.matched,
        lower_bound = new.lower_bound,
        stage = ErasureStage::Database,
    );
    insert.fetch_one(connection).await
}

pub async fn find(pool: &PgPool, id: Uuid) -> sqlx::Result<Option<ErasureRow>> {
    sqlx::query_as(concat!("SELECT ", columns!(), " FROM erasures WHERE id = $1")).bind(id).fetch_optional(pool).await
}

pub async fn list(pool: &PgPool, before: Uuid, limit: i64) -> sqlx::Result<Vec<ErasureRow>> {
    let select =
        sqlx::query_as(concat!("SELECT ", columns!(), " FROM erasures WHERE id < $1 ORDER BY id DESC LIMIT $2"));
    select.bind(before).bind(limit).fetch_all(pool).await
}

/// Takes the erasure whose next step is longest due, or only the one named. Other nodes leave it alone for `lease`.
pub async fn claim(pool: &PgPool, only: Option<Uuid>, lease: Duration) -> sqlx::Result<Option<ErasureRow>> {
    let claim = sqlx::query_as(concat!(
        "UPDATE erasures SET due_at = now() + make_interval(secs => $2)
         WHERE id = (
             SELECT id FROM erasures WHERE finished_at IS NULL AND due_at <= now() AND ($1::uuid IS NULL OR id = $1)
             ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
         )
         RETURNING ",
        columns!()
    ));
    claim.bind(only).bind(lease.as_secs_f64()).fetch_optional(pool).await
}

/// Stores a step's progress, unless another node has finished the same step first. The next is due after `rest`.
pub async fn advance(pool: &PgPool, claimed: &ErasureRow, progress: Progress, rest: Duration) -> sqlx::Result<()> {
    let update = named!(
        sqlx::query,
        "UPDATE erasures
         SET stage = {stage}, resume_after = {resume_after}, steps = steps + 1, searched = searched + {searched},
             due_at = now() + make_interval(secs => {rest}), waiting_for = NULL,
             finished_at = CASE WHEN {is_finished} THEN now() END,
             sealed_text = CASE WHEN NOT {is_finished} THEN sealed_text END
         WHERE id = {id} AND steps = {steps}",
        stage = progress.stage,
        resume_after = progress.resume_after,
        searched = progress.searched,
        rest = rest.as_secs_f64(),
        is_finished = progress.is_finished,
        id = claimed.id,
        steps = claimed.steps,
    );
    update.execute(pool).await.map(drop)
}

/// Stores why a step could not be taken. It is due again after `rest`.
pub async fn postpone(pool: &PgPool, claimed: &ErasureRow, cause: &str, rest: Duration) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE erasures SET waiting_for = $3, due_at = now() + make_interval(secs => $4) WHERE id = $1 AND steps = $2",
    );
    update.bind(claimed.id).bind(claimed.steps).bind(cause).bind(rest.as_secs_f64()).execute(pool).await.map(drop)
}

pub async fn add_quoting_webhooks(pool: &PgPool, id: Uuid, webhook_ids: &[Uuid]) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE erasures SET quoting_webhooks = ARRAY(SELECT DISTINCT unnest(quoting_webhooks || $2)) WHERE id = $1",
    );
    update.bind(id).bind(webhook_ids).execute(pool).await.map(drop)
}

/// Adds to the numbers of events erased in the database and in the archive, and of keys that hold the text.
pub async fn add_counts(executor: impl PgExecutor<'_>, id: Uuid, counts: Counts) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE erasures
         SET erased = erased + $2, erased_in_archive = erased_in_archive + $3, keys_with_text = keys_with_text + $4
         WHERE id = $1",
    );
    let update = update.bind(id).bind(counts.erased).bind(counts.erased_in_archive).bind(counts.keys_with_text);
    update.execute(executor).await.map(drop)
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub erased: i64,
    pub erased_in_archive: i64,
    pub keys_with_text: i64,
}
