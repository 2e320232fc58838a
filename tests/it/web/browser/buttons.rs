//! A button does what the page shows, once.

use super::super::{add_user, node_without_retries};
use super::*;

const LONG_RETRY: (&str, &str) = ("PIXHOOK_OWEM_RETRY_DELAYS", "1h");

/// The second click comes after the server has the first, and before its answer is back.
async fn double_click(browser: &Browser, selector: &str) {
    let clicks = format!(
        "(button => (setTimeout(() => button.click()), setTimeout(() => button.click(), 90)))(document.querySelector('{selector}'))"
    );
    browser.leave(async { drop(browser.ask(&clicks).await) }).await;
}

#[tokio::test]
async fn a_bulk_action_takes_only_what_its_form_shows_and_names_the_accounts() {
    let (node, receiver) = (Node::with(&[LONG_RETRY]).await, Receiver::answering(Answer::Status(503)).await);
    shop(&node, 101, "Padaria Central", &receiver).await;
    shop(&node, 102, "Mercado Azul", &receiver).await;
    node.publish_many(paid_event(101), 3).await;
    node.publish_many(paid_event(102), 8).await;
    node.db.wait_for_count("delivery_queue WHERE step = 1", 11).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    // The receiver is down and all are still retrying, which the pages take by default.
    browser.open("/console/replays/new?since=24h").await;
    browser.see("#by-status", "Pending: 11 · Failed: 0 · Expired: 0").await;
    browser.see("#counted", "All accounts").await;
    browser.see("#by-account", "Mercado Azul (102): 8 deliveries\nPadaria Central (101): 3 deliveries").await;
    browser.fill("#account_id", "101").await;
    assert_eq!(browser.text("button.primary").await, "Count");
    assert!(!browser.has("#counted").await);
    browser.follow("Count").await;
    browser.see("#counted", "Padaria Central (101)").await;
    browser.inspect().await;
    browser.follow("Replay 3 deliveries").await;
    browser.see("main", "Padaria Central (101)").await;
    node.db.wait_for_count("delivery_attempts", 14).await;
    node.db.wait_for_count("delivery_queue WHERE step = 1", 11).await;
    assert_eq!(node.db.count("webhook_deliveries WHERE manual_replay AND account_id = 101").await, 3);

    // With no script, or with a field that is filled unseen, the old button stays. The server then refuses it.
    browser.open("/console/cancellations/new?all=true").await;
    browser.ask("document.querySelector('#account_id').value = '101'").await;
    browser.follow("Cancel 11 deliveries").await;
    browser.see("[role=alert]", "nothing was done").await;
    assert_eq!(node.db.count("jobs WHERE kind IN ('cancellation', 'retraction')").await, 0);
    browser.follow("Cancel 3 deliveries").await;
    browser.see("h1", "Done").await;
    assert_eq!(node.db.count("webhook_deliveries WHERE status = 'pending' AND account_id = 102").await, 8);

    browser.open("/console/cancellations/new").await;
    browser.enter("#account_id", "1011").await;
    browser.see("#account_id-error", "no account with this id").await;
}

#[tokio::test]
async fn a_double_click_on_a_slow_link_has_one_effect_and_shows_its_result() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let made = node.db.pixhook(&["user", "create", OPERATOR, "--origin", &node.url, "--json"]).run().await.json();
    let browser = Browser::start(&node, Device::Desktop).await;
    browser.slow_down().await;
    let submit = async || double_click(&browser, "main form button.primary").await;

    browser.client.goto(&text(&made["link"])).await.unwrap();
    browser.fill("#password", PASSWORD).await;
    browser.fill("#again", PASSWORD).await;
    submit().await;
    browser.see("main", "Your password is set").await;
    browser.fill("#password", PASSWORD).await;
    submit().await;
    browser.see("h1", "Overview").await;
    assert_eq!((node.db.count("sign_ins").await, node.db.count("password_tries WHERE tries > 0").await), (1, 0));

    browser.open("/console/accounts/new").await;
    browser.fill("#name", "Padaria").await;
    submit().await;
    browser.see("h1", "Padaria").await;

    browser.open("/console/webhooks/new?account_id=1").await;
    browser.fill("#url", &receiver.url()).await;
    browser.click("Allow plain http").await;
    browser.click("pix.charge.paid").await;
    submit().await;
    let secret = browser.text("#secret-1").await;
    browser.click("I have copied").await;
    browser.follow("Close").await;
    submit().await;
    browser.see("h1", "Delivered").await;
    assert!(receiver.requests()[0].is_signed_with(&secret));

    browser.open("/console/replays/new?status=delivered").await;
    submit().await;
    browser.see("h1", "Done").await;
    for (path, field, typed) in [
        ("accounts/1/api-keys/new", "#allowed_ips", "127.0.0.1"),
        ("operators/new", "#email", "new@example.com"),
        ("tokens/new", "#name", "report"),
    ] {
        browser.open(&format!("/console/{path}")).await;
        browser.fill(field, typed).await;
        submit().await;
        assert!(browser.has("#secret-1").await, "{path}");
    }
    for rows in ["accounts WHERE id > 0", "webhooks", "events", "jobs", "api_keys", "tokens WHERE name = 'report'"] {
        assert_eq!(node.db.count(rows).await, 1, "{rows}");
    }

    // Without the form's id both clicks act, so both do reach the server.
    browser.open("/console/tokens/new").await;
    browser.fill("#name", "twice").await;
    browser.ask("document.querySelector('#main [name=form_id]').remove()").await;
    submit().await;
    node.db.wait_for_count("tokens WHERE name = 'twice'", 2).await;
}

#[tokio::test]
async fn saving_a_form_keeps_a_colleagues_change_or_warns_of_it() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let webhook = shop(&node, 101, "Padaria", &receiver).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    browser.open("/console/accounts/101/edit").await;
    node.admin().patch("/api/admin/accounts/101", json!({"is_active": false})).await.expect(200);
    browser.enter("#name", "Padaria Nova").await;
    browser.see("h1", "Padaria Nova\nInactive").await;

    let edit = format!("/console/webhooks/{}/edit", webhook.id);
    browser.open(&edit).await;
    let headers = json!([{"key": "X-Shop", "value": "sealed"}]);
    let theirs = json!({"url": "https://shop.example/new", "events": ["pix.charge.created"], "headers": headers, "rate_limit": 5});
    change_webhook(&node, 101, &webhook, theirs).await;
    browser.enter("#description", "Caixa").await;
    for kept in ["https://shop.example/new", "Caixa", "pix.charge.created", "X-Shop", "Most requests a second"] {
        browser.see("main", kept).await;
    }

    browser.open(&edit).await;
    change_webhook(&node, 101, &webhook, json!({"url": "https://shop.example/theirs"})).await;
    browser.enter("#url", "https://shop.example/mine").await;
    browser.see("[role=alert]", "changed “URL”").await;
    browser.see("[role=alert]", "it is now “https://shop.example/theirs”").await;
    assert_eq!(node.db.value::<String>("SELECT shown_url FROM webhooks").await, "https://shop.example/theirs");
    browser.follow("Save").await;
    browser.see("h1", "https://shop.example/mine").await;
}

#[tokio::test]
async fn going_back_to_an_edit_form_undoes_no_colleagues_change() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let webhook = shop(&node, 101, "Padaria", &receiver).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    let come_back = async |path: &str, colleague: Call, field: &str| {
        browser.open(path).await;
        browser.follow("Tokens").await;
        colleague.await.expect(200);
        browser.leave(async { browser.client.back().await.unwrap() }).await;
        browser.enter(field, "Nova").await;
    };
    let account = "/api/admin/accounts/101";
    come_back("/console/accounts/101/edit", node.admin().patch(account, json!({"is_active": false})), "#name").await;
    browser.see("h1", "Nova\nInactive").await;

    let events = json!({"events": ["pix.charge.paid", "pix.charge.created"]});
    let theirs = node.admin().patch(&format!("{account}/webhooks/{}", webhook.id), events);
    come_back(&format!("/console/webhooks/{}/edit", webhook.id), theirs, "#description").await;
    assert_eq!(node.db.count("webhooks WHERE description = 'Nova' AND cardinality(events) = 2").await, 1);
}

#[tokio::test]
async fn editing_a_url_keeps_its_password_for_the_same_host_and_asks_for_it_for_another() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    let webhook = merchant.webhook(&format!("http://shop:s3cret@{}/v1", receiver.address)).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    browser.open(&format!("/console/webhooks/{}/edit", webhook.id)).await;
    browser.enter("#url", &browser.value("#url").await.replace("/v1", "/v2")).await;
    let request = receiver.wait_for_delivery(&node.publish(merchant.account_id).await).await;
    assert_eq!((request.path.as_str(), request.header("Authorization")), ("/v2", Some("Basic c2hvcDpzM2NyZXQ=")));
    browser.follow("Edit").await;
    browser.enter("#url", "https://shop:***@shop.example/v2").await;
    browser.see("#url-error", "Type the password again").await;
}

#[tokio::test]
async fn a_deleted_webhooks_delivery_says_so_and_offers_neither_replay_nor_link() {
    let (node, receiver) = (node_without_retries().await, Receiver::answering(Answer::Status(500)).await);
    let webhook = shop(&node, 101, "Padaria", &receiver).await;
    let id = node.publish(101).await;
    node.wait_for_status(&id, "failed").await;
    node.admin().delete(&format!("/api/admin/accounts/101/webhooks/{}", webhook.id)).await.expect(200);
    add_user(&node, "shop@example.com", "admin", Some(101)).await;
    let browser = Browser::start(&node, Device::Desktop).await;

    browser.sign_in(&format!("/portal/deliveries/{id}"), "shop@example.com").await;
    browser.see("main", "The webhook was deleted").await;
    assert!(!browser.has("main form, main a[href*='/webhooks/']").await);
    assert!(!browser.text("main").await.contains("replay it"));
    browser.follow("Deliveries").await;
    assert!(!browser.has("table [type=checkbox]").await);
    browser.open("/portal/replays/new?since=1h").await;
    browser.see("#counted", "0 deliveries match").await;
}
