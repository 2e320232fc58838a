//! An erasure is a durable job, and is refused where it could not keep its word.

use serde_json::json;

use super::erasure::ERASURES;
use super::*;

#[tokio::test]
async fn an_erasure_outlives_its_node_and_covers_what_was_stored_before_it() {
    // The lock below would stall the feeds of the other tests on a shared server.
    let api = Database::on_own_server(&[]).await.node(&[NEVER_SENDS]).await;
    let (db, merchant) = (&api.db, api.merchant().await);
    seed(db, &merchant.webhook_with(NOWHERE, json!({"is_active": false})).await, 0..2_400, "pending", "NULL").await;
    db.execute(&format!(r#"UPDATE events SET payload = '{{"cpf": "{CPF}"}}' WHERE external_id ~ '[02468]$'"#)).await;
    let started = api.admin().post(ERASURES, json!({"containing": CPF, "now": true})).await.expect(202);
    assert_eq!(json!([started["state"], started["matched"]]), json!(["running", 1_200]));
    api.publish_event(payer_event(merchant.account_id, CPF, "later")).await;

    // This stops the job in its second page, after the mark and before the payloads go.
    let mut blocker = db.pool.begin().await.unwrap();
    let lock = "SELECT FROM events WHERE id = (SELECT id FROM events ORDER BY id OFFSET 1200 LIMIT 1) FOR UPDATE";
    sqlx::query(lock).execute(&mut *blocker).await.unwrap();
    let mut doomed = db.node(&[]).await;
    db.wait_for_count("jobs WHERE kind = 'erasure' AND waiting_for LIKE '%lock timeout%'", 1).await;
    doomed.kill().await;
    blocker.rollback().await.unwrap();
    assert_eq!(db.count("events WHERE external_id IS NULL").await, 500);

    let _both = (db.node(&[]).await, db.node(&[]).await);
    let done = wait_for_erasure(&api, &started).await;
    assert_eq!(json!([done["erased"], done["searched"], done["waiting_for"]]), json!([1_200, 2_400, null]));
    assert_eq!(db.count("webhook_deliveries WHERE reason = 'erased'").await, 1_200);
    assert_eq!(db.count("delivery_queue").await, 1_201);
    let left = format!("SELECT array_agg(external_id) FROM events WHERE position('{CPF}' IN payload) > 0");
    assert_eq!(db.value::<Vec<String>>(&left).await, ["order-later"]);
}

#[tokio::test]
async fn a_whole_account_is_erased_page_by_page_although_its_payloads_are_large() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let (leaving, staying) = (node.merchant().await, node.merchant().await);
    seed(&node.db, &leaving.webhook(NOWHERE).await, 0..1_100, "delivered", "NULL").await;
    seed(&node.db, &staying.webhook(NOWHERE).await, 1_100..1_110, "delivered", "NULL").await;
    let enlarge = "UPDATE events SET payload = json_build_object('note', repeat('x', 250000))::text::bytea
                   WHERE id IN (SELECT id FROM events ORDER BY id LIMIT 40)";
    node.db.execute(enlarge).await;

    let done = command(&node.db, &format!("erase --account {} --yes", leaving.account_id)).await;
    assert_eq!(json!([done["state"], done["erased"], done["searched"]]), json!(["done", 1_100, 1_100]));
    assert_eq!(node.db.count("events WHERE external_id IS NOT NULL OR payload <> '{}'").await, 10);
}

#[tokio::test]
async fn the_text_is_sealed_while_the_job_waits_and_follows_a_new_master_key() {
    let mut api = Node::with(&[NEVER_SENDS]).await;
    let account_id = api.account().await;
    api.publish_event(payer_event(account_id, CPF, "erased")).await;
    let (db, unknown) = (api.db.clone(), "Maria Ninguém");
    let mut ids = vec![];
    for containing in [CPF, unknown] {
        let started = api.admin().post(ERASURES, json!({"containing": containing})).await;
        assert!(!started.text.contains(containing));
        ids.push(text(&started.expect(202)["id"]));
    }
    assert!(!holds(&dump_of(&db).await, unknown) && !api.logs().contains(unknown));
    api.stop().await;

    let new_key = "ab".repeat(32);
    let both = [("PIXHOOK_MASTER_KEY", new_key.as_str()), ("PIXHOOK_MASTER_KEY_PREVIOUS", MASTER_KEY)];
    assert_eq!(db.pixhook(&["rekey", "--json"]).settings(&both).run().await.json()["resealed"]["erasures"], 2);
    let follow = db.pixhook(&["erasure", "show", &ids[0], "--wait", "--json"]).settings(&both[..1]);
    assert_eq!(follow.run().await.json()["erased"], 1);
}

#[tokio::test]
async fn a_doubtful_request_erases_nothing() {
    let node = Node::start().await;
    let account_id = node.account().await;
    node.publish_event(payer_event(account_id, CPF, "kept")).await;
    for (body, field) in [
        (json!({}), "containing"),
        (json!({"dry_run": true}), "containing"),
        (json!({"since": "1h", "now": true}), "containing"),
        (json!({"containing": "-- .. --"}), "containing"),
        (json!({"containing": CPF, "now": "yes"}), "now"),
        (json!({"containing": "ãããããã7"}), "containing"),
        (json!({"containing": "123456   "}), "containing"),
        (json!({"containing": CPF.repeat(30)}), "containing"),
        (json!({"account_id": account_id, "containing": null}), "containing"),
        (json!({"account_id": account_id, "contains": CPF}), "contains"),
        (json!({"account_id": account_id, "event_id": CPF}), "event_id"),
        (json!({"account_id": account_id, "dry_run": "yes"}), "dry_run"),
    ] {
        let refused = node.admin().post(ERASURES, body.clone()).await;
        assert!(refused.expect(400)["errors"][field].is_array() && !refused.text.contains(CPF), "{body}");
    }
    let request = json!({"containing": CPF});
    node.admin().post(&format!("{ERASURES}?dry_run=true"), request.clone()).await.expect(400);
    node.admin().post(ERASURES, json!({"containing": CPF, "account_id": 99})).await.expect(404);
    node.viewer().post(ERASURES, request.clone()).await.expect(403);
    node.viewer().get(&format!("{ERASURES}/{}", seeded_id(0))).await.expect(404);
    assert!(node.db.pixhook(&["erase", "--yes"]).run().await.failure().contains("--containing"));

    assert_eq!(node.viewer().get(ERASURES).await.expect(200)["erasures"], json!([]));
    assert_eq!(node.db.count("events WHERE payload = '{}'").await, 0);
}
