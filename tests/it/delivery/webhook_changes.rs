use super::*;

#[tokio::test]
async fn a_pause_holds_deliveries_across_a_restart_and_a_new_url_gets_them() {
    let mut node = Node::start().await;
    let (merchant, old, new) =
        (node.merchant().await, Receiver::answering(Answer::Status(500)).await, Receiver::start().await);
    let webhook = merchant.webhook(&old.url()).await;
    let retry = node.publish(merchant.account_id).await;
    node.wait_for_attempts(&retry, 1).await;

    // The change is made on another node than the one that has the webhook in its cache.
    let other = node.db.node(&[]).await;
    let merchant = Merchant::of(&other, merchant.account_id).await;
    change(&merchant, &webhook, json!({"is_active": false})).await;
    let held = node.publish(merchant.account_id).await;
    node.db.make_due().await;
    node.db.wait_for_count("delivery_queue WHERE held", 2).await;
    node.kill().await;

    change(&merchant, &webhook, json!({"is_active": true, "url": new.url()})).await;
    assert_each_arrives_once(&other.db, &new, &[retry, held]).await;
    assert_eq!(old.requests().len(), 1);
}

#[tokio::test]
async fn an_inactive_accounts_deliveries_are_held() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let path = format!("/api/admin/accounts/{}", merchant.account_id);

    node.admin().patch(&path, json!({"is_active": false})).await.expect(200);
    let id = node.publish(merchant.account_id).await;
    assert_eq!(node.db.count("delivery_queue WHERE held").await, 1);
    node.admin().patch(&path, json!({"is_active": true})).await.expect(200);
    assert_each_arrives_once(&node.db, &receiver, &[id]).await;
}

#[tokio::test]
async fn deleting_a_webhook_fails_what_waits_and_lets_an_attempt_in_flight_finish() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h"), ("PIXHOOK_OWEM_TIMEOUT", "1h")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Hold).await);
    let webhook = merchant.webhook_with(&receiver.url(), json!({"max_concurrency": 1})).await;
    receiver.script([Answer::Status(500)]);
    let retry = node.publish(merchant.account_id).await;
    node.wait_for_attempts(&retry, 1).await;
    let in_flight = node.publish(merchant.account_id).await;
    receiver.wait_for(2).await;
    let held = node.publish(merchant.account_id).await;

    merchant.api.delete(&format!("/api/external/webhooks/{}", webhook.id)).await.expect(200);
    assert!(node.publish_event(paid_event(merchant.account_id)).await.is_empty());
    receiver.release(200);
    node.wait_for_status(&in_flight, "delivered").await;
    for id in [&retry, &held] {
        assert_eq!(node.wait_for_status(id, "failed").await["reason"], "webhook_deleted");
        replay(&node, id).await.expect(409);
    }
    assert_eq!(node.delivery(&retry).await["attempts"][0]["response_status"], 500);
    assert_eq!(receiver.requests().len(), 2);
}

#[tokio::test]
async fn publishes_that_race_with_changes_are_each_sent_once_or_failed() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let webhook = merchant.webhook(&receiver.url()).await;

    let changing = async {
        for round in 1..=20 {
            let url = format!("{}/{round}", receiver.url());
            change(&merchant, &webhook, json!({"is_active": round % 2 == 0, "url": url})).await;
        }
        merchant.api.delete(&format!("/api/external/webhooks/{}", webhook.id)).await.expect(200);
    };
    let publishing = async {
        let mut ids = vec![];
        while let [id] = &node.publish_event(paid_event(merchant.account_id)).await[..] {
            ids.push(id.clone());
        }
        ids
    };
    let ((), ids) = tokio::join!(changing, publishing);
    node.db.wait_for_count("delivery_queue", 0).await;

    let requests = receiver.requests();
    for id in &ids {
        let delivery = node.delivery(id).await;
        let arrivals = requests.iter().filter(|request| request.delivery_id() == id).count();
        let expected = if delivery["reason"] == "webhook_deleted" { ("failed", 0) } else { ("delivered", 1) };
        assert_eq!((text(&delivery["status"]).as_str(), arrivals), expected);
    }
    let while_paused = |request: &&Received| request.path.ends_with(['1', '3', '5', '7', '9']);
    assert_eq!(requests.iter().filter(while_paused).count(), 0);
}
