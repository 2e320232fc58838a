//! Sending a new webhook what the account has missed.

use super::*;

fn order(merchant: &Merchant, name: &str) -> Value {
    with(paid_event(merchant.account_id), json!({"payload": {"external_id": name}}))
}

fn catch_up(merchant: &Merchant, webhook: &Webhook, body: Value) -> Call {
    merchant.api.post(&format!("/api/external/webhooks/{}/catch-up", webhook.id), body)
}

async fn finished(merchant: &Merchant, job: Reply) -> Value {
    let path = format!("/api/external/replays/{}", text(&job.expect(202)["id"]));
    let done = async || Some(merchant.api.get(&path).await.expect(200)).filter(|job| job["state"] == "done");
    eventually("the catch-up to end", done).await
}

fn orders_at(receiver: &Receiver) -> Vec<String> {
    let mut names: Vec<String> =
        receiver.requests().iter().map(|request| text(&request.json()["external_id"])).collect();
    names.sort();
    names
}

#[tokio::test]
async fn a_new_webhook_gets_just_what_was_missed_and_gets_it_once() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    let (old, new, db) = (Receiver::start().await, Receiver::start().await, &node.db);
    let (merchant, stranger) = (node.merchant().await, node.merchant().await);
    let publish = async |name: &str| node.publish_event(order(&merchant, name)).await;

    publish("too-early").await;
    let since = db.value::<chrono::DateTime<chrono::Utc>>("SELECT max(inserted_at) + '1 us' FROM events").await;
    publish("before-any-webhook").await;
    node.publish_event(order(&stranger, "a-strangers")).await;
    node.publish_event(with(order(&merchant, "another-type"), json!({"event_type": "pix.payout.failed"}))).await;
    let broken = merchant.webhook(&old.url()).await;
    node.wait_for_status(&publish("arrived").await[0], "delivered").await;
    old.answer(Answer::Status(500));
    for name in ["retrying", "cancelled", "retracted", "erased"] {
        node.wait_for_attempts(&publish(name).await[0], 1).await;
    }
    run(db, "cancel --external-id cancelled --yes").await.success();
    run(db, "cancel --external-id retracted --retract --yes").await.success();
    let erased = json(db, "event list --external-id erased").await["events"][0]["id"].clone();
    erase(&node, json!({"event_id": erased, "now": true})).await;
    let paused = merchant.webhook_with(&old.url(), json!({"is_active": false})).await;
    node.wait_for_attempts(&publish("on-its-way").await[0], 1).await;
    change_webhook(&merchant, &paused, json!({"events": ["pix.charge.expired"]})).await;

    let mended = merchant.webhook(&new.url()).await;
    merchant.api.delete(&format!("/api/external/webhooks/{}", broken.id)).await.expect(200);
    let counted = catch_up(&merchant, &mended, json!({"since": since, "dry_run": true})).await.expect(200);
    assert_eq!(["matched", "retrying", "cancelled"].map(|name| &counted[name]), [2, 1, 3]);
    assert_eq!(db.count("jobs WHERE kind = 'replay'").await, 0);

    let ask = || catch_up(&merchant, &mended, json!({"since": since})).into_future();
    let (one, other) = tokio::join!(ask(), ask());
    let jobs =
        [finished(&merchant, one).await, finished(&merchant, other).await, finished(&merchant, ask().await).await];
    assert_eq!(jobs.iter().map(|job| job["replayed"].as_i64().unwrap()).sum::<i64>(), 2);
    db.wait_for_count(&format!("webhook_deliveries WHERE webhook_id = '{}' AND status = 'pending'", mended.id), 0)
        .await;
    assert_eq!(orders_at(&new), ["before-any-webhook", "retrying"]);
    assert!(new.requests().iter().all(|request| request.is_signed_with(&mended.secret)));

    assert!(catch_up(&merchant, &mended, json!({})).await.expect(400)["errors"]["since"].is_array());
    catch_up(&merchant, &mended, json!({"since": "1h", "event_type": "CashIn"})).await.expect(400);
    catch_up(&stranger, &mended, json!({"since": "1h"})).await.expect(404);
    catch_up(&merchant, &broken, json!({"since": "1h"})).await.expect(404);
}

#[tokio::test]
async fn it_waits_for_an_attempt_in_flight_and_keeps_the_id_of_its_own_failed_delivery() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "0s")]).await;
    let (old, new) = (Receiver::answering(Answer::Hold).await, Receiver::answering(Answer::Status(500)).await);
    let merchant = node.merchant().await;
    let slow = merchant.webhook(&old.url()).await;
    node.publish_event(order(&merchant, "in-flight")).await;
    old.wait_for(1).await;
    merchant.api.delete(&format!("/api/external/webhooks/{}", slow.id)).await.expect(200);
    let mended = merchant.webhook(&new.url()).await;
    let failed = node.publish_event(order(&merchant, "failed")).await.remove(0);
    node.wait_for_status(&failed, "failed").await;
    new.answer(Answer::Status(200));

    let job = catch_up(&merchant, &mended, json!({"since": "1h"})).await;
    node.db.wait_for_count("jobs WHERE waiting_for IS NOT NULL", 1).await;
    old.release(200);
    assert_eq!(finished(&merchant, job).await["replayed"], 1);
    node.wait_for_status(&failed, "delivered").await;
    assert_eq!(node.db.count("webhook_deliveries").await, 2);
}

#[tokio::test]
async fn the_command_goes_through_many_pages_and_says_what_retention_has_taken() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    node.publish_many(paid_event(merchant.account_id), 5_100).await;
    let webhook = merchant.webhook_with(&receiver.url(), json!({"events": ["*"], "ordered": true})).await;
    let floor = format!(
        "INSERT INTO feed_floors VALUES ({}, 0, {})",
        merchant.account_id,
        id_at("timestamptz '2026-03-01 12:00Z'")
    );
    node.db.execute(&floor).await;

    let done = run(&node.db, &format!("webhook catch-up {} --since 2026-01-01 --yes", webhook.id)).await;
    assert_has(&done.stderr, "2026-03-01");
    assert_has(&done.success(), "queued 5100 of 5,100");
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 5_100).await;
    assert_eq!(receiver.requests().len(), 5_100);
}
