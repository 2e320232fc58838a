//! A JSON body as a typed input, or else all that is wrong with it.

use std::fmt;

use axum::extract::{FromRequest, Request};
use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::body;
use super::error::ApiError;
use crate::model::{FieldErrors, Message, limits, message};
use crate::ops::input::params::Params;

/// A request's body. Each of its fields may be absent, so that each can be read on its own.
pub trait Input: DeserializeOwned {
    /// The rules that it breaks, to be reported beside the fields that could not be read.
    fn broken_rules(&self) -> FieldErrors {
        FieldErrors::default()
    }
}

/// No body is the same as `{}`. Unknown members are ignored, as Owem's clients expect.
pub struct JsonBody<T>(pub T);

/// A body of filters, in which nothing may be ignored.
pub struct JsonParams(pub Params);

impl<S: Sync, T: Input> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let bytes = body::read(request.into_body(), limits::OTHER_BODY_BYTES).await?;
        let Members(members) = object(&bytes)?;
        typed(members).map(Self)
    }
}

impl<S: Sync> FromRequest<S> for JsonParams {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        object(&body::read(request.into_body(), limits::OTHER_BODY_BYTES).await?).map(Self)
    }
}

fn object<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, ApiError> {
    let text = if bytes.trim_ascii().is_empty() { "{}" } else { body::as_text(bytes)? };
    serde_json::from_str(text).map_err(|error| match error.is_data() {
        true => ApiError::bad_request("The body must be a JSON object"),
        false => ApiError::bad_request(format!("The body is not valid JSON: {error}")),
    })
}

/// serde stops at its first error, so each member is first tried alone.
fn typed<T: Input>(members: Vec<(String, &RawValue)>) -> Result<T, ApiError> {
    let mut errors = FieldErrors::default();
    let mut readable = Map::new();
    for (name, raw) in members {
        let Ok(value) = serde_json::from_str::<Value>(raw.get()) else {
            errors.add(name, message!("unreadable-json-value"));
            continue;
        };
        match T::deserialize(Value::Object(Map::from_iter([(name.clone(), value.clone())]))) {
            Ok(_) if readable.contains_key(&name) => errors.add(name, message!("given-twice")),
            Ok(_) => drop(readable.insert(name, value)),
            // As if it had been left out.
            Err(_) if value.is_null() => {}
            Err(error) => errors.add(name, in_plain_words(&error.to_string(), &value)),
        }
    }
    let input = T::deserialize(Value::Object(readable)).map_err(|error| ApiError::bad_request(error.to_string()))?;
    if errors.is_empty() {
        return Ok(input);
    }
    for (field, messages) in input.broken_rules().0 {
        errors.0.entry(field).or_insert(messages);
    }
    Err(errors.into())
}

/// serde's own message names Rust's types, and repeats the value, which may be a secret.
fn in_plain_words(message: &str, value: &Value) -> Message {
    let Some((_, expected)) = message.rsplit_once(", expected ") else {
        let missing = message.strip_prefix("missing field ").map(|name| name.trim_matches('`'));
        return missing.map_or(message!("invalid"), |name| message!("item-lacks-member", member = name));
    };
    match expected {
        "a string" if value.is_array() => message!("not-list-of-strings"),
        "a string" | "string or map" => message!("not-string"),
        "a boolean" => message!("not-boolean"),
        "a sequence" => message!("not-list"),
        "i32" => message!("not-whole-number-up-to", max = i32::MAX),
        "i64" => message!("not-whole-number-up-to", max = i64::MAX),
        _ if expected.starts_with("struct ") => message!("not-list-of-objects"),
        _ if expected.starts_with("one of ") => {
            message!("not-one-of", choices = expected["one of ".len()..].replace('`', ""))
        }
        _ => message!("invalid"),
    }
}

/// An object's members in their order, repeats included, with each value as the text that it came as.
pub struct Members<V>(pub Vec<(String, V)>);

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Members<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de, V: Deserialize<'de>> Visitor<'de> for Members<V> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl<V: Serialize> Serialize for Members<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
