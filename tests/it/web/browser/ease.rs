//! The small things that people in a hurry rely on.

use super::*;

async fn tick(browser: &Browser, id: &str) {
    browser.client.find(Locator::Css(&format!("[type=checkbox][value='{id}']"))).await.unwrap().click().await.unwrap();
}

async fn is_in_view(browser: &Browser, selector: &str) -> bool {
    let edges = format!("document.querySelector('{selector}').getBoundingClientRect()");
    browser.ask(&format!("{edges}.top >= 0 && {edges}.bottom <= innerHeight + 1")).await == true
}

#[tokio::test]
async fn search_ignores_case_and_accents_and_a_link_may_carry_trackers() {
    let node = Node::start().await;
    for name in ["Padaria SÃO JOÃO", "Açougue Sa\u{303}o Jose\u{301}", "Mercado 100%"] {
        node.admin().post("/api/admin/accounts", json!({"name": name})).await.expect(201);
    }
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    for (typed, found) in [("sao joao", 1), ("SÃO", 2), ("acougue são josé", 1), ("%", 1), ("sao paulo", 0)] {
        browser.enter("#search", typed).await;
        assert_eq!(browser.ask("document.querySelectorAll('tbody tr').length").await, found, "{typed}");
    }
    for path in ["", "/deliveries", "/events", "/webhooks", "/replays", "/replays/new", "/audit"] {
        browser.open(&format!("/console{path}?utm_source=mail&fbclid=1&ref=chat&_hsenc=x&lang=pt")).await;
        assert_eq!(browser.status().await, 200, "{path}");
    }
    for misspelt in ["acount_id", "account", "Status", "staus", "eventType", "sinse"] {
        browser.open(&format!("/console/deliveries?{misspelt}=1")).await;
        browser.see("[role=alert]", misspelt).await;
    }
}

#[tokio::test]
async fn deliveries_are_ticked_and_cancelled_or_replayed_and_a_list_leads_back() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    shop(&node, 101, "Padaria", &receiver).await;
    pause_sending(&node).await;
    let ids = node.publish_many(paid_event(101), 103).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    let cancelled = "webhook_deliveries WHERE reason = 'cancelled'";

    browser.open("/console/deliveries?account_id=101").await;
    let first_row = browser.value("tbody [type=checkbox]").await;
    for step in ["Next page", "Next page", "Previous page", "Previous page"] {
        browser.follow(step).await;
    }
    assert_eq!((browser.value("tbody [type=checkbox]").await, browser.has("[rel=prev]").await), (first_row, false));

    browser.follow("Next page").await;
    browser.follow("Next page").await;
    browser.follow("Replay the ticked").await;
    browser.see("#notice", "Tick one or more").await;
    tick(&browser, &ids[0]).await;
    tick(&browser, &ids[1]).await;
    browser.click("Cancel the ticked").await;
    browser.follow("Cancel the ticked").await;
    browser.see("#notice", "2 deliveries were cancelled").await;
    assert_eq!(node.db.count(&format!("{cancelled} AND id IN ('{}', '{}')", ids[0], ids[1])).await, 2);
    browser.inspect().await;

    // A colleague cancels the third while this page still shows it as pending.
    let event_id = node.delivery(&ids[2]).await["event_id"].clone();
    node.admin().post("/api/admin/cancellations", json!({"event_id": event_id})).await.expect(200);
    for id in &ids[..3] {
        tick(&browser, id).await;
    }
    browser.follow("Replay the ticked").await;
    browser.see("#notice", "2 wait, and will not arrive yet. All sending is paused. 1 was left out").await;
    assert_eq!(node.db.value::<String>(&format!("SELECT id::text FROM {cancelled}")).await, ids[2]);

    browser.open(&format!("/console/deliveries/{}", ids[5])).await;
    browser.click("Cancel the delivery").await;
    browser.follow("Cancel the delivery").await;
    browser.see("main", "Cancelled by an operator").await;
    assert_eq!(
        node.db.count(&format!("audit_log WHERE action = 'delivery.cancel' AND subject = '{}'", ids[5])).await,
        1
    );
}

#[tokio::test]
async fn a_phone_is_shown_the_error_or_the_count() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    shop(&node, 101, "Padaria", &receiver).await;
    pause_sending(&node).await;
    node.publish(101).await;
    let phone = Browser::as_operator(&node, Device::Phone).await;

    phone.open("/console/webhooks/new?account_id=101").await;
    phone.fill("#url", "https://shop.example/pix").await;
    phone.follow("Salvar").await;
    phone.see("#events-error", "Escolha pelo menos um evento").await;
    assert!(is_in_view(&phone, "#events-error").await && phone.ask("scrollY > 0").await == true);

    let overlaps = "((a, b) => a.right > b.left && a.bottom > b.top && b.bottom > a.top)(
        ...['legend', 'button'].map((part) => document.querySelector(`.events:enabled ${part}`).getBoundingClientRect()))";
    assert_eq!(phone.ask(overlaps).await, false);

    phone.open("/console/deliveries").await;
    phone.enter("#account_id", "101").await;
    assert!(is_in_view(&phone, "tbody tr").await);

    phone.open("/console/cancellations/new").await;
    phone.enter("#account_id", "101").await;
    assert!(is_in_view(&phone, "#counted").await && phone.ask("scrollY > 0").await == true);
    phone.inspect().await;
}

#[tokio::test]
async fn an_error_is_beside_its_field_and_a_number_is_read_as_its_writer_means_it() {
    let node = Node::start().await;
    let account_id = node.account().await;
    let phone = Browser::as_operator(&node, Device::Phone).await;
    phone.open(&format!("/console/webhooks/new?account_id={account_id}")).await;
    phone.fill("#url", "https://shop.example/pix").await;
    phone.enter("#event_patterns", "boleto.*").await;
    phone.see("#event_patterns-error", "pix.payout.*").await;

    phone.fill("#event_patterns", "pix.*").await;
    phone.click("OAuth 2 e").await;
    let field = |name: &str| format!("[id='oauth2.{name}']");
    for (name, typed) in [("client_id", "a"), ("client_secret", "b"), ("audience", "https://api.shop.example")] {
        phone.fill(&field(name), typed).await;
    }
    phone.enter(&field("token_url"), "http://auth.shop.example").await;
    phone.see(&field("token_url-error"), "HTTPS").await;

    phone.fill(&field("token_url"), "https://auth.shop.example").await;
    phone.click("Mais opções").await;
    phone.enter("#rate_limit", "1,5").await;
    phone.see("#rate_limit-error", "inteiro").await;
    phone.enter("#rate_limit", "1.000").await;
    let listed = node.admin().get(&format!("/api/admin/accounts/{account_id}/webhooks")).await.expect(200);
    let made = &listed["webhooks"][0];
    assert_eq!((&made["rate_limit"], &made["oauth2"]["audience"]), (&json!(1000), &json!("https://api.shop.example")));
}

#[tokio::test]
async fn an_expired_sign_in_says_so_and_gives_back_what_was_typed() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let account_id = node.account().await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    browser.open(&format!("/console/webhooks/new?account_id={account_id}")).await;
    browser.fill("#url", &receiver.url()).await;
    for choice in ["Allow plain http", "FyPay", "CashInReversal", "More options"] {
        browser.click(choice).await;
    }
    browser.fill("#rate_limit", "7").await;

    node.db.execute("UPDATE sign_ins SET expires_at = now()").await;
    browser.follow("Save").await;
    browser.see("main", "Your sign-in has expired").await;
    browser.fill("#email", OPERATOR).await;
    browser.enter("#password", "not the password").await;
    browser.enter("#password", PASSWORD).await;
    assert_eq!((browser.value("#url").await, node.db.count("webhooks").await), (receiver.url(), 0));
    browser.follow("Save").await;
    let as_typed = "webhooks WHERE dialect = 'fypay' AND events = '{CashInReversal}' AND rate_limit = 7";
    assert_eq!(node.db.count(as_typed).await, 1);
    assert_eq!(browser.ask("sessionStorage.length").await, 0);
}

#[tokio::test]
async fn an_invitation_takes_one_address_its_link_survives_a_switch_of_language_and_a_wide_network_is_questioned() {
    let node = Node::start().await;
    let account_id = node.account().await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    browser.open(&format!("/console/accounts/{account_id}/api-keys/new")).await;
    browser.enter("#allowed_ips", "203.0.113.7/8").await;
    browser
        .see("#allowed_ips-error", "would allow all of 203.0.0.0/8. Did you mean that network, or only 203.0.113.7?")
        .await;
    assert_eq!(node.db.count("api_keys").await, 0);

    browser.open(&format!("/console/accounts/{account_id}/users/new")).await;
    for slip in ["a@shop.example,b@shop.example", "a@shop", "a@@shop.example"] {
        browser.enter("#email", slip).await;
        browser.see("#email-error", "one address").await;
    }
    browser.enter("#email", "a@shop.example").await;
    let link = browser.text("#secret-1").await;

    browser.client.goto(&link).await.unwrap();
    for _ in 0..2 {
        browser.fill("#password", "short").await;
        browser.enter("#again", "short").await;
    }
    browser.follow("Português").await;
    browser.fill("#password", PASSWORD).await;
    browser.enter("#again", PASSWORD).await;
    browser.see("h1", "Entrar").await;
    assert_eq!(node.db.count("users WHERE email = 'a@shop.example' AND password_hash IS NOT NULL").await, 1);
}
