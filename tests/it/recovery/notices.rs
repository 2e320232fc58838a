//! The operator is told once of each incident.

use serde_json::json;

use super::*;

pub(super) const SECRET: (&str, &str) = ("PIXHOOK_NOTICE_SECRET", "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz");

#[tokio::test]
async fn each_incident_makes_one_notice_however_many_nodes_see_it() {
    let operator = Receiver::start().await;
    let url = format!("{}/chat-token", operator.url());
    let settings = [("PIXHOOK_NOTICE_URL", &url[..]), SECRET, ("PIXHOOK_NOTICE_AFTER", "1s"), NO_RETRIES];
    let node = Node::with(&settings).await;
    let _second = node.db.node(&settings).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Status(500)).await);
    let webhook = merchant.webhook(&receiver.url()).await;

    node.publish_many(paid_event(merchant.account_id), 20).await;
    let failing = operator.wait_for(1).await.remove(0);
    let data = &failing.json()["data"];
    assert_eq!((&data["webhook_id"], &data["account_id"]), (&json!(webhook.id), &json!(merchant.account_id)));
    assert_eq!(data["last_error_kind"], "http_status");
    assert!(failing.is_signed_with(SECRET.1));

    receiver.answer(Answer::Status(200));
    node.publish(merchant.account_id).await;
    operator.wait_for(2).await;

    let api = node.db.node(&[NEVER_SENDS, ("PIXHOOK_OWEM_EXPIRE_AFTER", "1ms")]).await;
    for expired in [50, 100] {
        api.publish_many(paid_event(merchant.account_id), 50).await;
        node.db.wait_for_count("webhook_deliveries WHERE status = 'expired'", expired).await;
        operator.wait_for(3).await;
    }

    let (leaving, gone) = (node.merchant().await, Receiver::answering(Answer::Status(410)).await);
    let gone_webhook = leaving.webhook_with(&gone.url(), json!({"dialect": "standard"})).await;
    node.publish_many(paid_event(leaving.account_id), 5).await;
    assert_eq!(operator.wait_for(4).await[3].json()["data"]["webhook_id"], gone_webhook.id);

    // A later incident shows that the passes have gone on, and have repeated nothing.
    receiver.answer(Answer::Status(500));
    node.publish(merchant.account_id).await;
    let kinds: Vec<String> = operator.wait_for(5).await.iter().map(|notice| text(&notice.json()["type"])).collect();
    let expected = ["webhook.failing", "webhook.recovered", "deliveries.expired", "webhook.gone", "webhook.failing"];
    assert_eq!(kinds, expected.map(|kind| format!("pixhook.{kind}")));

    let sent = node.viewer().get("/api/admin/deliveries?account_id=0").await;
    assert_eq!(sent.expect(200)["deliveries"].as_array().unwrap().len(), 5);
    let configured = audit(&node, "notices.configure").await;
    assert_eq!(configured.len(), 1);
    assert!(!format!("{}{}{}", sent.text, configured[0], node.logs()).contains("chat-token"));
}

#[tokio::test]
async fn a_bad_setting_stops_the_start_and_is_named() {
    let (db, operator) = (Database::new().await, Receiver::start().await);
    let url = ("PIXHOOK_NOTICE_URL", &operator.url()[..]);
    for (settings, named) in [
        (vec![url], "PIXHOOK_NOTICE_SECRET"),
        (vec![url, (SECRET.0, "hunter2")], "PIXHOOK_NOTICE_SECRET must be whsec_"),
        (vec![(url.0, "hunter2"), SECRET], "PIXHOOK_NOTICE_URL must start with"),
        (vec![url, SECRET, ("PIXHOOK_ALLOW_NETWORKS", "")], "PIXHOOK_ALLOW_NETWORKS"),
    ] {
        let said = db.pixhook(&["serve"]).settings(&settings).run().await.failure();
        assert!(said.contains(named) && !said.contains("hunter2"), "{said}");
    }
}
