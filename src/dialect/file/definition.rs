//! Reads a dialect file, and refuses its first mistake with that line's number.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use http::HeaderName;
use serde::Deserialize;
use toml::Spanned;

use super::Mistake;
use super::inputs::Place;
use super::templates::{Template, Templates};
use super::version::{EventRules, Version};
use crate::dialect::custom_headers::is_for_the_client;
use crate::dialect::rules::{Formula, Profile};
use crate::dialect::{Dialect, EventKind, Schedule, SignedWith, TEST_EVENT, check_own_type_name, check_sample};
use crate::model::{FieldErrors, duration, limits};

const NAME_CHARS: usize = 40;
const MOST_HEADERS: usize = 20;

type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: Text,
    title: Option<Text>,
    timeout: Text,
    retry_delays: Spanned<Vec<Text>>,
    success: Option<Spanned<Vec<u16>>>,
    body: Option<Text>,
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
}

struct Reader<'a> {
    source: &'a str,
    templates: Templates,
}

impl Version {
    /// Reads a file that was stored.
    pub fn read(source: &str) -> Result<Self, Mistake> {
        let mut reader = Reader { source, templates: Templates::new() };
        let file: File = toml::from_str(source)
            .map_err(|error| reader.mistake(error.span().unwrap_or_default(), error.message().trim()))?;

        let name = reader.name(&file.name)?;
        let title = file.title.as_ref().map(|title| reader.line("title", title, limits::NAME_CHARS)).transpose()?;
        let schedule = reader.schedule(&file)?;
        let success = reader.success(file.success.as_ref())?;
        let body = file.body.as_ref().map(|body| reader.template(body, Place::Body)).transpose()?;
        let headers = reader.headers(&file.headers)?;
        let query = reader.named_templates(&file.query)?;
        let (catalogue, mut events) = reader.events(&file.events, body.as_ref())?;
        let test_payload = add_test(&catalogue, &mut events);

        let sources = in_file_order(&file.headers).into_iter().chain(in_file_order(&file.query));
        let mut signatures = Vec::new();
        for ((name, template), (_, source)) in headers.iter().chain(&query).zip(sources) {
            if template.uses("secret") {
                signatures.push(Formula::new(name, source.get_ref()));
            }
        }
        let profile = Profile {
            success,
            signed_with: if signatures.is_empty() { SignedWith::Nothing } else { SignedWith::Secret },
            signatures,
            headers: headers.iter().map(|(name, _)| name.clone()).collect(),
            ..Profile::new(name, title.unwrap_or(name), &catalogue, schedule)
        };
        Ok(Self { profile, templates: reader.templates, events, headers, query, test_payload })
    }

    /// Reads a file that someone has just written, and also proves with its samples that it can write each request.
    pub fn read_new(source: &str) -> Result<Self, Mistake> {
        if source.len() > limits::DIALECT_FILE_BYTES {
            let cause = format!("the file is over {} KiB", limits::DIALECT_FILE_BYTES / 1024);
            return Err(Mistake { line: 1, cause });
        }
        let version = Self::read(source)?;
        version.try_samples()?;
        Ok(version)
    }
}

impl Reader<'_> {
    fn line_at(&self, position: usize) -> usize {
        1 + self.source.bytes().take(position).filter(|byte| *byte == b'\n').count()
    }

    fn mistake(&self, span: Range<usize>, cause: impl ToString) -> Mistake {
        Mistake { line: self.line_at(span.start), cause: cause.to_string() }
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

    fn template(&mut self, text: &Text, place: Place) -> Result<Template, Mistake> {
        // TOML drops the line break that follows the opening quotes of a long string.
        let written = &self.source[text.span()];
        let starts_below = written.trim_start_matches(['\'', '"']).starts_with(['\r', '\n']);
        let first_line = self.line_at(text.span().start) + usize::from(starts_below);
        self.templates.add(text.get_ref(), first_line, place)
    }

    fn named_templates(&mut self, table: &BTreeMap<Text, Text>) -> Result<Vec<(String, Template)>, Mistake> {
        let mut templates = Vec::new();
        for (name, text) in in_file_order(table) {
            templates.push((name.get_ref().clone(), self.template(text, Place::HeaderOrQuery)?));
        }
        Ok(templates)
    }

    fn headers(&mut self, table: &BTreeMap<Text, Text>) -> Result<Vec<(String, Template)>, Mistake> {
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
        self.named_templates(table)
    }

    fn events(
        &mut self,
        tables: &BTreeMap<Text, EventTable>,
        usual_body: Option<&Template>,
    ) -> Result<(Vec<EventKind>, HashMap<String, EventRules>), Mistake> {
        let mut catalogue = Vec::new();
        let mut events = HashMap::new();
        for (event_type, table) in in_file_order(tables) {
            catalogue.push(self.kind(event_type, table)?);
            let own_body = table.body.as_ref().map(|body| self.template(body, Place::Body)).transpose()?;
            let no_body =
                || self.mistake(event_type.span(), "this event has no body, and the file has none at its top");
            let body = own_body.or_else(|| usual_body.cloned()).ok_or_else(no_body)?;
            let name = self.line("name", table.name.as_ref().unwrap_or(event_type), limits::NAME_CHARS)?;
            events.insert(event_type.get_ref().clone(), EventRules { name: name.into(), body });
        }
        if catalogue.is_empty() {
            return Err(self.mistake(0..0, "the file has no event: add a table such as [events.\"boleto.paid\"]"));
        }
        Ok((catalogue, events))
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

/// Makes a test of the first sample, unless the file has a test of its own. Returns the test's payload.
fn add_test(catalogue: &[EventKind], events: &mut HashMap<String, EventRules>) -> String {
    let own_test = catalogue.iter().find(|kind| kind.name == TEST_EVENT);
    let tested = own_test.or_else(|| catalogue.iter().find(|kind| kind.sample().is_some())).unwrap_or(&catalogue[0]);
    let body = events[&*tested.name].body.clone();
    events.entry(TEST_EVENT.to_owned()).or_insert(EventRules { name: TEST_EVENT.into(), body });
    tested.sample().unwrap_or_else(|| "{}".to_owned())
}

fn in_file_order<T>(table: &BTreeMap<Text, T>) -> Vec<(&Text, &T)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}
