use super::*;
use crate::model::{CustomHeader, OrderingKey, PaymentIds};

const PAID: &str = "pix.charge.paid";

fn refusal(event_type: &str, payload: impl AsRef<[u8]>) -> String {
    check_event(event_type, payload.as_ref()).unwrap_err().to_string()
}

#[test]
fn a_refused_event_is_told_the_field_and_the_cause() {
    for (event_type, payload, expected) in [
        ("", "[]", "event_type can't be blank; payload must be a JSON object"),
        ("pix.\0paid", "{}", "event_type is not a known event: pix.\\0paid"),
        ("pixhook.webhook.failing", "{}", "event_type is not a known event"),
        ("webhook.test", "{}", "event_type can't be webhook.test"),
        (PAID, r#"{"a":1}x"#, "payload is not valid JSON"),
        (PAID, r#"{"a":1,"b":2,"\u0061":3}"#, "payload has a duplicate member: a"),
        (PAID, r#"{"\ud800":1}"#, "payload is not valid JSON: a name holds a lone surrogate"),
        (PAID, r#"{"a":[{"b":"\ud83d \udcb8"}]}"#, "payload has a lone surrogate, half of a \\u pair, in a"),
        (PAID, r#"{"status":"settled"}"#, "payload.status must be paid"),
        (PAID, r#"{"status":null}"#, "payload.status must be paid"),
        (PAID, r#"{"event_type":"pix.charge.expired"}"#, "payload.event_type must be pix.charge.paid"),
        (PAID, r#"{"account_id":10015}"#, "payload.account_id must be the integer 10014"),
        (PAID, r#"{"account_id":"10014"}"#, "payload.account_id must be the integer 10014"),
        ("pix.refund.completed", "{}", "payload.status is required: settled or completed"),
        ("pix.infraction.resolved", r#"{"status":"closed"}"#, "payload.status must be CLOSED or CANCELLED"),
        ("MedAccepted", r#"{"medId":null}"#, "payload.medId can't be blank"),
        ("MedAccepted", r#"{"medId":1,"event":"MedRejected"}"#, "payload.event must be MedAccepted"),
    ] {
        let refusal = refusal(event_type, payload);
        assert!(refusal.starts_with(expected), "{payload}: {refusal}");
    }
    assert_eq!(refusal(PAID, b"{\"a\":\"S\xe3o\"}"), "payload is not valid UTF-8 at byte 7");
}

#[test]
fn a_transaction_is_told_all_that_is_wrong_at_once() {
    assert_eq!(
        refusal("CashIn", r#"{"feeAmount":"1","finalAmount":1,"movementType":"DEBIT","transactionType":"TED"}"#),
        "payload.feeAmount must be a number; payload.movementType must be CREDIT; \
         payload.originalAmount can't be blank; payload.processingDate can't be blank; \
         payload.status is required: PENDING or CONFIRMED or ERROR; payload.transactionId can't be blank; \
         payload.transactionType must be PIX"
    );
}

#[test]
fn nesting_is_counted_outside_strings_and_without_recursion() {
    let nested = |arrays: usize| format!(r#"{{"a":{}"[{{\"[\\"{}}}"#, "[".repeat(arrays), "]".repeat(arrays));
    assert!(check_event(PAID, nested(63).as_bytes()).is_ok());
    for arrays in [64, 100_000] {
        assert_eq!(refusal(PAID, nested(arrays)), "payload has nesting deeper than 64 levels");
    }
}

#[test]
fn payment_ids_are_found_in_either_spelling_if_they_can_be_indexed() {
    let ids = |payload: &str| {
        let PaymentIds { end_to_end_id, external_id, .. } = check_event(PAID, payload.as_bytes()).unwrap();
        (end_to_end_id, external_id)
    };
    let both = (Some("E1".to_owned()), Some("88".to_owned()));
    assert_eq!(ids(r#"{"end_to_end_id":"\u00451","external_id":88}"#), both);
    assert_eq!(ids(r#"{"endToEndId":"E1","externalId":"88"}"#), both);
    for value in [r#""a\u0000""#, "null", "{}", &format!("\"{}\"", "x".repeat(257))] {
        assert_eq!(ids(&format!(r#"{{"external_id":{value}}}"#)), (None, None), "{value}");
    }
}

#[test]
fn the_ordering_key_is_the_first_payment_id_that_is_a_string_or_a_number() {
    for (payload, key) in [
        (r#"{"endToEndId":"E1","txid":"t","external_id":88}"#, Some("88")),
        (r#"{"external_id":"","transactionId":{},"medId":null,"idRec":"R\u0031","end_to_end_id":"E1"}"#, Some("R1")),
        (r#"{"externalId":"88","amount":1}"#, None),
    ] {
        let ids = check_event(PAID, payload.as_bytes()).unwrap();
        assert_eq!(ids.ordering_key, key.map(OrderingKey::of), "{payload}");
    }
}

#[test]
fn a_webhook_cannot_mix_catalogues() {
    let events = [PAID, "CashIn", "nope"].map(str::to_owned);
    assert_eq!(
        named("standard").check_subscription(&events, &[], None).to_string(),
        "events contains invalid events: CashIn, nope"
    );
    assert_eq!(
        named("fypay").check_subscription(&events[..2], &[], None).to_string(),
        "events contains invalid events: pix.charge.paid"
    );
    assert_eq!(named("owem").check_subscription(&[], &[], None).to_string(), "events can't be blank");
}

#[test]
fn each_dialect_has_its_form_of_secret() {
    use base64::prelude::*;

    assert_eq!(named("owem").new_secret(None).unwrap().unwrap().len(), 64);
    assert_ne!(new_text_key(None), new_text_key(None));
    for bad in ["", "  ", "a\nb", "a\0", &"x".repeat(257)] {
        assert!(named("owem").new_secret(Some(bad)).is_err() && new_text_key(Some(bad)).is_err(), "{bad:?}");
    }
    assert_eq!(named("fypay").new_secret(None), Ok(None));
    assert!(named("fypay").new_secret(Some("s")).is_err());

    let made = named("standard").new_secret(None).unwrap();
    assert_eq!(named("standard").new_secret(made.as_deref()), Ok(made.clone()));
    for (bytes, is_valid) in [(23, false), (24, true), (64, true), (65, false)] {
        let key = BASE64_STANDARD.encode(vec![7; bytes]);
        assert_eq!(named("standard").new_secret(Some(&format!("whsec_{key}"))).is_ok(), is_valid, "{bytes}");
        assert!(named("standard").new_secret(Some(&key)).is_err());
    }
}

#[test]
fn a_refused_header_is_named_and_its_value_is_not() {
    let check = |headers: &[(&str, &str)]| {
        let headers: Vec<_> =
            headers.iter().map(|&(key, value)| CustomHeader { key: key.into(), value: value.into() }).collect();
        named("owem").check_custom_headers(&headers).to_string()
    };
    let longest = "x".repeat(4_096);
    assert_eq!(check(&[("Authorization", "Bearer t"), ("a", "1"), ("b", &longest), ("c", "1"), ("d", "1")]), "");
    assert_eq!(check(&[("a", "1"); 6]), "headers should have at most 5 headers");
    assert_eq!(check(&[("X-A", "1"), ("x-a", "2")]), "headers can't set x-a twice");
    for key in ["HOST", "Content-Type", "User-Agent", "Upgrade", "X-Owem-Event-Id", "X-AVISTA-Signature", "Webhook-Id"]
    {
        assert_eq!(check(&[(key, "1")]), format!("headers can't set {key}, which is reserved"));
    }
    for key in ["", "a b", "a:", "a\r\n", "ç"] {
        assert!(check(&[(key, "1")]).contains("invalid key in header 1"), "{key:?}");
    }
    for value in ["hidden\r\nHost: b", "hidden\0", "hiddenç", &format!("hidden{longest}")] {
        let refusal = check(&[("X-Token", value)]);
        assert!(refusal.contains("X-Token") && !refusal.contains("hidden"), "{refusal}");
    }
}

#[test]
fn a_type_that_fypays_receivers_cannot_hold_is_accepted_with_a_warning() {
    let warnings = |event_type, payload: &str| -> Vec<String> {
        checked(event_type, payload.as_bytes()).unwrap().warnings.iter().map(Message::to_string).collect()
    };
    for kind in named("fypay").catalogue() {
        assert_eq!(warnings(&kind.name, &kind.sample().unwrap()), [""; 0]);
    }
    let odd = r#"{"transactionId":{"id":1},"status":"ERROR","originalAmount":1,"feeAmount":0,"finalAmount":1,
                  "processingDate":"today","metadata":null,"externalId":null}"#;
    assert_eq!(
        warnings("CashIn", odd),
        [
            "payload.transactionId is not a string, and FyPay's receivers expect one",
            "payload.metadata is not an object, and FyPay's receivers expect one"
        ]
    );
}
