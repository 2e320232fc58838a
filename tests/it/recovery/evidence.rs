//! What each attempt sent, and where.

use serde_json::{Map, Value, json};

use crate::support::*;

/// Returns the headers that the receiver saw, with the values of `masked` hidden.
fn as_recorded(request: &Received, masked: &[&str]) -> Value {
    let header = |(name, value): &(String, String)| {
        let is_masked = masked.iter().any(|masked| masked.eq_ignore_ascii_case(name));
        (name.clone(), json!(if is_masked { "***" } else { value }))
    };
    Value::Object(request.headers.iter().map(header).collect::<Map<_, _>>())
}

#[tokio::test]
async fn each_dialects_headers_are_recorded_as_they_arrived_less_the_secrets() {
    let node = Node::start().await;
    for dialect in ["owem", "fypay", "standard"] {
        let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
        let signing_key = format!("/api/admin/accounts/{}/signing-key", merchant.account_id);
        node.admin().post(&signing_key, json!({})).await.expect(201);
        let url = format!("{}?shop=7", receiver.url().replace("://", "://shop:s3cret@"));
        let event_type = if dialect == "fypay" { "MedCreated" } else { "pix.charge.paid" };
        let fields =
            json!({"dialect": dialect, "events": [event_type], "headers": [{"key": "x-api_key", "value": "s3cret"}]});
        merchant.webhook_with(&url, fields).await;

        let event = json!({"account_id": merchant.account_id, "event_type": event_type, "payload": {"medId": 1}});
        let id = node.publish_event(event).await.remove(0);
        let attempt = &node.wait_for_status(&id, "delivered").await["attempts"][0];
        assert_eq!(attempt["request_headers"], as_recorded(&receiver.requests()[0], &["authorization", "x-api_key"]));
        assert_eq!(attempt["url"], url.replace("s3cret", "***").replace("shop=7", "shop=***"));
        assert_eq!(attempt["remote_address"], "127.0.0.1");
        assert_eq!(attempt["response_headers"], Value::Null);
    }
}

#[tokio::test]
async fn a_change_of_url_rewrites_no_history() {
    let node = Node::start().await;
    let (merchant, old, new) = (node.merchant().await, Receiver::start().await, Receiver::start().await);
    let webhook = merchant.webhook(&old.url()).await;
    let path = format!("/api/external/webhooks/{}", webhook.id);
    let delivered = node.publish(merchant.account_id).await;
    node.wait_for_status(&delivered, "delivered").await;
    old.answer(Answer::Status(500));
    let retried = node.publish(merchant.account_id).await;
    node.wait_for_attempts(&retried, 1).await;

    merchant.api.patch(&path, json!({"url": new.url()})).await.expect(200);
    node.db.make_due().await;
    node.wait_for_status(&retried, "delivered").await;
    let untried = format!("{}/third", new.url());
    merchant.api.patch(&path, json!({"url": untried, "is_active": false})).await.expect(200);
    let held = node.publish(merchant.account_id).await;

    let page = merchant.api.get("/api/external/deliveries").await.expect(200);
    let listed: Vec<_> =
        page["deliveries"].as_array().unwrap().iter().map(|one| (text(&one["id"]), text(&one["url"]))).collect();
    assert_eq!(listed, [(held, untried), (retried.clone(), new.url()), (delivered, old.url())]);
    let attempts = &node.delivery(&retried).await["attempts"];
    assert_eq!([&attempts[0]["url"], &attempts[1]["url"]], [&old.url(), &new.url()]);
    assert_eq!(attempts[0]["request_headers"]["Host"], old.address.to_string());

    let shown = node.db.pixhook(&["delivery", "show", &retried]).run().await.success();
    assert!(shown.contains(&format!("Attempt 1 went to {} at 127.0.0.1\n> Accept: */*", old.url())), "{shown}");
}

#[tokio::test]
async fn a_failure_keeps_its_address_and_the_start_of_its_headers_without_cookies() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "1s")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let long = "é".repeat(2_000);
    let headers = [
        ("Set-Cookie", "session=s3cret"),
        ("Via", "one"),
        ("Via", "two"),
        ("Location", "https://shop.example/new?token=s3cret"),
        ("X-Long", &long),
    ];
    receiver.script([Answer::with(302, &headers, ""), Answer::Hold]);

    let id = node.publish(merchant.account_id).await;
    node.wait_for_attempts(&id, 1).await;
    node.db.make_due().await;
    let attempts = &node.wait_for_attempts(&id, 2).await["attempts"];
    let kept = &attempts[0]["response_headers"];
    assert_eq!((&kept["via"], &kept["location"]), (&json!("one, two"), &json!("https://shop.example/new?***")));
    assert!((900..1024).contains(&text(&kept["x-long"]).len()) && !kept.to_string().contains("s3cret"), "{kept}");
    assert_eq!((&attempts[1]["error_kind"], &attempts[1]["remote_address"]), (&json!("timeout"), &json!("127.0.0.1")));
}

#[tokio::test]
async fn a_transaction_id_finds_any_of_its_three_members_in_any_block_and_in_no_other_account() {
    let node = Node::start().await;
    let (merchant, other, receiver) = (node.merchant().await, node.merchant().await, Receiver::start().await);
    let mut expected = Vec::new();
    for owner in [&other, &merchant] {
        owner.webhook_with(&receiver.url(), json!({"dialect": "fypay", "events": ["MedCreated"]})).await;
        expected.clear();
        for payload in
            [json!({"medId": 77}), json!({"medId": "m", "transactionId": "77"}), json!({"medId": "n", "txid": "77"})]
        {
            let event = json!({"account_id": owner.account_id, "event_type": "MedCreated", "payload": payload});
            expected.insert(0, node.publish_event(event).await.remove(0));
            node.db.execute("UPDATE events SET search_block = search_block - 2").await;
        }
    }
    let found = async |id: &str| {
        let page = merchant.api.get(&format!("/api/external/deliveries?transaction_id={id}")).await.expect(200);
        page["deliveries"].as_array().unwrap().iter().map(|delivery| text(&delivery["id"])).collect::<Vec<_>>()
    };
    assert_eq!(found("77").await, expected);
    assert_eq!(found("m").await, expected[1..2]);
    assert!(found("7").await.is_empty());
}
