//! Why a delivery is held, and which webhooks are behind.

use std::time::Duration;

use serde_json::json;

use super::notices::SECRET;
use super::*;

async fn held_for(node: &Node, id: &str, reason: &str) -> Value {
    let ask = async || Some(node.delivery(id).await).filter(|delivery| delivery["held_reason"] == reason);
    let delivery = eventually(&format!("a delivery held for {reason}"), ask).await;
    assert_eq!(delivery["held"], true);
    delivery
}

async fn set_active(node: &Node, path: &str, is_active: bool) {
    node.admin().patch(&format!("/api/admin/{path}"), json!({"is_active": is_active})).await.expect(200);
}

async fn overview(node: &Node) -> Value {
    node.viewer().get("/api/admin/overview").await.expect(200)
}

async fn listed(node: &Node, query: &str) -> Vec<String> {
    let page = node.viewer().get(&format!("/api/admin/webhooks?{query}")).await.expect(200);
    page["webhooks"].as_array().unwrap().iter().map(|webhook| text(&webhook["id"])).collect()
}

/// Makes a webhook whose one slot is taken, and whose two other deliveries have been held for `seconds`.
async fn fall_behind(node: &Node, receiver: &Receiver, seconds: u32) -> String {
    let merchant = node.merchant().await;
    let id = merchant.webhook_with(&receiver.url(), json!({"max_concurrency": 1})).await.id;
    node.publish_many(paid_event(merchant.account_id), 3).await;
    let held = format!("held AND webhook_id = '{id}'");
    node.db.wait_for_count(&format!("delivery_queue WHERE {held}"), 2).await;
    node.db.execute(&format!("UPDATE delivery_queue SET due_at = now() - interval '{seconds}s' WHERE {held}")).await;
    id
}

#[tokio::test]
async fn a_held_delivery_names_the_cap_or_the_widest_pause() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Hold).await);
    let webhook = merchant.webhook_with(&receiver.url(), json!({"max_concurrency": 1, "rate_limit": 100})).await;
    let first = node.publish(merchant.account_id).await;
    receiver.wait_for(1).await;
    let second = node.publish(merchant.account_id).await;
    held_for(&node, &second, "concurrency").await;
    assert_eq!(node.delivery(&first).await["held_reason"], Value::Null);

    set_active(&node, &format!("accounts/{}/webhooks/{}", merchant.account_id, webhook.id), false).await;
    held_for(&node, &second, "webhook_paused").await;
    set_active(&node, &format!("accounts/{}", merchant.account_id), false).await;
    held_for(&node, &second, "account_inactive").await;
    node.admin().post("/api/admin/pause", json!({})).await.expect(200);
    held_for(&node, &second, "sending_paused").await;
}

#[tokio::test]
async fn a_held_delivery_names_the_rate_limit_or_the_rest_with_its_end() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook_with(&receiver.url(), json!({"rate_limit": 1})).await;
    let last = node.publish_many(paid_event(merchant.account_id), 100).await.pop().unwrap();
    receiver.wait_for(1).await;
    assert_eq!(held_for(&node, &last, "rate_limit").await["held_until"], Value::Null);

    receiver.answer(Answer::with(429, &[("Retry-After", "60")], ""));
    let until = text(&held_for(&node, &last, "too_many_requests").await["held_until"]);
    assert_eq!(node.db.count(&format!("webhook_rests WHERE ends_at >= '{until}' AND '{until}' > now()")).await, 1);
}

#[tokio::test]
async fn a_delivery_in_line_is_held_and_names_the_one_before_it() {
    let mut node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Status(500)).await);
    merchant.webhook_with(&receiver.url(), json!({"ordered": true})).await;
    let mut event = paid_event(merchant.account_id);
    event["ordering_key"] = json!("payout-1");
    let ids = node.publish_many(event, 3).await;
    node.wait_for_attempts(&ids[0], 1).await;
    node.db.wait_for_count("delivery_queue WHERE blocked", 2).await;

    let last = held_for(&node, &ids[2], "ordering").await;
    assert_eq!((&last["held_behind"], &last["next_attempt_at"]), (&json!(ids[1]), &Value::Null));
    let backlog = &overview(&node).await["backlog"];
    assert_eq!((&backlog["pending"], &backlog["held"]), (&json!(3), &json!(2)));
    let shown = node.db.pixhook(&["delivery", "show", &ids[1]]).run().await.success();
    assert!(shown.contains(&format!("held behind delivery {}", ids[0])), "{shown}");

    // A delivery that no claim has blocked yet gives the same answer.
    node.stop().await;
    let api = node.db.node(&[NEVER_SENDS]).await;
    node.db.execute("UPDATE delivery_queue SET blocked = false, held = true, due_at = now() WHERE blocked").await;
    assert_eq!(held_for(&api, &ids[1], "ordering").await["held_behind"], ids[0]);
}

#[tokio::test]
async fn at_default_settings_the_webhooks_that_are_behind_are_listed_worst_first() {
    let (node, receiver) = (Node::start().await, Receiver::answering(Answer::Hold).await);
    let worst = fall_behind(&node, &receiver, 600).await;
    let slow = fall_behind(&node, &receiver, 90).await;
    let paused = fall_behind(&node, &receiver, 900).await;
    node.db.wait_for_count("webhook_health WHERE behind_since IS NOT NULL", 3).await;
    let account_id: i64 = node.db.value(&format!("SELECT account_id FROM webhooks WHERE id = '{paused}'")).await;
    set_active(&node, &format!("accounts/{account_id}/webhooks/{paused}"), false).await;
    assert_eq!(listed(&node, "behind=true").await, [&worst[..], &slow]);
    assert_eq!(listed(&node, "behind=true&limit=1").await, [&worst[..]]);
    assert_eq!(listed(&node, "behind=false").await, [&paused[..]]);
    node.viewer().get("/api/admin/webhooks?behind=true&cursor=AAAAAAAAAAAAAAAAAAAAAA").await.expect(400);

    node.db.wait_for_count("webhook_health WHERE behind_since IS NOT NULL", 2).await;
    let overview = overview(&node).await;
    assert_eq!(overview["webhooks_behind"], 2);
    assert!((90.0..600.0).contains(&overview["behind"][1]["oldest_held_seconds"].as_f64().unwrap()));
    for command in [&["status"][..], &["webhook", "list", "--behind"]] {
        let shown = node.db.pixhook(command).run().await.success();
        assert!(shown.contains(&slow) && !shown.contains(&paused), "{shown}");
    }
}

#[tokio::test]
async fn falling_behind_and_catching_up_make_one_notice_each_on_two_nodes() {
    let operator = Receiver::start().await;
    let settings = [("PIXHOOK_NOTICE_URL", &operator.url()[..]), SECRET, ("PIXHOOK_NOTICE_AFTER", "1s")];
    let node = Node::with(&settings).await;
    let receiver = Receiver::answering(Answer::Slow(Duration::from_millis(200), 200)).await;
    let merchant = node.merchant().await;
    let id = merchant.webhook_with(&receiver.url(), json!({"rate_limit": 1})).await.id;
    let _second = node.db.node(&settings).await;
    node.publish_many(paid_event(merchant.account_id), 100).await;
    node.db.wait_for_count("webhook_health WHERE timed_requests > 0", 1).await;
    let age = format!("UPDATE delivery_queue SET due_at = now() - interval '90s' WHERE held AND webhook_id = '{id}'");
    node.db.execute(&age).await;

    let data = operator.wait_for(1).await[0].json()["data"].clone();
    assert_eq!((&data["webhook_id"], &data["account_id"]), (&json!(id), &json!(merchant.account_id)));
    assert!(data["oldest_held_seconds"].as_i64().unwrap() >= 90 && data["response_ms"].as_f64().unwrap() >= 200.0);

    merchant.api.patch(&format!("/api/external/webhooks/{id}"), json!({"rate_limit": null})).await.expect(200);
    node.db.wait_for_count("webhook_health WHERE behind_since IS NOT NULL", 0).await;
    let kinds: Vec<String> = operator.wait_for(2).await.iter().map(|notice| text(&notice.json()["type"])).collect();
    assert_eq!(kinds, ["pixhook.webhook.behind", "pixhook.webhook.caught_up"]);
    assert_eq!(node.db.count("events WHERE account_id = 0").await, 2);
}
