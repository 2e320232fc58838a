//! `X-Key-Case: camelCase`. Handlers know only snake_case, so names are changed on the way in and out.

use axum::body::to_bytes;
use axum::response::Response;
use bytes::Bytes;
use heck::{ToLowerCamelCase, ToSnakeCase};
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, Uri};
use serde_json::value::RawValue;

use crate::api::error::ApiError;
use crate::model::json;

/// This member holds a publisher's own JSON, whose names and bytes are not ours to change.
const PAYLOAD: &str = "body";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyCase {
    Snake,
    Camel,
}

impl KeyCase {
    pub fn asked_in(headers: &HeaderMap) -> Self {
        let camel = headers.get("x-key-case").is_some_and(|case| case.as_bytes().eq_ignore_ascii_case(b"camelCase"));
        if camel { Self::Camel } else { Self::Snake }
    }

    /// Renames the query's values and the body's members. No deeper name of a request has two words.
    pub fn read_request(self, uri: &mut Uri, body: Bytes) -> Result<Bytes, ApiError> {
        if self == Self::Snake {
            return Ok(body);
        }
        let pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(pairs.map(|(name, value)| (name.to_snake_case(), value)));
        *uri = format!("{}?{}", uri.path(), query.finish())
            .parse()
            .map_err(|_| ApiError::bad_request("The query is too long"))?;

        // What is not an object goes on as it is, for the handler to refuse.
        let renamed = str::from_utf8(&body).ok().and_then(in_snake_case);
        Ok(renamed.map_or(body, Bytes::from))
    }

    pub async fn write_reply(self, response: Response) -> Result<Response, ApiError> {
        if self == Self::Snake {
            return Ok(response);
        }
        let (mut parts, body) = response.into_parts();
        parts.headers.remove(CONTENT_LENGTH);
        let body = to_bytes(body, usize::MAX).await.map_err(ApiError::unavailable)?;
        // The reply to a HEAD is empty.
        let renamed = serde_json::from_slice::<&RawValue>(&body).and_then(|json| in_camel_case(json.get()));
        Ok(Response::from_parts(parts, renamed.map_or(body, Bytes::from).into()))
    }
}

fn in_snake_case(object: &str) -> Option<String> {
    let members = json::members(object).ok()?;
    Some(write_object(members.iter().map(|member| (member.name.to_snake_case(), member.value.to_owned()))))
}

fn in_camel_case(text: &str) -> serde_json::Result<String> {
    match text.as_bytes().first() {
        Some(b'{') => {
            let mut members = Vec::new();
            for member in json::members(text)? {
                let value = if member.name == PAYLOAD { member.value.to_owned() } else { in_camel_case(member.value)? };
                members.push((member.name.to_lower_camel_case(), value));
            }
            Ok(write_object(members))
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text)?;
            let items = items.iter().map(|item| in_camel_case(item.get())).collect::<serde_json::Result<Vec<_>>>()?;
            Ok(format!("[{}]", items.join(",")))
        }
        _ => Ok(text.to_owned()),
    }
}

/// Each value is JSON already.
fn write_object(members: impl IntoIterator<Item = (String, String)>) -> String {
    let written: Vec<String> =
        members.into_iter().map(|(name, value)| format!("{}:{value}", serde_json::json!(name))).collect();
    format!("{{{}}}", written.join(","))
}
