//! The portal's integration guide.

use super::super::add_user;
use super::*;

#[tokio::test]
async fn the_guide_is_the_dialects_own() {
    let settings = [("PIXHOOK_OWEM_RETRY_DELAYS", "90s,2h"), ("PIXHOOK_DIALECTS", "owem,fypay,standard,stripe-style")];
    let node = Node::with(&settings).await;
    let source = include_str!("../../../../examples/dialects/stripe-style.toml");
    node.admin().post("/api/admin/dialects", json!({"source": source})).await.expect(201);
    add_user(&node, "dev@shop.example", "viewer", Some(node.account().await)).await;
    let browser = Browser::start(&node, Device::Desktop).await;
    browser.sign_in("/portal", "dev@shop.example").await;

    browser.follow("Integration guide").await;
    browser.see("#schedule", "Attempt 2 1 min 30 s 1 min 30 s\nAttempt 3 2 h 2 h 1 min 30 s").await;
    browser.click("pix.payout.failed").await;
    browser.see("details[open].more", "\"status\": \"rejected\"").await;
    browser.inspect().await;

    browser.see("main", "300000 is R$ 30,00").await;
    browser.open("/portal/guide?dialect=stripe-style").await;
    browser.see("#code", "header(request, \"stripe-signature\")").await;
    browser.open("/portal/guide?dialect=bacen").await;
    assert_eq!(browser.status().await, 404);

    let phone = Browser::start(&node, Device::Phone).await;
    phone.sign_in("/portal/guide?dialect=standard", "dev@shop.example").await;
    phone.see("main", "Uma repetição tem o mesmo cabeçalho webhook-id").await;
    phone.inspect().await;
}
