//! The rules behind the pages that the APIs and the commands share.

use super::*;

#[tokio::test]
async fn two_admins_who_remove_each_other_at_once_leave_one() {
    let node = Node::start().await;
    let mut admins = Vec::new();
    for email in ["one@example.com", "two@example.com"] {
        add_user(&node, email, "admin", None).await;
        let id: String = node.db.value(&format!("SELECT id::text FROM users WHERE email = '{email}'")).await;
        admins.push((Tab::signed_in(&node, "/console", email).await, format!("/users/{id}/remove")));
    }
    // The lock holds both requests back until each has been let in as an admin's.
    let mut lock = node.db.pool.begin().await.unwrap();
    sqlx::query("SELECT FROM users FOR UPDATE").execute(&mut *lock).await.unwrap();
    let release = async {
        node.db
            .wait_for_count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'", 2)
            .await;
        lock.rollback().await.unwrap();
    };
    let (first, second) = (admins[0].0.post(&admins[1].1, &[]), admins[1].0.post(&admins[0].1, &[]));
    let (first, second, ()) = tokio::join!(first, second, release);
    assert_eq!(first.status + second.status, 303 + 409);
    assert_eq!(node.db.count("users").await, 1);
}

#[tokio::test]
async fn a_metrics_token_reads_metrics_and_nothing_else() {
    let node = Node::start().await;
    let made =
        node.db.pixhook(&["token", "create", "--role", "metrics", "--name", "prometheus", "--json"]).run().await.json();
    let scraper = node.anonymous().with_token(&text(&made["token"]));
    scraper.get("/metrics").await.expect(200);
    scraper.get("/api/admin/overview").await.expect(403);
    scraper.post("/api/internal/events", paid_event(node.account().await)).await.expect(403);
    node.viewer().get("/metrics").await.expect(200);
    node.publisher().get("/metrics").await.expect(403);
}

#[tokio::test]
async fn the_api_keeps_a_masked_password_for_the_same_host_only() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    let at = |credentials: &str, rest: &str| format!("http://{credentials}@{}{rest}", receiver.address);
    let webhooks = format!("/api/admin/accounts/{}/webhooks", merchant.account_id);
    for (credentials, masked, basic) in
        [("shop:s3%2Fcret", "shop:***", "c2hvcDpzMy9jcmV0"), ("token", "***", "dG9rZW46")]
    {
        let path = format!("{webhooks}/{}", merchant.webhook(&at(credentials, "/v1")).await.id);
        let changed = node.admin().patch(&path, json!({"url": at(masked, "/v2")})).await.expect(200);
        assert_eq!(changed["url"], at(masked, "/v2"));
        let request = receiver.wait_for_delivery(&node.publish(merchant.account_id).await).await;
        assert_eq!((request.path.as_str(), request.header("Authorization")), ("/v2", Some(&*format!("Basic {basic}"))));

        for elsewhere in [format!("https://{masked}@shop.example/v2"), format!("http://{masked}@127.0.0.1:1/v2")] {
            let refused = node.admin().patch(&path, json!({"url": elsewhere})).await;
            expect_page(&refused, 400, &["Type the password again"]);
        }
        node.admin().delete(&path).await.expect(200);
    }
    let secure = merchant.webhook("https://shop:s3cret@shop.example/v1").await;
    let downgraded = json!({"url": "http://shop:***@shop.example/v1"});
    node.admin().patch(&format!("{webhooks}/{}", secure.id), downgraded).await.expect(400);
    let copied = json!({"url": "https://shop:***@shop.example/v1", "events": ["pix.charge.paid"]});
    node.admin().post(&webhooks, copied).await.expect(400);
}

#[tokio::test]
async fn alert_emails_and_widened_networks_are_checked_and_told() {
    let node = Node::start().await;
    let id = node.account().await.to_string();
    let account = format!("/api/admin/accounts/{id}");
    for (emails, cause) in [
        (json!(["a@x.example,b@x.example"]), "invalid addresses"),
        (json!(["a@x.example\r\nBcc: b@x.example"]), "invalid addresses"),
        (json!(vec!["a@x.example"; 6]), "at most 5"),
        (json!("a@x.example"), "list"),
    ] {
        expect_page(
            &node.admin().patch(&account, json!({"alert_emails": emails})).await,
            400,
            &["alert_emails", cause],
        );
    }
    node.db.pixhook(&["account", "alert-emails", &id, "A@x.example, b@x.example", "a@x.example"]).run().await.success();
    let renamed = node.admin().patch(&account, json!({"name": "Padaria"})).await.expect(200);
    assert_eq!(renamed["alert_emails"], json!(["a@x.example", "b@x.example"]));
    let entry = &node.viewer().get("/api/admin/audit?action=account.update&since=1h").await.expect(200)["entries"][0];
    assert_eq!(entry["details"]["changed"], json!({"name": {"from": "Example Shop", "to": "Padaria"}}));

    let key = json!({"allowed_ips": ["203.0.113.7/8", "10.0.0.0/8"]});
    let key = node.admin().post(&format!("{account}/api-keys"), key).await.expect(201);
    assert_eq!(key["warnings"], json!(["203.0.113.7/8 was stored as 203.0.0.0/8, and allows that whole network"]));
}

#[tokio::test]
async fn a_hand_off_link_is_checked_and_ends_with_its_time_or_its_token() {
    let node = Node::start().await;
    let links = format!("/api/admin/accounts/{}/portal-links", node.account().await);
    let owner = json!({"role": "viewer", "name": "Owner"});
    node.viewer().post(&links, owner.clone()).await.expect(403);
    node.admin().post("/api/admin/accounts/999/portal-links", owner.clone()).await.expect(404);
    expect_page(&node.admin().post(&links, json!({"role": "publisher"})).await, 400, &["admin, viewer", "name"]);
    let make =
        async || text(&node.admin().post(&links, owner.clone()).await.expect(201)["url"])[node.url.len()..].to_owned();

    let link = make().await;
    node.anonymous().call(http::Method::HEAD, &link).await.expect(200);
    let (first, second) = tokio::join!(node.anonymous().get(&link), node.anonymous().get(&link));
    assert_eq!(first.status + second.status, 303 + 404);
    let cookie = first.header("set-cookie").or(second.header("set-cookie")).unwrap().split(';').next().unwrap();
    let tab = Tab { cookie: cookie.to_owned(), ..Tab::open(&node, "/portal") };
    assert!(tab.is_signed_in().await && !Tab { site: "/console", ..tab.clone() }.is_signed_in().await);
    tab.post("/signing-key", &[]).await.expect(403);
    tab.post("/password", &[]).await.expect(404);
    tab.post("/sign-out", &[]).await.expect(303);
    assert!(!tab.is_signed_in().await);

    let link = make().await;
    assert_eq!(node.db.count("portal_links WHERE expires_at - now() BETWEEN '4 min' AND '5 min'").await, 1);
    node.db.execute("UPDATE portal_links SET expires_at = now()").await;
    node.anonymous().get(&link).await.expect(404);
    let link = make().await;
    node.db.execute("UPDATE tokens SET revoked_at = now()").await;
    node.anonymous().get(&link).await.expect(404);
    assert!(!node.logs().contains(link.split_once("token=").unwrap().1));
}
