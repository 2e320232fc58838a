//! Reading a request's body, within limits of size and time.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use super::error::ApiError;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const LINGER: Duration = Duration::from_secs(2);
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

/// The body, less any byte-order mark.
pub async fn read(body: Body, limit: usize) -> Result<Bytes, ApiError> {
    read_as_sent(body, limit).await.map(|bytes| without_mark(&bytes))
}

pub async fn read_as_sent(mut body: Body, limit: usize) -> Result<Bytes, ApiError> {
    if body.size_hint().lower() > limit as u64 {
        return Err(refuse_rest(body, limit));
    }
    match tokio::time::timeout(TIME_LIMIT, Limited::new(&mut body, limit).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(refuse_rest(body, limit)),
        Ok(Err(_)) => {
            Err(ApiError::bad_request("The body ended before its declared length, or its chunks are malformed"))
        }
        Err(_) => {
            let detail = format!("The body did not arrive within {} s", TIME_LIMIT.as_secs());
            Err(ApiError::detail(StatusCode::REQUEST_TIMEOUT, detail))
        }
    }
}

/// The rest is read and dropped for a while. Closing on a client that is still sending would hide the refusal from it.
fn refuse_rest(mut body: Body, limit: usize) -> ApiError {
    tokio::spawn(tokio::time::timeout(LINGER, async move { while let Some(Ok(_)) = body.frame().await {} }));
    too_large(limit)
}

pub fn as_text(body: &[u8]) -> Result<&str, ApiError> {
    str::from_utf8(body).map_err(|error| {
        ApiError::bad_request(format!("The body is not valid JSON: it is not UTF-8 at byte {}", error.valid_up_to()))
    })
}

pub fn too_large(limit: usize) -> ApiError {
    ApiError::detail(StatusCode::PAYLOAD_TOO_LARGE, format!("The body is over the limit of {} KiB", limit / 1024))
}

pub fn without_mark(bytes: &Bytes) -> Bytes {
    bytes.slice_ref(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes))
}
