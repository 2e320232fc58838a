//! All that a template can read. Each input is made only if it is asked for.
//!
//! A payload is handed over so that each of its values can be written back with the bytes that it came with.
//! Strings, whole numbers and booleans become the engine's own values, so that a template can compare them.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use chrono::SecondsFormat;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::dialect::{Signing, Writing};
use crate::model::{Event, Time, json, lock};

/// The formatter finds the inputs under this name, which no template can spell.
pub const ITSELF: &str = "$inputs";

const EVERYWHERE: &[&str] =
    &["event.id", "event.type", "event.name", "event.time", "account_id", "delivery_id", "payload"];
const IN_HEADERS: &[&str] = &["body", "secret", "attempt", "now"];

pub struct Inputs {
    event: Event,
    event_name: Arc<str>,
    delivery_id: Uuid,
    /// A body has none, since it must be the same in every attempt.
    attempt: Option<AttemptInputs>,
    payload: OnceLock<Value>,
    pub spellings: Arc<Spellings>,
    is_inside_string: AtomicBool,
}

struct AttemptInputs {
    body: Value,
    secret: Value,
    number: u32,
    now: Time,
}

#[derive(Debug)]
struct EventInputs(Arc<Inputs>);

pub fn names(place: Place) -> Vec<&'static str> {
    [EVERYWHERE, if place == Place::Body { &[] } else { IN_HEADERS }].concat()
}

/// Whether a path such as `payload.payer.name` leads into an input.
pub fn exists(path: &str, place: Place) -> bool {
    path == "event" || path.starts_with("payload.") || names(place).contains(&path)
}

impl Inputs {
    pub fn of_body(writing: &Writing, event_name: Arc<str>) -> Arc<Self> {
        Self::new(writing.event, event_name, writing.delivery_id, None)
    }

    pub fn of_headers(signing: &Signing, event_name: Arc<str>) -> Arc<Self> {
        let attempt = AttemptInputs {
            body: Value::from(&*String::from_utf8_lossy(signing.body)),
            secret: Value::from(signing.secrets.secret.as_deref()),
            number: signing.attempt,
            now: signing.now,
        };
        Self::new(signing.event, event_name, signing.delivery_id, Some(attempt))
    }

    fn new(event: &Event, event_name: Arc<str>, delivery_id: Uuid, attempt: Option<AttemptInputs>) -> Arc<Self> {
        Arc::new(Self {
            event: event.clone(),
            event_name,
            delivery_id,
            attempt,
            payload: OnceLock::new(),
            spellings: Arc::default(),
            is_inside_string: AtomicBool::new(false),
        })
    }

    pub fn place(&self) -> Place {
        if self.attempt.is_some() { Place::HeaderOrQuery } else { Place::Body }
    }

    pub fn is_inside_string(&self) -> bool {
        self.is_inside_string.load(Ordering::Relaxed)
    }

    pub fn set_inside_string(&self, is_inside: bool) {
        self.is_inside_string.store(is_inside, Ordering::Relaxed);
    }

    fn payload(&self) -> Value {
        let read = || value_of(&String::from_utf8_lossy(&self.event.payload), &self.spellings);
        self.payload.get_or_init(read).clone()
    }
}

impl Object for Inputs {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        let attempt = self.attempt.as_ref();
        Some(match key {
            ITSELF => Value::from_dyn_object(self.clone()),
            "event" => Value::from_object(EventInputs(self.clone())),
            "account_id" => self.event.account_id.into(),
            "delivery_id" => self.delivery_id.to_string().into(),
            "payload" => self.payload(),
            "body" => attempt?.body.clone(),
            "secret" => attempt?.secret.clone(),
            "attempt" => attempt?.number.into(),
            "now" => time_value(attempt?.now),
            _ => return None,
        })
    }
}

impl Object for EventInputs {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let Inputs { event, event_name, .. } = &*self.0;
        Some(match key.as_str()? {
            "id" => event.id.to_string().into(),
            "type" => event.event_type.as_str().into(),
            "name" => event_name.clone().into(),
            "time" => time_value(event.accepted_at()),
            _ => return None,
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&["id", "type", "name", "time"])
    }
}

/// A time is its text in RFC 3339, so the filters take a payload's own times too.
fn time_value(time: Time) -> Value {
    time.to_rfc3339_opts(SecondsFormat::Millis, true).into()
}

/// The engine asks for this. It shows nothing, since the inputs hold a secret and a payload.
impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("inputs")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Body,
    HeaderOrQuery,
}

/// How the payload spelt those of its strings that have an escape, by the address of their text.
/// Each text is kept here too, so that no other can get its address.
#[derive(Debug, Default)]
pub struct Spellings(Mutex<HashMap<usize, (Arc<str>, String)>>);

/// JSON that is written as it stands: an object, a list, or a number that is not a plain integer.
#[derive(Debug)]
struct Verbatim {
    json: String,
    spellings: Arc<Spellings>,
    members: OnceLock<Value>,
}

/// A null is the same as an absent member, so that `default` replaces both.
pub fn value_of(json: &str, spellings: &Arc<Spellings>) -> Value {
    if let Some(text) = json::unquote(json) {
        return if json.contains('\\') { spellings.keep(text.into(), json) } else { Value::from(&*text) };
    }
    match (json, json.parse::<i64>()) {
        ("null", _) => Value::UNDEFINED,
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        (_, Ok(integer)) if json != "-0" => integer.into(),
        _ => verbatim(json.to_owned(), spellings.clone()),
    }
}

pub fn number(digits: String) -> Value {
    verbatim(digits, Arc::default())
}

fn verbatim(json: String, spellings: Arc<Spellings>) -> Value {
    Value::from_object(Verbatim { json, spellings, members: OnceLock::new() })
}

pub fn as_published(value: &Value) -> Option<&str> {
    value.downcast_object_ref::<Verbatim>().map(|verbatim| verbatim.json.as_str())
}

impl Spellings {
    fn keep(&self, text: Arc<str>, json: &str) -> Value {
        let mut spellings = lock(&self.0);
        spellings.insert(text.as_ptr().addr(), (text.clone(), json.to_owned()));
        text.into()
    }

    /// Writes a text as a JSON string, in the payload's own spelling if it came from there.
    pub fn json_of(&self, text: &str) -> String {
        let spellings = lock(&self.0);
        match spellings.get(&text.as_ptr().addr()).filter(|(kept, _)| kept.len() == text.len()) {
            Some((_, json)) => json.clone(),
            None => serde_json::to_string(text).expect("any text is a JSON string"),
        }
    }
}

impl Verbatim {
    fn members(&self) -> &Value {
        let read = |json| value_of(json, &self.spellings);
        self.members.get_or_init(|| {
            if self.json.starts_with('[') {
                let items: Vec<&RawValue> = serde_json::from_str(&self.json).unwrap_or_default();
                return Value::from(items.iter().map(|item| read(item.get())).collect::<Vec<_>>());
            }
            let members = json::members(&self.json).unwrap_or_default();
            Value::from_pairs(members.iter().map(|member| (&*member.name, read(member.value))))
        })
    }
}

impl Object for Verbatim {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        match self.json.bytes().next() {
            Some(b'{') => ObjectRepr::Map,
            Some(b'[') => ObjectRepr::Seq,
            _ => ObjectRepr::Plain,
        }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.members().as_object()?.get_value(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        match self.members().as_object() {
            Some(members) if self.repr() != ObjectRepr::Plain => members.enumerate(),
            _ => Enumerator::NonEnumerable,
        }
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.json)
    }
}
