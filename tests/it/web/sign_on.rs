//! Sign-on with tokens shaped as real providers shape them, and with false ones.

use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;

use super::*;

const SECRET: &str = "hush+hush/=";

fn signed(claims: &Value, key: &str) -> String {
    let parts =
        [json!({"alg": "HS256", "ver": 2}), claims.clone()].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let signed = parts.join(".");
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(hmac_sha256(key, &signed)))
}

/// Its firewall wants a `User-Agent`, it takes only Basic and does not decode it, and its UserInfo vouches for nothing.
async fn provider(id_token: Arc<Mutex<String>>) -> (Receiver, String) {
    let server = Receiver::start().await;
    let issuer = format!("http://{}", server.address);
    let own = issuer.clone();
    server.answer_by(move |request| {
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("console:{SECRET}")));
        let (status, reply) = match request.path.as_str() {
            _ if request.header("user-agent").is_none() => (403, json!({})),
            "/token" if request.header("authorization") != Some(&basic) => (401, json!({"error": "invalid_client"})),
            "/token" => (200, json!({"id_token": *id_token.lock().unwrap(), "access_token": "a"})),
            "/keys" => (200, json!({"keys": []})),
            "/me" => (200, json!({"sub": "7", "email": "kate@example.com"})),
            _ => (
                200,
                json!({
                    "issuer": own, "authorization_endpoint": format!("{own}/ask"), "token_endpoint": format!("{own}/token"),
                    "userinfo_endpoint": format!("{own}/me"), "jwks_uri": format!("{own}/keys"),
                    "id_token_signing_alg_values_supported": ["HS256"],
                }),
            ),
        };
        Answer::with(status, &[], reply.to_string())
    });
    (server, issuer)
}

#[tokio::test]
async fn what_security_rests_on_is_checked_and_nothing_else_is() {
    let id_token = Arc::new(Mutex::new(String::new()));
    let (_server, issuer) = provider(id_token.clone()).await;
    let client = [("PIXHOOK_OIDC_CLIENT_ID", "console"), ("PIXHOOK_OIDC_CLIENT_SECRET", SECRET)];
    let node = Node::with(&[("PIXHOOK_OIDC_ISSUER", &issuer), client[0], client[1]]).await;
    add_user(&node, "kate@example.com", "admin", None).await;
    let now = chrono::Utc::now().timestamp();

    for (changes, key, logged) in [
        (json!({}), SECRET, None),
        (json!({"email_verified": null, "xms_edov": true}), SECRET, None),
        (json!({"email_verified": null, "xms_edov": "1"}), SECRET, None),
        (json!({"aud": ["project", "console"], "azp": "console"}), SECRET, None),
        (json!({"exp": now as f64 + 300.5, "updated_at": "yesterday", "locale": 7, "nbf": now + 5}), SECRET, None),
        (json!({}), "another key", Some("signature")),
        (json!({"iss": "https://other.example"}), SECRET, Some("issuer")),
        (json!({"aud": "other"}), SECRET, Some("audience")),
        (json!({"aud": ["console", "other"], "azp": "other"}), SECRET, Some("another client")),
        (json!({"aud": ["console", "other"]}), SECRET, Some("several audiences")),
        (json!({"exp": now - 300}), SECRET, Some("expired")),
        (json!({"nonce": "another"}), SECRET, Some("nonce")),
        (json!({"email_verified": null}), SECRET, Some("xms_edov")),
        (json!({"email_verified": null, "xms_edov": false}), SECRET, Some("not verified")),
        (json!({"email_verified": false, "xms_edov": true}), SECRET, Some("not verified")),
        (json!({"email": "eve@example.com"}), SECRET, Some("eve@example.com is not an operator")),
    ] {
        let begun = Tab::open(&node, "/console").get("/sign-on").await;
        let asked = url::Url::parse(begun.header("location").unwrap()).unwrap();
        let asked = |name| asked.query_pairs().find(|(found, _)| found == name).unwrap().1.into_owned();
        let mut claims = json!({
            "iss": issuer, "aud": "console", "sub": "7", "exp": now + 300, "nonce": asked("nonce"),
            "email": "kate@example.com", "email_verified": true,
        });
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        *id_token.lock().unwrap() = signed(&claims, key);

        let logged_before = node.logs().len();
        let tab = Tab::open(&node, "/console").with_cookies_of(&begun);
        let back = tab.get(&format!("/sign-on/callback?code=c&state={}", asked("state"))).await;
        let tab = tab.with_cookies_of(&back);
        assert_eq!(tab.is_signed_in().await, logged.is_none(), "{changes}: {}", node.logs());
        if let Some(cause) = logged {
            until(cause, async || node.logs()[logged_before..].contains(cause)).await;
            assert!(tab.follow(&back).await.text.contains("Use another account"));
        }
    }
    assert!(!node.logs().contains("hush"));
}
