//! Each expected signature comes from `printf %s "$SIGNED" | openssl dgst -sha256 -hmac "$KEY"`.

use chrono::TimeDelta;
use http::HeaderMap;

use super::*;
use crate::model::PreviousSecret;

const BODY: &[u8] = r#"{"event_type":"pix.charge.paid","name":"São"}"#.as_bytes();
const ID: &str = "019b5f3c-7a10-7c2e-8f41-6d2a9b0c3e57";
const HEX_LIKE_KEY: &str = "00112233445566778899aabbccddeeff";
/// The key `abcdefghijklmnopqrstuvwx`.
const WHSEC: &str = "whsec_YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4";
/// The key `ABCDEFGHIJKLMNOPQRSTUVWXYZ012345`.
const OLD_WHSEC: &str = "whsec_QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVowMTIzNDU=";

fn sign(dialect: &Dialect, key: Option<&str>, previous: Option<PreviousSecret>) -> HeaderMap {
    let (account_key, secret) =
        if dialect.signed_with() == SignedWith::AccountKey { (key, None) } else { (Some("unused"), key) };
    let secrets = WebhookSecrets { secret: secret.map(str::to_owned), previous, ..WebhookSecrets::default() };
    let delivery_id = ID.parse().unwrap();
    let event = &event("pix.charge.paid", "{}");
    let budget = &Budget::small();
    let signing = Signing {
        delivery_id,
        event,
        body: BODY,
        attempt: 1,
        now: noon(),
        secrets: &secrets,
        account_key,
        given: Given::default(),
        budget,
    };
    dialect.sign(&signing).unwrap().headers.iter().map(|(name, value)| (name.parse().unwrap(), value.clone())).collect()
}

fn replaced(ago: TimeDelta) -> Option<PreviousSecret> {
    Some(PreviousSecret { secret: OLD_WHSEC.to_owned(), replaced_at: noon() - ago })
}

#[test]
fn owem_signs_the_timestamp_and_the_body_with_the_current_secret_as_text() {
    let headers = sign(named("owem"), Some(HEX_LIKE_KEY), replaced(TimeDelta::zero()));
    assert_eq!(headers["x-owem-signature"], "sha256=ff3f61ee6cf2064ca1830c9c9625bbb1df3c0fe5644fc8fb38908f5625ec0286");
    assert_eq!(headers["x-owem-timestamp"], "1798200000");
    assert_eq!(headers["x-owem-event-id"], ID);
    assert_eq!(headers["x-owem-event-type"], "pix.charge.paid");
    assert_eq!(headers["user-agent"], "Owem-Webhook/1.0");

    let headers = sign(named("owem"), Some("chave-ção"), None);
    assert_eq!(headers["x-owem-signature"], "sha256=d983c98cba1bd154985bb20340a8d0e87580c60fc8c14a2ee92dbefb72acd222");
    assert_eq!(sign(named("owem"), None, None)["x-owem-signature"], "unsigned");
}

#[test]
fn fypay_signs_the_body_once_the_account_has_a_key() {
    let headers = sign(named("fypay"), Some(HEX_LIKE_KEY), None);
    assert_eq!(headers["x-avista-signature"], "6812b772c2ef4163b72fb4bc3cdfbdead2fe950407764ec5f146db71edce7796");
    assert!(!sign(named("fypay"), None, None).contains_key("x-avista-signature"));
}

#[test]
fn standard_signs_with_both_secrets_for_a_day() {
    let (new, old) =
        ("v1,se3Fu8DX0+s5Vo/6GIZQx0S1l52D4iE0BZ90BPSz51I=", "v1,67BZmSZZpKYVoZPFiuNW/x6ytc8NbJ9BVjvHbTkbups=");
    let day = TimeDelta::hours(24);
    for (previous, expected) in
        [(None, new), (replaced(day - TimeDelta::seconds(1)), &format!("{new} {old}")), (replaced(day), new)]
    {
        let headers = sign(named("standard"), Some(WHSEC), previous);
        assert_eq!(headers["webhook-signature"], expected);
        assert_eq!(headers["webhook-id"], ID);
        assert_eq!(headers["webhook-timestamp"], "1798200000");
    }
}

#[test]
fn the_verifier_tells_the_dialect_and_what_is_wrong() {
    let secrets = ["another", WHSEC].map(str::to_owned);
    for (dialect, has_timestamp) in [(named("owem"), true), (named("fypay"), false), (named("standard"), true)] {
        let headers = sign(dialect, Some(WHSEC), replaced(TimeDelta::zero()));
        let result =
            |body, secrets, seconds| verify(None, &headers, body, secrets, noon() + TimeDelta::seconds(seconds)).result;
        assert_eq!(verify(None, &headers, BODY, &secrets, noon()).dialect, Some(dialect.to_string()));
        assert_eq!(result(BODY, &secrets, 300), Ok(()));
        assert_eq!(result(b"{}", &secrets, 0), Err(Rejection::WrongSignature));
        assert_eq!(result(BODY, &secrets[..1], 0), Err(Rejection::WrongSignature));
        assert_eq!(result(BODY, &[], 0), Err(Rejection::NoSecret));
        for seconds in [301, -301] {
            assert_eq!(result(BODY, &secrets, seconds).err(), has_timestamp.then_some(Rejection::Stale(301)));
        }
    }
    for dialect in [named("owem"), named("fypay")] {
        assert_eq!(verify(None, &sign(dialect, None, None), BODY, &secrets, noon()).result, Err(Rejection::Unsigned));
    }
}

#[test]
fn a_standard_secret_without_padding_is_stored_with_it() {
    let unpadded = OLD_WHSEC.trim_end_matches('=');
    assert_eq!(named("standard").new_secret(Some(unpadded)), Ok(Some(OLD_WHSEC.to_owned())));
    let headers = sign(named("standard"), Some(OLD_WHSEC), None);
    assert_eq!(verify(None, &headers, BODY, &[unpadded.to_owned()], noon()).result, Ok(()));
}
