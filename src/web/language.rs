//! English, in which the pages are written, and Brazilian Portuguese, which `pt-BR.txt` gives.

use std::collections::BTreeMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Portuguese,
}

static PORTUGUESE: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| entries(include_str!("pt-BR.txt")));
/// For sentences that come from below the pages with their values already in them.
static PORTUGUESE_MESSAGES: LazyLock<BTreeMap<&str, &str>> =
    LazyLock::new(|| entries(include_str!("pt-BR-messages.txt")));

fn entries(file: &str) -> BTreeMap<&str, &str> {
    file.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" => ")).collect()
}

impl Language {
    pub fn from_tag(tag: &str) -> Option<Self> {
        match tag.trim().split('-').next()?.to_ascii_lowercase().as_str() {
            "en" => Some(Self::English),
            "pt" => Some(Self::Portuguese),
            _ => None,
        }
    }

    /// The one that an `Accept-Language` header likes best.
    pub fn accepted(header: &str) -> Self {
        let weighed = header.split(',').filter_map(|range| {
            let (tag, weight) = range.split_once(';').unwrap_or((range, "q=1"));
            Some((Self::from_tag(tag)?, weight.trim().strip_prefix("q=")?.parse::<f32>().ok()?))
        });
        weighed.fold((Self::English, 0.0), |best, next| if next.1 > best.1 { next } else { best }).0
    }

    pub fn tag(self) -> &'static str {
        self.pick("en", "pt-BR")
    }

    pub fn name(self) -> &'static str {
        self.pick("English", "Português")
    }

    pub fn other(self) -> Self {
        self.pick(Self::Portuguese, Self::English)
    }

    pub fn pick<T>(self, english: T, portuguese: T) -> T {
        if self == Self::English { english } else { portuguese }
    }

    pub fn text(self, english: &'static str) -> &'static str {
        self.pick(english, PORTUGUESE.get(english).copied().unwrap_or(english))
    }

    /// A refusal or an attempt's error. One that the table lacks stays in English.
    pub fn message(self, english: &str) -> String {
        if self == Self::English {
            return english.to_owned();
        }
        let fitting = PORTUGUESE_MESSAGES
            .iter()
            .filter_map(|(pattern, portuguese)| Some((pattern.len(), portuguese, values_in(english, pattern)?)));
        match fitting.max_by_key(|(length, ..)| *length) {
            Some((_, portuguese, values)) => {
                std::iter::once("").chain(values).zip(portuguese.split("{}")).flat_map(<[&str; 2]>::from).collect()
            }
            None => english.to_owned(),
        }
    }
}

/// What stands in `text` where `pattern` has `{}`, if the rest is the same.
fn values_in<'a>(text: &'a str, pattern: &str) -> Option<Vec<&'a str>> {
    let mut parts = pattern.split("{}").peekable();
    let mut rest = text.strip_prefix(parts.next()?)?;
    let mut values = Vec::new();
    while let Some(part) = parts.next() {
        let (value, after) =
            if parts.peek().is_some() { rest.split_once(part)? } else { (rest.strip_suffix(part)?, "") };
        values.push(value);
        rest = after;
    }
    rest.is_empty().then_some(values)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use super::*;

    fn read_all(path: &Path) -> String {
        match std::fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| read_all(&entry.unwrap().path())).collect(),
            Err(_) if path.extension().is_some_and(|ending| ending == "rs" || ending == "html") => {
                std::fs::read_to_string(path).unwrap()
            }
            Err(_) => String::new(),
        }
    }

    #[test]
    fn the_table_has_every_text_of_the_pages_and_no_other() {
        let source = read_all(Path::new("templates")) + &read_all(Path::new("src/web"));
        let calls = ["t", "fill", "plural"].map(|method| format!(".{method}("));
        let arguments = calls.iter().flat_map(|call| source.split(call.as_str()).skip(1));
        let used: BTreeSet<&str> =
            arguments.filter_map(|rest| rest.trim_start().strip_prefix('"')?.split('"').next()).collect();
        let translated: BTreeSet<&str> = PORTUGUESE.keys().copied().collect();
        assert_eq!(used.symmetric_difference(&translated).collect::<Vec<_>>(), [&""; 0]);
    }

    #[test]
    fn each_message_is_still_written_somewhere() {
        let source = read_all(Path::new("src"));
        let parts = PORTUGUESE_MESSAGES.keys().flat_map(|pattern| pattern.split("{}"));
        assert_eq!(parts.filter(|part| !source.contains(part)).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn a_translation_keeps_its_values_and_plural() {
        for (english, portuguese) in PORTUGUESE.iter() {
            for mark in ["{}", "|"] {
                assert_eq!(english.matches(mark).count(), portuguese.matches(mark).count(), "{english}");
            }
        }
        assert_eq!(
            Language::Portuguese.message("should be at most 500 characters"),
            "deve ter no máximo 500 caracteres"
        );
        let timeout =
            Language::Portuguese.message("The server did not answer within 30s. Check that no firewall blocks it.");
        assert!(
            timeout.starts_with("O servidor não respondeu em 30s. Verifique") && !timeout.contains("Check"),
            "{timeout}"
        );
        assert_eq!(Language::Portuguese.message("a new rule"), "a new rule");
    }

    #[test]
    fn follows_the_browsers_weights() {
        assert_eq!(Language::accepted("de, en;q=0.5, PT-br; q=0.8"), Language::Portuguese);
        assert_eq!(Language::accepted("en-US,pt"), Language::English);
        assert_eq!(Language::accepted("pt;q=0, *"), Language::English);
    }
}
