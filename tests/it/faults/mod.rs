//! What happens when nodes and their database fail.

mod crashes;
mod distance;
mod failover;
mod load;
mod locks;
mod outages;
#[cfg(feature = "external-tests")]
pub mod pgbouncer;
mod shortages;
#[cfg(feature = "external-tests")]
mod skew;
mod starting;

use std::os::unix::fs::MetadataExt;

use serde_json::Value;

use crate::support::*;

/// An account with one webhook, and that webhook's receiver.
async fn subscriber(node: &Node, answer: Answer) -> (i64, Receiver) {
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(answer).await);
    merchant.webhook(&receiver.url()).await;
    (merchant.account_id, receiver)
}

/// Each attempt's error kind, or `success`.
fn results(delivery: &Value) -> Vec<&str> {
    let attempts = delivery["attempts"].as_array().unwrap();
    attempts.iter().map(|attempt| attempt["error_kind"].as_str().unwrap_or("success")).collect()
}

/// Runs a program as the user of the database's server, and lets that user write in its directory.
pub fn as_server_user(db: &Database, mut program: Program) -> Program {
    let cluster = std::fs::metadata(db.server().data_dir().join("postgres")).unwrap();
    std::os::unix::fs::chown(program.directory(), Some(cluster.uid()), None).unwrap();
    program.command.uid(cluster.uid());
    program
}
