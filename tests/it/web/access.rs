//! Who may see and change what.

use super::*;

const CHANGES: &str = "audit_log WHERE action <> 'user.sign_in'";

/// Every form that both sites have.
fn shared_forms(webhook: &str, delivery: &str, replay: &str) -> Vec<String> {
    let of_webhook = ["edit", "test", "pause", "resume", "rotate-secret", "delete"];
    let mut forms: Vec<String> = of_webhook.map(|action| format!("/webhooks/{webhook}/{action}")).into();
    forms.extend([format!("/deliveries/{delivery}/replay"), format!("/replays/{replay}/stop")]);
    forms
}

#[tokio::test]
async fn viewers_strangers_and_other_sites_change_nothing() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let (account, webhook) = (merchant.account_id, merchant.webhook(&receiver.url()).await.id);
    let delivery = node.publish(account).await;
    add_user(&node, "admin@example.com", "admin", None).await;
    add_user(&node, "viewer@example.com", "viewer", None).await;
    let admin = Tab::signed_in(&node, "/console", "admin@example.com").await;
    let viewer = Tab::signed_in(&node, "/console", "viewer@example.com").await;
    let changes = node.db.count(CHANGES).await;

    let mut forms = shared_forms(&webhook, &delivery, NO_SUCH_ID);
    let general = [
        "pause",
        "resume",
        "replays/new",
        "cancellations/new",
        "deliveries/replay",
        "deliveries/cancel",
        "webhooks/new",
        "signing-key",
        "accounts/new",
        "tokens/new",
        "operators/new",
    ];
    forms.extend(general.map(|path| format!("/{path}")));
    forms.extend(["edit", "api-keys/new", "users/new"].map(|path| format!("/accounts/{account}/{path}")));
    forms.extend(
        [
            ("tokens", "revoke"),
            ("api-keys", "revoke"),
            ("users", "link"),
            ("users", "revoke-link"),
            ("users", "remove"),
        ]
        .map(|(kind, action)| format!("/{kind}/{NO_SUCH_ID}/{action}")),
    );
    for path in &forms {
        expect_page(&viewer.post(path, &[]).await, 403, &["A viewer can see but not change"]);
        let stranger = Tab::open(&node, "/console").post(path, &[]).await;
        assert!(stranger.header("location").unwrap().starts_with("/console/sign-in"), "{path}");
        expect_page(&admin.post(path, &[]).header("origin", "https://example.com").await, 403, &["another site"]);
    }
    for (name, value) in [
        ("origin", "null"),
        ("origin", "http://127.0.0.1"),
        ("sec-fetch-site", "same-site"),
        ("sec-fetch-site", "cross-site"),
    ] {
        admin.post("/pause", &[]).header(name, value).await.expect(403);
        admin.sign_in("admin@example.com", PASSWORD).header(name, value).await.expect(403);
    }
    admin.get("/pause").await.expect(404);
    assert_eq!(node.db.count(CHANGES).await, changes);

    admin.post("/pause", &[]).await.expect(303);
    let by_admin = "actor_kind = 'user' AND actor = 'admin@example.com' AND address = '127.0.0.1'";
    assert_eq!(node.db.count(&format!("audit_log WHERE action = 'sending.pause' AND {by_admin}")).await, 1);
    for path in [
        "",
        &format!("/accounts/{account}"),
        &format!("/webhooks/{webhook}"),
        &format!("/deliveries/{delivery}"),
        "/tokens",
        "/operators",
    ] {
        let page = viewer.get(path).await;
        expect_page(&page, 200, &["All sending is paused"]);
        assert!(!page.text.split_once("<main").unwrap().1.contains("method=\"post\""), "{path}");
    }

    for (path, status) in
        [("", 200), ("/sign-in", 303), ("/nothing", 404), ("/assets/app.js", 200), ("/assets/style.css", 200)]
    {
        let reply = admin.get(path).await;
        reply.expect(status);
        let policy = reply.header("content-security-policy").unwrap();
        assert!(policy.contains("default-src 'self'") && policy.contains("frame-ancestors 'none'"), "{policy}");
        assert!(!policy.contains("unsafe-") && !policy.contains('*'), "{policy}");
        assert_eq!(reply.header("cache-control"), Some("no-store"));
    }
}

#[tokio::test]
async fn a_merchant_reaches_only_its_own_account() {
    let node = node_without_retries().await;
    let receiver = Receiver::answering(Answer::Status(500)).await;
    let (own, other) = (node.merchant().await, node.merchant().await);
    let webhook = other.webhook(&format!("{}/theirs", receiver.url())).await.id;
    let delivery = publish_order(&node, other.account_id, "their-order").await;
    node.wait_for_status(&delivery, "failed").await;
    let replay = text(&other.api.post("/api/external/replays", json!({"status": "expired"})).await.expect(202)["id"]);
    add_user(&node, "shop@example.com", "admin", Some(own.account_id)).await;
    let portal = Tab::signed_in(&node, "/portal", "shop@example.com").await;
    let theirs = other.account_id.to_string();

    for path in shared_forms(&webhook, &delivery, &replay) {
        portal.post(&path, &[]).await.expect(404);
        portal.get(path.rsplit_once('/').unwrap().0).await.expect(404);
    }
    for path in ["/accounts", "/audit", "/tokens", "/operators", "/cancellations/new", "/deliveries/not-an-id"] {
        portal.get(path).await.expect(404);
    }
    portal.post("/pause", &[]).await.expect(404);
    assert!(!Tab { site: "/console", ..portal.clone() }.is_signed_in().await);
    for path in [
        format!("/deliveries?account_id={theirs}"),
        format!("/webhooks?account_id={theirs}"),
        format!("/search?q={delivery}"),
        format!("/search?q={webhook}"),
        "/search?q=their-order".to_owned(),
    ] {
        let page = portal.get(&path).await;
        assert!(page.status == 200 && !page.text.contains("/theirs"), "{path}");
    }
    expect_page(&portal.get(&format!("/replays/new?account_id={theirs}")).await, 200, &["0 deliveries match"]);
    assert_eq!(portal.get(&format!("/replays/new?account_id={theirs}")).await.text.matches("Example Shop").count(), 1);

    portal.post("/signing-key", &[("account_id", &theirs), ("password", PASSWORD)]).await.expect(409);
    portal.post("/deliveries/cancel", &[("id", &delivery)]).await.expect(404);
    let ticked = portal.post("/deliveries/replay", &[("id", &delivery), ("cancelled_id", &delivery)]).await;
    ticked.expect(303);
    assert_eq!(node.db.count("webhook_deliveries WHERE manual_replay").await, 0);
    portal.post("/signing-key", &[("password", PASSWORD)]).await.expect(200);
    assert_eq!(
        node.db.value::<i64>("SELECT sum(id)::bigint FROM accounts WHERE signing_key IS NOT NULL").await,
        own.account_id
    );

    node.admin()
        .patch(&format!("/api/admin/accounts/{}", own.account_id), json!({"is_active": false}))
        .await
        .expect(200);
    expect_page(&portal.get("/webhooks").await, 200, &["This account is inactive"]);
    expect_page(&portal.post("/replays/new", &[("all", "true")]).await, 403, &["This account is inactive"]);
}

#[tokio::test]
async fn a_webhooks_page_masks_its_query_warns_of_no_credential_and_tells_what_failed_in_a_pause() {
    let node = Node::with(&[("PIXHOOK_HOLD_LIMIT", "1s")]).await;
    let merchant = node.merchant().await;
    let paused = merchant.webhook_with("https://shop.example/?hmac=s3cret", json!({"is_active": false})).await.id;
    let bare =
        merchant.webhook_with("https://shop.example/", json!({"dialect": "bacen", "events": ["bacen.rec"]})).await.id;
    let delivery = node.publish(merchant.account_id).await;
    node.wait_for_status(&delivery, "failed").await;
    add_user(&node, "viewer@example.com", "viewer", None).await;
    add_user(&node, "shop@example.com", "admin", Some(merchant.account_id)).await;

    let viewer = Tab::signed_in(&node, "/console", "viewer@example.com").await;
    for path in ["/webhooks".to_owned(), format!("/webhooks/{paused}"), format!("/deliveries/{delivery}")] {
        let page = viewer.get(&path).await;
        assert!(page.text.contains("?hmac=***") && !page.text.contains("s3cret"), "{path}");
    }
    expect_page(&viewer.get(&format!("/webhooks/{bare}")).await, 200, &["Its requests are not authenticated"]);

    let shop = Tab::signed_in(&node, "/portal", "shop@example.com").await;
    expect_page(&shop.get(&format!("/webhooks/{paused}/edit")).await, 200, &["?hmac=s3cret"]);
    let resumed = shop.post(&format!("/webhooks/{paused}/resume"), &[]).await;
    let notice = resumed.header("set-cookie").unwrap().split(';').next().unwrap();
    let list = shop.follow(&resumed).header("cookie", format!("{}; {notice}", shop.cookie)).await;
    expect_page(&list, 200, &["1 delivery failed while it was paused", &delivery]);
}
