//! Finding a payment by what FyPay calls it.

use super::super::add_user;
use super::*;

#[tokio::test]
async fn a_merchant_finds_a_fypay_payment_and_an_event_that_went_nowhere() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    merchant.webhook_with(&receiver.url(), json!({"dialect": "fypay", "events": ["CashIn"]})).await;
    let account = merchant.account_id.to_string();
    let token = ("PIXHOOK_TOKEN", node.db.tokens.publisher.as_str());
    for event_type in ["CashIn", "MedCreated"] {
        let publish = pixhook(&["publish", event_type, "--account", &account]);
        publish.settings(&[("PIXHOOK_URL", &node.url), token]).run().await.success();
    }
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 1).await;
    let transaction_id = text(&receiver.requests()[0].json()["transactionId"]);
    let med_id: String = node.db.value("SELECT med_id FROM events WHERE event_type = 'MedCreated'").await;
    add_user(&node, "shop@example.com", "viewer", Some(merchant.account_id)).await;
    let browser = Browser::start(&node, Device::Desktop).await;

    browser.sign_in("/portal", "shop@example.com").await;
    browser.enter("#search", &transaction_id).await;
    browser.see("main", "Deliveries with this transaction id").await;
    browser.follow("CashIn").await;
    browser.see("h1", "Delivered").await;
    let event_id: String = node.db.value("SELECT event_id::text FROM webhook_deliveries").await;
    browser.follow(&event_id).await;
    browser.see("pre", &transaction_id).await;
    browser.see("table", "Delivered").await;

    browser.enter("#search", &med_id).await;
    browser.follow("MedCreated").await;
    browser.see("main", "No webhook subscribed to this type").await;

    browser.follow("Events").await;
    browser.see("table", "CashIn").await;
    browser.click("More filters").await;
    browser.enter("#transaction_id", &med_id).await;
    browser.see("table", "No delivery").await;
    assert!(!browser.text("table").await.contains("CashIn"));

    browser.open("/portal/deliveries?event_type=CashIn").await;
    let link = "[...document.links].find((link) => link.innerText.trim() === 'Export CSV')";
    let file = text(&browser.ask(&format!("fetch({link}).then((reply) => reply.text())")).await);
    assert_eq!(csv_rows(&file)[0]["event_id"], event_id);
}
