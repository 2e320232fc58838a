//! Reads a dialect file, and refuses its first mistake with that line's number.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderName;
use serde::Deserialize;
use toml::Spanned;

use super::version::{EventRules, Version};
use crate::dialect::custom_headers::is_for_the_client;
use crate::dialect::ids::IdPaths;
use crate::dialect::proof::Carrier;
use crate::dialect::rules::{Amounts, Profile};
use crate::dialect::template::{Input, Mistake, Place, Template, with_parser_stack};
use crate::dialect::{Dialect, EventKind, Schedule, SignedWith, TEST_EVENT, check_own_type_name, check_sample};
use crate::model::{FieldErrors, IdKind, duration, limits};

const NAME_CHARS: usize = 40;
const MOST_HEADERS: usize = 20;
/// A file with no table for the test sends this, which no receiver can take for a payment.
const TEST_BODY: &str = r#"{"id":{{ event.id }},"event":"webhook.test","test":true}"#;

type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: Text,
    title: Option<Text>,
    timeout: Text,
    retry_delays: Spanned<Vec<Text>>,
    success: Option<Spanned<Vec<u16>>>,
    amounts: Option<Amounts>,
    absent: Option<Absent>,
    body: Option<Text>,
    #[serde(default)]
    ids: IdsTable,
    #[serde(default)]
    headers: BTreeMap<Text, Text>,
    #[serde(default)]
    query: BTreeMap<Text, Text>,
    events: BTreeMap<Text, EventTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EventTable {
    name: Option<Text>,
    description: Option<Text>,
    sample: Option<Text>,
    body: Option<Text>,
    #[serde(default)]
    ids: IdsTable,
}

/// What a member that the payload lacks does.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Absent {
    Fail,
    Null,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct IdsTable {
    end_to_end_id: Option<Spanned<Paths>>,
    external_id: Option<Spanned<Paths>>,
    transaction_id: Option<Spanned<Paths>>,
    ordering_key: Option<Text>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a path such as \"payload.id\", or a list of paths")]
enum Paths {
    One(String),
    Several(Vec<String>),
}

struct Reader<'a> {
    source: &'a str,
}

impl Version {
    /// Reads a file that was stored. A mistake in one of its templates shows when that writes a request.
    pub fn read(source: &str) -> Result<Self, Mistake> {
        with_parser_stack(|| Reader { source }.version())?
    }
}

impl Reader<'_> {
    fn version(&self) -> Result<Version, Mistake> {
        let file: File = toml::from_str(self.source)
            .map_err(|error| self.mistake(error.span().unwrap_or_default(), error.message().trim()))?;

        let name = self.name(&file.name)?;
        let title = file.title.as_ref().map(|title| self.line("title", title, limits::NAME_CHARS)).transpose()?;
        let schedule = self.schedule(&file)?;
        let success = self.success(file.success.as_ref())?;
        self.check_headers(&file.headers)?;
        let carriers: Vec<Carrier> =
            self.carriers(&file.headers, false).chain(self.carriers(&file.query, true)).collect();
        let (catalogue, mut events) = self.events(&file)?;
        let own_test = catalogue.iter().find(|kind| kind.name == TEST_EVENT);
        let test_payload = own_test.and_then(EventKind::sample).unwrap_or_else(|| "{}".to_owned());
        let body = Arc::new(Template::parse(TEST_BODY, 1, Place::Body));
        events.entry(TEST_EVENT.to_owned()).or_insert(EventRules { name: TEST_EVENT.to_owned(), body, line: 1 });

        let is_signed = carriers.iter().any(|carrier| carrier.template.uses(Input::Secret));
        let profile = Profile {
            success,
            signed_with: if is_signed { SignedWith::Secret } else { SignedWith::Nothing },
            signs_with_previous_secret: carriers.iter().any(|carrier| carrier.template.uses(Input::PreviousSecret)),
            headers: in_file_order(&file.headers).into_iter().map(|(name, _)| name.get_ref().clone()).collect(),
            amounts: file.amounts,
            ..Profile::new(name, title.unwrap_or(name), &catalogue, schedule)
        };
        let is_lenient = file.absent == Some(Absent::Null);
        let mut version = Version { profile, events, carriers, test_payload, is_lenient };
        version.profile.repeats = version.repeats();
        Ok(version)
    }

    fn line_at(&self, position: usize) -> usize {
        1 + self.source.bytes().take(position).filter(|byte| *byte == b'\n').count()
    }

    fn mistake(&self, span: Range<usize>, cause: impl ToString) -> Mistake {
        Mistake::new(self.line_at(span.start), cause)
    }

    fn name<'t>(&self, text: &'t Text) -> Result<&'t str, Mistake> {
        let name = text.get_ref();
        let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || "_-".contains(letter);
        let starts_well = name.starts_with(|first: char| first.is_ascii_lowercase());
        if !starts_well || name.len() > NAME_CHARS || !name.chars().all(is_plain) {
            let cause = format!("name must be up to {NAME_CHARS} of a-z, 0-9, _ and -, and begin with a letter");
            return Err(self.mistake(text.span(), cause));
        }
        if Dialect::built_in(name).is_some() {
            return Err(self.mistake(text.span(), format!("{name} is a built-in dialect: choose another name")));
        }
        Ok(name)
    }

    fn line<'t>(&self, key: &str, text: &'t Text, max_chars: usize) -> Result<&'t str, Mistake> {
        let mut errors = FieldErrors::default();
        errors.check_line(key, text.get_ref(), max_chars);
        errors.into_result().map_err(|errors| self.mistake(text.span(), errors))?;
        Ok(text.get_ref())
    }

    fn schedule(&self, file: &File) -> Result<Schedule, Mistake> {
        let read = |text: &Text, allowed: std::ops::RangeInclusive<Duration>, rule: &str| {
            let parsed = duration::parse(text.get_ref()).ok().filter(|duration| allowed.contains(duration));
            parsed.ok_or_else(|| self.mistake(text.span(), rule))
        };
        let delays = file.retry_delays.get_ref();
        if delays.len() > Schedule::MOST_DELAYS {
            let cause = format!("retry_delays may have up to {} items", Schedule::MOST_DELAYS);
            return Err(self.mistake(file.retry_delays.span(), cause));
        }
        let read_delay = |text| read(text, Schedule::DELAY, "a delay is a duration of at most 30d, such as \"5m\"");
        Ok(Schedule {
            timeout: read(&file.timeout, Schedule::TIMEOUT, "timeout is a duration from 1ms to 1h, such as \"10s\"")?,
            retry_delays: delays.iter().map(read_delay).collect::<Result<_, _>>()?,
            expire_after: None,
        })
    }

    fn success(&self, listed: Option<&Spanned<Vec<u16>>>) -> Result<Vec<u16>, Mistake> {
        let Some(listed) = listed else { return Ok(Vec::new()) };
        let statuses = listed.get_ref();
        if statuses.is_empty() || !statuses.iter().all(|status| (200..300).contains(status)) {
            return Err(self.mistake(listed.span(), "success must list one or more statuses from 200 to 299"));
        }
        Ok(statuses.clone())
    }

    fn template(&self, text: &Text, place: Place) -> Template {
        // TOML drops the line break that follows the opening quotes of a long string.
        let written = &self.source[text.span()];
        let starts_below = written.trim_start_matches(['\'', '"']).starts_with(['\r', '\n']);
        let first_line = self.line_at(text.span().start) + usize::from(starts_below);
        Template::parse(text.get_ref(), first_line, place)
    }

    fn carriers(&self, table: &BTreeMap<Text, Text>, is_in_query: bool) -> impl Iterator<Item = Carrier> {
        in_file_order(table).into_iter().map(move |(name, text)| Carrier {
            name: name.get_ref().clone(),
            is_in_query,
            template: self.template(text, Place::HeaderOrQuery),
        })
    }

    fn check_headers(&self, table: &BTreeMap<Text, Text>) -> Result<(), Mistake> {
        let mut names: Vec<HeaderName> = Vec::new();
        for (name, _) in in_file_order(table) {
            let refuse = |cause: &str| self.mistake(name.span(), format!("the header {:?} {cause}", name.get_ref()));
            match HeaderName::try_from(name.get_ref()) {
                Err(_) => return Err(refuse("has a character that HTTP does not allow in a name")),
                Ok(parsed) if is_for_the_client(parsed.as_str()) => return Err(refuse("is set by pixhook")),
                Ok(parsed) if names.contains(&parsed) => return Err(refuse("is given twice")),
                Ok(_) if names.len() == MOST_HEADERS => {
                    return Err(refuse(&format!("is one more than {MOST_HEADERS}")));
                }
                Ok(parsed) => names.push(parsed),
            }
        }
        Ok(())
    }

    fn events(&self, file: &File) -> Result<(Vec<EventKind>, HashMap<String, EventRules>), Mistake> {
        let body = |text: &Option<Text>| text.as_ref().map(|text| Arc::new(self.template(text, Place::Body)));
        let usual_body = body(&file.body);
        let mut catalogue = Vec::new();
        let mut events = HashMap::new();
        for (event_type, table) in in_file_order(&file.events) {
            let id_paths = self.id_paths(&table.ids, &file.ids)?;
            catalogue.push(EventKind { id_paths, ..self.kind(event_type, table)? });
            let no_body =
                || self.mistake(event_type.span(), "this event has no body, and the file has none at its top");
            let body = body(&table.body).or_else(|| usual_body.clone()).ok_or_else(no_body)?;
            let name = self.line("name", table.name.as_ref().unwrap_or(event_type), limits::NAME_CHARS)?;
            let line = self.line_at(event_type.span().start);
            events.insert(event_type.get_ref().clone(), EventRules { name: name.into(), body, line });
        }
        if catalogue.is_empty() {
            return Err(self.mistake(0..0, "the file has no event: add a table such as [events.\"boleto.paid\"]"));
        }
        Ok((catalogue, events))
    }

    /// Each key of an event's own table replaces the file's.
    fn id_paths(&self, own: &IdsTable, usual: &IdsTable) -> Result<IdPaths, Mistake> {
        let check = |path: &String, span: Range<usize>| {
            let is_name = |name: &str| !name.is_empty() && !name.contains(['[', '{']);
            match path.strip_prefix("payload.") {
                Some(names) if names.split('.').all(is_name) => Ok(path.clone()),
                _ => Err(self.mistake(span, "a path has only names and dots, as in \"payload.pix.id\"")),
            }
        };
        let mut ids = Vec::new();
        for (kind, own, usual) in [
            (IdKind::EndToEnd, &own.end_to_end_id, &usual.end_to_end_id),
            (IdKind::External, &own.external_id, &usual.external_id),
            (IdKind::Transaction, &own.transaction_id, &usual.transaction_id),
        ] {
            let Some(given) = own.as_ref().or(usual.as_ref()) else { continue };
            let paths = match given.get_ref() {
                Paths::One(path) => std::slice::from_ref(path),
                Paths::Several(paths) => paths,
            };
            for path in paths {
                ids.push((kind, check(path, given.span())?));
            }
        }
        let ordering_key = own.ordering_key.as_ref().or(usual.ordering_key.as_ref());
        Ok(IdPaths { ids, ordering_key: ordering_key.map(|path| check(path.get_ref(), path.span())).transpose()? })
    }

    fn kind(&self, event_type: &Text, table: &EventTable) -> Result<EventKind, Mistake> {
        let name = event_type.get_ref();
        let description = table.description.as_ref();
        let description =
            description.map(|text| self.line("description", text, limits::DESCRIPTION_CHARS)).transpose()?;
        let read_sample = |text: &Text| {
            check_sample(text.get_ref()).map_err(|cause| self.mistake(text.span(), format!("sample {cause}")))
        };
        let sample = table.sample.as_ref().map(read_sample).transpose()?;

        let mut kind = EventKind::own(name.clone(), description.unwrap_or_default(), sample);
        match crate::dialect::registry::built_in_type(name) {
            Some((_, built_in)) if description.is_none() => kind.meaning = built_in.meaning.clone(),
            Some(_) => {}
            None => check_own_type_name(name)
                .map_err(|cause| self.mistake(event_type.span(), format!("the event's name {cause}")))?,
        }
        Ok(kind)
    }
}

fn in_file_order<T>(table: &BTreeMap<Text, T>) -> Vec<(&Text, &T)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}
