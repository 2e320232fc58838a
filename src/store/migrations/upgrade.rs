//! Migrating a database that is in use, in steps that can each be interrupted and tried again.

use std::time::Duration;

use anyhow::Context;
use sqlx::{PgConnection, PgPool};

use super::{Migration, Progress, backfill, execute, index, inspect, mark_applied};

/// Publishers queue behind a statement that waits for a table's lock, so a step soon gives up.
const BEGIN: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '150ms'; SET LOCAL statement_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = '60s'";

/// The key is "pixhookU" in ASCII. Nobody waits for this lock in the server, because an index build
/// by its holder would in turn wait for that statement to end.
const TRY_LOCK: &str = "SELECT pg_try_advisory_xact_lock(8100137794744052565)";

/// This leaves publishers time to catch up between two tries.
const RETRY_AFTER: Duration = Duration::from_millis(500);

/// These are the codes of `lock_not_available`, `deadlock_detected` and `query_canceled`. A pooler may run an index
/// build on a connection that still has its time-out, which gives the last of them.
const RETRIED_ERRORS: [&str; 3] = ["55P03", "40P01", "57014"];

/// Returns how many migrations this node completed. Other nodes may be doing the same.
pub async fn run(
    pool: &PgPool,
    connection: &mut PgConnection,
    migrations: &[Migration],
    mut progress: Progress<'_>,
) -> anyhow::Result<usize> {
    let mut applied = 0;
    loop {
        execute(connection, BEGIN).await?;
        let has_lock: bool = sqlx::query_scalar(TRY_LOCK).fetch_one(&mut *connection).await?;
        let last_applied = inspect::version(connection).await?;
        let Some(&migration) = migrations.get(last_applied) else {
            execute(connection, "ROLLBACK").await?;
            return Ok(applied);
        };
        let version = last_applied + 1;
        progress.move_to(version);

        if has_lock {
            match step(pool, connection, version, migration, &mut progress).await {
                Ok(is_complete) => {
                    if is_complete {
                        applied += 1;
                    }
                    continue;
                }
                Err(error) if is_retried(&error) => {
                    progress.update("waiting for a table that a backup, a vacuum or a long transaction holds");
                }
                Err(error) => return Err(error).with_context(|| format!("migration {version} failed")),
            }
        } else {
            progress.update("waiting for another node that is applying it");
        }
        execute(connection, "ROLLBACK").await?;
        tokio::time::sleep(RETRY_AFTER).await;
    }
}

/// Does one transaction's work and commits it. Says whether that completed the migration.
async fn step(
    pool: &PgPool,
    connection: &mut PgConnection,
    version: usize,
    migration: Migration,
    progress: &mut Progress<'_>,
) -> sqlx::Result<bool> {
    let statements = match migration {
        Migration::Statements(sql) => sql,
        Migration::Index { name, sql } => {
            index::build(pool, connection, name, sql, progress).await?;
            ""
        }
        Migration::Backfill { table, sql } => {
            if backfill::next_batch(connection, version, table, sql, progress).await? {
                execute(connection, "COMMIT").await?;
                return Ok(false);
            }
            ""
        }
    };
    // The commit travels with the statements, so neither a slow link nor a frozen node prolongs their locks.
    execute(connection, &format!("{statements}\n;{}; COMMIT", mark_applied(version))).await?;
    progress.applied();
    Ok(true)
}

fn is_retried(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_some_and(|code| RETRIED_ERRORS.contains(&&*code))
}
