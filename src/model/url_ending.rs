//! What a dialect adds to the end of a webhook's URL.

#[derive(Debug, PartialEq, Eq)]
pub enum UrlEnding {
    None,
    /// It is added as plain text, even after a query.
    Text(&'static str),
    /// These encoded parameters follow the URL's own.
    Query(String),
}

impl UrlEnding {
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
        let (suffix, query) = (UrlEnding::Text("/pix"), UrlEnding::Query("id=1".to_owned()));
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
