//! Turns a JSON or JSON Lines file into events, each with a key that is the same on every run.

use std::collections::HashMap;
use std::fmt::Display;

use anyhow::{Context, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use sha2::{Digest, Sha256};

use super::service::Written;
use crate::dialect;
use crate::model::{AccountId, json, limits};
use crate::ops::input::new_event::NewEvent;
use crate::ops::input::value::{FromValue, Value};

/// What the command line says about every event of the file.
#[derive(Clone, Copy)]
pub struct Defaults<'a> {
    pub event_type: Option<&'a str>,
    pub account_id: Option<AccountId>,
    pub account_reference: Option<&'a str>,
    pub callback_url: Option<&'a str>,
}

impl Defaults<'_> {
    pub fn account(&self) -> String {
        self.account_id.map_or_else(|| self.account_reference.unwrap_or_default().to_owned(), |id| id.to_string())
    }
}

#[derive(Default)]
pub struct Contents {
    pub events: Vec<Written>,
    /// This holds the line on which each of `events` starts.
    pub lines: Vec<usize>,
    pub bad_lines: Vec<BadLine>,
}

pub fn read(text: &str, defaults: Defaults) -> anyhow::Result<Contents> {
    let records = split(text).context("it is not valid JSON")?;
    ensure!(!records.is_empty(), "it holds no event");
    let mut contents = Contents::default();
    let mut keys = Keys::default();
    let mut line = 1;
    let mut counted_up_to = 0;
    for record in records {
        let start = record.as_ptr().addr() - text.as_ptr().addr();
        line += text[counted_up_to..start].matches('\n').count();
        counted_up_to = start;
        match event(record, defaults, &mut keys) {
            Ok(event) => {
                contents.events.push(event);
                contents.lines.push(line);
            }
            Err(error) => contents.bad_lines.push(BadLine { line, error }),
        }
    }
    Ok(contents)
}

/// Returns the slices of `text` that each hold one record. An array or indented JSON must be valid as a whole, since
/// a line from the middle of it could pass for an event.
fn split(text: &str) -> serde_json::Result<Vec<&str>> {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let first_line = lines().next().unwrap_or_default().trim();
    if first_line.starts_with('[') {
        return json::items(text);
    }
    let values =
        serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().map(|value| value.map(RawValue::get));
    let is_indented = first_line == "{" || lines().nth(1).is_some_and(|second| second.trim_start().starts_with('"'));
    match values.collect() {
        Err(_) if !is_indented => Ok(lines().collect()),
        values => values,
    }
}

#[derive(Deserialize)]
struct Shape<'a> {
    event_type: Option<IgnoredAny>,
    idempotency_key: Option<IgnoredAny>,
    ordering_key: Option<IgnoredAny>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
    events: Option<IgnoredAny>,
}

fn event(record: &str, defaults: Defaults, keys: &mut Keys) -> Result<Written, String> {
    let record: &RawValue =
        serde_json::from_str(record).map_err(|error| format!("not valid JSON: {}", cause(&error)))?;
    if !record.get().starts_with('{') {
        return Err("not a JSON object".to_owned());
    }
    let shape: Shape = serde_json::from_str(record.get()).map_err(|error| cause(&error))?;
    if shape.events.is_some() && json::members(record.get()).is_ok_and(|members| members.len() == 1) {
        return Err("is a batch: give the array of its events, without the object around it".to_owned());
    }
    // An event with a misspelt name must be refused, and not be sent as a payload. A Pix's own `payload` is a text.
    let has_field = shape.event_type.or(shape.idempotency_key).or(shape.ordering_key).is_some();
    let is_whole_event = shape.payload.is_some_and(|payload| has_field || payload.get().starts_with('{'));
    let given: NewEvent = match is_whole_event {
        true => serde_json::from_str(record.get()).map_err(|error| cause(&error))?,
        false => NewEvent::default(),
    };
    let event_type = agree("event_type", given.event_type, defaults.event_type.map(str::to_owned))?
        .ok_or("needs both event_type and payload; for a file of bare payloads, give the event type as an argument")?;
    let account_id = agree("account_id", given.account_id, defaults.account_id)?;
    let reference = agree("account_reference", given.account_reference, defaults.account_reference.map(str::to_owned))?;
    if account_id.is_none() && reference.is_none() {
        return Err("has no account_id beside a payload: give one with --account".to_owned());
    }
    if given.callback_url.is_some() && defaults.callback_url.is_some() {
        return Err("has a callback_url, and so has the command".to_owned());
    }
    let agreed =
        Defaults { event_type: Some(&event_type), account_id, account_reference: reference.as_deref(), ..defaults };

    // How the file is indented must change neither the body nor the key.
    let payload = dialect::compact(given.payload.unwrap_or(record).get());
    let payload = RawValue::from_string(payload).map_err(|error| cause(&error))?;
    let key = || keys.next(&agreed.account(), &event_type, payload.get());
    let event = complete(given, agreed, key, &payload).map_err(|error| cause(&error))?;
    if event.get().len() > limits::EVENT_BYTES {
        return Err(format!("larger than {} KiB, the limit for one event", limits::EVENT_BYTES / 1024));
    }
    Ok(event)
}

/// Writes an event with these members, and with a key if it has none. Its other members stay as they were given.
pub fn complete(
    given: NewEvent<'_>,
    members: Defaults<'_>,
    new_key: impl FnOnce() -> String,
    payload: &RawValue,
) -> serde_json::Result<Written> {
    let new_key = given.idempotency_key.is_none().then(|| to_raw_value(&new_key())).transpose()?;
    to_raw_value(&NewEvent {
        account_id: Some(&to_raw_value(&members.account_id)?),
        account_reference: members.account_reference.map(to_raw_value).transpose()?.as_deref(),
        event_type: Some(&to_raw_value(&members.event_type)?),
        callback_url: members.callback_url.map(to_raw_value).transpose()?.as_deref().or(given.callback_url),
        idempotency_key: given.idempotency_key.or(new_key.as_deref()),
        payload: Some(payload),
        ..given
    })
}

fn agree<T: FromValue + PartialEq + Display>(
    name: &str,
    own: Option<&RawValue>,
    given: Option<T>,
) -> Result<Option<T>, String> {
    let own =
        own.map(|json| Value::Json(json.get()).read::<T>()).transpose().map_err(|cause| format!("{name} {cause}"))?;
    match (own, given) {
        (Some(own), Some(given)) if own != given => Err(format!("{name} is {own}, but the command says {given}")),
        (own, given) => Ok(own.or(given)),
    }
}

/// Returns the parser's message without its line number, which counts from the record and not from the file.
fn cause(error: &serde_json::Error) -> String {
    error.to_string().replace(&format!(" at line {} column ", error.line()), " at column ")
}

/// Keys made from content rather than position, so that correcting one line changes no other's.
/// Identical records are separate events, told apart by how many came before.
#[derive(Default)]
struct Keys(HashMap<[u8; 32], usize>);

impl Keys {
    fn next(&mut self, account: &str, event_type: &str, payload: &str) -> String {
        let digest: [u8; 32] = Sha256::digest(format!("{account} {event_type} {payload}")).into();
        let seen = self.0.entry(digest).or_default();
        *seen += 1;
        format!("file-{}-{seen}", hex::encode(digest))
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct BadLine {
    pub line: usize,
    pub error: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAID: Defaults = Defaults {
        event_type: Some("pix.charge.paid"),
        account_id: Some(7),
        account_reference: None,
        callback_url: None,
    };

    fn requests(text: &str) -> String {
        let contents = read(text, PAID).unwrap();
        assert_eq!(contents.bad_lines, []);
        serde_json::to_string(&contents.events).unwrap()
    }

    #[test]
    fn the_layout_of_a_file_changes_neither_payloads_nor_keys() {
        let expected = requests("{\"a\":{\"b\":\"x y\"}}\n{\"a\":10.50}");
        assert!(expected.contains(r#""payload":{"a":{"b":"x y"}}"#) && expected.contains("10.50"), "{expected}");
        for text in [
            "\n  {\"a\": {\"b\": \"x y\"}}  \n\n{\"a\":10.50}\n\n",
            "[\n  {\n    \"a\": { \"b\": \"x y\" }\n  },\n  {\"a\": 10.50}\n]\n",
            "{\n  \"a\": {\n    \"b\": \"x y\"\n  }\n}\n{\n  \"a\": 10.50\n}\n",
            "{\"event_type\":\"pix.charge.paid\",\"payload\":{\"a\":{\"b\":\"x y\"}}}\n{\"a\":10.50}",
        ] {
            assert_eq!(requests(text), expected, "{text}");
        }
    }

    #[test]
    fn an_envelope_is_never_sent_as_a_payload() {
        assert_eq!(requests(r#"{"account_id":7,"payload":{"amount":7}}"#), requests(r#"{"amount":7}"#));
        assert!(requests(r#"{"payload":"000201"}"#).contains(r#""payload":{"payload":"000201"}"#));
        for (text, cause) in [(r#"{"accountId":7,"payload":{}}"#, "accountId"), (r#"{"events":[{}]}"#, "batch")] {
            assert!(read(text, PAID).unwrap().bad_lines[0].error.contains(cause), "{text}");
        }
    }

    #[test]
    fn identical_lines_are_separate_events() {
        let events = read("{}\n{}", PAID).unwrap().events;
        assert_ne!(events[0].get(), events[1].get());
    }

    #[test]
    fn a_bad_line_is_numbered_and_spares_the_others() {
        let other_account = r#"{"account_id":8,"event_type":"pix.charge.paid","payload":{}}"#;
        let misspelt_key = r#"{"idempotencyKey":"k","event_type":"pix.charge.paid","payload":{}}"#;
        let too_large = format!(r#"{{"a":"{}"}}"#, "x".repeat(limits::EVENT_BYTES));
        let contents =
            read(&format!("{{\"a\":\n\n{{}}\n5\n{other_account}\n{misspelt_key}\n{too_large}\n{{}}"), PAID).unwrap();
        assert_eq!(contents.lines, [3, 8]);
        let causes =
            [(1, "not valid JSON"), (4, "not a JSON object"), (5, "is 8"), (6, "idempotencyKey"), (7, "256 KiB")];
        assert_eq!(contents.bad_lines.len(), causes.len());
        for (bad, (line, cause)) in contents.bad_lines.iter().zip(causes) {
            assert!(bad.line == line && bad.error.contains(cause), "{bad:?}");
        }
    }

    #[test]
    fn nothing_is_taken_from_the_middle_of_broken_json() {
        for text in
            ["[\n{\"a\":1},\n{\"a\":2}\n", "{\n\"items\": [\n{\"a\":1}\n],\n}", "{ \"a\": 1,\n\"b\": [\n{}\n],}"]
        {
            let error = read(text, PAID).err().expect(text);
            assert!(format!("{error:#}").contains("at line"), "{error:#}");
        }
    }
}
