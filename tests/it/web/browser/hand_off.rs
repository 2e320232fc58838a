//! Both sites behind the nginx of `docs/console.md`, on a host name each, with a provider's brand.

use super::super::add_user;
use super::*;
use crate::outbound::{Pair, closed_port};

const LOGO: &str =
    r#"<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><rect width="90" height="30"/></svg>"#;

/// Browsers take any name under `localhost` to be this machine.
pub struct Sites {
    pub portal: String,
    pub console: String,
    port: u16,
}

impl Sites {
    pub fn new() -> Self {
        let (_, port) = closed_port();
        Self {
            portal: format!("https://portal.localhost:{port}"),
            console: format!("https://console.localhost:{port}"),
            port,
        }
    }

    pub fn settings(&self) -> Vec<(&str, &str)> {
        vec![
            ("PIXHOOK_PUBLIC_URL", &self.portal),
            ("PIXHOOK_CONSOLE_URL", &self.console),
            ("PIXHOOK_TRUSTED_PROXIES", "127.0.0.1"),
        ]
    }

    pub async fn start_proxy(&self, node: &Node) -> Process {
        let page = include_str!("../../../../docs/console.md");
        let replacements = [
            ("listen 443", format!("listen 127.0.0.1:{}", self.port)),
            (".example.com", ".localhost".to_owned()),
            ("/etc/ssl/", String::new()),
            ("10.0.0.0/8", "127.0.0.0/8".to_owned()),
        ];
        let block = documented_nginx(page, &replacements);
        let http = format!("upstream pixhook {{ server {}; }}\n{block}", node.address);
        let pair = Pair::self_signed("localhost");
        let nginx = Program::nginx(&http).file("webhooks.pem", &pair.chain).file("webhooks.key", &pair.key).spawn();
        until("nginx to listen", async || tokio::net::TcpStream::connect(("127.0.0.1", self.port)).await.is_ok()).await;
        nginx
    }
}

#[tokio::test]
async fn a_dashboard_hands_a_merchant_over_to_the_branded_portal() {
    let logo = tempfile::Builder::new().suffix(".SVG").tempfile().unwrap();
    std::fs::write(&logo, LOGO).unwrap();
    let sites = Sites::new();
    let mut settings = sites.settings();
    settings.push(("PIXHOOK_BRAND_NAME", "Banco <São> Bento"));
    settings.extend([("PIXHOOK_BRAND_COLOR", "#ffcc00"), ("PIXHOOK_BRAND_LOGO_FILE", logo.path().to_str().unwrap())]);
    let node = Node::with(&settings).await;
    let _proxy = sites.start_proxy(&node).await;
    let account_id = node.account().await;
    let hand_off = async || {
        let links = format!("/api/admin/accounts/{account_id}/portal-links");
        text(&node.admin().post(&links, json!({"role": "admin", "name": "Dona da loja"})).await.expect(201)["url"])
    };

    let link = hand_off().await;
    assert!(link.starts_with(&format!("{}/portal/", sites.portal)), "{link}");
    let page = format!("<a href='{link}'>Webhooks</a>");
    let dashboard = Receiver::answering(Answer::with(200, &[("Content-Type", "text/html")], page)).await;
    let mut browser = Browser::start(&node, Device::Desktop).await;
    browser.origin = sites.portal.clone();
    browser.client.goto(&dashboard.url()).await.unwrap();
    browser.follow("Webhooks").await;
    browser.see("main", "No webhooks yet").await;
    assert_eq!(browser.client.get_named_cookie("pixhook_sign_in").await.unwrap().secure(), Some(true));
    let look = "[document.title, document.querySelector('.brand img').naturalWidth,
        getComputedStyle(document.querySelector('.button.primary')).backgroundColor, /pixhook/i.test(document.body.innerText)]";
    assert_eq!(browser.ask(look).await, json!(["Webhooks · Banco <São> Bento", 90, "rgb(255, 204, 0)", false]));
    browser.inspect().await;

    browser.follow("FyPay key").await;
    assert!(!browser.has("[type=password], [href$='/password']").await);
    browser.follow("Make the key").await;
    assert!(browser.has("#secret-1").await);
    assert_eq!(
        node.db
            .count("audit_log WHERE actor = 'Dona da loja' AND actor_kind = 'portal_link' AND action <> 'user.sign_in'")
            .await,
        1
    );
    browser.open("/portal/signing-key").await;
    node.db.execute("UPDATE portal_links SET signed_in_at = now() - interval '5 minutes'").await;
    browser.follow("Rotate the key").await;
    browser.see("main", "within 5 minutes").await;
    assert!(!browser.has("#secret-1").await);

    browser.client.goto(&link).await.unwrap();
    browser.see("main", "It works once").await;
    browser.open("/console").await;
    assert_eq!(browser.status().await, 404);
    browser.open("/").await;
    browser.see("h1", "Webhooks").await;

    // The console keeps its own look, and its links for merchants lead to the other host.
    add_user(&node, OPERATOR, "admin", None).await;
    browser.origin = sites.console.clone();
    browser.sign_in("/", OPERATOR).await;
    assert_eq!(browser.ask("document.title").await, "Overview · pixhook");
    browser.open(&format!("/console/accounts/{account_id}/users/new")).await;
    browser.enter("#email", "dev@shop.example").await;
    let link = browser.text("#secret-1").await;
    assert!(link.starts_with(&format!("{}/portal/join?", sites.portal)), "{link}");
    let by_command = node.db.pixhook(&["user", "reset", OPERATOR, "--json"]).settings(&settings).run().await.json();
    assert!(text(&by_command["link"]).starts_with(&format!("{}/console/join?", sites.console)));

    let phone = Browser::start(&node, Device::Phone).await;
    phone.client.goto(&hand_off().await).await.unwrap();
    phone.see(".brand", "Banco <São> Bento").await;
    assert_eq!(
        phone.ask("getComputedStyle(document.querySelector('.brand img')).backgroundColor").await,
        "rgb(255, 255, 255)"
    );
    phone.inspect().await;

    // A merchant who tries the console is led to the other host.
    add_user(&node, "shop@example.com", "admin", Some(account_id)).await;
    browser.client.delete_all_cookies().await.unwrap();
    browser.sign_in("/console", "shop@example.com").await;
    browser.follow("Go to the portal").await;
    browser.see(".brand", "Banco <São> Bento").await;
}
