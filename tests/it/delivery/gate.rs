use std::time::Duration;

use super::*;

#[tokio::test]
async fn two_hundred_hanging_endpoints_hold_few_sockets_and_delay_nobody() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "1h")]).await;
    let (hanging, healthy) = (Receiver::answering(Answer::Hold).await, Receiver::start().await);
    for _ in 0..4 {
        let merchant = node.merchant().await;
        for _ in 0..50 {
            merchant.webhook_with(&hanging.url(), json!({"max_concurrency": 3})).await;
        }
        node.publish_many(paid_event(merchant.account_id), 10).await;
    }
    hanging.wait_for(600).await;

    let merchant = node.merchant().await;
    merchant.webhook(&healthy.url()).await;
    let id = node.publish(merchant.account_id).await;
    node.wait_for_status(&id, "delivered").await;
    assert_eq!((hanging.requests().len(), node.db.count("delivery_queue WHERE held").await), (600, 1_400));
}

#[tokio::test]
async fn a_cap_starts_at_eight_grows_with_answers_and_shrinks_on_time_outs() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "1h"), ("PIXHOOK_FYPAY_TIMEOUT", "500ms")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Hold).await);
    merchant.webhook(&receiver.url()).await;
    node.publish_many(paid_event(merchant.account_id), 100).await;

    let mut arrived = 0;
    for cap in [8, 16, 32] {
        arrived += cap;
        receiver.wait_for(arrived).await;
        node.db.wait_for_count("delivery_queue WHERE lease IS NOT NULL", cap as i64).await;
        assert_eq!(node.db.count("delivery_queue WHERE held").await, 100 - arrived as i64);
        receiver.release(500);
    }

    let silent = Receiver::answering(Answer::Hold).await;
    let webhook = merchant.webhook_with(&silent.url(), json!({"dialect": "fypay", "events": ["MedCreated"]})).await;
    let event = json!({"account_id": merchant.account_id, "event_type": "MedCreated", "payload": {"medId": "m"}});
    node.publisher().post("/api/internal/events/batch", json!({"events": vec![event; 200]})).await.expect(200);
    silent.wait_for(10).await;
    let leased = format!("delivery_queue WHERE lease IS NOT NULL AND webhook_id = '{}'", webhook.id);
    node.db.wait_for_count(&leased, 2).await;
}

#[tokio::test]
async fn a_burst_to_a_slow_endpoint_all_arrives_and_none_expires() {
    let node = Node::with(&[("PIXHOOK_OWEM_EXPIRE_AFTER", "100ms")]).await;
    let (merchant, receiver) =
        (node.merchant().await, Receiver::answering(Answer::Slow(Duration::from_millis(200), 200)).await);
    merchant.webhook(&receiver.url()).await;
    let ids = node.publish_many(paid_event(merchant.account_id), 1_000).await;
    assert_each_arrives_once(&node.db, &receiver, &ids).await;
}

#[tokio::test]
async fn the_cost_of_claiming_does_not_grow_with_a_dead_endpoints_backlog() {
    let mut node = Node::start().await;
    let (dead, healthy, receiver) = (node.merchant().await, node.merchant().await, Receiver::start().await);
    let paused = dead.webhook_with(&receiver.url(), json!({"is_active": false})).await;
    let webhook = healthy.webhook_with(&receiver.url(), json!({"is_active": false})).await;
    let backlog = format!(
        "INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, held)
         SELECT gen_random_uuid(), '{}', now() - interval '1 hour', true FROM generate_series(1, 50000)",
        paused.id
    );
    // A look at the queue would also read, and pass over, rows that are not yet committed.
    node.stop().await;
    node.db.execute(&backlog).await;
    let mut node = node.db.node(&[]).await;
    let healthy = Merchant::of(&node, healthy.account_id).await;

    let ids = node.publish_many(paid_event(healthy.account_id), 100).await;
    change(&healthy, &webhook, json!({"is_active": true})).await;
    receiver.wait_for(ids.len()).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 100).await;

    // A connection reports what it has read when it ends.
    node.stop().await;
    node.db
        .wait_for_count("pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pixhook %'", 0)
        .await;
    let rows_read = "SELECT (seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = tables.relid))::bigint
                     FROM pg_stat_user_tables tables WHERE relname = 'delivery_queue'";
    let rows_read: i64 = node.db.value(rows_read).await;
    assert!((100..25_000).contains(&rows_read), "{rows_read}");
}
