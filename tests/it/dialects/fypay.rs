use super::*;

#[tokio::test]
async fn each_event_arrives_with_its_defaults_and_a_faulty_one_is_refused() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let account_id = merchant.account_id;
    let movements = [
        ("CashIn", Some("CREDIT")),
        ("CashOut", Some("DEBIT")),
        ("CashInReversal", Some("DEBIT")),
        ("CashOutReversal", Some("CREDIT")),
        ("MedCreated", None),
        ("MedAccepted", None),
        ("MedRejected", None),
    ];
    let headers = json!([{"key": "X-Token", "value": "t"}]);
    let fields = json!({"dialect": "fypay", "events": movements.map(|(name, _)| name), "headers": headers});
    let webhook = merchant.webhook_with(&receiver.url(), fields).await;
    let key = new_signing_key(&node, account_id).await;

    let transaction = json!({"transactionId": "1", "status": "PENDING", "processingDate": "2026-12-25T12:00:00Z",
        "originalAmount": 10.5, "feeAmount": 0, "finalAmount": 10.5});
    for (index, (name, movement)) in movements.into_iter().enumerate() {
        let refused =
            node.publisher().post("/api/internal/events", event(account_id, name, json!({}))).await.expect(400);
        let missing = if movement.is_some() { "payload.transactionId" } else { "payload.medId" };
        assert_eq!(refused["errors"][missing], json!(["can't be blank"]));

        let mut expected = if movement.is_some() { transaction.clone() } else { json!({"medId": "m"}) };
        node.publish_event(event(account_id, name, expected.clone())).await;
        expected["event"] = json!(name);
        if let Some(movement) = movement {
            let added = json!({"transactionType": "PIX", "movementType": movement, "externalId": null, "endToEndId": null,
                "pixKey": null, "mismatchAmount": null, "errorCode": null, "errorMessage": null, "providerId": null, "metadata": {}});
            expected.as_object_mut().unwrap().extend(added.as_object().unwrap().clone());
        }
        let request = receiver.wait_for(index + 1).await.remove(index);
        assert_eq!(request.json(), expected);
        assert_eq!((request.header("Content-Type"), request.header("X-Token")), (Some("application/json"), Some("t")));
        assert!(request.is_signed_with(&key));
    }

    let test = node.admin().post(&format!("/api/admin/webhooks/{}/test", webhook.id), json!({})).await.expect(202);
    let expected =
        format!(r#"{{"event":"webhook.test","status":"test","transactionId":"test-{}"}}"#, text(&test["id"]));
    assert_eq!(receiver.wait_for(8).await[7].text(), expected);

    let faulty = json!({"url": "https://example.com/", "dialect": "fypay", "events": ["CashIn", "pix.charge.paid"],
        "secret": "s", "headers": [{"key": "x-avista-signature", "value": "1"}]});
    let errors = merchant.api.post("/api/external/webhooks", faulty).await.expect(400)["errors"].take();
    assert_eq!(errors["events"], json!(["contains invalid events: pix.charge.paid"]));
    assert!(errors["secret"].is_array() && errors["headers"].to_string().contains("x-avista-signature"), "{errors}");
}

#[tokio::test]
async fn a_new_key_signs_at_once_on_every_node_for_retries_and_replays_too() {
    let one = Node::start().await;
    let other = one.db.node(&[]).await;
    let (merchant, receiver) = (one.merchant().await, Receiver::start().await);
    let account_id = merchant.account_id;
    merchant.webhook_with(&receiver.url(), json!({"dialect": "fypay", "events": ["MedCreated"]})).await;
    let publish =
        async |node: &Node| node.publish_event(event(account_id, "MedCreated", json!({"medId": "m"}))).await.remove(0);
    let last = || receiver.requests().pop().unwrap();

    for node in [&one, &other] {
        node.wait_for_status(&publish(node).await, "delivered").await;
        assert_eq!(last().header("X-Avista-Signature"), None);
    }
    for (rotating, publishing) in [(&one, &other), (&other, &one)] {
        let key = new_signing_key(rotating, account_id).await;
        receiver.script([Answer::Status(401)]);
        let id = publish(publishing).await;
        assert_eq!(wait_of(&one.wait_for_attempts(&id, 1).await).round(), 30.0);
        assert!(last().is_signed_with(&key));

        let key = new_signing_key(rotating, account_id).await;
        one.db.make_due().await;
        one.wait_for_status(&id, "delivered").await;
        assert!(last().is_signed_with(&key));

        let key = new_signing_key(rotating, account_id).await;
        replay(publishing, &id).await;
        one.wait_for_attempts(&id, 3).await;
        assert!(last().is_signed_with(&key));
    }
}
