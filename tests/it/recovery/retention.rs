//! What is old goes, whole, and nothing else does.

use serde_json::json;
use sqlx::{Postgres, Transaction};

use super::*;

const KEEPS_NOTHING: [(&str, &str); 2] = [("PIXHOOK_ROLE", "worker"), ("PIXHOOK_RETENTION", "1s")];

/// Makes each insert into `table` wait until the transaction that is returned ends.
async fn stall_inserts(db: &Database, table: &str) -> Transaction<'static, Postgres> {
    db.execute(&format!(
        "CREATE FUNCTION stall_{table}() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END $$;
         CREATE TRIGGER stall BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION stall_{table}()"
    ))
    .await;
    db.pool.begin_with("BEGIN; SELECT pg_advisory_xact_lock(1)").await.unwrap()
}

async fn wait_for_stalled(db: &Database, count: i64) {
    db.wait_for_count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'", count).await;
}

#[tokio::test]
async fn an_event_goes_once_all_its_deliveries_are_long_finished() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h"), ("PIXHOOK_RETENTION", "1h")]).await;
    let (merchant, unfinished, no_webhook) = (node.merchant().await, node.merchant().await, node.merchant().await);
    let (receiver, failing) = (Receiver::start().await, Receiver::answering(Answer::Status(500)).await);
    merchant.webhook(&receiver.url()).await;
    unfinished.webhook(&receiver.url()).await;
    unfinished.webhook(&failing.url()).await;

    let kept = node.publish_event(paid_event(unfinished.account_id)).await;
    let lately_finished = node.publish(merchant.account_id).await;
    let mut keyed = paid_event(merchant.account_id);
    keyed["idempotency_key"] = json!("ledger-1");
    node.publish_event(keyed.clone()).await;
    // More than one step of a sweep.
    let batch = json!({"events": vec![paid_event(no_webhook.account_id); 600]});
    node.publisher().post("/api/internal/events/batch", batch).await.expect(200);
    node.db.wait_for_count("delivery_attempts", 4).await;

    let first_page = async || merchant.api.get("/api/external/events?limit=1").await.expect(200);
    let page =
        eventually("the feed", async || Some(first_page().await).filter(|page| page["events"] != json!([]))).await;
    let behind = format!("/api/external/events?cursor={}", text(&page["next_cursor"]));
    let idle = node.merchant().await;
    let idle_cursor = text(&idle.api.get("/api/external/events").await.expect(200)["next_cursor"]);
    node.db
        .execute(&format!(
            "UPDATE webhook_deliveries SET finished_at = now() + interval '1 hour' WHERE id = '{lately_finished}';
             INSERT INTO minute_counts VALUES (now() - interval '10 days', 'old', 1), (now() - interval '7 days', 'recent', 1);
             INSERT INTO idempotent_replies (client_id, path, key, reply, created_at)
             VALUES ('c', '/', 'old', '', now() - interval '25 hours'), ('c', '/', 'recent', '', now() - interval '23 hours')"
        ))
        .await;

    command(&node.db, "retention set 1s --yes").await;
    let mut forgetful = node.db.node(&[]).await;
    node.db.wait_for_count("events", 2).await;
    let on_forgetful = forgetful.anonymous().with_key(&idle.client_id, &idle.client_secret);
    let idle_feed = format!("/api/external/events?cursor={idle_cursor}");
    until("the cursor to be too old", async || on_forgetful.get(&idle_feed).await.status == 410).await;
    node.db.wait_for_count("minute_counts WHERE measure = 'old'", 0).await;
    node.db.wait_for_count("idempotent_replies", 1).await;
    forgetful.stop().await;

    for id in kept.iter().chain([&lately_finished]) {
        assert_eq!(node.delivery(id).await["attempt_count"], 1);
    }
    assert_eq!((node.db.count("webhook_deliveries").await, node.db.count("delivery_attempts").await), (3, 3));
    assert_eq!(node.db.count("minute_counts WHERE measure = 'recent'").await, 1);
    assert_eq!(node.db.value::<Vec<String>>("SELECT array_agg(key) FROM idempotent_replies").await, ["recent"]);
    assert_eq!(audit(&node, "webhook.create").await.len(), 3);

    // This cursor is young, but an event that it had yet to give is gone. A fresh start works.
    assert_eq!(merchant.api.get(&behind).await.expect(410)["worked"], false);
    let fresh = text(&first_page().await["next_cursor"]);
    merchant.api.get(&format!("/api/external/events?cursor={fresh}")).await.expect(200);
    assert_eq!(node.publish_event(keyed).await.len(), 1);
}

#[tokio::test]
async fn a_replay_and_retention_never_both_win() {
    let api = Node::with(&[NEVER_SENDS, KEEPS_NOTHING[1]]).await;
    let (merchant, receiver) = (api.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let (id, _bystander) = (api.publish(merchant.account_id).await, api.publish(merchant.account_id).await);
    api.admin().post("/api/admin/cancellations", json!({"all": true})).await.expect(200);
    let replay =
        || tokio::spawn(api.admin().post(&format!("/api/admin/deliveries/{id}/replay"), json!({})).into_future());

    // The replay is first, and has not committed when retention comes by.
    let stall = stall_inserts(&api.db, "audit_log").await;
    let replaying = replay();
    wait_for_stalled(&api.db, 1).await;
    let mut worker = api.db.node(&KEEPS_NOTHING).await;
    api.db.wait_for_count("events", 1).await;
    worker.stop().await;
    stall.rollback().await.unwrap();
    replaying.await.unwrap().expect(202);

    // Then it is delivered, and retention is first.
    let stall = stall_inserts(&api.db, "feed_floors").await;
    let _worker = api.db.node(&KEEPS_NOTHING).await;
    receiver.wait_for_delivery(&id).await;
    wait_for_stalled(&api.db, 1).await;
    let replaying = replay();
    wait_for_stalled(&api.db, 2).await;
    stall.rollback().await.unwrap();
    replaying.await.unwrap().expect(404);
    for table in ["events", "webhook_deliveries", "delivery_queue", "delivery_attempts"] {
        assert_eq!(api.db.count(table).await, 0, "{table}");
    }
}

#[tokio::test]
async fn events_with_very_many_attempts_are_removed_a_few_at_a_time() {
    let api = Node::with(&[NEVER_SENDS]).await;
    seed(&api.db, &api.merchant().await.webhook(NOWHERE).await, 0..40, "delivered", "NULL").await;
    api.db
        .execute(
            "INSERT INTO delivery_attempts (delivery_id, started_at, duration_ms)
             SELECT id, inserted_at + n * interval '1 minute', 0 FROM webhook_deliveries, generate_series(1, 1440) n;
             CREATE TABLE removals (events bigint);
             CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
                 $$ BEGIN INSERT INTO removals SELECT count(*) FROM gone HAVING count(*) > 0; RETURN NULL; END $$;
             CREATE TRIGGER note AFTER DELETE ON events REFERENCING OLD TABLE AS gone EXECUTE FUNCTION note();
             UPDATE webhook_deliveries SET finished_at = inserted_at",
        )
        .await;
    let _node = api.db.node(&[("PIXHOOK_RETENTION", "1s")]).await;
    api.db.wait_for_count("events", 0).await;
    assert_eq!(api.db.value::<Vec<i64>>("SELECT array_agg(events ORDER BY events) FROM removals").await, [5, 35]);
}
