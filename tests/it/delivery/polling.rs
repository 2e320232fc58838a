//! What it costs to look for work, and that none is overlooked.

use super::*;

/// A connection reports what it has read when it ends.
async fn stop_and_count_queue_reads(mut node: Node) -> i64 {
    node.stop().await;
    let sessions = "pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pixhook %'";
    node.db.wait_for_count(sessions, 0).await;
    let rows_read = "SELECT (seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = tables.relid))::bigint
                     FROM pg_stat_user_tables tables WHERE relname = 'delivery_queue'";
    node.db.value(rows_read).await
}

/// Adds paused webhooks, each with held deliveries. Their ids sort before any real one.
async fn add_paused_webhooks(db: &Database, webhooks: usize, deliveries_each: usize) {
    let delivery_id = id_at("now()");
    db.execute(&format!(
        "UPDATE cluster SET identity = database_identity(); -- or else a node would take it for a copy of the template
         WITH copy AS (
             INSERT INTO webhooks (id, account_id, dialect, shown_url, secrets, events, is_active)
             SELECT lpad(to_hex(number), 32, '0')::uuid, 0, 'owem', '', '', '{{}}', false FROM generate_series(1, {webhooks}) number
             RETURNING id
         )
         INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, held)
         SELECT {delivery_id}, id, now() - interval '1 hour', true FROM copy, generate_series(1, {deliveries_each})"
    ))
    .await;
}

#[tokio::test]
async fn the_cost_of_claiming_and_recording_does_not_grow_with_a_dead_endpoints_backlog() {
    let db = Database::new().await;
    // The planner then takes the queue for empty.
    db.execute("ALTER TABLE delivery_queue SET (autovacuum_enabled = off)").await;
    db.execute("VACUUM ANALYZE delivery_queue").await;
    add_paused_webhooks(&db, 1, 50_000).await;
    let node = db.node(&[]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let webhook = merchant.webhook_with(&receiver.url(), json!({"is_active": false})).await;

    node.publish_many(paid_event(merchant.account_id), 100).await;
    change(&merchant, &webhook, json!({"is_active": true})).await;
    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 100).await;

    let rows_read = stop_and_count_queue_reads(node).await;
    assert!((100..25_000).contains(&rows_read), "{rows_read}");
}

/// A walk through all these webhooks takes 25 polls. Each of the 20 steps would wait for one if news were not seen.
#[tokio::test]
async fn new_work_is_found_without_a_walk_through_every_webhook_that_waits() {
    let db = Database::new().await;
    db.execute("ALTER TABLE webhooks DISABLE TRIGGER count_change").await;
    add_paused_webhooks(&db, 5_000, 1).await;
    db.execute("ALTER TABLE webhooks ENABLE TRIGGER count_change").await;
    let (worker, api) = (db.node(&[("PIXHOOK_ROLE", "worker")]).await, db.node(&[("PIXHOOK_ROLE", "api")]).await);
    let (merchant, receiver) = (api.merchant().await, Receiver::start().await);
    let webhook = merchant.webhook(&receiver.url()).await;

    for _ in 0..10 {
        change(&merchant, &webhook, json!({"is_active": false})).await;
        let id = api.publish(merchant.account_id).await;
        db.execute(&format!("UPDATE delivery_queue SET due_at = now() - interval '1 hour' WHERE delivery_id = '{id}'"))
            .await;
        change(&merchant, &webhook, json!({"is_active": true})).await;
        api.wait_for_status(&id, "delivered").await;
        replay(&api, &id).await.expect(202);
        api.wait_for_status(&id, "delivered").await;
    }

    drop(api);
    let rows_read = stop_and_count_queue_reads(worker).await;
    assert!((5_000..20 * 5_000).contains(&rows_read), "{rows_read}");
}
