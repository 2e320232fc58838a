//! Replaying one delivery, and many.

use serde_json::json;

use super::*;

#[tokio::test]
async fn one_delivery_replays_from_every_state_but_in_flight() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Hold).await);
    let webhook = merchant.webhook(&receiver.url()).await;
    let id = node.publish(merchant.account_id).await;
    let replay = || node.admin().post(&format!("/api/admin/deliveries/{id}/replay"), json!({}));

    receiver.wait_for(1).await;
    assert!(text(&replay().await.expect(409)["detail"]).contains("in flight"));
    receiver.answer(Answer::Status(500));
    receiver.release(500);
    assert!(node.wait_for_attempts(&id, 1).await["next_attempt_at"].is_string());

    // A whole new schedule: had the first attempt counted, this would be the last.
    assert_eq!(replay().await.expect(202)["manual_replay"], true);
    assert_eq!(node.wait_for_attempts(&id, 2).await["status"], "pending");
    node.db.make_due().await;
    node.wait_for_status(&id, "failed").await;

    receiver.answer(Answer::Status(200));
    for attempts in [4, 5] {
        replay().await.expect(202);
        node.wait_for_attempts(&id, attempts).await;
        assert_eq!(node.wait_for_status(&id, "delivered").await["reason"], json!(null));
    }
    let requests = receiver.requests();
    assert!(requests.len() == 5 && requests.iter().all(|it| it.delivery_id() == id && it.body == requests[0].body));

    node.viewer().post(&format!("/api/admin/deliveries/{id}/replay"), json!({})).await.expect(403);
    merchant.api.delete(&format!("/api/external/webhooks/{}", webhook.id)).await.expect(200);
    assert!(text(&replay().await.expect(409)["detail"]).contains("deleted"));

    let entries = audit(&node, "delivery.replay").await;
    let were: Vec<String> = entries.iter().map(|entry| text(&entry["details"]["was"])).collect();
    assert_eq!(were, ["delivered", "failed", "pending"]);
    let who = ["actor_kind", "actor", "address", "subject"].map(|member| text(&entries[0][member]));
    assert_eq!(who, ["token", "admin", "127.0.0.1", &id]);
}

#[tokio::test]
async fn a_bulk_replay_outlives_its_node_and_takes_each_match_once() {
    let api = Node::with(&[NEVER_SENDS]).await;
    let (merchant, receiver) = (api.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let matches = api.publish_many(paid_event(merchant.account_id), 1_300).await;
    let cancel_all = async || api.admin().post("/api/admin/cancellations", json!({"all": true})).await.expect(200);
    assert_eq!(cancel_all().await["cancelled"], 1_300);
    let start = async || {
        let replay = api.admin().post("/api/admin/replays", json!({"reason": "cancelled"})).await.expect(202);
        assert_eq!(replay["matched"], 1_300);
        format!("/api/admin/replays/{}", text(&replay["id"]))
    };

    let stopped = start().await;
    assert_eq!(api.admin().delete(&stopped).await.expect(200)["state"], "cancelled");
    assert_eq!(api.db.count("replay_items").await, 0);
    let path = start().await;

    // None of these is the replay's to send: it failed too late, was cancelled again, or got through meanwhile.
    let too_late = api.publish(merchant.account_id).await;
    api.admin().post(&format!("/api/admin/deliveries/{}/replay", matches[0]), json!({})).await.expect(202);
    assert_eq!(cancel_all().await["cancelled"], 2);
    let got_through = "UPDATE webhook_deliveries SET status = 'delivered', reason = NULL, finished_at = now()";
    api.db.execute(&format!("{got_through} WHERE id = '{}'", matches[1])).await;

    api.admin().post("/api/admin/pause", json!({})).await.expect(200);
    let worker = [("PIXHOOK_ROLE", "worker")];
    let mut first = api.db.node(&worker).await;
    until("the webhook's queue to fill", async || api.db.count("delivery_queue WHERE held AND bulk").await >= 1_000)
        .await;
    first.kill().await;
    let progress = api.viewer().get(&path).await.expect(200);
    assert_eq!((&progress["state"], &progress["replayed"]), (&json!("running"), &json!(1_098)));

    let live = api.publish(merchant.account_id).await;
    let _workers = tokio::join!(api.db.node(&worker), api.db.node(&worker));
    api.db.wait_for_count("delivery_queue WHERE held AND NOT bulk", 1).await;
    api.admin().post("/api/admin/resume", json!({})).await.expect(200);
    let done = wait_for_replay(&api.viewer(), &path).await;
    assert_eq!((&done["state"], &done["replayed"], &done["skipped"]), (&json!("done"), &json!(1_298), &json!(2)));
    api.db.wait_for_count("delivery_queue", 0).await;

    assert_eq!(delivery_ids(&receiver.requests()), sorted([&matches[2..], std::slice::from_ref(&live)].concat()));
    assert_eq!(api.delivery(&too_late).await["reason"], "cancelled");
    let started = format!("(SELECT started_at FROM delivery_attempts WHERE delivery_id = '{live}')");
    let went_before = api.db.count(&format!("delivery_attempts WHERE started_at < {started}")).await;
    assert!(went_before < 600, "the live delivery waited behind {went_before} replayed ones");
    assert_eq!(api.viewer().get(&stopped).await.expect(200)["replayed"], 0);
    assert_eq!(audit(&api, "replay.cancel").await.len(), 1);
}
