//! Installing the schema, or bringing an older one up to date. Either is one transaction, so an interruption
//! changes nothing.
//!
//! sqlx's migrator takes a session lock, which PgBouncer breaks.

use anyhow::{Context, bail, ensure};
use sqlx::{Connection, PgConnection, PgPool};

const SCHEMA: &str = include_str!("../../schema.sql");

macro_rules! files {
    ($($name:literal,)+) => { &[$(include_str!(concat!("../../migrations/", $name, ".sql"))),+] };
}

/// A released migration never changes what it makes. Each change here is also made in `schema.sql`.
const MIGRATIONS: &[&str] = files![
    "0005_formats",
    "0006_feed",
    "0007_versions",
    "0008_retractions",
    "0009_pace_and_order",
    "0010_scheduling",
    "0011_accounts_by_change",
    "0012_queue_newly_held",
    "0013_queue_in_order",
    "0014_queue_one_in_flight_for_key",
    "0015_error_codes",
    "0016_slow_webhooks",
    "0017_queue_blocked",
    "0018_evidence",
    "0019_events_by_key_hash",
    "0020_events_by_end_to_end_id_hash",
    "0021_events_by_external_id_hash",
    "0022_events_by_transaction_id_hash",
    "0023_events_by_med_id_hash",
    "0024_events_by_txid_hash",
    "0025_events_of_account",
    "0026_deliveries_of_webhook",
    "0027_deliveries_of_type",
    "0028_events_of_type",
    "0029_erasures",
    "0030_audit_with_payment_ids",
    "0031_archive",
    "0032_dialects",
    "0033_counts",
    "0034_people",
    "0035_alerts",
    "0036_cluster",
    "0037_url_queries",
    "0038_jobs_and_health",
    "0039_bodies_and_ids",
    "0040_whole_erasures",
    "0041_moving_in",
    "0042_counts_and_sizes",
];

/// The first release had this many migrations.
const OLDEST: usize = 4;
/// This is the number of the last migration, and so the version of this release's schema.
pub const VERSION: usize = OLDEST + MIGRATIONS.len();
const OLDEST_POSTGRESQL: i32 = 14;

/// A node waits here for as long as another is migrating. The last time-out frees the locks of a frozen one.
const BEGIN: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '60s'";

/// The key is "pixhook" in ASCII. A backup keeps the tables locked for long, so that wait has an end.
const TAKE_TURN: &str = "SELECT pg_advisory_xact_lock(31641163260718955); SET LOCAL lock_timeout = '20s'";
const LOCK_NOT_AVAILABLE: &str = "55P03";

#[derive(sqlx::FromRow)]
struct Found {
    major_version: i32,
    encoding: String,
    /// This is the schema of the first `schema_migrations` on the search path.
    table_schema: Option<String>,
    /// Many migration tools use that name. Ours always stands beside `feed_floors`.
    table_is_ours: bool,
    /// New tables would be made in this schema.
    current_schema: Option<String>,
}

/// It reads only the catalogue, so it never opens another program's table.
const INSPECT: &str = "
    SELECT current_setting('server_version_num')::int / 10000 AS major_version,
           current_setting('server_encoding') AS encoding,
           nspname::text AS table_schema,
           EXISTS (SELECT FROM pg_class WHERE relname = 'feed_floors' AND relnamespace = pg_namespace.oid) AS table_is_ours,
           current_schema()::text AS current_schema
    FROM (SELECT) AS one_row
    LEFT JOIN pg_namespace ON pg_namespace.oid = (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('schema_migrations'))";

/// Each of our sessions has a name that starts with `pixhook`. This release ends it with `$1`.
const OLDER_SESSIONS: &str = "
    SELECT DISTINCT coalesce(host(client_addr), 'a local or hidden address') FROM pg_stat_activity
    WHERE datname = current_database() AND application_name ~ '^pixhook( |$)' AND application_name NOT LIKE '% ' || $1";

/// Returns the `application_name` of one of our sessions.
pub(super) fn session_name(purpose: &str) -> String {
    format!("pixhook {purpose} v{VERSION}")
}

/// Applies what is missing, and returns how many migrations that was. `report` is given a line before each.
pub async fn apply(pool: &PgPool, report: impl Fn(&str)) -> anyhow::Result<usize> {
    if stored_version(pool).await? == VERSION {
        return Ok(0);
    }
    // The connection leaves the pool, so that an error closes it and thereby ends its transaction.
    let mut connection = pool.acquire().await?.detach();
    let mut tx = connection.begin_with(BEGIN).await?;
    sqlx::raw_sql(TAKE_TURN).execute(&mut *tx).await?;
    // Another node may have migrated meanwhile.
    let version = inspect(&mut tx).await?;
    match version {
        VERSION => return Ok(0),
        0 => execute(&mut tx, SCHEMA).await.context("cannot install the schema")?,
        _ => upgrade(&mut tx, version, report).await.context("nothing was changed")?,
    }
    let mark = sqlx::query("INSERT INTO schema_migrations (number) SELECT generate_series($1 + 1, $2)");
    mark.bind(version as i32).bind(VERSION as i32).execute(&mut *tx).await?;
    tx.commit().await?;
    connection.close().await?;
    Ok(VERSION - version)
}

async fn upgrade(connection: &mut PgConnection, version: usize, report: impl Fn(&str)) -> anyhow::Result<()> {
    // A node reads this table as it starts, so no older one can slip in after the check.
    execute(connection, "LOCK schema_migrations").await?;
    let older = sqlx::query_scalar(OLDER_SESSIONS).bind(format!("v{VERSION}"));
    let addresses: Vec<String> = older.fetch_all(&mut *connection).await?;
    ensure!(
        addresses.is_empty(),
        "a node of an older release is connected from {}; stop every node first. \
         PgBouncer keeps a stopped node's sessions until it is told to RECONNECT",
        addresses.join(", ")
    );
    for (number, migration) in (OLDEST + 1..).zip(MIGRATIONS).filter(|(number, _)| *number > version) {
        report(&format!("migration {number} of {VERSION}"));
        execute(connection, migration).await.with_context(|| format!("migration {number} failed"))?;
    }
    Ok(())
}

async fn execute(connection: &mut PgConnection, statements: &'static str) -> anyhow::Result<()> {
    let Err(error) = sqlx::raw_sql(statements).execute(connection).await else { return Ok(()) };
    let code = error.as_database_error().and_then(|error| error.code());
    ensure!(code.as_deref() != Some(LOCK_NOT_AVAILABLE), "a backup or a long transaction holds a table; let it end");
    Err(error.into())
}

/// Fails unless the schema is this release's.
pub async fn require(pool: &PgPool) -> anyhow::Result<()> {
    let version = stored_version(pool).await?;
    ensure!(
        version == VERSION,
        "the database's schema is at version {version} and this release needs {VERSION}; run `pixhook migrate`"
    );
    Ok(())
}

async fn stored_version(pool: &PgPool) -> anyhow::Result<usize> {
    let mut tx = pool.begin_with(BEGIN).await?;
    let version = inspect(&mut tx).await?;
    tx.commit().await?;
    Ok(version)
}

/// Returns the schema's version, or 0 if pixhook is not installed. Fails if the database is unfit for this release.
async fn inspect(connection: &mut PgConnection) -> anyhow::Result<usize> {
    let found: Found = sqlx::query_as(INSPECT).fetch_one(&mut *connection).await?;
    let Found { major_version, encoding, table_schema, table_is_ours, current_schema } = found;
    ensure!(
        major_version >= OLDEST_POSTGRESQL,
        "the server is PostgreSQL {major_version}, and pixhook needs {OLDEST_POSTGRESQL} or later"
    );
    ensure!(encoding == "UTF8", "the database's encoding is {encoding}; create it with ENCODING 'UTF8'");

    if table_is_ours {
        let applied: i64 = sqlx::query_scalar("SELECT count(*) FROM schema_migrations").fetch_one(connection).await?;
        let version = applied as usize;
        ensure!(version <= VERSION, "the database's schema is at version {version}, which is a later release's");
        ensure!(version >= OLDEST, "the table schema_migrations has lost some of its rows");
        return Ok(version);
    }
    // A table further along the search path does no harm, since ours will hide it.
    if let Some(schema) = table_schema
        && Some(&schema) == current_schema.as_ref()
    {
        bail!(
            "the table {schema}.schema_migrations belongs to another program, and nothing was changed; \
             give pixhook a database of its own, or a schema of its own that comes first in its search_path"
        );
    }
    Ok(0)
}
