//! Reads as much of an answer as is worth keeping.

use std::time::Duration;

use http::header::{CONTENT_LOCATION, LOCATION, RETRY_AFTER, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::target::with_credentials;
use crate::model::Response;
use crate::model::limits::REPLY_EXCERPT_BYTES;

/// The status has settled the attempt, so a slow body is not worth a slot for long.
const BODY_TIMEOUT: Duration = Duration::from_millis(500);
/// A connection is reused only once its body has been read. Past this size a new one is cheaper.
const DRAIN_BYTES: usize = 64 * 1024;
const HEADER_BYTES: usize = 512;

/// Cannot fail: a body that is cut, endless or late only shortens the excerpt.
pub async fn read(response: http::Response<Incoming>, deadline: Instant) -> Response {
    let mut kept = Response { status: response.status().as_u16(), ..Response::default() };
    if !response.status().is_success() {
        kept.location = response.headers().get(LOCATION).map(|value| without_secrets(&text_of(value)));
        kept.retry_after = response.headers().get(RETRY_AFTER).map(text_of);
        kept.headers = Some(header_lines(response.headers()));
    }
    let mut body = response.into_body();
    if body.is_end_stream() {
        return kept;
    }

    let mut excerpt = Vec::new();
    let drain = async {
        let mut drained = 0;
        while drained <= DRAIN_BYTES
            && let Some(Ok(frame)) = body.frame().await
        {
            let chunk = frame.into_data().unwrap_or_default();
            drained += chunk.len();
            excerpt.extend_from_slice(&chunk[..chunk.len().min(REPLY_EXCERPT_BYTES - excerpt.len())]);
        }
    };
    let _ = timeout_at(deadline.min(Instant::now() + BODY_TIMEOUT), drain).await;
    kept.excerpt = excerpt.into();
    kept
}

fn header_lines(headers: &HeaderMap) -> String {
    let mut lines = String::new();
    for (name, value) in headers.iter().filter(|(name, _)| *name != SET_COOKIE) {
        let mut value = String::from_utf8_lossy(value.as_bytes()).into_owned();
        if name == LOCATION || name == CONTENT_LOCATION {
            value = without_secrets(&value);
        }
        lines += &format!("{name}: {value}\n");
        if lines.len() >= REPLY_EXCERPT_BYTES {
            break;
        }
    }
    lines.truncate(lines.floor_char_boundary(REPLY_EXCERPT_BYTES));
    lines
}

fn text_of(value: &HeaderValue) -> String {
    String::from_utf8_lossy(&value.as_bytes()[..value.len().min(HEADER_BYTES)]).into_owned()
}

/// A redirect often repeats the URL's own query, and the place that it names ends up in logs.
fn without_secrets(location: &str) -> String {
    let place = location.split(['?', '#']).next().unwrap_or_default();
    Url::parse(place).map_or_else(|_| place.to_owned(), |url| with_credentials(&url, "", None).into())
}
