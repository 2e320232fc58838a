//! The console and the portal: over plain HTTP here, and in Chromium under `browser`.

mod access;
mod brand;
#[cfg(feature = "external-tests")]
mod browser;
mod errors;
mod forms;
#[cfg(feature = "external-tests")]
mod guide;
mod history;
mod once;
mod people;
mod recovery;
mod roles;
mod sign_in;
mod sign_on;

use serde_json::json;

use crate::support::*;

const PASSWORD: &str = "correct horse é battery";
const NO_SUCH_ID: &str = "019b57aa-0000-7000-8000-00000000000a";

async fn add_user(node: &Node, email: &str, role: &str, account_id: Option<i64>) {
    let create = node.db.pixhook(&["user", "create", email, "--role", role, "--password-stdin"]);
    create.args(account_id.map(|id| format!("--account={id}"))).stdin(format!("{PASSWORD}\r\n")).run().await.success();
}

/// One site, as a browser with one cookie calls it.
#[derive(Clone)]
struct Tab {
    api: Api,
    origin: String,
    site: &'static str,
    cookie: String,
}

impl Tab {
    fn open(node: &Node, site: &'static str) -> Self {
        Self { api: node.anonymous(), origin: node.url.clone(), site, cookie: "other=1".to_owned() }
    }

    async fn signed_in(node: &Node, site: &'static str, email: &str) -> Self {
        let tab = Self::open(node, site);
        let reply = tab.sign_in(email, PASSWORD).await;
        reply.expect(303);
        tab.with_cookies_of(&reply)
    }

    fn with_cookies_of(self, reply: &Reply) -> Self {
        let set =
            reply.headers.get_all("set-cookie").iter().map(|line| line.to_str().unwrap().split(';').next().unwrap());
        Self { cookie: set.collect::<Vec<_>>().join("; "), ..self }
    }

    fn sign_in(&self, email: &str, password: &str) -> Call {
        self.post("/sign-in", &[("email", email), ("password", password)])
    }

    fn get(&self, path: &str) -> Call {
        self.api.get(&format!("{}{path}", self.site)).header("cookie", &self.cookie)
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> Call {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let call = self.api.post_raw(&format!("{}{path}", self.site), body);
        call.header("content-type", "application/x-www-form-urlencoded")
            .header("cookie", &self.cookie)
            .header("origin", &self.origin)
    }

    /// Opens a bulk action's page, and presses the button that acts. Each filter is a text field of that page.
    async fn count_and_act(&self, path: &str, filters: &[(&str, &str)]) -> Reply {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(filters).finish();
        let page = self.get(&format!("{path}?{query}")).await;
        let (counted, counted_at) = (hidden(&page, "counted"), hidden(&page, "counted_at"));
        self.post(path, &[filters, &[("counted", &counted), ("counted_at", &counted_at)]].concat()).await
    }

    /// Follows a redirect inside the site.
    fn follow(&self, reply: &Reply) -> Call {
        reply.expect(303);
        self.get(reply.header("location").unwrap().strip_prefix(self.site).unwrap())
    }

    async fn is_signed_in(&self) -> bool {
        self.get("/webhooks").await.status == 200
    }
}

/// The status, and each of the texts somewhere in the page.
#[track_caller]
fn expect_page(reply: &Reply, status: u16, texts: &[&str]) {
    reply.expect(status);
    for text in texts {
        assert!(reply.text.contains(text), "{text:?} is not in {}", reply.text);
    }
}

/// The value of a page's first hidden field of this name.
#[track_caller]
fn hidden(page: &Reply, name: &str) -> String {
    let (_, rest) = page.text.split_once(&format!("type=\"hidden\" name=\"{name}\" value=\"")).expect(&page.text);
    rest.split('"').next().unwrap().replace("&#38;", "&")
}

/// What the dialog of a new secret shows last.
fn shown_secret(reply: &Reply) -> String {
    let (_, rest) = reply.text.rsplit_once("<code id=\"secret-").expect(&reply.text);
    rest.split(['>', '<']).nth(1).unwrap().to_owned()
}

/// A node whose deliveries fail at their first refusal.
async fn node_without_retries() -> Node {
    Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await
}

async fn publish_order(node: &Node, account_id: i64, order: &str) -> String {
    let payload = json!({"amount": 300_000, "external_id": order, "end_to_end_id": format!("E{order}")});
    let event = json!({"account_id": account_id, "event_type": "pix.charge.paid", "payload": payload});
    node.publish_event(event).await.remove(0)
}
