//! Keeping URLs' queries out of the files that leave the database, since a query often holds a merchant's token.

use percent_encoding::percent_decode_str;

use super::delivery_record::{Delivery, LoggedAttempt};

const MASK: &str = "***";
/// A shorter value, such as `true`, is no secret by itself, and masking it would spoil ordinary replies.
const SHORTEST_MASKED: usize = 6;

/// Cuts the query and the fragment off a URL.
pub fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

/// Takes the query out of each URL, and out of what a receiver has echoed of it.
pub(super) fn strip_queries(delivery: &mut Delivery, attempts: &mut [LoggedAttempt]) {
    for attempt in attempts {
        let values = values_in_query(attempt.url.as_ref().unwrap_or(&delivery.url));
        let headers = attempt.response_headers.iter_mut().flat_map(|headers| headers.values_mut());
        for text in headers.chain(&mut attempt.response_excerpt).chain(&mut attempt.error) {
            mask_echoes(text, &values);
        }
        if let Some(url) = &mut attempt.url {
            url.truncate(without_query(url).len());
        }
    }
    delivery.url.truncate(without_query(&delivery.url).len());
}

/// Returns each value as it was written and as a receiver decodes it, the longest first.
fn values_in_query(url: &str) -> Vec<String> {
    let before_fragment = url.split('#').next().unwrap_or_default();
    let Some((_, query)) = before_fragment.split_once('?') else { return Vec::new() };
    let mut values = Vec::new();
    for pair in query.split('&') {
        let written = pair.split_once('=').map_or(pair, |(_, value)| value);
        values.push(written.to_owned());
        values.push(percent_decode_str(written).decode_utf8_lossy().into_owned());
    }
    values.retain(|value| value.len() >= SHORTEST_MASKED);
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    values
}

fn mask_echoes(text: &mut String, values: &[String]) {
    for value in values {
        if text.contains(value) {
            *text = text.replace(value, MASK);
        }
    }
    if text.contains('?') {
        *text = mask_queries(text);
    }
}

/// Masks whatever looks like a query. This also catches one that a reply has escaped or cut short.
fn mask_queries(mut text: &str) -> String {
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
        let values = values_in_query("https://shop.example/pix?token=s3cr%C3%A9t&live=true&bare-key#top");
        for (reply, expected) in [
            ("Cannot POST /pix?token=s3cr%C3%A9t&live=true", "Cannot POST /pix?***"),
            (r#"<a href="/pix/?a=1&amp;token=s3c">here</a>"#, r#"<a href="/pix/?***">here</a>"#),
            (r#"{"token": "s3crét", "bare-key": "", "ok": true}"#, r#"{"token": "***", "***": "", "ok": true}"#),
            ("<?xml version=\"1.0\"?> Who are you? a=b", "<?xml version=\"1.0\"?> Who are you? a=b"),
        ] {
            let mut text = reply.to_owned();
            mask_echoes(&mut text, &values);
            assert_eq!(text, expected);
        }
    }
}
