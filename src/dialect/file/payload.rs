//! Hands a payload to a template so that each of its values can be written back with the bytes that it came with.
//!
//! Strings, whole numbers and booleans become the engine's own values, so that a template can compare them.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use serde_json::value::RawValue;

use crate::model::{json, lock};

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
