//! What receivers get in each dialect, and the commands that stand in for a receiver and a publisher.

mod bacen;
mod bounds;
#[cfg(feature = "external-tests")]
mod examples;
mod files;
mod fypay;
mod ids;
mod listen;
#[cfg(feature = "external-tests")]
mod outbox;
mod owem;
mod own_types;
mod payloads;
mod privacy;
mod publish;
mod record;
mod rigour;
mod standard;
mod styles;

use serde_json::{Value, json};

use crate::support::*;

fn event(account_id: i64, event_type: &str, payload: Value) -> Value {
    json!({"account_id": account_id, "event_type": event_type, "payload": payload})
}

/// A file of the dialect `acme` with one event, `paid`. `more` goes between its top-level keys and that event's table.
pub fn acme_file(body: &str, more: &str) -> String {
    format!("name = 'acme'\ntimeout = '1h'\nretry_delays = ['1h']\nbody = '''{body}'''\n{more}\n[events.paid]\n")
}

/// Returns what the command printed.
pub async fn add(node: &Node, source: &str) -> String {
    node.db.pixhook(&["dialect", "add", "acme.toml"]).file("acme.toml", source).run().await.success()
}

/// A merchant whose one webhook takes `paid` in the dialect `acme`.
pub async fn acme_shop(node: &Node) -> (Merchant, Receiver) {
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook_with(&receiver.url(), json!({"dialect": "acme", "events": ["paid"]})).await;
    (merchant, receiver)
}

/// Publishes `paid` with these very bytes, and returns its first delivery.
pub async fn publish_paid(node: &Node, merchant: &Merchant, payload: &str) -> String {
    let event = format!(r#"{{"account_id":{},"event_type":"paid","payload":{payload}}}"#, merchant.account_id);
    text(&node.publisher().post_raw("/api/internal/events", event).await.expect(202)["deliveries"][0]["id"])
}

/// Waits until the merchant's feed has this many events.
async fn feed_of(merchant: &Merchant, count: usize) -> Vec<Value> {
    let read = async || {
        let page = merchant.api.get("/api/external/events").await.expect(200);
        page["events"].as_array().filter(|events| events.len() >= count).cloned()
    };
    eventually("the feed", read).await
}

/// Makes or replaces the account's FyPay key.
async fn new_signing_key(node: &Node, account_id: i64) -> String {
    let path = format!("/api/admin/accounts/{account_id}/signing-key");
    text(&node.admin().post(&path, json!({})).await.expect(201)["key"])
}

async fn replay(node: &Node, delivery_id: &str) {
    node.admin().post(&format!("/api/admin/deliveries/{delivery_id}/replay"), json!({})).await.expect(202);
}

/// The seconds from the end of a delivery's last attempt to its next.
fn wait_of(delivery: &Value) -> f64 {
    let time = |value: &Value| text(value).parse::<chrono::DateTime<chrono::Utc>>().unwrap();
    let last = delivery["attempts"].as_array().unwrap().last().unwrap();
    let since_start = time(&delivery["next_attempt_at"]) - time(&last["started_at"]);
    since_start.as_seconds_f64() - last["duration_ms"].as_f64().unwrap() / 1_000.0
}

/// Posts a received request to `url`, with `body` in place of its own.
pub async fn forward(request: &Received, url: &str, body: &str) -> Reply {
    let headers =
        request.headers.iter().filter(|(name, _)| !["host", "content-length"].contains(&&*name.to_lowercase()));
    headers.fold(Api::at(url).post_raw("/hook", body), |call, (name, value)| call.header(name, value)).await
}

fn publish_command(node: &Node, arguments: &[&str]) -> Program {
    pixhook(&["publish"]).args(arguments).env("PIXHOOK_URL", &node.url).env("PIXHOOK_TOKEN", &node.db.tokens.publisher)
}

pub async fn sample_of(node: &Node, event_type: &str) -> Value {
    let listed = node.viewer().get("/api/admin/event-types").await.expect(200);
    listed["event_types"].as_array().unwrap().iter().find(|one| one["name"] == event_type).unwrap()["sample"].clone()
}
