//! Made-up events and requests, for the documentation and for trying things.

use serde::Serialize;
use uuid::Uuid;

use super::{Budget, Dialect, EventKind, Given, Signing, TEST_EVENT, Writing};
use crate::model::{AccountId, Event, Message, Revision, Time, WebhookSecrets};

const EVENT_ID: Uuid = uuid::uuid!("019ca952-3800-7000-8000-5f3a9c1e7b42");
const DELIVERY_ID: Uuid = uuid::uuid!("019ca952-3800-7001-9b27-c40d6e81a5f3");
const ACCOUNT: AccountId = 10_014;
const REFERENCE: &str = "mer_8f3a2c";
/// Every dialect takes one of these two forms.
pub(super) const SECRETS: [&str; 2] = ["c2FtcGxlLXNlY3JldA", "whsec_ZXhhbXBsZS1leGFtcGxlLWV4YW1wbGUt"];

/// A request as it would be sent, with the secret that signed it.
#[derive(Serialize)]
pub struct SampleRequest {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub secret: &'static str,
}

pub(super) fn empty_event() -> Event {
    Event { id: EVENT_ID, account_id: ACCOUNT, event_type: String::new(), payload: "{}".into() }
}

pub(super) fn sample_event(kind: &EventKind) -> Event {
    let payload = kind.sample().unwrap_or_else(|| "{}".to_owned());
    Event { event_type: kind.name.to_string(), payload: payload.into(), ..empty_event() }
}

/// Gives `write` what the newest version of a dialect writes a sample's body from.
pub(super) fn writing<T>(event: &Event, write: impl FnOnce(&Writing) -> T) -> T {
    write(&Writing {
        delivery_id: DELIVERY_ID,
        event,
        revision: Revision::NEWEST,
        given: Given::of_account(Some(REFERENCE)),
        budget: &Budget::whole(),
    })
}

/// Gives `sign` the first attempt of a sample.
pub(super) fn signing<T>(event: &Event, body: &[u8], secret: &str, sign: impl FnOnce(&Signing) -> T) -> T {
    let secrets = WebhookSecrets { secret: Some(secret.to_owned()), ..WebhookSecrets::default() };
    sign(&Signing {
        delivery_id: DELIVERY_ID,
        event,
        body,
        attempt: 1,
        now: event.accepted_at(),
        secrets: &secrets,
        account_key: Some(secret),
        given: Given::of_account(Some(REFERENCE)),
        budget: &Budget::whole(),
    })
}

impl Dialect {
    /// Writes a sample for a webhook at `url`. With no time given, it is signed at a fixed one.
    pub fn sample_request(
        &self,
        kind: &EventKind,
        url: &str,
        signed_at: Option<Time>,
    ) -> Result<SampleRequest, Message> {
        let event = if kind.name == TEST_EVENT { self.test_event(EVENT_ID, ACCOUNT, &[]) } else { sample_event(kind) };
        let secret = self.sample_secret();
        let body = writing(&event, |writing| self.body(writing))?;
        let sign = |signing: &Signing| self.sign(&Signing { now: signed_at.unwrap_or(signing.now), ..*signing });
        let signed = signing(&event, &body, secret, sign)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let headers = signed.headers.iter().map(|(name, value)| (name.to_owned(), text(value.as_bytes()))).collect();
        Ok(SampleRequest { url: signed.url_ending.after(url).concat(), headers, body: text(&body), secret })
    }

    pub fn sample_secret(&self) -> &'static str {
        SECRETS.into_iter().find(|secret| self.new_secret(Some(secret)).is_ok()).unwrap_or(SECRETS[0])
    }

    /// Lists the events that a webhook can get: the catalogue's, and the test.
    pub fn kinds_with_test(&self) -> impl Iterator<Item = &EventKind> {
        let test = super::owem::CATALOGUE.iter().filter(|kind| kind.name == TEST_EVENT && !self.has(TEST_EVENT));
        self.catalogue().iter().chain(test)
    }
}
