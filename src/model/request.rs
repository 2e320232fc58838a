//! What a dialect writes of a request beside its body: the headers, in the order and the spelling in which they
//! are sent, and the end of the URL.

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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum UrlEnding {
    #[default]
    None,
    /// It is added as plain text, even after a query.
    Text(Cow<'static, str>),
    /// These encoded parameters follow the URL's own.
    Query(String),
}

impl UrlEnding {
    /// Returns it as it is stored. A query's values may hold a secret, or part of a payload.
    pub fn masked(&self) -> Option<String> {
        match self {
            Self::None => None,
            Self::Text(text) => Some(text.to_string()),
            Self::Query(query) => {
                let masked = |pair: &str| format!("{}=***", pair.split('=').next().unwrap_or_default());
                Some(format!("?{}", query.split('&').map(masked).collect::<Vec<_>>().join("&")))
            }
        }
    }

    pub fn from_masked(stored: Option<String>) -> Self {
        let read = |text: String| {
            text.strip_prefix('?')
                .map_or_else(|| Self::Text(text.clone().into()), |query| Self::Query(query.to_owned()))
        };
        stored.map_or(Self::None, read)
    }

    /// Returns the parts of the whole, in order.
    pub fn after<'a>(&'a self, url: &'a str) -> [&'a str; 3] {
        match self {
            Self::None => [url, "", ""],
            Self::Text(text) if text.starts_with('/') => [url.strip_suffix('/').unwrap_or(url), "", text],
            Self::Text(text) => [url, "", text],
            Self::Query(query) if url.ends_with(['?', '&']) && url.contains('?') => [url, "", query],
            Self::Query(query) => [url, if url.contains('?') { "&" } else { "?" }, query],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ending_doubles_no_separator() {
        let (suffix, query) = (UrlEnding::Text("/pix".into()), UrlEnding::Query("id=1".to_owned()));
        for (url, with_suffix, with_query) in [
            ("/", "/pix", "/?id=1"),
            ("/hook", "/hook/pix", "/hook?id=1"),
            ("/hook/", "/hook/pix", "/hook/?id=1"),
            ("/hook?", "/hook?/pix", "/hook?id=1"),
            ("/hook?hmac=x&ignorar=", "/hook?hmac=x&ignorar=/pix", "/hook?hmac=x&ignorar=&id=1"),
        ] {
            assert_eq!([suffix.after(url).concat(), query.after(url).concat()], [with_suffix, with_query]);
        }
    }
}
