//! Each release has an archive here, and beside it what `archive find` printed then. Never edit either.

use std::path::Path;

use serde_json::{Value, json};

use super::assert_still_holds;
use crate::archive::Folder;
use crate::support::*;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/releases");
/// The first release had no archive.
const RELEASES: [&str; 2] = ["1.1.0", "2.0.0"];
const DIALECT: &str = r#"
name = "acme"
timeout = "10s"
retry_delays = []
body = '{"id":{{ event.id }},"payment":{{ payload }}}'
events = { "pix.charge.paid" = {} }
"#;

#[tokio::test]
async fn every_releases_archive_opens_whole_and_outlasts_an_erasure() {
    for release in RELEASES {
        let folder = Folder::new();
        copy(Path::new(&format!("{HERE}/{release}-archive")), folder.path()).await;
        let found = std::fs::read_to_string(format!("{HERE}/{release}-archive.json")).unwrap();
        open_and_use(&folder, serde_json::from_str(&found).unwrap()).await;
    }
}

#[tokio::test]
async fn this_versions_archive_opens_whole_and_outlasts_an_erasure() {
    let (folder, events) = make().await;
    if std::env::var_os("SAVE_RELEASE_DUMP").is_some() {
        let path = format!("{HERE}/{}-archive", env!("CARGO_PKG_VERSION"));
        copy(folder.path(), Path::new(&path)).await;
        std::fs::write(format!("{path}.json"), format!("{:#}\n", json!(events))).unwrap();
    }
    open_and_use(&folder, events).await;
}

async fn copy(from: &Path, to: &Path) {
    Program::new("cp").args(["-R"]).args([&from.join("."), to]).run().await.success();
}

async fn find(folder: &Folder, flag: &str, id: &Value) -> Value {
    let found = folder.find(&[flag, &text(id), "--json"]).await.json();
    assert_eq!(found.as_array().unwrap().len(), 1, "{flag} {id}");
    found[0].clone()
}

/// Archives five events: delivered after a retry, plain, retracted, erased, and one that no webhook takes.
async fn make() -> (Folder, Vec<Value>) {
    let mut node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "10ms")]).await;
    let (db, merchant) = (node.db.clone(), node.merchant().await);
    db.pixhook(&["dialect", "add", "-"]).stdin(DIALECT).run().await.success();
    let (flaky, refusing) = (Receiver::start().await, Receiver::answering(Answer::with(500, &[], "não")).await);
    flaky.script([Answer::Status(503)]);
    merchant.webhook(&flaky.url()).await;
    merchant.webhook_with(&refusing.url(), json!({"dialect": "acme"})).await;

    let mut ids = vec![];
    for number in 0..5 {
        let event = json!({
            "account_id": merchant.account_id,
            "event_type": if number == 4 { "pix.charge.expired" } else { "pix.charge.paid" },
            "idempotency_key": format!("key-{number}"),
            "payload": {"amount": 300000, "counterparty_name": "Padaria São João", "end_to_end_id": format!("E{number}")},
        });
        ids.push(node.publisher().post("/api/internal/events", event).await.expect(202)["id"].clone());
        db.wait_for_count("delivery_queue", 0).await;
    }
    db.pixhook(&["cancel", "--retract", "--event", &text(&ids[2]), "--yes"]).run().await.success();
    db.pixhook(&["erase", "--event", &text(&ids[3]), "--yes"]).run().await.success();
    node.stop().await;

    let folder = Folder::new();
    let mut worker = folder.worker(&db).await;
    db.wait_for_count("events", 0).await;
    db.wait_for_count("archive_open_file", 0).await;
    worker.stop().await;
    let mut events = vec![];
    for id in &ids {
        events.push(find(&folder, "--event", id).await);
    }
    (folder, events)
}

async fn open_and_use(folder: &Folder, events: Vec<Value>) {
    assert_eq!((events.len(), &events[2]["retracted"], &events[3]["erased"]), (5, &json!(true), &json!(true)));
    for then in &events {
        assert_is_found(folder, then).await;
    }

    // An erasure writes the whole file again, in this release's format.
    std::fs::remove_file(folder.path().join("pixhook-archive.json")).unwrap();
    let db = Database::new().await;
    let _worker = folder.worker(&db).await;
    db.wait_for_count("archive WHERE id IS NOT NULL", 1).await;
    let erase = db.pixhook(&["erase", "--event", &text(&events[1]["id"]), "--yes"]);
    erase.env("PIXHOOK_ARCHIVE_URL", folder.url()).run().await.success();
    assert_eq!(find(folder, "--event", &events[1]["id"]).await["payload"], json!({}));
    for then in events.iter().filter(|then| then["id"] != events[1]["id"]) {
        assert_is_found(folder, then).await;
    }
}

async fn assert_is_found(folder: &Folder, then: &Value) {
    let mut searches = vec![("--event", &then["id"]), ("--end-to-end-id", &then["end_to_end_id"])];
    searches.extend(then["deliveries"].as_array().unwrap().iter().map(|delivery| ("--delivery", &delivery["id"])));
    for (flag, id) in searches.into_iter().filter(|(_, id)| !id.is_null()) {
        assert_still_holds(then, &find(folder, flag, id).await, flag);
    }
}
