//! Writing requests without sending them, to compare a dialect with what another sender wrote, or with its last version.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use uuid::Uuid;

use crate::dialect::comparison::{Comparison, Found, compare_bodies};
use crate::dialect::{Budget, Dialect, Given, Offer, Registry, Signing, TEST_EVENT, Writing};
use crate::model::{
    AccountId, Event, FieldErrors, Message, PreviousSecret, Revision, Time, UrlEnding, WebhookSecrets, id, json,
    message,
};
use crate::ops::input::params::Params;
use crate::ops::{Change, Result};
use crate::outbound::masks::{MASK, SHORTEST_SECRET};
use crate::store::history::events;

/// A dry run takes this many events in all, in equal shares for the types.
const RECENT_EVENTS: usize = 1_000;
const RECENT_OF_A_TYPE: usize = 200;
/// HTTP and proxies add these, so they say nothing of a format.
const OF_TRANSPORT: [&str; 5] = ["host", "content-length", "accept", "accept-encoding", "connection"];
const BODY: &str = "the body";
const ENDING: &str = "the end of the URL";

/// What a request is written from. What a recording leaves out gets a stand-in.
#[derive(Clone, Default)]
struct Inputs {
    event_type: String,
    payload: bytes::Bytes,
    account_id: Option<AccountId>,
    account_reference: Option<String>,
    secret: Option<String>,
    previous_secret: Option<String>,
    event_id: Option<String>,
    delivery_id: Option<String>,
    event_time: Option<Time>,
    now: Option<Time>,
    attempt: Option<i32>,
}

/// Gives an input another value than its stand-in, and says whether the line lacked it.
type Give = fn(&mut Inputs) -> bool;

const OPTIONAL: [(&str, Give); 8] = [
    ("account_id", |inputs| inputs.account_id.replace(1).is_none()),
    ("account_reference", |inputs| inputs.account_reference.replace("other".to_owned()).is_none()),
    ("secret", |inputs| inputs.secret.replace(format!("whsec_{}", "A".repeat(32))).is_none()),
    ("event_id", |inputs| inputs.event_id.replace(Uuid::max().to_string()).is_none()),
    ("delivery_id", |inputs| inputs.delivery_id.replace(Uuid::max().to_string()).is_none()),
    ("event_time", |inputs| inputs.event_time.replace(Time::from_timestamp_nanos(i64::MAX)).is_none()),
    ("now", |inputs| inputs.now.replace(Time::from_timestamp_nanos(i64::MAX)).is_none()),
    ("attempt", |inputs| inputs.attempt.replace(2).is_none()),
];

/// A request's body, each of its headers and the end of its URL, by the names that a report gives them.
type Parts = BTreeMap<String, String>;

impl Inputs {
    /// The headers sign `signed_body` if there is one, so that a mistake in a body is not found again in its signature.
    fn write(&self, dialect: &Dialect, signed_body: Option<&str>) -> std::result::Result<Parts, Message> {
        let event = &Event {
            id: id::first_at(self.event_time.unwrap_or_default()),
            account_id: self.account_id.unwrap_or_default(),
            event_type: self.event_type.clone(),
            payload: self.payload.clone(),
        };
        let delivery_id = self.delivery_id.as_ref().and_then(|id| id.parse().ok()).unwrap_or_default();
        let given = Given {
            account_reference: self.account_reference.as_deref(),
            event_id: Some(self.event_id.as_deref().unwrap_or("none")),
            delivery_id: self.delivery_id.as_deref(),
        };
        let (budget, now) = (&Budget::whole(), self.now.unwrap_or_default());
        let body = dialect.body(&Writing { delivery_id, event, revision: Revision::NEWEST, given, budget })?;
        let previous = self.previous_secret.clone().map(|secret| PreviousSecret { secret, replaced_at: now });
        let signed = dialect.sign(&Signing {
            delivery_id,
            event,
            body: signed_body.map_or(&body, str::as_bytes),
            attempt: self.attempt.unwrap_or(1).unsigned_abs(),
            now,
            secrets: &WebhookSecrets { secret: self.secret.clone(), previous, ..WebhookSecrets::default() },
            account_key: self.secret.as_deref(),
            given,
            budget,
        })?;

        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        // pixhook's own name is no part of any format.
        let own = signed.headers.iter().filter(|(name, value)| {
            !(name.eq_ignore_ascii_case("user-agent") && value.as_bytes().starts_with(b"pixhook/"))
        });
        let mut parts: Parts = own.map(|(name, value)| (format!("header {name}"), text(value.as_bytes()))).collect();
        parts.insert(BODY.to_owned(), text(&body));
        match signed.url_ending {
            UrlEnding::None => {}
            UrlEnding::Text(ending) => drop(parts.insert(ENDING.to_owned(), ending.into_owned())),
            UrlEnding::Query(ending) => drop(parts.insert(ENDING.to_owned(), ending)),
        }
        Ok(parts)
    }
}

/// What another sender made of an event.
struct Recorded {
    /// The names are in lower case.
    headers: BTreeMap<String, String>,
    body: String,
    url: Option<String>,
}

pub struct Rehearsal {
    dialect: Dialect,
    registry: Registry,
    pub comparison: Comparison,
    /// This many lines have no `url`, although the dialect adds to it.
    pub without_url: u64,
}

impl Rehearsal {
    pub fn new(dialect: Dialect) -> Self {
        let own_types = dialect.catalogue().iter().filter(|kind| !kind.is_built_in()).map(|kind| (kind.clone(), false));
        let registry = Registry::new(Revision::default(), Offer::default(), Vec::new(), own_types.collect());
        Self { dialect, registry, comparison: Comparison::default(), without_url: 0 }
    }

    /// A line that cannot be compared counts as one that differs.
    pub fn add_line(&mut self, number: u64, line: std::result::Result<&str, &str>) {
        let found = line.map_err(str::to_owned).and_then(|line| self.compare(line));
        self.comparison.add(json!(number), found.unwrap_or_else(|kind| Found::from([(kind, None)])));
    }

    fn compare(&mut self, line: &str) -> std::result::Result<Found, String> {
        let members = json::members(line).map_err(|_| "the line is not a whole JSON object")?;
        let (inputs, recorded) =
            read(Params::from_json_body(&members)).map_err(|errors| format!("the line is wrong: {errors}"))?;
        if inputs.event_type != TEST_EVENT {
            let checked = self.registry.check_event(inputs.account_id, &inputs.event_type, &inputs.payload);
            checked.map_err(|errors| format!("a publish of it would be refused: {errors}"))?;
            if !self.dialect.has(&inputs.event_type) {
                return Err(format!("the dialect has no event {}", inputs.event_type));
            }
        }
        let write = |inputs: &Inputs| inputs.write(&self.dialect, Some(&recorded.body));
        let written = write(&inputs).map_err(|cause| format!("no request can be written: {cause}"))?;

        let mut found = Found::new();
        let mut with_other_inputs = None;
        for (part, text) in &written {
            let earlier = match (part.as_str(), &recorded.url) {
                (BODY, _) => Some(&recorded.body),
                (ENDING, Some(url)) => Some(if ends_with(url, text) { text } else { url }),
                (ENDING, None) => {
                    self.without_url += 1;
                    continue;
                }
                _ => recorded.headers.get(&part["header ".len()..].to_ascii_lowercase()),
            };
            if earlier == Some(text) {
                continue;
            }
            // A part that changes with an input which the line lacks could never have matched.
            let others: &Vec<_> = with_other_inputs.get_or_insert_with(|| {
                let with_other = |(name, give): (&'static str, Give)| {
                    let mut other = inputs.clone();
                    give(&mut other).then(|| write(&other).ok()).flatten().map(|parts| (name, parts))
                };
                OPTIONAL.into_iter().filter_map(with_other).collect()
            });
            let lacking: Vec<&str> =
                others.iter().filter(|(_, parts)| parts.get(part) != Some(text)).map(|(name, _)| *name).collect();
            if earlier.is_some() && !lacking.is_empty() {
                found.insert(format!("the line lacks {}, which {part} is written from", lacking.join(" and ")), None);
            } else {
                compare_part(part, earlier, text, &mut found);
            }
        }
        for (name, value) in recorded.headers.iter().filter(|(name, _)| !OF_TRANSPORT.contains(&name.as_str())) {
            let is_it = |part: &String| part.strip_prefix("header ").is_some_and(|own| own.eq_ignore_ascii_case(name));
            if written.keys().any(is_it) {
                continue;
            }
            if name == "content-type" {
                compare_part("header content-type", Some(value), "application/json", &mut found);
            } else if self.dialect.may_write(name) {
                found
                    .insert(format!("header {name} is missing: the line may lack its secret or previous_secret"), None);
            } else {
                self.comparison.note_not_written(name);
            }
        }
        // A body's member may be named after anything.
        let hide = |kind: String| {
            inputs
                .secret
                .iter()
                .chain(&inputs.previous_secret)
                .filter(|secret| secret.len() >= SHORTEST_SECRET)
                .fold(kind, |kind, secret| kind.replace(secret, MASK))
        };
        Ok(found.into_iter().map(|(kind, example)| (hide(kind), example)).collect())
    }
}

/// A query's ending begins with a whole name.
fn ends_with(url: &str, ending: &str) -> bool {
    url.strip_suffix(ending).is_some_and(|start| ending.starts_with('/') || start.ends_with(['?', '&']))
}

fn compare_part(part: &str, earlier: Option<&String>, written: &str, found: &mut Found) {
    match earlier {
        Some(earlier) if part == BODY => compare_bodies(earlier, written, found),
        Some(earlier) if earlier == written => {}
        Some(_) => drop(found.insert(format!("{part} differs"), None)),
        None => drop(found.insert(format!("{part} is extra"), None)),
    }
}

fn read(mut params: Params) -> std::result::Result<(Inputs, Recorded), FieldErrors> {
    let as_text = |text: &str| Ok(text.to_owned());
    let (event_type, payload, request) =
        (params.get("event_type"), params.take("payload", as_text), params.get::<Params>("request"));
    let absent = [("event_type", event_type.is_none()), ("payload", payload.is_none()), ("request", request.is_none())];
    for (name, _) in absent.into_iter().filter(|(_, is_absent)| *is_absent) {
        params.refuse_others(FieldErrors::one(name, message!("blank")));
    }
    let inputs = Inputs {
        event_type: event_type.unwrap_or_default(),
        payload: payload.unwrap_or_default().into(),
        account_id: params.get("account_id"),
        account_reference: params.get("account_reference"),
        secret: params.get("secret"),
        previous_secret: params.get("previous_secret"),
        event_id: params.take("event_id", as_text),
        delivery_id: params.take("delivery_id", as_text),
        event_time: params.take("event_time", read_time),
        now: params.take("now", read_time),
        attempt: params.get("attempt"),
    };
    params.finish()?;

    let mut request = request.unwrap_or_default();
    let (headers, body, url) = (request.take("headers", read_headers), request.get("body"), request.get("url"));
    if body.is_none() {
        request.refuse_others(FieldErrors::one("body", message!("blank")));
    }
    let mut errors = FieldErrors::default();
    errors.merge_under("request", request.finish().err().unwrap_or_default());
    errors.into_result()?;
    Ok((inputs, Recorded { headers: headers.unwrap_or_default(), body: body.unwrap_or_default(), url }))
}

fn read_time(text: &str) -> std::result::Result<Time, Message> {
    let seconds = text.parse::<f64>().ok().filter(|_| text.contains('.'));
    let with_fraction = seconds.and_then(|seconds| Time::from_timestamp_micros((seconds * 1e6).round() as i64));
    with_fraction.or(crate::dialect::file::time_in(text)).ok_or(message!("import-not-time"))
}

/// Some languages log a header's value as a list.
fn read_headers(object: &str) -> std::result::Result<BTreeMap<String, String>, Message> {
    let headers: BTreeMap<String, Value> = serde_json::from_str(object).map_err(|_| message!("not-object"))?;
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let text = |value: &Value| {
        value.as_array().map_or_else(|| word(value), |list| Vec::from_iter(list.iter().map(word)).join(", "))
    };
    Ok(headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), text(value))).collect())
}

/// Compares how the two write the latest events of the new one's types. With no `present`, it finds only failures.
pub(super) async fn of_recent_events(
    change: &mut Change,
    present: Option<&Dialect>,
    new: &Dialect,
) -> Result<Comparison> {
    let mut comparison = Comparison::default();
    let each = (RECENT_EVENTS / new.catalogue().len()).clamp(1, RECENT_OF_A_TYPE);
    let (secret, now) = (new.sample_secret(), change.ops.db.clock.now());
    for kind in new.catalogue() {
        let recent = events::recent(&mut change.tx, &kind.name, new.name(), each as i64).await?;
        let (present, new) = (present.filter(|present| present.has(&kind.name)).cloned(), new.clone());
        let event_type = kind.name.to_string();
        let compare = move || {
            for event in recent {
                let inputs = Inputs {
                    event_type: event_type.clone(),
                    payload: event.payload.into(),
                    account_id: Some(event.account_id),
                    account_reference: event.account_reference,
                    secret: Some(secret.to_owned()),
                    event_id: Some(event.id.to_string()),
                    event_time: Some(id::time_of(event.id)),
                    now: Some(now),
                    ..Inputs::default()
                };
                // Headers may be written otherwise in a retry, and after a rotation.
                let later = Inputs { attempt: Some(2), previous_secret: inputs.secret.clone(), ..inputs.clone() };
                let found = [inputs, later].map(|inputs| compare_versions(&inputs, present.as_ref(), &new));
                comparison.add(json!(event.id), found.into_iter().flatten().collect());
            }
            comparison
        };
        // A template may be long, and this thread also sends.
        comparison = tokio::task::spawn_blocking(compare).await?;
    }
    Ok(comparison)
}

fn compare_versions(inputs: &Inputs, present: Option<&Dialect>, new: &Dialect) -> Found {
    let before = present.map(|present| inputs.write(present, None));
    let signed_body = before.as_ref().and_then(|before| before.as_ref().ok()?.get(BODY));
    let mut found = Found::new();
    match (inputs.write(new, signed_body.map(String::as_str)), before) {
        (Err(cause), _) => drop(found.insert(format!("no request can be written: {cause}"), None)),
        (Ok(_), None) => {}
        (Ok(_), Some(Err(_))) => drop(found.insert("it can be written now, and could not before".to_owned(), None)),
        (Ok(written), Some(Ok(before))) => {
            written.iter().for_each(|(part, text)| compare_part(part, before.get(part), text, &mut found));
            found.extend(
                before
                    .keys()
                    .filter(|part| !written.contains_key(*part))
                    .map(|part| (format!("{part} is missing"), None)),
            );
        }
    }
    found
}
