//! Owem Pay's dialect: a flat body, signed with its timestamp under the webhook's secret.

use bytes::Bytes;
use http::HeaderMap;
use uuid::Uuid;

use super::check::Check;
use super::json::{Object, Writer};
use super::proof::{Proof, Repeats};
use super::rules::{Amounts, Profile, Rules, from_members, kind};
use super::signature::{Rejection, any_equals, header, hmac, is_fresh, new_text_key, set};
use super::{EventKind, Schedule, Signed, Signing, TEST_EVENT, Writing};
use crate::model::{Event, Message, Time, message};

pub(super) const NAME: &str = "owem";
pub const RETRY_DELAYS: &str = "30s,2m,10m,30m,1h,2h,4h";
pub const TIMEOUT: &str = "30s";
pub const EXPIRE_AFTER: &str = "5m";

pub(super) const CATALOGUE: &[EventKind] = &[
    kind("pix.charge.created", &["created"], message!("event-charge-created")),
    kind("pix.charge.paid", &["paid"], message!("event-charge-paid")),
    kind("pix.charge.expired", &["expired"], message!("event-charge-expired")),
    kind("pix.charge.cancelled", &["cancelled"], message!("event-charge-cancelled")),
    kind("pix.payout.queued", &["queued"], message!("event-payout-queued")),
    kind("pix.payout.processing", &["processing"], message!("event-payout-processing")),
    kind("pix.payout.confirmed", &["settled"], message!("event-payout-confirmed")),
    kind("pix.payout.failed", &["rejected"], message!("event-payout-failed")),
    kind("pix.payout.returned", &["returned"], message!("event-payout-returned")),
    kind("pix.refund.requested", &["requested"], message!("event-refund-requested")),
    kind("pix.refund.completed", &["settled", "completed"], message!("event-refund-completed")),
    kind("pix.return.received", &["settled"], message!("event-return-received")),
    kind("pix.infraction.created", &["ACKNOWLEDGED"], message!("event-infraction-created")),
    kind("pix.infraction.resolved", &["CLOSED", "CANCELLED"], message!("event-infraction-resolved")),
    kind("pix.infraction.defense_submitted", &["defense_submitted"], message!("event-infraction-defense-submitted")),
    kind(TEST_EVENT, &["test"], message!("event-test")),
];

const SIGNATURE: &str = "X-Owem-Signature";
const TIMESTAMP: &str = "X-Owem-Timestamp";
const EVENT_ID: &str = "X-Owem-Event-Id";
const EVENT_TYPE: &str = "X-Owem-Event-Type";
const AS_TEMPLATES: [(&str, &str); 2] = [
    (SIGNATURE, "sha256={{ ((now | unix) ~ '.' ~ body) | hmac_sha256(secret) | hex }}"),
    (TIMESTAMP, "{{ now | unix }}"),
];
const UNSIGNED: &str = "unsigned";

pub(super) fn profile() -> Profile {
    Profile {
        headers: [SIGNATURE, TIMESTAMP, EVENT_ID, EVENT_TYPE].map(String::from).into(),
        repeats: Repeats::SameHeader(EVENT_ID.to_owned()),
        amounts: Some(Amounts::TenThousandths),
        user_agent: "Owem-Webhook/1.0",
        may_be_unsigned: true,
        type_member: Some("event_type"),
        ..Profile::new(NAME, "Owem", CATALOGUE, Schedule::documented(RETRY_DELAYS, TIMEOUT))
    }
}

pub(super) struct Owem;

impl Rules for Owem {
    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message> {
        new_text_key(given).map(Some)
    }

    fn body(&self, writing: &Writing) -> Result<Bytes, Message> {
        Ok(from_members(writing.event, body))
    }

    fn sign(&self, signing: &Signing, Signed { headers, .. }: &mut Signed) -> Result<(), Message> {
        let timestamp = signing.now.timestamp().to_string();
        let signature = signing.secrets.secret.as_deref().map(|secret| signature(secret, &timestamp, signing.body));
        let mut id = Uuid::encode_buffer();
        set(headers, SIGNATURE, signature.as_deref().unwrap_or(UNSIGNED));
        set(headers, TIMESTAMP, &timestamp);
        set(headers, EVENT_ID, signing.delivery_id.hyphenated().encode_lower(&mut id));
        set(headers, EVENT_TYPE, &signing.event.event_type);
        Ok(())
    }

    fn verify(&self, headers: &HeaderMap, body: &[u8], secret: &str, now: Time) -> Result<(), Rejection> {
        match header(headers, SIGNATURE)? {
            UNSIGNED => return Err(Rejection::Unsigned),
            given => any_equals([given], &signature(secret, header(headers, TIMESTAMP)?, body))?,
        }
        is_fresh(headers, TIMESTAMP, now)
    }

    fn check_payload(&self, kind: &EventKind, check: &mut Check) {
        check.one_of("event_type", &[&kind.name]);
        check.one_of("status", kind.statuses);
        check.same_account("account_id");
    }

    fn proof(&self) -> Option<Proof> {
        Proof::of_headers(&AS_TEMPLATES, false)
    }
}

fn body(event: &Event, payload: &Object) -> Bytes {
    let mut body = Writer::around(&event.payload);
    write_flat_members(&mut body, event, payload);
    // Owem documents `external_id` in both places, so receivers read it from either.
    if let (Some(external_id), None) = (payload.get("external_id"), payload.get("data")) {
        body.object("data", |data| data.raw("external_id", external_id.value));
    }
    body.finish()
}

fn signature(secret: &str, timestamp: &str, body: &[u8]) -> String {
    let digest = hmac(secret.as_bytes(), &[timestamp.as_bytes(), b".", body]);
    ["sha256=", &hex::encode(digest)].concat()
}

pub(super) fn write_flat_members(body: &mut Writer, event: &Event, payload: &Object) {
    // Nothing is added to the operator's own event types, or to its notices.
    let Some(kind) = CATALOGUE.iter().find(|kind| kind.name == event.event_type) else {
        return body.copy_except(payload, &[]);
    };
    body.copy_or_text(payload, "event_type", &kind.name);
    body.copy_or_text(payload, "status", kind.statuses[0]);
    match payload.get("account_id") {
        Some(own) => body.copy(own),
        None => body.raw("account_id", &event.account_id.to_string()),
    }
    body.copy_except(payload, &["event_type", "status", "account_id"]);
}
