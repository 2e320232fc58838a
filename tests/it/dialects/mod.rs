//! What receivers get in each dialect, and the commands that stand in for a receiver and a publisher.

mod bacen;
#[cfg(feature = "external-tests")]
mod examples;
mod files;
mod fypay;
mod listen;
#[cfg(feature = "external-tests")]
mod outbox;
mod owem;
mod own_types;
mod payloads;
mod publish;
mod standard;
mod styles;

use serde_json::{Value, json};

use crate::support::*;

fn event(account_id: i64, event_type: &str, payload: Value) -> Value {
    json!({"account_id": account_id, "event_type": event_type, "payload": payload})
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
async fn forward(request: &Received, url: &str, body: &str) -> Reply {
    let headers =
        request.headers.iter().filter(|(name, _)| !["host", "content-length"].contains(&&*name.to_lowercase()));
    headers.fold(Api::at(url).post_raw("/hook", body), |call, (name, value)| call.header(name, value)).await
}

fn publish_command(node: &Node, arguments: &[&str]) -> Program {
    pixhook(&["publish"]).args(arguments).env("PIXHOOK_URL", &node.url).env("PIXHOOK_TOKEN", &node.db.tokens.publisher)
}
