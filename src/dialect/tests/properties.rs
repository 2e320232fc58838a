use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const PAID: &str = "pix.charge.paid";
const NUMBERS: &[&str] = &["12345678901234567890123", "10.50", "1e2", "-0", "1E+999", "0.10", "true", "null"];
const PIECES: &[&str] =
    &["São", r"S\u00e3o", "💸", r"\ud83d\udcb8", r"\u0000", r#"\""#, r"\\", r"\/", " ", "{", "]", ",", ":"];
const SURROGATES: &[&str] = &[r"\ud83d", r"\uDCB8", r"\ud83d\udcb8", r"\\", r"\n", "ud83d", "ã"];

fn text() -> impl Strategy<Value = String> {
    vec(select(PIECES), 0..4).prop_map(|pieces| pieces.concat())
}

fn space() -> impl Strategy<Value = &'static str> {
    select(&["", "", " ", "\r\n\t"][..])
}

/// A value as it was written, and the same with no space between its tokens.
fn value() -> impl Strategy<Value = (String, String)> {
    let scalar = prop_oneof![select(NUMBERS).prop_map(str::to_owned), text().prop_map(|text| format!("\"{text}\"")),];
    scalar.prop_map(|scalar| (scalar.clone(), scalar)).prop_recursive(3, 12, 3, |inner| {
        (vec(inner, 0..3), space(), any::<bool>()).prop_map(|(items, space, is_object)| {
            let write = |items: Vec<String>, space: &str| match is_object {
                true => {
                    let members: Vec<_> =
                        items.iter().enumerate().map(|(n, item)| format!("\"{n}\":{space}{item}")).collect();
                    format!("{{{space}{}}}", members.join(","))
                }
                false => format!("[{}{space}]", items.join(&format!(",{space}"))),
            };
            let (spaced, tight) = items.into_iter().unzip();
            (write(spaced, space), write(tight, ""))
        })
    })
}

/// Members with distinct names, in no order.
fn members() -> impl Strategy<Value = Vec<(String, String)>> {
    btree_map(0..100u8, (text(), value()), 0..6)
        .prop_map(|map| {
            map.into_iter().map(|(n, (name, (value, _)))| (format!("\"{n}{name}\""), value)).collect::<Vec<_>>()
        })
        .prop_shuffle()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_member_keeps_its_place_and_its_bytes(members in members(), s in space()) {
        let written: String = members.iter().map(|(name, value)| format!("{s},{s}{name}{s}:{s}{value}")).collect();
        let payload = format!("{s}{{{s}\"medId\":1{written}{s}}}{s}");
        let kept: String = members.iter().map(|(name, value)| format!(",{name}:{value}")).collect();

        let flat = format!(r#"{{"event_type":"{PAID}","status":"paid","account_id":10014,"medId":1{kept}}}"#);
        let wrapped = format!(r#"{{"type":"{PAID}","timestamp":"2026-12-25T12:00:00.000000Z","data":{flat}}}"#);
        prop_assert_eq!(body(named("owem"), PAID, &payload), flat);
        prop_assert_eq!(body(named("standard"), PAID, &payload), wrapped);
        prop_assert_eq!(body(named("fypay"), "MedCreated", &payload), format!(r#"{{"event":"MedCreated","medId":1{kept}}}"#));
    }

    #[test]
    fn compacting_removes_only_spaces_between_tokens((spaced, tight) in value()) {
        prop_assert_eq!(compact(&spaced), tight);
    }

    #[test]
    fn a_lone_surrogate_is_found_where_a_strict_reader_finds_one(pieces in vec(select(SURROGATES), 0..6)) {
        let text = format!("\"{}\"", pieces.concat());
        prop_assert_eq!(json::has_lone_surrogate(&text), serde_json::from_str::<String>(&text).is_err());
    }

    #[test]
    fn a_damaged_payload_is_refused_or_gives_valid_json(at: prop::sample::Index, byte: u8, (value, _) in value()) {
        let mut payload = format!(r#"{{"external_id":{value},"status":"paid"}}"#).into_bytes();
        *at.get_mut(&mut payload) = byte;
        if check_event(PAID, &payload).is_ok() {
            let body = written(named("owem"), &Event { payload: payload.into(), ..event(PAID, "") });
            prop_assert_eq!(&body[2..12], b"event_type");
            prop_assert!(serde_json::from_slice::<serde::de::IgnoredAny>(&body).is_ok());
        }
    }
}
