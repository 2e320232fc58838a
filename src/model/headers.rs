//! A request's headers, in the order and the spelling in which they are sent.

use std::borrow::Cow;

use http::{HeaderName, HeaderValue};

/// It has no `Debug`, since some values are secret. Those are marked as sensitive.
#[derive(Clone)]
pub struct Headers {
    list: Vec<(Cow<'static, str>, HeaderValue)>,
    case: HeaderCase,
}

/// How pixhook spells the names that it chooses itself.
#[derive(Clone, Copy)]
pub enum HeaderCase {
    Title,
    Lower,
}

impl Headers {
    pub fn new(case: HeaderCase) -> Self {
        Self { list: Vec::with_capacity(12), case }
    }

    /// Sets a header of our own, whose name is given in title case.
    pub fn set(&mut self, name: &'static str, value: HeaderValue) {
        match self.case {
            HeaderCase::Title => self.replace(name.into(), value),
            HeaderCase::Lower => self.replace(name.to_ascii_lowercase().into(), value),
        }
    }

    /// Sets a header under the name that someone typed. A name that HTTP does not allow is left out.
    pub fn set_as_typed(&mut self, name: &str, value: HeaderValue) {
        if HeaderName::try_from(name).is_ok() {
            self.replace(name.to_owned().into(), value);
        }
    }

    /// Finds a header in any spelling.
    pub fn get(&self, name: &str) -> Option<&HeaderValue> {
        self.iter().find(|(spelt, _)| spelt.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &HeaderValue)> {
        self.list.iter().map(|(name, value)| (name.as_ref(), value))
    }

    fn replace(&mut self, name: Cow<'static, str>, value: HeaderValue) {
        self.list.retain(|(spelt, _)| !spelt.eq_ignore_ascii_case(&name));
        self.list.push((name, value));
    }
}
