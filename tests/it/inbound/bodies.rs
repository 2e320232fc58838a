//! The room that publishes take in a node's memory.

use futures_util::future::join_all;
use serde_json::json;

use super::*;
use crate::telemetry::metric;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// A batch of one event, padded with spaces to this size.
fn batch_of_size(account_id: i64, size: usize) -> Vec<u8> {
    let mut batch = json!({"events": [paid_event(account_id)]}).to_string().into_bytes();
    batch.resize(size, b' ');
    batch
}

#[tokio::test]
async fn batches_that_stall_hold_only_what_they_have_sent() {
    let node = Node::start().await;
    let account_id = node.account().await;
    let declared = format!("Content-Length: {}", 8 * MIB);
    let mut stalled = vec![];
    for (framing, start) in [("Transfer-Encoding: chunked", "b\r\n{\"events\":[\r\n"), (&declared, "{\"events\":[")] {
        for _ in 0..3 {
            let mut stream = begin_publish(&node, BATCH, framing).await;
            stream.write_all(start.as_bytes()).await.unwrap();
            stalled.push(stream);
        }
    }
    node.publisher().post(EVENTS, paid_event(account_id)).await.expect(202);
    node.publisher().post_raw(BATCH, batch_of_size(account_id, 8 * MIB)).await.expect(200);
}

#[tokio::test]
async fn large_batches_that_fill_their_share_all_finish_and_leave_room_for_single_events() {
    let node = Node::start().await;
    let account_id = node.account().await;
    let batch = batch_of_size(account_id, 8 * MIB);
    let (start, rest) = batch.split_at(2 * MIB);

    // Together they fill the share, and none is complete.
    let mut streams = vec![];
    for _ in 0..4 {
        let mut stream = begin_publish(&node, BATCH, &format!("Content-Length: {}", batch.len())).await;
        stream.write_all(start).await.unwrap();
        streams.push(stream);
    }
    node.publisher().post(EVENTS, paid_event(account_id)).await.expect(202);

    let finishing = streams.iter_mut().map(async |stream| {
        stream.write_all(rest).await.unwrap();
        read_status(stream).await
    });
    assert_eq!(join_all(finishing).await, [200; 4]);
    assert_eq!(node.db.count("events").await, 5);
}

#[tokio::test]
async fn a_node_with_no_room_answers_503_and_recovers() {
    let node = Node::start().await;
    let account_id = node.account().await;
    node.publisher().post(EVENTS, paid_event(account_id)).await.expect(202);

    // 32 of these fill the share, and one more takes the overdraft.
    let mut stalled = vec![];
    for _ in 0..33 {
        let mut stream = begin_publish(&node, EVENTS, &format!("Content-Length: {}", 256 * KIB)).await;
        stream.write_all(&vec![b' '; 256 * KIB - 1]).await.unwrap();
        stalled.push(stream);
    }
    let refused = eventually("a 503", async || {
        let reply = node.publisher().post_raw(BATCH, batch_of_size(account_id, 256 * KIB)).await;
        (reply.status == 503).then_some(reply)
    });
    assert_eq!(refused.await.header("retry-after"), Some("1"));
    assert!(metric(&node, r#"pixhook_publishes_refused_total{cause="overloaded"}"#).await >= 1.0);

    drop(stalled);
    node.publisher().post(EVENTS, paid_event(account_id)).await.expect(202);
}

#[tokio::test]
async fn a_form_that_is_too_large_or_broken_is_told_which() {
    let node = Node::start().await;
    let oversized = format!("10001\r\n{}\r\n", "x".repeat(64 * KIB + 1));
    for (chunks, status) in [(oversized.as_str(), 413), ("1\r\nx\r\nnot a chunk\r\n", 400)] {
        let request = format!(
            "POST /console/sign-in HTTP/1.1\r\nHost: x\r\nOrigin: http://x\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}"
        );
        let mut stream = TcpStream::connect(node.address).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        assert_eq!(read_status(&mut stream).await, status);
    }
}
