//! `pixhook export webhooks`, and importing what it writes.

use serde_json::{Value, json};

use super::{assert_has, command, json, run};
use crate::support::*;

const OTHER_MASTER_KEY: (&str, &str) =
    ("PIXHOOK_MASTER_KEY", "ffeeddccbbaa99887766554433221100ffeeddccbbaa99887766554433221100");
const OLD_SECRET: &str = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
const SECRETS: [&str; 6] = ["url-password", "in-the-query", "header-value", "1E+15", "fypay-key", "whsec_"];

/// Makes an account with a webhook of each kind, and a disabled one with none. Some values are those
/// that an import takes for blanks or for rounded numbers. Returns the standard webhook's new secret.
async fn fill(node: &Node, receiver: &Receiver) -> String {
    for (id, name) in [(7, "None"), (8, "Sem webhooks")] {
        node.admin().post("/api/admin/accounts", json!({"id": id, "name": name})).await.expect(201);
    }
    json(&node.db, "account disable 8").await;
    json(&node.db, "account signing-key 7 --key fypay-key --yes").await;
    let merchant = Merchant::of(node, 7).await;
    let at = |path: &str| format!("http://{}/{path}", receiver.address);

    let url = format!("http://shop:url-password@{}/owem?token=in-the-query", receiver.address);
    let owem = json!({
        "secret": "1E+15", "description": "-", "headers": [{"key": "X-Api-Key", "value": "header-value"}],
        "max_concurrency": 3, "rate_limit": 50, "ordered": true,
    });
    merchant.webhook_with(&url, owem).await;
    merchant.webhook_with(&at("fypay"), json!({"dialect": "fypay", "events": ["CashIn"]})).await;
    merchant.webhook_with(&at("paused"), json!({"secret": " N/A ", "is_active": false})).await;
    let unsigned =
        json!({"url": at("unsigned"), "events": ["pix.payout.failed"], "unsigned": true, "allow_insecure": true});
    node.admin().post("/api/admin/accounts/7/webhooks", unsigned).await.expect(201);
    let standard = merchant.webhook_with(&at("standard"), json!({"dialect": "standard", "secret": OLD_SECRET})).await;
    text(&json(&node.db, &format!("webhook rotate-secret {}", standard.id)).await["secret"])
}

async fn webhooks_without_times(node: &Node) -> Vec<Value> {
    let listed = node.viewer().get("/api/admin/accounts/7/webhooks").await.expect(200);
    let mut webhooks = listed.as_array().or(listed["webhooks"].as_array()).unwrap().clone();
    for webhook in &mut webhooks {
        webhook.as_object_mut().unwrap().retain(|name, _| !name.ends_with("_at"));
    }
    webhooks
}

#[tokio::test]
async fn a_provider_moves_to_another_database_and_its_receivers_notice_nothing() {
    let (old, receiver) = (Node::start().await, Receiver::start().await);
    let new_secret = fill(&old, &receiver).await;
    let file = run(&old.db, "export webhooks --with-secrets").await.success();

    let db = Database::new().await;
    db.execute("DELETE FROM master_key").await;
    let run_on_new =
        async |line: &str| command(&db, line).settings(&[OTHER_MASTER_KEY]).stdin(file.clone()).run().await;
    assert_eq!(run_on_new("import - --json").await.json()["webhooks"]["new"], 5);
    assert_eq!(run_on_new("import - --json").await.json()["webhooks"]["unchanged"], 5);
    assert_eq!(run_on_new("export webhooks --with-secrets").await.success(), file);
    let new = db.node(&[OTHER_MASTER_KEY]).await;
    assert_eq!(webhooks_without_times(&new).await, webhooks_without_times(&old).await);
    assert_eq!(
        db.count("accounts WHERE (id, name, is_active) IN ((7, 'None', true), (8, 'Sem webhooks', false))").await,
        2
    );

    new.publish_event(paid_event(7)).await;
    let fypay_id = text(&webhooks_without_times(&new).await[1]["id"]);
    new.admin().post(&format!("/api/admin/webhooks/{fypay_id}/test"), json!({})).await.expect(202);
    let requests = receiver.wait_for(3).await;
    let sent_to = |path: &str| requests.iter().find(|request| request.path == path).unwrap();
    let owem = sent_to("/owem?token=in-the-query");
    assert!(owem.is_signed_with("1E+15"));
    assert_eq!(owem.header("X-Api-Key"), Some("header-value"));
    assert_eq!(owem.header("Authorization"), Some("Basic c2hvcDp1cmwtcGFzc3dvcmQ="));
    assert!(sent_to("/fypay").is_signed_with("fypay-key"));
    assert!(sent_to("/standard").is_signed_with(&new_secret) && sent_to("/standard").is_signed_with(OLD_SECRET));

    let audited = json(&old.db, "audit --action webhook.export").await;
    assert_eq!(audited["entries"][0]["details"], json!({"with_secrets": true}));
    let with_another_key = command(&old.db, "export webhooks --with-secrets").settings(&[OTHER_MASTER_KEY]);
    assert_has(&with_another_key.run().await.failure(), "wrong master key");
}

#[tokio::test]
async fn a_file_without_secrets_holds_none_and_is_not_imported() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    fill(&node, &receiver).await;
    let file = run(&node.db, "export webhooks").await.success();
    assert_eq!(file.lines().count(), 6);
    assert!(!SECRETS.iter().any(|secret| file.contains(secret)), "{file}");
    assert_has(&file, &format!("\"http://shop:***@{}/owem\"", receiver.address));

    let db = Database::new().await;
    let refusal = command(&db, "import -").stdin(file).run().await.failure();
    assert_has(&refusal, "line 1: withheld marks secrets that the export left out (signing_key, url, secret, headers)");
    assert_has(&refusal, "nothing was imported, because 5 rows are bad");

    node.db.execute("UPDATE webhooks SET secrets = 'damaged' WHERE dialect = 'fypay'").await;
    let partial = run(&node.db, "export webhooks --with-secrets").await;
    assert_eq!(partial.stdout.lines().count(), 5);
    assert_has(&partial.failure(), "these are left out, because they are damaged: webhook ");
}
