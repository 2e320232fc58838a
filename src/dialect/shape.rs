//! Checks a payload against a list of fields, at any depth. Members that are not listed are free.

use chrono::{DateTime, NaiveDate};
use serde_json::value::RawValue;

use super::check::Check;
use crate::model::json::{self, Member};
use crate::model::{FieldErrors, Message, message};

/// A long list could have a mistake in each item, and the reply must stay small.
const MOST_ERRORS: usize = 50;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// It is a string of letters and digits, with this least and this greatest length.
    Id(usize, usize),
    /// It is a string of at most this length.
    Text(usize),
    /// It is a string such as "30.00".
    Money,
    Time,
    Date,
    OneOf(&'static [&'static str]),
    Record(&'static [Field]),
    List(&'static Shape),
}

pub(super) struct Field {
    name: &'static str,
    shape: Shape,
    is_required: bool,
}

pub(super) const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: true }
}

pub(super) const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: false }
}

impl Check<'_> {
    pub fn fields(&mut self, fields: &[Field]) {
        check_members(self.payload.members(), fields, "payload", &mut self.errors);
    }
}

fn check_members(members: &[Member], fields: &[Field], path: &str, errors: &mut FieldErrors) {
    for Field { name, shape, is_required } in fields {
        match members.iter().find(|member| member.name == *name && member.value != "null") {
            Some(member) => check_value(member.value, *shape, &format!("{path}.{name}"), errors),
            None if *is_required => errors.add(format!("{path}.{name}"), message!("blank")),
            None => {}
        }
    }
}

fn check_value(value: &str, shape: Shape, path: &str, errors: &mut FieldErrors) {
    if errors.0.len() >= MOST_ERRORS {
        return;
    }
    match shape {
        Shape::Record(fields) => match json::members(value) {
            Ok(members) => check_members(&members, fields, path, errors),
            Err(_) => errors.add(path, shape.rule()),
        },
        Shape::List(item) => match serde_json::from_str::<Vec<&RawValue>>(value) {
            Ok(items) => {
                for (index, value) in items.iter().enumerate() {
                    check_value(value.get(), *item, &format!("{path}.{index}"), errors);
                }
            }
            Err(_) => errors.add(path, shape.rule()),
        },
        _ if json::unquote(value).is_some_and(|text| shape.fits(&text)) => {}
        _ => errors.add(path, shape.rule()),
    }
}

impl Shape {
    fn fits(self, text: &str) -> bool {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        match self {
            Self::Id(min, max) => {
                (min..=max).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
            }
            Self::Text(max) => text.chars().count() <= max,
            Self::Money => text.split_once('.').is_some_and(|(reais, cents)| {
                (1..=10).contains(&reais.len()) && cents.len() == 2 && is_digits(reais) && is_digits(cents)
            }),
            Self::Time => !text.contains(' ') && DateTime::parse_from_rfc3339(text).is_ok(),
            Self::Date => text.parse::<NaiveDate>().is_ok_and(|date| date.to_string() == text),
            Self::OneOf(words) => words.contains(&text),
            Self::Record(_) | Self::List(_) => false,
        }
    }

    fn rule(self) -> Message {
        match self {
            Self::Id(min, max) if min == max => message!("shape-id-of-length", length = max),
            Self::Id(min, max) => message!("shape-id", min, max),
            Self::Text(max) => message!("shape-text", max),
            Self::Money => message!("shape-money"),
            Self::Time => message!("shape-time"),
            Self::Date => message!("shape-date"),
            Self::OneOf(words) => message!("not-one-of", choices = words.join(", ")),
            Self::Record(_) => message!("not-object"),
            Self::List(_) => message!("shape-list"),
        }
    }
}
