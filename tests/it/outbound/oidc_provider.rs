//! Tokens from a real server, `oidc-provider`. Its receiver answers with the token that it accepted.

use serde_json::json;

use super::*;

const SECRET: &str = "hush+hush/ 100%";

async fn start() -> (Process, String) {
    let modules = std::env::var("NODE_MODULES").expect("NODE_MODULES is set by .ci/env");
    let (server, port) = spawn_listening(|port| {
        let node = Program::new("node").file("server.cjs", include_str!("oidc_provider.cjs"));
        node.env("NODE_PATH", modules).args(["server.cjs", &port.to_string()])
    })
    .await;
    (server, format!("http://127.0.0.1:{port}"))
}

async fn account_with(node: &Node, server: &str, secret: &str, seconds: u32) -> i64 {
    let (token_url, scope) = (format!("{server}/token"), seconds.to_string());
    let oauth2 = json!({"token_url": token_url, "client_id": "shop", "client_secret": secret, "scope": scope});
    let merchant = node.merchant().await;
    merchant.webhook_with(&format!("{server}/hook"), json!({"oauth2": oauth2})).await;
    merchant.account_id
}

async fn accepted_token(node: &Node, account_id: i64) -> String {
    let attempt = attempt_for(node, account_id).await;
    assert_succeeded(&attempt);
    String::from_utf8(hex::decode(text(&attempt["response_excerpt"])).unwrap()).unwrap()
}

#[tokio::test]
async fn a_hundred_deliveries_share_one_token_and_one_more_after_it_is_revoked() {
    let (node, (server, url)) = (Node::with(&[NO_EARLY_RETRY]).await, start().await);
    let account_id = account_with(&node, &url, SECRET, 3600).await;
    node.publish_many(paid_event(account_id), 100).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 100).await;
    let first = accepted_token(&node, account_id).await;

    let revoke = http_client().post(format!("{url}/token/revocation"));
    let form = [("token", first.as_str()), ("client_id", "shop"), ("client_secret", SECRET)];
    assert_eq!(revoke.form(&form).send().await.unwrap().status(), 200);
    node.publish_many(paid_event(account_id), 100).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 201).await;

    let second = accepted_token(&node, account_id).await;
    server.wait_for_output(&format!("issued {second}")).await;
    assert_ne!(first, second);
    assert_eq!(server.output().matches("issued ").count(), 2);
    assert_eq!(node.db.count("delivery_attempts WHERE error_kind IS NOT NULL").await, 0);
}

#[tokio::test]
async fn an_expired_token_is_replaced_and_a_wrong_secret_is_named() {
    let (node, (_server, url)) = (Node::with(&[NO_EARLY_RETRY]).await, start().await);
    let account_id = account_with(&node, &url, SECRET, 3).await;
    let first = accepted_token(&node, account_id).await;
    until("another token", async || accepted_token(&node, account_id).await != first).await;

    let mistaken = account_with(&node, &url, "wrong", 3).await;
    assert_failed(&attempt_for(&node, mistaken).await, "oauth2", "answered 401 invalid_client");
}
