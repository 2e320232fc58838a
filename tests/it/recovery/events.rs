//! Finding events, checked against the plainest SQL that means the same.

use serde_json::json;

use super::*;

/// Four events a second from the start of 2026, three to a commit. Account 1 has most of them, and only
/// account 2 has the oldest. There are enough that the search takes each of its ways through the indexes.
fn seed_events(count: u64) -> String {
    format!(
        "INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, idempotency_key,
                             end_to_end_id, external_id, med_id, payload)
         SELECT (lpad(to_hex({SEED_TIME} + n * 250), 12, '0') || '70008000000000000000')::uuid,
                CASE WHEN n % 10 = 0 OR n < 5 THEN 2 ELSE 1 END, n / 3, '2026-01-01Z'::timestamptz + n * interval '250 ms',
                CASE WHEN n % 11 = 0 THEN 'pix.payout.failed' ELSE 'pix.charge.paid' END,
                'key-' || n - (n % 10 = 1 AND n > 5)::int, 'E' || n, 'order-' || n % 100, 'med-' || n / 2, '{{}}'
         FROM generate_series(1::bigint, {count}) n"
    )
}

fn condition((name, value): (&str, &str)) -> String {
    match name {
        "since" => format!(" AND inserted_at >= '{value}'"),
        "until" => format!(" AND inserted_at < '{value}'"),
        "transaction_id" => format!(" AND med_id = '{value}'"),
        _ => format!(" AND {name} = '{value}'"),
    }
}

/// Follows the cursors for up to `pages` pages, and returns the ids on each.
async fn pages(node: &Node, query: &str, pages: usize) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    let mut cursor = String::new();
    while found.len() < pages {
        let page = node.viewer().get(&format!("/api/admin/events?{query}{cursor}")).await.expect(200);
        found.push(each(&page["events"], "id"));
        let Some(next) = page["next_cursor"].as_str() else { break };
        cursor = format!("&cursor={next}");
    }
    found
}

async fn assert_finds(node: &Node, query: &str) {
    let conditions: String = query.split('&').filter_map(|pair| pair.split_once('=')).map(condition).collect();
    let oracle =
        format!("SELECT ARRAY(SELECT id::text FROM events WHERE true{conditions} ORDER BY events.id DESC LIMIT 21)");
    let expected: Vec<String> = node.db.value(&oracle).await;
    let found = pages(node, &format!("limit=7&{query}"), 3).await;
    assert_eq!(found.concat(), expected, "{query}");
    assert_eq!(found.len(), expected.len().div_ceil(7).max(1), "{query}");
}

#[tokio::test]
async fn every_filter_of_events_finds_what_it_says() {
    let node = Node::with(&[NEVER_SENDS]).await;
    node.db.execute(&seed_events(12_000)).await;

    for account in ["", "account_id=1", "account_id=2", "account_id=3"] {
        for event_type in ["", "event_type=pix.payout.failed", "event_type=pix.charge.paid", "event_type=CashIn"] {
            for period in [
                "",
                "until=2026-01-01T00:00:03.25Z",
                "since=2026-01-01T00:49:57.5Z",
                "since=2026-01-01T00:25:00.25Z&until=2026-01-01T00:25:05.000001Z",
                "since=2027-01-01",
            ] {
                assert_finds(&node, &format!("{account}&{event_type}&{period}")).await;
            }
        }
    }
    for query in [
        "idempotency_key=key-40",
        "idempotency_key=key-40&account_id=2",
        "idempotency_key=key-40&end_to_end_id=E41",
        "idempotency_key=KEY-40",
        "end_to_end_id=E44&external_id=order-45",
        "external_id=order-44",
        "external_id=order-44&event_type=pix.payout.failed&until=2026-01-01T00:30:00Z",
        "transaction_id=med-20",
    ] {
        assert_finds(&node, query).await;
    }
    for query in ["status=failed", "account_id=one", "idempotency_key=", "since=03/02/2026", "cursor=abc", "limit=0"] {
        let errors = &node.viewer().get(&format!("/api/admin/events?{query}")).await.expect(400)["errors"];
        assert!(errors[query.split('=').next().unwrap()].is_array(), "{query}: {errors}");
    }
}

#[tokio::test]
async fn an_accounts_pages_miss_no_event_that_was_stored_late_and_outlast_their_cursors_event() {
    let node = Node::with(&[NEVER_SENDS]).await;
    node.db.execute(&seed_events(100)).await;
    node.db.execute("UPDATE events SET feed_position = feed_position + 20 WHERE end_to_end_id IN ('E15', 'E16')").await;
    for (period, rows) in [("", "true"), ("&until=2026-01-01T00:00:05Z", "inserted_at < '2026-01-01T00:00:05Z'")] {
        let all = format!("SELECT ARRAY(SELECT id::text FROM events WHERE account_id = 1 AND {rows} ORDER BY 1)");
        let found = pages(&node, &format!("account_id=1&limit=4{period}"), 100).await.concat();
        assert_eq!(sorted(found), node.db.value::<Vec<String>>(&all).await);
    }

    let whole = pages(&node, "account_id=1&limit=4", 2).await;
    let first = node.viewer().get("/api/admin/events?account_id=1&limit=4").await.expect(200);
    node.db.execute(&format!("DELETE FROM events WHERE id = '{}'", whole[0][3])).await;
    let rest = format!("account_id=1&limit=4&cursor={}", text(&first["next_cursor"]));
    assert_eq!(pages(&node, &rest, 1).await[0], whole[1]);
}

#[tokio::test]
async fn a_search_that_passes_over_many_events_ends_its_page_and_goes_on() {
    let node = Node::with(&[NEVER_SENDS]).await;
    // The account and the type are both common, and meet only in the oldest event.
    let seed = format!(
        "INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, payload)
         SELECT (lpad(to_hex({SEED_TIME} + n), 12, '0') || '70008000000000000000')::uuid, 1 + n % 2, n,
                '2026-01-01Z'::timestamptz + n * interval '1 ms', CASE WHEN n % 2 = 1 OR n = 0 THEN 'CashIn' ELSE 'CashOut' END, '{{}}'
         FROM generate_series(0, 100010) n"
    );
    node.db.execute(&seed).await;
    let found = pages(&node, "account_id=1&event_type=CashIn", 5).await;
    assert_eq!(found.iter().map(Vec::len).collect::<Vec<_>>(), [0, 1]);
}

#[tokio::test]
async fn an_event_is_shown_with_its_deliveries_or_with_none() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    merchant.webhook(&receiver.url()).await;
    let publish = async |event_type: &str, payload: &str| {
        let request = format!(
            r#"{{"account_id": {}, "event_type": "{event_type}", "idempotency_key": "{event_type}", "payload": {payload}}}"#,
            merchant.account_id
        );
        node.publisher().post_raw("/api/internal/events", request).await.expect(202)
    };
    let payload = r#"{"fee": 10.50, "txid": "tx-1", "external_id": "\u001b[2J"}"#;
    let sent = publish("pix.charge.paid", payload).await;
    let unsent = publish("pix.charge.expired", r#"{"txid": "tx-1"}"#).await;
    let (sent_id, unsent_id, delivery_id) =
        (text(&sent["id"]), text(&unsent["id"]), text(&sent["deliveries"][0]["id"]));
    node.wait_for_status(&delivery_id, "delivered").await;

    let listed = command(&node.db, "event list --transaction-id tx-1").await;
    assert_eq!(each(&listed["events"], "id"), [unsent_id.as_str(), &sent_id]);
    assert_eq!(listed["events"][0]["deliveries"], json!([]));
    let by_key = command(&node.db, "event list --idempotency-key pix.charge.paid").await;
    assert_eq!(each(&by_key["events"][0]["deliveries"], "status"), ["delivered"]);

    let path = format!("/api/admin/events/{sent_id}");
    let shown = node.viewer().get(&path).await;
    assert!(shown.text.contains(payload), "{}", shown.text);
    assert_eq!(shown.json["deliveries"][0]["attempts"][0]["url"], receiver.url());
    assert_eq!(command(&node.db, &format!("event show {sent_id}")).await["deliveries"], shown.json["deliveries"]);
    node.publisher().get(&path).await.expect(403);
    node.viewer().get(&format!("/api/admin/events/{delivery_id}")).await.expect(404);

    let print = async |words: &[&str]| node.db.pixhook(words).run().await.success();
    let printed = print(&["event", "show", &sent_id]).await + &print(&["event", "list"]).await;
    assert!(
        [payload, &delivery_id, &receiver.url(), &unsent_id].iter().all(|part| printed.contains(part)),
        "{printed}"
    );
    assert!(!printed.contains('\x1b'));
    assert!(print(&["event", "show", &unsent_id]).await.contains("it has no delivery"));
    assert!(node.db.pixhook(&["event", "show", &delivery_id]).run().await.failure().contains("event not found"));
}

#[tokio::test]
async fn a_page_of_large_events_ends_early() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let mut event = paid_event(node.account().await);
    event["payload"]["note"] = json!("x".repeat(250_000));
    node.publish_many(event, 20).await;
    assert_eq!(pages(&node, "", 5).await.iter().map(Vec::len).collect::<Vec<_>>(), [16, 4]);
}
