//! The languages that pixhook speaks. Their texts are the Fluent files in `locales/`, which are built into the binary.

use std::borrow::Cow;
use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Portuguese,
}

macro_rules! files_of {
    ($folder:literal) => {
        concat!(
            include_str!(concat!("../../../locales/", $folder, "/attempts.ftl")),
            include_str!(concat!("../../../locales/", $folder, "/errors.ftl")),
            include_str!(concat!("../../../locales/", $folder, "/events.ftl")),
            include_str!(concat!("../../../locales/", $folder, "/guide.ftl")),
            include_str!(concat!("../../../locales/", $folder, "/mail.ftl")),
            include_str!(concat!("../../../locales/", $folder, "/pages.ftl")),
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
    use super::*;

    #[test]
    fn follows_the_browsers_weights() {
        assert_eq!(Language::accepted("de, en;q=0.5, PT-br; q=0.8"), Language::Portuguese);
        assert_eq!(Language::accepted("en-US,pt"), Language::English);
        assert_eq!(Language::accepted("pt;q=0, *"), Language::English);
    }
}
