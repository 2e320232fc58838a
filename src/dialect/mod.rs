//! Each provider's way of writing, signing and retrying. Data and functions only, with no I/O.
//!
//! A dialect is one file that implements [`Rules`]. Nothing outside this folder knows one from another.

mod check;
mod custom_headers;
mod fypay;
mod json;
mod owem;
mod packed_headers;
mod publishing;
mod schedules;
mod signature;
mod standard;
#[cfg(test)]
mod tests;
mod verification;

use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use uuid::Uuid;

pub use custom_headers::check_custom_headers;
pub use json::compact;
pub use packed_headers::{AttemptFacts, pack_headers, unpack_headers};
pub use publishing::{check_event, feed_body, payment_ids, sample, test_event};
pub use schedules::{Schedule, Schedules, defaults};
pub use signature::new_account_key;
pub use verification::{Rejection, verify};

use crate::model::{
    Attempt, Event, HeaderCase, Headers, Message, PreviousSecret, Time, Verdict, WebhookSecrets, message, word_enum,
};
use json::Object;

word_enum! {
    /// A provider's way of writing, signing and retrying.
    #[derive(Default)]
    Dialect {
        #[default]
        Owem,
        Fypay,
        Standard,
    }
}

/// The dialect of the operator's notices. It has no expiry guard, so a notice outlasts the outage that it reports.
pub const NOTICES: Dialect = Dialect::Standard;

const TEST_EVENT: &str = "webhook.test";
const OUR_USER_AGENT: &str = concat!("pixhook/", env!("CARGO_PKG_VERSION"));

/// An event type that a webhook can subscribe to.
#[derive(Debug)]
pub struct EventKind {
    pub name: &'static str,
    pub meaning: Message,
    /// The values that its `status` may have; none if it is free.
    pub statuses: &'static [&'static str],
}

const fn kind(name: &'static str, statuses: &'static [&'static str], meaning: Message) -> EventKind {
    EventKind { name, meaning, statuses }
}

/// What one attempt's headers are made from.
pub struct Signing<'a> {
    pub delivery_id: Uuid,
    pub event_type: &'a str,
    pub body: &'a [u8],
    pub now: Time,
    pub secrets: &'a WebhookSecrets,
    pub account_key: Option<&'a str>,
}

struct Profile {
    title: &'static str,
    catalogue: &'static [EventKind],
    /// It sets these headers. The first holds the signature.
    headers: &'static [&'static str],
    id_header: Option<&'static str>,
    user_agent: &'static str,
    header_case: HeaderCase,
    uses_account_key: bool,
    may_be_unsigned: bool,
    /// The body's member that holds the event's type.
    type_member: &'static str,
}

trait Rules {
    fn profile(&self) -> &'static Profile;

    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message>;

    fn body(&self, event: &Event, payload: &Object) -> Bytes;

    fn sign(&self, signing: &Signing, headers: &mut Headers);

    /// The receiver's side of [`Rules::sign`].
    fn verify(&self, headers: &HeaderMap, body: &[u8], secret: &str, now: Time) -> Result<(), Rejection>;

    /// Returns the secret that a rotation replaced, for as long as it signs beside the new one.
    fn previous_secret_in_use<'a>(&self, _secrets: &'a WebhookSecrets, _now: Time) -> Option<&'a PreviousSecret> {
        None
    }

    /// Decides what follows a failed attempt, given the schedule's next delay.
    fn after_failure(&self, delay: Option<Duration>, _attempt: &Attempt) -> Verdict {
        delay.map_or(Verdict::Exhausted, Verdict::RetryAfter)
    }
}

impl Dialect {
    fn rules(self) -> &'static dyn Rules {
        match self {
            Self::Owem => &owem::Owem,
            Self::Fypay => &fypay::Fypay,
            Self::Standard => &standard::Standard,
        }
    }

    fn profile(self) -> &'static Profile {
        self.rules().profile()
    }

    /// Returns its name as people write it.
    pub fn title(self) -> &'static str {
        self.profile().title
    }

    pub fn catalogue(self) -> &'static [EventKind] {
        self.profile().catalogue
    }

    fn kind(self, event_type: &str) -> Option<&'static EventKind> {
        self.catalogue().iter().find(|kind| kind.name == event_type)
    }

    /// Checks a webhook's subscriptions. The error is a message for its `events` field.
    pub fn check_events(self, events: &[String]) -> Result<(), Message> {
        if events.is_empty() {
            return Err(message!("blank"));
        }
        let invalid: Vec<&str> = events.iter().map(String::as_str).filter(|name| self.kind(name).is_none()).collect();
        if invalid.is_empty() { Ok(()) } else { Err(message!("invalid-events", items = invalid.join(", "))) }
    }

    /// Checks the given secret and returns it as it is stored, or makes a random one. It returns none if the dialect takes no secret.
    /// The error is a message for its `secret` field.
    pub fn new_secret(self, given: Option<&str>) -> Result<Option<String>, Message> {
        self.rules().new_secret(given)
    }

    /// Returns the secret that a rotation replaced, for as long as it signs beside the new one.
    pub fn previous_secret_in_use(self, secrets: &WebhookSecrets, now: Time) -> Option<&PreviousSecret> {
        self.rules().previous_secret_in_use(secrets, now)
    }

    /// Whether it signs with one key for the whole account, in place of a secret for each webhook.
    pub fn uses_account_key(self) -> bool {
        self.profile().uses_account_key
    }

    /// Whether an operator may make a webhook with no secret.
    pub fn may_be_unsigned(self) -> bool {
        self.profile().may_be_unsigned
    }

    /// Returns the same bytes each time for the same event.
    pub fn body(self, event: &Event) -> Bytes {
        match Object::parse(&event.payload) {
            Ok(payload) => self.rules().body(event, &payload),
            // Only a row edited by hand gets here, since every stored payload has passed this parser.
            Err(_) => event.payload.clone(),
        }
    }

    /// Returns one attempt's headers, the webhook's custom ones included. The client adds those that describe the body.
    pub fn sign(self, signing: &Signing) -> Headers {
        let mut headers = Headers::new(self.profile().header_case);
        custom_headers::add(&signing.secrets.headers, &mut headers);
        headers.set("User-Agent", http::HeaderValue::from_static(self.profile().user_agent));
        self.rules().sign(signing, &mut headers);
        headers
    }
}
