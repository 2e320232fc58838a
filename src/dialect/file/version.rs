//! One version of a dialect file, ready to write requests and to verify them.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue};
use serde::de::IgnoredAny;
use subtle::ConstantTimeEq;
use uuid::Uuid;

use crate::dialect::proof::Carrier;
use crate::dialect::rules::Profile;
use crate::dialect::signature::is_recent;
use crate::dialect::template::{Budget, Input, Inputs, Mistake, Template};
use crate::dialect::{EventKind, Given, Rejection, Signed, Signing, TEST_EVENT, Writing, samples};
use crate::model::{Event, Time, UrlEnding};

pub struct Version {
    pub(super) profile: Profile,
    /// This has each event type of the catalogue, and the test.
    pub(super) events: HashMap<String, EventRules>,
    /// The headers come first, and then the query's parameters.
    pub(super) carriers: Vec<Carrier>,
    pub(super) test_payload: String,
    /// The file says `absent = "null"`.
    pub(super) is_lenient: bool,
}

pub(super) struct EventRules {
    /// A template reads this as `event.name`.
    pub name: String,
    pub body: Arc<Template>,
    /// Its table begins on this line.
    pub line: usize,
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
        let missing = || Mistake::new(1, format!("the file has no event {event_type}"));
        let body = &self.events.get(event_type).ok_or_else(missing)?.body;
        let written = body.render(&self.inputs(writing.event, writing.delivery_id, writing.given, writing.budget))?;
        match serde_json::from_str::<IgnoredAny>(&written) {
            // A buffer that grew by doubling may be twice the size that the node's budget counts.
            Ok(_) => Ok(written.into_bytes().into_boxed_slice().into()),
            Err(error) => {
                Err(Mistake::new(body.first_line, format!("the body is not JSON: {error} of what it writes")))
            }
        }
    }

    pub(super) fn sign(&self, signing: &Signing, signed: &mut Signed) -> Result<(), Mistake> {
        let inputs = self.attempt_inputs(signing);
        let mut query = form_urlencoded::Serializer::new(String::new());
        for Carrier { name, is_in_query, template } in &self.carriers {
            let text = template.render(&inputs)?;
            if text.is_empty() && template.uses(Input::PreviousSecret) {
                continue;
            }
            if *is_in_query {
                query.append_pair(name, &text);
                continue;
            }
            let cause = || format!("the header {name} would hold a line break or a control character");
            let value = HeaderValue::from_bytes(text.trim_ascii().as_bytes());
            let mut value = value.map_err(|_| Mistake::new(template.first_line, cause()))?;
            value.set_sensitive(template.may_show_secret);
            signed.headers.set_as_typed(name, value);
        }
        if let Some(query) = Some(query.finish()).filter(|query| !query.is_empty()) {
            signed.url_ending = UrlEnding::Query(query);
        }
        Ok(())
    }

    fn inputs<'a>(&'a self, event: &'a Event, delivery_id: Uuid, given: Given<'a>, budget: &'a Budget) -> Inputs<'a> {
        let event_name = self.events.get(&event.event_type).map_or(&event.event_type, |rules| &rules.name);
        // A test has no payment, and the headers that all events share may ask for one.
        let is_lenient = self.is_lenient || event.event_type == TEST_EVENT;
        Inputs { event, event_name, delivery_id, given, signing: None, is_lenient, budget }
    }

    pub(super) fn attempt_inputs<'a>(&'a self, signing: &'a Signing<'a>) -> Inputs<'a> {
        let inputs = self.inputs(signing.event, signing.delivery_id, signing.given, signing.budget);
        Inputs { signing: Some(signing), ..inputs }
    }
}

/// A receiver has the first two, has no need of the third, and can find the others in the headers.
const KNOWN_TO_RECEIVER: [Input; 5] =
    [Input::Body, Input::Secret, Input::PreviousSecret, Input::Now, Input::DeliveryId];
/// Each guess costs a signature.
const MOST_GUESSES: usize = 8;

/// The receiver's side. It writes the signature again, from what the request itself shows.
pub fn verify(version: &Version, headers: &HeaderMap, body: &[u8], secret: &str, now: Time) -> Result<(), Rejection> {
    let is_checkable = |Carrier { is_in_query, template, .. }: &&Carrier| {
        !is_in_query
            && template.uses(Input::Secret)
            && template.inputs().all(|input| KNOWN_TO_RECEIVER.contains(&input))
    };
    let Carrier { name, template, .. } = version.carriers.iter().find(is_checkable).ok_or(Rejection::NotCheckable)?;
    let given = headers.get(name).ok_or(Rejection::Unsigned)?;

    let event = &samples::sample_event(&version.catalogue()[0]);
    let times = guesses(headers, time_in, now);
    for delivery_id in guesses(headers, |word| word.parse().ok(), Uuid::nil()) {
        for &signed_at in &times {
            // The template reads none of the sample's other inputs.
            let render = |sample: &Signing| {
                template.render(&version.attempt_inputs(&Signing { delivery_id, now: signed_at, ..*sample }))
            };
            let Ok(expected) = samples::signing(event, body, secret, render) else { continue };
            if is_signed(given.as_bytes(), expected.trim_ascii().as_bytes(), template.uses(Input::PreviousSecret)) {
                return if template.uses(Input::Now) { is_recent(signed_at.timestamp(), now) } else { Ok(()) };
            }
        }
    }
    Err(Rejection::WrongSignature)
}

/// During a rotation a header may hold a second signature, and then has more words than are expected.
fn is_signed(given: &[u8], expected: &[u8], may_be_several: bool) -> bool {
    let ends_word = |byte: &u8| may_be_several && b" ,;".contains(byte);
    expected.split(ends_word).all(|word| given.split(ends_word).any(|one| one.ct_eq(word).into()))
}

/// Lists what `read` makes of the headers' words, and then `otherwise`.
fn guesses<T>(headers: &HeaderMap, read: impl Fn(&str) -> Option<T>, otherwise: T) -> Vec<T> {
    let values = headers.values().filter_map(|value| value.to_str().ok());
    let words = values.flat_map(|value| value.split([',', ';', '=', ' ']));
    words.filter_map(read).take(MOST_GUESSES).chain([otherwise]).collect()
}

/// Reads RFC 3339, or Unix seconds or milliseconds.
pub fn time_in(word: &str) -> Option<Time> {
    match (word.parse(), word.len()) {
        (Ok(seconds), 10) => Time::from_timestamp(seconds, 0),
        (Ok(milliseconds), 13) => Time::from_timestamp_millis(milliseconds),
        _ => word.parse().ok(),
    }
}
