//! Who may see and do what, and the record of it.

use super::super::add_user;
use super::*;

#[tokio::test]
async fn a_portals_viewer_never_sees_a_urls_password() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    let webhook = merchant.webhook(&receiver.url().replace("://", "://shop:s3cret@")).await.id;
    let delivery = node.publish(merchant.account_id).await;
    node.wait_for_status(&delivery, "delivered").await;
    add_user(&node, "viewer@shop.example", "viewer", Some(merchant.account_id)).await;
    let browser = Browser::start(&node, Device::Desktop).await;
    browser.sign_in("/portal", "viewer@shop.example").await;

    for path in [
        "webhooks".to_owned(),
        format!("webhooks/{webhook}"),
        "deliveries".to_owned(),
        format!("deliveries/{delivery}"),
    ] {
        browser.open(&format!("/portal/{path}")).await;
        let source = browser.client.source().await.unwrap();
        assert!(source.contains("shop:***@") && !source.contains("s3cret"), "{path}");
        assert!(!source.contains("c2hvcDpzM2NyZXQ="), "{path}");
    }
    browser.open(&format!("/portal/webhooks/{webhook}/edit")).await;
    assert_eq!(browser.status().await, 403);
}

#[tokio::test]
async fn a_password_link_is_listed_can_be_revoked_and_dies_with_its_maker() {
    let node = Node::start().await;
    add_user(&node, "colleague@example.com", "admin", None).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    let make_link = async || {
        browser.open("/console/operators").await;
        browser.follow("New password link").await;
        let link = browser.text("#secret-1").await;
        browser.open("/console/operators").await;
        browser.see(".pending-link", "made by ops@example.com").await;
        node.anonymous().get(&link[node.url.len()..]).await.expect(200);
        link
    };

    let revoked = make_link().await;
    browser.inspect().await;
    browser.follow("Revoke the link").await;
    assert!(!browser.has(".pending-link").await);
    node.anonymous().get(&revoked[node.url.len()..]).await.expect(404);

    let kept = make_link().await;
    node.db.pixhook(&["user", "remove", OPERATOR]).run().await.success();
    browser.client.goto(&kept).await.unwrap();
    browser.see("h1", "This link no longer works").await;
    browser.sign_in("/console/operators", "colleague@example.com").await;
    assert!(!browser.has("form[action$=remove]").await);
}

#[tokio::test]
async fn tokens_and_keys_show_their_maker_their_ending_and_their_last_use() {
    let node = Node::start().await;
    let account_id = node.account().await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    browser.open("/console/tokens/new").await;
    browser.enter("#name", "ledger").await;
    let token = browser.text("#secret-1").await;
    browser.open("/console/tokens").await;
    for shown in [&token[token.len() - 4..], "made by ops@example.com", "Never"] {
        browser.see("tbody tr:last-child", shown).await;
    }
    // The second publish finds its token in the node's memory.
    for _ in 0..2 {
        node.db.execute("UPDATE tokens SET last_used_at = NULL").await;
        node.anonymous().with_token(&token).post("/api/internal/events", paid_event(account_id)).await.expect(202);
        node.db.wait_for_count("tokens WHERE name = 'ledger' AND last_used_at IS NOT NULL", 1).await;
    }
    browser.open("/console/tokens").await;
    browser.see("tbody tr:last-child [data-name='Last used']", "ago").await;

    browser.open(&format!("/console/accounts/{account_id}/api-keys/new")).await;
    browser.enter("#allowed_ips", "127.0.0.1").await;
    let (client_id, secret) = (browser.text("#secret-1").await, browser.text("#secret-2").await);
    node.anonymous().with_key(&client_id, &secret).get("/api/external/webhooks").await.expect(200);
    node.db.wait_for_count("api_keys WHERE last_used_at IS NOT NULL", 1).await;
    browser.open(&format!("/console/accounts/{account_id}")).await;
    browser.see("table", &format!("ends in {}", &secret[secret.len() - 4..])).await;
    browser.see("[data-name=Created]", "made by ops@example.com").await;
    browser.see("[data-name='Last used']", "ago").await;
}

#[tokio::test]
async fn the_audit_log_filters_by_person_and_time_and_shows_what_changed() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let webhook = shop(&node, 101, "Padaria", &receiver).await;
    change_webhook(&node, 101, &webhook, json!({"url": format!("{}?token=hush", receiver.url())})).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    browser.open("/console/accounts/101/edit").await;
    browser.enter("#name", "Padaria Nova").await;

    browser.open("/console/audit").await;
    browser.see("table", "url: changed (the log does not hold its value)").await;
    assert!(!browser.text("table").await.contains("hush"));
    browser.enter("#actor", "OPS@example.com").await;
    browser.see("table", "name: Padaria → Padaria Nova").await;
    let actions = "[...document.querySelectorAll('td:first-child a')].map((link) => link.innerText)";
    assert_eq!(browser.ask(actions).await, json!(["account.update", "user.sign_in"]));

    // The form's times are the browser's, which is three hours behind UTC.
    for (field, minutes, expected) in [("since", 5, 0), ("since", -5, 2), ("until", -5, 0), ("until", 5, 2)] {
        browser.open("/console/audit?actor=ops@example.com").await;
        let time = (chrono::Utc::now() + chrono::TimeDelta::minutes(minutes - 180)).format("%Y-%m-%dT%H:%M");
        browser.ask(&format!("document.querySelector('#{field}').value = '{time}'")).await;
        browser.follow("Filter").await;
        assert_eq!(browser.ask(&format!("{actions}.length")).await, expected, "{field} {minutes}");
    }
}
