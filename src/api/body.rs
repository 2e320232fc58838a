//! Reading a JSON request's body as a typed input, and what the APIs answer when that fails.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, Request};
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{Extensions, HeaderMap, StatusCode};

use super::reply::ApiError;
use crate::inbound::{BODY_TIMEOUT, BodyError, BodyReader};
use crate::model::json::{self, Member};
use crate::model::limits;
use crate::ops::input::params::{Input, Params};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A request with no body needs no media type.
pub fn require_json(headers: &HeaderMap, body: &Body) -> Result<(), ApiError> {
    let declared = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let media_type = declared.split(';').next().unwrap_or_default().trim();
    if body.is_end_stream() || media_type.eq_ignore_ascii_case("application/json") {
        return Ok(());
    }
    Err(ApiError::detail(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Send the body with Content-Type: application/json"))
}

/// Returns the body without any byte-order mark.
pub async fn read(body: Body, limit: usize) -> Result<Bytes, ApiError> {
    read_as_sent(body, limit).await.map(|bytes| strip_bom(&bytes))
}

pub async fn read_as_sent(body: Body, limit: usize) -> Result<Bytes, ApiError> {
    Ok(BodyReader::new(body, limit).read_to_end().await?)
}

impl From<BodyError> for ApiError {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge { limit } => too_large(limit),
            BodyError::Malformed => {
                Self::bad_request("The body ended before its declared length, or its chunks are malformed")
            }
            BodyError::TooSlow => {
                let detail = format!("The body did not arrive within {} s", BODY_TIMEOUT.as_secs());
                Self::detail(StatusCode::REQUEST_TIMEOUT, detail)
            }
        }
    }
}

pub fn as_text(body: &[u8]) -> Result<&str, ApiError> {
    str::from_utf8(body).map_err(|error| {
        ApiError::bad_request(format!("The body is not valid JSON: it is not UTF-8 at byte {}", error.valid_up_to()))
    })
}

pub fn too_large(limit: usize) -> ApiError {
    ApiError::detail(StatusCode::PAYLOAD_TOO_LARGE, format!("The body is over the limit of {} KiB", limit / 1024))
}

pub fn strip_bom(bytes: &Bytes) -> Bytes {
    bytes.slice_ref(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes))
}

/// No body is the same as `{}`.
pub struct JsonBody<T>(pub T);

/// The same body, for an operation that reads it itself.
pub struct JsonFields(pub Params);

impl<S: Sync, T: Input> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        Ok(Self(JsonFields::from_request(request, &()).await?.0.into_input()?))
    }
}

impl<S: Sync> FromRequest<S> for JsonFields {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        json_fields(&take(request).await?).map(Self)
    }
}

pub async fn take(request: Request) -> Result<Bytes, ApiError> {
    Taken::note(request.extensions(), |taken| &taken.body);
    read(request.into_body(), limits::OTHER_BODY_BYTES).await
}

pub fn json_fields(bytes: &[u8]) -> Result<Params, ApiError> {
    Ok(Params::from_json_body(&members(bytes)?))
}

pub fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, ApiError> {
    if bytes.trim_ascii().is_empty() {
        return Ok(Vec::new());
    }
    let text = as_text(bytes)?;
    json::members(text).map_err(|error| {
        if error.is_data() && !text.trim_start().starts_with('{') {
            ApiError::bad_request("The body must be a JSON object")
        } else {
            ApiError::bad_request(format!("The body is not valid JSON: {error}"))
        }
    })
}

/// Which parts of a request its handler has read. What a handler has no use for is refused, and not passed over.
#[derive(Default)]
pub struct Taken {
    pub query: AtomicBool,
    pub body: AtomicBool,
}

impl Taken {
    pub fn note(extensions: &Extensions, part: fn(&Self) -> &AtomicBool) {
        if let Some(taken) = extensions.get::<Arc<Self>>() {
            part(taken).store(true, Relaxed);
        }
    }
}
