//! Patterns in `events`, and a rotation in a file's dialect.

use super::*;

#[tokio::test]
async fn a_pattern_takes_its_dialects_types_and_those_that_are_added_later() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let (merchant, url) = (node.merchant().await, receiver.url());
    let file = acme_file(r#"{"id":{{ event.id }},"type":{{ event.type }}}"#, "");
    add(&node, &file).await;
    let payouts = merchant.webhook_with(&url, json!({"events": ["pix.payout.*"]})).await;
    let acme = merchant.webhook_with(&url, json!({"events": ["*"], "dialect": "acme"})).await;
    let standard =
        merchant.webhook_with(&url, json!({"events": ["*", "pix.charge.paid"], "dialect": "standard"})).await;
    let takers = async |event_type: &str| {
        let event = with(paid_event(merchant.account_id), json!({"event_type": event_type}));
        let receipt = post_event(&node, event).await.expect(202);
        receipt["deliveries"].as_array().unwrap().iter().map(|one| text(&one["webhook_id"])).collect::<Vec<_>>()
    };

    assert_eq!(takers("pix.payout.failed").await, [&*payouts.id, &standard.id]);
    assert_eq!(takers("pix.charge.paid").await, [&*standard.id]);
    // The file's own type is not offered to `standard`, whose `*` must not leak its whole payload.
    assert_eq!(takers("paid").await, [&*acme.id]);

    add(&node, &format!("{file}[events.'pix.payout.late']\n")).await;
    assert_eq!(takers("pix.payout.late").await, [&*acme.id]);
    run(&node.db, "event-type add boleto.paid").await.success();
    assert_eq!(takers("boleto.paid").await, [&*standard.id]);
    receiver.wait_for(6).await;
    let late = merchant.webhook_with(&url, json!({"events": ["pix.*"], "dialect": "acme"})).await;
    assert_has(
        &node.admin().post("/api/admin/dialects", json!({"source": file})).await.expect(409).to_string(),
        "pix.*",
    );
    merchant.api.delete(&format!("/api/external/webhooks/{}", late.id)).await.expect(200);
    assert_has(&add(&node, &file).await, "no longer get pix.payout.late");

    for (events, dialect) in [("pix.payot.*", "owem"), ("pix.pay*", "owem"), ("*.paid", "owem"), ("*", "bacen")] {
        let new = json!({"url": url, "allow_insecure": true, "events": [events], "dialect": dialect});
        let refusal = merchant.api.post("/api/external/webhooks", new).await.expect(400);
        assert_eq!(refusal["errors"]["events"][0], format!("contains invalid events: {events}"));
    }
}

#[tokio::test]
async fn a_template_signs_with_the_previous_secret_for_a_day() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let headers = r#"[headers]
        X-Sig = "v1={{ body | hmac_sha256(secret) | hex }}{% if previous_secret %},v1={{ body | hmac_sha256(previous_secret) | hex }}{% endif %}"
        X-Old-Token = "{% if previous_secret %}{{ previous_secret }}{% endif %}""#;
    let file = acme_file(r#"{"id":{{ event.id }}}"#, headers);
    assert!(!add(&node, &file).await.contains("cannot derive"));
    let merchant = node.merchant().await;
    let fields = json!({"dialect": "acme", "events": ["paid"], "secret": "the-old-secret"});
    let webhook = merchant.webhook_with(&receiver.url(), fields).await;
    let signed_with = async |secrets: &[&str]| {
        let sent = receiver.requests().len();
        let ids = node.publish_event(with(paid_event(merchant.account_id), json!({"event_type": "paid"}))).await;
        let request = receiver.wait_for(sent + 1).await.remove(sent);
        let sign = |secret: &&str| format!("v1={}", hex::encode(hmac_sha256(secret, request.text())));
        assert_eq!(request.header("X-Sig").unwrap(), secrets.iter().map(sign).collect::<Vec<_>>().join(","));
        assert_eq!(request.header("X-Old-Token"), secrets.get(1).copied());
        assert!(!node.wait_for_status(&ids[0], "delivered").await.to_string().contains("the-old-secret"));
    };
    let rotated_at = async || {
        let own = merchant.api.get("/api/external/webhooks").await.expect(200)["webhooks"][0].clone();
        assert_eq!(json(&node.db, "webhook list").await["webhooks"][0]["secret_rotated_at"], own["secret_rotated_at"]);
        own["secret_rotated_at"].clone()
    };

    signed_with(&["the-old-secret"]).await;
    assert!(rotated_at().await.is_null());
    run(&node.db, &format!("webhook rotate-secret {} --secret the-new-secret", webhook.id)).await.success();
    signed_with(&["the-new-secret", "the-old-secret"]).await;

    let export = run(&node.db, "export webhooks --with-secrets").await.success();
    let long_ago = (chrono::Utc::now() - chrono::TimeDelta::hours(25)).to_rfc3339();
    let aged = export.replace(&text(&rotated_at().await), &long_ago);
    command(&node.db, "import aged.jsonl --update --yes").file("aged.jsonl", aged).run().await.success();
    signed_with(&["the-new-secret"]).await;

    let unguarded = acme_file("{}", "[headers]\nX-Sig = '{{ body | hmac_sha256(previous_secret) | hex }}'");
    let refusal = pixhook(&["dialect", "check", "a.toml"]).file("a.toml", unguarded).run().await.failure();
    assert_has(&refusal, "previous_secret is absent");
}

#[tokio::test]
async fn a_signing_key_that_stands_in_the_file_is_refused() {
    let file =
        acme_file("{}", "[headers]\nX-Sig = \"{% set key = 'one-for-all' %}{{ body | hmac_sha256(key) | hex }}\"");
    let refusal = pixhook(&["dialect", "check", "a.toml"]).file("a.toml", file).run().await.failure();
    assert_has(&refusal, "X-Sig has an HMAC whose key is not made from secret");
}
