//! An OAuth 2 token endpoint that sometimes fails, and whose tokens sometimes end before it said they would.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chrono::Utc;
use serde_json::json;
use tokio::net::TcpStream;

use crate::rig::scramble;
use crate::rig::wire::{self, Wire};

const STATED_SECONDS: i64 = 5;
const REVOKED_AFTER_SECONDS: i64 = 2;

pub fn start(seed: u64) -> std::io::Result<SocketAddr> {
    let listener = wire::listen()?;
    let (address, luck) = (listener.local_addr()?, Arc::new(AtomicU64::new(scramble(seed))));
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(Wire::new(stream), luck.clone()));
        }
    });
    Ok(address)
}

/// A token is its webhook's name and the time of its end, so a receiver needs no list of them.
async fn serve(mut wire: Wire<TcpStream>, luck: Arc<AtomicU64>) -> std::io::Result<()> {
    loop {
        let name = wire.read().await?.subject().trim_start_matches('/').to_owned();
        let token = |seconds: i64| {
            let token = format!("{name}.{}", Utc::now().timestamp_millis() + seconds * 1_000);
            ("200 OK", json!({"access_token": token, "token_type": "Bearer", "expires_in": STATED_SECONDS}))
        };
        let (status, body) = match scramble(luck.fetch_add(1, Ordering::Relaxed)) % 6 {
            0 => ("503 Service Unavailable", json!({})),
            1 | 2 => token(REVOKED_AFTER_SECONDS),
            _ => token(STATED_SECONDS),
        };
        let body = body.to_string();
        wire.write(format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await?;
    }
}

/// Splits an `Authorization` header into the part that never changes, and whether its token has ended.
pub fn read(authorization: &str) -> (&str, bool) {
    match authorization.split_once('.') {
        Some((holder, end)) => (holder, end.parse::<i64>().unwrap_or(0) < Utc::now().timestamp_millis()),
        None => (authorization, false),
    }
}
