use std::collections::BTreeMap;

use http::HeaderValue;
use uuid::Uuid;

use crate::dialect::{AttemptFacts, pack_headers, unpack_headers};
use crate::model::{HeaderCase, Headers};

const FACTS: AttemptFacts = AttemptFacts {
    host: "shop.example:8443",
    delivery_id: Uuid::from_u128(0xa7),
    event_type: "pix.charge.paid",
    unix_time: 1_800_000_000,
};

fn round_trip(sent: &[(&str, &str)]) -> Vec<u8> {
    let mut headers = Headers::new(HeaderCase::Title);
    for (name, value) in sent {
        headers.set_as_typed(name, value.parse().unwrap());
    }
    let packed = pack_headers(&headers, &FACTS);
    let expected: BTreeMap<_, _> = sent.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    assert_eq!(unpack_headers(&packed, &FACTS), expected);
    packed
}

#[test]
fn the_stored_form_of_owems_headers_holds_still() {
    let signature = format!("sha256={}", "0a".repeat(32));
    let sent = [
        ("Host", "shop.example:8443"),
        ("Content-Length", "412"),
        ("User-Agent", "Owem-Webhook/1.0"),
        ("X-Owem-Signature", &signature),
        ("X-Owem-Timestamp", "1800000000"),
        ("X-Owem-Event-Id", "00000000-0000-0000-0000-0000000000a7"),
        ("X-Owem-Event-Type", "pix.charge.paid"),
    ];
    assert_eq!(round_trip(&sent), [&b"\x01\x04412\n\x06\x08"[..], &[10; 32], &[9, 10, 11]].concat());
}

#[test]
fn a_header_that_differs_from_the_usual_is_kept_as_it_was() {
    let upper_case_digest = "0A".repeat(32);
    round_trip(&[("X-Owem-Signature", "unsigned"), ("X-Avista-Signature", &upper_case_digest)]);
    round_trip(&[("Host", "other.example"), ("X-Owem-Timestamp", "01800000000"), ("X--A_b-", "")]);
    round_trip(&[("accept", "text/plain"), ("x-owem-event-type", "pix.charge.paid"), ("user-agent", "a")]);
}

#[test]
fn a_secret_is_not_stored_and_a_newer_entry_spoils_no_earlier_one() {
    let mut secret = HeaderValue::from_static("s3cret");
    secret.set_sensitive(true);
    let mut headers = Headers::new(HeaderCase::Title);
    headers.set_as_typed("X-Key", secret);
    let mut packed = pack_headers(&headers, &FACTS);
    assert_eq!(packed, b"\0X-Key\n***\n");
    packed.extend([250, 1, 2]);
    assert_eq!(unpack_headers(&packed, &FACTS), BTreeMap::from([("X-Key".to_owned(), "***".to_owned())]));
}
