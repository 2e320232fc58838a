//! The life of a delivery, from publishing to its last state.

mod expiry;
mod isolation;
mod large;
mod model;
mod order;
mod pace;
mod polling;
mod publishing;
mod retries;
mod webhook_changes;

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::*;

async fn assert_each_arrives_once(db: &Database, receiver: &Receiver, ids: &[String]) {
    receiver.wait_for(ids.len()).await;
    db.wait_for_count("delivery_queue", 0).await;
    let requests = receiver.requests();
    let arrived: HashSet<&str> = requests.iter().map(Received::delivery_id).collect();
    assert_eq!(arrived, ids.iter().map(String::as_str).collect());
    assert_eq!(requests.len(), ids.len(), "some arrived twice");
}

async fn change(merchant: &Merchant, webhook: &Webhook, fields: Value) {
    merchant.api.patch(&format!("/api/external/webhooks/{}", webhook.id), fields).await.expect(200);
}

async fn replay(node: &Node, id: &str) -> Reply {
    node.admin().post(&format!("/api/admin/deliveries/{id}/replay"), json!({})).await
}
