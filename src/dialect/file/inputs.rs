//! All that a template can read. Each input is made only if it is asked for.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use chrono::SecondsFormat;
use minijinja::Value;
use minijinja::value::{Enumerator, Object};
use uuid::Uuid;

use super::payload::{self, Spellings};
use super::templates::Place;
use crate::dialect::{Signing, Writing};
use crate::model::{Event, Time};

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
        let read = || payload::value_of(&String::from_utf8_lossy(&self.event.payload), &self.spellings);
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
