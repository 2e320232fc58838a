//! The requests that pixhook sends, described from samples that each dialect writes and signs.

use serde_json::{Map, Value, json};
use strum::VariantArray;
use uuid::Uuid;

use crate::dialect::{self, Dialect, EventKind, Signing};
use crate::model::{Event, WebhookSecrets};

const SAMPLE_ID: Uuid = uuid::uuid!("019ca952-3800-7000-8000-5f3a9c1e7b42");
const SAMPLE_ACCOUNT: i64 = 10_014;
/// This secret has the form that every dialect takes.
const SAMPLE_SECRET: &str = "whsec_ZXhhbXBsZS1leGFtcGxlLWV4YW1wbGUt";

/// Describes one request for each event of each dialect.
pub fn requests() -> Value {
    let of_dialect = |&dialect: &Dialect| {
        dialect
            .catalogue()
            .iter()
            .map(move |kind| (format!("{dialect} {}", kind.name), json!({"post": request(dialect, kind)})))
    };
    Dialect::VARIANTS.iter().flat_map(of_dialect).collect()
}

fn request(dialect: Dialect, kind: &EventKind) -> Value {
    let test = dialect::test_event(SAMPLE_ID, SAMPLE_ACCOUNT);
    let event = match dialect::sample(kind.name).filter(|_| kind.name != test.event_type) {
        Some(payload) => Event { event_type: kind.name.to_owned(), payload: payload.into(), ..test },
        None => test,
    };
    let body = dialect.body(&event);
    let secrets = WebhookSecrets { secret: Some(SAMPLE_SECRET.to_owned()), ..WebhookSecrets::default() };
    let headers = dialect.sign(&Signing {
        delivery_id: SAMPLE_ID,
        event_type: kind.name,
        body: &body,
        now: event.accepted_at(),
        secrets: &secrets,
        account_key: Some(SAMPLE_SECRET),
    });
    let parameters =
        headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("user-agent")).map(|(name, value)| {
            let name = name.to_ascii_lowercase();
            json!({"name": name, "in": "header", "schema": {"type": "string"}, "example": value.to_str().ok()})
        });
    let example: Map<String, Value> = serde_json::from_slice(&body).unwrap_or_default();
    json!({
        "operationId": format!("{dialect}_{}", kind.name.replace('.', "_")),
        "summary": kind.meaning.to_string(),
        "parameters": parameters.collect::<Value>(),
        "requestBody": {
            "required": true,
            "description": "The publisher chooses most members. Verify the signature on the raw bytes",
            "content": {"application/json": {"schema": {"type": "object"}, "example": example}},
        },
        "responses": {
            "2XX": {"description": "Delivered"},
            "default": {"description": "A failed attempt, retried on the dialect's schedule"},
        },
    })
}
