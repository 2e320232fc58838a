//! Signing in to the console at a real OpenID provider, `oidc-provider`, from behind a TLS proxy.

use super::super::{Tab, add_user};
use super::hand_off::Sites;
use super::*;
use crate::outbound::spawn_listening;

const SECRET: &str = "hush+hush/ 100%";

/// `claims_in` says whether the address comes in the `id_token` or only from `userinfo`.
async fn start_provider(sites: &Sites, claims_in: &str) -> (Process, String) {
    let modules = std::env::var("NODE_MODULES").expect("NODE_MODULES is set by .ci/env");
    let callback = format!("{}/console/sign-on/callback", sites.console);
    let (server, port) = spawn_listening(|port| {
        let node = Program::new("node").file("server.cjs", include_str!("openid_provider.cjs"));
        node.env("NODE_PATH", modules).args(["server.cjs", &port.to_string(), &callback, claims_in])
    })
    .await;
    (server, format!("http://127.0.0.1:{port}"))
}

async fn start_node(sites: &Sites, issuer: &str, passwords: &str) -> Node {
    let mut settings = sites.settings();
    settings.extend([("PIXHOOK_OIDC_ISSUER", issuer), ("PIXHOOK_OIDC_CLIENT_ID", "console")]);
    settings.extend([("PIXHOOK_OIDC_CLIENT_SECRET", SECRET), ("PIXHOOK_CONSOLE_PASSWORDS", passwords)]);
    Node::with(&settings).await
}

async fn sign_on(browser: &Browser, path: &str, login: &str) {
    browser.open(path).await;
    browser.follow("Use single sign-on").await;
    browser.enter("#login", login).await;
}

#[tokio::test]
async fn only_a_known_operator_with_a_verified_address_gets_in() {
    let sites = Sites::new();
    let (mut provider, issuer) = start_provider(&sites, "userinfo").await;
    let node = start_node(&sites, &issuer, "true").await;
    let _proxy = sites.start_proxy(&node).await;
    add_user(&node, "kate@example.com", "admin", None).await;
    add_user(&node, "unverified@example.com", "admin", None).await;
    add_user(&node, "shop@example.com", "admin", Some(node.account().await)).await;
    let mut browser = Browser::start(&node, Device::Desktop).await;
    browser.origin = sites.console.clone();

    sign_on(&browser, "/console/audit?action=user.sign_in", "nobody").await;
    for (login, refusal) in [
        ("stranger@example.com", "is not an operator here"),
        ("shop@example.com", "is not an operator here"),
        ("\u{212a}ate@example.com", "is not an operator here"),
        ("unverified@example.com", "has not verified"),
        ("nobody", "did not sign you in"),
    ] {
        browser.follow("Use another account").await;
        browser.enter("#login", login).await;
        browser.leave(async { browser.client.refresh().await.unwrap() }).await;
        browser.see("main", refusal).await;
        node.process.wait_for_output(refusal).await;
    }
    browser.inspect().await;
    assert_eq!(node.db.count("sign_ins").await, 0);

    browser.follow("Use another account").await;
    browser.enter("#login", "Kate@Example.com").await;
    browser.see("table", "kate@example.com").await;
    assert_eq!(browser.client.get_named_cookie("pixhook_sign_in").await.unwrap().secure(), Some(true));

    browser.open("/console/sign-on/callback?code=another&state=another").await;
    browser.see("main", "did not begin in this browser").await;

    provider.end(Signal::KILL).await;
    browser.client.delete_all_cookies().await.unwrap();
    browser.open("/console").await;
    browser.inspect().await;
    browser.follow("Use single sign-on").await;
    browser.see("main", "Single sign-on failed").await;
    node.process.wait_for_output("cannot read the provider's configuration").await;
    browser.sign_in("/console", "kate@example.com").await;
    browser.see("h1", "Overview").await;
    assert!(!node.logs().contains("hush"));
}

#[tokio::test]
async fn with_passwords_off_nothing_else_opens_the_console() {
    let sites = Sites::new();
    let (_provider, issuer) = start_provider(&sites, "id_token").await;
    let node = start_node(&sites, &issuer, "false").await;
    let _proxy = sites.start_proxy(&node).await;
    let account_id = node.account().await;
    add_user(&node, OPERATOR, "admin", None).await;
    add_user(&node, "shop@example.com", "admin", Some(account_id)).await;

    Tab::open(&node, "/console").sign_in(OPERATOR, PASSWORD).await.expect(403);
    Tab::open(&node.db.node(&[]).await, "/console").sign_in(OPERATOR, PASSWORD).await.expect(403);
    assert!(node.db.pixhook(&["user", "reset", OPERATOR]).run().await.stderr.contains("single sign-on"));
    node.db.execute("UPDATE users SET link_hash = NULL").await;
    let with_passwords = node.db.node(&[("PIXHOOK_CONSOLE_PASSWORDS", "true")]).await;
    let earlier = Tab::signed_in(&with_passwords, "/console", OPERATOR).await;
    assert!(!Tab { api: node.anonymous(), ..earlier }.is_signed_in().await);
    assert!(Tab::signed_in(&node, "/portal", "shop@example.com").await.is_signed_in().await);

    let mut browser = Browser::start(&node, Device::Desktop).await;
    browser.origin = sites.console.clone();
    browser.open("/console").await;
    assert!(!browser.has("[type=password]").await);
    sign_on(&browser, "/console/operators/new", OPERATOR).await;
    browser.enter("#email", "new@example.com").await;
    browser.see("table", "new@example.com").await;
    assert_eq!(node.db.count("users WHERE link_hash IS NOT NULL").await, 0);
    browser.open(&format!("/console/signing-key?account_id={account_id}")).await;
    browser.follow("Make the key").await;
    assert!(browser.has("#secret-1").await);
}
