//! Requests to receivers, however they behave.

#[cfg(feature = "external-tests")]
mod apache;
mod authority;
mod client_certificates;
mod mutual_tls;
#[cfg(feature = "external-tests")]
pub mod nginx;
mod oauth2;
#[cfg(feature = "external-tests")]
mod oidc_provider;
mod proxy;
mod replies;
mod requests;
mod tls;
mod urls;

pub use authority::{Authority, Pair};
use serde_json::Value;
use tokio::net::TcpSocket;

use crate::support::*;

/// So that a delivery has one attempt until the test makes the next one due.
pub const NO_EARLY_RETRY: (&str, &str) = ("PIXHOOK_OWEM_RETRY_DELAYS", "1h,1h,1h");

/// A new account whose one webhook has this URL.
pub async fn account_for(node: &Node, url: &str) -> i64 {
    let merchant = node.merchant().await;
    merchant.webhook(url).await;
    merchant.account_id
}

/// Publishes an event, and returns its first attempt.
pub async fn attempt_for(node: &Node, account_id: i64) -> Value {
    let id = node.publish(account_id).await;
    node.wait_for_attempts(&id, 1).await["attempts"][0].clone()
}

pub async fn attempt_at(node: &Node, url: &str) -> Value {
    attempt_for(node, account_for(node, url).await).await
}

#[track_caller]
fn assert_failed(attempt: &Value, kind: &str, advice: &str) {
    assert!(attempt["error_kind"] == kind && text(&attempt["error"]).contains(advice), "{kind}: {attempt}");
}

#[track_caller]
fn assert_succeeded(attempt: &Value) {
    assert!(attempt["response_status"] == 200 && attempt["error_kind"].is_null(), "{attempt}");
}

/// A port that refuses connections, and that nothing else takes while the socket is kept.
pub fn closed_port() -> (TcpSocket, u16) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

/// For a program that cannot listen on port 0 and tell which it got.
#[cfg(feature = "external-tests")]
pub async fn spawn_listening(program_on: impl FnOnce(u16) -> Program) -> (Process, u16) {
    let (_, port) = closed_port();
    let process = program_on(port).spawn();
    until("the program to listen", async || tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
    (process, port)
}
