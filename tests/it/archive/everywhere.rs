//! A payer's text goes in by every route, and after an erasure it is nowhere.

use super::*;
use crate::dialects::{acme_file, add};

/// These columns hold it in the clear. The test plants it in each.
const PLANTED: [(&str, &str); 5] = [
    ("audit_log", "details"),
    ("delivery_attempts", "error error_coded response_excerpt request_headers response_headers body"),
    ("events", "payload idempotency_key end_to_end_id external_id transaction_id med_id txid other_ids callback_url"),
    ("jobs", "filter"),
    ("webhook_health", "last_error last_error_coded"),
];

/// These may hold it encrypted.
const SEALED: [(&str, &str); 4] = [
    ("events", "sealed_callback_url"),
    ("form_submissions", "reply"),
    ("idempotent_replies", "reply"),
    ("jobs", "sealed_text"),
];

/// These hold only pixhook's own words, hashes, and what operators and merchants have set up.
const NOT_A_PAYERS: [(&str, &str); 28] = [
    ("accounts", "name reference alert_emails signing_key signing_key_last4"),
    ("api_keys", "client_id secret_hash last4 permissions description created_by"),
    ("archive", "url problem"),
    ("archive_open_file", "name"),
    ("audit_log", "actor_kind actor action subject"),
    ("chores", "name"),
    ("cluster", "settings identity feed_history"),
    ("count_changes", "measure"),
    ("delivery_attempts", "error_kind resent_after url_ending"),
    ("dialect_versions", "name source"),
    ("erasure_items", "kind"),
    ("event_types", "name description sample"),
    ("events", "event_type"),
    ("feed_epochs", "history"),
    ("form_submissions", "hash"),
    ("idempotent_replies", "client_id path key"),
    ("jobs", "kind state stage resume_after counts waiting_for remaining"),
    ("master_key", "active retiring"),
    ("minute_counts", "measure"),
    ("password_tries", "email_hash network"),
    ("past_urls", "shown_url"),
    ("portal_links", "role name link_hash sign_in_hash"),
    ("sign_ins", "hash"),
    ("tokens", "name role hash last4 created_by"),
    ("users", "email role password_hash link_hash link_made_by"),
    ("webhook_deliveries", "event_type status reason"),
    ("webhook_health", "last_error_kind incident noticed mailed"),
    ("webhooks", "dialect events chave description secrets shown_url"),
];

fn columns(tables: &[(&str, &str)]) -> Vec<String> {
    let of_table = |(table, names): &(&str, &str)| names.split(' ').map(|name| format!("{table}.{name}")).collect();
    let mut columns: Vec<String> = tables.iter().flat_map::<Vec<String>, _>(of_table).collect();
    columns.sort();
    columns
}

async fn text_columns(db: &Database, condition: &str) -> Vec<String> {
    db.value(&format!(
        r#"SELECT coalesce(array_agg(relname || '.' || attname ORDER BY (relname || '.' || attname) COLLATE "C"), '{{}}')
           FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid JOIN pg_type ON pg_type.oid = atttypid
           WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
             AND typname ~ 'text|char|bytea|json|xml' AND {condition}"#
    ))
    .await
}

async fn statistics(db: &Database) -> String {
    db.value("SELECT string_agg(pg_stats::text, ' ') FROM pg_stats WHERE schemaname = current_schema()").await
}

#[tokio::test]
async fn each_column_of_text_is_accounted_for_and_a_payers_keeps_no_statistics() {
    let db = Database::new().await;
    assert_eq!(text_columns(&db, "true").await, columns(&[&PLANTED[..], &SEALED, &NOT_A_PAYERS].concat()));
    assert_eq!(text_columns(&db, "attstattarget = 0").await, columns(&[&PLANTED[..], &SEALED].concat()));
}

/// Makes a merchant whose receiver answers so, and publishes an event to it. Returns the delivery's id.
async fn deliver(node: &Node, answer: Answer, payload: Value, key: &str) -> (Merchant, String) {
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(answer).await);
    merchant.webhook_with(&receiver.url(), json!({"dialect": "acme", "events": ["paid"]})).await;
    let event =
        json!({"account_id": merchant.account_id, "event_type": "paid", "idempotency_key": key, "payload": payload});
    let id = node.publish_event(event).await.remove(0);
    node.wait_for_attempts(&id, 1).await;
    (merchant, id)
}

/// Publishes an event that says nothing of the payer, but in its callback URL. A webhook may follow that or not.
async fn call_back(node: &Node, path: &str, follows: bool) {
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let fields = json!({"dialect": "acme", "events": ["paid"], "follows_callback_url": follows});
    merchant.webhook_with(&receiver.url(), fields).await;
    let url = format!("{}{path}", receiver.url());
    let event = json!({"account_id": merchant.account_id, "event_type": "paid", "payload": {"first": "2"}, "callback_url": url});
    let id = node.publish_event(event).await.remove(0);
    node.wait_for_attempts(&id, 1).await;
}

/// Returns the payer's delivery and a stranger's, whose receiver names the payer.
async fn plant(node: &Node, round: &str) -> (Merchant, String, String) {
    let id = |name: &str| format!("{name}-{round}-{CPF}");
    let payload = json!({
        "first": CPF, "end_to_end_id": id("e2e"), "external_id": id("order"), "transactionId": id("t"),
        "medId": id("med"), "txid": id("tx"), "refund_id": id("refund"),
    });
    let naming = || Answer::with(302, &[("Location", &format!("/payers/{CPF}")), ("X-Payer", CPF)], CPF);
    let (merchant, own) = deliver(node, naming(), payload, &id("e2e")).await;
    // Only the key has it, only the template puts it together, and only the receiver knows it.
    deliver(node, Answer::Status(200), json!({"first": "1"}), &id("key")).await;
    deliver(node, Answer::Status(200), json!({"first": &CPF[..5], "second": &CPF[5..]}), round).await;
    for follows in [true, false] {
        call_back(node, &format!("/payers/{CPF}?token=t"), follows).await;
    }
    let (_, strangers) = deliver(node, naming(), json!({"first": "stranger"}), round).await;
    (merchant, own, strangers)
}

#[tokio::test]
async fn nothing_is_left_in_a_column_the_statistics_a_log_a_reply_or_a_file() {
    let (db, folder, operator) = (Database::new().await, Folder::new(), Receiver::start().await);
    let (archive_url, notice_url) = (folder.url(), operator.url());
    let settings = [
        ("PIXHOOK_ARCHIVE_URL", archive_url.as_str()),
        ("PIXHOOK_RETENTION", "1s"),
        ("PIXHOOK_NOTICE_URL", &notice_url),
        ("PIXHOOK_NOTICE_SECRET", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"),
        ("PIXHOOK_NOTICE_AFTER", "1s"),
        ("PIXHOOK_LOG_LEVEL", "debug"),
    ];
    let node = db.node(&settings).await;
    let more = "[headers]\nX-Payer = '{{ payload.first }}'\n[query]\nwho = '{{ payload.txid | default(0) }}'";
    let file = acme_file(r#"{"payer": {{ payload.first ~ (payload.second | default('')) }}}"#, more);
    add(&node, &file.replace("['1h']", "[]")).await;

    plant(&node, "archived").await;
    operator.wait_for(2).await;
    db.wait_for_count("events", 0).await;
    db.pixhook(&["retention", "set", "off"]).run().await.success();
    let (merchant, own, strangers) = plant(&node, "stored").await;
    for notice in operator.wait_for(4).await {
        assert!(notice.text().contains(CPF), "{}", notice.text());
    }

    let order = json!({"external_id": format!("order-stored-{CPF}"), "status": "expired"});
    let key = format!("key-{CPF}");
    let keyed = || {
        [
            node.admin().post(&format!("/api/admin/deliveries/{own}/replay"), json!({})),
            merchant.api.post("/api/external/replays", order.clone()),
            node.admin().post("/api/admin/replays", json!({"event_type": CPF})),
            node.admin().post("/api/admin/replays", json!({"transaction_id": CPF, "dry_run": true})),
        ]
        .into_iter()
        .zip(1..)
        .map(|(call, number)| call.header("Idempotency-Key", format!("{number}-{key}")))
    };
    let mut statuses = vec![];
    for call in keyed() {
        let reply = call.await;
        assert!(reply.text.contains(CPF), "{}", reply.text);
        statuses.push(reply.status);
    }
    node.admin().post("/api/admin/cancellations", json!({"end_to_end_id": format!("gone-{CPF}")})).await.expect(200);
    db.pixhook(&["export", "deliveries", "--external-id", CPF]).run().await.success();
    db.wait_for_count("delivery_queue", 0).await;
    db.execute("ANALYZE").await;
    for column in columns(&PLANTED) {
        let table = column.split('.').next().unwrap();
        let values: String = db.value(&format!("SELECT string_agg({column}::text, ' ') FROM {table}")).await;
        assert!(holds(&values, CPF), "it is not planted in {column}");
    }
    let list = || db.pixhook(&["event", "list", "--containing", CPF, "--json"]).settings(&settings[..1]);
    let listed = list().run().await.json();
    assert_eq!([&listed["events"], &listed["archived"]].map(|list| list.as_array().unwrap().len()), [14, 7]);

    let done = erase(&node, json!({"containing": "123.456.789-09"})).await;
    assert_eq!(json!([done["erased"], done["erased_in_archive"], done["replies"]]), json!([7, 7, 2]));

    let rows = folder.duckdb("SELECT archive::varchar AS whole FROM archive").await;
    let mut places = vec![dump_of(&db).await, statistics(&db).await, node.logs(), json!(rows).to_string()];
    for (call, status) in keyed().zip(statuses) {
        let reply = call.await;
        assert_eq!((reply.status, reply.header("X-Idempotent-Replay")), (status, Some("true")));
        places.push(reply.text);
    }
    for path in ["events", "deliveries", "replays", "erasures", "audit", "webhooks", "overview"] {
        places.push(node.admin().get(&format!("/api/admin/{path}")).await.expect(200).to_string());
    }
    for path in ["events", "deliveries", "replays", "webhooks"] {
        places.push(merchant.api.get(&format!("/api/external/{path}")).await.expect(200).to_string());
    }
    for place in places {
        assert!(!holds(&place, CPF), "{}", place.lines().find(|line| holds(line, CPF)).unwrap());
    }
    assert_eq!(list().run().await.json()["events"], json!([]));
    assert_eq!(node.delivery(&strangers).await["body"], json!({"payer": "stranger"}));
    assert_eq!(folder.duckdb("SELECT id FROM archive WHERE payload LIKE '%stranger%'").await.len(), 1);
}
