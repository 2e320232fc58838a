//! What is proved of a file before it is stored, and what its author is warned of.

use std::collections::BTreeSet;

use bytes::Bytes;

use super::version::Version;
use crate::dialect::proof::{Proof, Repeats};
use crate::dialect::template::{Expr, Input, Mistake, Template};
use crate::dialect::{Dialect, EventKind, Signed, SignedWith, Signing, TEST_EVENT, ids, samples};
use crate::model::{Event, HeaderCase, Headers, PreviousSecret, UrlEnding, WebhookSecrets, limits};

/// A request's body, headers and query.
type Written = (Bytes, Vec<http::HeaderValue>, UrlEnding);

impl Version {
    /// Reads a file that someone has just written, and also proves with its samples that it can write each request.
    pub fn read_new(source: &str) -> Result<Self, Mistake> {
        if source.len() > limits::DIALECT_FILE_BYTES {
            return Err(Mistake::new(1, format!("the file is over {} KiB", limits::DIALECT_FILE_BYTES / 1024)));
        }
        let mut version = Self::read(source)?;
        let mistakes = version.templates().filter_map(|template| template.first_mistake.clone());
        if let Some(first) = mistakes.min_by_key(|mistake| mistake.line) {
            return Err(first);
        }
        if let Some(carrier) = version.carriers.iter().find(|carrier| carrier.template.signs_without_secret()) {
            let advice = "Whoever reads the file could sign, so give the key as each webhook's secret";
            let cause = format!("{} has an HMAC whose key is not made from secret. {advice}", carrier.name);
            return Err(Mistake::new(carrier.template.first_line, cause));
        }
        for kind in version.profile.catalogue.clone() {
            version.try_event(&kind)?;
        }
        version.try_test()?;
        version.try_id_paths()?;
        Ok(version)
    }

    fn templates(&self) -> impl Iterator<Item = &Template> {
        self.events.values().map(|rules| &*rules.body).chain(self.carriers.iter().map(|carrier| &carrier.template))
    }

    fn try_event(&mut self, kind: &EventKind) -> Result<(), Mistake> {
        let event = samples::sample_event(kind);
        if kind.sample().is_some() {
            return self.try_request(&event).map(drop).map_err(|mistake| Mistake {
                cause: format!("{} (with the sample of {})", mistake.cause, kind.name),
                ..mistake
            });
        }
        // With no sample every member is null, which still shows a body that is not JSON.
        let is_lenient = std::mem::replace(&mut self.is_lenient, true);
        let tried = self.try_request(&event);
        self.is_lenient = is_lenient;
        tried.map(drop).or_else(|mistake| if mistake.is_absence { Ok(()) } else { Err(mistake) })
    }

    fn test_event(&self) -> Event {
        Event { event_type: TEST_EVENT.to_owned(), payload: self.test_payload.clone().into(), ..samples::empty_event() }
    }

    /// A test must differ from every other event by more than its payload.
    fn try_test(&self) -> Result<(), Mistake> {
        let event = self.test_event();
        let of_type = |name: &str| Event { event_type: name.to_owned(), ..event.clone() };
        let test = self.try_request(&event).map_err(|mistake| Mistake {
            cause: format!("{} (in a test event: give [events.\"{TEST_EVENT}\"] a sample)", mistake.cause),
            ..mistake
        })?;
        let mut others = self.catalogue().iter().filter(|kind| kind.name != TEST_EVENT);
        match others.find(|kind| self.try_request(&of_type(&kind.name)).is_ok_and(|other| other == test)) {
            Some(kind) => Err(Mistake::new(
                self.events[TEST_EVENT].line,
                format!("a test would pass for {}: give it a body of its own, or write event.name", kind.name),
            )),
            None => Ok(()),
        }
    }

    /// A path may serve many events, and one of them must have it. An event with no sample may.
    fn try_id_paths(&self) -> Result<(), Mistake> {
        let named = || self.catalogue().iter().flat_map(|kind| kind.id_paths.all().map(move |path| (kind, path)));
        let may_have = |kind: &EventKind, path| kind.sample().is_none_or(|sample| !ids::find(&sample, path).is_empty());
        let found: BTreeSet<&str> = named().filter(|(kind, path)| may_have(kind, path)).map(|(_, path)| path).collect();
        match named().find(|(_, path)| !found.contains(path)) {
            Some((kind, path)) => {
                let cause = format!("the ids name {path}, and no sample has a text or a number there");
                Err(Mistake::new(self.events[&*kind.name].line, cause))
            }
            None => Ok(()),
        }
    }

    /// Finds out now if the templates cannot use a secret, as when they decode one that is not base64.
    pub(super) fn try_secret(&self, secret: &str) -> Result<(), Mistake> {
        samples::signing(&self.test_event(), b"{}", secret, |signing| {
            let mut with_secret = self.carriers.iter().filter(|carrier| carrier.template.uses(Input::Secret));
            with_secret.try_for_each(|carrier| match carrier.template.render(&self.attempt_inputs(signing)) {
                Err(mistake) if !mistake.is_absence => Err(mistake),
                _ => Ok(()),
            })
        })
    }

    fn try_request(&self, event: &Event) -> Result<Written, Mistake> {
        let body = samples::writing(event, |writing| self.body(writing))?;
        let secret = samples::SECRETS.into_iter().find(|secret| self.try_secret(secret).is_ok());
        let mut signed = Signed { headers: Headers::new(HeaderCase::Title), url_ending: UrlEnding::None };
        samples::signing(event, &body, secret.unwrap_or(samples::SECRETS[0]), |signing| {
            // A request must also be written on the day after a rotation.
            let replaced = |secret| PreviousSecret { secret, replaced_at: signing.now };
            let secrets =
                &WebhookSecrets { previous: signing.secrets.secret.clone().map(replaced), ..signing.secrets.clone() };
            self.sign(&Signing { secrets, ..*signing }, &mut signed)?;
            self.sign(signing, &mut signed)
        })?;
        Ok((body, signed.headers.iter().map(|(_, value)| value.clone()).collect(), signed.url_ending))
    }

    /// Lists what may be wrong with a file, and yet may be what its author wants.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let samples: Vec<serde_json::Value> =
            self.catalogue().iter().filter_map(|kind| kind.sample()?.parse().ok()).collect();
        for kind in self.catalogue().iter().filter(|kind| kind.sample().is_none()) {
            warnings.push(format!("{} has no sample, so the members that it reads are not checked.", kind.name));
        }
        if warnings.is_empty() {
            let mut unknown: BTreeSet<_> = self.templates().flat_map(Template::members).collect();
            unknown.retain(|path| !samples.iter().any(|sample| path.is_in(sample)));
            warnings.extend(unknown.iter().map(|path| format!("No sample has {path}. Is it misspelt?")));
        }
        if self.profile.repeats == Repeats::CannotBeTold {
            let advice = "Write event.id in every body, or delivery_id in a header";
            warnings.push(format!("A receiver cannot tell a repeat from a second, equal event. {advice}."));
        }
        if self.profile.signed_with != SignedWith::Nothing && Proof::of(&self.carriers, false).is_none() {
            let advice = "Put each value that is signed, other than the body, in a header or the query";
            warnings.push(format!("The portal's guide cannot derive code that verifies these requests. {advice}."));
        }
        warnings
    }

    /// Lists the keys that differ from those of the dialect that this replaces, and that no request shows.
    pub fn changed_settings(&self, before: &Dialect) -> Vec<&'static str> {
        let (new, old) = (&self.profile, &*before.profile);
        let keys = [
            ("timeout", new.schedule.timeout != old.schedule.timeout),
            ("retry_delays", new.schedule.retry_delays != old.schedule.retry_delays),
            ("success", new.success != old.success),
        ];
        keys.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| key).collect()
    }

    /// Lists the event types whose ordering key was elsewhere in the dialect that this replaces.
    pub fn moved_ordering_keys(&self, before: &Dialect) -> Vec<&str> {
        let has_moved = |new: &&EventKind| {
            before.kind(&new.name).is_some_and(|old| old.id_paths.ordering_key != new.id_paths.ordering_key)
        };
        self.catalogue().iter().filter(has_moved).map(|kind| &*kind.name).collect()
    }

    /// Finds how a receiver can know a repeat. The body is the same in every attempt, so an id in it is enough.
    /// A payment's id is not: one payment may have two equal refunds.
    pub(super) fn repeats(&self) -> Repeats {
        let is_an_id = |expr: &Expr| expr.is(Input::EventId) || expr.is(Input::DeliveryId);
        let varies = |template: &Template| {
            [Input::Now, Input::Attempt, Input::Secret, Input::PreviousSecret].iter().any(|one| template.uses(*one))
        };
        let names_its_event = |kind: &EventKind| {
            let body = &self.events[&*kind.name].body;
            kind.name == TEST_EVENT || body.always_holds().any(is_an_id)
        };
        if self.catalogue().iter().all(names_its_event) {
            return Repeats::SameBody;
        }
        let mut steady = self.carriers.iter().filter(|carrier| !carrier.is_in_query && !varies(&carrier.template));
        match steady.find(|carrier| carrier.template.always_holds().any(is_an_id)) {
            Some(carrier) => Repeats::SameHeader(carrier.name.clone()),
            None => Repeats::CannotBeTold,
        }
    }
}
