//! Changing every row of a large table, a batch at a time.

use sqlx::{AssertSqlSafe, PgConnection};
use uuid::Uuid;

use super::Progress;
use crate::store::use_indexes;

const BATCH: i64 = 1_000;

const TAKE_POSITION: &str = "DELETE FROM backfills WHERE version = $1 RETURNING last_id, done";
const SAVE_POSITION: &str = "INSERT INTO backfills (version, last_id, done) VALUES ($1, $2, $3)";

/// Changes the next batch and saves the position, in the caller's transaction. Says whether there may be more.
pub async fn next_batch(
    connection: &mut PgConnection,
    version: usize,
    table: &str,
    sql: &'static str,
    progress: &mut Progress<'_>,
) -> sqlx::Result<bool> {
    let version = version as i32;
    use_indexes(connection).await?;
    let position = sqlx::query_as(TAKE_POSITION).bind(version).fetch_optional(&mut *connection).await?;
    let (after, done_before): (Uuid, i64) = position.unwrap_or_default();

    let select = AssertSqlSafe(format!("SELECT id FROM {table} WHERE id > $1 ORDER BY id LIMIT {BATCH}"));
    let ids: Vec<Uuid> = sqlx::query_scalar(select).bind(after).fetch_all(&mut *connection).await?;
    sqlx::query(sql).bind(&ids).execute(&mut *connection).await?;
    let done = done_before + ids.len() as i64;
    progress.update(&format!("{done} rows of {table} done"));

    // Only a short batch ends the work, since a table that is in use never stops growing.
    let is_full = ids.len() as i64 == BATCH;
    if is_full {
        sqlx::query(SAVE_POSITION).bind(version).bind(ids.last()).bind(done).execute(connection).await?;
    }
    Ok(is_full)
}
