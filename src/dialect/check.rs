//! The rules from which a dialect builds its check of a payload.

use super::json::Object;
use crate::model::{FieldErrors, Message, message};

/// Collects what is wrong with a payload's members.
pub(super) struct Check<'a> {
    pub payload: &'a Object<'a>,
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
            Some(member) if allowed.iter().any(|text| member.is_text(text)) => {}
            Some(_) => self.refuse(name, message!("member-wrong", choices = allowed.join(" or "))),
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
            JsonType::NumberOrNull if !member.is_number() && !is_null => message!("warning-not-number", name),
            JsonType::Object if !member.value.starts_with('{') => message!("warning-not-object", name),
            _ => return,
        };
        self.warnings.push(warning);
    }

    pub fn number(&mut self, name: &str) {
        match self.payload.get(name) {
            Some(member) if member.is_number() => {}
            Some(_) => self.refuse(name, message!("not-number")),
            None => self.refuse(name, message!("blank")),
        }
    }
}
