//! The dialects as pure functions.

mod bodies;
mod checks;
mod packing;
mod properties;
mod signatures;

use super::*;
use crate::model::id;

const ACCOUNT: i64 = 10014;

fn noon() -> Time {
    "2026-12-25T12:00:00Z".parse().unwrap()
}

fn event(event_type: &str, payload: &str) -> Event {
    let payload = Bytes::copy_from_slice(payload.as_bytes());
    Event { id: id::first_at(noon()), account_id: ACCOUNT, event_type: event_type.to_owned(), payload }
}

/// The body of an event that must be acceptable.
fn body(dialect: Dialect, event_type: &str, payload: &str) -> String {
    check_event(ACCOUNT, event_type, payload.as_bytes()).unwrap();
    String::from_utf8(dialect.body(&event(event_type, payload)).into()).unwrap()
}
