//! The merchant and admin APIs: their checks, accounts, keys and webhooks.

mod admin;
mod idempotency;
mod input;
mod merchant_checks;
mod openapi;
mod options;
mod secrets;
mod webhooks;

use serde_json::{Value, json};

use crate::support::Reply;

const WEBHOOKS: &str = "/api/external/webhooks";

/// Registering a URL does not contact it.
fn new_webhook() -> Value {
    json!({"url": "https://shop.example/pix", "events": ["pix.charge.paid"]})
}

fn new_webhook_with(fields: Value) -> Value {
    let mut body = new_webhook();
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    body
}

/// The message of a 401 or a 403.
#[track_caller]
fn denial(reply: Reply, status: u16) -> String {
    let body = reply.expect(status);
    assert_eq!(body, json!({"error": {"status": status, "message": body["error"]["message"]}}));
    crate::support::text(&body["error"]["message"])
}

#[track_caller]
fn detail(reply: Reply, status: u16) -> String {
    let body = reply.expect(status);
    assert_eq!(body, json!({"worked": false, "detail": body["detail"]}));
    crate::support::text(&body["detail"])
}

#[track_caller]
fn wrong_fields(reply: Reply) -> Vec<String> {
    let body = reply.expect(400);
    let Some(errors) = body["errors"].as_object() else { panic!("no field errors in {body}") };
    errors.keys().cloned().collect()
}
