//! Hiding a request's secrets: in its URL, and where the receiver's reply repeats them.

use percent_encoding::percent_decode_str;

pub const MASK: &str = "***";
/// A shorter value, such as `true`, is no secret by itself, and masking it would spoil ordinary replies.
const SHORTEST_ECHO: usize = 6;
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
    pub fn of<'a>(url: &str, secret_headers: impl Iterator<Item = &'a str>) -> Self {
        let mut secrets = Vec::new();
        for written in query_values(url) {
            secrets.extend([written.to_owned(), percent_decode_str(written).decode_utf8_lossy().into_owned()]);
        }
        let had_query = !secrets.is_empty();
        for value in secret_headers {
            // A token may be quoted without its scheme.
            secrets.extend([value, value.rsplit(' ').next().unwrap_or_default()].map(str::to_owned));
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_ECHO);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { secrets, had_query }
    }

    pub fn mask(&self, text: &str) -> String {
        let mut masked = text.to_owned();
        if self.secrets.is_empty() && !self.had_query {
            return masked;
        }
        for secret in &self.secrets {
            masked = masked.replace(secret, MASK);
        }
        // Only the start of a reply is kept, which may end within a secret.
        let is_secrets_start = |rest: &str| self.secrets.iter().any(|secret| secret.starts_with(rest));
        let mut starts = masked.char_indices().map(|(at, _)| at).take_while(|at| at + SHORTEST_ECHO <= masked.len());
        if let Some(at) = starts.find(|at| is_secrets_start(&masked[*at..])) {
            masked.replace_range(at.., MASK);
        }
        if self.had_query { mask_lookalikes(&masked) } else { masked }
    }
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
}
