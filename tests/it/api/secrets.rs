//! Secrets at rest, and changing the master key that seals them.

use std::cell::{Cell, RefCell};

use serde_json::json;

use super::{WEBHOOKS, new_webhook, new_webhook_with};
use crate::support::*;

#[tokio::test]
async fn no_secret_is_in_a_dump_a_log_or_the_audit() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api"), ("PIXHOOK_LOG_LEVEL", "debug")]).await;
    let merchant = node.merchant().await;
    let fields = json!({
        "url": "https://shop:hush-password@shop.example/pix?token=in-the-query", "secret": "hush-first",
        "description": "findable", "headers": [{"key": "Authorization", "value": "hush-header"}],
    });
    let made = merchant.api.post(WEBHOOKS, new_webhook_with(fields)).header("idempotency-key", "k").await.expect(201);
    let path = format!("{WEBHOOKS}/{}", text(&made["id"]));
    merchant.api.post(&format!("{path}/rotate-secret"), json!({"secret": "hush-second"})).await.expect(200);
    merchant.api.patch(&path, json!({"is_active": false})).await.expect(200);
    let signing_key = format!("/api/admin/accounts/{}/signing-key", merchant.account_id);
    node.admin().post(&signing_key, json!({"key": "hush-signing-key"})).await.expect(201);

    let dump = postgres_program("pg_dump").args(["--data-only", &node.db.url]).run().await.success();
    assert!(dump.contains("findable"));
    for secret in ["hush-", &merchant.client_secret, &node.db.tokens.admin] {
        assert!(!dump.contains(secret) && !dump.contains(&hex::encode(secret)), "{secret} is in the dump");
        assert!(!node.logs().contains(secret), "{secret} is in the log");
    }

    merchant.api.delete(&path).await.expect(200);
    assert_eq!(node.db.count("webhooks WHERE secrets <> ''").await, 0);
    let audit =
        "SELECT concat_ws(' ', action, actor_kind, host(address)) FROM audit_log WHERE account_id > 0 ORDER BY id";
    let expected = [
        "account.create token",
        "api_key.create token",
        "webhook.create api_key",
        "webhook.rotate_secret api_key",
        "webhook.update api_key",
        "signing_key.replace token",
        "webhook.delete api_key",
    ];
    let entries: Vec<String> = node.db.value(&format!("SELECT ARRAY({audit})")).await;
    assert_eq!(entries, expected.map(|entry| format!("{entry} 127.0.0.1")));
    assert_eq!(node.db.count("audit_log WHERE details::text ~ 'hush|in-the-query'").await, 0);
}

#[tokio::test]
async fn the_master_key_changes_under_load_with_no_stop() {
    let new_key = "ab".repeat(32);
    let both = [("PIXHOOK_MASTER_KEY", new_key.as_str()), ("PIXHOOK_MASTER_KEY_PREVIOUS", MASTER_KEY)];
    let (mut old_node, owem, fypay) = (Node::start().await, Receiver::start().await, Receiver::start().await);
    let (db, merchant, busy) = (old_node.db.clone(), old_node.merchant().await, old_node.merchant().await);
    let secret = merchant.webhook(&owem.url()).await.secret;
    let fypay_id = merchant.webhook_with(&fypay.url(), json!({"dialect": "fypay", "events": ["CashIn"]})).await.id;
    let signing_key = format!("/api/admin/accounts/{}/signing-key", merchant.account_id);
    let account_key = text(&old_node.admin().post(&signing_key, json!({})).await.expect(201)["key"]);
    let create = |api: &Api| api.post(WEBHOOKS, new_webhook()).header("idempotency-key", "before");
    let made = create(&busy.api).await.expect(201);
    let rotate = format!("{WEBHOOKS}/{}/rotate-secret", text(&made["id"]));

    // In a rolling restart, the old node must still read what a restarted one writes.
    let mut node = db.node(&both).await;
    let busy_api = node.anonymous().with_key(&busy.client_id, &busy.client_secret);
    busy_api.post(&rotate, json!({})).await.expect(200);
    busy.api.get(WEBHOOKS).await.expect(200);
    old_node.stop().await;
    let refusal = db.pixhook(&["rekey"]).env("PIXHOOK_MASTER_KEY", &new_key).run().await.failure();
    assert!(refusal.contains("PIXHOOK_MASTER_KEY_PREVIOUS"), "{refusal}");

    let (published, done) = (RefCell::new(vec![]), Cell::new(false));
    let load = async |name: &str| {
        for round in (0..2_000).take_while(|_| !done.get()) {
            busy_api.post(&rotate, json!({})).header("idempotency-key", format!("{name}{round}")).await.expect(200);
            let id = node.publish(merchant.account_id).await;
            published.borrow_mut().push(id);
        }
    };
    let rekey = async {
        owem.wait_for(3).await;
        let report = db.pixhook(&["rekey", "--json"]).settings(&both).run().await.json();
        let so_far = published.borrow().len();
        owem.wait_for(so_far + 3).await;
        done.set(true);
        report
    };
    let (report, ..) = tokio::join!(rekey, load("a"), load("b"), load("c"));
    assert_eq!(report["resealed"]["signing_keys"], 1);
    for id in published.take() {
        assert!(owem.wait_for_delivery(&id).await.is_signed_with(&secret));
    }
    assert_eq!(db.count("delivery_attempts WHERE error_kind IS NOT NULL").await, 0);
    let sealed = "SELECT secrets FROM webhooks UNION SELECT signing_key FROM accounts UNION SELECT reply FROM idempotent_replies";
    assert_eq!(db.count(&format!("({sealed}) sealed, master_key WHERE substr(secrets, 1, 8) <> active")).await, 0);
    assert!(db.pixhook(&["rekey"]).settings(&both).run().await.success().contains("already"));
    node.stop().await;

    assert!(db.pixhook(&["serve"]).run().await.failure().contains("wrong master key"));
    let node = db.node(&both[..1]).await;
    assert_eq!(create(&node.anonymous().with_key(&busy.client_id, &busy.client_secret)).await.expect(201), made);
    assert!(owem.wait_for_delivery(&node.publish(merchant.account_id).await).await.is_signed_with(&secret));
    node.admin().post(&format!("/api/admin/webhooks/{fypay_id}/test"), json!({})).await.expect(202);
    let request = &fypay.wait_for(1).await[0];
    assert!(request.is_signed_with(&account_key));
}
