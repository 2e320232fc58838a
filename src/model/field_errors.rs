//! What is wrong with an input, field by field.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct FieldErrors(pub BTreeMap<String, Vec<String>>);

impl FieldErrors {
    pub fn one(field: impl Into<String>, message: impl Into<String>) -> Self {
        let mut errors = Self::default();
        errors.add(field, message);
        errors
    }

    pub fn add(&mut self, field: impl Into<String>, message: impl Into<String>) {
        self.0.entry(field.into()).or_default().push(message.into());
    }

    /// Adds the message of a check that failed.
    pub fn add_from<T>(&mut self, field: &str, checked: Result<T, impl Into<String>>) {
        if let Err(message) = checked {
            self.add(field, message);
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (field, messages) in other.0 {
            self.0.entry(field).or_default().extend(messages);
        }
    }

    /// Requires one line of at most `max_chars`. PostgreSQL refuses NUL, and a line break could forge a header or a log line.
    pub fn check_line(&mut self, field: &str, text: &str, max_chars: usize) {
        if text.chars().count() > max_chars {
            self.add(field, format!("should be at most {max_chars} characters"));
        }
        if text.chars().any(char::is_control) {
            self.add(field, "can't contain a line break, NUL or another control character");
        }
    }

    pub fn check_name(&mut self, field: &str, name: &str) {
        if name.trim().is_empty() {
            self.add(field, "can't be blank");
        }
        self.check_line(field, name.trim(), super::limits::NAME_CHARS);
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
        let fields: Vec<String> =
            self.0.iter().map(|(field, messages)| format!("{field} {}", messages.join(", and "))).collect();
        f.write_str(&fields.join("; "))
    }
}

impl std::error::Error for FieldErrors {}
