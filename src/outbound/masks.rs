//! Hiding a request's secrets: in its URL, and where the receiver's reply repeats them.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

pub const MASK: &str = "***";
/// A shorter value, such as `true`, is no secret by itself, and masking it would spoil ordinary replies.
pub const SHORTEST_SECRET: usize = 6;
/// One character takes at most this many bytes when it is escaped, as in `%25C3%25A9` or `\ud83d\ude00`.
const LONGEST_ESCAPE: usize = 12;
/// A longer name that has no value is rather a token in base64, with its padding.
const LONGEST_EMPTY_NAME: usize = 15;

/// Cuts the query and the fragment off a URL.
pub fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

/// Hides each value of a URL's query, and its fragment. The names stay.
pub fn mask_query(url: &str) -> String {
    let mut masked = without_query(url).to_owned();
    for (index, (name, secret)) in query_pairs(url).enumerate() {
        masked.extend([if index == 0 { "?" } else { "&" }, name, if secret.is_empty() { "" } else { MASK }]);
    }
    if url.contains('#') { format!("{masked}#{MASK}") } else { masked }
}

/// Gives each value of a URL's query, as it is written.
pub fn query_values(url: &str) -> impl Iterator<Item = &str> {
    query_pairs(url).map(|(_, secret)| secret).filter(|secret| !secret.is_empty())
}

/// Splits each pair into the part that may be shown, with its `=`, and the part that may not.
fn query_pairs(url: &str) -> impl Iterator<Item = (&str, &str)> {
    let query = url.split('#').next().and_then(|before_fragment| before_fragment.split_once('?'));
    query.into_iter().flat_map(|(_, query)| query.split('&')).map(|pair| match pair.split_once('=') {
        Some((name, "")) if name.chars().count() <= LONGEST_EMPTY_NAME => (pair, ""),
        Some((name, value)) if value.contains(|letter| letter != '=') => pair.split_at(name.len() + 1),
        _ => ("", pair),
    })
}

/// The secrets of one request, in the forms in which a receiver may repeat them.
pub struct Echoes {
    /// The longest comes first, since it may hold a shorter one.
    secrets: Vec<String>,
    had_query: bool,
}

impl Echoes {
    pub fn of<'a>(url: &str, other_secrets: impl Iterator<Item = &'a str>) -> Self {
        let mut secrets = Vec::new();
        for written in query_values(url) {
            secrets.extend([written.to_owned(), percent_decode_str(written).decode_utf8_lossy().into_owned()]);
        }
        let had_query = !secrets.is_empty();
        for value in other_secrets {
            // A token may be quoted without its scheme.
            secrets.extend([value, value.rsplit(' ').next().unwrap_or_default()].map(str::to_owned));
            secrets.extend(basic_password(value));
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.dedup();
        Self { secrets, had_query }
    }

    pub fn mask(&self, text: &str) -> String {
        let mut masked = text.to_owned();
        for secret in &self.secrets {
            masked = mask_escaped(&masked.replace(secret, MASK), secret);
        }
        if self.had_query { mask_lookalikes(&masked) } else { masked }
    }
}

/// A user's name with no password is itself the secret.
fn basic_password(authorization: &str) -> Option<String> {
    let pair = String::from_utf8(BASE64_STANDARD.decode(authorization.strip_prefix("Basic ")?).ok()?).ok()?;
    let (user, password) = pair.split_once(':')?;
    Some(if password.is_empty() { user } else { password }.to_owned())
}

/// JSON, HTML and URLs each escape punctuation in their own way, but all leave ASCII letters and digits alone.
fn mask_escaped(text: &str, secret: &str) -> String {
    let secret = secret.trim_matches(is_escapable);
    let mut masked = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let echo = secret.starts_with(first).then(|| echo_length(rest.as_bytes(), secret)).flatten();
        let (start, after) = rest.split_at(echo.unwrap_or(first.len_utf8()));
        masked.push_str(if echo.is_some() { MASK } else { start });
        rest = after;
    }
    masked
}

fn is_escapable(letter: char) -> bool {
    !letter.is_ascii_alphanumeric()
}

/// Measures the echo with which `text` starts. Only the start of a reply is kept, so it may end within the secret.
fn echo_length(text: &[u8], secret: &str) -> Option<usize> {
    let (mut end, mut matched, mut longest_gap) = (0, 0, 0);
    for word in secret.split(is_escapable).map(str::as_bytes) {
        if !word.is_empty() {
            let is_word_at = |start: &usize| text[*start..].iter().zip(word).all(|(ours, theirs)| ours == theirs);
            let start = (end..=text.len().min(end + longest_gap)).find(is_word_at)?;
            end = text.len().min(start + word.len());
            matched += end - start;
            longest_gap = 0;
        }
        longest_gap += LONGEST_ESCAPE;
    }
    (matched >= SHORTEST_SECRET).then_some(end)
}

/// Masks whatever looks like a query. This also catches one that a reply has escaped.
pub fn mask_lookalikes(mut text: &str) -> String {
    let mut masked = String::new();
    while let Some((before, after)) = text.split_once('?') {
        let end = after.find(|c: char| c.is_whitespace() || "\"<>".contains(c)).unwrap_or(after.len());
        let (query, rest) = after.split_at(end);
        masked.extend([before, "?", if query.contains('=') { MASK } else { query }]);
        text = rest;
    }
    masked + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_is_masked_and_the_rest_of_a_reply_stays() {
        let url = "https://shop.example/pix?token=s3cr%C3%A9t&live=true&bare-key#top";
        let echoes = Echoes::of(url, ["Bearer eyJ-token"].into_iter());
        for (reply, expected) in [
            ("Cannot POST /pix?token=s3cr%C3%A9t&live=true", "Cannot POST /pix?***"),
            (r#"<a href="/pix/?a=1&amp;token=s3c">here</a>"#, r#"<a href="/pix/?***">here</a>"#),
            (r#"{"token": "s3crét", "bare-key": "", "ok": true}"#, r#"{"token": "***", "***": "", "ok": true}"#),
            ("eyJ-token has expired; you sent eyJ-tok", "*** has expired; you sent ***"),
            ("<?xml version=\"1.0\"?> Who are you? a=b", "<?xml version=\"1.0\"?> Who are you? a=b"),
        ] {
            assert_eq!(echoes.mask(reply), expected);
        }
    }

    #[test]
    fn an_echo_is_masked_however_its_punctuation_is_escaped() {
        let echoes =
            Echoes::of("https://shop.example/?t=q8Z/k+3V%C3%A9bN1==", ["Basic YW5hOnBhc3Mvd29yZA=="].into_iter());
        for (reply, expected) in [
            (r#"{"t":"q8Z\/k 3V\u00e9bN1=="}"#, r#"{"t":"***=="}"#),
            ("<b>q8Z&#x2F;k&#43;3V&eacute;bN1</b>", "<b>***</b>"),
            ("/login/%2F%3Ft%3Dq8Z%2fk%2B3V%25C3%25A9bN1%3D%3D", "/login/%2F%3Ft%3D***%3D%3D"),
            (r"ana:pass\/word is wrong", "ana:*** is wrong"),
            ("cut short: q8Z%2Fk%2B3V%C3", "cut short: ***"),
            ("q8Z is not k, and no pass", "q8Z is not k, and no pass"),
        ] {
            assert_eq!(echoes.mask(reply), expected);
        }
    }
}
