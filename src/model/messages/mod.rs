//! What pixhook says to people. A message is a code with arguments, and becomes text only when it is shown.

mod language;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use fluent_bundle::FluentArgs;
pub use language::Language;
use serde::{Deserialize, Serialize};

/// Makes a [`Message`] from a code in `locales/` and its arguments, each as `name = value` or as a variable of that name.
/// A test reads every call, and checks it against both languages.
macro_rules! message {
    ($code:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::model::Message::new($code)$(.with(stringify!($name), &$crate::model::message!(@value $name $($value)?)))*
    };
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
}
pub(crate) use message;

/// It displays in English, and serialises as its code and arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    code: Cow<'static, str>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    arguments: BTreeMap<Cow<'static, str>, String>,
}

impl Message {
    /// Use the `message` macro instead, so that the code is checked.
    pub const fn new(code: &'static str) -> Self {
        Self { code: Cow::Borrowed(code), arguments: BTreeMap::new() }
    }

    /// An argument named `count` is a number that can choose a plural form. Any other is inserted as it is.
    pub fn with(mut self, name: &'static str, value: impl fmt::Display) -> Self {
        self.arguments.insert(name.into(), value.to_string());
        self
    }

    pub fn text(&self, language: Language) -> String {
        self.known_text(language).unwrap_or_else(|| self.code.to_string())
    }

    /// Gives nothing for a stored message whose code has gone.
    pub fn known_text(&self, language: Language) -> Option<String> {
        let mut arguments = FluentArgs::new();
        for (name, value) in &self.arguments {
            match value.parse::<u64>() {
                Ok(count) if name == "count" => arguments.set(&**name, count),
                _ => arguments.set(&**name, value.as_str()),
            }
        }
        language.format(&self.code, Some(&arguments)).map(Cow::into_owned)
    }

    /// Reads the code and arguments that were stored beside an English text, if they still stand for that text.
    /// They may not, once a message has been reworded.
    pub fn stored_beside(english: &str, coded: &serde_json::Value) -> Option<Self> {
        let message = Self::deserialize(coded).ok()?;
        (message.known_text(Language::English)? == english).then_some(message)
    }

    pub(super) fn without_nul(mut self) -> Self {
        for value in self.arguments.values_mut() {
            *value = value.replace('\0', "\u{fffd}");
        }
        self
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(Language::English))
    }
}
