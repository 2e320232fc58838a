//! An event type, built in or the operator's own.

use std::borrow::Cow;

use super::{BUILT_IN, Dialect, samples};
use crate::model::{Message, message};

const NAME_CHARS: usize = 100;
/// The operator's notices have types that begin so.
const RESERVED_PREFIX: &str = "pixhook.";

/// An event type that a webhook can subscribe to.
#[derive(Clone, Debug)]
pub struct EventKind {
    pub name: Cow<'static, str>,
    pub meaning: Message,
    /// The values that its `status` may have; none if it is free.
    pub statuses: &'static [&'static str],
    pub(super) own_sample: Option<String>,
}

pub(super) const fn kind(name: &'static str, statuses: &'static [&'static str], meaning: Message) -> EventKind {
    EventKind { name: Cow::Borrowed(name), meaning, statuses, own_sample: None }
}

impl EventKind {
    pub fn own(name: String, description: &str, sample: Option<String>) -> Self {
        Self { name: name.into(), meaning: message!("as-given", text = description), statuses: &[], own_sample: sample }
    }

    /// Returns a realistic payload, the same each time.
    pub fn sample(&self) -> Option<String> {
        self.own_sample.clone().or_else(|| samples::sample(&self.name))
    }

    pub fn is_built_in(&self) -> bool {
        built_in(&self.name).is_some()
    }
}

/// Finds a built-in event type, and the dialect that defines it.
pub(super) fn built_in(event_type: &str) -> Option<(&'static Dialect, &'static EventKind)> {
    BUILT_IN.iter().find_map(|dialect| Some((dialect, dialect.kind(event_type)?)))
}

/// A name goes into headers, JSON and lists with commas as it is, so it has few kinds of character.
pub fn check_own_type_name(name: &str) -> Result<(), Message> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-:/".contains(letter);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if !starts_well || name.len() > NAME_CHARS || !name.chars().all(is_plain) {
        return Err(message!("event-type-bad-name", max = NAME_CHARS));
    }
    if name.starts_with(RESERVED_PREFIX) || built_in(name).is_some() {
        return Err(message!("event-type-built-in"));
    }
    Ok(())
}
