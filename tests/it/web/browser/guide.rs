//! The portal's integration guide.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::super::add_user;
use super::*;

struct Example {
    head: String,
    body: String,
    secret: String,
}

impl Example {
    async fn of(browser: &Browser, dialect: &str) -> Self {
        browser.open(&format!("/portal/guide?dialect={dialect}")).await;
        let exact = async |id| text(&browser.ask(&format!("document.getElementById('{id}').textContent")).await);
        Self {
            head: exact("example-head").await,
            body: exact("example-body").await,
            secret: exact("example-secret").await,
        }
    }

    fn header(&self, name: &str) -> &str {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).expect(&self.head)
    }
}

#[tokio::test]
async fn the_guide_is_the_dialects_own_and_its_examples_verify_by_its_formulas() {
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

    let owem = Example::of(&browser, "owem").await;
    browser.see("main", r#"message: X-Owem-Timestamp + "." + body"#).await;
    let digest = hmac_sha256(owem.secret.as_bytes(), &format!("{}.{}", owem.header("X-Owem-Timestamp"), owem.body));
    assert_eq!(owem.header("X-Owem-Signature"), format!("sha256={}", hex::encode(digest)));

    let fypay = Example::of(&browser, "fypay").await;
    assert_eq!(fypay.header("X-Avista-Signature"), hex::encode(hmac_sha256(fypay.secret.as_bytes(), &fypay.body)));

    let standard = Example::of(&browser, "standard").await;
    let key = BASE64_STANDARD.decode(standard.secret.strip_prefix("whsec_").unwrap()).unwrap();
    let message = [standard.header("webhook-id"), standard.header("webhook-timestamp"), &standard.body].join(".");
    let digest = hmac_sha256(&key, &message);
    assert_eq!(standard.header("webhook-signature"), format!("v1,{}", BASE64_STANDARD.encode(digest)));

    assert!(Example::of(&browser, "stripe-style").await.header("Stripe-Signature").starts_with("t="));
    browser.see("main", "hmac_sha256(secret)").await;
    browser.open("/portal/guide?dialect=bacen").await;
    assert_eq!(browser.status().await, 404);

    let phone = Browser::start(&node, Device::Phone).await;
    phone.sign_in("/portal/guide?dialect=standard", "dev@shop.example").await;
    phone.see("main", "Uma repetição tem o mesmo cabeçalho webhook-id").await;
    phone.inspect().await;
}
