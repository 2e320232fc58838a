//! All the dialects and event types of an installation, as they were at one revision.

use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

use super::ids::{IdPaths, NamedIds};
use super::{BUILT_IN, Dialect, EventKind};
use crate::model::{Event, Message, PaymentIds, Revision, message};

/// The operator's settings for registrations.
#[derive(Clone)]
pub struct Offer {
    pub default: String,
    /// Merchants may choose these. With none listed, they may choose any.
    pub to_merchants: Vec<String>,
}

pub struct Registry {
    pub revision: Revision,
    pub offer: Offer,
    dialects: Vec<Dialect>,
    /// These are sorted by name.
    own_types: Vec<EventKind>,
    /// For an event type, these are the dialects whose files say where its ids are.
    id_paths: HashMap<String, Vec<(String, IdPaths)>>,
}

impl Default for Offer {
    fn default() -> Self {
        Self { default: super::DEFAULT.to_owned(), to_merchants: Vec::new() }
    }
}

impl Offer {
    pub fn includes(&self, dialect: &str) -> bool {
        self.to_merchants.is_empty() || self.to_merchants.iter().any(|name| name == dialect)
    }
}

impl Registry {
    /// Makes the registry of an installation to which nothing has been added.
    pub fn built_in(offer: Offer) -> Self {
        Self::new(Revision::default(), offer, Vec::new(), Vec::new())
    }

    /// Each of the operator's types comes with whether `standard` webhooks may take it.
    pub fn new(
        revision: Revision,
        offer: Offer,
        from_files: Vec<Dialect>,
        mut own_types: Vec<(EventKind, bool)>,
    ) -> Self {
        own_types.sort_by(|(one, _), (other, _)| one.name.cmp(&other.name));
        let mut dialects = BUILT_IN.clone();
        for dialect in dialects.iter_mut().filter(|dialect| dialect.profile.takes_own_types) {
            let taken = own_types.iter().filter(|(_, is_standard)| *is_standard).map(|(kind, _)| kind.clone());
            Arc::make_mut(&mut dialect.profile).catalogue.extend(taken);
        }
        let mut id_paths: HashMap<String, Vec<_>> = HashMap::new();
        for dialect in &from_files {
            for kind in dialect.catalogue().iter().filter(|kind| kind.id_paths.all().next().is_some()) {
                id_paths.entry(kind.name.to_string()).or_default().push((dialect.to_string(), kind.id_paths.clone()));
            }
        }
        dialects.extend(from_files);
        Self { revision, offer, dialects, own_types: own_types.into_iter().map(|(kind, _)| kind).collect(), id_paths }
    }

    /// Adds to an event's `usual` ids those that the files name, if any does.
    pub fn named_ids(&self, event: &Event, usual: &PaymentIds) -> Option<NamedIds> {
        let by_dialect = self.id_paths.get(&event.event_type)?;
        let payload = String::from_utf8_lossy(&event.payload);
        let mut named = NamedIds { payment_ids: usual.clone(), ordering_keys: Vec::new() };
        for (dialect, paths) in by_dialect {
            named.add(dialect, paths, &payload);
        }
        Some(named)
    }

    /// Lists the built-in ones first.
    pub fn dialects(&self) -> &[Dialect] {
        &self.dialects
    }

    pub fn dialect(&self, name: &str) -> Option<&Dialect> {
        self.dialects.iter().find(|dialect| dialect.name() == name)
    }

    /// Lists those that a new webhook may have. An operator may choose any.
    pub fn choices(&self, is_operator: bool) -> Vec<&Dialect> {
        self.dialects.iter().filter(|dialect| is_operator || self.offer.includes(dialect.name())).collect()
    }

    /// Finds a new webhook's dialect. The error is a message for its `dialect` field.
    pub fn choose(&self, name: Option<&str>, is_operator: bool) -> Result<&Dialect, Message> {
        let choices = self.choices(is_operator);
        let name = name.unwrap_or(&self.offer.default);
        choices.iter().copied().find(|dialect| dialect.name() == name).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|dialect| dialect.name()).collect();
            message!("not-one-of", choices = names.join(", "))
        })
    }

    /// Lists each event type once, the built-in ones first.
    pub fn event_types(&self) -> impl Iterator<Item = &EventKind> {
        let is_first = |kind: &&EventKind| built_in_type(&kind.name).is_some_and(|(_, first)| ptr::eq(first, *kind));
        BUILT_IN.iter().flat_map(Dialect::catalogue).filter(is_first).chain(&self.own_types)
    }

    pub fn own_type(&self, name: &str) -> Option<&EventKind> {
        let place = self.own_types.binary_search_by(|kind| (*kind.name).cmp(name)).ok()?;
        Some(&self.own_types[place])
    }

    /// Says whether `standard` webhooks may take this type.
    pub fn is_standard(&self, name: &str) -> bool {
        self.dialects().iter().any(|dialect| dialect.profile.takes_own_types && dialect.has(name))
    }
}

impl EventKind {
    pub fn is_built_in(&self) -> bool {
        built_in_type(&self.name).is_some()
    }
}

const NAME_CHARS: usize = 100;

/// The operator's notices have types that begin so.
const RESERVED_PREFIX: &str = "pixhook.";

/// Finds a built-in event type, and the dialect that defines it.
pub(super) fn built_in_type(event_type: &str) -> Option<(&'static Dialect, &'static EventKind)> {
    BUILT_IN.iter().find_map(|dialect| Some((dialect, dialect.kind(event_type)?)))
}

/// A name goes into headers, JSON and lists with commas as it is, so it has few kinds of character.
pub fn check_own_type_name(name: &str) -> Result<(), Message> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-:/".contains(letter);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if !starts_well || name.len() > NAME_CHARS || !name.chars().all(is_plain) {
        return Err(message!("event-type-bad-name", max = NAME_CHARS));
    }
    if name.starts_with(RESERVED_PREFIX) || built_in_type(name).is_some() {
        return Err(message!("event-type-built-in"));
    }
    Ok(())
}
