//! The keys, digests and header values that the dialects' signatures share.

use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderMap, HeaderValue};
use sha2::Sha256;
use subtle::ConstantTimeEq;

use crate::model::{Headers, Message, Time, limits, message};

/// Checks a given secret or account's key, or makes a random one. It signs as its UTF-8 text, even where it looks
/// like hex. The error is a message for its field.
pub fn new_text_key(given: Option<&str>) -> Result<String, Message> {
    let Some(key) = given else { return Ok(hex::encode(rand::random::<[u8; 32]>())) };
    if key.trim().is_empty() {
        return Err(message!("blank"));
    }
    let max = limits::SECRET_CHARS;
    match (key.chars().count() > max, key.contains(char::is_control)) {
        (true, true) => Err(message!("too-long-with-control-character", max)),
        (true, false) => Err(message!("too-long", max)),
        (false, true) => Err(message!("control-character")),
        (false, false) => Ok(key.to_owned()),
    }
}

/// Returns the HMAC-SHA256 of the parts, one after another.
pub(super) fn hmac(key: &[u8], parts: &[&[u8]]) -> [u8; 32] {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    parts.iter().for_each(|part| mac.update(part));
    mac.finalize().into_bytes().into()
}

/// Sets one of a dialect's own headers, whose values are digits, hex, base64 or a catalogue's names.
pub(super) fn set(headers: &mut Headers, name: &'static str, value: &str) {
    if let Ok(value) = HeaderValue::from_str(value) {
        headers.set(name, value);
    }
}

const TOLERANCE_SECONDS: u64 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("the request is not signed")]
    Unsigned,
    #[error("no secret was given to check the signature with")]
    NoSecret,
    #[error("no header of this dialect is signed from the body, the time and the id of the delivery alone")]
    NotCheckable,
    #[error("the {0} header is missing or malformed")]
    BadHeader(&'static str),
    #[error("the signature does not match: the secret is another, or the request was changed")]
    WrongSignature,
    #[error("the timestamp is {0} s from this machine's clock, and at most {TOLERANCE_SECONDS} s is allowed")]
    Stale(u64),
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &'static str) -> Result<&'a str, Rejection> {
    headers.get(name).and_then(|value| value.to_str().ok()).ok_or(Rejection::BadHeader(name))
}

pub(super) fn any_equals<'a>(given: impl IntoIterator<Item = &'a str>, expected: &str) -> Result<(), Rejection> {
    let matches = given.into_iter().any(|signature| signature.as_bytes().ct_eq(expected.as_bytes()).into());
    if matches { Ok(()) } else { Err(Rejection::WrongSignature) }
}

pub(super) fn is_fresh(headers: &HeaderMap, name: &'static str, now: Time) -> Result<(), Rejection> {
    let timestamp: i64 = header(headers, name)?.parse().map_err(|_| Rejection::BadHeader(name))?;
    is_recent(timestamp, now)
}

pub(super) fn is_recent(timestamp: i64, now: Time) -> Result<(), Rejection> {
    match timestamp.abs_diff(now.timestamp()) {
        ..=TOLERANCE_SECONDS => Ok(()),
        seconds => Err(Rejection::Stale(seconds)),
    }
}
