//! Filling an empty database with millions of deliveries, far faster than publishing them could.

mod rows;

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::HumanCount;
use sqlx::{AssertSqlSafe, Connection};

use crate::bench::Bench;
use crate::testbed::Testbed;
use rows::{Moment, TABLES, Table};
pub use rows::{Outcome, Seeded};

/// These apply only while seeding. With them, a table that is emptied and filled in one transaction writes no WAL.
const BULK_SETTINGS: &[&str] = &["wal_level=minimal", "max_wal_senders=0", "maintenance_work_mem=512MB"];

/// For each index of table `$1`, this gives the statements that drop it and make it again.
const INDEXES: &str = "
    SELECT coalesce('ALTER TABLE ' || $1 || ' DROP CONSTRAINT ' || conname, 'DROP INDEX ' || indexrelid::regclass),
           coalesce('ALTER TABLE ' || $1 || ' ADD CONSTRAINT ' || conname || ' ' || pg_get_constraintdef(pg_constraint.oid),
                    pg_get_indexdef(indexrelid))
    FROM pg_index LEFT JOIN pg_constraint ON conindid = indexrelid
    WHERE indrelid = $1::text::regclass ORDER BY indexrelid";

/// Spreads `count` events evenly over the `span` that ends now. PostgreSQL restarts, so no node may be running.
pub async fn seed(
    bench: &mut Bench,
    testbed: &Testbed,
    count: u64,
    span: Duration,
    describe: impl Fn(u64) -> Seeded,
) -> anyhow::Result<()> {
    bench.cluster.stop().await;
    bench.cluster.start(BULK_SETTINGS).await?;
    let now = chrono::Utc::now().timestamp_millis();
    let row = |index: u64| {
        let age = span.as_millis() * u128::from(count - index) / u128::from(count);
        (describe(index), Moment { index, millis: now - age as i64, now })
    };
    let fills = stream::iter(&TABLES).map(|table| {
        bench.step(format_args!("seeding {} deliveries: {}", HumanCount(count), table.name));
        fill(testbed, table, (0..count).map(&row))
    });
    let filled = fills.buffer_unordered(2).try_collect::<()>().await;
    bench.cluster.stop().await;
    bench.cluster.start(&[]).await?;
    filled?;
    // Otherwise autovacuum would do this during the measurement.
    sqlx::raw_sql("VACUUM ANALYZE").execute(&mut testbed.connect().await?).await?;
    Ok(())
}

async fn fill(testbed: &Testbed, table: &Table, rows: impl Iterator<Item = (Seeded, Moment)>) -> anyhow::Result<()> {
    const CHUNK: usize = 256 * 1024;
    let Table { name, columns, write } = table;
    let mut connection = testbed.connect().await?;
    let mut tx = connection.begin().await?;
    let indexes: Vec<(String, String)> = sqlx::query_as(INDEXES).bind(name).fetch_all(&mut *tx).await?;
    let (drops, creates): (Vec<String>, Vec<String>) = indexes.into_iter().unzip();
    sqlx::raw_sql(AssertSqlSafe(format!("TRUNCATE {name}; {}", drops.join(";")))).execute(&mut *tx).await?;
    // The triggers would keep a copy of all the rows, in order to count them.
    sqlx::raw_sql("SET LOCAL session_replication_role = replica").execute(&mut *tx).await?;

    let mut copy = tx.copy_in_raw(&format!("COPY {name} ({columns}) FROM STDIN (FORMAT binary, FREEZE)")).await?;
    let mut chunk = rows::HEADER.to_vec();
    for (seeded, moment) in rows {
        write(&mut chunk, &seeded, moment)?;
        if chunk.len() >= CHUNK {
            copy.send(&chunk[..]).await?;
            chunk.clear();
        }
    }
    chunk.extend_from_slice(rows::TRAILER);
    copy.send(chunk).await?;
    copy.finish().await?;

    sqlx::raw_sql(AssertSqlSafe(creates.join(";"))).execute(&mut *tx).await?;
    tx.commit().await?;
    Ok(connection.close().await?)
}
