//! Comparing a dialect with what an old sender wrote, and a new version with the present one.

use super::*;

const SECRET: &str = "the-merchants-secret";
const BODY: &str = r#"{"id":{{ event.id }},"at":{{ event.time | unix }},"value":{{ payload.amount | decimal(4, 2) }}}"#;
const HEADERS: &str =
    "[headers]\nX-Token = '{{ secret }}'\nX-Sig = \"{{ ((now | unix) ~ body) | hmac_sha256(secret) | hex }}\"";

fn recorded(body: &str) -> Value {
    let signature = hex::encode(hmac_sha256(SECRET, &format!("1772366405{body}")));
    json!({
        "account_id": 7, "event_type": "paid", "payload": {"amount": 105000}, "secret": SECRET,
        "event_id": "evt_1", "event_time": "2026-03-01T09:00:00-03:00", "now": 1772366405,
        "request": {"headers": {"x-sig": signature, "X-Token": SECRET, "Host": "shop.example", "X-Old": "1"}, "body": body},
    })
}

async fn rehearse(dialect: &str, lines: impl AsRef<[u8]>) -> Finished {
    let check = pixhook(&["dialect", "check", dialect, "--against", "recorded.jsonl", "--json"]);
    check.file("acme.toml", acme_file(BODY, HEADERS)).file("recorded.jsonl", lines).run().await
}

#[tokio::test]
async fn differences_are_grouped_by_kind_with_their_lines_and_no_secret() {
    let same = recorded(r#"{"id":"evt_1","at":1772366400,"value":10.50}"#);
    let clean = rehearse("acme.toml", format!("\u{feff}{same}\r\n\r\n{same}\r\n")).await.json();
    assert_eq!([&clean["compared"], &clean["different"]], [2, 0]);
    assert_eq!(clean["headers_not_written"], json!(["x-old"]));
    assert_has(&rehearse("acme.toml", "\n").await.failure(), "no line");

    let mut other_token = same.clone();
    other_token["request"]["headers"]["X-Token"] = json!("another-secret");
    let lines = [
        same.clone(),
        recorded(r#"{"id":"evt_1","at":1772366400,"value":10.5}"#),
        recorded(r#"{"id":"evt_1","at":1772366400,"value":10.5}"#),
        recorded(r#"{"id": "evt_1", "at": 1772366400, "value": 10.50}"#),
        recorded(r#"{"at":1772366400,"id":"evt_1","value":10.50}"#),
        recorded(&format!(r#"{{"id":"{SECRET}","value":10.50,"fee":0}}"#)),
        other_token,
        with(same.clone(), json!({"now": null})),
        with(same.clone(), json!({"event_type": "refunded"})),
        with(same.clone(), json!({"payload": {}})),
        with(same.clone(), json!({"secert": SECRET})),
    ];
    let result = rehearse("acme.toml", lines.map(|line| format!("{line}\n")).concat() + "{\"cut").await;
    assert_eq!(result.status.code(), Some(1));
    assert!(
        ![SECRET, "another-secret"]
            .iter()
            .any(|secret| result.stdout.contains(secret) || result.stderr.contains(secret))
    );
    let report: Value = serde_json::from_str(&result.stdout).unwrap();
    assert_eq!([&report["compared"], &report["different"]], [12, 11]);
    let kinds = report["differences"].as_array().unwrap();
    let expected = [
        ("body.value differs", vec![2, 3]),
        ("spaces", vec![4]),
        ("order", vec![5]),
        ("body.id differs", vec![6]),
        ("body.at is extra", vec![6]),
        ("body.fee is missing", vec![6]),
        ("header X-Token differs", vec![7]),
        ("lacks now", vec![8]),
        ("refunded", vec![9]),
        ("payload.amount is absent", vec![10]),
        ("secert", vec![11]),
        ("not a whole JSON object", vec![12]),
    ];
    assert_eq!(kinds.len(), expected.len(), "{report:#}");
    for (words, lines) in expected {
        let kind = kinds.iter().find(|kind| text(&kind["kind"]).contains(words)).expect(words);
        assert_eq!(kind["places"], json!(lines), "{words}");
    }
}

#[tokio::test]
async fn a_built_in_dialect_matches_what_it_has_really_sent() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    for (place, dialect) in ["owem", "standard"].into_iter().enumerate() {
        let merchant = node.merchant().await;
        let webhook = merchant.webhook_with(&receiver.url(), json!({"dialect": dialect})).await;
        let id = node.publish(merchant.account_id).await;
        let request = receiver.wait_for(place + 1).await.remove(place);
        let headers: serde_json::Map<_, _> =
            request.headers.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        let inputs = json!({
            "secret": webhook.secret, "delivery_id": id, "event_time": request.json()["timestamp"],
            "now": request.header("X-Owem-Timestamp").or(request.header("webhook-timestamp")),
            "request": {"headers": headers, "body": request.text()},
        });
        let line = with(paid_event(merchant.account_id), inputs);
        assert_eq!(rehearse(dialect, line.to_string()).await.json()["different"], 0);
        assert_eq!(
            rehearse(dialect, with(line, json!({"attempt": 2, "now": 1772366405})).to_string()).await.status.code(),
            Some(1)
        );
    }
}

#[tokio::test]
async fn a_dry_run_shows_what_a_new_version_would_change_in_real_events_and_stores_nothing() {
    let node = Node::start().await;
    add(&node, &acme_file(BODY, HEADERS)).await;
    let (merchant, _receiver) = crate::dialects::acme_shop(&node).await;
    let mut event_ids = Vec::new();
    for payload in [json!({"amount": 105000, "fee": 1}), json!({"amount": 105000})] {
        let event = json!({"account_id": merchant.account_id, "event_type": "paid", "payload": payload});
        event_ids.push(text(&post_event(&node, event).await.expect(202)["id"]));
    }

    let new = acme_file(&BODY.replace("\"at\"", "\"fee\":{{ payload.fee }},\"at\""), HEADERS);
    let shown = command(&node.db, "dialect add new.toml --dry-run").file("new.toml", &new).run().await.success();
    for expected in ["body.fee is extra", &event_ids[0], "payload.fee is absent", &event_ids[1], "nothing was stored"] {
        assert_has(&shown, expected);
    }
    let over_http = node.admin().post("/api/admin/dialects", json!({"source": new, "dry_run": true})).await.expect(200);
    assert_eq!([&over_http["changes"]["compared"], &over_http["changes"]["different"]], [2, 2]);
    assert_eq!(node.db.count("dialect_versions").await, 1);

    let later = "X-Old = '{% if previous_secret %}1{% endif %}'\nX-Retry = '{{ attempt > 1 }}'";
    add(&node, &acme_file(BODY, &format!("{HEADERS}\nX-Retry = 'false'"))).await;
    let new = acme_file(BODY, &format!("success = [201]\n{HEADERS}\n{later}"));
    let shown = command(&node.db, "dialect add new.toml --dry-run").file("new.toml", &new).run().await.success();
    for expected in ["X-Old is extra", "X-Retry differs", "also changes success"] {
        assert_has(&shown, expected);
    }
}

#[tokio::test]
async fn the_media_type_and_a_querys_name_count_and_a_payers_key_is_not_shown() {
    let line = |request: Value| {
        let request = with(json!({"url": "https://shop.example/?id=1", "body": r#"{"52998224725":1}"#}), request);
        format!(
            "{}\n",
            json!({"event_type": "paid", "payload": {"52998224725": 1}, "now": 1772366405.25, "request": request})
        )
    };
    let lines = [
        json!({"headers": {"Content-Type": "application/json"}}),
        json!({"headers": {"Content-Type": "text/plain"}}),
        json!({"url": "https://shop.example/?payment_id=1"}),
        json!({"body": r#"{"52998224725":2}"#}),
    ];
    let check = pixhook(&["dialect", "check", "acme.toml", "--against", "recorded.jsonl"]);
    let check = check.file("acme.toml", acme_file("{{ payload }}", "[query]\nid = '1'"));
    let report = check.file("recorded.jsonl", lines.map(line).concat()).run().await.stdout;
    for expected in ["3 of 4", "header content-type differs", "the end of the URL differs", "body.* differs"] {
        assert_has(&report, expected);
    }
}
