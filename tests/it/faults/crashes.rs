//! Nodes that are killed, stopped and frozen.

use std::time::Duration;

use serde_json::json;

use super::load::{Load, assert_all_arrive};
use super::{results, subscriber};
use crate::support::*;

#[tokio::test]
async fn kill_9_under_load_loses_no_acknowledged_event() {
    let mut node = Node::start().await;
    let (account_id, receiver) = subscriber(&node, Answer::Slow(Duration::from_millis(20), 200)).await;
    let mut acknowledged = vec![];
    for events_before_the_kill in [1, 17, 60] {
        let mut load = Load::start(&node, account_id);
        load.wait_for_more(events_before_the_kill).await;
        node.kill().await;
        acknowledged.extend(load.stop().await);
        node = node.db.node(&[]).await;
    }
    until("the dead nodes' deliveries to be taken over", async || {
        node.db.execute("UPDATE delivery_queue SET due_at = now() WHERE leased_at < now() - interval '1s'").await;
        node.db.count("delivery_queue").await == 0
    })
    .await;
    assert_all_arrive(&node.db, &receiver, &acknowledged).await;
}

#[tokio::test]
async fn after_a_long_outage_only_deliveries_never_started_expire() {
    let settings = [("PIXHOOK_OWEM_EXPIRE_AFTER", "200ms"), ("PIXHOOK_OWEM_RETRY_DELAYS", "none")];
    let mut sender = Node::with(&settings).await;
    let db = sender.db.clone();
    let api = db.node(&[settings[0], ("PIXHOOK_ROLE", "api")]).await;
    let (account_id, receiver) = subscriber(&sender, Answer::Status(200)).await;

    receiver.script([Answer::Hold]);
    let started = sender.publish(account_id).await;
    receiver.wait_for(1).await;
    sender.kill().await;
    let never_started = api.publish(account_id).await;
    db.wait_for_count("delivery_queue WHERE expires_at < now()", 1).await;

    let lease: f64 = db.value("SELECT extract(epoch FROM max(due_at - leased_at))::float8 FROM delivery_queue").await;
    assert!((30.0..=40.0).contains(&lease), "a takeover must follow the time-out within 10 s, not after {lease} s");
    db.expire_leases().await;
    let _restarted = db.node(&settings).await;

    // The schedule has one attempt, so the lost try has spent none of it.
    assert_eq!(results(&api.wait_for_status(&started, "delivered").await), ["interrupted", "success"]);
    let expired = api.wait_for_status(&never_started, "expired").await;
    assert_eq!((&expired["reason"], &expired["attempts"]), (&json!("expiry_guard"), &json!([])));
    assert_eq!(receiver.requests().iter().map(Received::delivery_id).collect::<Vec<_>>(), [&started, &started]);

    api.admin().post(&format!("/api/admin/deliveries/{never_started}/replay"), json!({})).await.expect(202);
    api.wait_for_status(&never_started, "delivered").await;
}

#[tokio::test]
async fn after_sigterm_a_node_is_not_ready_but_serves_until_its_delay_or_a_second_signal() {
    let mut node = Node::with(&[("PIXHOOK_SHUTDOWN_DELAY", "1h")]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    node.anonymous().get("/readyz").await.expect(200);

    node.process.signal(Signal::TERM);
    until("/readyz to fail", async || node.anonymous().get("/readyz").await.status == 503).await;
    node.anonymous().get("/healthz").await.expect(200);
    let published = node.publisher().post("/api/internal/events", paid_event(account_id)).await;
    assert_eq!((published.status, published.header("connection")), (202, Some("close")));
    receiver.wait_for(1).await;
    node.stop().await;

    let mut by_default = node.db.node(&[("PIXHOOK_SHUTDOWN_DELAY", "")]).await;
    by_default.stop().await;
    assert!(by_default.logs().contains("serving for 5s more"), "{}", by_default.logs());

    let mut by_hand = node.db.node(&[("PIXHOOK_SHUTDOWN_DELAY", "1h")]).await;
    by_hand.process.end(Signal::INT).await.success();
}

#[tokio::test]
async fn sigterm_under_load_finishes_what_is_in_flight_and_repeats_nothing() {
    let mut node = Node::start().await;
    let (account_id, receiver) = subscriber(&node, Answer::Slow(Duration::from_millis(20), 200)).await;
    receiver.script([Answer::Hold]);
    let mut load = Load::start(&node, account_id);
    load.wait_for_more(60).await;
    receiver.wait_for(1).await;

    node.process.signal(Signal::TERM);
    until("the port to close", async || tokio::net::TcpStream::connect(node.address).await.is_err()).await;
    receiver.release(200);
    node.process.wait().await.success();
    let acknowledged = load.stop().await;

    let db = &node.db;
    assert_eq!(db.count("delivery_queue WHERE lease IS NOT NULL").await, 0);
    assert_eq!(db.count("webhook_deliveries WHERE status = 'delivered'").await, receiver.requests().len() as i64);
    let _next = db.node(&[]).await;
    assert_eq!(assert_all_arrive(db, &receiver, &acknowledged).await, 0);
}

#[tokio::test]
async fn sigterm_releases_an_attempt_that_outlasts_the_grace() {
    let settings = [("PIXHOOK_SHUTDOWN_GRACE", "100ms"), ("PIXHOOK_OWEM_RETRY_DELAYS", "none")];
    let mut node = Node::with(&settings).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    receiver.script([Answer::Hold]);
    let id = node.publish(account_id).await;
    receiver.wait_for(1).await;

    node.stop().await;
    assert_eq!(node.db.count("delivery_queue WHERE lease IS NULL AND due_at <= now()").await, 1);
    let next = node.db.node(&settings).await;
    assert_eq!(results(&next.wait_for_status(&id, "delivered").await), ["interrupted", "success"]);
}

#[tokio::test]
async fn a_node_woken_after_its_lease_cannot_overwrite_the_newer_state() {
    // To the sleeper a 500 is the end of the schedule, so its outcome would fail the delivery.
    let mut sleeper = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await;
    let db = sleeper.db.clone();
    let (account_id, receiver) = subscriber(&sleeper, Answer::Hold).await;
    let (finished, in_flight) = (sleeper.publish(account_id).await, sleeper.publish(account_id).await);
    receiver.wait_for(2).await;
    sleeper.process.signal(Signal::STOP);
    receiver.release(500);

    let finished_id = finished.clone();
    receiver.answer_by(move |it| if it.delivery_id() == finished_id { Answer::Status(200) } else { Answer::Hold });
    let other = db.node(&[]).await;
    db.expire_leases().await;
    other.wait_for_status(&finished, "delivered").await;
    receiver.wait_for(4).await;

    sleeper.process.signal(Signal::CONT);
    db.wait_for_count("delivery_attempts WHERE response_status = 500", 2).await;
    sleeper.stop().await;
    assert_eq!(other.delivery(&finished).await["status"], "delivered");
    assert_eq!(other.delivery(&in_flight).await["status"], "pending");

    receiver.release(200);
    other.wait_for_status(&in_flight, "delivered").await;
    assert_eq!(receiver.requests().len(), 4);

    // Each request is listed once, and the sleeper's late failures say nothing of the webhook.
    for id in [&finished, &in_flight] {
        assert_eq!(results(&other.delivery(id).await), ["http_status", "success"]);
    }
    assert_eq!(db.count("webhook_health WHERE last_failure_at IS NOT NULL").await, 0);
}

#[tokio::test]
async fn a_time_out_that_passes_while_the_node_is_frozen_spends_no_attempt() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "2s"), ("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    receiver.script([Answer::Hold]);
    let id = node.publish(account_id).await;
    receiver.wait_for(1).await;

    node.process.signal(Signal::STOP);
    node.db.wait_for_count("delivery_queue WHERE leased_at < now() - interval '5s'", 1).await;
    node.process.signal(Signal::CONT);
    assert_eq!(results(&node.wait_for_status(&id, "delivered").await), ["interrupted", "success"]);
}
