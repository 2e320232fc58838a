//! From an older release's schema to this one's: stop the nodes, migrate, start.

use serde_json::json;
use sqlx::{ConnectOptions, Connection};

use super::{RELEASES, assert_same_schema, dump, restore, run_script};
use crate::support::*;

const REFUSE_FUNCTIONS: &str =
    "REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn(), pg_walfile_name(pg_lsn), pg_control_system() FROM PUBLIC";

/// Returns a database of 1.0.0 whose upgrade to 1.1.0 got as far as this migration, and was never finished.
async fn migrated_up_to(last: usize) -> Database {
    let db = restore(RELEASES[0].0).await;
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations")).unwrap();
    let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut script: String = files[..last - 4].iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    script += &format!("INSERT INTO schema_migrations SELECT generate_series(5, {last})");
    run_script(&db, &script).await;
    db
}

/// An empty database whose URL is that of its owner, who is no superuser.
async fn owned_by_a_plain_role() -> Database {
    let mut db = Database::empty().await;
    let name = db.name().to_owned();
    db.execute(&format!("CREATE ROLE {name} LOGIN; ALTER DATABASE {name} OWNER TO {name}")).await;
    db.url = db.url.replace("//pixhook@", &format!("//{name}@"));
    db
}

#[tokio::test]
async fn an_install_and_an_upgrade_agree_where_wal_and_control_functions_are_refused() {
    let (new, upgraded) = (owned_by_a_plain_role().await, owned_by_a_plain_role().await);
    run_script(&upgraded, RELEASES[0].0).await;

    for mut db in [new.clone(), upgraded.clone()] {
        db.execute(REFUSE_FUNCTIONS).await;
        let call = postgres_program("psql").args(["-c", "SELECT pg_current_wal_lsn()", &db.url]);
        assert!(call.run().await.failure().contains("permission denied"));

        db.create_tokens().await;
        // The dump's own deliveries have nowhere to go.
        db.execute("UPDATE webhooks SET is_active = false").await;
        let node = db.node(&[]).await;
        let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
        merchant.webhook(&receiver.url()).await;
        // The server seems to have restarted, so this publish begins an epoch.
        db.execute("UPDATE cluster SET feed_history = 'an earlier start'").await;
        node.wait_for_status(&node.publish(merchant.account_id).await, "delivered").await;
        let feed = async || merchant.api.get("/api/external/events").await.expect(200);
        until("the feed", async || feed().await["events"] != json!([])).await;
        assert_eq!(db.count("feed_epochs JOIN cluster ON (epoch, history) = (feed_epoch, feed_history)").await, 1);
    }
    assert_same_schema(&upgraded, &new).await;
}

#[tokio::test]
async fn an_upgrade_drops_the_statistics_and_keys_that_earlier_erasures_left() {
    const STATISTICS: &str =
        "pg_stats WHERE (tablename, attname) IN (('events', 'payload'), ('delivery_attempts', 'error'))";
    let db = owned_by_a_plain_role().await;
    run_script(&db, RELEASES[1].0).await;
    db.execute("UPDATE events SET idempotency_key = 'of-a-payer' FROM retractions WHERE event_id = id AND erased_at IS NOT NULL").await;
    db.execute("ANALYZE").await;
    assert_eq!(db.count(STATISTICS).await, 2);

    let exported = db.pixhook(&["export", "erasures"]).run().await.success();
    assert!(exported.lines().count() == 1 && exported.contains("event"), "{exported}");
    db.execute("ANALYZE").await;
    assert_eq!(db.count(STATISTICS).await, 0);
    assert!(!holds(&dump_of(&db).await, "of-a-payer"));
}

#[tokio::test]
async fn an_upgrade_counts_each_event_once_wherever_the_count_stood() {
    let (db, id) = (restore(RELEASES[1].0).await, id_at("at"));
    db.execute(&format!(
        "UPDATE counted_until SET second = date_trunc('second', now() - interval '1 hour');
         INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, payload)
         SELECT {id}, 1, 1, at, 'pix.charge.paid', '{{}}'
         FROM unnest(ARRAY[now() - interval '2 hours', now() - interval '30 minutes', now()]) AS at"
    ))
    .await;
    db.pixhook(&["migrate"]).run().await.success();
    let counted = "SELECT sum(count)::bigint FROM count_changes WHERE measure = 'accepted' AND second > now() - interval '3 hours'";
    assert_eq!(db.value::<i64>(counted).await, 3);
}

#[tokio::test]
async fn an_unfinished_upgrade_to_1_1_0_is_taken_from_wherever_it_stood() {
    let installed = Database::new().await;
    for last in [18, 35] {
        let db = migrated_up_to(last).await;
        // 1.1.0 may have built an index without marking its migration.
        db.execute("CREATE INDEX IF NOT EXISTS events_by_key_hash ON events (id)").await;
        db.pixhook(&["migrate"]).run().await.success();
        assert_same_schema(&db, &installed).await;
    }
}

#[tokio::test]
async fn migrating_is_refused_while_an_older_node_is_connected_and_keeps_one_out_afterwards() {
    for (name, (sql, _)) in ["pixhook", "pixhook sending 0a1b2c3d"].into_iter().zip(RELEASES) {
        let db = restore(sql).await;
        let before = dump(&db, "--no-comments").await;
        let as_old_node = db.server().options().application_name(name);
        let old_node = as_old_node.clone().database(db.name()).connect().await.unwrap();
        let _of_another_database = as_old_node.connect().await.unwrap();
        for command in ["migrate", "serve", "status"] {
            let refusal = db.pixhook(&[command]).run().await.failure();
            assert!(refusal.contains("a node of an older release is connected"), "{refusal}");
        }
        assert_eq!(dump(&db, "--no-comments").await, before);

        old_node.close().await.unwrap();
        db.wait_for_count("pg_stat_activity WHERE datname = current_database() AND application_name ^@ 'pixhook'", 0)
            .await;
        db.pixhook(&["migrate"]).run().await.success();
        // Both releases start with this statement, and exit if it fails.
        assert!(
            sqlx::query("SELECT coalesce(max(version), 0) FROM schema_migrations").execute(&db.pool).await.is_err()
        );
    }
}

#[tokio::test]
async fn a_migration_that_is_killed_changes_nothing_and_two_nodes_then_share_it() {
    const WAITING: &str = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    let db = restore(RELEASES[1].0).await;
    let before = dump(&db, "--no-comments").await;
    // Only the last migration needs this table.
    let backup = db.pool.begin_with("BEGIN; LOCK activity IN ACCESS SHARE MODE").await.unwrap();
    let mut migrator = db.pixhook(&["migrate"]).spawn();
    db.wait_for_count(WAITING, 1).await;
    migrator.end(Signal::KILL).await;
    backup.commit().await.unwrap();
    assert_eq!(dump(&db, "--no-comments").await, before);

    let api = [("PIXHOOK_ROLE", "api")];
    let nodes = tokio::join!(db.node(&api), db.node(&api));
    for node in [nodes.0, nodes.1] {
        node.anonymous().get("/readyz").await.expect(200);
    }
}

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn an_upgrade_works_through_pgbouncer() {
    let db = restore(RELEASES[0].0).await;
    let (_pgbouncer, url) = crate::faults::pgbouncer::start_pgbouncer(&db).await;
    db.pixhook(&["migrate"]).env("DATABASE_URL", &url).run().await.success();
    assert_same_schema(&db, &Database::new().await).await;
}

#[tokio::test]
async fn a_start_with_nothing_to_migrate_waits_for_no_lock() {
    let db = Database::new().await;
    let locks =
        "BEGIN; LOCK cluster, events, webhook_deliveries, delivery_queue, delivery_attempts, accounts, webhooks;
                 SELECT pg_advisory_xact_lock(31641163260718955)";
    let _held = db.pool.begin_with(locks).await.unwrap();
    assert!(db.pixhook(&["migrate"]).run().await.success().contains("up to date"));
}

#[tokio::test]
async fn the_incidents_of_1_1_0_go_on_and_are_not_told_twice() {
    let db = restore(RELEASES[1].0).await;
    db.execute(
        "DELETE FROM alerts;
         UPDATE webhook_health SET failing_since = now() - interval '1 hour', last_failure_at = now(), noticed_at = now();
         INSERT INTO alerts SELECT id, account_id, 'failing', 'failing', now() - interval '1 hour' FROM webhooks
         WHERE id IN (SELECT webhook_id FROM webhook_health)",
    )
    .await;
    let in_use = db.count("webhook_health JOIN webhooks ON id = webhook_id WHERE deleted_at IS NULL").await
        - db.count("webhook_deliveries WHERE reason = 'endpoint_gone'").await;
    db.pixhook(&["migrate"]).run().await.success();
    let told = "webhook_health WHERE (incident, noticed, mailed) = ('failing', 'failing', 'failing') AND incident_since = failing_since";
    assert!(in_use > 0 && db.count(told).await == in_use);
}

#[tokio::test]
async fn a_webhook_that_a_410_has_paused_is_known_to_have_been_told_of() {
    for (sql, _) in &RELEASES[..2] {
        let db = restore(sql).await;
        db.pixhook(&["migrate"]).run().await.success();
        let told = "webhook_health JOIN webhook_deliveries USING (webhook_id) WHERE reason = 'endpoint_gone' AND noticed = 'gone'";
        assert_eq!(db.count(told).await, 1);
    }
}

#[tokio::test]
async fn the_files_of_1_1_0_go_on_writing_null_and_keep_their_types_from_new_standard_webhooks() {
    let db = restore(RELEASES[1].0).await;
    db.execute(
        "UPDATE dialect_versions SET source = U&'\\FEFF' || source || E'\\n[events.both]';
         INSERT INTO event_types (name) VALUES ('both'), ('alone');
         INSERT INTO audit_log (id, actor_kind, actor, action, subject, details)
         VALUES (gen_random_uuid(), 'token', 'admin', 'event_type.add', 'both', '{}')",
    )
    .await;
    db.pixhook(&["migrate"]).run().await.success();
    let source = db.pixhook(&["dialect", "show", "acme"]).run().await.success();
    assert!(source.starts_with("absent = \"null\"\nname = 'acme'"), "{source}");
    let offered = "SELECT string_agg(name, ' ' ORDER BY name) FROM event_types WHERE is_standard";
    assert_eq!(db.value::<String>(offered).await, "alone both");
}
