//! What every operation of an API has in common: credentials, headers, ids and refusals.

use serde_json::{Value, json};

use crate::api::{ADMIN_PREFIX, MERCHANT_PREFIX, PIX_PREFIX};
use crate::model::limits;

/// This lists each status, with its name among the shared responses and its meaning.
const REFUSALS: [(&str, &str, &str); 9] = [
    ("400", "BadRequest", "A field is wrong, or the request cannot be read"),
    ("401", "Unauthorized", "The credentials or the `hmac` header are missing or wrong"),
    ("403", "Forbidden", "These credentials may not do this, or not from this address"),
    ("404", "NotFound", "There is no such thing, or it is another account's"),
    ("408", "RequestTimeout", "The body did not arrive in time"),
    ("413", "TooLarge", "The body is over its limit"),
    ("415", "NotJson", "The body is not `application/json`"),
    ("429", "TooManyRequests", "Too many requests from this address, or too many at once for this account"),
    ("503", "Unavailable", "The database cannot be used just now. A change may or may not have been made"),
];

pub fn shared_responses() -> Value {
    REFUSALS.into_iter().map(|(status, name, meaning)| (name, refusal(status, meaning))).collect()
}

pub fn shared_parameters() -> Value {
    json!({
        "AccountId": {"name": "account_id", "in": "path", "required": true, "schema": {"type": "integer", "format": "int64"}},
        "Id": {"name": "id", "in": "path", "required": true, "schema": {"type": "string", "format": "uuid"}},
        "Hmac": {
            "name": "hmac", "in": "header", "required": true, "schema": {"type": "string"},
            "description": "Hex HMAC-SHA512 of the body, keyed with the client secret",
        },
        "IdempotencyKey": {
            "name": "Idempotency-Key", "in": "header",
            "schema": {"type": "string", "maxLength": limits::IDEMPOTENCY_KEY_CHARS},
            "description": "For 24 hours, a request to this path with this key gets the first 2xx reply again, \
                with `X-Idempotent-Replay: true`. The admin API answers 409 if the body differs",
        },
        "EventKey": {
            "name": "Idempotency-Key", "in": "header",
            "schema": {"type": "string", "maxLength": limits::IDEMPOTENCY_KEY_CHARS},
            "description": "The event's `idempotency_key`. In a batch, an event that has none gets this, `/` and its place from 1",
        },
    })
}

pub fn complete(path: &str, method: &str, operation: &mut Value) {
    if let Some(rest) = path.strip_prefix(PIX_PREFIX) {
        return complete_pix(rest, method, operation);
    }
    let api = match path {
        _ if path.starts_with(MERCHANT_PREFIX) => "merchant",
        _ if path.starts_with(ADMIN_PREFIX) => "admin",
        _ if path.starts_with("/api/") => "internal",
        _ => "node",
    };
    let merchant = api == "merchant";
    let open = api == "node" && path != "/metrics";
    operation["tags"] = json!([api]);
    // One handler may serve two APIs.
    operation["operationId"] = json!(format!("{api}_{}", operation["operationId"].as_str().unwrap_or_default()));
    operation["security"] = if open {
        json!([])
    } else if merchant {
        json!([{"api_key": []}, {"api_key_as_basic": []}])
    } else {
        json!([{"token": []}])
    };

    let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
    let describes_id = parameters.iter().any(|parameter| parameter["name"] == "id");
    let takes_input = method != "get" && method != "delete";
    let shared = [
        ("AccountId", path.contains("{account_id}")),
        ("Id", path.contains("{id}") && !describes_id),
        ("Hmac", merchant && takes_input),
        ("IdempotencyKey", (merchant || api == "admin") && method == "post"),
        ("EventKey", api == "internal" && method == "post"),
    ];
    for (name, applies) in shared {
        if applies {
            parameters.push(reference("parameters", name));
        }
    }
    operation["parameters"] = parameters.into();

    let applies = |status| match status {
        "400" => api != "node",
        "404" => path.contains('{'),
        "408" | "413" | "415" => takes_input,
        "429" => merchant,
        _ => !open,
    };
    let Some(responses) = operation["responses"].as_object_mut() else { return };
    for (status, response) in responses.iter_mut() {
        if !status.starts_with('2') && response.get("content").is_none() {
            *response = refusal(status, response["description"].as_str().unwrap_or_default());
        }
    }
    if api == "admin" && method == "post" {
        responses
            .entry("409")
            .or_insert_with(|| refusal("409", "This `Idempotency-Key` came before with another body"));
    }
    for (status, name, _) in REFUSALS.into_iter().filter(|(status, ..)| applies(*status)) {
        responses.entry(status).or_insert_with(|| reference("responses", name));
    }
}

/// The API Pix has credentials and refusals of its own.
fn complete_pix(path: &str, method: &str, operation: &mut Value) {
    let words: Vec<&str> = path.split(['/', '{', '}']).filter(|word| !matches!(*word, "" | "v2")).collect();
    operation["tags"] = json!(["pix"]);
    operation["operationId"] = json!(format!("pix_{method}_{}", words.join("_")));
    let gives_token = path.starts_with("/oauth");
    operation["security"] =
        if gives_token { json!([{}, {"api_key_as_basic": []}]) } else { json!([{"pix_token": []}]) };
    if path.contains("{chave}") {
        let schema = json!({"type": "string", "maxLength": 77});
        operation["parameters"] = json!([{"name": "chave", "in": "path", "required": true, "schema": schema}]);
    }
}

fn refusal(status: &str, description: &str) -> Value {
    let schema = match status {
        "400" => json!({"oneOf": [reference("schemas", "FieldsRefusal"), reference("schemas", "Refusal")]}),
        "401" | "403" => reference("schemas", "AccessRefusal"),
        _ => reference("schemas", "Refusal"),
    };
    let mut response = json!({"description": description, "content": {"application/json": {"schema": schema}}});
    if matches!(status, "429" | "503") {
        response["headers"] = json!({"Retry-After": {"description": "Seconds to wait", "schema": {"type": "integer"}}});
    }
    response
}

fn reference(kind: &str, name: &str) -> Value {
    json!({"$ref": format!("#/components/{kind}/{name}")})
}
