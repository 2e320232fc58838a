//! A row that a lost commit left behind, or that a newer release wrote, spoils no list.

use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde_json::{Value, json};

use super::*;

#[tokio::test]
async fn a_delivery_is_listed_although_its_webhook_or_event_is_lost() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let (lost, kept) = (merchant.webhook(NOWHERE).await, merchant.webhook(NOWHERE).await);
    seed(&node.db, &lost, 0..1, "failed", "'attempts_exhausted'").await;
    seed(&node.db, &kept, 1..3, "failed", "'attempts_exhausted'").await;
    let lose =
        format!("DELETE FROM webhooks WHERE id = '{}'; DELETE FROM events WHERE external_id = 'order-1'", lost.id);
    node.db.execute(&lose).await;

    for (api, path) in [(node.admin(), "admin/deliveries"), (merchant.api.clone(), "external/deliveries?status=failed")]
    {
        let page = api.get(&format!("/api/{path}")).await.expect(200);
        assert_eq!(each(&page["deliveries"], "url"), [NOWHERE, NOWHERE, ""]);
    }
    // An account's whole history is found through its webhooks, so only the lost one's id leads to that delivery.
    for (query, urls) in [(String::new(), &[NOWHERE, NOWHERE][..]), (format!("webhook_id={}", lost.id), &[""])] {
        let page = merchant.api.get(&format!("/api/external/deliveries?{query}")).await.expect(200);
        assert_eq!(each(&page["deliveries"], "url"), urls);
    }
    for (n, has_body, replay_status) in [(0, false, 409), (1, false, 404), (2, true, 202)] {
        assert_eq!(node.delivery(&seeded_id(n)).await["body"].is_object(), has_body);
        let replay = format!("/api/admin/deliveries/{}/replay", seeded_id(n));
        node.admin().post(&replay, json!({})).await.expect(replay_status);
    }
}

#[tokio::test]
async fn unknown_words_are_listed_as_they_were_stored() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let webhook = merchant.webhook(NOWHERE).await;
    seed(&node.db, &webhook, 0..1, "failed", "'attempts_exhausted'").await;
    merchant.api.post("/api/external/replays", json!({"all": true})).await.expect(202);
    seed(&node.db, &webhook, 1..2, "parked", "NULL").await;
    node.db.execute(FROM_A_NEWER_RELEASE).await;

    let viewer = node.viewer();
    for (path, pointer, word) in [
        ("/deliveries?status=failed", "/deliveries/0/reason", "embargoed"),
        ("/deliveries", "/deliveries/0/status", "parked"),
        (&format!("/deliveries/{}", seeded_id(0)), "/attempts/0/error_kind", "quantum"),
        ("/webhooks", "/webhooks/0/last_error_kind", "quantum"),
        ("/overview", "/failing/0/last_error_kind", "quantum"),
        (&format!("/accounts/{}/webhooks", merchant.account_id), "/webhooks/0/dialect", "acme"),
        ("/replays", "/replays/0/state", "suspended"),
        ("/audit", "/entries/0/actor_kind", "robot"),
    ] {
        let reply = viewer.get(&format!("/api/admin{path}")).await.expect(200);
        assert_eq!(reply.pointer(pointer), Some(&json!(word)), "{path}");
    }
    assert!(node.db.pixhook(&["token", "list"]).run().await.success().contains("auditor"));
    node.publisher().post("/api/internal/events", paid_event(merchant.account_id)).await.expect(403);

    // An unknown kind of failure may be one whose details are not for merchants.
    let shown = merchant.api.get(&format!("/api/external/deliveries/{}", seeded_id(0))).await;
    assert!(shown.status == 200 && !shown.text.contains("proxy.corp"), "{}", shown.text);
    let edit = merchant.api.patch(&format!("/api/external/webhooks/{}", webhook.id), json!({"is_active": false})).await;
    assert!(text(&edit.expect(409)["detail"]).contains("acme"));
}

#[tokio::test]
async fn a_webhook_whose_secrets_are_damaged_is_listed_and_can_be_deleted() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let (damaged, _sound) = (merchant.webhook(NOWHERE).await, merchant.webhook(NOWHERE).await);
    node.db.execute(&format!("UPDATE webhooks SET secrets = secrets || 'x' WHERE id = '{}'", damaged.id)).await;

    let listed = &merchant.api.get("/api/external/webhooks").await.expect(200)["webhooks"];
    assert_eq!(
        json!([listed[0]["unreadable"], listed[0]["url"], listed[1]["unreadable"]]),
        json!([true, NOWHERE, false])
    );
    merchant.api.delete(&format!("/api/external/webhooks/{}", damaged.id)).await.expect(200);
}

#[tokio::test]
async fn an_edit_keeps_the_sealed_fields_that_it_does_not_know() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let webhook = merchant.webhook_with(NOWHERE, json!({"headers": [{"key": "X-Shop", "value": "1"}]})).await;
    // A sealed value is the key's fingerprint, a nonce and the ciphertext.
    let cipher = XChaCha20Poly1305::new_from_slice(&hex::decode(MASTER_KEY).unwrap()).unwrap();
    let purpose = format!("webhook {}", webhook.id);
    let stored = async || -> Value {
        let sealed: Vec<u8> = node.db.value("SELECT secrets FROM webhooks").await;
        let nonce = XNonce::try_from(&sealed[8..32]).unwrap();
        let plain = cipher.decrypt(&nonce, Payload { msg: &sealed[32..], aad: purpose.as_bytes() });
        serde_json::from_slice(&plain.unwrap()).unwrap()
    };
    let mut newer = stored().await;
    newer["kerberos"] = json!({"client_secret": "s3cret"});
    newer["headers"][0]["spelling"] = json!("x-SHOP");
    let (nonce, plain) = ([7; 24], newer.to_string());
    let ciphertext = cipher.encrypt(&nonce.into(), Payload { msg: plain.as_bytes(), aad: purpose.as_bytes() });
    let resealed = hex::encode([&nonce[..], &ciphertext.unwrap()].concat());
    node.db.execute(&format!("UPDATE webhooks SET secrets = substr(secrets, 1, 8) || '\\x{resealed}'")).await;

    let path = format!("/api/external/webhooks/{}", webhook.id);
    merchant.api.patch(&path, json!({"url": "https://shop.example/moved"})).await.expect(200);
    let rotated = merchant.api.post(&format!("{path}/rotate-secret"), json!({})).await.expect(200);
    let now = stored().await;
    assert_eq!(json!([now["url"], now["secret"]]), json!(["https://shop.example/moved", rotated["secret"]]));
    assert_eq!((&now["kerberos"], &now["headers"]), (&newer["kerberos"], &newer["headers"]));
}
