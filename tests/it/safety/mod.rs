//! At default settings, nothing is deleted, leaked or ignored without a word.

mod certificates;
mod cluster;
mod copies;
mod input;
mod secrets;
mod waits;

use serde_json::{Value, json};

use crate::support::*;

const NEVER_SENDS: (&str, &str) = ("PIXHOOK_ROLE", "api");
const WEBHOOKS: &str = "/api/external/webhooks";

async fn run(db: &Database, line: &str) -> Finished {
    db.pixhook(&line.split(' ').collect::<Vec<_>>()).run().await
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text}");
}

/// Returns once a sending node has begun and ended two more heartbeats, which is longer than any of its loops rests.
async fn let_chores_pass(db: &Database) {
    for _ in 0..3 {
        let seen: String = db.value("SELECT seen_at::text FROM uptime").await;
        db.wait_for_count(&format!("uptime WHERE seen_at > '{seen}'"), 1).await;
    }
}
