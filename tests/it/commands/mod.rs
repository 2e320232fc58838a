//! The commands, through the real executable.

mod demo;
mod export_deliveries;
mod export_webhooks;
mod first_start;
mod help;
mod import;
mod managing;
#[cfg(feature = "external-tests")]
mod readme;
mod recovering;

use serde_json::Value;

use crate::support::{Database, Finished, Program};

/// Splits at spaces. Give an argument that holds one with `.args(..)`.
pub fn command(db: &Database, line: &str) -> Program {
    db.pixhook(&line.split(' ').collect::<Vec<_>>())
}

pub async fn run(db: &Database, line: &str) -> Finished {
    command(db, line).run().await
}

pub async fn json(db: &Database, line: &str) -> Value {
    command(db, line).args(["--json"]).run().await.json()
}

#[track_caller]
pub fn assert_has(printed: &str, expected: &str) {
    assert!(printed.contains(expected), "expected {expected:?} in:\n{printed}");
}
