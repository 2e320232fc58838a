//! Each check of the merchant API, and their order.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde_json::{Value, json};

use super::{WEBHOOKS, denial, detail, new_webhook, wrong_fields};
use crate::support::*;

async fn key_with(node: &Node, account_id: i64, fields: Value) -> Api {
    let key = node.admin().post(&format!("/api/admin/accounts/{account_id}/api-keys"), fields).await.expect(201);
    node.anonymous().with_key(&text(&key["client_id"]), &text(&key["client_secret"]))
}

#[tokio::test]
async fn each_check_refuses_in_its_turn() {
    let node = Node::with(&[("PIXHOOK_MERCHANT_RATE", "2"), ("PIXHOOK_TRUSTED_PROXIES", "127.0.0.1/32")]).await;
    let fields = json!({"allowed_ips": ["192.0.2.0/24"], "permissions": ["webhook:read"]});
    let reader = key_with(&node, node.account().await, fields).await;
    let long_key = "k".repeat(257);
    // Each request fails one check and all that follow it.
    let request = |from: &str| {
        reader.post(WEBHOOKS, json!({})).header("x-forwarded-for", from).header("idempotency-key", &long_key)
    };
    let unsigned = |from| request(from).without("hmac");

    let anonymous = || unsigned("198.51.100.1").without("authorization");
    assert!(detail(anonymous().header("content-type", "text/plain").await, 415).contains("application/json"));
    assert_eq!(
        denial(anonymous().await, 401),
        "Missing API key credentials. Use Authorization: ApiKey <client_id>:<client_secret>"
    );
    assert_eq!(denial(unsigned("198.51.100.1").await, 403), "ip not allowed");
    assert_eq!(denial(unsigned("192.0.2.1, 198.51.100.1").await, 403), "ip not allowed");
    assert_eq!(denial(unsigned("192.0.2.1").await, 401), "Missing HMAC header");
    assert!(denial(request("192.0.2.1").header("hmac", "00").await, 401).contains("HMAC-SHA512"));
    assert!(detail(request("192.0.2.1").await, 400).contains("Idempotency-Key should be at most 256"));
    assert_eq!(
        denial(request("192.0.2.1").without("idempotency-key").await, 403),
        "API key lacks permission: webhook:write"
    );

    // A minute may end between two requests, but not twice in five.
    let mut replies = vec![];
    for _ in 0..5 {
        replies.push(request("192.0.2.1").await);
    }
    let limited = replies.into_iter().find(|reply| reply.status == 429).expect("no 429");
    assert_eq!(limited.header("retry-after"), Some("60"));
    detail(limited, 429);
    reader.get(WEBHOOKS).header("x-forwarded-for", "192.0.2.2").await.expect(200);
}

#[tokio::test]
async fn credentials_signatures_and_key_case() {
    let node = Node::start().await;
    let Merchant { account_id, client_id, client_secret, api } = node.merchant().await;
    let with = |authorization: String| api.get(WEBHOOKS).header("authorization", authorization);
    let basic = |pair: String| with(format!("Basic {}", BASE64_STANDARD.encode(pair)));
    basic(format!("{client_id}:{client_secret}")).await.expect(200);
    with(format!("apikey  {client_id}:{client_secret}")).await.expect(200);
    denial(basic(format!("cli_\0:{client_secret}")).await, 401);
    denial(with(format!("ApiKey {client_id}:sk_wrong")).await, 401);
    denial(with(format!("Bearer {}", node.db.tokens.admin)).await, 401);

    let elsewhere = key_with(&node, account_id, json!({"allowed_ips": ["192.0.2.1"]})).await;
    assert_eq!(denial(elsewhere.get(WEBHOOKS).header("x-forwarded-for", "192.0.2.1").await, 403), "ip not allowed");
    let writer =
        key_with(&node, account_id, json!({"allowed_ips": ["127.0.0.0/8"], "permissions": ["webhook:write"]})).await;
    assert_eq!(denial(writer.get(WEBHOOKS).await, 403), "API key lacks permission: webhook:read");

    let sent =
        r#"{ "url": "https://shop.example/", "events": ["pix.charge.paid"], "description": "S\u00e3o Paulo, SP" }"#;
    let compact = r#"{"description":"São Paulo, SP","events":["pix.charge.paid"],"url":"https://shop.example/"}"#;
    for form in [sent, compact, &compact.replace(", ", ",")] {
        let made = api.post_raw(WEBHOOKS, sent).header("hmac", hmac_sha512(&client_secret, form).to_uppercase()).await;
        assert_eq!(made.expect(201)["description"], "São Paulo, SP");
    }
    let changed = api.post_raw(WEBHOOKS, sent.replace("shop", "shoq"));
    denial(changed.header("hmac", hmac_sha512(&client_secret, compact)).await, 401);
    let path = format!("{WEBHOOKS}/{}", text(&api.post(WEBHOOKS, new_webhook()).await.expect(201)["id"]));
    assert_eq!(denial(api.patch(&path, json!({})).without("hmac").await, 401), "Missing HMAC header");
    let bare = api.call(Method::POST, &format!("{path}/rotate-secret"));
    bare.header("hmac", hmac_sha512(&client_secret, "")).await.expect(200);

    let camel = |call: Call| call.header("x-key-case", "camelCase");
    let changes = json!({"isActive": false, "maxConcurrency": 3, "headers": [{"key": "x_shop_id", "value": "a_b"}]});
    let shown = camel(api.patch(&path, changes)).await.expect(200);
    assert_eq!((&shown["isActive"], &shown["maxConcurrency"]), (&json!(false), &json!(3)));
    assert_eq!((&shown["headers"], shown.get("is_active")), (&json!([{"key": "x_shop_id"}]), None));
    assert!(camel(api.get(WEBHOOKS)).await.expect(200)["webhooks"][0]["createdAt"].is_string());
    assert_eq!(wrong_fields(camel(api.patch(&path, json!({"maxConcurrency": 0}))).await), ["maxConcurrency"]);

    let account = format!("/api/admin/accounts/{account_id}");
    node.admin().patch(&account, json!({"is_active": false})).await.expect(200);
    assert_eq!(denial(api.get(WEBHOOKS).await, 403), "Account is not active");
    node.admin().patch(&account, json!({"is_active": true})).await.expect(200);
    api.get(WEBHOOKS).await.expect(200);
    node.admin().delete(&format!("{account}/api-keys/{client_id}")).await.expect(200);
    denial(api.get(WEBHOOKS).await, 401);
}

#[tokio::test]
async fn key_case_leaves_a_payload_as_it_came() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    merchant.webhook(&receiver.url()).await;
    let members = r#""z_last":{"inner_name":10.50},"a_first":12345678901234567890123"#;
    let event =
        format!(r#"{{"account_id":{},"event_type":"pix.charge.paid","payload":{{{members}}}}}"#, merchant.account_id);
    let id = text(&node.publisher().post_raw("/api/internal/events", event).await.expect(202)["deliveries"][0]["id"]);

    let camel = |path: String| merchant.api.get(&format!("/api/external{path}")).header("x-key-case", "camelCase");
    let delivery = camel(format!("/deliveries/{id}")).await;
    assert_eq!(delivery.expect(200)["eventType"], "pix.charge.paid");
    assert!(delivery.text.contains(members), "{}", delivery.text);
    for (event_type, found) in [("pix.charge.paid", 1), ("pix.charge.expired", 0)] {
        let page = camel(format!("/deliveries?eventType={event_type}")).await.expect(200);
        assert_eq!(page["deliveries"].as_array().unwrap().len(), found);
    }
}

#[tokio::test]
async fn a_silent_database_gets_a_503_and_not_a_wait() {
    let db = Database::new().await;
    let link = db.proxy().await;
    let node = db.node(&[("DATABASE_URL", &link.url), ("PIXHOOK_ROLE", "api")]).await;
    let merchant = node.merchant().await;

    // This request is in the middle of a statement when the link goes silent.
    let mut lock = db.pool.begin().await.unwrap();
    sqlx::query("SELECT FROM accounts FOR UPDATE").execute(&mut *lock).await.unwrap();
    let caught = tokio::spawn(merchant.api.post(WEBHOOKS, new_webhook()).into_future());
    db.wait_for_count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'", 1).await;
    link.freeze();
    lock.rollback().await.unwrap();

    let calls = [
        merchant.api.get(WEBHOOKS),
        node.admin().get("/api/admin/accounts"),
        node.viewer().get("/metrics"),
        node.anonymous().get("/readyz"),
    ];
    let replies = futures_util::future::join_all(calls.map(IntoFuture::into_future)).await;
    for reply in replies.into_iter().chain([caught.await.unwrap()]) {
        assert!(reply.header("retry-after").is_some());
        detail(reply, 503);
    }
    assert!(!node.logs().contains("took too long"), "only the last resort ended the wait");
    node.anonymous().get("/healthz").await.expect(200);

    link.restore();
    until("the API to recover", async || merchant.api.get(WEBHOOKS).await.json["webhooks"] == json!([])).await;
}
