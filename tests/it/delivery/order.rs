//! Ordered webhooks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

const BLOCKED: &str = "delivery_queue WHERE blocked";

struct Shop {
    node: Node,
    merchant: Merchant,
    webhook: Webhook,
    receiver: Receiver,
}

fn step(account_id: i64, key: &str, number: usize) -> Value {
    json!({"account_id": account_id, "event_type": "pix.charge.paid", "payload": {"external_id": key, "step": number}})
}

impl Shop {
    async fn open(settings: &[(&str, &str)]) -> Self {
        let node = Node::with(&[&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h,1h")], settings].concat()).await;
        let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
        let webhook = merchant.webhook_with(&receiver.url(), json!({"ordered": true})).await;
        Self { node, merchant, webhook, receiver }
    }

    async fn publish(&self, key: &str, steps: usize) -> Vec<String> {
        let events: Vec<Value> = (0..steps).map(|number| step(self.merchant.account_id, key, number)).collect();
        self.node.publish_batch(&events).await
    }

    /// Publishes three steps, of which the first fails and waits for its retry.
    async fn get_stuck(&self) -> Vec<String> {
        self.receiver.script([Answer::Status(500)]);
        let ids = self.publish("stuck", 3).await;
        self.node.wait_for_attempts(&ids[0], 1).await;
        self.node.db.wait_for_count(BLOCKED, 2).await;
        ids
    }

    async fn retry_now(&self) {
        self.node.db.execute("UPDATE delivery_queue SET due_at = now() WHERE step > 0 AND lease IS NULL").await;
    }

    /// Checks the ids of all requests, once nothing is pending.
    async fn assert_arrived(&self, expected: &[&String]) {
        self.receiver.wait_for(expected.len()).await;
        self.node.db.wait_for_count("delivery_queue", 0).await;
        assert_eq!(self.receiver.requests().iter().map(Received::delivery_id).collect::<Vec<_>>(), expected);
    }
}

#[tokio::test]
async fn each_payouts_steps_arrive_in_order_through_three_nodes_and_many_failures() {
    let db = Database::new().await;
    let delays = ["20ms"; 40].join(",");
    let settings = [("PIXHOOK_OWEM_RETRY_DELAYS", &*delays)];
    let nodes = futures_util::future::join_all((0..3).map(|_| db.node(&settings))).await;
    let (merchant, receiver) = (nodes[0].merchant().await, Receiver::start().await);
    merchant.webhook_with(&receiver.url(), json!({"ordered": true})).await;

    // A request is early if the steps before it have not all been accepted.
    let early = Arc::new(Mutex::new(Vec::new()));
    let (noted, mut accepted, mut random) = (early.clone(), HashMap::new(), StdRng::seed_from_u64(1));
    receiver.answer_by(move |request| {
        let body = request.json();
        let next: &mut u64 = accepted.entry(text(&body["external_id"])).or_default();
        if body["step"] != *next {
            noted.lock().unwrap().push(body);
        }
        if random.random_ratio(1, 3) {
            return Answer::Status(500);
        }
        *next += 1;
        Answer::Status(200)
    });
    for (number, node) in nodes.iter().enumerate() {
        let events: Vec<Value> =
            (0..1_000).map(|payout| step(merchant.account_id, &payout.to_string(), number)).collect();
        node.publish_batch(&events).await;
    }

    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 3_000).await;
    assert_eq!(*early.lock().unwrap(), Vec::<Value>::new());
}

#[tokio::test]
async fn a_stuck_payment_delays_no_other_and_its_wait_is_not_held_against_it() {
    let shop = Shop::open(&[("PIXHOOK_HOLD_LIMIT", "1h")]).await;
    shop.receiver.script([Answer::Status(500)]);
    let stuck = shop.publish("stuck", 1_000).await;
    shop.node.wait_for_attempts(&stuck[0], 1).await;

    let other = shop.publish("other", 2).await;
    shop.node.wait_for_status(&other[1], "delivered").await;
    let without_key = shop.node.publish(shop.merchant.account_id).await;
    shop.node.wait_for_status(&without_key, "delivered").await;
    assert_eq!(shop.receiver.requests().len(), 4);

    // The hold limit counts only rows that are held for their webhook's turn.
    shop.node.db.wait_for_count(BLOCKED, 999).await;
    assert_eq!(shop.node.db.count("delivery_queue WHERE held").await, 0);
}

#[tokio::test]
async fn an_explicit_key_wins_over_the_payloads() {
    let shop = Shop::open(&[]).await;
    let stuck = shop.get_stuck().await;
    let publish = async |payload_key: &str, ordering_key: Value| {
        let mut event = step(shop.merchant.account_id, payload_key, 9);
        event["ordering_key"] = ordering_key;
        shop.node.publisher().post("/api/internal/events", event).await
    };
    let behind = text(&publish("other", json!("stuck")).await.expect(202)["deliveries"][0]["id"]);
    let apart = text(&publish("stuck", json!("other")).await.expect(202)["deliveries"][0]["id"]);
    shop.node.wait_for_status(&apart, "delivered").await;
    for wrong in [json!(""), json!(7), json!("k".repeat(257))] {
        assert!(publish("other", wrong).await.expect(400)["errors"]["ordering_key"].is_array());
    }

    shop.retry_now().await;
    shop.assert_arrived(&[&stuck[0], &apart, &stuck[0], &stuck[1], &stuck[2], &behind]).await;
}

#[tokio::test]
async fn cancelling_releases_the_next_delivery_and_no_later_one() {
    let shop = Shop::open(&[]).await;
    let ids = shop.get_stuck().await;
    let cancel = async |id: &str| {
        let event_id = shop.node.delivery(id).await["event_id"].clone();
        shop.node.admin().post("/api/admin/cancellations", json!({"event_id": event_id})).await.expect(200);
    };
    cancel(&ids[1]).await;
    shop.node.db.wait_for_count(BLOCKED, 1).await;
    cancel(&ids[0]).await;
    shop.assert_arrived(&[&ids[0], &ids[2]]).await;
}

#[tokio::test]
async fn a_spent_schedule_releases_the_next_delivery() {
    let shop = Shop::open(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1ms")]).await;
    shop.receiver.script([Answer::Status(500), Answer::Status(500)]);
    let ids = shop.publish("payout", 2).await;
    shop.assert_arrived(&[&ids[0], &ids[0], &ids[1]]).await;
}

#[tokio::test]
async fn an_expiry_releases_the_next_delivery() {
    let shop = Shop::open(&[("PIXHOOK_ROLE", "api")]).await;
    let ids = shop.publish("payout", 3).await;
    let db = &shop.node.db;
    let first = format!("WHERE delivery_id = '{}'", ids[0]);
    db.execute(&format!("UPDATE delivery_queue SET due_at = now() + interval '1h', expires_at = now() {first}")).await;
    let _worker = db.node(&[]).await;
    db.wait_for_count(BLOCKED, 2).await;

    db.execute(&format!("UPDATE delivery_queue SET due_at = now() {first}")).await;
    shop.assert_arrived(&[&ids[1], &ids[2]]).await;
    assert_eq!(shop.node.delivery(&ids[0]).await["status"], "expired");
}

#[tokio::test]
async fn order_holds_through_a_crash() {
    let mut shop = Shop::open(&[]).await;
    shop.receiver.script([Answer::Hold]);
    let ids = shop.publish("payout", 3).await;
    shop.receiver.wait_for(1).await;
    shop.node.kill().await;

    shop.node = shop.node.db.node(&[]).await;
    shop.node.db.expire_leases().await;
    shop.assert_arrived(&[&ids[0], &ids[0], &ids[1], &ids[2]]).await;
}

#[tokio::test]
async fn turning_the_option_off_keeps_the_order_of_those_that_wait() {
    let shop = Shop::open(&[]).await;
    let ids = shop.get_stuck().await;
    change(&shop.merchant, &shop.webhook, json!({"ordered": false})).await;
    let unordered = shop.publish("stuck", 1).await;
    shop.node.wait_for_status(&unordered[0], "delivered").await;

    shop.retry_now().await;
    shop.assert_arrived(&[&ids[0], &unordered[0], &ids[0], &ids[1], &ids[2]]).await;
}

#[tokio::test]
async fn deleting_the_webhook_strands_nothing() {
    let shop = Shop::open(&[]).await;
    let ids = shop.get_stuck().await;
    shop.merchant.api.delete(&format!("/api/external/webhooks/{}", shop.webhook.id)).await.expect(200);
    shop.assert_arrived(&[&ids[0]]).await;
    assert_eq!(shop.node.db.count("webhook_deliveries WHERE reason = 'webhook_deleted'").await, 3);
}

#[tokio::test]
async fn a_pending_delivery_that_is_replayed_keeps_its_place() {
    let shop = Shop::open(&[]).await;
    let ids = shop.get_stuck().await;
    replay(&shop.node, &ids[2]).await.expect(202);
    shop.node.db.wait_for_count(BLOCKED, 2).await;
    replay(&shop.node, &ids[0]).await.expect(202);
    shop.assert_arrived(&[&ids[0], &ids[0], &ids[1], &ids[2]]).await;
}

#[tokio::test]
async fn a_replayed_delivery_waits_for_a_later_one_that_is_in_flight() {
    let shop = Shop::open(&[]).await;
    shop.receiver.script([Answer::Status(200), Answer::Hold]);
    let ids = shop.publish("payout", 3).await;
    shop.receiver.wait_for(2).await;
    replay(&shop.node, &ids[0]).await.expect(202);
    let other = shop.publish("other", 1).await;
    shop.node.wait_for_status(&other[0], "delivered").await;
    assert_eq!(shop.receiver.requests().len(), 3);

    shop.receiver.release(200);
    shop.assert_arrived(&[&ids[0], &ids[1], &other[0], &ids[0], &ids[2]]).await;
}

#[tokio::test]
async fn a_bulk_replay_sends_each_keys_deliveries_oldest_first_even_if_they_were_not_ordered() {
    let shop = Shop::open(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1ms")]).await;
    change(&shop.merchant, &shop.webhook, json!({"ordered": false})).await;
    shop.receiver.answer(Answer::Status(500));
    let ids = shop.publish("payout", 10).await;
    shop.node.db.wait_for_count("webhook_deliveries WHERE status = 'failed'", 10).await;

    let recovered = Receiver::start().await;
    recovered.script([Answer::Status(500)]);
    change(&shop.merchant, &shop.webhook, json!({"ordered": true, "url": recovered.url()})).await;
    shop.merchant.api.post("/api/external/replays", json!({"since": "1h"})).await.expect(202);

    let expected: Vec<&String> = ids[..1].iter().chain(&ids).collect();
    Shop { receiver: recovered, ..shop }.assert_arrived(&expected).await;
}

#[tokio::test]
async fn a_lock_on_a_blocked_delivery_delays_no_other_outcome() {
    let shop = Shop::open(&[]).await;
    shop.receiver.script([Answer::Hold]);
    let ids = shop.publish("payout", 2).await;
    shop.receiver.wait_for(1).await;
    shop.node.db.wait_for_count(BLOCKED, 1).await;
    let mut lock = shop.node.db.pool.begin().await.unwrap();
    sqlx::query("SELECT FROM delivery_queue WHERE blocked FOR UPDATE").execute(&mut *lock).await.unwrap();

    shop.receiver.release(200);
    let other = shop.publish("other", 1).await;
    shop.node.wait_for_status(&other[0], "delivered").await;
    lock.rollback().await.unwrap();
    shop.assert_arrived(&[&ids[0], &other[0], &ids[1]]).await;
}

#[tokio::test]
async fn a_long_line_that_built_up_in_a_pause_is_passed_a_little_at_a_time() {
    let shop = Shop::open(&[]).await;
    change(&shop.merchant, &shop.webhook, json!({"is_active": false})).await;
    shop.receiver.script([Answer::Status(500)]);
    for _ in 0..4 {
        shop.publish("stuck", 1_000).await;
    }
    let behind_them = shop.publish("other", 1).await;
    change(&shop.merchant, &shop.webhook, json!({"is_active": true})).await;

    shop.node.wait_for_status(&behind_them[0], "delivered").await;
    shop.node.db.wait_for_count(BLOCKED, 3_999).await;
    assert_eq!(shop.receiver.requests().len(), 2);
}

#[tokio::test]
async fn another_key_does_not_wait_until_a_stuck_ones_backlog_is_blocked() {
    let shop = Shop::open(&[]).await;
    let db = &shop.node.db;
    shop.receiver.answer(Answer::Hold);
    db.pixhook(&["pause"]).run().await.success();
    for _ in 0..3 {
        shop.publish("stuck", 1_000).await;
    }
    let other = shop.publish("other", 1).await;
    // From now on no delivery can be blocked, so the head of the queue never clears.
    db.execute(
        "CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
         CREATE TRIGGER never_blocked BEFORE UPDATE ON delivery_queue FOR EACH ROW WHEN (NEW.blocked) EXECUTE FUNCTION skip()",
    )
    .await;
    db.pixhook(&["resume"]).run().await.success();

    shop.receiver.wait_for_delivery(&other[0]).await;
    assert_eq!(db.count("delivery_queue WHERE lease IS NOT NULL").await, 2);
}
