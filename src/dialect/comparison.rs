//! How two bodies differ, and many requests' differences by kind. No value is quoted, since any could be a secret
//! or a payer's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{json, limits};

/// A report keeps this many kinds and headers' names, and this many places of each kind, however long its input is.
const MOST_KINDS: usize = 200;
const MOST_PLACES: usize = 10;
const SHOWN_CHARS: usize = 60;

/// Each kind of difference that one request has, with an example if there is one.
pub type Found = BTreeMap<String, Option<String>>;

#[derive(Default, Serialize, ToSchema)]
pub struct Comparison {
    pub compared: u64,
    /// This many of those differ in some way.
    pub different: u64,
    /// The commonest comes first.
    pub differences: Vec<Difference>,
    /// The earlier requests had these, which the dialect does not write. They are no difference.
    pub headers_not_written: BTreeSet<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Difference {
    pub kind: String,
    /// In it each digit is a 9, and each letter an a.
    pub example: Option<String>,
    pub count: u64,
    /// These are the first ten lines, or events' ids, that have it.
    #[schema(value_type = Vec<String>)]
    pub places: Vec<serde_json::Value>,
}

impl Comparison {
    pub fn add(&mut self, place: serde_json::Value, found: Found) {
        self.compared += 1;
        self.different += u64::from(!found.is_empty());
        for (mut kind, mut example) in found {
            if self.differences.len() >= MOST_KINDS && self.differences.iter().all(|known| known.kind != kind) {
                (kind, example) = ("further kinds of difference".to_owned(), None);
            }
            let index = self.differences.iter().position(|known| known.kind == kind).unwrap_or_else(|| {
                self.differences.push(Difference { kind, example, count: 0, places: Vec::new() });
                self.differences.len() - 1
            });
            let difference = &mut self.differences[index];
            difference.count += 1;
            if difference.places.len() < MOST_PLACES && difference.places.last() != Some(&place) {
                difference.places.push(place.clone());
            }
            self.differences.sort_by_key(|difference| Reverse(difference.count));
        }
    }

    pub fn note_not_written(&mut self, header: &str) {
        if self.headers_not_written.len() < MOST_KINDS {
            self.headers_not_written.insert(header.chars().take(SHOWN_CHARS).collect());
        }
    }
}

/// Adds at least one difference, unless the two are the same bytes.
pub fn compare_bodies(before: &str, written: &str, found: &mut Found) {
    if before == written {
        return;
    }
    let known = found.len();
    if serde_json::from_str::<serde::de::IgnoredAny>(before).is_err() {
        found.insert("the earlier body is not JSON".to_owned(), None);
        return;
    }
    compare_values("body", before.trim(), written.trim(), 0, found);
    if found.len() == known {
        found.insert("the body differs only in spaces, line breaks, or the escapes in its names".to_owned(), None);
    }
}

fn compare_values(path: &str, before: &str, written: &str, depth: usize, found: &mut Found) {
    let is_within = depth < limits::EVENT_NESTING;
    match (before.bytes().next(), written.bytes().next()) {
        _ if before == written => {}
        (Some(b'{'), Some(b'{')) if is_within => compare_objects(path, before, written, depth, found),
        (Some(b'['), Some(b'[')) if is_within => {
            let (before, written) = (json::items(before).unwrap_or_default(), json::items(written).unwrap_or_default());
            if before.len() != written.len() {
                found.insert(format!("{path} has another number of items"), None);
            }
            for (before, written) in before.into_iter().zip(written) {
                compare_values(&format!("{path}[]"), before, written, depth + 1, found);
            }
        }
        _ if json::unquote(before).is_some_and(|text| Some(text) == json::unquote(written)) => {
            found.insert(format!("{path} is the same text with other escapes"), None);
        }
        _ => {
            let (from, to) = (shape(before), shape(written));
            let example =
                if from == to { format!("another value of the form {from}") } else { format!("{from} became {to}") };
            found.insert(format!("{path} differs"), Some(example));
        }
    }
}

fn compare_objects(path: &str, before: &str, written: &str, depth: usize, found: &mut Found) {
    let (before, written) = (json::members(before).unwrap_or_default(), json::members(written).unwrap_or_default());
    let [old, new] =
        [&before, &written].map(|members| BTreeMap::from_iter(members.iter().map(|one| (&*one.name, one.value))));
    let path_of = |name: &str| format!("{path}.{}", if is_a_field(name) { name } else { "*" });
    for (name, value) in &old {
        match new.get(name) {
            Some(other) => compare_values(&path_of(name), value, other, depth + 1, found),
            None => drop(found.insert(format!("{} is missing", path_of(name)), None)),
        }
    }
    for name in new.keys().filter(|name| !old.contains_key(*name)) {
        found.insert(format!("{} is extra", path_of(name)), None);
    }
    let [old_order, new_order] = [&before, &written].map(|members| {
        members.iter().map(|one| &*one.name).filter(|name| old.contains_key(name) && new.contains_key(name))
    });
    if !old_order.eq(new_order) {
        found.insert(format!("the members of {path} are in another order"), None);
    }
}

/// Some objects are maps, whose names may be payers' documents, phones or addresses.
fn is_a_field(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    is_word && name.len() <= SHOWN_CHARS && name.bytes().filter(u8::is_ascii_digit).count() <= 3
}

/// Keeps only a value's punctuation and length, which are what tell one format from another.
fn shape(value: &str) -> String {
    let hide = |letter: char| match letter {
        _ if matches!(value, "null" | "true" | "false") => letter,
        '0'..='9' => '9',
        _ if letter.is_uppercase() => 'A',
        _ if letter.is_ascii_punctuation() || letter == ' ' => letter,
        _ => 'a',
    };
    value.chars().take(SHOWN_CHARS).map(hide).collect()
}
