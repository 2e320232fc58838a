//! The requests that pixhook sends, described from samples that each dialect writes and signs.

use serde_json::{Map, Value, json};

use crate::dialect::{Dialect, EventKind, Registry, SampleRequest};

/// Describes one request for each event of each dialect that merchants may choose.
pub fn requests(registry: &Registry) -> Value {
    let mut requests = Map::new();
    for dialect in registry.choices(false) {
        for kind in dialect.catalogue() {
            if let Ok(sample) = dialect.sample_request(kind) {
                requests.insert(format!("{dialect} {}", kind.name), json!({"post": request(dialect, kind, &sample)}));
            }
        }
    }
    requests.into()
}

fn request(dialect: &Dialect, kind: &EventKind, sample: &SampleRequest) -> Value {
    let headers = sample.signed.headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("user-agent"));
    // This description is public, and an operator's file may hold a key among its headers.
    let is_built_in = Dialect::built_in(dialect.name()).is_some();
    let parameters = headers.map(|(name, value)| {
        let mut parameter = json!({"name": name.to_ascii_lowercase(), "in": "header", "schema": {"type": "string"}});
        if is_built_in {
            parameter["example"] = json!(value.to_str().ok());
        }
        parameter
    });
    let example: Map<String, Value> = serde_json::from_slice(&sample.body).unwrap_or_default();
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
