//! What a release stored opens whole in every later one.
//!
//! Each release has a dump here, and beside it what its APIs answered then. Never edit either.
//! `docs/contributing.md` says how to add the next.

mod archives;
pub mod interfaces;
mod specimen;
mod upgrading;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::*;

const RELEASES: &[(&str, &str)] = &[
    (include_str!("1.0.0.sql"), include_str!("1.0.0.json")),
    (include_str!("1.1.0.sql"), include_str!("1.1.0.json")),
    (include_str!("2.0.0.sql"), include_str!("2.0.0.json")),
];

/// What the people who used the dumped database knew.
#[derive(Serialize, Deserialize)]
struct Memory {
    admin_token: String,
    publisher_token: String,
    client_id: String,
    client_secret: String,
    /// By webhook; null for an unsigned one.
    secrets: Value,
    /// By path.
    replies: Value,
    /// A publish with a key, and its reply.
    published: (Value, Value),
    /// The reply to a request with an `Idempotency-Key`.
    kept_reply: Value,
    feed_cursor: String,
    events_after_cursor: Vec<String>,
}

#[tokio::test]
async fn every_releases_database_opens_whole_and_delivers() {
    for (dump, memory) in RELEASES {
        restore_and_use(dump, serde_json::from_str(memory).unwrap()).await;
    }
}

#[tokio::test]
async fn this_versions_database_opens_whole_and_delivers() {
    let (db, memory) = specimen::make().await;
    let dump = dump(&db, "--no-comments").await;
    if std::env::var_os("SAVE_RELEASE_DUMP").is_some() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/releases/", env!("CARGO_PKG_VERSION"));
        std::fs::write(format!("{path}.sql"), &dump).unwrap();
        std::fs::write(format!("{path}.json"), format!("{:#}\n", json!(memory))).unwrap();
    }
    restore_and_use(&dump, memory).await;
}

/// Less the lines that differ from one run of `pg_dump` to the next, or that an older `psql` refuses.
async fn dump(db: &Database, option: &str) -> String {
    let dump = postgres_program("pg_dump").args(["--no-owner", option, &db.url]).run().await.success();
    let noise = ["--", "\\restrict", "\\unrestrict", "SET transaction_timeout"];
    let is_kept = |line: &&str| *line != "\n" && !noise.iter().any(|start| line.starts_with(start));
    dump.split_inclusive('\n').filter(is_kept).collect()
}

async fn restore_and_use(sql: &str, memory: Memory) {
    let mut db = restore(sql).await;
    (db.tokens.admin, db.tokens.publisher) = (memory.admin_token.clone(), memory.publisher_token.clone());
    let last_entry: String = db.value("SELECT max(id::text) FROM audit_log").await;
    let node = db.node(&[("PIXHOOK_ROLE", "api")]).await;
    // Only the dumps of 1.0.0 cannot be told from the original.
    let brake = node.admin().get("/api/admin/overview").await.expect(200)["brake"].clone();
    assert_eq!(brake["restored_copy"], sql.contains("feed_epochs"));
    db.pixhook(&["resume"]).run().await.success();
    db.execute(&format!("DELETE FROM audit_log WHERE id > '{last_entry}' AND action LIKE 'sending.%'")).await;

    for (path, then) in memory.replies.as_object().unwrap() {
        assert_still_holds(then, &node.admin().get(path).await.expect(200), path);
    }
    let (event, receipt) = &memory.published;
    assert_eq!(&node.publisher().post("/api/internal/events", event.clone()).await.expect(200), receipt);
    specimen::sign_in(&node, specimen::PASSWORD).await.expect(303);

    let merchant = node.anonymous().with_key(&memory.client_id, &memory.client_secret);
    db.execute("UPDATE idempotent_replies SET created_at = now()").await;
    assert_eq!(specimen::replay_nothing(&merchant).await.expect(202), memory.kept_reply);
    assert_eq!(
        read_feed(&merchant, &memory.feed_cursor, memory.events_after_cursor.len()).await,
        memory.events_after_cursor
    );

    deliver_what_was_pending(&node, &merchant, &memory).await;
    assert_same_schema(&db, &Database::new().await).await;
}

async fn restore(sql: &str) -> Database {
    let db = Database::empty().await;
    run_script(&db, sql).await;
    db
}

async fn run_script(db: &Database, sql: &str) {
    postgres_program("psql").args(["-v", "ON_ERROR_STOP=1", &db.url]).stdin(sql).run().await.success();
}

/// Fails if `schema.sql` and the migrations differ in more than the order of a table's columns.
async fn assert_same_schema(upgraded: &Database, installed: &Database) {
    let statements = async |db| -> BTreeSet<Vec<String>> {
        // PostgreSQL 18 names a column's NOT NULL, and keeps that name when the column or its table gets another.
        let is_kept = |word: &&str| *word != "CONSTRAINT" && !word.ends_with("_not_null");
        let plain = |line: &str| line.trim_end_matches(',').split(' ').filter(is_kept).collect::<Vec<_>>().join(" ");
        let lines = |statement: &str| {
            let mut lines: Vec<String> = statement.lines().map(plain).collect();
            if statement.starts_with("CREATE TABLE") {
                lines.sort();
            }
            lines
        };
        dump(db, "--schema-only").await.split(";\n").map(lines).collect()
    };
    let (upgraded, installed) = (statements(upgraded).await, statements(installed).await);
    let differences: Vec<_> = upgraded.symmetric_difference(&installed).collect();
    assert!(differences.is_empty() && installed.len() > 100, "{differences:#?}");
}

async fn read_feed(merchant: &Api, cursor: &str, at_least: usize) -> Vec<String> {
    let read = async || {
        let page = merchant.get(&format!("/api/external/events?cursor={cursor}")).await.expect(200);
        let ids: Vec<String> = page["events"].as_array().unwrap().iter().map(|event| text(&event["id"])).collect();
        (ids.len() >= at_least).then_some(ids)
    };
    eventually("the feed", read).await
}

async fn deliver_what_was_pending(node: &Node, merchant: &Api, memory: &Memory) {
    let receiver = Receiver::start().await;
    for id in memory.secrets.as_object().unwrap().keys() {
        let changes = json!({"url": format!("{}/{id}", receiver.url()), "is_active": true});
        merchant.patch(&format!("/api/external/webhooks/{id}"), changes).await.expect(200);
    }
    // An erasure would wait for the specimen's archive, which is nowhere.
    if node.db.count("archive").await > 0 {
        node.db.pixhook(&["archive", "off", "--yes"]).run().await.success();
    }
    node.db.make_due().await;
    node.db.expire_leases().await;
    let _worker = node.db.node(&[("PIXHOOK_ROLE", "worker")]).await;
    node.db.wait_for_count("jobs WHERE kind = 'replay' AND state = 'running'", 0).await;
    node.db.wait_for_count("jobs WHERE kind = 'erasure' AND finished_at IS NULL", 0).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'pending'", 0).await;

    // The running bulk replay matched the one that ran out of attempts.
    let was_to_go = |then: &&Value| then["status"] == "pending" || then["reason"] == "attempts_exhausted";
    let expected: Vec<&Value> = memory.replies.as_object().unwrap().values().filter(was_to_go).collect();
    let requests = receiver.requests();
    assert_eq!(requests.len(), expected.len());
    for then in expected {
        let webhook_id = text(&then["webhook_id"]);
        let is_it = |request: &&Received| request.path.ends_with(&webhook_id) && request.json() == then["body"];
        let request = requests.iter().find(is_it).unwrap_or_else(|| panic!("this did not arrive: {then}"));
        match memory.secrets[&webhook_id].as_str() {
            Some(secret) => assert!(request.is_signed_with(secret), "{request:?}"),
            None => assert_eq!(request.header("X-Owem-Signature"), Some("unsigned")),
        }
        assert_eq!(request.header("X-Shop-Key").or(request.header("x-shop-key")), Some(specimen::HEADER_VALUE));
        assert_eq!(node.delivery(&text(&then["id"])).await["status"], "delivered");
    }
}

/// A later release may add members, and may change nothing else.
fn assert_still_holds(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(then), Value::Object(_)) => {
            // 1.1.0 did not call a webhook unsigned if its dialect has no signature, even with no other credential.
            let is_corrected = |name: &str| name == "unsigned" && now["dialect"] == "acme" && now[name] == true;
            // A job that has not moved since the dump says so.
            let is_stored = |name: &str| name != "waiting_for";
            for (name, then) in then.iter().filter(|(name, _)| is_stored(name) && !is_corrected(name)) {
                assert_still_holds(then, &now[name], &format!("{place}.{name}"));
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| assert_still_holds(then, now, place));
        }
        _ => assert_eq!(then, now, "at {place}"),
    }
}
