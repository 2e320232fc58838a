//! What makes a dialect: its facts, its event types and its schedule, and the functions that write its requests.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use uuid::Uuid;

use super::Rejection;
use super::check::Check;
use super::ids::IdPaths;
use super::json::{Object, compact};
use super::proof::{Proof, Repeats};
use super::template::Budget;
use crate::model::{
    Attempt, Event, FieldErrors, HeaderCase, Headers, Message, Revision, Time, UrlEnding, Verdict, WebhookSecrets,
    duration, message,
};

#[derive(Clone)]
pub struct Profile {
    pub name: String,
    /// This is its name as people write it.
    pub title: String,
    pub catalogue: Vec<EventKind>,
    /// Its catalogue also has each event type that the operator adds.
    pub takes_own_types: bool,
    /// A setting may replace it.
    pub(super) schedule: Schedule,
    /// Only these statuses are a success. With none, any 2xx is.
    pub success: Vec<u16>,
    pub signed_with: SignedWith,
    /// An operator may make a webhook with no secret.
    pub may_be_unsigned: bool,
    pub signs_with_previous_secret: bool,
    /// An account has at most one webhook for each event type and `chave`.
    pub routes_by_chave: bool,
    /// It sets these headers. In a built-in dialect, the first holds the signature.
    pub headers: Vec<String>,
    pub repeats: Repeats,
    /// A file need not say.
    pub amounts: Option<Amounts>,
    /// A 410 pauses the webhook.
    pub obeys_gone: bool,
    pub user_agent: &'static str,
    pub header_case: HeaderCase,
    /// The body's member that holds the event's type.
    pub type_member: Option<&'static str>,
    /// A file's dialect was read at this revision of the registry.
    pub read_at: Option<Revision>,
}

/// How a dialect's bodies write money.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Amounts {
    Reais,
    ReaisAsText,
    Centavos,
    TenThousandths,
}

/// What a receiver needs in order to verify a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SignedWith {
    /// Each webhook has a secret of its own.
    Secret,
    /// One key serves the whole account.
    AccountKey,
    Nothing,
}

/// What a template may read beside the event and its delivery.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    pub account_reference: Option<&'a str>,
    /// A rehearsal has these two from another sender, whose ids need not be UUIDs.
    pub event_id: Option<&'a str>,
    pub delivery_id: Option<&'a str>,
}

impl<'a> Given<'a> {
    pub fn of_account(account_reference: Option<&'a str>) -> Self {
        Self { account_reference, ..Self::default() }
    }
}

/// What a delivery's body is made from.
#[derive(Clone, Copy)]
pub struct Writing<'a> {
    pub delivery_id: Uuid,
    pub event: &'a Event,
    /// A file's dialect writes the body in the version that it had at this revision.
    pub revision: Revision,
    pub given: Given<'a>,
    pub budget: &'a Budget,
}

/// What one attempt's headers and URL are made from.
pub struct Signing<'a> {
    pub delivery_id: Uuid,
    pub event: &'a Event,
    pub body: &'a [u8],
    /// The first attempt of a schedule is 1.
    pub attempt: u32,
    pub now: Time,
    pub secrets: &'a WebhookSecrets,
    pub account_key: Option<&'a str>,
    pub given: Given<'a>,
    pub budget: &'a Budget,
}

/// All of a request that is not its body.
pub struct Signed {
    pub headers: Headers,
    pub url_ending: UrlEnding,
}

impl Profile {
    /// Makes the profile of a dialect that signs with a secret and has nothing unusual.
    pub fn new(name: &str, title: &str, catalogue: &[EventKind], schedule: Schedule) -> Self {
        Self {
            name: name.to_owned(),
            title: title.to_owned(),
            catalogue: catalogue.to_vec(),
            takes_own_types: false,
            schedule,
            success: Vec::new(),
            signed_with: SignedWith::Secret,
            may_be_unsigned: false,
            signs_with_previous_secret: false,
            routes_by_chave: false,
            headers: Vec::new(),
            repeats: Repeats::SameBody,
            amounts: None,
            obeys_gone: false,
            user_agent: concat!("pixhook/", env!("CARGO_PKG_VERSION")),
            header_case: HeaderCase::Title,
            type_member: None,
            read_at: None,
        }
    }
}

pub(super) trait Rules: Send + Sync {
    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message>;

    fn body(&self, writing: &Writing) -> Result<Bytes, Message>;

    fn sign(&self, signing: &Signing, signed: &mut Signed) -> Result<(), Message>;

    /// The receiver's side of [`Rules::sign`].
    fn verify(&self, _headers: &HeaderMap, _body: &[u8], _secret: &str, _now: Time) -> Result<(), Rejection> {
        Err(Rejection::Unsigned)
    }

    /// Returns the same as code for a receiver.
    fn proof(&self) -> Option<Proof> {
        None
    }

    /// Checks a publish of an event type that this dialect defines.
    fn check_payload(&self, _kind: &EventKind, _check: &mut Check) {}

    /// Returns the `chave` that such an event is for.
    fn chave_of(&self, _payload: &Object) -> Option<String> {
        None
    }

    /// The `events` are all in its catalogue.
    fn check_subscription(&self, _events: &[String], chave: Option<&str>) -> FieldErrors {
        chave.map(|_| FieldErrors::one("chave", message!("chave-unused"))).unwrap_or_default()
    }

    fn test_payload(&self, _events: &[String]) -> String {
        "{}".to_owned()
    }

    /// Decides what follows a failed attempt, given the schedule's next delay.
    fn after_failure(&self, delay: Option<Duration>, _attempt: &Attempt) -> Verdict {
        delay.map_or(Verdict::Exhausted, Verdict::RetryAfter)
    }
}

/// Writes a body from the members of the event's payload.
pub(super) fn from_members(event: &Event, write: impl FnOnce(&Event, &Object) -> Bytes) -> Bytes {
    match Object::parse(&event.payload) {
        Ok(payload) => write(event, &payload),
        // Only a row edited by hand gets here, since every stored payload has passed this parser.
        Err(_) => event.payload.clone(),
    }
}

#[derive(Clone, Debug)]
pub struct Schedule {
    /// These are the waits between attempts, so n delays make n + 1 attempts.
    pub retry_delays: Vec<Duration>,
    /// One attempt may take this long.
    pub timeout: Duration,
    /// A delivery expires if its first attempt has not started by this age, unless it is being held.
    pub expire_after: Option<Duration>,
}

impl Schedule {
    pub const MOST_DELAYS: usize = 100;
    pub const DELAY: RangeInclusive<Duration> = Duration::ZERO..=Duration::from_hours(30 * 24);
    pub const TIMEOUT: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(1);

    /// Reads a built-in dialect's constants.
    pub(super) fn documented(retry_delays: &str, timeout: &str) -> Self {
        let read = |text: &str| duration::parse(text).expect("a built-in schedule is well formed");
        Self { retry_delays: retry_delays.split(',').map(read).collect(), timeout: read(timeout), expire_after: None }
    }
}

/// An event type that a webhook can subscribe to.
#[derive(Clone, Debug)]
pub struct EventKind {
    pub name: Cow<'static, str>,
    pub meaning: Message,
    /// The values that its `status` may have; none if it is free.
    pub statuses: &'static [&'static str],
    pub(super) own_sample: Option<String>,
    /// Only an event of a file has any.
    pub(super) id_paths: IdPaths,
}

pub(super) const fn kind(name: &'static str, statuses: &'static [&'static str], meaning: Message) -> EventKind {
    let id_paths = IdPaths { ids: Vec::new(), ordering_key: None };
    EventKind { name: Cow::Borrowed(name), meaning, statuses, own_sample: None, id_paths }
}

impl EventKind {
    pub fn own(name: String, description: &str, sample: Option<String>) -> Self {
        Self { name: name.into(), own_sample: sample, ..kind("", &[], message!("as-given", text = description)) }
    }

    /// Returns a realistic payload, the same each time.
    pub fn sample(&self) -> Option<String> {
        self.own_sample.clone().or_else(|| sample(&self.name))
    }
}

pub const TEST_EVENT: &str = "webhook.test";

/// Returns a realistic payload, the same each time, for any built-in event type.
pub fn sample(event_type: &str) -> Option<String> {
    let samples = Object::parse(include_bytes!("samples.json")).ok()?;
    samples.get(event_type).map(|sample| compact(sample.value))
}
