//! Batches with many deliveries, and events with large payloads.

use super::*;

#[tokio::test]
async fn huge_batches_are_stored_in_parts_between_other_publishes() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let busy = import_merchants(&node.db, 1, 50, "http://127.0.0.1:9/hook").await;
    let quiet = node.account().await;

    let batch = vec![busy[0].clone(); 300];
    let batches = futures_util::future::join_all((0..4).map(|_| node.publish_batch(&batch)));
    let single = async {
        until("the first part", async || node.db.count("events").await > 0).await;
        node.publish_event(paid_event(quiet)).await;
    };
    let (deliveries, ()) = tokio::join!(batches, single);
    assert!(deliveries.iter().all(|ids| ids.len() == 300 * 50));

    let largest_commit = "SELECT max(count) FROM (SELECT count(*) FROM events GROUP BY feed_position) commits";
    assert!(node.db.value::<i64>(largest_commit).await <= 60);
    let later = format!("events WHERE feed_position > (SELECT feed_position FROM events WHERE account_id = {quiet})");
    assert!(node.db.count(&later).await > 0, "the single event waited for all the batches");
}

#[tokio::test]
async fn a_batch_that_fails_midway_says_which_events_were_stored() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let mut events = vec![import_merchants(&node.db, 1, 50, "http://127.0.0.1:9/hook").await.remove(0); 100];
    events[99]["idempotency_key"] = "refused".into();
    node.db.execute("ALTER TABLE events ADD CHECK (idempotency_key <> 'refused')").await;

    let reply = node.publisher().post("/api/internal/events/batch", json!({"events": events})).await.expect(200);
    let statuses: Vec<&Value> = reply["results"].as_array().unwrap().iter().map(|result| &result["status"]).collect();
    let stored = node.db.count("events").await as usize;
    assert!((1..100).contains(&stored));
    assert_eq!(statuses, [vec![&json!(202); stored], vec![&json!(503); 100 - stored]].concat());
}

fn large(mut event: Value) -> Value {
    event["payload"]["filler"] = "x".repeat(250_000).into();
    event
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn large_payloads_share_one_budget_and_leave_room_for_others() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "1h")]).await;
    let (hanging, healthy) = (Receiver::answering(Answer::Hold).await, Receiver::start().await);
    for event in import_merchants(&node.db, 4, 50, &hanging.url()).await {
        node.publish_batch(&vec![large(event); 20]).await;
    }
    hanging.wait_for(100).await;

    let merchant = node.merchant().await;
    merchant.webhook(&healthy.url()).await;
    let ids = node.publish_event(large(paid_event(merchant.account_id))).await;
    node.wait_for_status(&ids[0], "delivered").await;

    assert!(hanging.requests().len() * 250_000 <= 32 * 1024 * 1024);
    let status = std::fs::read_to_string(format!("/proc/{}/status", node.process.pid().as_raw_nonzero())).unwrap();
    let peak = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    assert!(peak.parse::<usize>().unwrap() < 192 * 1024, "the peak was {peak} KiB");
}

#[tokio::test]
async fn a_small_event_passes_large_ones_that_wait_for_memory() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "1h")]).await;
    let receiver = Receiver::answering(Answer::Hold).await;
    let hog = import_merchants(&node.db, 1, 49, &receiver.url()).await.remove(0);
    node.publish_batch(&vec![large(hog.clone()); 2]).await;
    node.db.wait_for_count("delivery_queue WHERE lease IS NOT NULL", 67).await;

    // The account has no memory left. Its new webhook has slots, and a queue of large deliveries.
    let merchant = Merchant::of(&node, hog["account_id"].as_i64().unwrap()).await;
    merchant.webhook_with(&receiver.url(), json!({"events": ["pix.charge.expired"]})).await;
    let small = json!({"account_id": merchant.account_id, "event_type": "pix.charge.expired", "payload": {}});
    node.db.pixhook(&["pause"]).run().await.success();
    let large_ids = node.publish_batch(&vec![large(small.clone()); 20]).await;
    let small_id = node.publish_event(small).await.remove(0);
    // As after a replay, the size of the first is not known yet.
    node.db.execute(&format!("UPDATE delivery_queue SET bytes = 0 WHERE delivery_id = '{}'", large_ids[0])).await;
    let waiting_since = format!("SELECT due_at::text FROM delivery_queue WHERE delivery_id = '{}'", large_ids[1]);
    let before: String = node.db.value(&waiting_since).await;
    node.db.pixhook(&["resume"]).run().await.success();

    receiver.wait_for_delivery(&small_id).await;
    assert_eq!(node.db.value::<String>(&waiting_since).await, before, "a large one was claimed in vain");
    node.db.wait_for_count("delivery_queue WHERE bytes = 0", 0).await;

    receiver.answer(Answer::Status(200));
    receiver.release(200);
    node.db.wait_for_count("delivery_queue", 0).await;
    assert_eq!(receiver.requests().len(), 98 + 21);
}

#[tokio::test]
async fn large_payloads_that_waited_for_memory_arrive_whole_and_once() {
    let node = Node::start().await;
    let receiver = Receiver::start().await;
    let event = large(import_merchants(&node.db, 1, 50, &receiver.url()).await.remove(0));
    let ids = node.publish_batch(&vec![event; 3]).await;

    assert_each_arrives_once(&node.db, &receiver, &ids).await;
    assert!(receiver.requests().iter().all(|request| request.body.len() > 250_000));
    assert_eq!(node.db.count("delivery_attempts").await, 150);
}
