//! What people do never holds up the recording of outcomes.

use serde_json::json;

use super::*;

#[tokio::test]
async fn replaying_a_list_never_locks_a_delivery_in_flight() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let webhook = node.merchant().await.webhook(NOWHERE).await;
    seed(&node.db, &webhook, 0..998, "failed", "'attempts_exhausted'").await;
    seed(&node.db, &webhook, 998..1_000, "pending", "NULL").await;
    let in_flight = seeded_id(999);
    node.db
        .execute(&format!("UPDATE delivery_queue SET lease = 1, held = false WHERE delivery_id = '{in_flight}'"))
        .await;

    let ids: Vec<String> = (0..1_000).map(seeded_id).collect();
    let replay = node.db.pixhook(&["replay", "--file", "-", "--yes", "--json"]).stdin(ids.join("\n"));
    let report = replay.run().await.json();
    assert_eq!((report["replayed"].as_array().unwrap().len(), &report["in_flight"]), (999, &json!([in_flight])));

    // A row's `xmax` names the last transaction that locked it, and `cmin` the statement that wrote it.
    assert_eq!(node.db.count("delivery_queue WHERE lease IS NOT NULL AND xmax = '0'").await, 1);
    let entries = "audit_log WHERE action = 'delivery.replay'";
    assert_eq!(node.db.count(entries).await, 999);
    assert_eq!(node.db.count(&format!("(SELECT DISTINCT cmin::text FROM {entries}) statements")).await, 1);
}

#[tokio::test]
async fn a_cancellation_holds_no_row_while_it_waits_for_another() {
    let node = Node::with(&[NEVER_SENDS]).await;
    seed(&node.db, &node.merchant().await.webhook(NOWHERE).await, 0..20, "pending", "NULL").await;
    let mut lock = node.db.pool.begin().await.unwrap();
    let last = "SELECT FROM delivery_queue ORDER BY delivery_id DESC LIMIT 1 FOR UPDATE";
    sqlx::raw_sql(last).execute(&mut *lock).await.unwrap();

    let cancelling = tokio::spawn(node.admin().post("/api/admin/cancellations", json!({"all": true})).into_future());
    node.db.wait_for_count("webhook_deliveries WHERE reason = 'cancelled'", 19).await;
    lock.rollback().await.unwrap();
    assert_eq!(cancelling.await.unwrap().expect(200)["cancelled"], 20);
    assert_eq!(audit(&node, "deliveries.cancel").await[0]["details"]["cancelled"], 20);
}
