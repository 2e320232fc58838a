//! What pixhook says to people. A message is a code with arguments, and becomes text only when it is shown.
//! Each language's texts are the Fluent files in `locales/`, which are built into the binary.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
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

    pub fn code(&self) -> &str {
        &self.code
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Portuguese,
}

macro_rules! files_of {
    ($folder:literal) => {
        concat!(
            include_str!(concat!("../../locales/", $folder, "/attempts.ftl")),
            include_str!(concat!("../../locales/", $folder, "/errors.ftl")),
            include_str!(concat!("../../locales/", $folder, "/events.ftl")),
            include_str!(concat!("../../locales/", $folder, "/guide.ftl")),
            include_str!(concat!("../../locales/", $folder, "/mail.ftl")),
            include_str!(concat!("../../locales/", $folder, "/pages.ftl")),
        )
    };
}

static ENGLISH: LazyLock<FluentBundle<FluentResource>> = LazyLock::new(|| Language::English.load());
static PORTUGUESE: LazyLock<FluentBundle<FluentResource>> = LazyLock::new(|| Language::Portuguese.load());

impl Language {
    pub fn from_tag(tag: &str) -> Option<Self> {
        match tag.trim().split('-').next()?.to_ascii_lowercase().as_str() {
            "en" => Some(Self::English),
            "pt" => Some(Self::Portuguese),
            _ => None,
        }
    }

    /// Chooses the language that an `Accept-Language` header likes best.
    pub fn accepted(header: &str) -> Self {
        let mut best = (Self::English, 0.0);
        for range in header.split(',') {
            let (tag, weight) = range.split_once(';').unwrap_or((range, "q=1"));
            let weight = weight.trim().strip_prefix("q=").and_then(|number| number.parse::<f32>().ok());
            if let (Some(language), Some(weight)) = (Self::from_tag(tag), weight)
                && weight > best.1
            {
                best = (language, weight);
            }
        }
        best.0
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

    /// Writes a number with this language's mark between thousands.
    pub fn number(self, number: u64) -> String {
        indicatif::HumanCount(number).to_string().replace(',', self.pick(",", "."))
    }

    /// Takes the separators out of a number that is written as [`Self::number`] would. Any other text stays as it is.
    pub fn without_groups(self, text: &str) -> String {
        let digits = text.trim().replace(self.pick(",", "."), "");
        if digits.parse().is_ok_and(|number| self.number(number) == text.trim()) { digits } else { text.to_owned() }
    }

    /// Finds a text that is one line with no arguments, and so needs no copy.
    pub fn plain_text(self, code: &str) -> Option<&'static str> {
        match self.format(code, None)? {
            Cow::Borrowed(text) => Some(text),
            Cow::Owned(_) => None,
        }
    }

    /// Gives nothing if the code is unknown or an argument is missing.
    pub(super) fn format(self, code: &str, arguments: Option<&FluentArgs>) -> Option<Cow<'static, str>> {
        let bundle: &'static FluentBundle<_> = self.pick(&ENGLISH, &PORTUGUESE);
        let mut errors = Vec::new();
        let text = bundle.format_pattern(bundle.get_message(code)?.value()?, arguments, &mut errors);
        errors.is_empty().then_some(text)
    }

    pub(super) fn files(self) -> &'static str {
        self.pick(files_of!("en"), files_of!("pt-BR"))
    }

    fn load(self) -> FluentBundle<FluentResource> {
        let resource = FluentResource::try_new(self.files().to_owned()).map_err(|(_, errors)| errors);
        let mut bundle = FluentBundle::new_concurrent(vec![self.tag().parse().expect("the tag is well formed")]);
        bundle.add_resource(resource.expect("the files are valid Fluent")).expect("each code is defined once");
        // Fluent would put invisible marks around each argument, which would reach the APIs' replies.
        bundle.set_use_isolating(false);
        match self {
            Self::English => bundle.set_formatter(Some(|value, _| Self::English.format_count(value))),
            Self::Portuguese => bundle.set_formatter(Some(|value, _| Self::Portuguese.format_count(value))),
        }
        bundle
    }

    fn format_count(self, value: &FluentValue) -> Option<String> {
        let FluentValue::Number(count) = value else { return None };
        Some(self.number(count.value as u64))
    }
}

#[cfg(test)]
mod tests {
    //! Checks every use of a message in the source against the files of both languages.

    use std::collections::BTreeSet;
    use std::path::Path;

    use super::*;

    const LANGUAGES: [Language; 2] = [Language::English, Language::Portuguese];

    /// One place that names a message.
    #[derive(Debug)]
    struct Call {
        code: &'static str,
        arguments: Vec<&'static str>,
        /// The pages' `t` can give only a text of one line.
        is_plain: bool,
    }

    fn read_all(path: &Path) -> String {
        if path.is_dir() {
            return path.read_dir().unwrap().map(|entry| read_all(&entry.unwrap().path())).collect();
        }
        let is_source = path.extension().is_some_and(|ending| ending == "rs" || ending == "html");
        if is_source && !path.ends_with(file!()) { std::fs::read_to_string(path).unwrap() } else { String::new() }
    }

    /// Splits the text after a call's opening bracket at its own commas.
    fn parameters(text: &str) -> Vec<&str> {
        let mut parameters = Vec::new();
        let (mut start, mut depth, mut in_string) = (0, 0, false);
        for (index, c) in text.char_indices() {
            match c {
                '"' => in_string = !in_string,
                _ if in_string => {}
                ',' | ')' if depth == 0 => {
                    parameters.push(text[start..index].trim());
                    start = index + 1;
                    if c == ')' {
                        break;
                    }
                }
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' => depth -= 1,
                _ => {}
            }
        }
        parameters.retain(|parameter| !parameter.is_empty());
        parameters
    }

    fn calls_in(source: &'static str) -> Vec<Call> {
        let mut calls = Vec::new();
        for opening in ["message!(", ".t(", ".fill(", ".plural("] {
            for (index, _) in source.match_indices(opening) {
                let parameters = parameters(&source[index + opening.len()..]);
                let Some(code) = parameters.first().and_then(|first| first.strip_prefix('"')) else { continue };
                let arguments = match opening {
                    ".fill(" => vec![parameters[1].trim_matches('"')],
                    ".plural(" => vec!["count"],
                    _ => parameters[1..].iter().map(|pair| pair.split('=').next().unwrap().trim()).collect(),
                };
                calls.push(Call { code: code.trim_end_matches('"'), arguments, is_plain: opening == ".t(" });
            }
        }
        calls
    }

    fn all_calls() -> Vec<Call> {
        calls_in((read_all(Path::new("src")) + &read_all(Path::new("templates"))).leak())
    }

    /// A call fits if its text exists, needs no other argument, and shows each one that it is given.
    fn fits(call: &Call, language: Language) -> bool {
        if call.is_plain {
            return language.plain_text(call.code).is_some();
        }
        ["1", "2"].into_iter().all(|count| {
            let value = |name: &str| if name == "count" { count.to_owned() } else { format!("<{name}>") };
            let mut message = Message::new(call.code);
            for name in &call.arguments {
                message = message.with(name, value(name));
            }
            message
                .known_text(language)
                .is_some_and(|text| call.arguments.iter().all(|name| text.contains(&value(name))))
        })
    }

    #[test]
    fn every_message_has_a_text_with_its_arguments_in_both_languages() {
        let calls = all_calls();
        for language in LANGUAGES {
            let wrong: Vec<&Call> = calls.iter().filter(|call| !fits(call, language)).collect();
            assert!(wrong.is_empty(), "these do not fit locales/{}: {wrong:#?}", language.tag());
        }
    }

    #[test]
    fn every_text_is_used() {
        let used: BTreeSet<&str> = all_calls().iter().map(|call| call.code).collect();
        for language in LANGUAGES {
            let entries = language.files().lines().filter(|line| line.starts_with(char::is_alphabetic));
            let codes = entries.map(|line| line.split(' ').next().unwrap());
            let unused: Vec<&str> = codes.filter(|code| !used.contains(code)).collect();
            assert!(unused.is_empty(), "nothing uses these of locales/{}: {unused:?}", language.tag());
        }
    }

    #[test]
    fn an_unknown_code_or_a_wrong_argument_is_found() {
        let source = r#"
            message!("too-long", max = limit(1, ")")); v.fill("time-ago", "span", x); v.plural("match-count", n);
            message!("too-lung", max); message!("too-long"); message!("too-long", min); message!("blank", max);
            v.t("too-long"); v.fill("time-ago", "time", x); v.plural("save", n);
        "#;
        let calls = calls_in(source);
        let fitting: Vec<&str> =
            calls.iter().filter(|call| fits(call, Language::English)).map(|call| call.code).collect();
        assert_eq!((calls.len(), fitting), (10, vec!["too-long", "time-ago", "match-count"]));
    }

    #[test]
    fn counts_follow_the_language_and_other_arguments_stay_as_they_are() {
        let matches = |count: i64| LANGUAGES.map(|language| message!("match-count", count).text(language));
        assert_eq!(matches(0), ["0 deliveries match", "0 entregas encontradas"]);
        assert_eq!(matches(1), ["1 delivery matches", "1 entrega encontrada"]);
        assert_eq!(matches(12_000), ["12,000 deliveries match", "12.000 entregas encontradas"]);
        assert_eq!(message!("too-long", max = 2_048).to_string(), "should be at most 2048 characters");
        assert_eq!(message!("header-twice", key = "{ $key }").to_string(), "can't set { $key } twice");
    }

    #[test]
    fn follows_the_browsers_weights() {
        assert_eq!(Language::accepted("de, en;q=0.5, PT-br; q=0.8"), Language::Portuguese);
        assert_eq!(Language::accepted("en-US,pt"), Language::English);
        assert_eq!(Language::accepted("pt;q=0, *"), Language::English);
    }
}
