//! The rules from which a dialect builds its check of a payload: for one member, or for a list of fields at any
//! depth. Members that are not listed are free.

use chrono::{DateTime, NaiveDate};

use super::json::Object;
use crate::model::json::{self, Member};
use crate::model::{AccountId, FieldErrors, Message, message};

/// Collects what is wrong with a payload's members.
pub(super) struct Check<'a> {
    pub payload: &'a Object<'a>,
    /// If the publisher gave a reference, there is none until the payload names one.
    pub account_id: Option<AccountId>,
    pub errors: FieldErrors,
    /// These do not refuse the event.
    pub warnings: Vec<Message>,
}

#[derive(Clone, Copy)]
pub(super) enum JsonType {
    Text,
    TextOrNull,
    NumberOrNull,
    Object,
}

impl Check<'_> {
    pub fn refuse(&mut self, name: &str, message: Message) {
        self.errors.add(format!("payload.{name}"), message);
    }

    /// The member must be one of `allowed`. It may be absent if there is only one, which is then filled in.
    pub fn one_of(&mut self, name: &str, allowed: &[&str]) {
        match self.payload.get(name) {
            None if allowed.len() == 1 => {}
            None => self.refuse(name, message!("member-required", choices = allowed.join(" or "))),
            Some(member) if member.text().is_some_and(|text| allowed.contains(&text.as_ref())) => {}
            Some(_) => self.refuse(name, message!("member-wrong", choices = allowed.join(" or "))),
        }
    }

    /// The member may be absent, and is otherwise the id of the event's account.
    pub fn same_account(&mut self, name: &str) {
        let Some(member) = self.payload.get(name) else { return };
        match (self.account_id, member.value.parse().ok()) {
            (None, None) => self.refuse(name, message!("not-integer")),
            (None, named) => self.account_id = named,
            (Some(account_id), named) if named == Some(account_id) => {}
            (Some(account_id), _) => self.refuse(name, message!("account-id-differs", account_id)),
        }
    }

    pub fn present(&mut self, name: &str) {
        if self.payload.get(name).is_none_or(|member| matches!(member.value, "null" | "\"\"")) {
            self.refuse(name, message!("blank"));
        }
    }

    /// Warns of a member that is there, and has another type.
    pub fn expect(&mut self, name: &str, expected: JsonType) {
        let Some(member) = self.payload.get(name) else { return };
        let (is_text, is_null) = (member.value.starts_with('"'), member.value == "null");
        let warning = match expected {
            JsonType::Text if !is_text => message!("warning-not-text", name),
            JsonType::TextOrNull if !is_text && !is_null => message!("warning-not-text", name),
            JsonType::NumberOrNull if !json::is_number(member.value) && !is_null => {
                message!("warning-not-number", name)
            }
            JsonType::Object if !member.value.starts_with('{') => message!("warning-not-object", name),
            _ => return,
        };
        self.warnings.push(warning);
    }

    pub fn number(&mut self, name: &str) {
        match self.payload.get(name) {
            Some(member) if json::is_number(member.value) => {}
            Some(_) => self.refuse(name, message!("not-number")),
            None => self.refuse(name, message!("blank")),
        }
    }
}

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
        Shape::List(item) => match json::items(value) {
            Ok(items) => {
                for (index, value) in items.iter().enumerate() {
                    check_value(value, *item, &format!("{path}.{index}"), errors);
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
