//! The filters and tests that a template may use. No error of theirs quotes a value.

use std::borrow::Cow;
use std::fmt::Write;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, FixedOffset};
use hmac::{Hmac, KeyInit, Mac};
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, Value, filters, tests};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::inputs;

const MOST_PLACES: usize = 18;
/// It takes a key with or without its padding, as receivers' libraries do.
const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

type Filtered = Result<Value, Error>;

pub fn add_to(environment: &mut Environment<'static>) {
    environment.add_filter("hmac_sha1", hmac::<Hmac<Sha1>>);
    environment.add_filter("hmac_sha256", hmac::<Hmac<Sha256>>);
    environment.add_filter("hmac_sha512", hmac::<Hmac<Sha512>>);
    environment.add_filter("sha256", |value: Value| Value::from_bytes(Sha256::digest(bytes(&value)).to_vec()));
    environment.add_filter("hex", |value: Value| hex::encode(bytes(&value)));
    environment.add_filter("base64", |value: Value| BASE64_STANDARD.encode(bytes(&value)));
    environment.add_filter("base64_decode", base64_decode);
    environment.add_filter("unix", |value: Value| with_time(&value, |time| Ok(time.timestamp().into())));
    environment.add_filter("unix_ms", |value: Value| with_time(&value, |time| Ok(time.timestamp_millis().into())));
    environment.add_filter("strftime", strftime);
    environment.add_filter("decimal", decimal);
    environment.add_filter("string", string);

    environment.add_filter("default", filters::default);
    environment.add_filter("lower", filters::lower);
    environment.add_filter("upper", filters::upper);
    environment.add_filter("replace", filters::replace);
    environment.add_filter("length", filters::length);
    environment.add_test("defined", tests::is_defined);
    environment.add_test("none", |value: Value| is_absent(&value));
}

/// Whether a template names the secret only as the key of an HMAC. Any other use might write it out.
pub fn is_secret_only_a_key(source: &str) -> bool {
    source.match_indices("secret").all(|(at, _)| {
        let before = source[..at].trim_end();
        ["hmac_sha1(", "hmac_sha256(", "hmac_sha512("].iter().any(|call| before.ends_with(call))
    })
}

pub fn invalid(cause: &'static str) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause)
}

/// Returns a value as a header or a query holds it.
pub fn text(value: &Value) -> Result<Cow<'_, str>, Error> {
    Ok(match value.kind() {
        ValueKind::Bytes => return Err(invalid("a digest is not text: add | hex or | base64")),
        ValueKind::Undefined | ValueKind::None => "".into(),
        ValueKind::Bool => value.is_true().to_string().into(),
        _ => value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed),
    })
}

fn bytes(value: &Value) -> Cow<'_, [u8]> {
    match value.as_bytes() {
        Some(bytes) => bytes.into(),
        None => text(value).unwrap_or_default().into_owned().into_bytes().into(),
    }
}

fn is_absent(value: &Value) -> bool {
    value.is_undefined() || value.is_none()
}

fn hmac<M: Mac + KeyInit>(value: Value, key: Value) -> Filtered {
    if is_absent(&key) {
        return Err(invalid("the key of an HMAC is absent"));
    }
    let mut mac = M::new_from_slice(&bytes(&key)).expect("HMAC takes a key of any length");
    mac.update(&bytes(&value));
    Ok(Value::from_bytes(mac.finalize().into_bytes().to_vec()))
}

fn base64_decode(value: Value) -> Filtered {
    let decoded = LENIENT_BASE64.decode(bytes(&value));
    decoded.map(Value::from_bytes).map_err(|_| invalid("base64_decode was given what is not base64"))
}

fn string(value: Value) -> Filtered {
    if is_absent(&value) || value.kind() == ValueKind::String {
        return Ok(value);
    }
    Ok(Value::from(&*text(&value)?))
}

/// An absent time stays absent.
fn with_time(value: &Value, write: impl FnOnce(DateTime<FixedOffset>) -> Filtered) -> Filtered {
    if is_absent(value) {
        return Ok(Value::UNDEFINED);
    }
    let time = value.as_str().and_then(|text| DateTime::parse_from_rfc3339(text).ok());
    write(time.ok_or_else(|| invalid("a time must be in RFC 3339, as in 2026-12-25T12:00:00Z"))?)
}

fn strftime(value: Value, format: String, offset: Option<String>) -> Filtered {
    let offset = offset.as_deref().unwrap_or("+00:00").parse::<FixedOffset>();
    let offset = offset.map_err(|_| invalid("the offset of strftime must look like '-03:00'"))?;
    with_time(&value, |time| {
        let mut text = String::new();
        let written = write!(text, "{}", time.with_timezone(&offset).format(&format));
        written.map_err(|_| invalid("the format of strftime has an unknown % code"))?;
        Ok(text.into())
    })
}

/// Moves the decimal point `scale` places to the left, working on the digits themselves.
fn decimal(value: Value, scale: usize, places: usize) -> Filtered {
    if scale > MOST_PLACES || places > MOST_PLACES {
        return Err(invalid("the scale and the places of decimal are at most 18"));
    }
    if is_absent(&value) {
        return Ok(Value::UNDEFINED);
    }
    let number = text(&value)?;
    let (sign, unsigned) = number.strip_prefix('-').map_or(("", &*number), |rest| ("-", rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if !is_digits(whole) || !is_digits(fraction) {
        return Err(invalid("decimal was given what is not a number in plain digits"));
    }

    let zeros = "0".repeat(MOST_PLACES);
    let digits = format!("{zeros}{whole}{fraction}{zeros}");
    let (whole, fraction) = digits.split_at(zeros.len() + whole.len() - scale);
    let (kept, dropped) = fraction.split_at(places);
    if dropped.bytes().any(|digit| digit != b'0') {
        return Err(invalid("decimal would have to round"));
    }
    let point = if places == 0 { "" } else { "." };
    Ok(inputs::number(format!("{sign}{:0>1}{point}{kept}", whole.trim_start_matches('0'))))
}
