//! One endpoint cannot slow another.

use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};

use super::*;

const LEASED: &str = "delivery_queue WHERE lease IS NOT NULL";

/// A node has a quarter as many slots as it may open files. Nothing times out on this one.
async fn node_with_slots(db: &Database, slots: u64) -> Node {
    let mut serve = db.pixhook(&["serve"]).env("PIXHOOK_OWEM_TIMEOUT", "1h").env("PIXHOOK_OWEM_EXPIRE_AFTER", "1ms");
    let files = Rlimit { current: Some(slots * 4), maximum: Some(slots * 4) };
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { serve.command.pre_exec(move || Ok(setrlimit(Resource::Nofile, files)?)) };
    Node::run(db, serve).await
}

#[tokio::test]
async fn merchants_that_were_healthy_and_all_hang_at_once_delay_nobody() {
    let db = Database::new().await;
    let (cloud, healthy) = (Receiver::start().await, Receiver::start().await);
    let events = import_merchants(&db, 250, 1, &cloud.url()).await;
    let node = node_with_slots(&db, 512).await;
    let ids = node.publish_batch(&events).await;
    assert_each_arrives_once(&db, &cloud, &ids).await;

    cloud.answer(Answer::Hold);
    node.publish_batch(&[&events[..], &events, &events].concat()).await;
    cloud.wait_for(250 + 250).await;

    let merchant = node.merchant().await;
    merchant.webhook(&healthy.url()).await;
    node.publish_many(paid_event(merchant.account_id), 100).await;
    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 250 + 100).await;
    assert!(db.count("delivery_queue WHERE held").await > 0);
}

#[tokio::test]
async fn slow_webhooks_delay_no_healthy_one_of_their_own_account() {
    let db = Database::new().await;
    let node = node_with_slots(&db, 64).await;
    let (merchant, slow, healthy) =
        (node.merchant().await, Receiver::answering(Answer::Hold).await, Receiver::start().await);
    for url in [slow.url(), slow.url(), healthy.url()] {
        merchant.webhook(&url).await;
    }
    node.publish_many(paid_event(merchant.account_id), 72).await;
    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 72).await;
    assert_eq!(healthy.requests().len(), 72);
}

#[tokio::test]
async fn on_a_full_node_deliveries_are_held_and_none_expires() {
    let db = Database::new().await;
    let receiver = Receiver::answering(Answer::Hold).await;
    let events = import_merchants(&db, 100, 1, &receiver.url()).await;
    let node = node_with_slots(&db, 64).await;
    let ids = node.publish_batch(&events).await;
    receiver.wait_for(40).await;
    assert!(db.count(LEASED).await <= 64);
    assert_eq!(db.count("delivery_queue WHERE expires_at IS NOT NULL").await, 0);

    receiver.answer(Answer::Status(200));
    receiver.release(200);
    assert_each_arrives_once(&db, &receiver, &ids).await;
}

#[tokio::test]
async fn only_a_2xx_raises_a_cap_and_signs_of_overload_lower_it() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "1h"), ("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Hold).await);
    merchant.webhook(&receiver.url()).await;
    node.publish_many(paid_event(merchant.account_id), 200).await;

    let mut arrived = 0;
    let mut round = async |cap: usize, status: u16| {
        arrived += cap;
        receiver.wait_for(arrived).await;
        node.db.wait_for_count(LEASED, cap as i64).await;
        assert_eq!(node.db.count("delivery_queue WHERE held").await, 200 - arrived as i64);
        receiver.release(status);
    };
    for (cap, status) in [(8, 500), (8, 200), (16, 504), (1, 200), (2, 200), (4, 503), (1, 200), (2, 502), (1, 200)] {
        round(cap, status).await;
    }
}

#[tokio::test]
async fn an_endpoint_that_times_out_is_left_one_request_and_a_ceiling_holds() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "1h"), ("PIXHOOK_STANDARD_TIMEOUT", "300ms")]).await;
    let (silent, limited) = (Receiver::answering(Answer::Hold).await, Receiver::answering(Answer::Hold).await);
    let merchant = node.merchant().await;
    let timing_out = merchant.webhook_with(&silent.url(), json!({"dialect": "standard"})).await;
    merchant.webhook_with(&limited.url(), json!({"max_concurrency": 3})).await;
    node.publish_many(paid_event(merchant.account_id), 200).await;

    silent.wait_for(10).await;
    node.db.wait_for_count(&format!("{LEASED} AND webhook_id = '{}'", timing_out.id), 1).await;
    assert_eq!(limited.wait_for(3).await.len(), 3);
}

#[tokio::test]
async fn a_burst_to_a_slow_endpoint_all_arrives_and_none_expires() {
    let node = Node::with(&[("PIXHOOK_OWEM_EXPIRE_AFTER", "100ms")]).await;
    let receiver = Receiver::answering(Answer::Slow(Duration::from_millis(200), 200)).await;
    let merchant = node.merchant().await;
    merchant.webhook(&receiver.url()).await;
    let ids = node.publish_many(paid_event(merchant.account_id), 1_000).await;
    assert_each_arrives_once(&node.db, &receiver, &ids).await;
}
