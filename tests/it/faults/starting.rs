//! Starting together, with the wrong key, and on a database that does not suit.

use super::subscriber;
use crate::support::*;

#[tokio::test]
async fn three_nodes_on_an_empty_database_migrate_once() {
    let db = Database::empty().await;
    // Holding the migrations' lock lines all three up, so that they really do race.
    let starting_line = db.pool.begin_with("BEGIN; SELECT pg_advisory_xact_lock(31641163260718955)").await.unwrap();
    let start = async {
        db.wait_for_count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'", 3).await;
        starting_line.commit().await.unwrap();
    };
    let (first, second, third, ()) = tokio::join!(db.node(&[]), db.node(&[]), db.node(&[]), start);

    for node in [first, second, third] {
        node.anonymous().get("/readyz").await.expect(200);
    }
    assert_eq!(db.count("(SELECT DISTINCT applied_at FROM schema_migrations) runs").await, 1);
}

#[tokio::test]
async fn the_wrong_master_key_stops_the_start_and_sends_nothing() {
    let api = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let (account_id, receiver) = subscriber(&api, Answer::Status(200)).await;
    let id = api.publish(account_id).await;

    let wrong_key = "ab".repeat(32);
    let refusal = api.db.pixhook(&["serve"]).env("PIXHOOK_MASTER_KEY", &wrong_key).run().await.failure();
    assert!(refusal.contains("wrong master key") && !refusal.contains(&wrong_key), "{refusal}");
    assert!(receiver.requests().is_empty());

    let _worker = api.db.node(&[]).await;
    assert!(receiver.wait_for_delivery(&id).await.header("X-Owem-Signature").unwrap().starts_with("sha256="));
}

#[tokio::test]
async fn a_webhook_whose_secrets_cannot_be_opened_is_held_and_harms_no_other() {
    let node = Node::start().await;
    let (damaged, damaged_receiver) = subscriber(&node, Answer::Status(200)).await;
    let (sound, _receiver) = subscriber(&node, Answer::Status(200)).await;
    let flip_a_bit = format!(
        "UPDATE webhooks SET secrets = set_bit(secrets, 400, 1 - get_bit(secrets, 400)) WHERE account_id = {damaged}"
    );
    node.db.execute(&flip_a_bit).await;

    let held = node.publish(damaged).await;
    node.wait_for_status(&node.publish(sound).await, "delivered").await;
    node.process.wait_for_output("ERROR").await;
    assert!(damaged_receiver.requests().is_empty());

    node.db.execute(&flip_a_bit).await;
    node.wait_for_status(&held, "delivered").await;
}

#[tokio::test]
async fn another_programs_schema_migrations_is_named_and_left_alone() {
    let tables = [
        "(version varchar PRIMARY KEY); INSERT INTO schema_migrations VALUES ('20240101120000')",
        "(version bigint PRIMARY KEY, dirty boolean); INSERT INTO schema_migrations VALUES (3, false)",
        "(version integer PRIMARY KEY, applied_at timestamptz DEFAULT now()); INSERT INTO schema_migrations VALUES (99)",
        "(version integer PRIMARY KEY)",
    ];
    for table in tables {
        let db = Database::empty().await;
        db.execute(&format!("CREATE TABLE schema_migrations {table}")).await;
        let their_rows = "SELECT array_agg(theirs)::text FROM public.schema_migrations AS theirs";
        let before: Option<String> = db.value(their_rows).await;
        for migrate in ["true", "false"] {
            let error = db.pixhook(&["serve"]).env("PIXHOOK_MIGRATE", migrate).run().await.failure();
            assert!(error.contains("public.schema_migrations belongs to another program"), "{error}");
        }

        db.execute("CREATE SCHEMA AUTHORIZATION pixhook").await;
        db.pixhook(&["account", "create", "Shop"]).run().await.success();
        assert_eq!(db.value::<Option<String>>(their_rows).await, before);
        assert_eq!(db.count("pg_tables WHERE schemaname = 'public'").await, 1);
    }
}

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn postgresql_13_is_refused_at_the_start() {
    let programs = std::path::PathBuf::from(std::env::var_os("POSTGRESQL_13_BIN").expect("source .ci/env"));
    let db = Database::empty().await;
    let initdb = Program::new(programs.join("initdb")).args(["-U", "pixhook", "-E", "UTF8", "--no-sync", "-D", "data"]);
    let mut initdb = super::as_server_user(&db, initdb).spawn();
    initdb.wait().await.success();
    let data = initdb.directory().join("data").display().to_string();
    let server = Program::new(programs.join("postgres")).args(["-D", &data, "-k", &data, "-c", "listen_addresses="]);
    let mut server = super::as_server_user(&db, server).spawn();
    server.wait_for_output("ready to accept connections").await;

    let url = format!("postgres://pixhook@{}:5432/postgres", data.replace('/', "%2F"));
    for (command, migrate) in [("serve", "true"), ("serve", "false"), ("migrate", "true")] {
        let start = db.pixhook(&[command]).settings(&[("DATABASE_URL", &url), ("PIXHOOK_MIGRATE", migrate)]);
        let error = start.run().await.failure();
        assert!(error.contains("PostgreSQL 13, and pixhook needs 14 or later"), "{error}");
    }
    server.end(Signal::INT).await.success();
}
