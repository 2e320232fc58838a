//! A webhook's own client certificate.

use serde_json::json;

use super::*;

fn with_pair(pair: &Pair) -> Value {
    json!({"client_certificate": {"certificate": pair.chain, "key": pair.key}})
}

#[tokio::test]
async fn a_connection_made_with_one_webhooks_certificate_serves_no_other() {
    let (servers, clients) = (Authority::new("servers"), Authority::new("clients"));
    let (operators, own) = (Authority::new("operator").issue("pixhook"), clients.issue("shop"));
    let db = Database::new().await;
    let files = [("PIXHOOK_CLIENT_CERT_FILE", "client.pem"), ("PIXHOOK_CLIENT_KEY_FILE", "client.key")];
    let serve =
        db.pixhook(&["serve"]).settings(&files).settings(&[NO_EARLY_RETRY, ("PIXHOOK_CA_FILE", servers.file())]);
    let node = Node::run(&db, serve.file("client.pem", &operators.chain).file("client.key", &operators.key)).await;
    let receiver = Receiver::over_tls(servers.issue("127.0.0.1").server(Some(&clients))).await;

    let (first, twin, stranger) = (node.merchant().await, node.merchant().await, node.merchant().await);
    let webhook = first.webhook_with(&receiver.url(), with_pair(&own)).await;
    twin.webhook_with(&receiver.url(), with_pair(&own)).await;
    stranger.webhook(&receiver.url()).await;
    for _ in 0..2 {
        assert_succeeded(&attempt_for(&node, first.account_id).await);
        assert_failed(&attempt_for(&node, stranger.account_id).await, "client_certificate_refused", "trust it");
        assert_succeeded(&attempt_for(&node, twin.account_id).await);
    }
    let connections: Vec<usize> = receiver.requests().iter().map(|request| request.connection).collect();
    assert!([connections[1], connections[3]].iter().all(|twins| ![connections[0], connections[2]].contains(twins)));

    let path = format!("/api/external/webhooks/{}", webhook.id);
    assert!(
        first.api.patch(&path, json!({"client_certificate": null})).await.expect(200)["client_certificate"].is_null()
    );
    assert_failed(&attempt_for(&node, first.account_id).await, "client_certificate_refused", "trust it");
}

#[tokio::test]
async fn only_its_subject_and_expiry_are_shown_and_a_reply_sent_back_keeps_it() {
    let node = Node::with(&[("PIXHOOK_LOG_LEVEL", "debug")]).await;
    let merchant = node.merchant().await;
    let pair = Authority::new("clients").issue_until("shop", 2090);
    let as_notepad_saves = |pem: &str| format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    let saved = Pair { chain: as_notepad_saves(&pair.chain), key: as_notepad_saves(&pair.key) };
    let webhook = merchant.webhook_with("https://127.0.0.1:1/", with_pair(&saved)).await;

    let path = format!("/api/external/webhooks/{}", webhook.id);
    let shown = merchant.api.get(&path).await.expect(200);
    let summary = json!({"subject": "CN=shop", "expires_at": "2090-01-01T00:00:00Z"});
    assert_eq!(shown["client_certificate"], summary);
    assert_eq!(merchant.api.patch(&path, shown.clone()).await.expect(200)["client_certificate"], summary);

    let printed = node.db.pixhook(&["webhook", "show", &webhook.id]).run().await.success();
    assert!(printed.contains("CN=shop, until 2090"), "{printed}");
    let audit = node.admin().get("/api/admin/audit").await.text;
    let exported = node.db.pixhook(&["export", "webhooks"]).run().await.success();
    for text in [shown.to_string(), printed, audit, exported, node.logs(), dump_of(&node.db).await] {
        assert!(!holds(&text, pair.key.lines().nth(1).unwrap()), "{text}");
    }
}

#[tokio::test]
async fn a_bad_pair_is_refused_with_its_cause() {
    let node = Node::start().await;
    let (merchant, authority) = (node.merchant().await, Authority::new("clients"));
    let (pair, other, expired) = (authority.issue("a"), authority.issue("b"), authority.issue_until("c", 2020));
    let locked = pair.key.replace("PRIVATE KEY", "ENCRYPTED PRIVATE KEY");
    for (given, field, cause) in [
        (json!({"certificate": pair.chain, "key": other.key}), ".key", "not the key of the first certificate"),
        (json!({"certificate": pair.chain, "key": locked}), ".key", "has a passphrase"),
        (json!({"certificate": pair.chain}), ".key", "can't be blank"),
        (json!({"certificate": pair.key, "key": pair.key}), ".certificate", "holds no certificate"),
        (json!({"certificate": pair.chain[..200], "key": pair.key}), ".certificate", "cut short"),
        (json!({"certificate": expired.chain, "key": expired.key}), ".certificate", "expired on 2020-01-01"),
        (json!({"certificate": pair.chain.repeat(20), "key": pair.key}), ".certificate", "at most 16384"),
        (json!({"certificate": 7, "key": pair.key}), ".certificate", "must be a string"),
        (json!(pair.chain), "", "must be an object"),
    ] {
        let body = json!({"url": "https://127.0.0.1:1/", "events": ["pix.charge.paid"], "client_certificate": given});
        let errors = merchant.api.post("/api/external/webhooks", body).await.expect(400)["errors"].clone();
        assert!(errors[format!("client_certificate{field}")].to_string().contains(cause), "{cause}: {errors}");
    }
    assert_eq!(node.db.count("webhooks").await, 0);
}

#[tokio::test]
async fn the_commands_set_both_credentials_and_an_export_moves_them() {
    let (servers, clients) = (Authority::new("servers"), Authority::new("clients"));
    let pair = clients.issue("shop");
    let receiver = Receiver::over_tls(servers.issue("127.0.0.1").server(Some(&clients))).await;
    let tokens = Receiver::over_tls(servers.issue("127.0.0.1").server(Some(&clients))).await;
    tokens.answer(Answer::with(200, &[], r#"{"access_token": "t-1"}"#));

    let old = Node::start().await;
    let account_id = old.account().await;
    let create = old.db.pixhook(&["webhook", "create", "--events", "pix.charge.paid", "--url", &receiver.url()]);
    let create = create.args([format!("--account={account_id}"), format!("--oauth2-token-url={}", tokens.url())]);
    let create = create.args(["--oauth2-client-id=shop", "--oauth2-client-secret=-", "--json"]).stdin("s3cret\n");
    let create = create.args(["--client-certificate=c.pem", "--client-key=c.key"]);
    let id = text(&create.file("c.pem", &pair.chain).file("c.key", &pair.key).run().await.json()["id"]);
    let exported = old.db.pixhook(&["export", "webhooks", "--with-secrets"]).run().await.success();

    let new = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_CA_FILE", servers.file())]).await;
    let import = |rows: &str| new.db.pixhook(&["import", "rows.jsonl"]).file("rows.jsonl", rows).run();
    import(&exported).await.success();
    import(&exported).await.success();
    assert!(import(&exported.replace("s3cret", "other")).await.failure().contains("oauth2"));
    assert_succeeded(&attempt_for(&new, account_id).await);
    assert_eq!(tokens.requests()[0].header("Authorization"), Some("Basic c2hvcDpzM2NyZXQ="));
    assert_eq!(receiver.requests()[0].header("Authorization"), Some("Bearer t-1"));

    let update = new.db.pixhook(&["webhook", "update", &id, "--no-oauth2", "--no-client-certificate", "--json"]);
    let updated = update.run().await.json();
    assert!(updated["oauth2"].is_null() && updated["client_certificate"].is_null(), "{updated}");
}
