//! Bringing the schema up to date.
//!
//! sqlx's migrator takes a session lock, which PgBouncer breaks, and refuses a schema newer than
//! it knows, which breaks a rolling upgrade. This one does neither.

use anyhow::{Context, ensure};
use sqlx::PgPool;

/// In order; a migration's version is its place, from 1. A released one is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_accounts.sql"),
    include_str!("../../migrations/0002_deliveries.sql"),
    include_str!("../../migrations/0003_recovery.sql"),
    include_str!("../../migrations/0004_users.sql"),
    include_str!("../../migrations/0005_formats.sql"),
    include_str!("../../migrations/0006_feed.sql"),
    include_str!("../../migrations/0007_versions.sql"),
    include_str!("../../migrations/0008_retractions.sql"),
];

/// The advisory lock's key is "pixhook" in ASCII.
const BEGIN: &str = "
    BEGIN;
    SET LOCAL client_min_messages = warning;
    SET LOCAL lock_timeout = '60s';
    SELECT pg_advisory_xact_lock(31641163260718955);
    SET LOCAL lock_timeout = '5s';
    CREATE TABLE IF NOT EXISTS schema_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())";

const VERSION: &str = "SELECT coalesce(max(version), 0) FROM schema_migrations";

/// Applies what is missing, all or nothing, and returns how many that was.
pub async fn apply(pool: &PgPool) -> anyhow::Result<usize> {
    let mut tx = pool.begin_with(BEGIN).await.context("cannot lock the schema for migration")?;
    let encoding: String = sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut *tx).await?;
    ensure!(encoding == "UTF8", "the database's encoding is {encoding}; create it with ENCODING 'UTF8'");

    let applied: i32 = sqlx::query_scalar(VERSION).fetch_one(&mut *tx).await?;
    let missing: Vec<(i32, &str)> =
        (1..).zip(MIGRATIONS.iter().copied()).filter(|(version, _)| *version > applied).collect();
    for &(version, migration) in &missing {
        sqlx::raw_sql(migration).execute(&mut *tx).await.with_context(|| format!("migration {version} failed"))?;
        sqlx::query("INSERT INTO schema_migrations (version) VALUES ($1)").bind(version).execute(&mut *tx).await?;
    }
    if applied == 0 {
        super::format::raise(&mut *tx).await?;
    }
    tx.commit().await?;
    Ok(missing.len())
}

/// Fails unless the schema is this release's or a later one's.
pub async fn require(pool: &PgPool) -> anyhow::Result<()> {
    let exists: bool =
        sqlx::query_scalar("SELECT to_regclass('schema_migrations') IS NOT NULL").fetch_one(pool).await?;
    let applied: i32 = if exists { sqlx::query_scalar(VERSION).fetch_one(pool).await? } else { 0 };
    let needed = MIGRATIONS.len();
    ensure!(
        applied as usize >= needed,
        "the database's schema is at version {applied} and this release needs {needed}; run `pixhook migrate`"
    );
    Ok(())
}
