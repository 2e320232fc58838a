//! Requests as people really send them, and requests that cannot be read.

use http::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{WEBHOOKS, detail, new_webhook, new_webhook_with, wrong_fields};
use crate::support::*;

#[tokio::test]
async fn bad_input_gets_its_cause_and_stores_nothing() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let Merchant { api, account_id, .. } = node.merchant().await;
    let (admin, account) = (node.admin(), format!("/api/admin/accounts/{account_id}"));

    let untidy = "\u{feff}{\r\n\t\"url\": \" HTTPS://shop.example/pix \",\r\n\t\"events\": [\"pix.charge.paid\"],\r\n\t\"secret\": null, \"headers\": null, \"allow_insecure\": null\r\n}\r\n";
    let mut path = String::new();
    for (api, base) in [(&admin, account.as_str()), (&api, "/api/external")] {
        let call =
            api.post_raw(&format!("{base}/webhooks"), untidy).header("content-type", "Application/JSON; charset=UTF-8");
        let made = call.await.expect(201);
        assert_eq!(text(&made["url"]).to_lowercase(), "https://shop.example/pix");
        path = format!("{WEBHOOKS}/{}", text(&made["id"]).to_uppercase());
    }
    api.get(&path).await.expect(200);
    let changes_before = node.db.count("audit_log").await;

    for bad in ["a\0b", "a\nb", "a\rb"] {
        let headers = json!([{"key": "X-A", "value": bad}]);
        let fields = json!({"url": format!("https://shop.example/{bad}"), "events": [bad], "description": bad, "secret": bad, "headers": headers});
        let all = ["description", "events", "headers", "secret", "url"];
        assert_eq!(wrong_fields(api.post(WEBHOOKS, fields.clone()).await), all);
        assert_eq!(wrong_fields(api.patch(&path, fields).await), all);
        let fields = new_webhook_with(json!({"dialect": bad, "headers": [{"key": bad, "value": "v"}]}));
        assert_eq!(wrong_fields(api.post(WEBHOOKS, fields).await), ["dialect", "headers"]);
        assert_eq!(wrong_fields(api.post(&format!("{path}/rotate-secret"), json!({"secret": bad})).await), ["secret"]);
        assert_eq!(wrong_fields(admin.post("/api/admin/accounts", json!({"name": bad})).await), ["name"]);
        assert_eq!(wrong_fields(admin.patch(&account, json!({"name": bad})).await), ["name"]);
        assert_eq!(wrong_fields(admin.post(&format!("{account}/signing-key"), json!({"key": bad})).await), ["key"]);
        let key = json!({"allowed_ips": [bad], "permissions": [bad], "description": bad});
        let refused = admin.post(&format!("{account}/api-keys"), key).await;
        assert_eq!(wrong_fields(refused), ["allowed_ips", "description", "permissions"]);
    }

    let mistyped = json!({
        "url": "shop.example", "events": "pix.charge.paid", "dialect": "stripe", "secret": 7, "allow_insecure": "yes",
        "headers": [{"key": "X-A"}], "max_concurrency": 1.5,
    });
    let expected = json!({"errors": {
        "url": ["must start with https:// or http://"], "events": ["must be a list"],
        "dialect": ["must be one of owem, fypay, standard, bacen"], "secret": ["must be a string"],
        "allow_insecure": ["must be true or false"], "headers": ["has an item with no value"],
        "max_concurrency": ["must be a whole number, at most 2147483647"],
    }});
    assert_eq!(api.post(WEBHOOKS, mistyped).await.expect(400), expected);
    let deep = format!("{}{}", "[".repeat(20_000), "]".repeat(20_000));
    for value in [r#""\ud800""#, r#""a","description":"b""#, &deep] {
        for case in ["snake_case", "camelCase"] {
            let call = api.send(Method::PATCH, &path, format!(r#"{{"description":{value}}}"#));
            assert_eq!(wrong_fields(call.header("x-key-case", case).await), ["description"]);
        }
    }

    let utf16: Vec<u8> = format!("\u{feff}{}", new_webhook()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let unreadable: [(&[u8], &str); 4] = [
        (b"{\"url\": 1,}", "line 1"),
        (b"[]", "object"),
        (b"{\"description\": \"S\xe3o\"}", "UTF-8"),
        (&utf16, "UTF-8"),
    ];
    for (body, cause) in unreadable {
        assert!(detail(api.post_raw(WEBHOOKS, body).await, 400).contains(cause), "{cause}");
    }
    detail(admin.post(&account, json!({})).await, 405);
    detail(admin.patch(&account, json!({})).header("content-type", "application/x-www-form-urlencoded").await, 415);
    detail(api.get("/api/external/webhook").await, 404);
    detail(api.get(&format!("{WEBHOOKS}/not-a-uuid")).await, 404);
    assert_eq!(node.db.count("audit_log").await, changes_before);

    let padded = |length: usize| format!("{{}}{}", " ".repeat(length - 2));
    api.send(Method::PATCH, &path, padded(65_536)).await.expect(200);
    assert!(detail(api.send(Method::PATCH, &path, padded(65_537)).await, 413).contains("64 KiB"));

    // Neither body ever ends.
    let chunk = format!("Transfer-Encoding: chunked\r\n\r\n10001\r\n{}\r\n", " ".repeat(0x10001));
    for rest in ["Content-Length: 9999999999\r\n\r\n", &chunk] {
        let token = &node.db.tokens.admin;
        let request = format!(
            "PATCH {account} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n{rest}"
        );
        let (mut socket, mut status_line) = (TcpStream::connect(node.address).await.unwrap(), [0; 12]);
        socket.write_all(request.as_bytes()).await.unwrap();
        in_time("a refusal", socket.read_exact(&mut status_line)).await.unwrap();
        assert_eq!(&status_line, b"HTTP/1.1 413");
    }
}
