//! A page says all that an act reaches, and what has come of it.

use super::super::{Tab, expect_page, node_without_retries};
use super::*;

#[tokio::test]
async fn a_retraction_names_the_accounts_beyond_the_list_and_the_backlogs_own_button_works() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    shop(&node, 101, "Padaria", &receiver).await;
    shop(&node, 102, "Mercado", &receiver).await;
    node.publish_many(paid_event(102), 6).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 6).await;
    pause_sending(&node).await;
    node.publish_many(paid_event(101), 4).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    browser.open("/console/deliveries?status=pending").await;
    browser.follow("Cancel pending").await;
    browser.click("Retract the events").await;
    browser.follow("Count").await;
    browser.see("#by-account", "Mercado (102): 6 events\nPadaria (101): 4 events").await;
    browser.see("#counted", "6 of them have no pending delivery").await;
    let told = node.db.pixhook(&["cancel", "--all", "--retract", "--dry-run"]).run().await.stderr;
    assert!(told.contains("2 accounts: 102 (6), 101 (4)"), "{told}");
    browser.inspect().await;

    browser.open("/console/deliveries?status=pending").await;
    browser.follow("Cancel pending").await;
    node.admin().post("/api/admin/replays", json!({"status": "delivered"})).await.expect(202);
    node.db.wait_for_count("delivery_queue", 10).await;
    browser.follow("Cancel 4 deliveries").await;
    browser.see("[role=alert]", "More match now").await;
    browser.follow("Cancel 10 deliveries").await;
    browser.see("h1", "Done").await;
}

#[tokio::test]
async fn a_refused_form_keeps_every_field_and_a_reference_stays_a_reference() {
    let node = Node::start().await;
    node.admin().post("/api/admin/accounts", json!({"name": "Padaria", "reference": "mer_1"})).await.expect(201);
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    for page in ["replays/new", "cancellations/new", "deliveries", "events", "audit"] {
        browser.open(&format!("/console/{page}?since=2026-03-01T15:00:00Z&until=soon&account_id=1O1")).await;
        let kept = [browser.value("#since").await, browser.value("#until").await, browser.value("#account_id").await];
        assert_eq!(kept, ["2026-03-01T12:00", "soon", "1O1"], "{page}");

        browser.open(&format!("/console/{page}?account_reference=mer_1&since=24h")).await;
        browser.enter("#account_reference", "mer_1").await;
        assert_eq!((browser.status().await, browser.value("#account_reference").await), (json!(200), "mer_1".into()));
        assert_eq!(browser.value("#account_id").await, "", "{page}");
    }
}

#[tokio::test]
async fn a_row_says_what_it_is_and_ticked_events_are_retracted() {
    let (node, receiver) = (node_without_retries().await, Receiver::answering(Answer::Status(500)).await);
    shop(&node, 101, "Padaria", &receiver).await;
    let failed = node.publish(101).await;
    node.wait_for_status(&failed, "failed").await;
    pause_sending(&node).await;
    node.publish(101).await;
    node.admin().post("/api/admin/cancellations", json!({"all": true})).await.expect(200);
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    browser.open("/console/deliveries?status=failed").await;
    browser.see("tbody tr:first-child .badge", "Cancelled").await;
    browser.click("All or none").await;
    browser.follow("Replay the ticked").await;
    browser.see("#notice", "1 waits, and will not arrive yet. All sending is paused.").await;
    assert_eq!(node.db.count("webhook_deliveries WHERE reason = 'cancelled'").await, 1);

    browser.open("/console/deliveries?status=pending").await;
    browser.see("tbody tr", "All sending is paused").await;
    let csv = Tab::signed_in(&node, "/console", OPERATOR).await.get("/deliveries/export").await;
    expect_page(&csv, 200, &[";held_reason", ";sending_paused", ";cancelled;"]);
    browser.click("All or none").await;
    browser.follow("Retract the ticked").await;
    browser.see("main", "Padaria (101): 1 event").await;
    browser.inspect().await;
    assert_eq!(node.db.count("withdrawn_events").await, 0);
    browser.follow("Retract 1 event").await;
    browser.see("#notice", "1 event was retracted").await;
    browser.open("/console/deliveries").await;
    browser.see("tbody tr:last-child", "Event retracted").await;
    assert_eq!((node.db.count("withdrawn_events").await, node.db.count("delivery_queue").await), (1, 0));
}

#[tokio::test]
async fn a_replay_counts_what_will_arrive_and_says_what_waits() {
    let (node, receiver) = (node_without_retries().await, Receiver::answering(Answer::Status(500)).await);
    let webhook = shop(&node, 101, "Padaria", &receiver).await;
    node.publish_many(paid_event(101), 2).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'failed'", 2).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    receiver.answer(Answer::Hold);
    node.publish(101).await;
    receiver.wait_for(3).await;
    change_webhook(&node, 101, &webhook, json!({"is_active": false})).await;

    let told = node.db.pixhook(&["replay", "--account=101", "--dry-run"]).run().await.stderr;
    assert!(told.contains("2 deliveries will wait, held as webhook_paused"), "{told}");
    browser.open(&format!("/console/replays/new?webhook_id={}", webhook.id)).await;
    browser.see("#counted", "1 is being sent now, and is left out").await;
    browser.see("#counted", "2 wait, and will not arrive yet. Its webhook is paused.").await;
    browser.follow("Replay 2 deliveries").await;
    browser.see("h1", "Waiting").await;
    browser.see("main", "2 wait, and will not arrive yet. Its webhook is paused.").await;
    browser.inspect().await;
    receiver.answer(Answer::Status(200));
    receiver.release(200);
    change_webhook(&node, 101, &webhook, json!({"is_active": true})).await;
    browser.see("h1", "Done").await;
    receiver.wait_for(5).await;
    assert_eq!(node.db.count("audit_log WHERE action = 'replay.create' AND account_id = 101").await, 1);
}

#[tokio::test]
async fn a_cancellation_and_resume_tell_of_newer_matches() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    shop(&node, 101, "Padaria", &receiver).await;
    pause_sending(&node).await;
    node.publish(101).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    browser.open("/console/cancellations/new?account_id=101").await;
    node.publish(101).await;
    browser.follow("Cancel 1 delivery").await;
    browser.see("h1", "Done").await;
    node.publish(101).await;
    browser.see("main", "2 newer deliveries match, and wait to be sent").await;

    browser.follow("Resume sending").await;
    browser.see("main", "2 newer deliveries match, and wait to be sent").await;
    browser.inspect().await;
    assert_eq!(node.db.count("cluster WHERE paused_at IS NULL").await, 0);
    browser.follow("Cancel the newer").await;
    browser.follow("Cancel 2 deliveries").await;
    browser.see("h1", "Done").await;
    node.publish(101).await;
    browser.follow("Resume sending").await;
    browser.follow("Resume, and send them").await;
    assert_eq!(receiver.wait_for(1).await.len(), 1);

    browser.open("/console/audit?action=CANCEL&actor=ops@").await;
    browser.follow("See the job").await;
    browser.see("h1", "Cancellation").await;
}

#[tokio::test]
async fn nothing_is_called_well_while_a_pause_holds_it() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let webhook = shop(&node, 101, "Padaria", &receiver).await;
    node.publish(101).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    browser.open(&format!("/console/webhooks/{}", webhook.id)).await;
    browser.see("h1", "Healthy").await;
    pause_sending(&node).await;
    browser.see("h1", "All sending is paused").await;
    node.admin().patch("/api/admin/accounts/101", json!({"is_active": false})).await.expect(200);
    node.db.pixhook(&["resume"]).run().await.success();
    browser.see("h1", "Account inactive").await;

    node.publish_many(paid_event(101), 30).await;
    browser.open("/console").await;
    browser.see("main", "Padaria (101)\n30 wait, and will not arrive yet. Its account is inactive.").await;
    assert!(!browser.text("main").await.contains("All is well"));
    assert!(node.db.pixhook(&["status"]).run().await.success().contains("30 of account 101 (account_inactive)"));
}
