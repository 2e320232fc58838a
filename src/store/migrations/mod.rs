//! Bringing the schema up to date.
//!
//! sqlx's migrator takes a session lock, which PgBouncer breaks, and refuses a schema newer than
//! it knows, which breaks a rolling upgrade. This one does neither.

mod backfill;
mod index;
mod inspect;
mod install;
mod progress;
mod superseded;
mod upgrade;

use anyhow::ensure;
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool};

use Migration::*;
use progress::Progress;

/// A migration's version is its place in this list, from 1. A released one is never edited.
pub const MIGRATIONS: &[Migration] = &[
    Statements(include_str!("../../../migrations/0001_accounts.sql")),
    Statements(include_str!("../../../migrations/0002_deliveries.sql")),
    Statements(include_str!("../../../migrations/0003_recovery.sql")),
    Statements(include_str!("../../../migrations/0004_users.sql")),
    Statements(include_str!("../../../migrations/0005_formats.sql")),
    Statements(include_str!("../../../migrations/0006_feed.sql")),
    Statements(include_str!("../../../migrations/0007_versions.sql")),
    Statements(include_str!("../../../migrations/0008_retractions.sql")),
    Statements(include_str!("../../../migrations/0009_pace_and_order.sql")),
    Statements(include_str!("../../../migrations/0010_scheduling.sql")),
    // Migrations 11 to 14 have no file, since each is one line of SQL.
    Index {
        name: "accounts_by_change",
        sql: "CREATE INDEX CONCURRENTLY accounts_by_change
              ON accounts (changed_at) WHERE changed_at IS NOT NULL",
    },
    Index {
        name: "queue_newly_held",
        sql: "CREATE INDEX CONCURRENTLY queue_newly_held
              ON delivery_queue (due_at) WHERE held AND step >= 0",
    },
    Index {
        name: "queue_in_order",
        sql: "CREATE INDEX CONCURRENTLY queue_in_order
              ON delivery_queue (webhook_id, ordering_key, ordering_position, delivery_id) WHERE ordering_key IS NOT NULL",
    },
    Index {
        name: "queue_one_in_flight_for_key",
        sql: "CREATE UNIQUE INDEX CONCURRENTLY queue_one_in_flight_for_key
              ON delivery_queue (webhook_id, ordering_key) WHERE ordering_key IS NOT NULL AND lease IS NOT NULL",
    },
    Statements(include_str!("../../../migrations/0015_error_codes.sql")),
    Statements(include_str!("../../../migrations/0016_slow_webhooks.sql")),
    // `step >= 0` is always true. It keeps the planner from using this index for any statement but the count.
    Index {
        name: "queue_blocked",
        sql: "CREATE INDEX CONCURRENTLY queue_blocked
              ON delivery_queue (webhook_id) WHERE blocked AND step >= 0",
    },
    Statements(include_str!("../../../migrations/0018_evidence.sql")),
    // Two hashes make 128 bits. With the account mixed in so, one key in two accounts can never collide.
    Index {
        name: "events_by_key_hash",
        sql: "CREATE UNIQUE INDEX CONCURRENTLY events_by_key_hash
              ON events (hashtextextended(idempotency_key, 0), (hashtextextended(idempotency_key, 1) # account_id))
              WHERE idempotency_key IS NOT NULL",
    },
    Index {
        name: "events_by_end_to_end_id_hash",
        sql: "CREATE INDEX CONCURRENTLY events_by_end_to_end_id_hash
              ON events (search_block, hashtext(end_to_end_id)) WHERE end_to_end_id IS NOT NULL",
    },
    Index {
        name: "events_by_external_id_hash",
        sql: "CREATE INDEX CONCURRENTLY events_by_external_id_hash
              ON events (search_block, hashtext(external_id)) WHERE external_id IS NOT NULL",
    },
    Index {
        name: "events_by_transaction_id_hash",
        sql: "CREATE INDEX CONCURRENTLY events_by_transaction_id_hash
              ON events (search_block, hashtext(transaction_id)) WHERE transaction_id IS NOT NULL",
    },
    Index {
        name: "events_by_med_id_hash",
        sql: "CREATE INDEX CONCURRENTLY events_by_med_id_hash
              ON events (search_block, hashtext(med_id)) WHERE med_id IS NOT NULL",
    },
    Index {
        name: "events_by_txid_hash",
        sql: "CREATE INDEX CONCURRENTLY events_by_txid_hash
              ON events (search_block, hashtext(txid)) WHERE txid IS NOT NULL",
    },
    // PostgreSQL fills the pages of an index of two small columns that rise, and leaves others half empty.
    Index {
        name: "events_of_account",
        sql: "CREATE INDEX CONCURRENTLY events_of_account
              ON events (account_id, feed_position)",
    },
    Index {
        name: "deliveries_of_webhook",
        sql: "CREATE INDEX CONCURRENTLY deliveries_of_webhook
              ON webhook_deliveries (uuid_hash_extended(webhook_id, 0), inserted_at)",
    },
    // All rows of one type and second share an entry.
    Index {
        name: "deliveries_of_type",
        sql: "CREATE INDEX CONCURRENTLY deliveries_of_type
              ON webhook_deliveries (event_type, date_bin('1 second', inserted_at, timestamptz '2000-01-01 00:00:00+00'))",
    },
    Index {
        name: "events_of_type",
        sql: "CREATE INDEX CONCURRENTLY events_of_type
              ON events (event_type, date_bin('1 second', inserted_at, timestamptz '2000-01-01 00:00:00+00'))",
    },
    Statements(include_str!("../../../migrations/0029_erasures.sql")),
    Index {
        name: "audit_with_payment_ids",
        sql: "CREATE INDEX CONCURRENTLY audit_with_payment_ids
              ON audit_log (id) WHERE details->'filter' ?| ARRAY['end_to_end_id', 'external_id', 'transaction_id']",
    },
    Statements(include_str!("../../../migrations/0031_archive.sql")),
    Statements(include_str!("../../../migrations/0032_dialects.sql")),
    Statements(include_str!("../../../migrations/0033_counts.sql")),
    Statements(include_str!("../../../migrations/0034_people.sql")),
    Statements(include_str!("../../../migrations/0035_alerts.sql")),
    Statements(include_str!("../../../migrations/0036_cluster.sql")),
    Statements(include_str!("../../../migrations/0037_url_queries.sql")),
];

#[derive(Clone, Copy)]
pub enum Migration {
    /// Runs in one transaction. Publishers wait for its locks, so it may neither scan nor rewrite a large table.
    Statements(&'static str),
    /// `sql` is one `CREATE INDEX CONCURRENTLY`, which makes the index `name`.
    Index { name: &'static str, sql: &'static str },
    /// `sql` is one statement that changes the rows of `table` whose ids are in `$1`. It runs once for each
    /// batch, in the order of the ids. Rows that an older node writes afterwards are not visited.
    Backfill { table: &'static str, sql: &'static str },
}

/// Applies what is missing, and returns how many that was. `report` is given a line of progress now and then.
pub async fn apply(pool: &PgPool, migrations: &[Migration], report: &(dyn Fn(&str) + Sync)) -> anyhow::Result<usize> {
    let mut connection = pool.acquire().await?;
    let version = inspect::version(&mut connection).await?;
    if version >= migrations.len() {
        return Ok(0);
    }
    // The connection leaves the pool, so that an error closes it and thereby ends its transaction.
    let mut connection = connection.detach();
    let applied = if version == 0 && install::run(&mut connection, migrations).await? {
        migrations.len()
    } else {
        upgrade::run(pool, &mut connection, migrations, Progress::new(report, migrations.len())).await?
    };
    connection.close().await?;
    Ok(applied)
}

/// Fails unless the schema is this release's or a later one's.
pub async fn require(pool: &PgPool) -> anyhow::Result<()> {
    let applied = inspect::version(&mut *pool.acquire().await?).await?;
    let needed = MIGRATIONS.len();
    ensure!(
        applied >= needed,
        "the database's schema is at version {applied} and this release needs {needed}; run `pixhook migrate`"
    );
    Ok(())
}

/// Sends one statement or several in one round trip. They are made of this folder's constants only.
async fn execute(connection: &mut PgConnection, statements: &str) -> sqlx::Result<()> {
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(connection).await.map(drop)
}

/// Returns the statement that marks a migration as applied.
fn mark_applied(version: usize) -> String {
    format!("INSERT INTO schema_migrations (version) VALUES ({version})")
}
