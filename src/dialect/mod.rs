//! Each provider's way of writing, signing and retrying. Data and functions only, with no I/O.
//!
//! A built-in dialect is one file that implements [`Rules`], and a line in [`BUILT_IN`].
//! An operator's own is read by [`file`]. An event's path treats them all alike.

pub mod bacen;
mod check;
pub mod comparison;
mod custom_headers;
pub mod file;
pub mod fypay;
mod ids;
mod json;
pub mod owem;
mod packed_headers;
mod proof;
mod publishing;
mod registry;
mod rules;
mod samples;
mod signature;
pub mod standard;
mod template;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode};
pub use ids::{NamedIds, payment_ids};
use json::Object;
pub use json::compact;
pub use packed_headers::{AttemptFacts, pack_headers, unpack_headers};
pub use proof::{Proof, Repeats};
pub use publishing::{Checked, check_sample};
pub use registry::{Offer, Registry, check_own_type_name};
pub use rules::{Amounts, EventKind, Given, Schedule, Signed, SignedWith, Signing, TEST_EVENT, Writing, sample};
use rules::{Profile, Rules};
pub use samples::SampleRequest;
pub use signature::{Rejection, new_text_key};
pub use template::Budget;
use uuid::Uuid;

use crate::model::{
    AccountId, Attempt, ErrorKind, Event, Failure, FieldErrors, Headers, Message, PreviousSecret, Response, Revision,
    Time, UrlEnding, Verdict, WebhookSecrets, message,
};

/// If two of them list one event type, the first defines it.
static BUILT_IN: LazyLock<Vec<Dialect>> = LazyLock::new(|| {
    vec![
        Dialect::new(owem::profile(), owem::Owem),
        Dialect::new(fypay::profile(), fypay::Fypay),
        Dialect::new(standard::profile(), standard::Standard),
        Dialect::new(bacen::profile(), bacen::Bacen),
    ]
});

/// A registration that names no dialect gets this one, unless the operator has chosen another.
pub const DEFAULT: &str = owem::NAME;

/// A provider's way of writing, signing and retrying.
#[derive(Clone)]
pub struct Dialect {
    pub profile: Arc<Profile>,
    rules: Arc<dyn Rules>,
}

/// Returns the dialect of the operator's notices. It has no expiry guard, so a notice outlasts the outage that it reports.
pub fn of_notices() -> &'static Dialect {
    Dialect::built_in(standard::NAME).expect("it is in the list")
}

impl Dialect {
    fn new(profile: Profile, rules: impl Rules + 'static) -> Self {
        Self { profile: Arc::new(profile), rules: Arc::new(rules) }
    }

    /// It lacks the operator's own event types, which only a [`Registry`] knows.
    pub fn built_in(name: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|dialect| dialect.name() == name)
    }

    pub fn name(&self) -> &str {
        &self.profile.name
    }

    pub fn catalogue(&self) -> &[EventKind] {
        &self.profile.catalogue
    }

    fn kind(&self, event_type: &str) -> Option<&EventKind> {
        self.catalogue().iter().find(|kind| kind.name == event_type)
    }

    pub fn signed_with(&self) -> SignedWith {
        self.profile.signed_with
    }

    pub fn has(&self, event_type: &str) -> bool {
        self.kind(event_type).is_some()
    }

    /// Says whether a webhook of this dialect with these `events` gets this type. A pattern reaches no type
    /// outside the catalogue, whose payload the merchant may not be meant to see.
    pub fn sends(&self, events: &[String], event_type: &str) -> bool {
        events.iter().any(|name| name == event_type || (covers(name, event_type) && self.has(event_type)))
    }

    /// There is none if it signs nothing, or signs what a receiver cannot know.
    pub fn proof(&self) -> Option<Proof> {
        self.rules.proof()
    }

    /// Says whether this header, in any spelling, is one of its own.
    pub fn may_write(&self, header: &str) -> bool {
        self.profile.headers.iter().any(|own| own.eq_ignore_ascii_case(header))
    }

    /// Returns a module for Node with `verify` and `repeatKey`, as far as the dialect allows each.
    pub fn receivers_code(&self) -> Option<String> {
        proof::module(self.proof(), &self.profile.repeats)
    }

    /// Whether it is a built-in one whose body has the payload inside an envelope.
    pub fn wraps_payload(&self) -> bool {
        [standard::NAME, bacen::NAME].contains(&self.name())
    }

    pub fn is_from_file(&self) -> bool {
        self.profile.read_at.is_some()
    }

    /// Returns the `chave` that an event with this payload is for.
    pub fn chave_of(&self, payload: &[u8]) -> Option<String> {
        self.rules.chave_of(&Object::parse(payload).ok()?)
    }

    /// Whether it is a file's, and may have got a new version since it was read.
    pub fn is_outdated(&self, present: Revision) -> bool {
        self.profile.read_at.is_some_and(|read_at| read_at != present)
    }

    /// Checks the `events` and the `chave` of a webhook. It may keep the types that it `had`, offered or not.
    pub fn check_subscription(&self, events: &[String], had: &[String], chave: Option<&str>) -> FieldErrors {
        if events.is_empty() {
            return FieldErrors::one("events", message!("blank"));
        }
        // A pattern that takes nothing today is far more likely a slip than a plan.
        let is_known = |name: &str| {
            self.has(name)
                || (!self.profile.routes_by_chave && self.catalogue().iter().any(|kind| covers(name, &kind.name)))
        };
        let invalid: Vec<&str> =
            events.iter().filter(|name| !is_known(name) && !had.contains(name)).map(String::as_str).collect();
        if !invalid.is_empty() {
            let mut errors = FieldErrors::one("events", message!("invalid-events", items = invalid.join(", ")));
            if invalid.iter().any(|name| name.contains('*')) && !self.profile.routes_by_chave {
                errors.add("events", message!("invalid-pattern"));
            }
            return errors;
        }
        self.rules.check_subscription(events, chave)
    }

    /// Checks the given secret and returns it as it is stored, or makes a random one. It returns none if the dialect takes no secret.
    /// The error is a message for its `secret` field.
    pub fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message> {
        self.rules.new_secret(given)
    }

    /// Returns the secret that a rotation replaced, for as long as it signs beside the new one.
    pub fn previous_secret_in_use<'a>(&self, secrets: &'a WebhookSecrets, now: Time) -> Option<&'a PreviousSecret> {
        secrets.previous_at(now).filter(|_| self.profile.signs_with_previous_secret)
    }

    /// Returns the event that tries a webhook with these subscriptions.
    pub fn test_event(&self, id: Uuid, account_id: AccountId, events: &[String]) -> Event {
        Event { id, account_id, event_type: TEST_EVENT.to_owned(), payload: self.rules.test_payload(events).into() }
    }

    /// Returns the same bytes each time for the same delivery. Only a template can fail.
    pub fn body(&self, writing: &Writing) -> Result<Bytes, Message> {
        self.rules.body(writing)
    }

    /// Returns one attempt's headers, the webhook's custom ones included. The client adds those that describe the body.
    pub fn sign(&self, signing: &Signing) -> Result<Signed, Message> {
        let mut headers = Headers::new(self.profile.header_case);
        for custom in &signing.secrets.headers {
            if let Ok(mut value) = HeaderValue::from_str(custom.value.trim()) {
                value.set_sensitive(true);
                headers.set_as_typed(&custom.key, value);
            }
        }
        headers.set("User-Agent", HeaderValue::from_static(self.profile.user_agent));
        let mut signed = Signed { headers, url_ending: UrlEnding::None };
        self.rules.sign(signing, &mut signed)?;
        Ok(signed)
    }

    /// Says what is wrong with a receiver's answer, if anything.
    pub fn judge(&self, response: &Response) -> Option<Failure> {
        let (status, listed) = (response.status, &self.profile.success);
        let failure = response.failure();
        let is_of_status = failure.as_ref().is_none_or(|failure| failure.kind == ErrorKind::HttpStatus);
        if listed.is_empty() || listed.contains(&status) || !is_of_status {
            return failure;
        }
        let listed = listed.iter().map(u16::to_string).collect::<Vec<_>>().join(", ");
        Some(Failure::new(ErrorKind::HttpStatus, message!("attempt-status-not-listed", status, listed)))
    }
}

/// Says whether an item of a webhook's `events` is this type, or is `*` or a pattern such as `pix.payout.*` that takes it.
pub fn covers(name: &str, event_type: &str) -> bool {
    match name.strip_suffix('*') {
        Some(start) => (start.is_empty() || start.ends_with('.')) && event_type.starts_with(start),
        None => name == event_type,
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The schedules that the settings give, by the name of their dialect. Any other dialect has its own.
#[derive(Clone, Debug, Default)]
pub struct Schedules(pub Vec<(&'static str, Schedule)>);

impl Schedules {
    pub fn timeout(&self, dialect: &Dialect) -> Duration {
        self.of(dialect).timeout
    }

    pub fn expire_after(&self, dialect: &Dialect) -> Option<Duration> {
        self.of(dialect).expire_after
    }

    /// Decides what follows an attempt, when `spent` have failed before it.
    /// An attempt that failed by our own fault spends nothing, and must not come here.
    pub fn verdict(&self, dialect: &Dialect, spent: i16, attempt: &Attempt) -> Verdict {
        if attempt.failure.is_none() {
            return Verdict::Delivered;
        }
        let is_gone = |reply: &Response| reply.status == StatusCode::GONE && !reply.is_challenge;
        if dialect.profile.obeys_gone && attempt.reply.as_ref().is_some_and(is_gone) {
            return Verdict::Gone;
        }
        let spent = usize::try_from(spent).unwrap_or(0);
        let next_delay = self.of(dialect).retry_delays.get(spent).copied();
        dialect.rules.after_failure(next_delay, attempt)
    }

    pub fn of<'a>(&'a self, dialect: &'a Dialect) -> &'a Schedule {
        let set = self.0.iter().find(|(name, _)| *name == dialect.name());
        set.map_or(&dialect.profile.schedule, |(_, schedule)| schedule)
    }
}

/// What a receiver can tell of a request. The texts are the sender's, whatever the result.
#[derive(Debug)]
pub struct Verification {
    pub dialect: Option<String>,
    /// Not every dialect's requests carry one.
    pub delivery_id: Option<String>,
    pub event_type: Option<String>,
    pub result: Result<(), Rejection>,
}

/// The receiver's side: checks a request of the `expected` dialect, or else of any built-in one.
/// It passes if any of `secrets` signed it.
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
    let id_in = |dialect: &Dialect| match &dialect.profile.repeats {
        Repeats::SameHeader(name) => headers.get(name)?.to_str().ok(),
        _ => None,
    };
    Verification {
        dialect: dialect.map(Dialect::to_string),
        delivery_id: dialect.and_then(id_in).map(str::to_owned),
        event_type: dialect.map_or_else(|| BUILT_IN.iter().find_map(type_in), type_in),
        result,
    }
}
