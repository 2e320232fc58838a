use super::*;

#[tokio::test]
async fn both_secrets_sign_after_a_rotation() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let fields = json!({"dialect": "standard", "headers": [{"key": "X-Token", "value": "t"}]});
    let webhook = merchant.webhook_with(&receiver.url(), fields).await;
    let send = async || receiver.wait_for_delivery(&node.publish(merchant.account_id).await).await;

    let request = send().await;
    assert_eq!(request.header("webhook-signature"), Some(&*request.standard_signature(&webhook.secret)));
    assert_eq!((request.header("content-type"), request.header("X-Token")), (Some("application/json"), Some("t")));
    let data =
        json!({"event_type": "pix.charge.paid", "status": "paid", "account_id": merchant.account_id, "amount": 300000});
    assert_eq!((&request.json()["type"], &request.json()["data"]), (&json!("pix.charge.paid"), &data));

    let path = format!("/api/external/webhooks/{}/rotate-secret", webhook.id);
    let refused = merchant.api.post(&path, json!({"secret": "whsec_short"})).await.expect(400);
    assert!(refused["errors"]["secret"].to_string().contains("24 to 64 bytes"), "{refused}");

    let mut old = webhook.secret;
    for _ in 0..2 {
        let new = text(&merchant.api.post(&path, json!({})).await.expect(200)["secret"]);
        let request = send().await;
        let both = format!("{} {}", request.standard_signature(&new), request.standard_signature(&old));
        assert_eq!(request.header("webhook-signature"), Some(&*both));
        old = new;
    }
}

#[tokio::test]
async fn retry_after_lengthens_the_wait_and_gone_pauses_the_webhook() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let webhook = merchant.webhook_with(&receiver.url(), json!({"dialect": "standard"})).await;
    receiver.script([
        Answer::with(500, &[("Retry-After", "3600")], ""),
        Answer::with(503, &[("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT")], ""),
        Answer::Status(410),
    ]);

    let id = node.publish(merchant.account_id).await;
    for (attempts, seconds) in [(1, 3_600.0), (2, 86_400.0)] {
        assert_eq!(wait_of(&node.wait_for_attempts(&id, attempts).await).round(), seconds);
        node.db.make_due().await;
    }
    assert_eq!(node.wait_for_status(&id, "failed").await["reason"], "endpoint_gone");

    let path = format!("/api/external/webhooks/{}", webhook.id);
    until("the pause", async || merchant.api.get(&path).await.expect(200)["is_active"] == false).await;
    let held = node.publish(merchant.account_id).await;
    // Once a later event has gone to another webhook, the held one has had its chance.
    let (neighbour, elsewhere) = (node.merchant().await, Receiver::start().await);
    neighbour.webhook(&elsewhere.url()).await;
    node.wait_for_status(&node.publish(neighbour.account_id).await, "delivered").await;
    assert_eq!(receiver.requests().len(), 3);

    merchant.api.patch(&path, json!({"is_active": true})).await.expect(200);
    node.wait_for_status(&held, "delivered").await;

    // This comes last, because the whole webhook rests after it.
    receiver.answer(Answer::with(429, &[("Retry-After", "3600")], ""));
    let refused = node.publish(merchant.account_id).await;
    assert_eq!(wait_of(&node.wait_for_attempts(&refused, 1).await).round(), 3_600.0);
}
