//! The stored format that every node is known to understand.

use sqlx::PgExecutor;

/// The format of this release.
pub const CURRENT: i32 = 2;

pub async fn stored(executor: impl PgExecutor<'_>) -> sqlx::Result<i32> {
    sqlx::query_scalar("SELECT format FROM cluster").fetch_one(executor).await
}

/// Says whether that changed anything.
pub async fn raise(executor: impl PgExecutor<'_>) -> sqlx::Result<bool> {
    let raise = sqlx::query("UPDATE cluster SET format = $1 WHERE format < $1").bind(CURRENT);
    Ok(raise.execute(executor).await?.rows_affected() == 1)
}
