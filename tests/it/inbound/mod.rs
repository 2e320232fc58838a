//! Clients that stall, crowd a node or send too much.

mod bodies;
mod connections;
#[cfg(feature = "external-tests")]
mod nginx;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::*;

const EVENTS: &str = "/api/internal/events";
const BATCH: &str = "/api/internal/events/batch";

/// Sends a publish's headers, and returns once the node has begun to read its body.
async fn begin_publish(node: &Node, path: &str, framing: &str) -> TcpStream {
    let token = &node.db.tokens.publisher;
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n\
         Expect: 100-continue\r\n{framing}\r\n\r\n"
    );
    let mut stream = TcpStream::connect(node.address).await.unwrap();
    stream.write_all(head.as_bytes()).await.unwrap();
    assert_eq!(read_status(&mut stream).await, 100);
    stream
}

/// Reads a response's headers, and returns its status.
async fn read_status(stream: &mut TcpStream) -> u16 {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(in_time("a response", stream.read_u8()).await.unwrap());
    }
    String::from_utf8_lossy(&head).split(' ').nth(1).unwrap().parse().unwrap()
}
