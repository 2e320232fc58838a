//! Reading a JSON request's body, and what the APIs answer when that fails.

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};

use super::error::ApiError;
use crate::inbound::{BODY_TIMEOUT, BodyError, BodyReader};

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
