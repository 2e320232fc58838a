//! The restore procedure of `docs/production.md`, run with the page's own commands.

use std::path::Path;

use serde_json::json;

use super::*;

const PAGE: &str = include_str!("../../../docs/production.md");

/// Runs the page's block of shell commands that begins with `first_word`.
async fn run_block(first_word: &str, db: &Database, directory: &Path) {
    let mut blocks = PAGE.split("```sh").skip(1).map(|rest| rest.split_once("```").unwrap().0.trim());
    let block = blocks.find(|block| block.starts_with(first_word)).unwrap();
    let pixhook = Path::new(env!("CARGO_BIN_EXE_pixhook")).parent().unwrap().to_owned();
    let path = std::env::join_paths([pixhook, pixhook::embedded::bin_dir().unwrap(), "/bin".into()]).unwrap();
    let mut shell = Program::new("/bin/sh").args(["-ec", block]).env("PATH", path);
    shell.command.current_dir(directory);
    shell.settings(&[("DATABASE_URL", &db.url), ("PIXHOOK_MASTER_KEY", MASTER_KEY)]).run().await.success();
}

#[tokio::test]
async fn the_manuals_restore_works_and_undoes_what_it_says() {
    let (directory, receiver) = (tempfile::tempdir().unwrap(), Receiver::start().await);
    let mut old = Node::with(&[NEVER_SENDS]).await;
    let merchant = old.merchant().await;
    merchant.webhook(&receiver.url()).await;
    let publish = async |node: &Node, key: &str| {
        let mut event = paid_event(merchant.account_id);
        event["idempotency_key"] = json!(key);
        node.publisher().post("/api/internal/events", event).await
    };
    let kept = publish(&old, "kept").await.expect(202);
    // By the time of a restore, the expiry guard has long run out.
    old.db.execute("UPDATE delivery_queue SET expires_at = now() - interval '1 hour'").await;
    run_block("pg_dump", &old.db, directory.path()).await;

    let lost = publish(&old, "lost").await.expect(202);
    let lost_account = old.account().await;
    old.db.pixhook(&["key", "revoke", &merchant.client_id]).run().await.success();
    merchant.api.get("/api/external/webhooks").await.expect(401);
    old.stop().await;
    let changes = old.db.pixhook(&["audit", "--limit", "1000", "--json"]).run().await.success();
    assert!(changes.contains("key.revoke"), "{changes}");

    let mut db = Database::empty().await;
    db.tokens = old.db.tokens.clone();
    run_block("pg_restore", &db, directory.path()).await;
    let new = db.node(&[]).await;
    let revoked_key = new.anonymous().with_key(&merchant.client_id, &merchant.client_secret);
    revoked_key.get("/api/external/webhooks").await.expect(200);
    assert_eq!(new.account().await, lost_account);

    assert_eq!(publish(&new, "kept").await.expect(200), kept);
    let again = publish(&new, "lost").await.expect(202);
    assert_ne!(again["deliveries"][0]["id"], lost["deliveries"][0]["id"]);
    db.wait_for_count("delivery_queue WHERE held", 2).await;
    assert!(receiver.requests().is_empty());

    run_block("pixhook resume", &db, directory.path()).await;
    for event in [kept, again] {
        new.wait_for_status(&text(&event["deliveries"][0]["id"]), "delivered").await;
    }
}

#[tokio::test]
async fn the_manuals_restore_repeats_the_erasures_without_their_text() {
    let (directory, receiver) = (tempfile::tempdir().unwrap(), Receiver::start().await);
    let mut old = Node::start().await;
    let merchant = old.merchant().await;
    merchant.webhook(&receiver.url()).await;
    let publish = async |node: &Node, cpf: &str, key: &str| {
        let mut event = payer_event(merchant.account_id, cpf, key);
        event["idempotency_key"] = json!(key);
        node.publisher().post("/api/internal/events", event).await;
        node.db.wait_for_count("delivery_queue WHERE NOT held", 0).await;
    };
    publish(&old, CPF, "in-backup").await;
    receiver.script([Answer::with(200, &[], CPF)]);
    publish(&old, "98765432100", "stranger").await;
    old.admin().post("/api/admin/replays", json!({"external_id": format!("cpf-{CPF}")})).await.expect(202);
    run_block("pg_dump", &old.db, directory.path()).await;

    publish(&old, CPF, "after-backup").await;
    assert_eq!(erase(&old, json!({"containing": CPF})).await["erased"], 2);
    run_block("pixhook export erasures", &old.db, directory.path()).await;
    assert!(!std::fs::read_to_string(directory.path().join("erasures.jsonl")).unwrap().contains(CPF));
    old.stop().await;

    let mut db = Database::empty().await;
    db.tokens = old.db.tokens.clone();
    run_block("pg_restore", &db, directory.path()).await;
    let new = db.node(&[]).await;
    run_block("pixhook export erasures", &db, directory.path()).await;
    publish(&new, CPF, "after-backup").await;
    publish(&new, "98765432100", "new").await;
    assert_eq!(db.count(&format!("events WHERE position('{CPF}' IN payload) > 0")).await, 2);

    run_block("pixhook erase --from", &db, directory.path()).await;
    assert!(!holds(&dump_of(&db).await, CPF));
    run_block("pixhook resume", &db, directory.path()).await;
    db.wait_for_count("delivery_queue", 0).await;
    assert_eq!(receiver.requests().len(), 4, "only the stranger's new event is sent");
    let left = "SELECT array_agg(idempotency_key ORDER BY id) FROM events WHERE payload <> '{}'";
    assert_eq!(db.value::<Vec<String>>(left).await, ["stranger", "new"]);

    let cut_short = db.pixhook(&["erase", "--from", "list", "--yes"]).file("list", "\n{\"kind\": \"event\", \"id");
    assert!(cut_short.run().await.failure().contains("line 2"));
    assert!(db.pixhook(&["erase", "--from", "list"]).file("list", "").run().await.failure().contains("empty"));
}
