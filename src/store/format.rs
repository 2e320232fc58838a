//! The stored format that every node is known to understand.

use sqlx::PgExecutor;

/// This is the format of this release.
const CURRENT: i32 = 2;

pub async fn is_current(executor: impl PgExecutor<'_>) -> sqlx::Result<bool> {
    sqlx::query_scalar("SELECT format >= $1 FROM cluster").bind(CURRENT).fetch_one(executor).await
}

/// Raises the stored format to this release's, and says whether that changed anything.
pub async fn raise(executor: impl PgExecutor<'_>) -> sqlx::Result<bool> {
    let raise = sqlx::query("UPDATE cluster SET format = $1 WHERE format < $1").bind(CURRENT);
    Ok(raise.execute(executor).await?.rows_affected() == 1)
}

/// Counts the sessions of 1.0.0 on this database. Later releases add to the name that it gives them.
pub async fn old_connections(executor: impl PgExecutor<'_>) -> sqlx::Result<i64> {
    const COUNT: &str =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pixhook'";
    sqlx::query_scalar(COUNT).fetch_one(executor).await
}
