//! The headers that a merchant adds to its webhook's requests.

use http::{HeaderMap, HeaderName, HeaderValue};
use strum::VariantArray;

use super::Dialect;
use crate::model::{CustomHeader, FieldErrors, limits};

const NAME_CHARS: usize = 256;

/// Names that describe the request, its body or its connection.
const RESERVED: &[&str] = &[
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "expect",
    "host",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "trailers",
    "transfer-encoding",
    "upgrade",
    "user-agent",
];

/// The errors are for the field `headers`. They name a header, and never repeat its value.
pub fn check_custom_headers(headers: &[CustomHeader]) -> FieldErrors {
    if headers.len() > limits::CUSTOM_HEADERS {
        return FieldErrors::one("headers", format!("should have at most {} headers", limits::CUSTOM_HEADERS));
    }
    let mut errors = FieldErrors::default();
    for (index, CustomHeader { key, value }) in headers.iter().enumerate() {
        if key.len() > NAME_CHARS || HeaderName::try_from(key).is_err() {
            let rule = format!("1 to {NAME_CHARS} letters, digits or hyphens, such as X-Api-Key");
            errors.add("headers", format!("has an invalid key in header {}: it must be {rule}", index + 1));
            continue;
        }
        if is_reserved(&key.to_ascii_lowercase()) {
            errors.add("headers", format!("can't set {key}, which is reserved"));
        }
        if headers[..index].iter().any(|earlier| earlier.key.eq_ignore_ascii_case(key)) {
            errors.add("headers", format!("can't set {key} twice"));
        }
        if value.chars().count() > limits::HEADER_VALUE_CHARS {
            errors.add("headers", format!("has a value of {key} over {} characters", limits::HEADER_VALUE_CHARS));
        }
        // Receivers do not agree on what other bytes mean.
        if !value.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
            errors.add("headers", format!("has a line break, NUL or other non-printable-ASCII character in {key}"));
        }
    }
    errors
}

fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name) || Dialect::VARIANTS.iter().any(|dialect| dialect.profile().headers.contains(&name))
}

/// Adds headers that have passed [`check_custom_headers`].
pub(super) fn add(custom: &[CustomHeader], headers: &mut HeaderMap) {
    for header in custom {
        if let (Ok(name), Ok(mut value)) =
            (HeaderName::try_from(&header.key), HeaderValue::from_str(header.value.trim()))
        {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
    }
}
