//! One version of a dialect file, ready to write requests and to verify them.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue};
use serde::de::IgnoredAny;
use subtle::ConstantTimeEq;
use uuid::Uuid;

use super::Mistake;
use super::inputs::Inputs;
use super::templates::{Template, Templates};
use crate::dialect::rules::Profile;
use crate::dialect::signature::is_recent;
use crate::dialect::{EventKind, Rejection, Signed, Signing, Writing, samples};
use crate::model::{Event, HeaderCase, Headers, Time, UrlEnding, WebhookSecrets};

pub struct Version {
    pub(super) profile: Profile,
    pub(super) templates: Templates,
    /// This has each event type of the catalogue, and the test.
    pub(super) events: HashMap<String, EventRules>,
    pub(super) headers: Vec<(String, Template)>,
    pub(super) query: Vec<(String, Template)>,
    pub(super) test_payload: String,
}

pub(super) struct EventRules {
    /// A template reads this as `event.name`.
    pub name: Arc<str>,
    pub body: Template,
}

impl Version {
    pub fn name(&self) -> &str {
        &self.profile.name
    }

    pub fn catalogue(&self) -> &[EventKind] {
        &self.profile.catalogue
    }

    pub(super) fn body(&self, writing: &Writing) -> Result<Bytes, Mistake> {
        let event_type = &writing.event.event_type;
        let missing = || Mistake { line: 1, cause: format!("the file has no event {event_type}") };
        let EventRules { name, body } = self.events.get(event_type).ok_or_else(missing)?;
        let written = self.templates.render(body, &Inputs::of_body(writing, name.clone()))?;
        match serde_json::from_slice::<IgnoredAny>(&written) {
            Ok(_) => Ok(written.into()),
            Err(error) => Err(body.mistake(format!("the body is not JSON: {error} of what it writes"))),
        }
    }

    pub(super) fn sign(&self, signing: &Signing, signed: &mut Signed) -> Result<(), Mistake> {
        let inputs = self.inputs(signing);
        for (name, template) in &self.headers {
            let text = self.templates.render(template, &inputs)?;
            let unfit =
                |_| template.mistake(format!("the header {name} would hold a line break or a control character"));
            let mut value = HeaderValue::from_bytes(text.trim_ascii()).map_err(unfit)?;
            value.set_sensitive(template.may_show_secret());
            signed.headers.set_as_typed(name, value);
        }
        if self.query.is_empty() {
            return Ok(());
        }
        let mut query = form_urlencoded::Serializer::new(String::new());
        for (name, template) in &self.query {
            query.append_pair(name, &String::from_utf8_lossy(&self.templates.render(template, &inputs)?));
        }
        signed.url_ending = UrlEnding::Query(query.finish());
        Ok(())
    }

    pub(super) fn inputs(&self, signing: &Signing) -> Arc<Inputs> {
        let event_type = signing.event.event_type.as_str();
        let name = self.events.get(event_type).map_or_else(|| event_type.into(), |rules| rules.name.clone());
        Inputs::of_headers(signing, name)
    }

    /// Writes a whole request for each event's sample.
    pub(super) fn try_samples(&self) -> Result<(), Mistake> {
        for kind in self.catalogue() {
            let event = samples::sample_event(kind);
            let [first, second] = samples::SECRETS;
            let tried = self.try_request(&event, first).or_else(|_| self.try_request(&event, second));
            let with_its_event =
                |Mistake { line, cause }| Mistake { line, cause: format!("{cause}, with the sample of {}", kind.name) };
            tried.map_err(with_its_event)?;
        }
        Ok(())
    }

    /// Finds out now if the templates cannot use a secret, as when they decode one that is not base64.
    pub(super) fn try_secret(&self, secret: &str) -> Result<(), Mistake> {
        self.try_request(&samples::sample_event(&self.catalogue()[0]), secret)
    }

    fn try_request(&self, event: &Event, secret: &str) -> Result<(), Mistake> {
        let body = self.body(&samples::writing(event))?;
        let mut signed = Signed { headers: Headers::new(HeaderCase::Title), url_ending: UrlEnding::None };
        samples::signing(event, &body, secret, |signing| self.sign(signing, &mut signed))
    }
}

/// A receiver has the first two, and can find the others in the headers.
const KNOWN_TO_RECEIVER: [&str; 4] = ["body", "secret", "now", "delivery_id"];
/// Each guess costs a signature.
const MOST_GUESSES: usize = 8;

/// The receiver's side. It writes the signature again, from what the request itself shows.
pub fn verify(version: &Version, headers: &HeaderMap, body: &[u8], secret: &str, now: Time) -> Result<(), Rejection> {
    let mut signatures = version.headers.iter().filter(|(_, template)| template.uses("secret"));
    let checkable = signatures.find(|(_, template)| template.inputs().all(|name| KNOWN_TO_RECEIVER.contains(&name)));
    let (name, template) = checkable.ok_or(Rejection::NotCheckable)?;
    let given = headers.get(name).ok_or(Rejection::Unsigned)?;

    let event = &samples::sample_event(&version.catalogue()[0]);
    let secrets = &WebhookSecrets { secret: Some(secret.to_owned()), ..WebhookSecrets::default() };
    let times = guesses(headers, time_in, now);
    for delivery_id in guesses(headers, |word| word.parse().ok(), Uuid::nil()) {
        for &signed_at in &times {
            let signing = Signing { delivery_id, event, body, attempt: 1, now: signed_at, secrets, account_key: None };
            let expected = version.templates.render(template, &version.inputs(&signing)).unwrap_or_default();
            if bool::from(expected.trim_ascii().ct_eq(given.as_bytes())) {
                return if template.uses("now") { is_recent(signed_at.timestamp(), now) } else { Ok(()) };
            }
        }
    }
    Err(Rejection::WrongSignature)
}

/// Lists what `read` makes of the headers' words, and then `otherwise`.
fn guesses<T>(headers: &HeaderMap, read: impl Fn(&str) -> Option<T>, otherwise: T) -> Vec<T> {
    let values = headers.values().filter_map(|value| value.to_str().ok());
    let words = values.flat_map(|value| value.split([',', ';', '=', ' ']));
    words.filter_map(read).take(MOST_GUESSES).chain([otherwise]).collect()
}

fn time_in(word: &str) -> Option<Time> {
    match (word.parse(), word.len()) {
        (Ok(seconds), 10) => Time::from_timestamp(seconds, 0),
        (Ok(milliseconds), 13) => Time::from_timestamp_millis(milliseconds),
        _ => word.parse().ok(),
    }
}
