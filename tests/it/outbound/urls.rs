//! Slips in a registration.

use serde_json::json;

use super::*;

#[tokio::test]
async fn a_url_with_a_slip_is_refused_without_showing_its_password() {
    let node = Node::start().await;
    let merchant = node.merchant().await;
    let path = format!("/api/external/webhooks/{}", merchant.webhook("https://127.0.0.1:1/").await.id);
    for (url, cause) in [
        ("https://loja:2024#Segredo@shop.example/pix", "%23"),
        ("https://https://shop.example/", "twice"),
        ("https://shop.example/pix\u{200b}", "U+200B"),
    ] {
        let body = json!({"url": url, "events": ["pix.charge.paid"]});
        for reply in
            [merchant.api.post("/api/external/webhooks", body.clone()).await, merchant.api.patch(&path, body).await]
        {
            assert!(reply.expect(400)["errors"]["url"].to_string().contains(cause), "{}", reply.text);
            assert!(!reply.text.contains("Segredo"));
        }
    }
}

#[tokio::test]
async fn a_registration_lists_what_it_ignored_and_takes_an_unpadded_secret() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let secret = "whsec_QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVowMTIzNDU";
    let oauth2 = json!({"token_url": receiver.url(), "client_id": "a", "client_secret": "b", "scopes": "c"});
    let body = json!({
        "url": receiver.url(), "events": ["pix.charge.paid"], "allow_insecure": true, "dialect": "standard",
        "secret": secret, "rate_limt": 5, "oauth2": oauth2,
    });
    let register = || merchant.api.post("/api/external/webhooks", body.clone()).header("Idempotency-Key", "pedido-ç");
    let made = register().await.expect(201);
    assert_eq!((&made["ignored"], &made["secret"]), (&json!(["rate_limt", "oauth2.scopes"]), &json!(secret)));

    let repeated = register().await;
    assert_eq!(repeated.expect(201), made);
    assert_eq!(repeated.headers["idempotency-key"].as_bytes(), "pedido-ç".as_bytes());
}
