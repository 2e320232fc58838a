//! FyPay's dialect: its own events in a flat body, signed under one key for the whole account.

use bytes::Bytes;
use http::HeaderMap;

use super::check::Check;
use super::json::{Object, Writer};
use super::signature::{hmac, set};
use super::verification::{Rejection, any_equals, header};
use super::{EventKind, OUR_USER_AGENT, Profile, Rules, Signing, TEST_EVENT, kind};
use crate::model::{Event, HeaderCase, Headers, Message, Time, message};

pub(super) const RETRY_DELAYS: &str = "30s,1m,3m,5m,15m";
pub(super) const TIMEOUT: &str = "10s";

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

const SIGNATURE: &str = "X-Avista-Signature";

pub(super) struct Fypay;

impl Rules for Fypay {
    fn profile(&self) -> &'static Profile {
        &Profile {
            title: "FyPay",
            catalogue: CATALOGUE,
            headers: &[SIGNATURE],
            id_header: None,
            user_agent: OUR_USER_AGENT,
            header_case: HeaderCase::Title,
            uses_account_key: true,
            may_be_unsigned: false,
            type_member: "event",
        }
    }

    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message> {
        match given {
            Some(_) => Err(message!("secret-on-fypay")),
            None => Ok(None),
        }
    }

    fn body(&self, event: &Event, payload: &Object) -> Bytes {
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

    fn sign(&self, signing: &Signing, headers: &mut Headers) {
        if let Some(key) = signing.account_key {
            set(headers, SIGNATURE, &signature(key, signing.body));
        }
    }

    fn verify(&self, headers: &HeaderMap, body: &[u8], key: &str, _now: Time) -> Result<(), Rejection> {
        any_equals([header(headers, SIGNATURE)?], &signature(key, body))
    }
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

pub(super) fn check(kind: &EventKind, check: &mut Check) {
    check.one_of("event", &[kind.name]);
    let Some(constants) = transaction_constants(kind.name) else { return check.present("medId") };
    for (name, text) in constants {
        check.one_of(name, &[text]);
    }
    check.present("transactionId");
    check.one_of("status", kind.statuses);
    for amount in ["originalAmount", "feeAmount", "finalAmount"] {
        check.number(amount);
    }
    check.present("processingDate");
}
