//! The receiver's side: tells a request's dialect from its headers, and checks its signature.

use std::borrow::Cow;

use http::HeaderMap;
use subtle::ConstantTimeEq;

use super::json::Object;
use super::{BUILT_IN, Dialect};
use crate::model::Time;

const TOLERANCE_SECONDS: u64 = 300;

/// What a receiver can tell of a request. The texts are the sender's, whatever the result.
#[derive(Debug)]
pub struct Verification {
    pub dialect: Option<String>,
    /// Not every dialect's requests carry one.
    pub delivery_id: Option<String>,
    pub event_type: Option<String>,
    pub result: Result<(), Rejection>,
}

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

/// Checks a request of the `expected` dialect, or else of any built-in one. It passes if any of `secrets` signed it.
pub fn verify(
    expected: Option<&Dialect>,
    headers: &HeaderMap,
    body: &[u8],
    secrets: &[String],
    now: Time,
) -> Verification {
    let has_signed =
        |dialect: &&Dialect| dialect.profile.headers.first().is_some_and(|name| headers.contains_key(name));
    let dialect = expected.or_else(|| BUILT_IN.iter().find(has_signed));
    let result = dialect.map_or(Err(Rejection::Unsigned), |dialect| {
        let results = secrets.iter().map(|secret| dialect.rules.verify(headers, body, secret, now));
        // If one of several secrets matches, its result is the one to report.
        results.min_by_key(|result| *result == Err(Rejection::WrongSignature)).unwrap_or(Err(Rejection::NoSecret))
    });
    let body = Object::parse(body).ok();
    let type_in = |dialect: &Dialect| body.as_ref()?.get(dialect.profile.type_member?)?.text().map(Cow::into_owned);
    Verification {
        dialect: dialect.map(Dialect::to_string),
        delivery_id: dialect.and_then(|dialect| header(headers, dialect.profile.id_header?).ok()).map(str::to_owned),
        event_type: dialect.map_or_else(|| BUILT_IN.iter().find_map(type_in), type_in),
        result,
    }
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
