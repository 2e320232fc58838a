//! Reading a webhook's URL.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use url::Url;

use crate::outbound::Target;

#[test]
fn a_url_as_people_type_it_is_the_clean_one() {
    for typed in [" https://loja.example/pix \r\n", "HTTPS://LOJA.example/pix", "https://loja.example:443/pix#top"] {
        assert_eq!(Target::parse(typed).unwrap().uri, "https://loja.example/pix");
    }
    assert_eq!(Target::parse("https://pão.example/a b").unwrap().uri, "https://xn--po-sia.example/a%20b");
}

#[test]
fn a_bad_url_gets_its_cause() {
    let long = format!("https://loja.example/{}", "a".repeat(2_028));
    for (text, cause) in [
        ("  ", "blank"),
        ("loja.example/pix", "https://"),
        ("ftp://loja.example/", "https://"),
        ("https:///pix", "host"),
        ("https://lo ja.example/", "host"),
        ("https://{{host}}/", "host"),
        ("https://loja.example:0/", "port"),
        ("https://loja.example:65536/", "port"),
        ("https://loja.example/a\nb", "line breaks"),
        ("https://loja.example/\0", "control"),
        (r"https://loja.example\@other.example/", "backslash"),
        (&long, "2048"),
    ] {
        let error = Target::parse(text).err().map_or("accepted".to_owned(), |error| error.to_string());
        assert!(error.contains(cause), "{text}: {error}");
    }
    assert!(Target::parse(&long[..2_048]).is_ok());
}

#[test]
fn a_slip_is_refused_in_a_new_url_and_a_stored_url_still_opens() {
    for (text, cause) in [
        ("https://loja:2024#Segredo@loja.example/pix", "%23"),
        ("https://loja:2024/Segredo@loja.example/pix", "%2F"),
        ("https://user:p@ss?word@loja.example/pix", "%3F"),
        ("https://https://loja.example/", "twice"),
        ("https://http//loja.example/", "twice"),
        ("https://loja.example/pix\u{200b}", "U+200B"),
        ("https://lo\u{ad}ja.example/pix", "U+00AD"),
        ("https://loja.example/pix\u{a0}?a", "U+00A0"),
    ] {
        let error = Target::parse_new(text).err().map_or("accepted".to_owned(), |error| error.to_string());
        assert!(error.contains(cause), "{text}: {error}");
        assert!(Target::parse(text).is_ok(), "{text}");
    }
    for text in
        ["https://loja.example/@me?to=a@b.c", "http://u:p@intranet/pix", "http://[::1]/@", "https://http.example/"]
    {
        assert!(Target::parse_new(text).is_ok(), "{text}");
    }
}

proptest! {
    #![proptest_config(super::seeded())]

    /// The guard reads `url` and the connector reads `uri`, so they must name the same place.
    #[test]
    fn the_guard_and_the_client_read_the_same_host(
        text in r"https?://([a-z0-9%:@]{1,5}@)?([a-fx0-9._ã-]{1,9}|[0-9x.]{1,9}|\[[0-9a-f]{0,3}::[0-9]{0,2}\])(:[0-9]{0,5})?([/?#@]\PC{0,12})?"
    ) {
        if let Ok(target) = Target::parse(&text) {
            let host = target.uri.host().unwrap().trim_matches(['[', ']']);
            prop_assert_eq!(host.parse::<IpAddr>().ok(), target.literal());
            prop_assert_eq!(Url::parse(&target.uri.to_string()), Ok(target.url.clone()));
            prop_assert_eq!(Target::parse(target.without_password()).map(|masked| masked.url), Ok(target.url));
        }
    }

    #[test]
    fn a_password_goes_only_into_the_header(user in r"[a-z]{1,8}", password in r"\PC{1,20}") {
        let encoded = utf8_percent_encode(&password, NON_ALPHANUMERIC);
        let target = Target::parse(&format!("https://{user}:{encoded}@loja.example/pix?k=v")).unwrap();
        prop_assert_eq!(target.masked(), format!("https://{user}:***@loja.example/pix?k=***"));
        prop_assert_eq!(target.origin(), "https://loja.example");
        prop_assert_eq!(target.uri, "https://loja.example/pix?k=v");
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
        prop_assert_eq!(target.authorization.unwrap(), basic);
    }
}
