//! The description at `/openapi.json`, and its viewer at `/docs`. It adds what all operations of an API have in
//! common, and the requests that pixhook sends, from samples that each dialect writes and signs.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use utoipa::PartialSchema;
use utoipa::openapi::OpenApi;
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::reply::{AccessErrorBody, FieldsErrorBody, OtherErrorBody};
use super::{ADMIN_PREFIX, App, MERCHANT_PREFIX, PIX_PREFIX, admin};
use crate::dialect::{Dialect, EventKind, Registry, SampleRequest, bacen};
use crate::model::{FieldErrors, Permission, Role, limits};

/// The description is still served while the database is silent.
const REGISTRY_TIMEOUT: Duration = Duration::from_secs(1);

pub fn routes(from_handlers: &OpenApi) -> Router<App> {
    // By default the viewer would send our address to a public validator.
    let viewer = SwaggerUi::new("/docs").config(Config::from("/openapi.json").validator_url("none"));
    let fixed = Arc::new(document(from_handlers));
    Router::from(viewer).route("/openapi.json", get(move |State(app): State<App>| with_dialects(app, fixed.clone())))
}

/// Adds what depends on the operator's own dialects and event types.
async fn with_dialects(App { ops, .. }: App, fixed: Arc<Value>) -> Json<Value> {
    let read = tokio::time::timeout(REGISTRY_TIMEOUT, ops.registry()).await;
    let registry = read.ok().and_then(Result::ok).unwrap_or_else(|| ops.registry_cache.last_read());
    let mut document = Value::clone(&fixed);
    document["webhooks"] = outgoing_requests(&registry);
    document["components"]["schemas"]["Dialect"]["enum"] =
        registry.choices(false).into_iter().map(Dialect::name).collect();
    if !registry.offer.includes(bacen::NAME) {
        remove_api_pix(&mut document["components"]);
        remove_api_pix(&mut document["tags"]);
    }
    Json(document)
}

/// Its routes are not served then. This removes their tag and their token, and a webhook's `chave`.
fn remove_api_pix(part: &mut Value) {
    match part {
        Value::Object(members) => {
            members.retain(|name, _| name != "chave" && name != "pix_token");
            members.values_mut().for_each(remove_api_pix);
        }
        Value::Array(items) => {
            items.retain(|item| item != "chave" && item["name"] != "pix");
            items.iter_mut().for_each(remove_api_pix);
        }
        _ => {}
    }
}

/// Handlers describe what is their own. What an API's checks add to all its routes is added here.
fn document(from_handlers: &OpenApi) -> Value {
    let mut document = json!(from_handlers);
    document["info"] = json!({
        "title": "pixhook",
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "version": env!("CARGO_PKG_VERSION"),
        "license": {"name": "MIT", "identifier": "MIT"},
    });
    document["tags"] = json!([
        {"name": "merchant", "description": "An account's own webhooks, deliveries and events"},
        {"name": "pix", "description": "The webhook routes of the Banco Central's API Pix"},
        {"name": "internal", "description": "Publishing events"},
        {"name": "admin", "description": "For operators"},
        {"name": "node", "description": "Health and metrics"},
    ]);

    let components = &mut document["components"];
    components["securitySchemes"] = json!({
        "token": {"type": "http", "scheme": "bearer", "description": "From `pixhook token create`"},
        "api_key": {
            "type": "apiKey", "in": "header", "name": "Authorization",
            "description": "`ApiKey <client_id>:<client_secret>`",
        },
        "pix_token": {"type": "http", "scheme": "bearer", "description": "From `POST /api/pix/oauth/token`"},
        "api_key_as_basic": {"type": "http", "scheme": "basic", "description": "The client id and the client secret"},
    });
    inline_options(&mut components["schemas"]);
    components["schemas"]["FieldErrors"] = json!(FieldErrors::schema());
    components["schemas"]["FieldsRefusal"] = json!(FieldsErrorBody::schema());
    components["schemas"]["AccessRefusal"] = json!(AccessErrorBody::schema());
    components["schemas"]["Refusal"] = json!(OtherErrorBody::schema());
    for schema in components["schemas"].as_object_mut().into_iter().flat_map(|schemas| schemas.values_mut()) {
        flatten_all_of(schema);
    }
    components["responses"] = shared_responses();
    components["parameters"] = shared_parameters();

    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            complete_operation(path, method, operation);
        }
    }
    document
}

/// Lists a webhook's options and credentials among its other properties. That they are a type of their own is no concern of a client.
fn inline_options(schemas: &mut Value) {
    for name in ["WebhookOptions", "OptionChanges", "CredentialChanges"] {
        let Some(options) = schemas.as_object_mut().and_then(|schemas| schemas.remove(name)) else { continue };
        inline(schemas, &json!({"$ref": format!("#/components/schemas/{name}")}), &options["properties"]);
    }
}

/// Takes `reference` out of each `allOf`, and adds `properties` to its last part, which has the type's own fields.
fn inline(schema: &mut Value, reference: &Value, properties: &Value) {
    if let Some(Value::Array(parts)) = schema.get_mut("allOf")
        && parts.contains(reference)
    {
        parts.retain(|part| part != reference);
        let last = parts.len() - 1;
        for (name, property) in properties.as_object().into_iter().flatten() {
            parts[last]["properties"][name] = property.clone();
        }
        if last == 0 {
            unwrap_only_part(schema);
        }
    }
    match schema {
        Value::Object(members) => members.values_mut().for_each(|inner| inline(inner, reference, properties)),
        Value::Array(items) => items.iter_mut().for_each(|inner| inline(inner, reference, properties)),
        _ => {}
    }
}

/// Replaces an `allOf` that has one part with that part, and keeps the keywords that stood beside it.
fn unwrap_only_part(schema: &mut Value) {
    let mut object = schema["allOf"][0].take();
    for (keyword, value) in schema.as_object().into_iter().flatten().filter(|(keyword, _)| *keyword != "allOf") {
        object[keyword] = value.clone();
    }
    *schema = object;
}

/// Client generators drop the fields of an `allOf` inside another, such as a new webhook's secret.
fn flatten_all_of(schema: &mut Value) {
    if let Some(Value::Array(parts)) = schema.get_mut("allOf") {
        let inner_parts = |part: Value| part["allOf"].as_array().cloned().unwrap_or_else(|| vec![part]);
        *parts = parts.drain(..).flat_map(inner_parts).collect();
    }
}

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

fn shared_responses() -> Value {
    REFUSALS.into_iter().map(|(status, name, meaning)| (name, refusal(status, meaning))).collect()
}

fn shared_parameters() -> Value {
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

fn complete_operation(path: &str, method: &str, operation: &mut Value) {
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
    if !open && !merchant {
        add_roles(api, path, method, operation);
    }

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

fn add_roles(api: &str, path: &str, method: &str, operation: &mut Value) {
    let permission = match api {
        "admin" => admin::permission_for(&method.to_uppercase().parse().expect("a route's own method"), path),
        "internal" => Permission::Publish,
        _ => Permission::ReadMetrics,
    };
    let own = operation["description"].as_str().unwrap_or_default();
    operation["description"] = json!(format!("{own}\n\nRoles: {}.", Role::list(permission.roles(), ", ")).trim_start());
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

/// Describes one request for each event of each dialect that merchants may choose.
fn outgoing_requests(registry: &Registry) -> Value {
    let mut requests = Map::new();
    for dialect in registry.choices(false) {
        for kind in dialect.catalogue() {
            if let Ok(sample) = dialect.sample_request(kind, "", None) {
                requests.insert(
                    format!("{dialect} {}", kind.name),
                    json!({"post": outgoing_request(dialect, kind, &sample)}),
                );
            }
        }
    }
    requests.into()
}

fn outgoing_request(dialect: &Dialect, kind: &EventKind, sample: &SampleRequest) -> Value {
    let headers = sample.headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("user-agent"));
    // This description is public, and an operator's file may hold a key among its headers.
    let is_built_in = Dialect::built_in(dialect.name()).is_some();
    let parameters = headers.map(|(name, value)| {
        let mut parameter = json!({"name": name.to_ascii_lowercase(), "in": "header", "schema": {"type": "string"}});
        if is_built_in {
            parameter["example"] = json!(value);
        }
        parameter
    });
    let example: Map<String, Value> = serde_json::from_str(&sample.body).unwrap_or_default();
    let mut responses = json!({"default": {"description": "A failed attempt, retried on the dialect's schedule"}});
    let listed = &dialect.profile.success;
    for status in listed.iter().map(u16::to_string).chain(listed.is_empty().then(|| "2XX".to_owned())) {
        responses[status] = json!({"description": "Delivered"});
    }
    json!({
        "operationId": format!("{dialect}_{}", kind.name.replace('.', "_")),
        "summary": kind.meaning.to_string(),
        "parameters": parameters.collect::<Value>(),
        "requestBody": {
            "required": true,
            "description": "The publisher chooses most members. Verify the signature on the raw bytes",
            "content": {"application/json": {"schema": {"type": "object"}, "example": example}},
        },
        "responses": responses,
    })
}
