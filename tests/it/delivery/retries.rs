use chrono::{DateTime, TimeDelta, Utc};
use futures_util::future::join_all;

use super::*;

fn time(value: &Value) -> DateTime<Utc> {
    text(value).parse().unwrap()
}

#[tokio::test]
async fn the_default_schedule_has_eight_steps_and_a_replay_starts_it_again() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Status(500)).await);
    merchant.webhook(&receiver.url()).await;
    let id = node.publish(merchant.account_id).await;

    let delay_after = async |attempts: usize| {
        let delivery = node.wait_for_attempts(&id, attempts).await;
        let last = &delivery["attempts"][attempts - 1];
        let ended = time(&last["started_at"]) + TimeDelta::milliseconds(last["duration_ms"].as_i64().unwrap());
        (time(&delivery["next_attempt_at"]) - ended).num_seconds()
    };
    for (attempts, seconds) in (1..).zip([30, 120, 600, 1_800, 3_600, 7_200, 14_400]) {
        assert_eq!(delay_after(attempts).await, seconds);
        assert_eq!(node.db.make_due().await, 1);
    }
    let failed = node.wait_for_status(&id, "failed").await;
    assert_eq!((&failed["reason"], &failed["next_attempt_at"]), (&json!("attempts_exhausted"), &Value::Null));
    assert_eq!(failed["attempts"].as_array().unwrap().len(), 8);

    replay(&node, &id).await.expect(202);
    assert_eq!(delay_after(9).await, 30);
    receiver.answer(Answer::Status(204));
    node.db.make_due().await;
    assert_eq!(node.wait_for_status(&id, "delivered").await["manual_replay"], true);

    let requests = receiver.requests();
    assert_eq!(requests.len(), 10);
    assert!(requests.iter().all(|request| request.delivery_id() == id && request.body == requests[0].body));
}

#[tokio::test]
async fn eager_tasks_and_workers_on_three_nodes_never_send_twice() {
    let first = Node::start().await;
    let (api, _worker) =
        (first.db.node(&[("PIXHOOK_ROLE", "api")]).await, first.db.node(&[("PIXHOOK_ROLE", "worker")]).await);
    let (merchant, receiver) = (first.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;

    let one_by_one = join_all((0..16).map(async |n| {
        let mut ids = vec![];
        for _ in 0..30 {
            ids.push([&first, &api][n % 2].publish(merchant.account_id).await);
        }
        ids
    }));
    let (singles, batched) = tokio::join!(one_by_one, first.publish_many(paid_event(merchant.account_id), 1_500));
    let ids = [singles.concat(), batched].concat();
    assert_each_arrives_once(&first.db, &receiver, &ids).await;
    assert_eq!(first.db.count("delivery_attempts").await, ids.len() as i64);
}

#[tokio::test]
async fn an_api_node_never_sends_and_a_worker_serves_only_health() {
    let api = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let (merchant, receiver) = (api.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let id = api.publish(merchant.account_id).await;
    assert_eq!(api.db.count("delivery_queue WHERE lease IS NULL AND NOT held").await, 1);

    let worker = api.db.node(&[("PIXHOOK_ROLE", "worker")]).await;
    assert_each_arrives_once(&api.db, &receiver, &[id]).await;
    worker.anonymous().get("/readyz").await.expect(200);
    worker.publisher().post("/api/internal/events", paid_event(merchant.account_id)).await.expect(404);
    worker.anonymous().get("/console").await.expect(404);
}
