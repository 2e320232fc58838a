//! A new install: the whole schema in one transaction, since nothing uses it yet.

use anyhow::Context;
use sqlx::PgConnection;

use super::{Migration, execute, inspect, mark_applied, superseded};

/// The advisory lock's key is "pixhook" in ASCII. Nodes of 1.0.0 take the same one.
const BEGIN: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '60s';
    SELECT pg_advisory_xact_lock(31641163260718955)";

const CREATE_TABLE: &str =
    "CREATE TABLE schema_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())";

/// Migration 2 calls its `server_history()` once, which needs functions that some providers refuse.
/// Migration 6 replaces both that function and the value, so an install leaves the call out.
const REFUSED_CALL: &str = "INSERT INTO cluster (feed_history) VALUES (server_history());";
const WITHOUT_THE_CALL: &str = "INSERT INTO cluster (feed_history) VALUES ('');";

/// Returns false if another node has installed the schema meanwhile.
pub async fn run(connection: &mut PgConnection, migrations: &[Migration]) -> anyhow::Result<bool> {
    execute(connection, BEGIN).await.context("cannot lock the schema for migration")?;
    if inspect::version(connection).await? > 0 {
        execute(connection, "ROLLBACK").await?;
        return Ok(false);
    }
    execute(connection, CREATE_TABLE).await.context("cannot create the table schema_migrations")?;
    for (version, migration) in (1..).zip(migrations) {
        let statements = format!("{}\n;{}", on_empty_tables(*migration), mark_applied(version));
        execute(connection, &statements).await.with_context(|| format!("migration {version} failed"))?;
    }
    superseded::drop_at_install(connection).await?;
    execute(connection, "COMMIT").await?;
    Ok(true)
}

fn on_empty_tables(migration: Migration) -> String {
    match migration {
        Migration::Statements(sql) => sql.replace(REFUSED_CALL, WITHOUT_THE_CALL),
        Migration::Index { sql, .. } => sql.replace("INDEX CONCURRENTLY", "INDEX"),
        Migration::Backfill { .. } => String::new(),
    }
}
