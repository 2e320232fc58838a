//! From the schema of 1.0.0 to this release's, beside a node of 1.0.0.

use pixhook::migrations::{MIGRATIONS, Migration};
use serde_json::json;
use sqlx::{ConnectOptions, Connection};

use super::dump;
use crate::support::*;

const REFUSE_FUNCTIONS: &str =
    "REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn(), pg_walfile_name(pg_lsn), pg_control_system() FROM PUBLIC";

/// Runs the four released migrations word for word, as 1.0.0 did.
async fn install_1_0_0(db: &Database) {
    let mut script =
        "CREATE TABLE schema_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
                      INSERT INTO schema_migrations (version) SELECT generate_series(1, 4);"
            .to_owned();
    for migration in &MIGRATIONS[..4] {
        let Migration::Statements(sql) = migration else { panic!("1.0.0 had no other kind") };
        script.push_str(sql);
    }
    postgres_program("psql").args(["-v", "ON_ERROR_STOP=1", &db.url]).stdin(script).run().await.success();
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
    install_1_0_0(&upgraded).await;

    let mut schemas = vec![];
    for mut db in [new, upgraded] {
        db.execute(REFUSE_FUNCTIONS).await;
        let call = postgres_program("psql").args(["-c", "SELECT pg_current_wal_lsn()", &db.url]);
        assert!(call.run().await.failure().contains("permission denied"));

        db.create_tokens().await;
        let node = db.node(&[]).await;
        let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
        merchant.webhook(&receiver.url()).await;
        // The server seems to have restarted, so this publish begins an epoch.
        db.execute("UPDATE cluster SET feed_history = 'an earlier start'").await;
        node.wait_for_status(&node.publish(merchant.account_id).await, "delivered").await;
        let feed = async || merchant.api.get("/api/external/events").await.expect(200);
        until("the feed", async || feed().await["events"] != json!([])).await;
        db.pixhook(&["migrate", "--finish"]).run().await.success();
        schemas.push(dump(&db, "--schema-only").await);
    }
    assert_eq!(schemas[0], schemas[1]);
}

#[tokio::test]
async fn the_feed_statements_of_1_0_0_keep_their_meaning() {
    const EPOCH: &str = "SELECT epoch_start >> 48 FROM feed";
    const STORE_EPOCH: &str = "UPDATE cluster SET feed_epoch = feed_epoch + 1, feed_history = server_history() WHERE feed_history <> server_history()";
    let db = Database::empty().await;
    install_1_0_0(&db).await;
    // After a restore, 1.0.0 writes in an epoch that it has not stored yet.
    db.execute("UPDATE cluster SET feed_history = 'another server'").await;
    let before: i64 = db.value(EPOCH).await;
    db.pixhook(&["migrate"]).run().await.success();
    let after: i64 = db.value(EPOCH).await;
    assert!(after > before);
    assert_eq!(db.execute(STORE_EPOCH).await, 0);

    db.execute("UPDATE cluster SET feed_history = 'an earlier start'").await;
    let mut reader = db.pool.begin_with("BEGIN READ ONLY").await.unwrap();
    assert_eq!(sqlx::query_scalar::<_, i64>(EPOCH).fetch_one(&mut *reader).await.unwrap(), after + 1);
    assert_eq!(db.execute(STORE_EPOCH).await, 1);
    assert_eq!(db.value::<i64>(EPOCH).await, after + 1);
    assert_eq!(db.count(&format!("feed_epochs WHERE epoch = {after} + 1 AND history = server_history()")).await, 1);
}

#[tokio::test]
async fn finishing_waits_for_the_old_nodes_and_is_audited() {
    let mut db = Database::empty().await;
    install_1_0_0(&db).await;
    let as_old_node = db.server().options().application_name("pixhook");
    let old_node = as_old_node.clone().database(db.name()).connect().await.unwrap();
    let _old_node_of_another_database = as_old_node.connect().await.unwrap();

    assert!(db.pixhook(&["migrate"]).run().await.stderr.contains("migration 5 of "));
    db.create_tokens().await;
    let node = db.node(&[]).await;
    let is_finished = async || node.viewer().get("/api/admin/overview").await.expect(200)["upgrade_finished"].clone();
    assert!(node.logs().contains("pixhook migrate --finish"));
    assert!(db.pixhook(&["status"]).run().await.success().contains("pixhook migrate --finish"));
    assert!(db.pixhook(&["migrate", "--finish"]).run().await.failure().contains("a node of 1.0.0 is connected"));
    assert_eq!(is_finished().await, false);
    let metrics_token = db.pixhook(&["token", "create", "--role", "metrics", "--name", "prometheus"]);
    assert!(metrics_token.run().await.failure().contains("--finish"));
    let links = format!("/api/admin/accounts/{}/portal-links", node.account().await);
    node.admin().post(&links, serde_json::json!({"role": "admin", "name": "Owner"})).await.expect(409);

    old_node.close().await.unwrap();
    db.wait_for_count("pg_stat_activity WHERE datname = current_database() AND application_name = 'pixhook'", 0).await;
    assert!(db.pixhook(&["migrate", "--finish"]).run().await.success().contains("The upgrade is finished"));
    assert!(db.pixhook(&["migrate", "--finish"]).run().await.success().contains("finished already"));
    assert_eq!(is_finished().await, true);
    assert_eq!(db.count("audit_log WHERE action = 'upgrade.finish'").await, 1);
    for db in [db.clone(), Database::new().await] {
        assert!(!db.pixhook(&["status"]).run().await.success().contains("--finish"));
        assert!(!db.node(&[]).await.logs().contains("--finish"));
    }
}

/// PostgreSQL fails a prepared statement once the columns of its result have changed.
#[tokio::test]
async fn the_tables_that_1_0_0_reads_with_a_star_keep_their_columns() {
    const COLUMNS: &str = "
        SELECT string_agg(table_name || '.' || column_name, ' ' ORDER BY table_name, ordinal_position)
        FROM information_schema.columns WHERE table_name IN ('webhook_deliveries', 'webhook_health', 'replays')";
    let db = Database::empty().await;
    install_1_0_0(&db).await;
    let released: String = db.value(COLUMNS).await;
    db.pixhook(&["migrate"]).run().await.success();
    assert_eq!(db.value::<String>(COLUMNS).await, released);
}

/// 1.0.0 inserts with a bare `ON CONFLICT DO NOTHING`, which would store a repeat if no index stood in its way.
#[tokio::test]
async fn old_and_new_nodes_honour_one_key_and_the_old_indexes_go_only_at_the_finish() {
    const OLD_INDEXES: &str =
        "pg_indexes WHERE indexname IN ('events_by_key', 'events_in_feed', 'deliveries_by_account')";
    let mut db = Database::empty().await;
    install_1_0_0(&db).await;
    let publish_as_1_0_0 = async |db: &Database, key: &str| {
        let id = id_at("now()");
        db.execute(&format!(
            "INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, idempotency_key, external_id, payload)
             VALUES ({id}, 7, 1, now(), 'pix.charge.paid', '{key}', '{key}', '{{}}') ON CONFLICT DO NOTHING"
        ))
        .await
    };
    assert_eq!(publish_as_1_0_0(&db, "before").await, 1);
    db.create_tokens().await;
    let node = db.node(&[]).await;
    for id in [7, 8] {
        node.admin().post("/api/admin/accounts", json!({"id": id, "name": "Shop"})).await.expect(201);
    }
    let publish = async |account_id: i64, key: &str| {
        let event =
            json!({"account_id": account_id, "event_type": "pix.charge.paid", "idempotency_key": key, "payload": {}});
        node.publisher().post("/api/internal/events", event).await.status
    };
    assert_eq!((publish_as_1_0_0(&db, "beside").await, publish(7, "new").await), (1, 202));

    for old_indexes in [3, 0] {
        assert_eq!(db.count(OLD_INDEXES).await, old_indexes);
        for key in ["before", "beside", "new"] {
            assert_eq!((publish_as_1_0_0(&db, key).await, publish(7, key).await), (0, 200), "{key}");
        }
        db.pixhook(&["migrate", "--finish"]).run().await.success();
    }
    assert_eq!(publish(8, "before").await, 202);
}
