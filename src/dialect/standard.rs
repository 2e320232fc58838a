//! Standard Webhooks 1.0: Owem's events in the specification's envelope, with its signature and manners.

use std::ops::RangeInclusive;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD as BASE64, STANDARD_NO_PAD};
use bytes::Bytes;
use chrono::SecondsFormat;
use http::HeaderMap;
use uuid::Uuid;

use super::json::{Object, Writer};
use super::proof::{Proof, Repeats};
use super::rules::{Amounts, Profile, Rules, from_members};
use super::signature::{Rejection, any_equals, header, hmac, is_fresh, set};
use super::{Schedule, Signed, Signing, Writing, owem};
use crate::model::{Attempt, Event, HeaderCase, Message, Time, Verdict, message};

pub(super) const NAME: &str = "standard";
pub const RETRY_DELAYS: &str = "5s,5m,30m,2h,5h,10h,14h,20h,24h";
pub const TIMEOUT: &str = "30s";

const MAX_JITTER: f64 = 0.1;
const MAX_RETRY_AFTER: Duration = Duration::from_hours(24);

const SECRET_PREFIX: &str = "whsec_";
const KEY_BYTES: RangeInclusive<usize> = 24..=64;

const SIGNATURE: &str = "webhook-signature";
const ID: &str = "webhook-id";
const TIMESTAMP: &str = "webhook-timestamp";
const AS_TEMPLATES: [(&str, &str); 3] = [
    (
        SIGNATURE,
        "v1,{{ (delivery_id ~ '.' ~ (now | unix) ~ '.' ~ body) | hmac_sha256(secret[6:] | base64_decode) | base64 }}",
    ),
    (ID, "{{ delivery_id }}"),
    (TIMESTAMP, "{{ now | unix }}"),
];

pub(super) fn profile() -> Profile {
    Profile {
        takes_own_types: true,
        signs_with_previous_secret: true,
        headers: [SIGNATURE, ID, TIMESTAMP].map(String::from).into(),
        repeats: Repeats::SameHeader(ID.to_owned()),
        amounts: Some(Amounts::TenThousandths),
        obeys_gone: true,
        header_case: HeaderCase::Lower,
        type_member: Some("type"),
        ..Profile::new(NAME, "Standard Webhooks", owem::CATALOGUE, Schedule::documented(RETRY_DELAYS, TIMEOUT))
    }
}

pub(super) struct Standard;

impl Rules for Standard {
    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message> {
        let key = given.map_or_else(|| Some(rand::random::<[u8; 32]>().to_vec()), key_of);
        let (min, max) = KEY_BYTES.into_inner();
        let key = key.ok_or_else(|| message!("secret-bad-form", prefix = SECRET_PREFIX, min, max))?;
        // It is stored with its padding, which receivers' libraries require.
        Ok(Some(format!("{SECRET_PREFIX}{}", BASE64.encode(key))))
    }

    fn body(&self, writing: &Writing) -> Result<Bytes, Message> {
        Ok(from_members(writing.event, body))
    }

    fn sign(&self, signing: &Signing, Signed { headers, .. }: &mut Signed) -> Result<(), Message> {
        let mut id = Uuid::encode_buffer();
        let id = &*signing.delivery_id.hyphenated().encode_lower(&mut id);
        let timestamp = signing.now.timestamp().to_string();
        let previous = signing.secrets.previous_at(signing.now);
        let secrets = signing.secrets.secret.iter().chain(previous.map(|old| &old.secret));
        let signatures: Vec<_> = secrets.filter_map(|secret| signature(secret, id, &timestamp, signing.body)).collect();
        set(headers, ID, id);
        set(headers, TIMESTAMP, &timestamp);
        set(headers, SIGNATURE, &signatures.join(" "));
        Ok(())
    }

    fn verify(&self, headers: &HeaderMap, body: &[u8], secret: &str, now: Time) -> Result<(), Rejection> {
        let expected = signature(secret, header(headers, ID)?, header(headers, TIMESTAMP)?, body);
        any_equals(header(headers, SIGNATURE)?.split(' '), &expected.ok_or(Rejection::WrongSignature)?)?;
        is_fresh(headers, TIMESTAMP, now)
    }

    fn proof(&self) -> Option<Proof> {
        Proof::of_headers(&AS_TEMPLATES, true)
    }

    fn after_failure(&self, delay: Option<Duration>, attempt: &Attempt) -> Verdict {
        let reply = attempt.reply.as_ref();
        let Some(delay) = delay else { return Verdict::Exhausted };
        let delay = delay + delay.mul_f64(rand::random_range(0.0..MAX_JITTER));
        let asked = reply.and_then(|reply| reply.asked_wait(attempt.ended_at()));
        Verdict::RetryAfter(delay.max(asked.unwrap_or_default().min(MAX_RETRY_AFTER)))
    }
}

fn body(event: &Event, payload: &Object) -> Bytes {
    let mut body = Writer::around(&event.payload);
    body.text("type", &event.event_type);
    body.text("timestamp", &event.accepted_at().to_rfc3339_opts(SecondsFormat::Micros, true));
    body.object("data", |data| owem::write_flat_members(data, event, payload));
    body.finish()
}

fn key_of(secret: &str) -> Option<Vec<u8>> {
    let unpadded = secret.strip_prefix(SECRET_PREFIX)?.trim_end_matches('=');
    STANDARD_NO_PAD.decode(unpadded).ok().filter(|key| KEY_BYTES.contains(&key.len()))
}

fn signature(secret: &str, id: &str, timestamp: &str, body: &[u8]) -> Option<String> {
    let digest = hmac(&key_of(secret)?, &[id.as_bytes(), b".", timestamp.as_bytes(), b".", body]);
    Some(format!("v1,{}", BASE64.encode(digest)))
}
