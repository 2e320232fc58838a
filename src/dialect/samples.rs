//! Made-up events and requests, for the documentation and for trying things.

use bytes::Bytes;
use uuid::Uuid;

use super::{Dialect, EventKind, Signed, Signing, TEST_EVENT, Writing};
use crate::model::{AccountId, Event, Message, Revision, WebhookSecrets};

pub(super) const EVENT_ID: Uuid = uuid::uuid!("019ca952-3800-7000-8000-5f3a9c1e7b42");
const DELIVERY_ID: Uuid = uuid::uuid!("019ca952-3800-7001-9b27-c40d6e81a5f3");
pub(super) const ACCOUNT: AccountId = 10_014;
/// Every dialect takes one of these two forms.
pub(super) const SECRETS: [&str; 2] = ["c2FtcGxlLXNlY3JldA", "whsec_ZXhhbXBsZS1leGFtcGxlLWV4YW1wbGUt"];

pub struct SampleRequest {
    pub body: Bytes,
    pub signed: Signed,
    pub secret: &'static str,
}

pub(super) fn sample_event(kind: &EventKind) -> Event {
    let payload = kind.sample().unwrap_or_else(|| "{}".to_owned());
    Event { id: EVENT_ID, account_id: ACCOUNT, event_type: kind.name.to_string(), payload: payload.into() }
}

/// Returns what the newest version of a dialect writes a sample's body from.
pub(super) fn writing(event: &Event) -> Writing<'_> {
    Writing { delivery_id: DELIVERY_ID, event, revision: Revision::NEWEST }
}

/// Gives `sign` the first attempt of a sample.
pub(super) fn signing<T>(event: &Event, body: &[u8], secret: &str, sign: impl FnOnce(&Signing) -> T) -> T {
    let secrets = WebhookSecrets { secret: Some(secret.to_owned()), ..WebhookSecrets::default() };
    let now = event.accepted_at();
    sign(&Signing {
        delivery_id: DELIVERY_ID,
        event,
        body,
        attempt: 1,
        now,
        secrets: &secrets,
        account_key: Some(secret),
    })
}

impl Dialect {
    pub fn sample_request(&self, kind: &EventKind) -> Result<SampleRequest, Message> {
        let event = if kind.name == TEST_EVENT { self.test_event(EVENT_ID, ACCOUNT, &[]) } else { sample_event(kind) };
        let secret = SECRETS.into_iter().find(|secret| self.new_secret(Some(secret)).is_ok()).unwrap_or(SECRETS[0]);
        let body = self.body(&writing(&event))?;
        let signed = signing(&event, &body, secret, |signing| self.sign(signing))?;
        Ok(SampleRequest { body, signed, secret })
    }
}
