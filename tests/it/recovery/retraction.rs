//! Cancelled deliveries stay cancelled, and retracted events are gone for merchants.

use serde_json::{Value, json};

use super::*;

const CANCELLATIONS: &str = "/api/admin/cancellations";

/// Reads the feed from `cursor` until it has `expected` events, and returns the page.
pub(super) async fn feed(merchant: &Merchant, cursor: Option<&Value>, expected: usize) -> Value {
    let query = cursor.map(|cursor| format!("?cursor={}", text(cursor))).unwrap_or_default();
    let read = async || {
        let page = merchant.api.get(&format!("/api/external/events{query}")).await.expect(200);
        (page["events"].as_array().unwrap().len() >= expected).then_some(page)
    };
    eventually("the feed", read).await
}

#[tokio::test]
async fn only_an_operator_who_names_a_cancelled_delivery_has_it_sent() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    command(&node.db, "pause").await;
    let ids = node.publish_many(paid_event(merchant.account_id), 3).await;
    command(&node.db, "cancel --all --yes").await;
    command(&node.db, "resume").await;

    let bulk = merchant.api.post("/api/external/replays", json!({"since": "12h"})).await.expect(202);
    assert_eq!(json!([bulk["matched"], bulk["cancelled"], bulk["state"]]), json!([0, 3, "done"]));
    assert_eq!(command(&node.db, "replay --since 12h --yes").await["matched"], 0);
    let by_id = merchant.api.post(&format!("/api/external/deliveries/{}/replay", ids[0]), json!({})).await;
    assert!(text(&by_id.expect(409)["detail"]).contains("only an operator"));
    assert_eq!(node.db.count("webhook_deliveries WHERE manual_replay").await, 0);

    node.admin().post(&format!("/api/admin/deliveries/{}/replay", ids[0]), json!({})).await.expect(202);
    command(&node.db, &format!("replay {} --account {}", ids[1], merchant.account_id)).await;
    assert_eq!(command(&node.db, "replay --reason cancelled --yes").await["replayed"], 1);
    receiver.wait_for(3).await;
    assert_eq!(delivery_ids(&receiver.requests()), sorted(ids));
}

#[tokio::test]
async fn a_retracted_event_leaves_the_feed_and_no_merchant_can_replay_it() {
    let node = Node::with(&[NO_RETRIES]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let account_id = merchant.account_id;
    let true_one = node.publish(account_id).await;
    let true_event = node.wait_for_status(&true_one, "delivered").await["event_id"].clone();
    let since: String = node.db.value("SELECT to_json(clock_timestamp() + '1 ms') #>> '{}'").await;
    until("that time to pass", async || {
        node.db.value(&format!("SELECT now() > '{since}'::timestamptz + '50 ms'")).await
    })
    .await;

    let delivered = node.publish(account_id).await;
    node.wait_for_status(&delivered, "delivered").await;
    let at_a_false_event = feed(&merchant, None, 2).await["next_cursor"].clone();
    receiver.script([Answer::Status(500)]);
    let failed = node.publish(account_id).await;
    node.wait_for_status(&failed, "failed").await;
    command(&node.db, "pause").await;
    let pending = node.publish(account_id).await;
    let unsubscribed = json!({"account_id": account_id, "event_type": "pix.charge.created", "payload": {}});
    assert!(node.publish_event(unsubscribed).await.is_empty());

    let totals = |it: &Value| {
        json!(["matched", "cancelled", "matched_events", "retracted", "already_delivered"].map(|name| &it[name]))
    };
    let dry_run = json!({"since": since, "retract": true, "dry_run": true});
    assert_eq!(totals(&node.admin().post(CANCELLATIONS, dry_run).await.expect(200)), json!([1, 0, 4, 0, 1]));
    assert_eq!(node.db.count("withdrawn_events").await, 0);
    let retracted = command(&node.db, &format!("cancel --retract --since {since} --yes")).await;
    assert_eq!(totals(&retracted), json!([1, 1, 4, 4, 1]));
    command(&node.db, "resume").await;

    let to_be_told = command(&node.db, "delivery list --retracted --status delivered").await;
    assert_eq!(each(&to_be_told["deliveries"], "id"), [delivered.as_str()]);
    let details = &audit(&node, "events.retract").await[0]["details"];
    assert_eq!(json!([details["retracted"], details["cancelled"]]), json!([4, 1]));

    for id in [&delivered, &failed, &pending] {
        merchant.api.post(&format!("/api/external/deliveries/{id}/replay"), json!({})).await.expect(409);
        assert_eq!(merchant.api.get(&format!("/api/external/deliveries/{id}")).await.expect(200)["retracted"], true);
    }
    let everything = json!({"status": "delivered,failed", "dry_run": true});
    for (api, path) in [(&merchant.api, "/api/external/replays"), (&node.admin(), "/api/admin/replays")] {
        let found = api.post(path, everything.clone()).await.expect(200);
        assert_eq!(json!([found["matched"], found["cancelled"]]), json!([1, 3]));
    }

    let later = node.publish(account_id).await;
    let later_event = node.wait_for_status(&later, "delivered").await["event_id"].clone();
    assert_eq!(each(&feed(&merchant, Some(&at_a_false_event), 1).await["events"], "id"), [text(&later_event)]);
    assert_eq!(each(&feed(&merchant, None, 2).await["events"], "id"), [text(&true_event), text(&later_event)]);
    assert_eq!(delivery_ids(&receiver.requests()), sorted(vec![true_one, delivered, failed, later]));
}

#[tokio::test]
async fn retraction_takes_only_the_filters_of_events() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let webhook = merchant.webhook(NOWHERE).await;
    node.publish(merchant.account_id).await;
    for (name, value) in [("webhook_id", webhook.id.as_str()), ("status", "pending"), ("reason", "cancelled")] {
        let refused = node.admin().post(CANCELLATIONS, json!({"retract": true, name: value})).await.expect(400);
        assert!(text(&refused["errors"][name][0]).contains("retract"), "{refused}");
    }
    node.admin().post(CANCELLATIONS, json!({"retract": true})).await.expect(400);

    assert_eq!((node.db.count("withdrawn_events").await, node.db.count("delivery_queue").await), (0, 1));
    assert_eq!(node.admin().post(CANCELLATIONS, json!({"all": true})).await.expect(200)["cancelled"], 1);
}

#[tokio::test]
async fn a_large_retraction_takes_just_its_matches_in_several_transactions() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let (large, small) = (node.merchant().await, node.merchant().await);
    seed(&node.db, &large.webhook(NOWHERE).await, 0..6_000, "pending", "NULL").await;
    seed(&node.db, &small.webhook(NOWHERE).await, 6_000..6_010, "pending", "NULL").await;

    // Each of these walks the events along another index.
    for (mut filter, expected) in [
        (json!({"all": true}), 6_010),
        (json!({"account_id": large.account_id}), 6_000),
        (json!({"account_id": large.account_id, "since": "2026-01-01T00:00:05Z"}), 1_000),
        (json!({"account_id": small.account_id, "since": "2026-01-01", "until": "2026-01-01T00:00:06.004Z"}), 4),
        (json!({"external_id": "order-7"}), 61),
        (json!({"external_id": "order-7", "account_id": small.account_id}), 1),
        (json!({"event_type": "pix.payout.failed"}), 0),
    ] {
        (filter["retract"], filter["dry_run"]) = (json!(true), json!(true));
        let found = node.admin().post(CANCELLATIONS, filter.clone()).await.expect(200);
        assert_eq!(json!([found["matched_events"], found["matched"]]), json!([expected, expected]), "{filter}");
    }

    let retract = json!({"account_id": large.account_id, "retract": true});
    let done = node.admin().post(CANCELLATIONS, retract.clone()).await.expect(200);
    assert_eq!(json!([done["retracted"], done["cancelled"]]), json!([6_000, 6_000]));
    assert_eq!(node.db.count("delivery_queue").await, 10);
    assert_eq!(node.db.count("(SELECT DISTINCT xmin::text FROM withdrawn_events) commits").await, 2);
    let again = node.admin().post(CANCELLATIONS, retract).await.expect(200);
    assert_eq!(json!([again["retracted"], again["cancelled"]]), json!([6_000, 0]));
}

#[tokio::test]
async fn retention_removes_a_retracted_event_without_spoiling_a_cursor() {
    let api = Node::with(&[NEVER_SENDS]).await;
    let merchant = api.merchant().await;
    let cursor = feed(&merchant, None, 0).await["next_cursor"].clone();
    assert!(api.publish_event(paid_event(merchant.account_id)).await.is_empty());
    command(&api.db, "cancel --retract --all --yes").await;

    let _worker = api.db.node(&[("PIXHOOK_ROLE", "worker"), ("PIXHOOK_RETENTION", "1s")]).await;
    api.db.wait_for_count("events", 0).await;
    assert_eq!(api.db.count("withdrawn_events").await, 0);
    // Any cursor is older than one second.
    command(&api.db, "retention set off").await;
    assert_eq!(feed(&merchant, Some(&cursor), 0).await["events"], json!([]));
}
