use super::*;

const STATUSES: [(&str, &[&str]); 16] = [
    ("pix.charge.created", &["created"]),
    ("pix.charge.paid", &["paid"]),
    ("pix.charge.expired", &["expired"]),
    ("pix.charge.cancelled", &["cancelled"]),
    ("pix.payout.queued", &["queued"]),
    ("pix.payout.processing", &["processing"]),
    ("pix.payout.confirmed", &["settled"]),
    ("pix.payout.failed", &["rejected"]),
    ("pix.payout.returned", &["returned"]),
    ("pix.refund.requested", &["requested"]),
    ("pix.refund.completed", &["settled", "completed"]),
    ("pix.return.received", &["settled"]),
    ("pix.infraction.created", &["ACKNOWLEDGED"]),
    ("pix.infraction.resolved", &["CLOSED", "CANCELLED"]),
    ("pix.infraction.defense_submitted", &["defense_submitted"]),
    ("webhook.test", &["test"]),
];

#[tokio::test]
async fn each_of_the_sixteen_events_arrives_signed_with_its_status() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let account_id = merchant.account_id;
    let custom = json!([{"key": "Authorization", "value": "Bearer abc"}, {"key": "X-Shop-Id", "value": "7"}]);
    let fields = json!({"events": STATUSES.map(|(name, _)| name), "headers": custom});
    let webhook = merchant.webhook_with(&receiver.url(), fields).await;

    for (event_type, statuses) in STATUSES {
        for status in statuses {
            let payload = if statuses.len() == 1 { json!({}) } else { json!({"status": status}) };
            let mut reply = node.publisher().post("/api/internal/events", event(account_id, event_type, payload)).await;
            if event_type == "webhook.test" {
                assert!(reply.expect(400)["errors"]["event_type"].is_array());
                reply = node.admin().post(&format!("/api/admin/webhooks/{}/test", webhook.id), json!({})).await;
            }
            let request = receiver.wait_for_delivery(&text(&reply.expect(202)["deliveries"][0]["id"])).await;
            let body = format!(r#"{{"event_type":"{event_type}","status":"{status}","account_id":{account_id}}}"#);
            assert_eq!((&*request.method, request.text()), ("POST", &*body));
            assert!(request.is_signed_with(&webhook.secret));
            for (name, value) in [
                ("X-Owem-Event-Type", event_type),
                ("User-Agent", "Owem-Webhook/1.0"),
                ("Content-Type", "application/json"),
                ("Content-Length", &body.len().to_string()),
                ("Authorization", "Bearer abc"),
                ("X-Shop-Id", "7"),
            ] {
                assert_eq!(request.header(name), Some(value), "{name}");
            }
        }
        let wrong = event(account_id, event_type, json!({"status": "other"}));
        node.publisher().post("/api/internal/events", wrong).await.expect(400);
    }
    assert_eq!(node.db.count("events").await, 18);
}

#[tokio::test]
async fn only_the_url_that_failed_is_retried_and_it_is_signed_afresh() {
    let node = Node::start().await;
    let (merchant, good, flaky) = (node.merchant().await, Receiver::start().await, Receiver::start().await);
    merchant.webhook(&good.url()).await;
    let webhook = merchant.webhook(&flaky.url()).await;
    flaky.script([Answer::Status(410)]);

    node.publish_event(paid_event(merchant.account_id)).await;
    let (delivered, first) = (good.wait_for(1).await.remove(0), flaky.wait_for(1).await.remove(0));
    assert_ne!(delivered.delivery_id(), first.delivery_id());
    node.wait_for_status(delivered.delivery_id(), "delivered").await;
    assert_eq!(wait_of(&node.wait_for_attempts(first.delivery_id(), 1).await).round(), 30.0);

    let path = format!("/api/external/webhooks/{}/rotate-secret", webhook.id);
    let new_secret = text(&merchant.api.post(&path, json!({})).await.expect(200)["secret"]);
    let timestamp = |request: &Received| request.header("X-Owem-Timestamp").unwrap().parse::<i64>().unwrap();
    until("a later second", async || chrono::Utc::now().timestamp() > timestamp(&first) + 1).await;
    node.db.make_due().await;
    node.wait_for_status(first.delivery_id(), "delivered").await;

    let retry = flaky.wait_for(2).await.remove(1);
    assert_eq!((retry.delivery_id(), retry.text()), (first.delivery_id(), first.text()));
    assert!(timestamp(&retry) > timestamp(&first));
    assert!(first.is_signed_with(&webhook.secret));
    assert!(retry.is_signed_with(&new_secret));
    assert_eq!(good.requests().len(), 1);
}
