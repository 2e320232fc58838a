//! Each page, filled with markup wherever a user can write.

use super::super::{add_user, node_without_retries, publish_order};
use super::*;

/// It would break out of an element, an attribute or a title. It has no space, so it fits an email address and a URL.
const MARKUP: &str = "'\"></title></pre><x-made/autofocus/tabindex=1/onfocus=alert(1)>&lt;";

#[tokio::test]
async fn markup_stays_text_and_every_page_is_accessible() {
    let node = node_without_retries().await;
    let (admin, receiver) =
        (node.admin(), Receiver::answering(Answer::with(302, &[("Location", MARKUP)], MARKUP)).await);
    admin.post("/api/admin/accounts", json!({"id": 7, "name": MARKUP})).await.expect(201);
    admin
        .post("/api/admin/accounts/7/api-keys", json!({"allowed_ips": ["::1"], "description": MARKUP}))
        .await
        .expect(201);
    let fields = json!({"description": MARKUP, "headers": [{"key": "X-'&", "value": MARKUP}]});
    let url = format!("{}?{MARKUP}", receiver.url());
    let webhook = Merchant::of(&node, 7).await.webhook_with(&url, fields).await.id;
    let delivery = publish_order(&node, 7, MARKUP).await;
    let event = text(&node.wait_for_status(&delivery, "failed").await["event_id"]);
    let replay =
        admin.post("/api/admin/replays", json!({"external_id": MARKUP, "status": "expired"})).await.expect(202);
    node.db.pixhook(&["token", "create", "--role", "viewer", "--name", MARKUP]).run().await.success();
    admin.post("/api/admin/event-types", json!({"name": "boleto.paid", "description": MARKUP})).await.expect(201);
    let (operator, merchant) = (format!("{MARKUP}@example.com"), format!("{MARKUP}@shop.example"));
    add_user(&node, "a@example.com", "admin", None).await;
    add_user(&node, "a@shop.example", "admin", Some(7)).await;
    // Release 1.0.0 took such addresses.
    node.db.execute(&format!("UPDATE users SET email = $${MARKUP}$$ || substr(email, 2)")).await;
    admin.post("/api/admin/cancellations", json!({"external_id": MARKUP})).await.expect(200);
    let cancellation: String =
        node.db.value("SELECT id::text FROM jobs WHERE kind IN ('cancellation', 'retraction')").await;
    let link = node.db.pixhook(&["user", "reset", &merchant, "--json"]).run().await.json();
    let typed: String = form_urlencoded::byte_serialize(MARKUP.as_bytes()).collect();
    node.db.wait_for_count("webhook_health", 1).await;

    let shared = [
        format!("/deliveries?external_id={typed}"),
        format!("/deliveries/{delivery}"),
        format!("/events?external_id={typed}"),
        format!("/events?transaction_id={typed}"),
        format!("/events/{event}"),
        format!("/search?q={typed}"),
        format!("/replays/new?external_id={typed}&event_type={typed}"),
        "/webhooks".to_owned(),
        format!("/webhooks/{webhook}"),
        format!("/webhooks/{webhook}/edit"),
    ];
    let with_markup = [
        String::new(),
        "/replays".to_owned(),
        format!("/replays/{}", text(&replay["id"])),
        format!("/cancellations/{cancellation}"),
        format!("/cancellations/new?external_id={typed}"),
        format!("/deliveries?{typed}=1"),
        "/accounts".to_owned(),
        "/accounts/7".to_owned(),
        "/accounts/7/edit".to_owned(),
        "/accounts/7/api-keys/new".to_owned(),
        "/accounts/7/users/new".to_owned(),
        "/signing-key?account_id=7".to_owned(),
        "/operators".to_owned(),
        "/tokens".to_owned(),
        "/dialects".to_owned(),
        "/audit".to_owned(),
    ];

    let desktop = Browser::start(&node, Device::Desktop).await;
    desktop.open(&format!("/console/sign-in?email={typed}&next={typed}")).await;
    expect_text(&desktop).await;
    desktop.sign_in("/console", &operator).await;
    for path in shared.iter().chain(&with_markup) {
        desktop.open(&format!("/console{path}")).await;
        expect_text(&desktop).await;
    }
    for (path, status) in [("/accounts/new", 200), ("/tokens/new", 200), ("/password", 200), ("/nothing", 404)] {
        desktop.open(&format!("/console{path}")).await;
        assert_eq!(desktop.status().await, status);
        desktop.inspect().await;
    }

    let phone = Browser::start(&node, Device::Phone).await;
    phone.open(&format!("/portal/join?{}", text(&link["link"]).split_once('?').unwrap().1)).await;
    let traits = "[document.documentElement.lang, matchMedia('(prefers-color-scheme: dark)').matches, innerWidth]";
    assert_eq!(phone.ask(traits).await, json!(["pt-BR", true, 360]));
    expect_text(&phone).await;
    phone.sign_in("/portal", &merchant).await;
    phone.sign_in("/console", &operator).await;
    let in_portal = shared.iter().map(|path| format!("/portal{path}"));
    for path in in_portal.chain(["/console", "/console/accounts/7"].map(str::to_owned)) {
        phone.open(&path).await;
        expect_text(&phone).await;
    }
}

/// The markup is on the page for the reader to see, and made no element or attribute.
async fn expect_text(browser: &Browser) {
    let page = browser.client.current_url().await.unwrap();
    assert_eq!(browser.ask("document.querySelectorAll('x-made, [onfocus]').length").await, 0, "on {page}");
    let shown = "document.querySelector('main').innerText + [...document.querySelectorAll('main input')].map((field) => field.value)";
    assert!(text(&browser.ask(shown).await).contains(MARKUP), "on {page}");
    browser.inspect().await;
}
