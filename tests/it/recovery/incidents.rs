//! The runbook's three incidents, with its commands.

use serde_json::json;

use super::*;

#[tokio::test]
async fn a_merchant_was_down_all_night() {
    let node = Node::with(&[NO_RETRIES]).await;
    let (merchant, other) = (node.merchant().await, node.merchant().await);
    let (receiver, others_receiver) = (Receiver::start().await, Receiver::answering(Answer::Status(500)).await);
    let webhook = merchant.webhook(&receiver.url()).await;
    other.webhook(&others_receiver.url()).await;
    node.wait_for_status(&node.publish(merchant.account_id).await, "delivered").await;

    receiver.answer(Answer::with(503, &[], "closed for the night"));
    let missed = node.publish_many(paid_event(merchant.account_id), 30).await;
    let others = node.publish(other.account_id).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'failed'", 31).await;

    let failing = format!("/api/admin/webhooks?failing=true&account_id={}", merchant.account_id);
    let failing = async || node.viewer().get(&failing).await.expect(200)["webhooks"].get(0).cloned();
    let health = eventually("the webhook to show as failing", &failing).await;
    assert_eq!((&health["id"], &health["backlog"]), (&json!(webhook.id), &json!(0)));
    assert!(text(&health["last_error"]).contains("503"));
    assert!(health["last_success_at"].is_string() && health["failing_since"].is_string());
    let attempt = &node.delivery(&missed[0]).await["attempts"][0];
    assert_eq!(
        (&attempt["response_status"], &attempt["response_excerpt"]),
        (&json!(503), &json!("closed for the night"))
    );

    receiver.answer(Answer::Status(200));
    let replay = format!("replay --account {} --since 12h", merchant.account_id);
    assert_eq!(command(&node.db, &format!("{replay} --dry-run")).await["matched"], 30);
    assert_eq!(node.db.count("jobs WHERE kind = 'replay'").await + node.db.count("delivery_queue").await, 0);
    command(&node.db, &format!("{replay} --yes")).await;

    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 31).await;
    assert_eq!(delivery_ids(&receiver.requests()[31..]), sorted(missed));
    assert_eq!(node.delivery(&others).await["manual_replay"], false);
    until("the webhook to show as well again", async || failing().await.is_none()).await;

    let overview = async || node.viewer().get("/api/admin/overview?window=hour").await.expect(200);
    let overview =
        eventually("the counts", async || Some(overview().await).filter(|it| it["total"]["delivered"] == 31)).await;
    assert_eq!((&overview["total"]["accepted"], &overview["total"]["failed"]), (&json!(32), &json!(1)));
    assert_eq!(overview["series"].as_array().unwrap().len(), 61);
    assert_eq!(overview["failing"][0]["account_id"], other.account_id);
}

#[tokio::test]
async fn our_own_outage_expired_the_backlog() {
    let guard = ("PIXHOOK_OWEM_EXPIRE_AFTER", "1ms");
    let api = Node::with(&[NEVER_SENDS, guard]).await;
    let receiver = Receiver::start().await;
    let mut expired = vec![];
    for _ in 0..3 {
        let merchant = api.merchant().await;
        merchant.webhook(&receiver.url()).await;
        expired.extend(api.publish_many(paid_event(merchant.account_id), 90).await);
    }
    let _worker = api.db.node(&[("PIXHOOK_ROLE", "worker"), guard]).await;
    api.db.wait_for_count("webhook_deliveries WHERE status = 'expired'", 270).await;
    assert!(receiver.requests().is_empty());

    assert_eq!(command(&api.db, "replay --status expired --since 6h --dry-run").await["matched"], 270);
    command(&api.db, "replay --status expired --since 6h --yes").await;

    api.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 270).await;
    assert_eq!(delivery_ids(&receiver.requests()), sorted(expired));
    let entries = audit(&api, "replay.create").await;
    assert_eq!((entries.len(), &entries[0]["actor_kind"]), (1, &json!("command")));
    assert_eq!(
        (&entries[0]["details"]["matched"], &entries[0]["details"]["filter"]["status"]),
        (&json!(270), &json!("expired"))
    );
}

#[tokio::test]
async fn the_ledger_published_false_events() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook_with(&receiver.url(), json!({"events": ["pix.charge.paid", "pix.charge.created"]})).await;
    let got_out = node.publish(merchant.account_id).await;
    let since = text(&node.wait_for_status(&got_out, "delivered").await["inserted_at"]);

    command(&node.db, "pause").await;
    assert_eq!(node.admin().post("/api/admin/pause", json!({})).await.expect(200)["paused"], true);
    // More than one step of a cancellation.
    let held = node.publish_many(paid_event(merchant.account_id), 1_010).await;
    let mut created = paid_event(merchant.account_id);
    created["event_type"] = json!("pix.charge.created");
    let sound = node.publish_many(created, 5).await;
    let overview = node.viewer().get("/api/admin/overview").await.expect(200);
    assert_eq!((&overview["brake"]["paused"], &overview["backlog"]["held"]), (&json!(true), &json!(1_015)));

    let cancellations = "/api/admin/cancellations";
    for (request, field) in [(json!({}), "all"), (json!({"status": "failed"}), "status"), (json!({"typ": "x"}), "typ")]
    {
        assert!(node.admin().post(cancellations, request).await.expect(400)["errors"][field].is_array());
    }
    let misplaced = node.admin().post(&format!("{cancellations}?dry_run=true"), json!({"all": true})).await;
    assert!(misplaced.expect(400)["errors"]["dry_run"].is_array());
    node.viewer().post(cancellations, json!({"all": true})).await.expect(403);
    let dry_run = json!({"event_type": "pix.charge.paid", "since": since, "dry_run": true});
    assert_eq!(node.admin().post(cancellations, dry_run).await.expect(200)["matched"], 1_010);
    assert_eq!(node.db.count("delivery_queue").await, 1_015);

    let filter = format!("--event-type pix.charge.paid --since {since}");
    command(&node.db, &format!("cancel {filter} --yes")).await;
    command(&node.db, "resume").await;

    node.db.wait_for_count("delivery_queue", 0).await;
    assert_eq!(delivery_ids(&receiver.requests()[1..]), sorted(sound));
    let cancelled = node.delivery(&held[1_009]).await;
    assert_eq!((&cancelled["status"], &cancelled["reason"]), (&json!("failed"), &json!("cancelled")));
    let to_be_told = command(&node.db, &format!("delivery list {filter} --status delivered")).await;
    assert_eq!(each(&to_be_told["deliveries"], "id"), [got_out]);

    let log = node.viewer().get("/api/admin/audit?limit=3").await.expect(200);
    assert_eq!(each(&log["entries"], "action"), ["sending.resume", "deliveries.cancel", "sending.pause"]);
    assert_eq!(log["entries"][1]["details"]["cancelled"], 1_010);
    let older = node.viewer().get(&format!("/api/admin/audit?cursor={}", text(&log["next_cursor"]))).await;
    assert_eq!(older.expect(200)["entries"][0]["action"], "webhook.create");
    assert!(!older.text.contains(&merchant.client_secret));
}
