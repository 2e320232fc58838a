//! The description at `/openapi.json`, and its viewer at `/docs`.

mod operations;
mod outgoing;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use utoipa::PartialSchema;
use utoipa::openapi::OpenApi;
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::App;
use super::error::{AccessErrorBody, FieldsErrorBody, OtherErrorBody};
use crate::dialect::Dialect;
use crate::model::FieldErrors;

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
    document["webhooks"] = outgoing::requests(&registry);
    document["components"]["schemas"]["Dialect"]["enum"] = registry.dialects().iter().map(Dialect::name).collect();
    Json(document)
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
        {"name": "admin", "description": "For operators. A viewer's token may only read"},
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
    components["responses"] = operations::shared_responses();
    components["parameters"] = operations::shared_parameters();

    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            operations::complete(path, method, operation);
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
