//! Receivers' certificates, and the reuse of their connections.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::authority::Pair;
use super::*;

#[tokio::test]
async fn each_bad_certificate_has_its_own_kind() {
    let authority = Authority::new("trusted");
    let node = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_CA_FILE", authority.file())]).await;

    let by_name = Receiver::over_tls(authority.issue("localhost").server(None)).await;
    assert_succeeded(&attempt_at(&node, &by_name.url().replace("127.0.0.1", "localhost")).await);

    let mut without_chain = authority.issue("127.0.0.1");
    without_chain.chain.truncate(without_chain.chain.rfind("-----BEGIN").unwrap());
    for (pair, kind, advice) in [
        (authority.issue_until("127.0.0.1", 2020), "certificate_expired", "Renew it"),
        (authority.issue("other.example"), "certificate_wrong_name", "lists the URL's host"),
        (Pair::self_signed("127.0.0.1"), "certificate_untrusted", "self-signed"),
        (Authority::new("other").issue("127.0.0.1"), "certificate_untrusted", "unknown authority"),
        (without_chain, "certificate_untrusted", "intermediate"),
    ] {
        let receiver = Receiver::over_tls(pair.server(None)).await;
        assert_failed(&attempt_at(&node, &receiver.url()).await, kind, advice);
        assert!(receiver.requests().is_empty());
    }

    let plain = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/", plain.local_addr().unwrap());
    tokio::spawn(async move {
        let (mut stream, _) = plain.accept().await?;
        stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").await?;
        stream.read_to_end(&mut Vec::new()).await
    });
    assert_failed(&attempt_at(&node, &url).await, "tls", "serves HTTPS");
}

#[tokio::test]
async fn ten_thousand_events_share_a_few_connections() {
    const CONCURRENCY: usize = 32;
    let authority = Authority::new("trusted");
    let node = Node::with(&[("PIXHOOK_CA_FILE", authority.file())]).await;
    let receiver = Receiver::over_tls(authority.issue("127.0.0.1").server(None)).await;
    let merchant = node.merchant().await;
    merchant.webhook_with(&receiver.url(), json!({"max_concurrency": CONCURRENCY})).await;

    node.publish_many(paid_event(merchant.account_id), 10_000).await;
    for progress in (1_000..=10_000).step_by(1_000) {
        receiver.wait_for(progress).await;
    }
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 10_000).await;
    assert!(receiver.connections() <= 4 * CONCURRENCY, "{} handshakes", receiver.connections());
}
