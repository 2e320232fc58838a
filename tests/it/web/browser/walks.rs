//! What support staff and merchants come to do.

use fantoccini::key::Key;

use super::super::{add_user, node_without_retries, publish_order};
use super::*;

#[tokio::test]
async fn support_finds_a_payment_replays_it_and_then_the_rest() {
    let node = node_without_retries().await;
    let (merchant, receiver) =
        (node.merchant().await, Receiver::answering(Answer::with(503, &[], "out for lunch")).await);
    merchant.webhook(&receiver.url()).await;
    let id = publish_order(&node, merchant.account_id, "order-1").await;
    for order in ["order-2", "order-3", "order-4"] {
        publish_order(&node, merchant.account_id, order).await;
    }
    node.db.wait_for_count("webhook_deliveries WHERE status = 'failed'", 4).await;
    add_user(&node, "admin@example.com", "admin", None).await;
    add_user(&node, "viewer@example.com", "viewer", None).await;
    let browser = Browser::start(&node, Device::Desktop).await;

    browser.sign_in("/console", "admin@example.com").await;
    browser.see("main", "1 endpoint is failing").await;
    browser.press("/").await;
    browser.leave(browser.press("Eorder-1\n")).await;
    browser.follow("pix.charge.paid").await;
    for expected in [&id, "Every attempt failed", "HTTP 503", "out for lunch", "\"amount\": 300000", "UTC−3"] {
        browser.see("main", expected).await;
    }

    receiver.answer(Answer::Hold);
    browser.follow("Replay").await;
    assert_eq!(receiver.wait_for(5).await[4].delivery_id(), id);
    browser.see("h1", "Pending").await;
    receiver.answer(Answer::Status(200));
    receiver.release(200);
    browser.see("h1", "Delivered").await;
    browser.see(".attempt", "Attempt 2").await;

    browser.follow("Jobs").await;
    browser.follow("New bulk replay").await;
    browser.see("#counted", "3 deliveries match").await;
    assert_eq!(receiver.requests().len(), 5);
    browser.follow("Replay 3 deliveries").await;
    browser.see("h1", "Done").await;
    assert_eq!(browser.text("#requeued").await, "3");
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 4).await;

    browser.follow("Overview").await;
    browser.see("main", "All is well").await;
    browser.click("Pause all sending").await;
    browser.click("Go back").await;
    assert_eq!(node.db.count("cluster WHERE paused_at IS NULL").await, 1);
    browser.click("Pause all sending").await;
    browser.follow("Pause all sending").await;
    browser.see("main", "All sending is paused").await;

    // The page of an admin who has been made a viewer still has its buttons.
    node.db.execute("UPDATE users SET role = 'viewer'").await;
    browser.follow("Resume sending").await;
    assert_eq!(browser.status().await, 403);
    assert_eq!(node.db.count("cluster WHERE paused_at IS NULL").await, 0);

    browser.open("/console").await;
    browser.click("admin@example.com").await;
    browser.follow("Sign out").await;
    browser.sign_in(&format!("/console/deliveries/{id}"), "viewer@example.com").await;
    browser.see("h1", "Delivered").await;
    assert_eq!(browser.ask("document.querySelectorAll('main form').length").await, 0);
    browser.open("/console/replays/new").await;
    browser.see("main", "A viewer can see but not change").await;
}

#[tokio::test]
async fn a_merchant_registers_and_tests_webhooks_and_rotates_the_key() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let account_id = node.account().await;
    let neighbours = node.merchant().await.webhook(&receiver.url()).await.id;
    add_user(&node, "shop@example.com", "admin", Some(account_id)).await;
    let browser = Browser::start(&node, Device::Desktop).await;

    browser.sign_in("/portal", "shop@example.com").await;
    browser.see("main", "No webhooks yet").await;
    browser.follow("Add a webhook").await;
    browser.fill("#url", &receiver.url()).await;
    browser.click("pix.charge.paid").await;
    browser.follow("Save").await;
    browser.see("#url-error", "URL must use HTTPS").await;
    assert_eq!(
        browser.ask("[document.activeElement.id, document.activeElement.value]").await,
        json!(["url", receiver.url()])
    );
    browser.inspect().await;
    browser.click("Allow plain http").await;
    browser.follow("Save").await;
    let secret = browser.text("#secret-1").await;
    browser.click("I have copied").await;
    browser.follow("Close").await;
    assert!(!browser.client.source().await.unwrap().contains(&secret));

    browser.follow("Send a test event").await;
    browser.see("h1", "Delivered").await;
    assert!(receiver.requests()[0].is_signed_with(&secret));

    browser.open("/portal/webhooks/new").await;
    browser.click("Allow plain http").await;
    browser.click("FyPay").await;
    browser.click("CashInReversal").await;
    browser.enter("#url", &receiver.url()).await;
    browser.see("main", "Its requests are not signed").await;
    let webhook_page = browser.client.current_url().await.unwrap().path().to_owned();

    browser.follow("FyPay key").await;
    browser.enter("#password", "not the password").await;
    browser.see("#password-error", "The password is wrong.").await;
    let mut keys = Vec::new();
    for button in ["Make the key", "Rotate the key"] {
        browser.fill("#password", PASSWORD).await;
        browser.follow(button).await;
        let key = browser.text("#secret-1").await;
        browser.press(&format!("{0}{0}{0}", Key::Escape)).await;
        browser.click("Close").await;
        assert_eq!(browser.ask("document.querySelector('#secret').matches(':modal')").await, true);
        browser.inspect().await;
        browser.click("I have copied").await;
        browser.follow("Close").await;
        assert_eq!(browser.text("#key").await.trim_start_matches('•'), &key[key.len() - 4..]);
        browser.client.back().await.unwrap();
        assert!(!browser.client.source().await.unwrap().contains(&key));
        browser.open("/portal/signing-key").await;
        keys.push(key);
    }
    assert_ne!(keys[0], keys[1]);
    browser.open(&webhook_page).await;
    browser.follow("Send a test event").await;
    let request = receiver.wait_for(2).await.remove(1);
    assert!(request.is_signed_with(&keys[1]));

    browser.open(&webhook_page).await;
    browser.follow("Pause").await;
    browser.see("h1", "Paused").await;
    browser.click("Delete").await;
    browser.follow("Delete").await;
    assert_eq!(node.db.count("webhooks WHERE deleted_at IS NOT NULL AND dialect = 'fypay'").await, 1);

    browser.open(&format!("/portal/webhooks/{neighbours}")).await;
    assert_eq!(browser.status().await, 404);
    browser.follow("Português").await;
    browser.see("h1", "Não encontrado").await;
}
