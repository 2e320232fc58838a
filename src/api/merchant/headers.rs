//! Two headers of Owem's. `hmac` is the hex HMAC-SHA512 of the body, keyed with the client secret.
//! `X-Key-Case: camelCase` has names changed on the way in and out, since handlers know only snake_case.

use std::collections::BTreeMap;

use axum::body::to_bytes;
use axum::response::Response;
use bytes::Bytes;
use heck::{ToLowerCamelCase, ToSnakeCase};
use hmac::{Hmac, KeyInit, Mac};
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, Uri};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use sha2::Sha512;

use crate::api::body::strip_bom;
use crate::api::reply::ApiError;
use crate::model::json;

const WHAT_TO_SIGN: &str = "Invalid HMAC signature. Send the hex HMAC-SHA512, keyed with the client secret, \
    of the body as sent or of its compact JSON with sorted keys";

pub fn verify(headers: &HeaderMap, client_secret: &str, body: &Bytes) -> Result<(), ApiError> {
    let given = headers.get("hmac").filter(|value| !value.is_empty());
    let given = given.ok_or_else(|| ApiError::unauthorized("Missing HMAC header"))?;
    let signature = hex::decode(given).map_err(|_| ApiError::unauthorized(WHAT_TO_SIGN))?;
    let keyed = Hmac::<Sha512>::new_from_slice(client_secret.as_bytes()).expect("HMAC takes a key of any length");
    let covers = |form: &[u8]| keyed.clone().chain_update(form).verify_slice(&signature).is_ok();
    // Some of Owem's clients tighten their JSON by replacing text, which reaches inside strings too.
    let covers_compact =
        |form: String| covers(form.as_bytes()) || covers(form.replace(": ", ":").replace(", ", ",").as_bytes());
    if covers(body) || compact(&strip_bom(body)).is_some_and(covers_compact) {
        Ok(())
    } else {
        Err(ApiError::unauthorized(WHAT_TO_SIGN))
    }
}

/// Rewrites the body with keys sorted at every depth, no spaces, non-ASCII unescaped, and numbers as they were written.
fn compact(body: &[u8]) -> Option<String> {
    let body = if body.is_empty() { b"{}" } else { body };
    // Only this reading refuses a nesting deep enough to overflow the stack.
    serde_json::from_slice::<Value>(body).ok()?;
    sorted(serde_json::from_slice(body).ok()?).ok().map(|json| json.get().to_owned())
}

fn sorted(json: &RawValue) -> serde_json::Result<Box<RawValue>> {
    let text = json.get();
    match text.as_bytes().first() {
        Some(b'{') => {
            let members = serde_json::from_str::<BTreeMap<String, &RawValue>>(text)?.into_iter();
            let members = members.map(|(name, value)| Ok((name, sorted(value)?)));
            to_raw_value(&members.collect::<serde_json::Result<BTreeMap<_, _>>>()?)
        }
        Some(b'[') => {
            let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(sorted);
            to_raw_value(&items.collect::<serde_json::Result<Vec<_>>>()?)
        }
        Some(b'"') => to_raw_value(&serde_json::from_str::<String>(text)?),
        _ => Ok(json.to_owned()),
    }
}

/// This member holds a publisher's own JSON, whose names and bytes are not ours to change.
const PAYLOAD: &str = "body";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyCase {
    Snake,
    Camel,
}

impl KeyCase {
    pub fn asked_in(headers: &HeaderMap) -> Self {
        let camel = headers.get("x-key-case").is_some_and(|case| case.as_bytes().eq_ignore_ascii_case(b"camelCase"));
        if camel { Self::Camel } else { Self::Snake }
    }

    /// Renames the query's values and the body's members. No deeper name of a request has two words.
    pub fn read_request(self, uri: &mut Uri, body: Bytes) -> Result<Bytes, ApiError> {
        if self == Self::Snake {
            return Ok(body);
        }
        let pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(pairs.map(|(name, value)| (name.to_snake_case(), value)));
        *uri = format!("{}?{}", uri.path(), query.finish())
            .parse()
            .map_err(|_| ApiError::bad_request("The query is too long"))?;

        // What is not an object goes on as it is, for the handler to refuse.
        let renamed = str::from_utf8(&body).ok().and_then(in_snake_case);
        Ok(renamed.map_or(body, Bytes::from))
    }

    pub async fn write_reply(self, response: Response) -> Result<Response, ApiError> {
        if self == Self::Snake {
            return Ok(response);
        }
        let (mut parts, body) = response.into_parts();
        parts.headers.remove(CONTENT_LENGTH);
        let body = to_bytes(body, usize::MAX).await.map_err(ApiError::unavailable)?;
        // The reply to a HEAD is empty.
        let renamed = serde_json::from_slice::<&RawValue>(&body).and_then(|json| in_camel_case(json.get()));
        Ok(Response::from_parts(parts, renamed.map_or(body, Bytes::from).into()))
    }
}

fn in_snake_case(object: &str) -> Option<String> {
    let members = json::members(object).ok()?;
    Some(write_object(members.iter().map(|member| (member.name.to_snake_case(), member.value.to_owned()))))
}

fn in_camel_case(text: &str) -> serde_json::Result<String> {
    match text.as_bytes().first() {
        Some(b'{') => {
            let mut members = Vec::new();
            for member in json::members(text)? {
                let value = if member.name == PAYLOAD { member.value.to_owned() } else { in_camel_case(member.value)? };
                members.push((member.name.to_lower_camel_case(), value));
            }
            Ok(write_object(members))
        }
        Some(b'[') => {
            let items = json::items(text)?.into_iter().map(in_camel_case).collect::<serde_json::Result<Vec<_>>>()?;
            Ok(format!("[{}]", items.join(",")))
        }
        _ => Ok(text.to_owned()),
    }
}

/// Each value is JSON already.
fn write_object(members: impl IntoIterator<Item = (String, String)>) -> String {
    let written: Vec<String> =
        members.into_iter().map(|(name, value)| format!("{}:{value}", serde_json::json!(name))).collect();
    format!("{{{}}}", written.join(","))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn accepts(signature: &str, body: &str) -> bool {
        let headers = HeaderMap::from_iter([("hmac".parse().unwrap(), signature.parse().unwrap())]);
        verify(&headers, "sk_test", &Bytes::from(body.to_owned())).is_ok()
    }

    fn sign(form: &str) -> String {
        hex::encode(Hmac::<Sha512>::new_from_slice(b"sk_test").unwrap().chain_update(form).finalize().into_bytes())
    }

    /// One value written twice: compactly, and with spaces, reversed keys and `\u` escapes.
    fn written_both_ways() -> impl Strategy<Value = (String, String)> {
        let escaped = |text: &str| text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
        let leaf = prop_oneof![
            "true|null|-?[1-9][0-9]{0,24}(\\.[0-9]0)?(e2)?".prop_map(|atom| (atom.clone(), atom)),
            "[a-cã😀/:, ]{0,8}".prop_map(move |text| (format!("\"{text}\""), format!("\"{}\"", escaped(&text)))),
        ];
        leaf.prop_recursive(3, 16, 4, move |inner| {
            let array = prop::collection::vec(inner.clone(), 0..4).prop_map(|items| {
                let (compact, loose): (Vec<_>, Vec<_>) = items.into_iter().unzip();
                (format!("[{}]", compact.join(",")), format!("[ {} ]", loose.join(" ,\r\n")))
            });
            let object = prop::collection::btree_map("[a-cAç_]{1,3}", inner, 0..4).prop_map(move |members| {
                let compact: Vec<_> = members.iter().map(|(name, value)| format!("\"{name}\":{}", value.0)).collect();
                let loose = members.iter().rev().map(|(name, value)| format!("\"{}\": {}", escaped(name), value.1));
                (format!("{{{}}}", compact.join(",")), format!("{{\n\t{}\n}}", loose.collect::<Vec<_>>().join(", ")))
            });
            prop_oneof![array, object]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_form_covers_its_body_and_no_other((compact, sent) in written_both_ways()) {
            let tightened = compact.replace(": ", ":").replace(", ", ",");
            let other = format!("[{sent}]");
            for signature in [&sent, &compact, &tightened].map(|form| sign(form)) {
                prop_assert!(accepts(&signature, &sent) && accepts(&signature.to_uppercase(), &sent));
                prop_assert!(!accepts(&signature, &other) && !accepts(&signature[..64], &sent));
            }
        }
    }

    #[test]
    fn agrees_with_openssl() {
        // printf %s '{"a":"São","b":[1.50]}' | openssl dgst -sha512 -hmac sk_test
        let signature = "3cb9ca8ab297090003f434c89f2326a71823520802bdcef3838659e159a348fd\
                         538fcb70bd3713fb96a7e767499167b1f02a20b43ad8527dada85b962ecb62ba";
        assert!(accepts(signature, r#"{"b": [1.50], "a": "S\u00e3o"}"#));
    }

    #[test]
    fn a_body_of_nothing_but_brackets_is_refused() {
        assert!(!accepts(&sign("{}"), &format!("{}{}", "[".repeat(30_000), "]".repeat(30_000))));
    }
}
