//! `X-Key-Case: camelCase`. Handlers know only snake_case, so names are changed on the way in and out.

use axum::body::to_bytes;
use axum::response::Response;
use bytes::Bytes;
use heck::{ToLowerCamelCase, ToSnakeCase};
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, Uri};
use serde_json::value::{RawValue, to_raw_value};

use crate::api::error::ApiError;
use crate::api::json::Members;

/// The member that holds a publisher's own JSON, whose names and bytes are not ours to change.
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
        let renamed = serde_json::from_slice(&body).and_then(|Members::<&RawValue>(members)| {
            serde_json::to_vec(&Members(
                members.into_iter().map(|(name, value)| (name.to_snake_case(), value)).collect(),
            ))
        });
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
        let renamed = serde_json::from_slice(&body).and_then(in_camel_case).map(|json| json.get().to_owned());
        Ok(Response::from_parts(parts, renamed.map_or(body, Bytes::from).into()))
    }
}

fn in_camel_case(json: &RawValue) -> serde_json::Result<Box<RawValue>> {
    let text = json.get();
    match text.as_bytes().first() {
        Some(b'{') => {
            let members = serde_json::from_str::<Members<&RawValue>>(text)?.0.into_iter().map(|(name, value)| {
                Ok((name.to_lower_camel_case(), if name == PAYLOAD { value.to_owned() } else { in_camel_case(value)? }))
            });
            to_raw_value(&Members(members.collect::<serde_json::Result<_>>()?))
        }
        Some(b'[') => {
            let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(in_camel_case);
            to_raw_value(&items.collect::<serde_json::Result<Vec<_>>>()?)
        }
        _ => Ok(json.to_owned()),
    }
}
