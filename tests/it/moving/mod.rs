//! What a provider needs in order to move in from a sender of its own, and back.

mod callbacks;
mod catch_up;
mod cohorts;
mod cut_over;
mod in_step;
mod references;
mod rehearsal;
mod subscriptions;

use serde_json::{Value, json};

use crate::commands::{assert_has, command, json, run};
use crate::dialects::{acme_file, add};
use crate::support::*;

/// Returns the object with these members added or replaced.
fn with(mut object: Value, members: Value) -> Value {
    object.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    object
}

async fn post_event(node: &Node, event: Value) -> Reply {
    node.publisher().post("/api/internal/events", event).await
}

async fn change_webhook(merchant: &Merchant, webhook: &Webhook, changes: Value) {
    merchant.api.patch(&format!("/api/external/webhooks/{}", webhook.id), changes).await.expect(200);
}
