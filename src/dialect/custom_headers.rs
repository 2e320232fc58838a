//! The headers that a merchant adds to its webhook's requests.

use http::HeaderName;

use super::{BUILT_IN, Dialect};
use crate::model::{CustomHeader, FieldErrors, limits, message};

const NAME_CHARS: usize = 256;

/// These describe the body or the connection, so only the HTTP client may set them.
const FOR_THE_CLIENT: &[&str] = &[
    "connection",
    "content-encoding",
    "content-length",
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
];
/// A dialect may set these, and a merchant may not.
const FOR_THE_DIALECT: &[&str] = &["content-type", "user-agent"];

impl Dialect {
    /// The errors are for the field `headers`. They name a header, and never repeat its value.
    pub fn check_custom_headers(&self, headers: &[CustomHeader]) -> FieldErrors {
        if headers.len() > limits::CUSTOM_HEADERS {
            return FieldErrors::one("headers", message!("too-many-headers", max = limits::CUSTOM_HEADERS));
        }
        let mut errors = FieldErrors::default();
        for (index, CustomHeader { key, value }) in headers.iter().enumerate() {
            if key.len() > NAME_CHARS || HeaderName::try_from(key).is_err() {
                errors.add("headers", message!("header-bad-key", number = index + 1, max = NAME_CHARS));
                continue;
            }
            if self.reserves(key) {
                errors.add("headers", message!("header-reserved", key));
            }
            if headers[..index].iter().any(|earlier| earlier.key.eq_ignore_ascii_case(key)) {
                errors.add("headers", message!("header-twice", key));
            }
            if value.trim().is_empty() {
                errors.add("headers", message!("header-empty", key));
            }
            if value.trim() == "***" {
                errors.add("headers", message!("header-masked", key));
            }
            if value.chars().count() > limits::HEADER_VALUE_CHARS {
                errors.add("headers", message!("header-too-long", key, max = limits::HEADER_VALUE_CHARS));
            }
            // Receivers do not agree on what other bytes mean.
            if !value.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
                errors.add("headers", message!("header-bad-character", key));
            }
        }
        errors
    }

    fn reserves(&self, name: &str) -> bool {
        let of_dialects = BUILT_IN.iter().chain([self]).flat_map(|dialect| &dialect.profile.headers);
        let mut reserved = of_dialects.map(String::as_str).chain(FOR_THE_DIALECT.iter().copied());
        is_for_the_client(name) || reserved.any(|reserved| reserved.eq_ignore_ascii_case(name))
    }
}

pub(super) fn is_for_the_client(name: &str) -> bool {
    FOR_THE_CLIENT.iter().any(|reserved| reserved.eq_ignore_ascii_case(name))
}
