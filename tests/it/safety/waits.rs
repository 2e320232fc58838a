//! No wait of ours is held against a merchant, and no "delivered" is false.

use super::*;

struct Shop {
    node: Node,
    merchant: Merchant,
    webhook: Webhook,
    receiver: Receiver,
}

impl Shop {
    async fn open(settings: &[(&str, &str)]) -> Self {
        let node = Node::with(settings).await;
        let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
        let webhook = merchant.webhook(&receiver.url()).await;
        Self { node, merchant, webhook, receiver }
    }

    async fn publish(&self) -> String {
        self.node.publish(self.merchant.account_id).await
    }

    async fn run(&self, line: &str) -> String {
        run(&self.node.db, line).await.success()
    }
}

#[tokio::test]
async fn the_brake_and_a_disabled_account_never_count_towards_the_hold_limit() {
    let shop = Shop::open(&[("PIXHOOK_HOLD_LIMIT", "3s")]).await;
    let account = shop.merchant.account_id;
    for (stop, start) in [
        ("pause".to_owned(), "resume".to_owned()),
        (format!("account disable {account}"), format!("account enable {account}")),
    ] {
        shop.run(&stop).await;
        let id = shop.publish().await;
        shop.node.db.execute("DELETE FROM webhook_health").await;
        let_chores_pass(&shop.node.db).await;
        let_chores_pass(&shop.node.db).await;
        shop.run(&start).await;
        shop.node.wait_for_status(&id, "delivered").await;
    }
}

#[tokio::test]
async fn only_the_time_in_which_a_node_could_have_sent_counts() {
    let shop = Shop::open(&[NEVER_SENDS]).await;
    let (db, id) = (&shop.node.db, &shop.webhook.id);
    shop.run(&format!("webhook pause {id}")).await;
    let (lost, kept) = (shop.publish().await, shop.publish().await);
    // Of the last ten days, no node ran for four, and the brake was on for two before that.
    db.execute(&format!(
        "UPDATE uptime SET seen_at = now() - interval '4 days';
         UPDATE cluster SET paused_during = tstzmultirange(tstzrange(now() - interval '7 days', now() - interval '5 days'));
         UPDATE webhooks SET paused_at = now() - interval '10 days';
         UPDATE delivery_queue SET held = true, due_at = now() - interval '8 days 23 hours' WHERE delivery_id = '{kept}';
         UPDATE delivery_queue SET held = true, due_at = now() - interval '9 days 1 hour' WHERE delivery_id = '{lost}'"
    ))
    .await;
    let _worker = db.node(&[]).await;
    assert_eq!(shop.node.wait_for_status(&lost, "failed").await["reason"], "endpoint_unavailable");
    assert_eq!(shop.node.delivery(&kept).await["status"], "pending");

    let resumed = shop.merchant.api.patch(&format!("{WEBHOOKS}/{id}"), json!({"is_active": true})).await.expect(200);
    assert_eq!(resumed["failed_while_paused"]["count"], 1);
    shop.merchant.api.post("/api/external/replays", resumed["failed_while_paused"]["replay"].clone()).await.expect(202);
    for id in [lost, kept] {
        shop.node.wait_for_status(&id, "delivered").await;
    }
}

#[tokio::test]
async fn the_command_that_resumes_a_webhook_says_how_to_replay_what_failed() {
    let shop = Shop::open(&[("PIXHOOK_HOLD_LIMIT", "1s")]).await;
    shop.run(&format!("webhook pause {}", shop.webhook.id)).await;
    let id = shop.publish().await;
    shop.node.wait_for_status(&id, "failed").await;
    shop.node.db.node(&[NEVER_SENDS, ("PIXHOOK_HOLD_LIMIT", "1h")]).await;

    let printed = shop.run(&format!("webhook resume {}", shop.webhook.id)).await;
    assert_has(&printed, "1 delivery");
    shop.run(&format!("{} --yes", printed.split_once("  pixhook ").unwrap().1.trim())).await;
    shop.receiver.wait_for_delivery(&id).await;
}

/// Moving every stored time forward is what a node sees when the clock is set back.
#[tokio::test]
async fn a_clock_that_is_set_back_lengthens_no_wait() {
    let mut shop = Shop::open(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    shop.receiver.script([Answer::Status(429)]);
    let retried = shop.publish().await;
    shop.node.wait_for_attempts(&retried, 1).await;
    shop.node.stop().await;
    let db = shop.node.db.clone();
    db.execute(
        "UPDATE uptime SET seen_at = now() + interval '5 hours';
         UPDATE webhook_health SET failing_since = now() + interval '4 hours', last_failure_at = now() + interval '4 hours';
         UPDATE webhook_rests SET began_at = now() + interval '4 hours', ends_at = now() + interval '4 hours 1 second';
         UPDATE delivery_queue SET due_at = now() + interval '5 hours 1 second'",
    )
    .await;

    shop.node = db.node(&[]).await;
    let fresh = shop.publish().await;
    assert_ne!(shop.node.delivery(&fresh).await["held_reason"], "too_many_requests");
    for id in [fresh, retried] {
        shop.node.wait_for_status(&id, "delivered").await;
    }
    assert_has(&shop.node.logs(), "clock was set back");
    db.wait_for_count("webhook_health WHERE failing_since IS NULL", 1).await;
}

#[tokio::test]
async fn what_was_stored_while_the_clock_was_fast_is_still_reached() {
    let shop = Shop::open(&[NEVER_SENDS]).await;
    let (db, account) = (&shop.node.db, shop.merchant.account_id);
    shop.publish().await;
    let ahead = "date_trunc('second', now()) + interval '5 minutes'";
    let id = id_at(&format!("({ahead})"));
    db.execute(&format!(
        "SET session_replication_role = replica;
         UPDATE events SET id = {id}, inserted_at = {ahead};
         UPDATE webhook_deliveries SET id = {id}, inserted_at = {ahead}, event_id = (SELECT id FROM events);
         UPDATE delivery_queue SET delivery_id = (SELECT id FROM webhook_deliveries);
         RESET session_replication_role"
    ))
    .await;

    assert_eq!(shop.run("export deliveries --format jsonl").await.lines().count(), 1);
    for (command, count) in [
        (format!("replay --account {account} --status pending --dry-run"), "matched"),
        (format!("cancel --account {account} --yes"), "cancelled"),
        (format!("replay --account {account} --reason cancelled --dry-run"), "matched"),
        (format!("cancel --account {account} --retract --yes"), "retracted"),
        (format!("erase --event {} --yes", db.value::<String>("SELECT id::text FROM events").await), "erased"),
    ] {
        assert_eq!(run(db, &format!("{command} --json")).await.json()[count], 1, "{command}");
    }
}

#[tokio::test]
async fn a_node_that_fails_by_its_own_fault_counts_as_down() {
    let (_socket, port) = crate::outbound::closed_port();
    let node = Node::with(&[("PIXHOOK_EGRESS_PROXY", &format!("http://127.0.0.1:{port}"))]).await;
    let merchant = node.merchant().await;
    merchant.webhook(&Receiver::start().await.url()).await;
    let id = node.publish(merchant.account_id).await;
    node.wait_for_attempts(&id, 2).await;
    node.db.execute("UPDATE uptime SET seen_at = now() - interval '1 hour'").await;
    node.wait_for_attempts(&id, 5).await;
    assert_has(&run(&node.db, "status").await.success(), "NONE CAN SEND");
}

#[tokio::test]
async fn a_firewalls_challenge_is_a_failed_attempt_and_any_other_2xx_is_success() {
    let shop = Shop::open(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    for (status, header, kind) in [
        (202, ("x-amzn-waf-action", "challenge"), json!("challenge")),
        (202, ("SG-Captcha", "challenge"), json!("challenge")),
        (403, ("cf-mitigated", "challenge"), json!("challenge")),
        (202, ("x-challenge", "challenge"), Value::Null),
    ] {
        shop.receiver.answer(Answer::with(status, &[header], "<html>Enable JavaScript</html>"));
        let delivery = shop.node.wait_for_attempts(&shop.publish().await, 1).await;
        assert_eq!(delivery["attempts"][0]["error_kind"], kind, "{header:?}");
        assert_eq!(delivery["status"], if kind.is_null() { "delivered" } else { "pending" });
    }

    // A firewall's 410 does not say that the receiver has gone.
    let merchant = shop.node.merchant().await;
    merchant.webhook_with(&shop.receiver.url(), json!({"dialect": "standard"})).await;
    shop.receiver.answer(Answer::with(410, &[("cf-mitigated", "challenge")], ""));
    let id = shop.node.publish(merchant.account_id).await;
    assert_eq!(shop.node.wait_for_attempts(&id, 1).await["status"], "pending");
}

#[tokio::test]
async fn a_request_that_is_sent_again_at_once_shows_in_its_attempt() {
    let shop = Shop::open(&[]).await;
    shop.receiver.script([Answer::Close]);
    for (resent_after, requests) in [(json!("connection_closed"), 2), (Value::Null, 3)] {
        let delivery = shop.node.wait_for_status(&shop.publish().await, "delivered").await;
        assert_eq!(
            (&delivery["attempts"][0]["resent_after"], shop.receiver.requests().len()),
            (&resent_after, requests)
        );
    }
    assert_eq!(shop.run("export deliveries").await.matches(";connection_closed;").count(), 1);
}
