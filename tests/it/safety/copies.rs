//! Neither an old dump nor an old import file sends to merchants unasked.

use super::*;

#[tokio::test]
async fn a_restored_dump_starts_under_the_brake_and_says_why() {
    let mut original = Node::with(&[NEVER_SENDS]).await;
    let (merchant, receiver) = (original.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let id = original.publish(merchant.account_id).await;
    original.stop().await;

    let mut copy = Database::empty().await;
    copy.tokens = original.db.tokens.clone();
    let dump = postgres_program("pg_dump").args(["--no-owner", &original.db.url]).run().await.success();
    postgres_program("psql").args(["-v", "ON_ERROR_STOP=1", &copy.url]).stdin(dump).run().await.success();
    let mut node = copy.node(&[]).await;
    assert_has(&node.logs(), "restored copy");
    assert_has(&run(&copy, "status").await.success(), "restored copy");
    until("it to be held", async || node.delivery(&id).await["held_reason"] == "sending_paused").await;
    assert!(receiver.requests().is_empty());

    run(&copy, "resume").await.success();
    node.wait_for_status(&id, "delivered").await;
    node.stop().await;
    for db in [&copy, &original.db] {
        let overview = db.node(&[NEVER_SENDS]).await.viewer().get("/api/admin/overview").await.expect(200);
        assert_eq!(overview["brake"], json!({"paused": false, "paused_at": null, "restored_copy": false}));
    }
}

#[tokio::test]
async fn a_copy_sends_nothing_even_before_the_heartbeat_has_seen_it() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    // This is what a restore in place does, but that the heartbeat sees nothing.
    node.db
        .execute(
            r#"CREATE OR REPLACE FUNCTION database_identity() RETURNS jsonb LANGUAGE sql RETURN (SELECT identity FROM cluster);
               UPDATE cluster SET identity = identity || '{"place": "1/1"}'"#,
        )
        .await;
    node.publish(merchant.account_id).await;
    let_chores_pass(&node.db).await;
    assert!(receiver.requests().is_empty());
}

#[tokio::test]
async fn an_erasure_in_a_copy_leaves_the_originals_archive_alone_until_it_is_resumed() {
    let db = Database::new().await;
    let folder = tempfile::tempdir().unwrap();
    let node = db.node(&[("PIXHOOK_ARCHIVE_URL", &format!("file://{}", folder.path().display()))]).await;
    db.wait_for_count("archive WHERE id IS NOT NULL", 1).await;
    db.execute("UPDATE cluster SET is_copy = true, paused_at = now()").await;
    node.admin().post("/api/admin/erasures", json!({"containing": "52998224725"})).await.expect(202);
    db.wait_for_count("jobs WHERE kind = 'erasure' AND waiting_for LIKE '%restored copy%'", 1).await;
    // The restore procedure has this command before `resume`, so it must end.
    let said = run(&db, "erase --containing 52998224725 --yes").await;
    assert!(said.stderr.contains("database's part is done") && said.success().contains("is running"));
    run(&db, "resume").await.success();
    db.wait_for_count("jobs WHERE kind = 'erasure' AND finished_at IS NOT NULL", 2).await;
}

#[tokio::test]
async fn an_import_brings_back_nothing_that_a_merchant_has_removed() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let file = "account_id,url,events,secret\n\
        7,https://shop.example/deleted,pix.charge.paid,s\n\
        7,https://shop.example/moved,pix.charge.paid,s\n\
        7,https://shop.example/token?t=leaked,pix.charge.paid,s\n\
        7,https://shop.example/unsubscribed,pix.charge.paid,s\n\
        7,https://shop.example/kept?shop=1,pix.charge.paid,s\n\
        7,https://shop.example/kept?shop=2,pix.charge.paid,s\n";
    let import = async || node.db.pixhook(&["import", "-", "--json"]).stdin(file).run().await;
    assert_eq!(import().await.json()["webhooks"]["new"], 6);
    assert_eq!(import().await.json()["webhooks"]["unchanged"], 6);

    let api = Merchant::of(&node, 7).await.api;
    let listed = api.get(WEBHOOKS).await.expect(200);
    let path = |place: usize| format!("{WEBHOOKS}/{}", text(&listed["webhooks"][place]["id"]));
    api.delete(&path(0)).await.expect(200);
    api.patch(&path(1), json!({"url": "https://new.example/"})).await.expect(200);
    api.patch(&path(2), json!({"url": "https://shop.example/token?t=fresh"})).await.expect(200);
    api.patch(&path(3), json!({"events": ["pix.payout.failed"]})).await.expect(200);

    let report = import().await.failure();
    assert_eq!(report.matches("has since been deleted or changed").count(), 4, "{report}");
    assert_has(&report, "because 4 rows are bad");
    assert_eq!(node.db.count("webhooks").await, 6);

    let file = "account_id,url,events,dialect,chave\n7,https://shop.example/pix,bacen.pix,bacen,old@shop.example\n";
    let import = async || node.db.pixhook(&["import", "-"]).stdin(file).run().await;
    import().await.success();
    let id = text(&api.get(WEBHOOKS).await.expect(200)["webhooks"][5]["id"]);
    api.patch(&format!("{WEBHOOKS}/{id}"), json!({"chave": "new@shop.example"})).await.expect(200);
    assert_has(&import().await.failure(), "has since been deleted or changed");
}
