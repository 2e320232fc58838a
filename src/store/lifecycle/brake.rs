//! The emergency brake's one stored fact.

use sqlx::{PgConnection, PgExecutor};

use crate::model::Time;

pub async fn paused_at(executor: impl PgExecutor<'_>) -> sqlx::Result<Option<Time>> {
    sqlx::query_scalar("SELECT paused_at FROM cluster").fetch_one(executor).await
}

/// Says whether that changed anything.
pub async fn set(connection: &mut PgConnection, paused: bool) -> sqlx::Result<bool> {
    let update =
        sqlx::query("UPDATE cluster SET paused_at = CASE WHEN $1 THEN now() END WHERE (paused_at IS NULL) = $1");
    Ok(update.bind(paused).execute(connection).await?.rows_affected() == 1)
}
