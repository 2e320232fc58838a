//! A webhook's one record of health, and the figures about attempts.

use std::time::Duration;

use serde_json::{Value, json};

use super::notices::SECRET;
use super::*;

const FAILING: &str = "webhook_health WHERE failing_since IS NOT NULL";

async fn notice_kinds(operator: &Receiver, count: usize) -> Vec<String> {
    operator.wait_for(count).await.iter().map(|notice| text(&notice.json()["type"])).collect()
}

#[tokio::test]
async fn many_incidents_are_all_told_from_far_away() {
    let (db, operator) = (Database::new().await, Receiver::start().await);
    import_merchants(&db, 500, 1, "https://shop.example").await;
    db.execute(
        "INSERT INTO webhook_health (webhook_id, failing_since) SELECT id, now() - interval '1 hour' FROM webhooks",
    )
    .await;
    let link = db.proxy().await;
    link.delay(Duration::from_millis(20));
    let _node = db.node(&[("DATABASE_URL", &link.url), ("PIXHOOK_NOTICE_URL", &operator.url()), SECRET]).await;
    assert_eq!(notice_kinds(&operator, 500).await, ["pixhook.webhook.failing"; 500]);
}

#[tokio::test]
async fn a_new_url_ends_the_incident_and_inherits_nothing() {
    let operator = Receiver::start().await;
    let node = Node::with(&[("PIXHOOK_NOTICE_URL", &operator.url()), SECRET, NO_RETRIES]).await;
    let (db, merchant, receiver) = (&node.db, node.merchant().await, Receiver::answering(Answer::Status(500)).await);
    let path = format!("/api/external/webhooks/{}", merchant.webhook(&receiver.url()).await.id);
    let move_to = async |name: &str| {
        merchant.api.patch(&path, json!({"url": format!("{}/{name}", receiver.url())})).await.expect(200);
        assert_eq!(db.count(FAILING).await, 0);
    };
    let fail = async || {
        node.publish(merchant.account_id).await;
        db.wait_for_count(FAILING, 1).await;
    };
    let age = format!(
        "UPDATE webhook_health SET failing_since = now() - interval '1 hour' WHERE webhook_id IN (SELECT webhook_id FROM {FAILING})"
    );

    fail().await;
    move_to("second").await;
    fail().await;
    assert_eq!(
        db.count("webhook_health JOIN webhooks ON id = webhook_id WHERE failing_since > url_changed_at").await,
        1
    );

    // Whoever was told of a failure hears of the next URL's failure too, and at last of the recovery.
    for (told, next) in [(1, "third"), (2, "fourth")] {
        db.execute(&age).await;
        operator.wait_for(told).await;
        move_to(next).await;
        fail().await;
    }
    receiver.answer(Answer::Status(200));
    node.publish(merchant.account_id).await;
    assert_eq!(
        notice_kinds(&operator, 3).await,
        ["failing", "failing", "recovered"].map(|kind| format!("pixhook.webhook.{kind}"))
    );
}

#[tokio::test]
async fn a_test_makes_up_only_for_failed_tests() {
    let (node, receiver) = (Node::with(&[NO_RETRIES]).await, Receiver::start().await);
    let (db, merchant) = (&node.db, node.merchant().await);
    let webhook = merchant.webhook(&receiver.url()).await;
    // Returns whether the webhook is failing, once the attempt is in its health.
    let after = async |status: u16, is_test: bool| {
        let before: String = db.value("SELECT coalesce(max(timed_at), 'epoch')::text FROM webhook_health").await;
        receiver.answer(Answer::Status(status));
        if is_test {
            let tested = db.pixhook(&["webhook", "test", &webhook.id]).run().await;
            assert_eq!(tested.stderr.contains("did not accept"), status == 500);
        } else {
            node.publish(merchant.account_id).await;
        }
        db.wait_for_count(&format!("webhook_health WHERE timed_at > '{before}'"), 1).await;
        !node.viewer().get("/api/admin/webhooks").await.expect(200)["webhooks"][0]["failing_since"].is_null()
    };
    let steps = [(500, true, true), (200, true, false), (500, false, true), (200, true, true), (200, false, false)];
    for (status, is_test, is_failing) in steps {
        assert_eq!(after(status, is_test).await, is_failing, "after {status}, for a test: {is_test}");
    }
}

#[tokio::test]
async fn the_overview_counts_the_attempts_that_were_cancelled_or_cut_off() {
    let settings = [("PIXHOOK_OWEM_RETRY_DELAYS", "1h")];
    let (mut node, receiver) = (Node::with(&settings).await, Receiver::answering(Answer::Hold).await);
    let (db, merchant) = (node.db.clone(), node.merchant().await);
    merchant.webhook(&receiver.url()).await;
    node.publish_many(paid_event(merchant.account_id), 3).await;
    receiver.wait_for(3).await;
    command(&db, "cancel --all --yes").await;
    assert_eq!(db.count("delivery_attempts WHERE error_kind = 'interrupted'").await, 3);
    receiver.release(500);
    db.wait_for_count("delivery_attempts WHERE response_status = 500", 3).await;
    db.wait_for_count(FAILING, 1).await;

    node.publish(merchant.account_id).await;
    receiver.wait_for(4).await;
    node.kill().await;
    receiver.script([Answer::Status(500), Answer::Status(200)]);
    db.expire_leases().await;
    let mut node = db.node(&settings).await;
    db.wait_for_count("delivery_attempts", 5).await;
    db.make_due().await;
    db.wait_for_count("delivery_attempts", 6).await;
    node.kill().await;

    let total: Value = command(&db, "status").await["total"].clone();
    assert_eq!(json!([total["attempts_failed"], total["first_attempts"]]), json!([5, 4]));
}

#[tokio::test]
async fn an_outcome_that_the_database_refuses_is_reported_and_holds_up_no_other() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    merchant.webhook(&receiver.url()).await;
    node.db.execute("ALTER TABLE delivery_attempts ADD CHECK (response_status <> 202)").await;
    receiver.script([Answer::Status(200), Answer::Status(202)]);
    node.publish_many(paid_event(merchant.account_id), 20).await;

    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 20).await;
    assert_eq!((node.db.count("delivery_attempts").await, receiver.requests().len()), (19, 20));
    let refused: String = node
        .db
        .value("SELECT id::text FROM webhook_deliveries WHERE id NOT IN (SELECT delivery_id FROM delivery_attempts)")
        .await;
    node.process.wait_for_output("the database refused to record an attempt").await;
    assert!(node.logs().contains(&refused));
    assert!(node.viewer().get("/metrics").await.text.contains("pixhook_outcomes_refused_total 1"));

    node.db.execute("ALTER TABLE delivery_attempts ADD CHECK (response_status <> 500)").await;
    receiver.answer(Answer::Status(500));
    node.publish(merchant.account_id).await;
    node.db.wait_for_count(FAILING, 1).await;
}
