//! The overview's figures equal the tables, whatever has happened to the rows.

use serde_json::json;

use super::*;

/// Makes `count` events with a delivery each, `step` apart, the oldest of which was accepted `age` ago.
async fn seed_at(db: &Database, webhook: &Webhook, age: &str, count: u32, step: &str, status: &str) {
    let reason = match status {
        "failed" => "'attempts_exhausted'",
        "expired" => "'expiry_guard'",
        _ => "NULL",
    };
    let id = id_at("at");
    db.execute(&format!(
        "WITH seed AS MATERIALIZED (
             SELECT at, {id} AS id, {id} AS event_id, webhooks.id AS webhook_id, account_id
             FROM generate_series(0, {count} - 1) n, date_trunc('milliseconds', now() - interval '{age}' + n * interval '{step}') at, webhooks
             WHERE webhooks.id = '{}'
         ), event AS (
             INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, payload)
             SELECT event_id, account_id, 1, at, 'pix.charge.paid', '{{}}' FROM seed
         ), queued AS (
             INSERT INTO delivery_queue (delivery_id, webhook_id, due_at) SELECT id, webhook_id, now() + '1 day' FROM seed
             WHERE '{status}' = 'pending'
         )
         INSERT INTO webhook_deliveries (id, event_id, webhook_id, account_id, inserted_at, event_type)
         SELECT id, event_id, webhook_id, account_id, at, 'pix.charge.paid' FROM seed;

         UPDATE webhook_deliveries SET status = '{status}', reason = {reason}, finished_at = inserted_at
         WHERE status = 'pending' AND id NOT IN (SELECT delivery_id FROM delivery_queue)",
        webhook.id
    ))
    .await;
}

/// Compares each figure of each window with the tables, and returns the week's total.
async fn check(node: &Node, after: &str) -> Value {
    let mut total = Value::Null;
    for (window, length) in [("hour", "1 hour"), ("day", "1 day"), ("week", "7 days")] {
        let overview = node.viewer().get(&format!("/api/admin/overview?window={window}")).await.expect(200);
        total = overview["total"].clone();
        let start = text(&total["start"]);
        let is_whole = format!("SELECT now() - '{start}' - interval '{length}' BETWEEN '0s' AND '2 min'");
        assert!(node.db.value::<bool>(&is_whole).await, "the {window} starts at {start}");

        let events = node.db.count(&format!("events WHERE inserted_at >= '{start}'")).await;
        assert_eq!(total["accepted"], events, "events of the {window}, after {after}");
        let failed = format!("delivery_attempts WHERE started_at >= '{start}' AND error_kind IS NOT NULL");
        assert_eq!(total["attempts_failed"], node.db.count(&failed).await, "attempts of the {window}, after {after}");
        for status in ["delivered", "failed", "expired"] {
            let rows = format!("webhook_deliveries WHERE inserted_at >= '{start}' AND status = '{status}'");
            assert_eq!(total[status], node.db.count(&rows).await, "{status} of the {window}, after {after}");
        }
    }
    total
}

#[tokio::test]
async fn the_figures_equal_the_tables_after_cancelling_replaying_a_crash_and_retention() {
    let (api, receiver) = (Node::with(&[NEVER_SENDS]).await, Receiver::start().await);
    let (db, merchant) = (&api.db, api.merchant().await);
    let webhook = merchant.webhook(&receiver.url()).await;
    seed_at(db, &webhook, "8 days 6 hours", 400, "29 min", "delivered").await;
    seed_at(db, &webhook, "65 min", 600, "6 s", "delivered").await;
    seed_at(db, &webhook, "23 hours 58 min", 2, "1 s", "failed").await;
    seed_at(db, &webhook, "6 days 23 hours 58 min", 3, "1 s", "expired").await;
    seed_at(db, &webhook, "30 min", 1_500, "1 s", "pending").await;
    let total = check(&api, "nothing is counted yet").await;
    assert_eq!((&total["failed"], &total["expired"]), (&json!(2), &json!(3)));

    let mut sender = db.node(&[]).await;
    db.wait_for_count("count_changes", 0).await;
    check(&api, "the first count").await;

    api.admin().post("/api/admin/cancellations", json!({"all": true})).await.expect(200);
    assert_eq!(check(&api, "cancelling").await["failed"], 1_502);

    api.admin().post("/api/admin/replays", json!({"reason": "attempts_exhausted"})).await.expect(202);
    db.wait_for_count("webhook_deliveries WHERE manual_replay AND status = 'delivered'", 2).await;
    assert_eq!(check(&api, "replaying").await["failed"], 1_500);

    sender.publish_many(paid_event(merchant.account_id), 200).await;
    sender.kill().await;
    db.wait_for_count("pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pixhook sending%' AND state <> 'idle'", 0).await;
    check(&api, "a crash").await;
    // A node that was frozen may commit an event long after it gave the event its time.
    seed_at(db, &webhook, "10 min", 5, "1 s", "delivered").await;
    check(&api, "a late commit").await;

    pause(db).await;
    let _sender = db.node(&[("PIXHOOK_RETENTION", "2d")]).await;
    db.wait_for_count("events WHERE inserted_at < now() - interval '2 days'", 0).await;
    assert_eq!(check(&api, "retention").await["expired"], 0);
    db.wait_for_count("count_changes", 0).await;
    check(&api, "the changes are applied").await;
}

async fn pause(db: &Database) {
    db.pixhook(&["pause"]).run().await.success();
}

#[tokio::test]
async fn changes_that_take_several_steps_are_counted_once_by_two_nodes() {
    let api = Node::with(&[NEVER_SENDS]).await;
    api.db.execute("INSERT INTO count_changes SELECT now(), 'delivered', 1 FROM generate_series(1, 60000)").await;
    let _senders = tokio::join!(api.db.node(&[]), api.db.node(&[]));
    api.db.wait_for_count("count_changes", 0).await;
    let counted = "SELECT sum(count)::bigint FROM minute_counts WHERE measure = 'delivered'";
    assert_eq!(api.db.value::<i64>(counted).await, 60_000);
}
