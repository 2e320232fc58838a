//! What the tests stand on: the real executable, real PostgreSQL and real loopback sockets.
//!
//! ```ignore
//! let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await; // or Node::start()
//! let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
//! let webhook = merchant.webhook(&receiver.url()).await;
//! receiver.script([Answer::Status(500)]); // and 200 after that
//!
//! let id = node.publish(merchant.account_id).await; // the delivery's id
//! node.wait_for_attempts(&id, 1).await;
//! node.db.make_due().await;
//! node.wait_for_status(&id, "delivered").await;
//! assert_eq!(receiver.requests()[1].header("X-Owem-Event-Id"), Some(id.as_str()));
//!
//! let accounts = node.admin().get("/api/admin/accounts").await.expect(200);
//! let printed = node.db.pixhook(&["token", "list"]).run().await.success();
//! let worker = node.db.node(&[("PIXHOOK_ROLE", "worker")]).await;
//! ```
//!
//! Processes and databases go when they are dropped. A failed test prints its processes' output.

mod api;
mod database;
mod erasure;
mod fleet;
mod merchant;
#[cfg(feature = "external-tests")]
mod nginx;
mod node;
mod process;
mod proxy;
mod receiver;
mod signatures;
mod spreadsheet;
mod wait;

pub use api::{Api, Call, Reply, hmac_sha512, http_client};
pub use database::{Database, MASTER_KEY, id_at, postgres_program};
pub use erasure::{CPF, dump_of, echo_everywhere, erase, holds, payer_event, wait_for_erasure};
pub use fleet::import_merchants;
pub use merchant::{Merchant, Webhook};
#[cfg(feature = "external-tests")]
pub use nginx::documented_nginx;
pub use node::{Node, paid_event};
pub use process::{Finished, Process, Program, pixhook};
pub use proxy::Proxy;
pub use receiver::{Answer, Received, Receiver};
pub use rustix::process::Signal;
pub use signatures::hmac_sha256;
pub use spreadsheet::csv_rows;
pub use wait::{DEADLINE, eventually, in_time, until};

/// A string in a JSON reply: `text(&webhook["id"])`.
#[track_caller]
pub fn text(value: &serde_json::Value) -> String {
    let Some(text) = value.as_str() else { panic!("expected a string, found {value}") };
    text.to_owned()
}
