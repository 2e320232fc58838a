//! Where a payment's ids and its ordering key are.

use super::*;

async fn found(api: &Api, prefix: &str, query: &str) -> usize {
    api.get(&format!("{prefix}/deliveries?{query}")).await.expect(200)["deliveries"].as_array().unwrap().len()
}

#[tokio::test]
async fn a_file_names_its_ids_at_any_depth_and_every_node_obeys_at_once() {
    let node = Node::start().await;
    add(&node, &acme_file("{{ payload }}", "")).await;
    let (merchant, _receiver) = acme_shop(&node).await;
    publish_paid(&node, &merchant, "{}").await;

    let ids = "[ids]\nend_to_end_id = 'payload.pix.e2e'\ntransaction_id = ['payload.id', 'payload.parts.id']";
    add(&node, &acme_file("{{ payload }}", ids)).await;
    let id = publish_paid(&node, &merchant, r#"{"id":7.0,"pix":{"e2e":"E1"},"parts":[{"id":"a"},{"id":"b"}]}"#).await;
    assert_eq!(node.delivery(&id).await["end_to_end_id"], "E1");
    for (query, count) in
        [("end_to_end_id=E1", 1), ("transaction_id=7", 1), ("transaction_id=b", 1), ("external_id=b", 0)]
    {
        assert_eq!(found(&merchant.api, "/api/external", query).await, count, "{query}");
    }

    node.wait_for_status(&id, "delivered").await;
    let folder = crate::archive::Folder::new();
    let _worker = folder.worker(&node.db).await;
    node.db.wait_for_count("events", 0).await;
    for flags in [["--transaction-id", "b"], ["--transaction-id", "7"], ["--end-to-end-id", "E1"]] {
        assert!(folder.find(&flags).await.success().contains(&id), "{flags:?}");
    }
}

#[tokio::test]
async fn the_ids_inside_the_built_in_events_are_found() {
    let node = Node::start().await;
    let account = node.account().await;
    for event_type in ["pix.charge.created", "pix.payout.returned", "CashInReversal"] {
        publish_command(&node, &[event_type, "--account", &account.to_string()]).run().await.success();
    }
    let mut charge = sample_of(&node, "bacen.cobr").await;
    let end_to_end_id = "E12345678202612251200cobrcobrcob";
    charge["pix"] =
        json!([{"endToEndId": end_to_end_id, "txid": "t", "valor": "1.00", "horario": "2026-12-25T12:00:00Z"}]);
    node.publish_event(event(account, "bacen.cobr", charge)).await;

    for (query, event_type) in [
        ("transaction_id=7f3c9a1e5b2d4c68a0e1f2b3c4d5e6f7", "pix.charge.created"),
        ("transaction_id=5d0f6c1a-83b4-4e27-9a55-1c7e2b9d4f30", "pix.payout.returned"),
        ("transaction_id=D87654321202612261015v6W7x8Y9z0A", "pix.payout.returned"),
        ("end_to_end_id=D87654321202612261015v6W7x8Y9z0A", "pix.payout.returned"),
        ("transaction_id=70211", "CashInReversal"),
        ("end_to_end_id=E12345678202612251200a1B2c3D4e5F", "CashInReversal"),
        ("transaction_id=RR1234567820261225aB3dE5gH7jK", "bacen.cobr"),
        (&format!("end_to_end_id={end_to_end_id}"), "bacen.cobr"),
    ] {
        let events = node.viewer().get(&format!("/api/admin/events?{query}")).await.expect(200)["events"].clone();
        assert_eq!((&events[0]["event_type"], &events[1]), (&json!(event_type), &Value::Null), "{query}");
    }
}

#[tokio::test]
async fn a_refund_waits_for_its_payment_and_an_event_with_no_key_gets_a_warning() {
    let node = Node::start().await;
    add(&node, include_str!("../../../examples/dialects/asaas-style.toml")).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Status(500)).await);
    let fields = json!({"dialect": "asaas-style", "events": ["PAYMENT_RECEIVED", "PAYMENT_REFUNDED"], "ordered": true});
    merchant.webhook_with(&receiver.url(), fields).await;
    let publish = async |event_type, payload| {
        node.publisher().post("/api/internal/events", event(merchant.account_id, event_type, payload)).await.expect(202)
    };

    let paid = publish("PAYMENT_RECEIVED", json!({"id": "pay_1", "external_id": "a"})).await;
    let paid = text(&paid["deliveries"][0]["id"]);
    node.wait_for_attempts(&paid, 1).await;
    let refund = publish("PAYMENT_REFUNDED", json!({"id": "pay_1", "external_id": "b"})).await;
    assert_eq!(refund["warnings"], Value::Null);
    assert_eq!(node.delivery(&text(&refund["deliveries"][0]["id"])).await["held_behind"], paid);

    let keyless = publish("PAYMENT_REFUNDED", json!({})).await;
    assert!(keyless["warnings"].to_string().contains("no ordering key"), "{keyless}");
    let moved = include_str!("../../../examples/dialects/asaas-style.toml")
        .replace("ordering_key = \"payload.id", "ordering_key = \"payload.object");
    assert!(add(&node, &moved).await.contains("The ordering key of PAYMENT_RECEIVED, PAYMENT_REFUNDED has moved"));
}
