//! A URL for each charge.

use super::*;

const TOKEN: &str = "s3cret-of-the-charge";

fn paid_at(merchant: &Merchant, callback_url: &str) -> Value {
    with(paid_event(merchant.account_id), json!({"callback_url": callback_url}))
}

async fn follower(merchant: &Merchant, url: &str, fields: Value) -> Webhook {
    merchant.webhook_with(url, with(json!({"follows_callback_url": true}), fields)).await
}

#[tokio::test]
async fn only_a_follower_goes_there_and_its_credentials_stay_at_its_own_host() {
    let (node, own, other) = (Node::start().await, Receiver::start().await, Receiver::start().await);
    let tokens = Receiver::answering(Answer::with(200, &[], r#"{"access_token": "oauth-token"}"#)).await;
    let merchant = node.merchant().await;
    let plain = merchant.webhook(&format!("{}/plain", own.url())).await;
    let callback = format!("{}/order-88?token={TOKEN}", other.url());

    let unfollowed = post_event(&node, paid_at(&merchant, &callback)).await.expect(202);
    assert_has(&unfollowed["warnings"].to_string(), "follows_callback_url");
    assert_eq!(own.wait_for(1).await[0].path, "/hook/plain");
    merchant.api.delete(&format!("/api/external/webhooks/{}", plain.id)).await.expect(200);

    let oauth2 = json!({"token_url": tokens.url(), "client_id": "id", "client_secret": "client-secret"});
    let credentials = json!({"oauth2": oauth2, "headers": [{"key": "X-Api-Key", "value": "own-api-key"}]});
    let webhook = follower(&merchant, &own.url(), credentials).await;
    other.script([Answer::with(500, &[], format!("no order for {TOKEN}"))]);
    let keyed = |url: &str| with(paid_at(&merchant, url), json!({"idempotency_key": "charge-88"}));
    let receipt = post_event(&node, keyed(&callback)).await.expect(202);
    assert!(receipt.get("warnings").is_none());
    let id = text(&receipt["deliveries"][0]["id"]);
    node.wait_for_attempts(&id, 1).await;
    node.db.make_due().await;
    let delivery = node.wait_for_status(&id, "delivered").await;
    for request in other.wait_for(2).await {
        assert_eq!(request.path, format!("/hook/order-88?token={TOKEN}"));
        assert!(request.is_signed_with(&webhook.secret));
        assert_eq!([request.header("X-Api-Key"), request.header("Authorization")], [None, None]);
    }
    let masked = format!("{}/order-88?token=***", other.url());
    assert_eq!([&delivery["url"], &delivery["attempts"][0]["url"]], [&masked, &masked]);
    assert_eq!(delivery["attempts"][1]["request_headers"]["Host"], other.address.to_string());
    assert!(!holds(&dump_of(&node.db).await, TOKEN) && !node.logs().contains(TOKEN));

    post_event(&node, keyed(&callback)).await.expect(200);
    post_event(&node, keyed(&callback.replace(TOKEN, "another"))).await.expect(409);

    for (event, path) in
        [(paid_at(&merchant, &format!("{}/89", own.url())), "/hook/89"), (paid_event(merchant.account_id), "/hook")]
    {
        let request = own.wait_for_delivery(&node.publish_event(event).await[0]).await;
        assert_eq!(request.path, path);
        assert_eq!(request.header("X-Api-Key"), Some("own-api-key"));
        assert_eq!(request.header("Authorization"), Some("Bearer oauth-token"));
    }

    // This is how a merchant gets what a dead callback has missed.
    change_webhook(&merchant, &webhook, json!({"follows_callback_url": false})).await;
    merchant.api.post(&format!("/api/external/deliveries/{id}/replay"), json!({})).await.expect(202);
    assert_eq!(own.wait_for_delivery(&id).await.path, "/hook");
    let delivery = node.wait_for_attempts(&id, 3).await;
    assert_eq!([&delivery["attempts"][1]["url"], &delivery["attempts"][2]["url"]], [&masked, &own.url()]);
}

#[tokio::test]
async fn it_passes_the_checks_of_any_url() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    let webhook = follower(&merchant, "https://127.0.0.1:9/never-sent", json!({"allow_insecure": false})).await;
    for bad in ["", "ftp://shop.example/", "shop.example/pix", "https://shop.example/?token=***"] {
        assert!(post_event(&node, paid_at(&merchant, bad)).await.expect(400)["errors"]["callback_url"].is_array());
    }
    assert_has(&post_event(&node, paid_at(&merchant, &receiver.url())).await.expect(422).to_string(), "HTTPS");
    assert_eq!(node.db.count("events").await, 0);

    run(&node.db, "pause").await.success();
    change_webhook(&merchant, &webhook, json!({"allow_insecure": true})).await;
    let id = node.publish_event(paid_at(&merchant, &receiver.url())).await.remove(0);
    change_webhook(&merchant, &webhook, json!({"allow_insecure": false})).await;
    run(&node.db, "resume").await.success();
    assert_has(&text(&node.wait_for_attempts(&id, 1).await["attempts"][0]["error"]), "HTTPS");

    change_webhook(&merchant, &webhook, json!({"allow_insecure": true})).await;
    let guarded = node.db.node(&[("PIXHOOK_ALLOW_NETWORKS", "")]).await;
    assert_has(
        &post_event(&guarded, paid_at(&merchant, &receiver.url())).await.expect(422).to_string(),
        "callback_url",
    );
    assert_eq!(receiver.connections(), 0);
}

#[tokio::test]
async fn a_dead_host_holds_up_neither_the_other_hosts_nor_the_webhooks_own() {
    let node = Node::with(&[("PIXHOOK_STANDARD_TIMEOUT", "1h")]).await;
    let (own, alive, dead) =
        (Receiver::start().await, Receiver::start().await, Receiver::answering(Answer::Hold).await);
    let resting = Receiver::answering(Answer::with(429, &[("Retry-After", "60")], "")).await;
    let gone = Receiver::answering(Answer::Status(410)).await;
    let merchant = node.merchant().await;
    let webhook = follower(&merchant, &own.url(), json!({"dialect": "standard", "max_concurrency": 2})).await;

    node.publish_many(paid_at(&merchant, &dead.url()), 300).await;
    node.wait_for_attempts(&node.publish_event(paid_at(&merchant, &resting.url())).await[0], 1).await;
    node.wait_for_status(&node.publish_event(paid_at(&merchant, &gone.url())).await[0], "failed").await;
    // With a rate limit, every delivery waits in the queue for a claim.
    for changes in [json!({}), json!({"rate_limit": 200})] {
        change_webhook(&merchant, &webhook, changes).await;
        let mut ids = node.publish_many(paid_at(&merchant, &alive.url()), 30).await;
        ids.extend(node.publish_many(paid_event(merchant.account_id), 30).await);
        for id in ids {
            node.wait_for_status(&id, "delivered").await;
        }
    }
    assert_eq!([&dead, &alive, &own].map(|receiver| receiver.requests().len()), [2, 60, 60]);
    assert_eq!(node.db.count("webhook_rests WHERE lane = 0").await, 0);
    assert!(json(&node.db, "webhook list").await["webhooks"][0]["oldest_held_seconds"].is_number());

    merchant.api.delete(&format!("/api/external/webhooks/{}", webhook.id)).await.expect(200);
    node.db.wait_for_count("delivery_queue WHERE lease IS NULL", 0).await;
}

#[tokio::test]
async fn another_node_sends_it_after_a_rekey_and_an_erasure_finds_a_payer_in_it() {
    const NEW_KEY: &str = "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff";
    let keys = [("PIXHOOK_MASTER_KEY", NEW_KEY), ("PIXHOOK_MASTER_KEY_PREVIOUS", MASTER_KEY)];
    let (db, receiver) = (Database::new().await, Receiver::start().await);
    run(&db, "pause").await.success();
    let mut node = db.node(&keys).await;
    let merchant = node.merchant().await;
    follower(&merchant, "http://127.0.0.1:9/never-sent", json!({})).await;
    let paths = [format!("/hook/{CPF}"), format!("/hook?payer={CPF}"), "/hook/a-stranger".to_owned()];
    let event = |path: &str| paid_at(&merchant, &format!("http://{}{path}", receiver.address));

    node.publish_batch(&[event(&paths[0]), event(&paths[1])]).await;
    command(&db, "rekey").settings(&keys).run().await.success();
    node.publish_event(event(&paths[2])).await;
    node.stop().await;
    let node = db.node(&keys[..1]).await;
    node.admin().post("/api/admin/resume", json!({})).await.expect(200);
    let arrived: Vec<String> = receiver.wait_for(3).await.into_iter().map(|request| request.path).collect();
    assert!(paths.iter().all(|path| arrived.contains(path)), "{arrived:?}");

    assert_eq!(erase(&node, json!({"containing": CPF})).await["erased"], 2);
    let dump = dump_of(&db).await;
    assert!(!holds(&dump, CPF) && holds(&dump, "a-stranger"));
    assert_eq!(db.count("events WHERE sealed_callback_url IS NOT NULL").await, 1);
}

#[tokio::test]
async fn every_node_knows_of_a_hosts_rest() {
    let node = Node::start().await;
    let (own, resting) =
        (Receiver::start().await, Receiver::answering(Answer::with(429, &[("Retry-After", "60")], "")).await);
    let merchant = node.merchant().await;
    follower(&merchant, &own.url(), json!({})).await;
    node.wait_for_attempts(&node.publish_event(paid_at(&merchant, &resting.url())).await[0], 1).await;

    let held = node.publish_event(paid_at(&merchant, &resting.url())).await.remove(0);
    assert_eq!(node.delivery(&held).await["held_reason"], "too_many_requests");
    let other = node.db.node(&[]).await;
    other.wait_for_status(&other.publish(merchant.account_id).await, "delivered").await;
    assert_eq!(resting.requests().len(), 1);
}

#[tokio::test]
async fn a_success_at_a_callback_host_makes_up_for_no_failure_at_the_webhooks_own() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await;
    let (dead, other_dead) =
        (Receiver::answering(Answer::Status(500)).await, Receiver::answering(Answer::Status(500)).await);
    let (alive, merchant) = (Receiver::start().await, node.merchant().await);
    follower(&merchant, &dead.url(), json!({})).await;

    node.publish_event(paid_at(&merchant, &other_dead.url())).await;
    node.db
        .wait_for_count("webhook_health WHERE failing_since IS NOT NULL AND last_error ~ 'callback URL.*500'", 1)
        .await;
    node.publish_event(paid_at(&merchant, &alive.url())).await;
    node.db.wait_for_count("webhook_health WHERE failing_since IS NULL", 1).await;

    node.publish(merchant.account_id).await;
    node.db.wait_for_count("webhook_health WHERE failing_since IS NOT NULL", 1).await;
    let timed_at: String = node.db.value("SELECT timed_at::text FROM webhook_health").await;
    node.publish_event(paid_at(&merchant, &alive.url())).await;
    node.db.wait_for_count(&format!("webhook_health WHERE timed_at > '{timed_at}'"), 1).await;
    assert_eq!(node.db.count("webhook_health WHERE failing_since IS NOT NULL").await, 1);
}
