//! No file can harm a node.

use super::*;

#[tokio::test]
async fn an_endless_expression_is_refused_and_a_stored_one_harms_no_node() {
    let node = Node::start().await;
    let endless = acme_file(&format!("{{{{ 1{} }}}}", " + 1".repeat(7_000)), "");
    let refused = node.admin().post("/api/admin/dialects", json!({"source": endless})).await.expect(400);
    assert!(refused.to_string().contains("nested"), "{refused}");

    add(&node, &acme_file("[]", "")).await;
    let (merchant, receiver) = acme_shop(&node).await;
    let store = sqlx::query("INSERT INTO dialect_versions SELECT registry_revision + 1, 'acme', $1 FROM cluster");
    store.bind(&endless).execute(&node.db.pool).await.unwrap();
    node.db.execute("UPDATE cluster SET registry_revision = registry_revision + 1").await;
    let id = publish_paid(&node, &merchant, "{}").await;
    assert_eq!(node.wait_for_status(&id, "failed").await["reason"], "bad_template");

    add(&node, &acme_file("[1]", "")).await;
    replay(&node, &id).await;
    assert_eq!(receiver.wait_for(1).await[0].text(), "[1]");
}

#[tokio::test]
async fn a_long_template_does_not_hold_up_another_account() {
    let node = Node::start().await;
    add(&node, &acme_file("{% for a in payload.list %}{% for b in payload.list %}{% endfor %}{% endfor %}[]", ""))
        .await;
    let (busy, receiver) = (node.merchant().await, Receiver::start().await);
    for _ in 0..25 {
        busy.webhook_with(&receiver.url(), json!({"dialect": "acme", "events": ["paid"]})).await;
    }
    let (other, others_receiver) = acme_shop(&node).await;

    node.publish_many(event(busy.account_id, "paid", json!({"list": vec![0; 900]})), 4).await;
    publish_paid(&node, &other, &json!({"list": vec![0; 200]}).to_string()).await;
    others_receiver.wait_for(1).await;
    assert!(receiver.requests().len() < 25, "it went behind the other account's");
    receiver.wait_for(25).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn bodies_count_against_the_nodes_memory() {
    let node = Node::start().await;
    add(&node, &acme_file("[{% for _ in payload.times %}{{ payload.text }},{% endfor %}0]", "")).await;
    let (merchant, hanging) = (node.merchant().await, Receiver::answering(Answer::Hold).await);
    for _ in 0..50 {
        merchant.webhook_with(&hanging.url(), json!({"dialect": "acme", "events": ["paid"]})).await;
    }
    let swelling = event(merchant.account_id, "paid", json!({"times": vec![0; 180], "text": "x".repeat(5_600)}));
    node.publish_many(swelling, 2).await;
    hanging.wait_for(10).await;

    let (other, receiver) = acme_shop(&node).await;
    publish_paid(&node, &other, &json!({"times": vec![0; 180], "text": "x".repeat(5_600)}).to_string()).await;
    receiver.wait_for(1).await;
    assert!(hanging.requests().len() <= 20, "{} MiB are in flight", hanging.requests().len());

    hanging.answer(Answer::Status(200));
    hanging.release(200);
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 101).await;
    assert_eq!(node.db.count("delivery_attempts").await, 101);
}
