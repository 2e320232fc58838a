//! Tokens, accounts, keys and webhooks.

use serde_json::json;

use super::{assert_has, command, json, run};
use crate::support::*;

#[tokio::test]
async fn tokens_and_keys_work_until_they_are_revoked() {
    let node = Node::start().await;
    let db = &node.db;
    let token = run(db, "token create --role viewer --name grafana").await.success();
    let viewer = node.anonymous().with_token(token.trim_end());
    viewer.get("/api/admin/accounts").await.expect(200);
    viewer.post("/api/admin/accounts", json!({"name": "No"})).await.expect(403);
    let listed = run(db, "token list").await.success();
    assert!(!listed.contains(token.trim_end()));
    let id = listed.lines().find(|line| line.contains("grafana")).unwrap().split(' ').next().unwrap();
    assert_has(&run(db, &format!("token revoke {id}")).await.success(), "Revoked the viewer token grafana");
    viewer.get("/api/admin/accounts").await.expect(401);
    assert_has(&run(db, &format!("token revoke {id}")).await.failure(), "token not found");

    assert_eq!(json(db, "account create Padaria --id 10014").await["id"], 10014);
    assert_has(&run(db, "account create Outra --id 10014").await.failure(), "already exists");
    assert_has(&run(db, "key create --account 10014 --allow-ip here").await.failure(), "invalid addresses: here");
    let key = json(db, "key create --account 10014 --allow-ip 10.0.0.0/8,127.0.0.1 --read-only").await;
    let client_id = text(&key["client_id"]);
    let merchant = node.anonymous().with_key(&client_id, &text(&key["client_secret"]));
    merchant.post("/api/external/webhooks", json!({})).await.expect(403);
    for (line, status) in [
        ("account disable 10014", 403),
        ("account enable 10014", 200),
        ("account rename 10014 Confeitaria", 200),
        (&format!("key revoke {client_id}"), 401),
    ] {
        run(db, line).await.success();
        merchant.get("/api/external/webhooks").await.expect(status);
    }
    assert_has(&run(db, "account list confeit").await.success(), "10014  -          Confeitaria  active");
    assert_eq!(run(db, "key list --account 10014").await.success(), "No API keys.\n");

    command(db, "account signing-key 10014 --key -").stdin("first-key-abcd\r\n").run().await.success();
    assert_has(&run(db, "account signing-key 10014").await.failure(), "add --yes");
    assert_has(&run(db, "account show 10014").await.success(), "ends in abcd");

    let audit = json(db, "audit --account 10014 --action api_key.revoke").await;
    assert_eq!(
        (&audit["entries"][0]["actor_kind"], &audit["entries"][0]["subject"]),
        (&json!("command"), &json!(client_id))
    );
}

#[tokio::test]
async fn a_webhook_is_made_changed_tested_and_deleted_and_no_reply_steers_the_terminal() {
    let (node, receiver) = (Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await, Receiver::start().await);
    let (db, account) = (&node.db, node.account().await);
    let create = format!("webhook create --account {account} --url {} --events pix.charge.paid", receiver.url());
    assert_has(&run(db, &create).await.failure(), "URL must use HTTPS");
    let created = json(db, &format!("{create} --allow-insecure --header X-Api-Key:hush --max-concurrency 4")).await;
    let id = text(&created["id"]);

    assert_eq!(json(db, &format!("webhook test {id}")).await["status"], "delivered");
    assert_eq!(receiver.requests()[0].header("X-Api-Key"), Some("hush"));
    assert!(!run(db, &format!("webhook show {id}")).await.success().contains("hush"));

    assert_has(&run(db, &format!("webhook update {id}")).await.failure(), "nothing to change");
    let changed = json(db, &format!("webhook update {id} --events pix.payout.failed --no-max-concurrency")).await;
    assert_eq!((&changed["events"], &changed["max_concurrency"]), (&json!(["pix.payout.failed"]), &json!(null)));
    assert_eq!(changed["headers"], json!([{"key": "X-Api-Key"}]));
    assert_ne!(json(db, &format!("webhook rotate-secret {id}")).await["secret"], created["secret"]);
    assert_eq!(json(db, &format!("webhook pause {id}")).await["is_active"], false);
    assert_eq!(json(db, &format!("webhook resume {id}")).await["is_active"], true);

    receiver.answer(Answer::with(500, &[], "bad\x1b[2J\u{9b}\u{202e}\r\nnews"));
    let test = run(db, &format!("webhook test {id}")).await;
    assert_has(&test.stdout, r"bad\u001b[2J\u009b\u202e\r\nnews");
    assert_has(&test.failure(), "the receiver did not accept the test");
    let failed = text(&json(db, "delivery list --status pending").await["deliveries"][0]["id"]);
    let as_json = run(db, &format!("delivery show {failed} --json")).await;
    assert!(as_json.stdout.is_ascii() && !as_json.stdout.contains('\x1b'));
    assert_eq!(as_json.json()["attempts"][0]["response_excerpt"], "bad\x1b[2J\u{9b}\u{202e}\r\nnews");
    let is_failing = async || run(db, "webhook list --failing").await.success().contains("http_status since");
    until("the webhook to be failing", is_failing).await;
    assert_has(&run(db, "status").await.success(), &id);

    assert_has(&run(db, &format!("webhook delete {id}")).await.failure(), "add --yes");
    run(db, &format!("webhook delete {id} --yes")).await.success();
    assert_eq!(run(db, "webhook list").await.success(), "No webhooks.\n");
}
