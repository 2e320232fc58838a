//! Migrations on tables that are in use: interrupted, kept waiting, and run by two nodes at once.

use std::sync::Mutex;

use pixhook::migrations::{self, MIGRATIONS, Migration};
use sqlx::PgPool;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};

use super::subscriber;
use crate::support::*;

const COLUMN: Migration = Migration::Statements("ALTER TABLE events ADD COLUMN visits integer NOT NULL DEFAULT 0");
const BACKFILL: Migration =
    Migration::Backfill { table: "events", sql: "UPDATE events SET visits = visits + 1 WHERE id = ANY ($1)" };
const INDEX: Migration = Migration::Index {
    name: "events_by_time",
    sql: "CREATE INDEX CONCURRENTLY events_by_time ON events (inserted_at)",
};

const VALID_INDEX: &str = "pg_index WHERE indexrelid = to_regclass('events_by_time') AND indisvalid";
const BUILDER: &str = "pg_stat_progress_create_index WHERE datname = current_database()";

/// Stands for a node of a later release, which has more migrations.
struct Migrator {
    pool: PgPool,
    lines: Mutex<Vec<String>>,
}

impl Migrator {
    /// Its sessions have time-outs, as a node's do.
    fn at(url: &str) -> Self {
        let options = PgPoolOptions::new().after_connect(|connection, _| {
            let time_outs = sqlx::raw_sql("SET statement_timeout = '1s'; SET lock_timeout = '100ms'");
            Box::pin(async { time_outs.execute(connection).await.map(drop) })
        });
        let server = url.parse::<PgConnectOptions>().unwrap().extra_float_digits(None);
        Self { pool: options.connect_lazy_with(server), lines: Mutex::default() }
    }

    async fn apply(&self, more: &[Migration]) -> anyhow::Result<usize> {
        let report = |line: &str| self.lines.lock().unwrap().push(line.to_owned());
        in_time("the migrations", migrations::apply(&self.pool, &[MIGRATIONS, more].concat(), &report)).await
    }

    async fn wait_for_line(&self, part: &str) {
        until(part, async || self.lines.lock().unwrap().iter().any(|line| line.contains(part))).await;
    }

    /// Drops the work and its connections, as the end of the process would.
    async fn die_at_line(&self, more: &[Migration], part: &str) {
        tokio::select! {
            result = self.apply(more) => panic!("the migrations ended: {result:?}"),
            () = self.wait_for_line(part) => {}
        }
    }
}

async fn add_events(db: &Database, count: usize) {
    let id = id_at("now()");
    let insert = format!(
        "INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, payload)
         SELECT {id}, 1, 1, now(), 'pix.charge.paid', '{{}}' FROM generate_series(1, {count})"
    );
    db.execute(&insert).await;
}

#[tokio::test]
async fn publishing_goes_on_while_a_migration_waits_for_its_table() {
    let node = Node::start().await;
    let (account_id, _receiver) = subscriber(&node, Answer::Status(200)).await;
    let backup = node.db.pool.begin_with("BEGIN; LOCK events IN ACCESS SHARE MODE").await.unwrap();

    let migrator = Migrator::at(&node.db.url);
    let publishing = async {
        migrator.wait_for_line("waiting for a table").await;
        let waiting = "pg_locks WHERE relation = 'events'::regclass AND mode = 'AccessExclusiveLock' AND NOT granted";
        // Each publish is sent just as the migration asks for its lock again, and has to queue behind it.
        for _ in 0..2 {
            node.db.wait_for_count(waiting, 1).await;
            node.publish(account_id).await;
        }
        backup.commit().await.unwrap();
    };
    let (applied, ()) = tokio::join!(migrator.apply(&[COLUMN]), publishing);
    assert_eq!(applied.unwrap(), 1);
}

#[tokio::test]
async fn a_start_with_nothing_to_migrate_waits_for_no_lock() {
    let db = Database::new().await;
    let locks =
        "BEGIN; LOCK cluster, events, webhook_deliveries, delivery_queue, delivery_attempts, accounts, webhooks;
                 SELECT pg_advisory_xact_lock(31641163260718955), pg_advisory_xact_lock(8100137794744052565)";
    let _held = db.pool.begin_with(locks).await.unwrap();
    assert!(db.pixhook(&["migrate"]).run().await.success().contains("up to date"));
}

#[tokio::test]
async fn an_interrupted_backfill_resumes_and_visits_each_row_once() {
    let db = Database::new().await;
    add_events(&db, 2_500).await;
    let migrator = Migrator::at(&db.url);
    migrator.apply(&[COLUMN]).await.unwrap();

    let last_row = "BEGIN; SELECT FROM events ORDER BY id DESC LIMIT 1 FOR UPDATE";
    let last_row = db.pool.begin_with(last_row).await.unwrap();
    tokio::select! {
        result = migrator.apply(&[COLUMN, BACKFILL]) => panic!("the migrations ended: {result:?}"),
        () = db.wait_for_count("events WHERE visits = 1", 2_000) => {}
    }
    migrator.wait_for_line("rows of events done").await;
    last_row.commit().await.unwrap();

    assert_eq!(migrator.apply(&[COLUMN, BACKFILL]).await.unwrap(), 1);
    assert_eq!((db.count("events WHERE visits = 1").await, db.count("backfills").await), (2_500, 0));
}

#[tokio::test]
async fn an_index_is_built_beside_publishers_and_after_a_failed_build() {
    let node = Node::start().await;
    let (db, (account_id, _receiver)) = (&node.db, subscriber(&node, Answer::Status(200)).await);
    // A concurrent build cannot end before this transaction does.
    let writer = db.pool.begin_with("BEGIN; LOCK events IN ROW EXCLUSIVE MODE").await.unwrap();

    let migrator = Migrator::at(&db.url);
    let breaking = async {
        migrator.wait_for_line("index events_by_time: waiting for writers").await;
        node.publish(account_id).await;
        db.execute(&format!("SELECT pg_terminate_backend(pid) FROM {BUILDER}")).await;
    };
    let (failed, ()) = tokio::join!(migrator.apply(&[INDEX]), breaking);
    assert!(failed.unwrap_err().to_string().contains(&format!("migration {} failed", MIGRATIONS.len() + 1)));
    assert_eq!(db.count("pg_index WHERE indexrelid = to_regclass('events_by_time') AND NOT indisvalid").await, 1);

    writer.commit().await.unwrap();
    assert_eq!(migrator.apply(&[INDEX]).await.unwrap(), 1);
    assert_eq!(db.count(VALID_INDEX).await, 1);
}

#[tokio::test]
async fn a_build_that_outlives_its_node_and_its_time_outs_is_kept() {
    let db = Database::new().await;
    let writer = db.pool.begin_with("BEGIN; LOCK events IN ROW EXCLUSIVE MODE").await.unwrap();
    Migrator::at(&db.url).die_at_line(&[INDEX], "waiting for writers").await;
    let index_id = async || db.value::<i64>("SELECT 'events_by_time'::regclass::oid::bigint").await;
    let first_build = index_id().await;

    let next = Migrator::at(&db.url);
    let releasing = async {
        let old_build = "pg_stat_activity WHERE datname = current_database() AND state = 'active'
                         AND query LIKE 'CREATE INDEX%' AND query_start < now() - interval '1.2 s'";
        db.wait_for_count(old_build, 1).await;
        writer.commit().await.unwrap();
    };
    let (applied, ()) = tokio::join!(next.apply(&[INDEX]), releasing);
    assert_eq!((applied.unwrap(), db.count(VALID_INDEX).await), (1, 1));
    assert_eq!(index_id().await, first_build);
}

async fn two_nodes_apply_every_kind(db: &Database, url: &str) {
    add_events(db, 3_500).await;
    let writer = db.pool.begin_with("BEGIN; LOCK events IN ROW EXCLUSIVE MODE").await.unwrap();
    let (one, other, more) = (Migrator::at(url), Migrator::at(url), [INDEX, COLUMN, BACKFILL]);
    let second = async {
        db.wait_for_count(BUILDER, 1).await;
        other.apply(&more).await
    };
    let releasing = async {
        other.wait_for_line("migration").await;
        writer.commit().await.unwrap();
    };
    let (by_one, by_other, ()) = tokio::join!(one.apply(&more), second, releasing);
    assert_eq!(by_one.unwrap() + by_other.unwrap(), 3);
    assert_eq!((db.count("events WHERE visits = 1").await, db.count(VALID_INDEX).await), (3_500, 1));
}

#[tokio::test]
async fn two_nodes_share_the_migrations() {
    let db = Database::new().await;
    two_nodes_apply_every_kind(&db, &db.url).await;
}

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn two_nodes_share_the_migrations_through_pgbouncer() {
    let db = Database::new().await;
    let (_pgbouncer, url) = super::pgbouncer::start_pgbouncer(&db).await;
    two_nodes_apply_every_kind(&db, &url).await;
}

#[tokio::test]
async fn a_new_install_takes_every_kind_in_one_transaction() {
    let db = Database::empty().await;
    Migrator::at(&db.url).apply(&[INDEX, COLUMN, BACKFILL]).await.unwrap();
    assert_eq!(db.count(VALID_INDEX).await, 1);
    assert_eq!(db.count("(SELECT DISTINCT applied_at FROM schema_migrations) runs").await, 1);
}
