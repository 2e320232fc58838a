//! Which archive the database has, how it is doing, and its open file.

use std::time::Duration;

use chrono::NaiveDate;
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use super::retention::{REMOVE_EVENTS, first_few};
use crate::model::Time;
use crate::store::chores::{Chore, wait_for_turn};
use crate::store::{Db, use_indexes};

#[derive(sqlx::FromRow)]
pub struct ArchiveRow {
    pub id: Option<Uuid>,
    pub url: String,
    pub overdue_seconds: f64,
    /// This is why a node failed in the last two minutes.
    pub problem: Option<String>,
    pub open_file: Option<String>,
}

pub async fn get(executor: impl PgExecutor<'_>) -> sqlx::Result<Option<ArchiveRow>> {
    let select = sqlx::query_as(
        "SELECT id, url, greatest(extract(epoch FROM now() - due_by), 0)::float8 AS overdue_seconds,
                CASE WHEN problem_at > now() - interval '2 minutes' THEN problem END AS problem,
                name AS open_file
         FROM archive LEFT JOIN archive_open_file USING (only_row)",
    );
    select.fetch_optional(executor).await
}

/// Returns 0 if there is no archive.
pub async fn overdue_seconds(pool: &PgPool) -> sqlx::Result<f64> {
    Ok(get(pool).await?.map_or(0.0, |archive| archive.overdue_seconds))
}

/// Records that there is an archive, and says whether that is news.
pub async fn insert(executor: impl PgExecutor<'_>, url: &str, due_by: Time) -> sqlx::Result<bool> {
    let insert = sqlx::query("INSERT INTO archive (url, due_by) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    Ok(insert.bind(url).bind(due_by).execute(executor).await?.rows_affected() == 1)
}

/// Records which archive it is, and where it is now. The first node to name one decides.
pub async fn identify(pool: &PgPool, id: Uuid, url: &str) -> sqlx::Result<()> {
    let update =
        sqlx::query("UPDATE archive SET id = $1, url = $2, problem = NULL WHERE id IS NULL OR (id = $1 AND url <> $2)");
    update.bind(id).bind(url).execute(pool).await.map(drop)
}

pub async fn delete(executor: impl PgExecutor<'_>) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM archive").execute(executor).await.map(drop)
}

/// A stored time beyond `latest` was set under a longer retention period, and is replaced too.
pub async fn extend_due_by(pool: &PgPool, due_by: Time, latest: Time) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE archive SET due_by = $1 WHERE due_by NOT BETWEEN $1 AND $2");
    update.bind(due_by).bind(latest).execute(pool).await.map(drop)
}

pub async fn report_problem(pool: &PgPool, problem: &str) -> sqlx::Result<()> {
    sqlx::query("UPDATE archive SET problem = $1, problem_at = now()").bind(problem).execute(pool).await.map(drop)
}

/// Another node takes the file over once its worker has been silent for this long.
pub const LEASE: Duration = Duration::from_secs(5);

#[derive(sqlx::FromRow)]
pub struct OpenFile {
    pub name: String,
    pub day: NaiveDate,
    pub cutoff: Time,
    pub after_id: Uuid,
    pub kept: Vec<Uuid>,
}

#[derive(sqlx::FromRow)]
pub struct OldEvent {
    pub id: Uuid,
    /// All its deliveries finished before the cutoff.
    pub is_ready: bool,
}

/// Returns the next `limit` events whose ids are between `after` and `before`.
pub async fn old_events(
    connection: &mut PgConnection,
    after: Uuid,
    before: Uuid,
    cutoff: Time,
    limit: i64,
) -> sqlx::Result<Vec<OldEvent>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(
        "SELECT id, finished = deliveries AS is_ready
         FROM (SELECT id FROM events WHERE id > $1 AND id < $2 ORDER BY id LIMIT $4) event,
         LATERAL (
             SELECT count(*) AS deliveries, count(*) FILTER (WHERE finished_at < $3) AS finished
             FROM webhook_deliveries WHERE event_id = event.id
         ) counted
         ORDER BY id",
    );
    select.bind(after).bind(before).bind(cutoff).bind(limit).fetch_all(connection).await
}

/// Opens the file, unless another is open. Says whether it did.
pub async fn begin_file(pool: &PgPool, file: &OpenFile, archive_id: Option<Uuid>, worker: Uuid) -> sqlx::Result<bool> {
    let insert = sqlx::query(
        "INSERT INTO archive_open_file (name, day, cutoff, after_id, worker, leased_until)
         SELECT $1, $2, $3, $4, $5, now() + $6 FROM archive WHERE id = $7
         ON CONFLICT DO NOTHING",
    );
    let insert = insert.bind(&file.name).bind(file.day).bind(file.cutoff).bind(file.after_id);
    Ok(insert.bind(worker).bind(LEASE).bind(archive_id).execute(pool).await?.rows_affected() == 1)
}

/// Takes or renews the lease on the open file of that name. Returns nothing if another worker has it, or it is closed.
pub async fn lease_file(pool: &PgPool, name: &str, worker: Uuid) -> sqlx::Result<Option<OpenFile>> {
    let update = sqlx::query_as(
        "UPDATE archive_open_file SET worker = $2, leased_until = now() + $3
         WHERE name = $1 AND (worker = $2 OR leased_until < now())
         RETURNING name, day, cutoff, after_id, kept",
    );
    update.bind(name).bind(worker).bind(LEASE).fetch_optional(pool).await
}

/// The update comes first, so that of two workers only one decides the fate of these events.
const ADVANCE: &str = "
    UPDATE archive_open_file SET after_id = $3 WHERE name = $1 AND after_id = $2
    RETURNING ARRAY(
        SELECT unnest($4::uuid[]) EXCEPT SELECT event_id FROM withdrawn_events WHERE event_id = ANY ($4) AND retracted_at >= begun_at
    )";

const KEEP_THE_REST: &str = "
    UPDATE archive_open_file SET kept = kept || ARRAY(SELECT id FROM events WHERE id = ANY ($1))
    RETURNING name, day, cutoff, after_id, kept";

/// Removes some or all of the file's next events, but for those that have been replayed or retracted since it was begun.
/// Returns the file as it then stands, or nothing if another worker has gone further.
pub async fn remove_events(db: &Db, file: &OpenFile, ids: &[Uuid]) -> sqlx::Result<Option<OpenFile>> {
    let mut tx = db.begin_queue_work().await?;
    // A catch-up may be giving one of these events a delivery.
    wait_for_turn(&mut tx, Chore::Retention).await?;
    let ids = first_few(&mut tx, ids).await?;
    let advance = sqlx::query_scalar(ADVANCE).bind(&file.name).bind(file.after_id).bind(ids.last()).bind(ids);
    let not_retracted: Option<Vec<Uuid>> = advance.fetch_optional(&mut *tx).await?;
    let Some(not_retracted) = not_retracted else { return Ok(None) };

    sqlx::query(REMOVE_EVENTS).bind(not_retracted).bind(file.cutoff).execute(&mut *tx).await?;
    let file = sqlx::query_as(KEEP_THE_REST).bind(ids).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(Some(file))
}

pub async fn close_file(pool: &PgPool, name: &str) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM archive_open_file WHERE name = $1").bind(name).execute(pool).await.map(drop)
}
