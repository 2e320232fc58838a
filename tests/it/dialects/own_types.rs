//! Event types that the operator adds.

use super::*;

#[tokio::test]
async fn an_added_type_is_published_sent_found_and_fed_at_once() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let boleto = event(merchant.account_id, "boleto.paid", json!({"external_id": "b-1", "status": "any"}));
    node.publisher().post("/api/internal/events", boleto.clone()).await.expect(400);

    let add =
        node.db.pixhook(&["event-type", "add", "boleto.paid", "--description", "Pago", "--sample", "sample.json"]);
    add.file("sample.json", "\u{feff}{\r\n  \"amount\": 10.50\r\n}\r\n").run().await.success();
    assert_eq!(node.publish_event(boleto.clone()).await.len(), 0);
    let as_owem = json!({"url": "https://shop.example/", "events": ["boleto.paid"]});
    let refused = merchant.api.post("/api/external/webhooks", as_owem).await.expect(400);
    assert_eq!(refused["errors"]["events"], json!(["contains invalid events: boleto.paid"]));

    merchant.webhook_with(&receiver.url(), json!({"dialect": "standard", "events": ["boleto.paid"]})).await;
    let id = node.publish_event(boleto.clone()).await.remove(0);
    let sent = receiver.wait_for(1).await[0].json();
    assert_eq!((&sent["type"], &sent["data"]), (&json!("boleto.paid"), &boleto["payload"]));
    let found = merchant.api.get("/api/external/deliveries?event_type=boleto.paid&external_id=b-1").await.expect(200);
    assert_eq!(found["deliveries"][0]["id"], id);
    let first_in_feed = async || merchant.api.get("/api/external/events").await.expect(200)["events"].get(0).cloned();
    assert_eq!(eventually("the feed", first_in_feed).await["body"]["data"], boleto["payload"]);

    publish_command(&node, &["boleto.paid", "--account", &merchant.account_id.to_string()]).run().await.success();
    assert!(receiver.wait_for(2).await[1].text().ends_with(r#""data":{"amount":10.50}}"#));
    let described = node.anonymous().get("/openapi.json").await.expect(200);
    assert_eq!(described["webhooks"]["standard boleto.paid"]["post"]["summary"], "Pago");
}

#[tokio::test]
async fn the_admin_api_adds_lists_and_refuses() {
    const TYPES: &str = "/api/admin/event-types";
    let node = Node::start().await;
    node.admin().post(TYPES, json!({"name": "BOLETO_PAGO", "sample": {"id": 1}})).await.expect(201);
    node.admin().post(TYPES, json!({"name": "BOLETO_PAGO", "description": "Pago"})).await.expect(200);
    let listed = node.viewer().get(TYPES).await.expect(200);
    let expected = json!({"name": "BOLETO_PAGO", "description": "Pago", "built_in": false, "sample": {"id": 1}});
    assert_eq!(listed["event_types"].as_array().unwrap().last(), Some(&expected));
    assert_eq!(node.db.count("audit_log WHERE action = 'event_type.add'").await, 2);

    for name in ["", "boleto pago", "a\"b", "CashIn", "webhook.test", "pixhook.webhook.failing", &"a".repeat(101)] {
        assert!(
            node.admin().post(TYPES, json!({"name": name})).await.expect(400)["errors"]["name"].is_array(),
            "{name}"
        );
    }
    node.admin().post(TYPES, json!({"name": "a", "sample": [1]})).await.expect(400);
    node.viewer().post(TYPES, json!({"name": "a"})).await.expect(403);
}

#[tokio::test]
async fn a_publisher_is_warned_of_an_event_that_reaches_no_webhook_or_has_an_odd_type() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let publish = async |event_type, payload| {
        let request = event(merchant.account_id, event_type, payload);
        node.publisher().post("/api/internal/events", request).await.expect(202)["warnings"].clone()
    };
    assert_eq!(publish("pix.charge.created", json!({})).await, Value::Null);
    merchant.webhook_with(&receiver.url(), json!({"dialect": "fypay", "events": ["MedCreated"]})).await;
    let missed = publish("pix.charge.created", json!({})).await;
    assert_eq!(missed, json!(["The account has webhooks, and none of them takes this event"]));
    assert_eq!(publish("MedCreated", json!({"medId": "m"})).await, Value::Null);
    let odd = publish("MedCreated", json!({"medId": {"id": 1}})).await;
    assert_eq!(odd, json!(["payload.medId is not a string, and FyPay's receivers expect one"]));
    receiver.wait_for(2).await;
}
