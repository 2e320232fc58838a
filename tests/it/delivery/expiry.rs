use super::*;

/// As if the queue had stood untouched for this long.
async fn age(db: &Database, interval: &str) {
    let earlier = |column| format!("{column} = {column} - interval '{interval}'");
    db.execute(&format!("UPDATE delivery_queue SET {}, {}", earlier("due_at"), earlier("expires_at"))).await;
}

#[tokio::test]
async fn the_guard_expires_a_first_attempt_but_no_retry_replay_or_held_delivery() {
    let mut sender = Node::start().await;
    let (db, receiver) = (sender.db.clone(), Receiver::start().await);
    let api = db.node(&[("PIXHOOK_ROLE", "api")]).await;
    let (owem, paused, standard) = (api.merchant().await, api.merchant().await, api.merchant().await);
    owem.webhook(&receiver.url()).await;
    let paused_webhook = paused.webhook(&receiver.url()).await;
    standard.webhook_with(&receiver.url(), json!({"dialect": "standard"})).await;

    receiver.script([Answer::Status(500)]);
    let retry = sender.publish(owem.account_id).await;
    sender.wait_for_attempts(&retry, 1).await;
    sender.stop().await;

    let never_started = api.publish(owem.account_id).await;
    let replayed = api.publish(owem.account_id).await;
    replay(&api, &replayed).await.expect(202);
    let unguarded = api.publish(standard.account_id).await;
    let paused_later = api.publish(paused.account_id).await;
    change(&paused, &paused_webhook, json!({"is_active": false})).await;
    age(&db, "2 minutes").await;
    let in_time = api.publish(owem.account_id).await;
    age(&db, "3 minutes 1 second").await;

    let _worker = db.node(&[("PIXHOOK_ROLE", "worker")]).await;
    let expired = api.wait_for_status(&never_started, "expired").await;
    assert_eq!((&expired["reason"], &expired["attempts"]), (&json!("expiry_guard"), &json!([])));
    change(&paused, &paused_webhook, json!({"is_active": true})).await;
    for id in [retry, replayed, unguarded, in_time, paused_later] {
        api.wait_for_status(&id, "delivered").await;
    }
    assert!(receiver.requests().iter().all(|request| request.delivery_id() != never_started));

    replay(&api, &never_started).await.expect(202);
    api.wait_for_status(&never_started, "delivered").await;
}

#[tokio::test]
async fn a_delivery_held_for_72_hours_fails_unless_its_webhook_had_a_success() {
    let node = Node::start().await;
    let receiver = Receiver::start().await;
    let (dead, alive) = (node.merchant().await, node.merchant().await);
    let webhooks = [(&dead, dead.webhook(&receiver.url()).await), (&alive, alive.webhook(&receiver.url()).await)];
    node.publish(alive.account_id).await;
    node.db.wait_for_count("webhook_health WHERE last_success_at IS NOT NULL", 1).await;
    for (merchant, webhook) in &webhooks {
        change(merchant, webhook, json!({"is_active": false})).await;
    }

    let (old, spared) = (node.publish(dead.account_id).await, node.publish(alive.account_id).await);
    age(&node.db, "2 hours").await;
    let younger = node.publish(dead.account_id).await;
    age(&node.db, "71 hours").await;

    assert_eq!(node.wait_for_status(&old, "failed").await["reason"], "endpoint_unavailable");
    for id in [spared, younger] {
        assert_eq!(node.delivery(&id).await["status"], "pending");
    }
}
