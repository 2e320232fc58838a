//! Roles, invitations, and sign-ins that end or change under an open page.

use super::super::{Tab, add_user, shown_secret};
use super::*;

#[tokio::test]
async fn a_used_invitation_says_so_and_leads_to_the_person_and_the_tokens_that_they_made() {
    let node = Node::start().await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    let own = Tab::signed_in(&node, "/console", OPERATOR).await;
    let link = shown_secret(&own.post("/operators/new", &[("email", "eve@example.com"), ("role", "admin")]).await);
    browser.open("/console/operators").await;
    let join = [("token", link.split_once("token=").unwrap().1), ("password", PASSWORD), ("again", PASSWORD)];
    Tab::open(&node, "/console").post("/join", &join).await.expect(303);
    let eve = Tab::signed_in(&node, "/console", "eve@example.com").await;
    for name in ["back door", "spare key", "ledger"] {
        eve.post("/tokens/new", &[("name", name), ("role", "admin")]).await.expect(200);
    }

    browser.follow("Revoke the link").await;
    browser.see("#notice", "has been used").await;
    browser.inspect().await;
    let removal = browser.client.current_url().await.unwrap();
    browser.open("/console/operators").await;
    browser.follow("Change the role").await;
    browser.client.find(Locator::Css("#role")).await.unwrap().select_by_value("support").await.unwrap();
    browser.click("spare key").await;
    browser.follow("Save").await;
    browser.see("table", "Support").await;
    eve.get("/tokens/new").await.expect(403);

    browser.open(removal.path()).await;
    browser.click("back door").await;
    browser.follow("Remove").await;
    assert!(!eve.is_signed_in().await);
    let left = "SELECT string_agg(name, ',') FROM tokens WHERE created_by = 'eve@example.com' AND revoked_at IS NULL";
    assert_eq!(node.db.value::<String>(left).await, "ledger");
}

#[tokio::test]
async fn a_draft_is_its_authors_and_holds_no_secret() {
    let node = Node::start().await;
    let form = format!("/console/webhooks/new?account_id={}", node.account().await);
    add_user(&node, "other@example.com", "admin", None).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    for (signs_in, description) in [(OPERATOR, "Caixa"), ("other@example.com", "")] {
        browser.open(&form).await;
        browser.click("More options").await;
        browser.click("OAuth 2 and").await;
        browser.fill("#description", "Caixa").await;
        browser.fill("#url", "https://shop.example/?hmac=s3cret").await;
        for field in
            ["#secret", "[name=header_value]", "[name='oauth2.client_secret']", "[name='client_certificate.key']"]
        {
            browser.fill(field, "s3cret").await;
        }
        node.db.execute("DELETE FROM sign_ins").await;
        browser.follow("Save").await;
        browser.see("main", "was not saved").await;
        assert!(!text(&browser.ask("JSON.stringify(sessionStorage)").await).contains("s3cret"));
        browser.fill("#email", signs_in).await;
        browser.enter("#password", PASSWORD).await;
        assert_eq!(
            (browser.value("#description").await.as_str(), browser.value("#secret").await.as_str()),
            (description, "")
        );
        assert_eq!(browser.text("main").await.contains("Type the marked fields again"), signs_in == OPERATOR);
    }
}

#[tokio::test]
async fn someone_who_was_handed_over_is_led_back_and_an_old_tab_exports_nothing() {
    let node = Node::start().await;
    let (first, second) = (node.account().await, node.account().await);
    let link_to = async |account_id: i64| {
        let links = format!("/api/admin/accounts/{account_id}/portal-links");
        text(&node.admin().post(&links, json!({"role": "admin", "name": "Dona"})).await.expect(201)["url"])
    };
    let browser = Browser::start(&node, Device::Desktop).await;
    browser.client.goto(&link_to(first).await).await.unwrap();
    browser.open("/portal/deliveries").await;
    let export = text(&browser.ask("document.querySelector('[href*=export]').href").await);

    let page = format!("<a href='{}'>Webhooks</a>", link_to(second).await);
    let dashboard = Receiver::answering(Answer::with(200, &[("Content-Type", "text/html")], page)).await;
    browser.client.goto(&dashboard.url()).await.unwrap();
    browser.follow("Webhooks").await;
    browser.client.goto(&export).await.unwrap();
    browser.see("main", "another account").await;

    node.db.execute("DELETE FROM portal_links").await;
    browser.open("/portal/deliveries").await;
    let shown = browser.text("main").await;
    assert!(shown.contains("dashboard") && !shown.contains("not saved") && !shown.contains("Password"), "{shown}");
    browser.inspect().await;
    browser.follow(&format!("Go back to {}", dashboard.address)).await;
    browser.see("a", "Webhooks").await;
}

#[tokio::test]
async fn a_merchant_at_the_console_is_sent_to_the_portal() {
    let node = Node::start().await;
    add_user(&node, "shop@example.com", "admin", Some(node.account().await)).await;
    let browser = Browser::start(&node, Device::Desktop).await;
    for _ in 0..6 {
        browser.sign_in("/console", "shop@example.com").await;
        browser.see(".brand", "Portal").await;
    }
    browser.see("main", "You sign in here").await;
    browser.enter("#password", PASSWORD).await;
    browser.see("h1", "Webhooks").await;

    // The portal faces the internet, so it neither confirms an operator's password nor locks the console.
    add_user(&node, OPERATOR, "admin", None).await;
    for _ in 0..5 {
        Tab::open(&node, "/portal").sign_in(OPERATOR, PASSWORD).await.expect(422);
    }
    Tab::signed_in(&node, "/console", OPERATOR).await;
}
