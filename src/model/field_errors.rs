//! What is wrong with an input, field by field.

use std::collections::BTreeMap;
use std::fmt;

use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;
use serde::{Serialize, Serializer};

use super::{Language, Message, message};

#[derive(Clone, Debug, Default, PartialEq, Eq, utoipa::ToSchema)]
#[schema(value_type = BTreeMap<String, Vec<String>>)]
pub struct FieldErrors(pub BTreeMap<String, Vec<Message>>);

impl FieldErrors {
    pub fn one(field: impl Into<String>, message: Message) -> Self {
        let mut errors = Self::default();
        errors.add(field, message);
        errors
    }

    pub fn add(&mut self, field: impl Into<String>, message: Message) {
        self.0.entry(field.into()).or_default().push(message);
    }

    /// Keeps the error of a check that failed, or gives the value of one that passed.
    pub fn add_from<T>(&mut self, field: &str, checked: Result<T, Message>) -> Option<T> {
        checked.map_err(|message| self.add(field, message)).ok()
    }

    /// Adds the errors of the fields that have none yet.
    pub fn merge_other_fields(&mut self, other: Self) {
        for (field, messages) in other.0 {
            self.0.entry(field).or_insert(messages);
        }
    }

    /// For a field that a caller may send back as it has read it, but cannot change.
    pub fn check_same<T: PartialEq + fmt::Display>(&mut self, field: &str, given: Option<T>, present: T) {
        if given.is_some_and(|given| given != present) {
            self.add(field, message!("fixed-as", present));
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (field, messages) in other.0 {
            self.0.entry(field).or_default().extend(messages);
        }
    }

    /// Adds the errors of an object's members, each as `object.member`.
    pub fn merge_under(&mut self, object: &str, members: Self) {
        let renamed = members.0.into_iter().map(|(member, messages)| (format!("{object}.{member}"), messages));
        self.merge(Self(renamed.collect()));
    }

    /// Requires one line of at most `max_chars`. PostgreSQL refuses NUL, and a line break could forge a header or a log line.
    pub fn check_line(&mut self, field: &str, text: &str, max_chars: usize) {
        if text.chars().count() > max_chars {
            self.add(field, message!("too-long", max = max_chars));
        }
        if text.chars().any(char::is_control) {
            self.add(field, message!("control-character"));
        }
    }

    pub fn check_name(&mut self, field: &str, name: &str) {
        if name.trim().is_empty() {
            self.add(field, message!("blank"));
        }
        self.check_line(field, name.trim(), super::limits::NAME_CHARS);
    }

    /// A filter lists references with commas or spaces between, so one can hold neither.
    pub fn check_reference(&mut self, field: &str, reference: &str) {
        self.check_name(field, reference);
        self.add_from(field, refuse_invisible(reference));
        if reference.contains([',', ' ']) {
            self.add(field, message!("reference-bad-character"));
        }
    }

    /// Writes every error on one line, each after the name of its field.
    pub fn to_line(&self, language: Language) -> String {
        let mut fields = Vec::new();
        for (field, messages) in &self.0 {
            let texts = messages.iter().map(|message| message.text(language));
            let joined = texts.reduce(|first, second| message!("and-also", first, second).text(language));
            fields.push(message!("field-error", field, error = joined.unwrap_or_default()).text(language));
        }
        fields.join("; ")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_result(self) -> Result<(), Self> {
        if self.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for FieldErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_line(Language::English))
    }
}

/// The APIs answer in English.
impl Serialize for FieldErrors {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let in_english = |messages: &[Message]| messages.iter().map(Message::to_string).collect::<Vec<_>>();
        serializer.collect_map(self.0.iter().map(|(field, messages)| (field, in_english(messages))))
    }
}

impl std::error::Error for FieldErrors {}

/// Refuses the characters that nobody sees, and that come with pasted text, where it must be exact, as in an address.
/// The error is a message for its field.
pub fn refuse_invisible(text: &str) -> Result<(), Message> {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let is_invisible = |letter: &char| ignorable.contains(*letter) || (letter.is_whitespace() && !letter.is_ascii());
    match text.trim().chars().find(is_invisible) {
        Some(letter) => Err(message!("invisible-character", code = format!("U+{:04X}", u32::from(letter)))),
        None => Ok(()),
    }
}
