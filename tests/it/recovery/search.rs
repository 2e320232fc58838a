//! Search, checked against the plainest SQL that means the same.

use serde_json::json;

use super::*;

/// A delivery each second from the start of 2026. There are enough of the common kinds, and few
/// enough of the rare, that the search takes each of its ways through the indexes.
const SEED: &str = "
    CREATE TABLE seed AS
    SELECT n, (lpad(to_hex(1767225600000 + n * 1000), 12, '0') || '70008000000000000001')::uuid AS id,
           (lpad(to_hex(1767225600000 + n * 1000), 12, '0') || '70008000000000000000')::uuid AS event_id,
           '2026-01-01Z'::timestamptz + n * interval '1 second' AS inserted_at,
           webhook.id AS webhook_id, account_id,
           CASE WHEN n % 11 = 0 THEN 'pix.payout.failed' ELSE 'pix.charge.paid' END AS event_type,
           (ARRAY['pending', 'pending', 'pending', 'delivered', 'failed', 'failed', 'expired'])[n % 7 + 1] AS status,
           (ARRAY[NULL, NULL, NULL, NULL, 'attempts_exhausted', 'cancelled', 'expiry_guard'])[n % 7 + 1] AS reason,
           'E' || n AS end_to_end_id, 'order-' || n % 100 AS external_id
    FROM generate_series(1, 4000) n,
         LATERAL (SELECT * FROM webhooks ORDER BY id OFFSET CASE n % 10 WHEN 0 THEN 2 WHEN 1 THEN 1 ELSE 0 END LIMIT 1) webhook;
    INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, end_to_end_id, external_id, payload)
    SELECT event_id, account_id, 1, inserted_at, event_type, end_to_end_id, external_id, '{}' FROM seed;
    INSERT INTO webhook_deliveries (id, event_id, webhook_id, account_id, inserted_at, event_type, status, reason)
    SELECT id, event_id, webhook_id, account_id, inserted_at, event_type, status, reason FROM seed;
    INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, held)
    SELECT id, webhook_id, now(), n % 7 > 0 FROM seed WHERE status = 'pending'";

fn condition(name: &str, value: &str) -> String {
    match name {
        "since" => format!("inserted_at >= '{value}'"),
        "until" => format!("inserted_at < '{value}'"),
        _ => format!("{name}::text = ANY ('{{{value}}}')"),
    }
}

async fn assert_finds(node: &Node, query: &str) {
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let conditions: String = pairs.map(|(name, value)| format!(" AND {}", condition(name, value))).collect();
    let oracle = format!("SELECT ARRAY(SELECT id::text FROM seed WHERE true{conditions} ORDER BY n DESC LIMIT 12)");
    let expected: Vec<String> = node.db.value(&oracle).await;

    let path = format!("/api/admin/deliveries?limit=6&{query}");
    let first = node.viewer().get(&path).await.expect(200);
    let mut found = each(&first["deliveries"], "id");
    assert_eq!(first["next_cursor"].is_string(), expected.len() > 6, "{query}");
    if let Some(cursor) = first["next_cursor"].as_str() {
        found
            .extend(each(&node.viewer().get(&format!("{path}&cursor={cursor}")).await.expect(200)["deliveries"], "id"));
    }
    assert_eq!(found, expected, "{query}");
}

#[tokio::test]
async fn every_filter_finds_what_it_says() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let (large, small) = (node.merchant().await, node.merchant().await);
    let (_, rare_webhook, _) =
        (large.webhook(NOWHERE).await, large.webhook(NOWHERE).await, small.webhook(NOWHERE).await);
    node.db.execute(SEED).await;
    let event_id: String = node.db.value("SELECT event_id::text FROM seed WHERE n = 44").await;

    let owners = [String::new(), format!("account_id={}", large.account_id), format!("webhook_id={}", rare_webhook.id)];
    let states = [
        "",
        "status=pending",
        "status=delivered",
        "status=failed,expired",
        "status=pending,expired",
        "reason=cancelled",
    ];
    for owner in &owners {
        for state in states {
            for event_type in ["", "event_type=pix.payout.failed"] {
                assert_finds(&node, &format!("{owner}&{state}&{event_type}")).await;
            }
        }
    }
    for query in [
        &format!("event_id={event_id}"),
        &format!("event_id={event_id}&status=failed"),
        &format!("account_id={}&status=pending&event_type=pix.charge.paid", small.account_id),
        &format!("account_id={}&webhook_id={}", small.account_id, rare_webhook.id),
        "end_to_end_id=E44",
        "end_to_end_id=E44&external_id=order-45",
        "external_id=order-44&status=pending",
        "status=expired&reason=cancelled",
        "since=2026-01-01T00:00:10Z&until=2026-01-01T00:00:20Z",
        "status=pending&since=2025-12-31T21:00:07-03:00&until=2026-01-01T00:00:21Z",
        "status=failed&until=2026-01-01T00:00:19.000001Z",
    ] {
        assert_finds(&node, query).await;
    }

    // A bulk change walks the same ways from the other end.
    for (filter, rows) in [
        (json!({"all": true}), "reason IS NOT NULL".to_owned()),
        (json!({"status": "pending,failed"}), "status IN ('pending', 'failed')".to_owned()),
        (json!({"account_id": large.account_id}), format!("reason IS NOT NULL AND account_id = {}", large.account_id)),
    ] {
        let mut request = filter.clone();
        request["dry_run"] = json!(true);
        let matched = &node.admin().post("/api/admin/replays", request).await.expect(200)["matched"];
        assert_eq!(
            *matched,
            node.db.count(&format!("seed WHERE {rows} AND reason IS DISTINCT FROM 'cancelled'")).await,
            "{filter}"
        );
    }

    for query in [
        "acount_id=1",
        "account_id=one",
        "account_id=",
        "webhook_id=7",
        "status=lost",
        "reason=none",
        "since=03/02/2026",
        "until=2026-02-30",
        "external_id=a%00b",
        "cursor=abc",
        "limit=0",
        "limit=1001",
        "status=failed&status=expired",
    ] {
        let errors = &node.viewer().get(&format!("/api/admin/deliveries?{query}")).await.expect(400)["errors"];
        assert!(errors[query.split('=').next().unwrap()].is_array(), "{query}: {errors}");
    }
}

#[tokio::test]
async fn a_merchant_sees_and_replays_only_its_own() {
    let node = Node::with(&[NO_RETRIES]).await;
    let (merchant, other) = (node.merchant().await, node.merchant().await);
    let receiver = Receiver::answering(Answer::with(500, &[], b"a\0b\xff")).await;
    merchant.webhook(&receiver.url()).await;
    let others_webhook = other.webhook(&receiver.url()).await;
    let payment = |account_id| json!({"account_id": account_id, "event_type": "pix.charge.paid", "payload": {"end_to_end_id": "E1", "fee": 10.50}});
    let own = node.publish_event(payment(merchant.account_id)).await.remove(0);
    let theirs = node.publish_event(payment(other.account_id)).await.remove(0);
    node.db.wait_for_count("webhook_deliveries WHERE status = 'failed'", 2).await;

    let found = async |query: &str| {
        each(&merchant.api.get(&format!("/api/external/deliveries?{query}")).await.expect(200)["deliveries"], "id")
    };
    for query in ["", "end_to_end_id=E1", "status=failed", "event_type=pix.charge.paid"] {
        assert_eq!(found(query).await, [own.as_str()], "{query}");
    }
    assert!(found(&format!("account_id={}", other.account_id)).await.is_empty());
    assert!(found(&format!("webhook_id={}", others_webhook.id)).await.is_empty());
    merchant.api.get(&format!("/api/external/deliveries/{theirs}")).await.expect(404);
    merchant.api.post(&format!("/api/external/deliveries/{theirs}/replay"), json!({})).await.expect(404);
    merchant.api.get("/api/external/deliveries/not-an-id").await.expect(404);

    let our_fault = "INSERT INTO delivery_attempts (delivery_id, started_at, duration_ms, error_kind, error)
                     SELECT id, now(), 0, 'internal', 'proxy.corp is down' FROM webhook_deliveries";
    node.db.execute(our_fault).await;
    let shown = merchant.api.get(&format!("/api/external/deliveries/{own}")).await;
    assert!(shown.text.contains(receiver.wait_for_delivery(&own).await.text()));
    assert_eq!(shown.json["attempts"][0]["response_excerpt"], "a\0b\u{fffd}");
    assert_eq!((&shown.json["attempts"][1]["number"], shown.text.contains("proxy.corp")), (&json!(2), false));
    assert_eq!(node.delivery(&own).await["attempts"][1]["error"], "proxy.corp is down");

    let replays = "/api/external/replays";
    let aimed_elsewhere = merchant.api.post(replays, json!({"account_id": other.account_id})).await.expect(202);
    assert_eq!((&aimed_elsewhere["matched"], &aimed_elsewhere["state"]), (&json!(0), &json!("done")));
    receiver.answer(Answer::Status(200));
    let replay = merchant.api.post(replays, json!({"all": true})).await.expect(202);
    let path = format!("{replays}/{}", text(&replay["id"]));
    assert_eq!(wait_for_replay(&merchant.api, &path).await["replayed"], 1);
    node.wait_for_status(&own, "delivered").await;
    assert_eq!(node.delivery(&theirs).await["manual_replay"], false);
    other.api.get(&path).await.expect(404);
    other.api.delete(&path).await.expect(404);
    assert_eq!(other.api.get(replays).await.expect(200)["replays"], json!([]));
    assert_eq!(audit(&node, "replay.create").await[0]["actor"], merchant.client_id);

    let key = json!({"allowed_ips": ["127.0.0.1"], "permissions": ["webhook:read"]});
    let key =
        node.admin().post(&format!("/api/admin/accounts/{}/api-keys", merchant.account_id), key).await.expect(201);
    let reader = node.anonymous().with_key(&text(&key["client_id"]), &text(&key["client_secret"]));
    reader.get(&path).await.expect(200);
    reader.post(replays, json!({"all": true})).await.expect(403);
    reader.post(&format!("/api/external/deliveries/{own}/replay"), json!({})).await.expect(403);
}
