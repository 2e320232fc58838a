use super::*;

const PAID: &str = "pix.charge.paid";
const HEAD: &str = r#""event_type":"pix.charge.paid","status":"paid","account_id":10014"#;

#[test]
fn owem_leads_with_its_three_members_and_repeats_none() {
    assert_eq!(body(named("owem"), PAID, "{}"), format!("{{{HEAD}}}"));
    let payload = r#"{"z":1,"account_id":10014,"status":"paid","a":2,"event_type":"pix.charge.paid"}"#;
    assert_eq!(body(named("owem"), PAID, payload), format!(r#"{{{HEAD},"z":1,"a":2}}"#));
    assert_eq!(
        body(named("owem"), PAID, r#"{"st\u0061tus":"p\u0061id"}"#),
        r#"{"event_type":"pix.charge.paid","st\u0061tus":"p\u0061id","account_id":10014}"#
    );
}

#[test]
fn owem_mirrors_external_id_unless_the_payload_has_data() {
    assert_eq!(
        body(named("owem"), PAID, r#"{"external_id":"n\u00ba 8","a":1}"#),
        format!(r#"{{{HEAD},"external_id":"n\u00ba 8","a":1,"data":{{"external_id":"n\u00ba 8"}}}}"#)
    );
    assert_eq!(
        body(named("owem"), PAID, r#"{"external_id":"8","data":null}"#),
        format!(r#"{{{HEAD},"external_id":"8","data":null}}"#)
    );
}

#[test]
fn spaces_go_between_members_and_stay_inside_values() {
    assert_eq!(
        body(named("owem"), PAID, " {\r\n \"a\" : [ 1,\n2 ] ,\t\"b\" : \" x \" }\n"),
        format!("{{{HEAD},\"a\":[ 1,\n2 ],\"b\":\" x \"}}")
    );
}

#[test]
fn standard_wraps_the_flat_members() {
    assert_eq!(
        body(named("standard"), PAID, r#"{"external_id":"8"}"#),
        format!(r#"{{"type":"{PAID}","timestamp":"2026-12-25T12:00:00.000000Z","data":{{{HEAD},"external_id":"8"}}}}"#)
    );
}

#[test]
fn a_notice_keeps_its_own_members() {
    assert_eq!(
        written(of_notices(), &event("pixhook.webhook.failing", r#"{"url":"u","account_id":7}"#)),
        r#"{"type":"pixhook.webhook.failing","timestamp":"2026-12-25T12:00:00.000000Z","data":{"url":"u","account_id":7}}"#
    );
}

#[test]
fn fypay_fills_in_only_what_a_transaction_lacks() {
    let members = r#""transactionId":"1","status":"ERROR","originalAmount":10.50,"feeAmount":0,"finalAmount":1.05e1,"processingDate":"d","errorCode":"AC03","transactionType":"PIX""#;
    let added = r#""movementType":"DEBIT","externalId":null,"endToEndId":null,"pixKey":null,"mismatchAmount":null,"errorMessage":null,"providerId":null,"metadata":{}"#;
    assert_eq!(
        body(named("fypay"), "CashOut", &format!(r#"{{{members},"event":"CashOut"}}"#)),
        format!(r#"{{"event":"CashOut",{members},{added}}}"#)
    );
    assert_eq!(body(named("fypay"), "MedCreated", r#"{"medId":5}"#), r#"{"event":"MedCreated","medId":5}"#);
}

#[test]
fn every_dialect_writes_the_test_event() {
    let test = named("owem").test_event(id::first_at(noon()), ACCOUNT, &[]);
    let flat = r#"{"event_type":"webhook.test","status":"test","account_id":10014}"#;
    assert_eq!(written(named("owem"), &test), flat);
    assert_eq!(
        written(named("fypay"), &test),
        format!(r#"{{"event":"webhook.test","status":"test","transactionId":"test-{}"}}"#, test.id)
    );
    assert!(written(named("standard"), &test).ends_with(format!(r#""data":{flat}}}"#).as_bytes()));
}

#[test]
fn every_event_has_a_sample_that_passes_and_adds_up() {
    for (dialect, type_member) in [(named("owem"), "event_type"), (named("fypay"), "event")] {
        for kind in dialect.catalogue().iter().filter(|kind| kind.name != TEST_EVENT) {
            let payload = kind.sample().unwrap();
            let text = body(dialect, &kind.name, &payload);
            let body: serde_json::Value = serde_json::from_str(&text).unwrap();
            assert_eq!(body[type_member], *kind.name);
            if let Some(movement) = body["movementType"].as_str() {
                let cents = |name: &str| (body[name].as_f64().unwrap() * 100.0).round() as i64;
                let fee = if movement == "CREDIT" { -cents("feeAmount") } else { cents("feeAmount") };
                assert_eq!(cents("finalAmount"), cents("originalAmount") + fee, "{}", kind.name);
            }
        }
    }
    assert_eq!(sample("pix.unknown"), None);
}
