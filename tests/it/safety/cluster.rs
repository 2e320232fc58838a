//! What is the cluster's, no single node changes by lacking a setting.

use super::*;

const SECRET: (&str, &str) = ("PIXHOOK_NOTICE_SECRET", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");

async fn add_event(db: &Database, days_old: u32) {
    let at = format!("now() - interval '{days_old} days'");
    let columns = "id, account_id, feed_position, inserted_at, event_type, payload";
    db.execute(&format!(
        "INSERT INTO events ({columns}) VALUES ({}, 1, 1, {at}, 'pix.charge.paid', '{{}}')",
        id_at(&at)
    ))
    .await;
}

async fn period(db: &Database) -> String {
    text(&run(db, "status --json").await.json()["retention"]["period"])
}

#[tokio::test]
async fn with_no_period_nothing_is_removed_and_an_archive_still_takes_what_is_90_days_old() {
    let db = Database::new().await;
    add_event(&db, 100).await;
    add_event(&db, 80).await;
    let mut node = db.node(&[]).await;
    let_chores_pass(&db).await;
    node.stop().await;
    assert_eq!(db.count("events").await, 2);
    let status = run(&db, "status").await.success();
    assert!(status.contains("off, so every event is kept") && status.contains("MiB"), "{status}");

    let folder = tempfile::tempdir().unwrap();
    let mut node = db.node(&[("PIXHOOK_ARCHIVE_URL", &format!("file://{}", folder.path().display()))]).await;
    db.wait_for_count("events", 1).await;
    assert_has(&run(&db, "status").await.success(), "90d, after which events move to the archive");
    node.stop().await;
    run(&db, "archive off --yes").await.success();
    assert_eq!(period(&db).await, "off");
}

#[tokio::test]
async fn an_archive_that_only_an_api_node_names_stops_all_removal() {
    let db = Database::new().await;
    add_event(&db, 100).await;
    let folder = tempfile::tempdir().unwrap();
    let url = format!("file://{}", folder.path().display());
    let _api = db.node(&[NEVER_SENDS, ("PIXHOOK_ARCHIVE_URL", &url), ("PIXHOOK_RETENTION", "3s")]).await;
    let _worker = db.node(&[("PIXHOOK_ROLE", "worker")]).await;
    let_chores_pass(&db).await;
    assert_eq!(db.count("events").await, 1);
}

#[tokio::test]
async fn only_the_command_shortens_the_period() {
    let db = Database::new().await;
    add_event(&db, 100).await;
    for (given, kept) in [("1y", "1y"), ("5y", "5y"), ("", "5y"), ("off", "off"), ("30d", "off")] {
        db.node(&[NEVER_SENDS, ("PIXHOOK_RETENTION", given)]).await;
        assert_eq!(period(&db).await, kept, "after {given}");
    }
    let mut node = db.node(&[("PIXHOOK_RETENTION", "30d")]).await;
    assert_has(&node.logs(), "only `pixhook retention set 30d` shortens it");
    let_chores_pass(&db).await;
    node.stop().await;

    let unasked = run(&db, "retention set 30d").await.failure();
    assert!(unasked.contains("1 event") && unasked.contains("--yes"), "{unasked}");
    assert_has(&run(&db, "retention set 6m --yes").await.failure(), "ambiguous");
    assert_has(&db.pixhook(&["serve"]).env("PIXHOOK_RETENTION", "6m").run().await.failure(), "ambiguous");
    assert_eq!((period(&db).await.as_str(), db.count("events").await), ("off", 1));

    run(&db, "retention set 30d --yes").await.success();
    let audited = run(&db, "audit --action retention.set --json").await.json();
    assert_eq!(audited["entries"][0]["details"]["changed"]["retention"], json!({"from": "off", "to": "30d"}));
    let _node = db.node(&[]).await;
    db.wait_for_count("events", 0).await;
}

#[tokio::test]
async fn notices_go_on_until_a_node_says_off() {
    const ON: &str = "webhooks WHERE account_id = 0 AND deleted_at IS NULL";
    let (db, operator) = (Database::new().await, Receiver::start().await);
    db.node(&[NEVER_SENDS, ("PIXHOOK_NOTICE_URL", &operator.url()), SECRET, ("PIXHOOK_NOTICE_AFTER", "200ms")]).await;

    let node = db.node(&[]).await;
    let (merchant, failing) = (node.merchant().await, Receiver::answering(Answer::Status(500)).await);
    merchant.webhook(&failing.url()).await;
    node.publish(merchant.account_id).await;
    assert_eq!(operator.wait_for(1).await[0].json()["type"], "pixhook.webhook.failing");

    assert_has(&db.pixhook(&["serve"]).settings(&[SECRET]).run().await.failure(), "needs PIXHOOK_NOTICE_URL");
    assert_eq!(db.count(ON).await, 1);
    db.node(&[("PIXHOOK_NOTICE_URL", "off")]).await;
    assert_eq!(db.count(ON).await, 0);
}

#[tokio::test]
async fn commits_wait_for_the_disk_and_a_stricter_setting_is_kept() {
    let db = Database::new().await;
    db.execute(
        "CREATE TABLE commits (of text, setting text);
         CREATE FUNCTION note_commit() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN INSERT INTO commits VALUES (TG_TABLE_NAME, current_setting('synchronous_commit')); RETURN NULL; END $$;
         CREATE CONSTRAINT TRIGGER note AFTER INSERT ON events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_commit();
         CREATE CONSTRAINT TRIGGER note AFTER INSERT ON accounts INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_commit()",
    )
    .await;
    for (servers, expected) in [("off", "on"), ("remote_apply", "remote_apply")] {
        db.execute(&format!("ALTER DATABASE {} SET synchronous_commit = {servers}; DELETE FROM commits", db.name()))
            .await;
        let node = db.node(&[NEVER_SENDS]).await;
        node.publish_event(paid_event(node.account().await)).await;
        assert_eq!(db.count(&format!("commits WHERE setting = '{expected}'")).await, 2, "{servers}");
    }
}

#[tokio::test]
async fn every_table_has_a_key_so_that_logical_replication_can_publish_it() {
    let db = Database::new().await;
    let keyless: Vec<String> = db
        .value(
            "SELECT ARRAY(SELECT relname::text FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
                          AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary))",
        )
        .await;
    assert_eq!(keyless, [""; 0]);

    db.execute("CREATE PUBLICATION everything FOR ALL TABLES").await;
    add_event(&db, 1).await;
    assert_eq!(db.count("count_changes").await, 1);
    let _node = db.node(&[]).await;
    db.wait_for_count("count_changes", 0).await;
}
