//! Which archive the database has, and how it is doing.

use sqlx::{PgExecutor, PgPool};
use uuid::Uuid;

use crate::model::Time;

#[derive(sqlx::FromRow)]
pub struct ArchiveRow {
    pub id: Option<Uuid>,
    pub url: String,
    pub overdue_seconds: f64,
    /// This is why a node failed in the last two minutes.
    pub problem: Option<String>,
    pub open_file: Option<String>,
    pub open_since: Option<Time>,
}

pub async fn get(executor: impl PgExecutor<'_>) -> sqlx::Result<Option<ArchiveRow>> {
    let select = sqlx::query_as(
        "SELECT id, url, greatest(extract(epoch FROM now() - due_by), 0)::float8 AS overdue_seconds,
                CASE WHEN problem_at > now() - interval '2 minutes' THEN problem END AS problem,
                name AS open_file, begun_at AS open_since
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

/// Records which archive it is. The first node to say so decides.
pub async fn identify(pool: &PgPool, id: Uuid, url: &str) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE archive SET id = $1, url = $2, problem = NULL WHERE id IS NULL");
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
