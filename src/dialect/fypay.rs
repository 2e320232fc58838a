//! FyPay's dialect: its own events in a flat body, signed under one key for the whole account.

use bytes::Bytes;
use http::HeaderMap;

use super::check::{Check, JsonType};
use super::json::{Object, Writer};
use super::proof::{Proof, Repeats};
use super::rules::{Amounts, Profile, Rules, from_members, kind};
use super::signature::{Rejection, any_equals, header, hmac, set};
use super::{EventKind, Schedule, Signed, SignedWith, Signing, TEST_EVENT, Writing};
use crate::model::{Event, Message, Time, message};

pub(super) const NAME: &str = "fypay";
pub const RETRY_DELAYS: &str = "30s,1m,3m,5m,15m";
pub const TIMEOUT: &str = "10s";

const STATUSES: &[&str] = &["PENDING", "CONFIRMED", "ERROR"];

const CATALOGUE: &[EventKind] = &[
    kind("CashIn", STATUSES, message!("event-cash-in")),
    kind("CashOut", STATUSES, message!("event-cash-out")),
    kind("CashInReversal", STATUSES, message!("event-cash-in-reversal")),
    kind("CashOutReversal", STATUSES, message!("event-cash-out-reversal")),
    kind("MedCreated", &[], message!("event-med-created")),
    kind("MedAccepted", &[], message!("event-med-accepted")),
    kind("MedRejected", &[], message!("event-med-rejected")),
];

/// The members that every transaction's body has, with their JSON for a payload that lacks them.
const TRANSACTION_DEFAULTS: [(&str, &str); 8] = [
    ("externalId", "null"),
    ("endToEndId", "null"),
    ("pixKey", "null"),
    ("mismatchAmount", "null"),
    ("errorCode", "null"),
    ("errorMessage", "null"),
    ("providerId", "null"),
    ("metadata", "{}"),
];

/// Receivers written from FyPay's manual declare these types. Release 1.0.0 took any, so another only gets a warning.
const RECEIVERS_TYPES: [(&str, JsonType); 9] = [
    ("transactionId", JsonType::Text),
    ("processingDate", JsonType::Text),
    ("externalId", JsonType::TextOrNull),
    ("endToEndId", JsonType::TextOrNull),
    ("pixKey", JsonType::TextOrNull),
    ("errorCode", JsonType::TextOrNull),
    ("errorMessage", JsonType::TextOrNull),
    ("mismatchAmount", JsonType::NumberOrNull),
    ("metadata", JsonType::Object),
];

const SIGNATURE: &str = "X-Avista-Signature";

pub(super) fn profile() -> Profile {
    Profile {
        headers: vec![SIGNATURE.to_owned()],
        // FyPay names the first three for a transaction, and the first and the last for a MED.
        repeats: Repeats::SameMembers(&["event", "transactionId", "status", "medId"]),
        amounts: Some(Amounts::Reais),
        signed_with: SignedWith::AccountKey,
        type_member: Some("event"),
        ..Profile::new(NAME, "FyPay", CATALOGUE, Schedule::documented(RETRY_DELAYS, TIMEOUT))
    }
}

pub(super) struct Fypay;

impl Rules for Fypay {
    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message> {
        match given {
            Some(_) => Err(message!("secret-on-fypay")),
            None => Ok(None),
        }
    }

    fn body(&self, writing: &Writing) -> Result<Bytes, Message> {
        Ok(from_members(writing.event, body))
    }

    fn sign(&self, signing: &Signing, Signed { headers, .. }: &mut Signed) -> Result<(), Message> {
        if let Some(key) = signing.account_key {
            set(headers, SIGNATURE, &signature(key, signing.body));
        }
        Ok(())
    }

    fn verify(&self, headers: &HeaderMap, body: &[u8], key: &str, _now: Time) -> Result<(), Rejection> {
        any_equals([header(headers, SIGNATURE)?], &signature(key, body))
    }

    fn check_payload(&self, kind: &EventKind, check: &mut Check) {
        check.one_of("event", &[&kind.name]);
        let Some(constants) = transaction_constants(&kind.name) else {
            check.present("medId");
            return check.expect("medId", JsonType::Text);
        };
        for (name, text) in constants {
            check.one_of(name, &[text]);
        }
        check.present("transactionId");
        check.one_of("status", kind.statuses);
        for amount in ["originalAmount", "feeAmount", "finalAmount"] {
            check.number(amount);
        }
        check.present("processingDate");
        for (name, expected) in RECEIVERS_TYPES {
            check.expect(name, expected);
        }
    }

    fn proof(&self) -> Option<Proof> {
        Proof::of_headers(&[(SIGNATURE, "{{ body | hmac_sha256(secret) | hex }}")], false)
    }
}

fn body(event: &Event, payload: &Object) -> Bytes {
    let mut body = Writer::around(&event.payload);
    body.copy_or_text(payload, "event", &event.event_type);
    body.copy_except(payload, &["event"]);
    if event.event_type == TEST_EVENT {
        // Receivers read these two from every body.
        body.text("status", "test");
        body.text("transactionId", &format!("test-{}", event.id));
    }
    if let Some(constants) = transaction_constants(&event.event_type) {
        for (name, text) in constants.into_iter().filter(|(name, _)| payload.get(name).is_none()) {
            body.text(name, text);
        }
        for (name, json) in TRANSACTION_DEFAULTS.into_iter().filter(|(name, _)| payload.get(name).is_none()) {
            body.raw(name, json);
        }
    }
    body.finish()
}

fn signature(key: &str, body: &[u8]) -> String {
    hex::encode(hmac(key.as_bytes(), &[body]))
}

/// Returns the members that follow from the event's type. There are none unless it is a transaction.
fn transaction_constants(event_type: &str) -> Option<[(&'static str, &'static str); 2]> {
    let movement = match event_type {
        "CashIn" | "CashOutReversal" => "CREDIT",
        "CashOut" | "CashInReversal" => "DEBIT",
        _ => return None,
    };
    Some([("transactionType", "PIX"), ("movementType", movement)])
}
