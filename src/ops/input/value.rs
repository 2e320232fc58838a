//! Reads one field's value as a Rust type. No error repeats the value, since it may be a secret.

use std::borrow::Cow;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use strum::VariantNames;
use uuid::Uuid;

use crate::model::{CustomHeader, Message, json, message};

const HEADERS_EXAMPLE: &str = r#"[{"key": "X-Api-Key", "value": "abc"}]"#;

/// A value as it came. Its source decides how strictly it is read.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// This is plain text, from a query, a form or a flag.
    Text(&'a str),
    /// This is valid JSON from a request's body, which must have the right type.
    Json(&'a str),
    /// This is valid JSON from an import's file, where anything may be in quotes and spelt as a spreadsheet does.
    Cell(&'a str),
}

/// A type that a field can have.
pub trait FromValue: Sized {
    fn from_value(value: Value<'_>) -> Result<Self, Message>;
}

impl<'a> Value<'a> {
    pub fn read<T: FromValue>(self) -> Result<T, Message> {
        T::from_value(self)
    }

    /// Gives a single value as text, whether or not it was in quotes.
    pub(super) fn unquoted(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Json(json) | Self::Cell(json) => json::unquote(json).unwrap_or(json.into()),
        }
    }

    fn word(self) -> String {
        self.unquoted().trim().to_lowercase()
    }
}

impl FromValue for String {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        match value {
            Value::Text(text) => Ok(text.to_owned()),
            Value::Json(json) => json::unquote(json).map(Cow::into_owned).ok_or(message!("not-string")),
            Value::Cell(json) => json::unquote(json).map(Cow::into_owned).ok_or(message!("import-not-text")),
        }
    }
}

impl FromValue for bool {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        match value {
            Value::Text(text) | Value::Json(text) => text.parse().map_err(|_| message!("not-boolean")),
            Value::Cell(_) => match value.word().as_str() {
                "true" | "t" | "yes" | "y" | "1" | "verdadeiro" | "sim" => Ok(true),
                "false" | "f" | "no" | "n" | "0" | "falso" | "não" | "nao" => Ok(false),
                _ => Err(message!("not-boolean")),
            },
        }
    }
}

impl FromValue for i32 {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        whole_number(value, Self::MAX.into())
    }
}

impl FromValue for i64 {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        whole_number(value, Self::MAX)
    }
}

fn whole_number<T: FromStr + DeserializeOwned + Default + PartialOrd>(
    value: Value<'_>,
    max: i64,
) -> Result<T, Message> {
    match value {
        Value::Text(text) => text.parse().map_err(|_| message!("not-whole-number")),
        Value::Json(json) => serde_json::from_str(json).map_err(|_| message!("not-whole-number-up-to", max)),
        Value::Cell(_) => {
            // Only one zero may follow the point, because 10.000 is ten thousand in Brazil.
            let word = value.word();
            let digits = word.strip_suffix(".0").unwrap_or(&word);
            let positive = digits.parse().ok().filter(|number| *number > T::default());
            positive.ok_or(message!("import-not-positive"))
        }
    }
}

impl FromValue for Uuid {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        value.read::<String>()?.trim().parse().map_err(|_| message!("not-uuid"))
    }
}

/// Reads one of an enum's words, in any letter case.
pub fn parse_word<T: FromStr + VariantNames>(text: &str) -> Result<T, Message> {
    text.trim().to_lowercase().parse().map_err(|_| not_one_of::<T>())
}

fn not_one_of<T: VariantNames>() -> Message {
    message!("not-one-of", choices = T::VARIANTS.join(", "))
}

impl FromValue for Vec<String> {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        match value {
            Value::Json(json) if !json.starts_with('[') => Err(message!("not-list")),
            Value::Json(json) => serde_json::from_str(json).map_err(|_| message!("not-list-of-strings")),
            Value::Cell(json) if !json.starts_with('"') => {
                serde_json::from_str(json).map_err(|_| message!("import-not-events"))
            }
            // Any punctuation may stand between the names: `a, b`, `a|b`, `{a,b}` or `["a","b"]`.
            Value::Text(_) | Value::Cell(_) => {
                let text = value.unquoted();
                let names = text.split(|c: char| c.is_whitespace() || ",;|{}[]\"'".contains(c));
                Ok(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
            }
        }
    }
}

impl FromValue for Vec<CustomHeader> {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        match value {
            Value::Json(_) => list_of_objects(value, &["key", "value"], &[]),
            Value::Text(_) | Value::Cell(_) => serde_json::from_str(&value.unquoted())
                .map_err(|_| message!("import-not-headers", example = HEADERS_EXAMPLE)),
        }
    }
}

/// Reads a list of objects whose members are strings. The names are those of `T`, and serve to say what is wrong.
pub fn list_of_objects<T: DeserializeOwned>(
    value: Value<'_>,
    required: &[&str],
    optional: &[&str],
) -> Result<Vec<T>, Message> {
    let (Value::Text(json) | Value::Json(json) | Value::Cell(json)) = value;
    let items: Vec<serde_json::Value> = serde_json::from_str(json).map_err(|_| message!("not-list"))?;
    let read = items.iter().map(|item| T::deserialize(item).map_err(|_| error_of_item(item, required, optional)));
    let list = read.collect::<Result<_, _>>()?;
    let known = [required, optional].concat();
    let mut names = items.iter().filter_map(serde_json::Value::as_object).flat_map(|members| members.keys());
    match names.find(|name| !known.contains(&name.as_str())) {
        Some(member) => Err(message!("item-has-unknown-member", member, known = known.join(", "))),
        None => Ok(list),
    }
}

fn error_of_item(item: &serde_json::Value, required: &[&str], optional: &[&str]) -> Message {
    let Some(members) = item.as_object() else { return message!("not-list-of-objects") };
    for (name, value) in members {
        let needs_string = required.contains(&name.as_str()) || (optional.contains(&name.as_str()) && !value.is_null());
        if needs_string && !value.is_string() {
            return message!("not-list-of-strings");
        }
    }
    match required.iter().find(|name| !members.contains_key(**name)) {
        Some(member) => message!("item-lacks-member", member),
        None => message!("invalid"),
    }
}
