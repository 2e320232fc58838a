//! The one reader of named fields: from a query, a form, flags, a JSON body or a row of an import.
//! It goes on past a bad field, so that all of them are reported at once.

use std::collections::BTreeMap;

pub use super::value::parse_word;
use super::value::{FromValue, Value};
use crate::model::json::{self, Member};
use crate::model::{FieldErrors, Filter, Message, message};

/// Something that a caller sends as named fields.
pub trait Input: Sized {
    /// These cannot be written, and are not refused, so that a caller may send back what it has read.
    const ONLY_IN_REPLIES: &[&str] = &[];

    /// Takes each field. One that is absent or unreadable gets its default.
    fn read(params: &mut Params) -> Self;

    /// Gives the rules that it breaks.
    fn check(&self) -> FieldErrors {
        FieldErrors::default()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    #[default]
    Text,
    Form,
    JsonBody,
    ImportRow,
}

#[derive(Default)]
pub struct Params {
    source: Source,
    /// A body's and a row's values are JSON, and the others' are plain text.
    values: BTreeMap<String, String>,
    asked_for: Vec<&'static str>,
    /// Nothing took these members of the objects that were read.
    unread_members: Vec<String>,
    ignores_unknown: bool,
    pub(super) errors: FieldErrors,
}

impl FromValue for Params {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        let object = match value {
            Value::Json(json) => json.into(),
            Value::Text(_) | Value::Cell(_) => value.unquoted(),
        };
        let members = json::members(&object).map_err(|_| message!("not-object"))?;
        Ok(Self::from_json_body(&members))
    }
}

impl Params {
    pub fn new<N: Into<String>, V: Into<String>>(pairs: impl IntoIterator<Item = (N, V)>) -> Self {
        let mut params = Self::default();
        for (name, value) in pairs {
            params.add(name.into(), value.into());
        }
        params
    }

    pub fn from_query(query: &str) -> Self {
        Self::new(form_urlencoded::parse(query.as_bytes()))
    }

    /// A browser also sends the fields that were left empty, so a blank is no value here.
    pub fn from_form<N: Into<String>, V: AsRef<str> + Into<String>>(pairs: impl IntoIterator<Item = (N, V)>) -> Self {
        let filled = pairs.into_iter().filter(|(_, value)| !value.as_ref().trim().is_empty());
        Self { source: Source::Form, ..Self::new(filled) }
    }

    /// Takes a JSON object of filters as if it were a query. A null is a blank, since ignoring it could widen a bulk change.
    pub fn from_json_filters(members: &[Member<'_>]) -> Self {
        let mut params = Self::default();
        for member in members {
            let name = member.name.to_string();
            match serde_json::from_str(member.value) {
                Ok(serde_json::Value::String(text)) => params.add(name, text),
                Ok(serde_json::Value::Null) => params.add(name, String::new()),
                Ok(single @ (serde_json::Value::Bool(_) | serde_json::Value::Number(_))) => {
                    params.add(name, single.to_string());
                }
                Ok(serde_json::Value::Array(items)) if Filter::takes_list(&name) => {
                    let word = |item: &serde_json::Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
                    params.add(name, items.iter().map(word).collect::<Vec<_>>().join(","));
                }
                Ok(_) => params.refuse(&name, message!("not-single-value")),
                Err(_) => params.refuse(&name, message!("unreadable-json-value")),
            }
        }
        params
    }

    pub fn from_json_body(members: &[Member<'_>]) -> Self {
        let mut params = Self { source: Source::JsonBody, ..Self::default() };
        let (nulls, values): (Vec<_>, Vec<_>) = members.iter().partition(|member| member.value == "null");
        for member in values {
            match serde_json::from_str::<serde_json::Value>(member.value) {
                Ok(_) => params.add(member.name.to_string(), member.value.to_owned()),
                Err(_) => params.refuse(&member.name, message!("unreadable-json-value")),
            }
        }
        // A null beside a value of the same name is not a repeat.
        for member in nulls {
            params.values.entry(member.name.to_string()).or_insert_with(|| member.value.to_owned());
        }
        params
    }

    pub fn from_import_row(cells: serde_json::Map<String, serde_json::Value>) -> Self {
        let as_json = cells.into_iter().map(|(name, value)| (name, value.to_string()));
        Self { source: Source::ImportRow, ..Self::new(as_json) }
    }

    /// This is for the callers whose protocol has unknown fields ignored.
    pub fn ignoring_unknown(self) -> Self {
        Self { ignores_unknown: true, ..self }
    }

    pub fn add(&mut self, name: String, value: String) {
        if self.values.insert(name.clone(), value).is_some() {
            self.errors.add(name, message!("given-twice"));
        }
    }

    pub fn refuse(&mut self, name: &str, message: Message) {
        self.errors.add(name, message);
    }

    /// Adds errors, but not for a field that has one already: its value was not read, so it would be misjudged.
    pub fn refuse_others(&mut self, errors: FieldErrors) {
        self.errors.merge_other_fields(errors);
    }

    pub fn is_refused(&self, name: &str) -> bool {
        self.errors.0.contains_key(name)
    }

    /// Takes a field. It gives nothing if the field is absent, null or wrong. A wrong one is reported at the end.
    pub fn get<T: FromValue>(&mut self, name: &'static str) -> Option<T> {
        self.take_value(name, T::from_value)
    }

    /// Takes a field that a change can remove. `Some(None)` is a null in JSON, or a field that a form left empty.
    pub fn get_removable<T: FromValue>(&mut self, name: &'static str) -> Option<Option<T>> {
        let is_removed = self.is_null(name) || (self.source == Source::Form && !self.values.contains_key(name));
        let value = self.get(name);
        (is_removed || value.is_some()).then_some(value)
    }

    /// Does the same for a field that holds an object. Its members' errors are named `field.member`.
    pub fn get_object<T: Input>(&mut self, name: &'static str) -> Option<Option<T>> {
        let Some(mut members) = self.get_removable::<Self>(name)? else { return Some(None) };
        let object = T::read(&mut members);
        self.unread_members.extend(members.unread_names().iter().map(|member| format!("{name}.{member}")));
        if !self.ignores_unknown {
            members.refuse_unread(T::ONLY_IN_REPLIES);
        }
        self.errors.merge_under(name, members.errors);
        Some(Some(object))
    }

    /// Lists the fields that nothing has taken so far.
    pub fn unread_names(&self) -> Vec<String> {
        self.values.keys().chain(&self.unread_members).cloned().collect()
    }

    /// Takes a field that is on or off. A form leaves out a box that is not ticked, which means off.
    pub fn get_switch(&mut self, name: &'static str) -> Option<bool> {
        let unticked = (self.source == Source::Form).then_some(false);
        self.get(name).or(unticked)
    }

    /// Takes a name in lower case. Only JSON must have it so already.
    pub fn get_word(&mut self, name: &'static str) -> Option<String> {
        let word: String = self.get(name)?;
        Some(if self.source == Source::JsonBody { word } else { word.trim().to_lowercase() })
    }

    /// Takes a field whose text has a parser of its own.
    pub fn take<T>(&mut self, name: &'static str, parse: impl FnOnce(&str) -> Result<T, Message>) -> Option<T> {
        self.take_value(name, |value| parse(&value.unquoted()))
    }

    fn take_value<T>(&mut self, name: &'static str, read: impl FnOnce(Value<'_>) -> Result<T, Message>) -> Option<T> {
        if !self.asked_for.contains(&name) {
            self.asked_for.push(name);
        }
        let is_null = self.is_null(name);
        let text = self.values.remove(name).filter(|_| !is_null)?;
        let result = match self.source {
            Source::Text | Source::Form if text.trim().is_empty() => Err(message!("blank")),
            Source::Text | Source::Form => read(Value::Text(text.trim())),
            Source::JsonBody => read(Value::Json(&text)),
            Source::ImportRow => read(Value::Cell(&text)),
        };
        self.errors.add_from(name, result)
    }

    fn is_null(&self, name: &str) -> bool {
        self.source == Source::JsonBody && self.values.get(name).is_some_and(|json| json == "null")
    }

    /// Fails with every bad value and every name that nothing took, since a misspelt filter could widen a bulk change.
    pub fn finish(mut self) -> Result<(), FieldErrors> {
        self.refuse_unread(&[]);
        self.errors.into_result()
    }

    fn refuse_unread(&mut self, but: &[&str]) {
        let known = self.asked_for.join(", ");
        let unknown =
            if known.is_empty() { message!("unknown-field-none-known") } else { message!("unknown-field", known) };
        for name in self.values.keys().filter(|name| !but.contains(&name.as_str())) {
            self.errors.add(name, unknown.clone());
        }
    }

    /// Fails with every bad value, and ignores the names that nothing took.
    pub fn finish_ignoring_others(self) -> Result<(), FieldErrors> {
        self.errors.into_result()
    }

    /// Reads an input, and refuses unknown fields. Its operation applies the rules. They are applied
    /// here only if a field is unreadable, so that the caller learns of every error at once.
    pub fn into_input<T: Input>(self) -> Result<T, FieldErrors> {
        self.into_input_with(T::check)
    }

    /// Does the same for an input whose rules depend on more than itself.
    pub fn into_input_with<T: Input>(mut self, check: impl FnOnce(&T) -> FieldErrors) -> Result<T, FieldErrors> {
        let input = T::read(&mut self);
        if !self.ignores_unknown {
            // Every reply has `worked`.
            self.refuse_unread(&[T::ONLY_IN_REPLIES, &["worked"]].concat());
        }
        if self.errors.is_empty() {
            return Ok(input);
        }
        self.refuse_others(check(&input));
        Err(self.errors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(json: &str) -> Params {
        Params::from_json_body(&json::members(json).unwrap())
    }

    #[test]
    fn each_source_is_as_strict_as_its_writers_can_be() {
        let read = |mut params: Params| {
            let values = (params.get::<i32>("n"), params.get::<bool>("b"));
            params.finish().map(|()| values).map_err(|errors| errors.to_string())
        };
        let row = |json| Params::from_import_row(serde_json::from_str(json).unwrap());
        assert_eq!(read(Params::from_query("n=+7&b=true")), Ok((Some(7), Some(true))));
        assert_eq!(read(body(r#"{"n": 7, "b": null}"#)), Ok((Some(7), None)));
        assert_eq!(read(row(r#"{"n": "7.0", "b": "Não"}"#)), Ok((Some(7), Some(false))));
        assert_eq!(read(Params::from_query("n=&b=sim")).unwrap_err(), "b must be true or false; n can't be blank");
        assert_eq!(
            read(body(r#"{"n": "7", "b": "true"}"#)).unwrap_err(),
            "b must be true or false; n must be a whole number, at most 2147483647"
        );
        assert_eq!(read(row(r#"{"n": "10.000"}"#)).unwrap_err(), "n must be a whole number above 0, in digits only");
    }

    #[test]
    fn a_null_or_an_empty_form_field_removes_and_an_absent_member_keeps() {
        let read = |mut params: Params| params.get_removable::<i32>("n");
        assert_eq!(read(body("{}")), None);
        assert_eq!(read(body(r#"{"n": null}"#)), Some(None));
        assert_eq!(read(body(r#"{"n": 3}"#)), Some(Some(3)));
        assert_eq!(read(Params::from_form([("n", " ")])), Some(None));
    }
}
