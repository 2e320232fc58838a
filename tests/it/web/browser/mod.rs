//! Headless Chromium, driven as a person would: by the words on the page.
//!
//! It needs `chromedriver` on the `PATH`, and `AXE_CORE_JS` naming axe-core's `axe.min.js`.

mod access;
mod buttons;
mod ease;
mod events;
mod every_page;
mod guide;
mod hand_off;
mod moving;
mod people;
mod reach;
mod single_sign_on;
mod truth;
mod waiting;
mod walks;

use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};

use super::PASSWORD;
use crate::support::*;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    // Chromium then ends with its driver, even when a test fails.
    "--remote-debugging-pipe",
];

const OPERATOR: &str = "ops@example.com";

#[derive(Clone, Copy, PartialEq)]
enum Device {
    /// Light, and in English.
    Desktop,
    /// Dark, and in Portuguese.
    Phone,
}

struct Browser {
    client: Client,
    origin: String,
    driver_url: String,
    driver: Process,
}

impl Drop for Browser {
    /// Kills Chromium with its driver. Left to end by itself, it writes its profile back into the removed folder.
    fn drop(&mut self) {
        let _ = rustix::process::kill_process_group(self.driver.pid(), Signal::KILL);
    }
}

impl Browser {
    async fn start(node: &Node, device: Device) -> Self {
        // Given port 0, it takes one that is free for IPv6, and exits if that is in use for IPv4.
        let (_, port) = crate::outbound::closed_port();
        let mut driver = Program::new("chromedriver").args([&format!("--port={port}")]).env("TZ", "America/Sao_Paulo");
        driver.command.process_group(0);
        let home = driver.directory().to_owned();
        let driver = driver.env("TMPDIR", &home).spawn();
        let port = driver.wait_for_output("started successfully on port ").await;

        let mut flags = FLAGS.to_vec();
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let options = if device == Device::Phone {
            flags.extend(["--accept-lang=pt-BR", "--blink-settings=preferredColorScheme=0"]);
            json!({"args": flags, "mobileEmulation": {"deviceMetrics": {"width": 360, "height": 740}}})
        } else {
            flags.extend(["--accept-lang=en", "--window-size=1280,900"]);
            json!({"args": flags})
        };
        let capabilities = [("goog:chromeOptions", options), ("acceptInsecureCerts", json!(true))];
        let capabilities = capabilities.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let address = format!("http://127.0.0.1:{}", port.trim_end_matches('.'));
        let client =
            ClientBuilder::new(HttpConnector::new()).capabilities(capabilities).connect(&address).await.unwrap();
        Self { client, origin: node.url.clone(), driver_url: address, driver }
    }

    /// Starts one in which a new admin has signed in to the console.
    async fn as_operator(node: &Node, device: Device) -> Self {
        super::add_user(node, OPERATOR, "admin", None).await;
        let browser = Self::start(node, device).await;
        browser.sign_in("/console", OPERATOR).await;
        browser
    }

    /// Makes each request take a round trip of 200 ms.
    async fn slow_down(&self) {
        let session = self.client.session_id().await.unwrap().unwrap();
        let url = format!("{}/session/{session}/chromium/network_conditions", self.driver_url);
        let conditions = json!({"network_conditions": {"latency": 200, "throughput": 10_000_000}});
        assert_eq!(http_client().post(url).json(&conditions).send().await.unwrap().status(), 200);
    }

    async fn has(&self, selector: &str) -> bool {
        self.client.find(Locator::Css(selector)).await.is_ok()
    }

    async fn value(&self, selector: &str) -> String {
        self.client.find(Locator::Css(selector)).await.unwrap().prop("value").await.unwrap().unwrap()
    }

    async fn sign_in(&self, site: &str, email: &str) {
        self.open(site).await;
        self.fill("#email", email).await;
        self.enter("#password", PASSWORD).await;
    }

    async fn open(&self, path: &str) {
        self.client.goto(&format!("{}{path}", self.origin)).await.unwrap();
    }

    async fn ask(&self, expression: &str) -> Value {
        self.client.execute(&format!("return {expression}"), vec![]).await.unwrap()
    }

    /// The present page's HTTP status.
    async fn status(&self) -> Value {
        self.ask("performance.getEntriesByType('navigation')[0].responseStatus").await
    }

    async fn text(&self, selector: &str) -> String {
        self.client.find(Locator::Css(selector)).await.unwrap().text().await.unwrap()
    }

    /// Waits, without reloading, until the element shows the text.
    async fn see(&self, selector: &str, expected: &str) {
        let shown = async || self.client.find(Locator::Css(selector)).await.ok()?.text().await.ok();
        until(&format!("{expected:?} in {selector}"), async || {
            shown().await.is_some_and(|text| text.contains(expected))
        })
        .await;
    }

    async fn fill(&self, selector: &str, text: &str) {
        let field = self.client.find(Locator::Css(selector)).await.unwrap();
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Fills a field, and submits its form from the keyboard.
    async fn enter(&self, selector: &str, text: &str) {
        self.leave(self.fill(selector, &format!("{text}\n"))).await;
    }

    /// Sends keys to whatever has the focus.
    async fn press(&self, keys: &str) {
        self.client.active_element().await.unwrap().send_keys(keys).await.unwrap();
    }

    /// Clicks the last control whose words start so. A live page may replace it just then.
    async fn click(&self, words: &str) {
        let shown = "[not(ancestor::*[@hidden] | ancestor::dialog[not(@open)])]";
        let path =
            format!("(//a | //button | //label | //summary)[starts-with(normalize-space(), '{words}')]{shown}[last()]");
        let click = async || self.client.find(Locator::XPath(&path)).await.ok()?.click().await.ok();
        eventually(&format!("a click on {words:?}"), click).await;
    }

    /// Clicks, and waits for the next page.
    async fn follow(&self, words: &str) {
        self.leave(self.click(words)).await;
    }

    async fn leave(&self, action: impl Future<Output = ()>) {
        self.ask("window.isOld = true").await;
        action.await;
        let is_new = "return !window.isOld && document.readyState === 'complete'";
        until("the next page", async || self.client.execute(is_new, vec![]).await.is_ok_and(|new| new == true)).await;
    }

    /// Fails on a serious fault of accessibility, sideways scrolling, a form that could act twice, or anything that the content policy had to block.
    async fn inspect(&self) {
        let axe = std::env::var("AXE_CORE_JS").expect("AXE_CORE_JS must name axe-core's axe.min.js");
        let script = std::fs::read_to_string(axe).unwrap()
            + ";
            const blocked = new ReportingObserver(() => {}, { types: ['csp-violation'], buffered: true });
            blocked.observe();
            const faults = blocked.takeRecords().map((report) => report.body.effectiveDirective);
            if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.push('too wide');
            if (document.querySelector('#main form[method=post]:not(:has([name=form_id]))')) faults.push('no form id');
            return window.axe.run({ resultTypes: ['violations'], preload: false }).then(({ violations }) => faults.concat(violations
                .filter(({ impact }) => impact === 'serious' || impact === 'critical')
                .map(({ id, nodes }) => `${id}: ${nodes[0].html}`)));";
        let faults = self.client.execute(&script, vec![]).await.unwrap();
        assert_eq!(faults, json!([]), "on {}", self.client.current_url().await.unwrap());
    }
}

/// Makes an account with this id and name, and a webhook to the receiver.
async fn shop(node: &Node, id: i64, name: &str, receiver: &Receiver) -> Webhook {
    node.admin().post("/api/admin/accounts", json!({"id": id, "name": name})).await.expect(201);
    Merchant::of(node, id).await.webhook(&receiver.url()).await
}

async fn change_webhook(node: &Node, account_id: i64, webhook: &Webhook, changes: Value) {
    let path = format!("/api/admin/accounts/{account_id}/webhooks/{}", webhook.id);
    node.admin().patch(&path, changes).await.expect(200);
}

async fn pause_sending(node: &Node) {
    node.db.pixhook(&["pause"]).run().await.success();
}
