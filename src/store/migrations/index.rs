//! Building an index while its table is being written.

use std::time::Duration;

use sqlx::{Connection, PgConnection, PgPool};

use super::{Progress, execute};

const POLL: Duration = Duration::from_millis(250);

/// PostgreSQL keeps its statistics still for a whole transaction unless it is told to read them again.
const REFRESH_STATISTICS: &str = "SELECT pg_stat_clear_snapshot()";

/// These read `pg_class`, because `to_regclass` remembers that a name was missing while the transaction lasts.
const BUILD_UNDER_WAY: &str = "
    SELECT phase || coalesce(', ' || 100 * blocks_done / nullif(blocks_total, 0) || '%', '')
    FROM pg_stat_progress_create_index JOIN pg_class ON pg_class.oid = index_relid
    WHERE datname = current_database() AND relname = $1 AND pg_table_is_visible(pg_class.oid)";

const IS_VALID: &str = "
    SELECT EXISTS (SELECT FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
                   WHERE indisvalid AND relname = $1 AND pg_table_is_visible(pg_class.oid))";

/// `observer` holds the migrations' lock in a transaction. A concurrent build cannot run in one, so it gets another connection.
pub async fn build(
    pool: &PgPool,
    observer: &mut PgConnection,
    name: &str,
    sql: &str,
    progress: &mut Progress<'_>,
) -> sqlx::Result<()> {
    // The server goes on with a build after the node that asked for it has died.
    while report_build(observer, name, progress).await? {
        tokio::time::sleep(POLL).await;
    }
    if sqlx::query_scalar(IS_VALID).bind(name).fetch_one(&mut *observer).await? {
        return Ok(());
    }

    // A build that failed has left an invalid index behind.
    let statements = [format!("DROP INDEX CONCURRENTLY IF EXISTS {name}"), sql.to_owned()];
    let mut building = std::pin::pin!(run_concurrently(pool, &statements));
    loop {
        match tokio::time::timeout(POLL, &mut building).await {
            Ok(result) => return result,
            Err(_) => report_build(observer, name, progress).await?,
        };
    }
}

/// Runs statements that build or drop an index with `CONCURRENTLY`.
async fn run_concurrently(pool: &PgPool, statements: &[String]) -> sqlx::Result<()> {
    let mut connection = pool.acquire().await?.detach();
    // No writer queues behind the locks that these statements wait for, so they may take their time.
    execute(&mut connection, "SET statement_timeout = 0; SET lock_timeout = 0").await?;
    for statement in statements {
        execute(&mut connection, statement).await?;
    }
    // A pooler hands the session on to other clients.
    execute(&mut connection, "RESET statement_timeout; RESET lock_timeout").await?;
    connection.close().await
}

/// Says whether any session is building the index.
async fn report_build(observer: &mut PgConnection, name: &str, progress: &mut Progress<'_>) -> sqlx::Result<bool> {
    let phase: Option<String> = sqlx::query_scalar(BUILD_UNDER_WAY).bind(name).fetch_optional(&mut *observer).await?;
    execute(observer, REFRESH_STATISTICS).await?;
    if let Some(phase) = &phase {
        progress.update(&format!("index {name}: {phase}"));
    }
    Ok(phase.is_some())
}
