//! What a publisher may post, whichever dialects its account's webhooks speak.

use std::borrow::Cow;

use bytes::Bytes;
use uuid::Uuid;

use super::check::Check;
use super::json::{Object, compact, has_lone_surrogate};
use super::{Dialect, EventKind, TEST_EVENT, fypay, owem};
use crate::model::{AccountId, Event, FieldErrors, Message, OrderingKey, PaymentIds, limits, message};

/// An error repeats at most this much of a publisher's own text.
const QUOTED_CHARS: usize = 64;

/// The first of these that a payload has is its event's ordering key, unless the publisher gives one.
const ORDERING_MEMBERS: [&str; 7] =
    ["external_id", "transactionId", "medId", "txid", "idRec", "end_to_end_id", "endToEndId"];

/// Refuses an event that receivers could not rely on, and finds the ids by which it is searched for.
pub fn check_event(account_id: AccountId, event_type: &str, payload: &[u8]) -> Result<PaymentIds, FieldErrors> {
    let (kind, payload) = match (publishable_kind(event_type), read_payload(payload)) {
        (Ok(kind), Ok(payload)) => (kind, payload),
        (kind, payload) => {
            let mut errors = FieldErrors::default();
            if let Err(message) = kind {
                errors.add("event_type", message);
            }
            if let Err(message) = payload {
                errors.add("payload", message);
            }
            return Err(errors);
        }
    };
    let mut check = Check { payload: &payload, errors: FieldErrors::default() };
    match defining_dialect(event_type) {
        Dialect::Fypay => fypay::check(kind, &mut check),
        Dialect::Owem | Dialect::Standard => owem::check(kind, account_id, &mut check),
    }
    check.errors.into_result()?;
    Ok(ids_in(&payload))
}

/// Finds the same ids in a stored payload.
pub fn payment_ids(payload: &[u8]) -> PaymentIds {
    Object::parse(payload).map(|payload| ids_in(&payload)).unwrap_or_default()
}

/// Returns an event's body in the dialect whose catalogue names it.
pub fn feed_body(event: &Event) -> Bytes {
    defining_dialect(&event.event_type).body(event)
}

/// Returns the event that every dialect can send to try a webhook.
pub fn test_event(id: Uuid, account_id: AccountId) -> Event {
    Event { id, account_id, event_type: TEST_EVENT.to_owned(), payload: Bytes::from_static(b"{}") }
}

/// Returns a realistic payload, the same each time, for any event of any catalogue.
pub fn sample(event_type: &str) -> Option<String> {
    let samples = Object::parse(include_bytes!("samples.json")).ok()?;
    samples.get(event_type).map(|sample| compact(sample.value))
}

fn defining_dialect(event_type: &str) -> Dialect {
    if Dialect::Fypay.kind(event_type).is_some() { Dialect::Fypay } else { Dialect::Owem }
}

fn publishable_kind(event_type: &str) -> Result<&'static EventKind, Message> {
    match event_type {
        "" => Err(message!("blank")),
        TEST_EVENT => Err(message!("test-not-publishable", name = TEST_EVENT)),
        _ => defining_dialect(event_type)
            .kind(event_type)
            .ok_or_else(|| message!("unknown-event", name = quote(event_type))),
    }
}

fn read_payload(bytes: &[u8]) -> Result<Object<'_>, Message> {
    let payload = Object::parse(bytes)?;
    if payload.depth() > limits::EVENT_NESTING {
        return Err(message!("nested-too-deep", max = limits::EVENT_NESTING));
    }
    if let Some(name) = payload.repeated_name() {
        return Err(message!("duplicate-member", name = quote(name)));
    }
    // PHP and others cannot read one, so a single such event would block a merchant's whole feed.
    if let Some(member) = payload.members().iter().find(|member| has_lone_surrogate(member.value)) {
        return Err(message!("lone-surrogate", name = quote(&member.name)));
    }
    Ok(payload)
}

fn quote(text: &str) -> String {
    text.chars().take(QUOTED_CHARS).flat_map(char::escape_debug).collect()
}

fn ids_in(payload: &Object) -> PaymentIds {
    PaymentIds {
        end_to_end_id: payment_id(payload, &["end_to_end_id", "endToEndId"]),
        external_id: payment_id(payload, &["external_id", "externalId"]),
        transaction_id: payment_id(payload, &["transactionId"]),
        med_id: payment_id(payload, &["medId"]),
        txid: payment_id(payload, &["txid"]),
        ordering_key: ordering_key(payload),
    }
}

fn ordering_key(payload: &Object) -> Option<OrderingKey> {
    let mut ids = ORDERING_MEMBERS.into_iter().filter_map(|name| id_text(payload, name));
    ids.next().map(|id| OrderingKey::of(&id))
}

/// Returns a member that is a number, or a string that is not empty.
fn id_text<'a>(payload: &'a Object, name: &str) -> Option<Cow<'a, str>> {
    let member = payload.get(name)?;
    let id = if member.is_number() { member.value.into() } else { member.text()? };
    Some(id).filter(|id| !id.is_empty())
}

fn payment_id(payload: &Object, spellings: &[&str]) -> Option<String> {
    spellings.iter().find_map(|name| {
        let id = id_text(payload, name)?;
        let is_searchable = !id.contains('\0') && id.chars().count() <= limits::PAYMENT_ID_CHARS;
        is_searchable.then(|| id.into_owned())
    })
}
