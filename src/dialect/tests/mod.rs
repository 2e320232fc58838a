//! The dialects as pure functions.

mod bacen;
mod bodies;
mod checks;
mod files;
mod model;
mod packing;
mod properties;
mod signatures;

use super::*;
use crate::model::{PaymentIds, id};

const ACCOUNT: i64 = 10014;

fn noon() -> Time {
    "2026-12-25T12:00:00Z".parse().unwrap()
}

fn event(event_type: &str, payload: &str) -> Event {
    let payload = Bytes::copy_from_slice(payload.as_bytes());
    Event { id: id::first_at(noon()), account_id: ACCOUNT, event_type: event_type.to_owned(), payload }
}

fn named(name: &str) -> &'static Dialect {
    Dialect::built_in(name).unwrap()
}

fn checked(event_type: &str, payload: &[u8]) -> Result<Checked, FieldErrors> {
    Registry::built_in(Offer::default()).check_event(Some(ACCOUNT), event_type, payload)
}

fn check_event(event_type: &str, payload: &[u8]) -> Result<PaymentIds, FieldErrors> {
    checked(event_type, payload).map(|checked| checked.payment_ids)
}

fn written(dialect: &Dialect, event: &Event) -> Bytes {
    samples::writing(event, |writing| dialect.body(writing)).unwrap()
}

/// The body of an event that must be acceptable.
fn body(dialect: &Dialect, event_type: &str, payload: &str) -> String {
    check_event(event_type, payload.as_bytes()).unwrap();
    String::from_utf8(written(dialect, &event(event_type, payload)).into()).unwrap()
}
