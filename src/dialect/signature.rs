//! The keys, digests and header values that the dialects' signatures share.

use hmac::{Hmac, KeyInit, Mac};
use http::HeaderValue;
use sha2::Sha256;

use crate::model::{Headers, Message, limits, message};

/// Checks an account's given signing key, or makes a random one. The error is a message for its field.
pub fn new_account_key(given: Option<&str>) -> Result<String, Message> {
    text_key(given)
}

/// A key that signs as its UTF-8 text, even where it looks like hex.
pub(super) fn text_key(given: Option<&str>) -> Result<String, Message> {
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
