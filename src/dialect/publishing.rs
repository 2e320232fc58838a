//! What a publisher may post, whichever dialects its account's webhooks speak.

use super::check::Check;
use super::ids::usual_ids;
use super::json::{Object, compact, has_lone_surrogate};
use super::{Registry, TEST_EVENT};
use crate::model::{AccountId, FieldErrors, Message, PaymentIds, limits, message};

/// An error repeats at most this much of a publisher's own text.
const QUOTED_CHARS: usize = 64;

/// What the checks have learnt of an event that they accept.
#[derive(Debug)]
pub struct Checked {
    /// The publisher has given this, beside the payload or in it.
    pub account_id: Option<AccountId>,
    pub payment_ids: PaymentIds,
    /// A webhook that has a `chave` gets the event only if it is this one.
    pub chave: Option<String>,
    pub warnings: Vec<Message>,
}

impl Registry {
    /// Refuses an event that receivers could not rely on.
    pub fn check_event(
        &self,
        account_id: Option<AccountId>,
        event_type: &str,
        payload: &[u8],
    ) -> Result<Checked, FieldErrors> {
        let mut errors = FieldErrors::default();
        let is_publishable = errors.add_from("event_type", self.check_type(event_type)).is_some();
        let Some(payload) = errors.add_from("payload", read_payload(payload)).filter(|_| is_publishable) else {
            return Err(errors);
        };
        let mut check = Check { payload: &payload, account_id, errors, warnings: Vec::new() };
        let mut chave = None;
        if let Some((dialect, kind)) = super::registry::built_in_type(event_type) {
            dialect.rules.check_payload(kind, &mut check);
            chave = dialect.rules.chave_of(&payload);
        }
        check.errors.into_result()?;
        Ok(Checked { account_id: check.account_id, payment_ids: usual_ids(&payload), chave, warnings: check.warnings })
    }

    fn check_type(&self, event_type: &str) -> Result<(), Message> {
        match event_type {
            "" => Err(message!("blank")),
            TEST_EVENT => Err(message!("test-not-publishable", name = TEST_EVENT)),
            _ if self.own_type(event_type).is_some() || super::registry::built_in_type(event_type).is_some() => Ok(()),
            _ => Err(message!("unknown-event", name = quote(event_type))),
        }
    }
}

/// Checks the sample of an event type, and returns it on one line. The error is a message for its field.
pub fn check_sample(sample: &str) -> Result<String, Message> {
    if sample.len() > limits::SAMPLE_BYTES {
        return Err(message!("too-long", max = limits::SAMPLE_BYTES));
    }
    read_payload(sample.as_bytes()).map(|_| compact(sample))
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
