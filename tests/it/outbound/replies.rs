//! What pixhook makes of each kind of answer.

use std::time::Duration;

use super::*;

const GZIPPED_OK: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xcf\x06\0\x47\xdd\xdc\x79\x02\0\0\0";

fn endless(first: &'static str, repeated: impl Into<Vec<u8>>, pause_millis: u64) -> Answer {
    Answer::Endless { first, repeated: repeated.into(), pause: Duration::from_millis(pause_millis) }
}

#[tokio::test]
async fn a_redirect_is_recorded_and_not_followed() {
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    let (receiver, elsewhere) = (Receiver::start().await, Receiver::start().await);
    let account_id = account_for(&node, &receiver.url()).await;
    for status in [301, 302, 303, 307, 308] {
        receiver.answer(Answer::with(status, &[("Location", &format!("{}?token=private", elsewhere.url()))], ""));
        let attempt = attempt_for(&node, account_id).await;
        assert_failed(&attempt, "redirect", &format!("Location: {}?***. ", elsewhere.url()));
        assert_eq!(attempt["response_status"], status);
        assert!(!attempt.to_string().contains("private"), "{attempt}");
    }
    for location in ["/moved", "http://127.0.0.1:99999/", "http://[bad", "caf\u{e9}", "//a:private@shop.example/"] {
        receiver.answer(Answer::with(302, &[("Location", location)], ""));
        let attempt = attempt_for(&node, account_id).await;
        assert_failed(&attempt, "redirect", "Do not register a home or sign-in page");
        assert!(!attempt.to_string().contains("private"), "{attempt}");
    }
    assert_eq!((receiver.requests().len(), elsewhere.connections()), (10, 0));
}

#[tokio::test]
async fn a_200_is_delivered_once_whatever_follows_it() {
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    let receiver = Receiver::start().await;
    let account_id = account_for(&node, &receiver.url()).await;
    let cases: [(Answer, &[u8]); 9] = [
        (endless("HTTP/1.1 200 OK\r\n\r\n", [b'a'; 16_384], 0), &[b'a'; 1_024]),
        (endless("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", "1\r\na\r\n", 3_600_000), b"a"),
        (Answer::with(200, &[("Content-Encoding", "gzip")], GZIPPED_OK), GZIPPED_OK),
        (Answer::with(200, &[], b"a\0b\xff\xfe"), b"a\0b\xff\xfe"),
        (Answer::with(200, &[], "€".repeat(1_000)), &"€".repeat(1_000).into_bytes()[..1_024]),
        (Answer::Cut("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ncut".into()), b"cut"),
        (Answer::Cut("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nnot a chunk".into()), b""),
        (Answer::Cut("HTTP/1.0 200\nSloppy : yes\nno colon\n\nold".into()), b"old"),
        (Answer::Raw("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok".into()), b"ok"),
    ];
    for (answer, excerpt) in &cases {
        receiver.answer(answer.clone());
        let id = node.publish(account_id).await;
        assert_succeeded(&node.wait_for_attempts(&id, 1).await["attempts"][0]);
        let kept = format!("SELECT response_excerpt FROM delivery_attempts WHERE delivery_id = '{id}'");
        assert_eq!(node.db.value::<Vec<u8>>(&kept).await, *excerpt);
    }
    receiver.answer(endless("HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n", "drip", 50));
    assert_succeeded(&attempt_for(&node, account_id).await);

    assert_eq!(node.db.count("webhook_deliveries WHERE status = 'delivered'").await, 10);
    assert_eq!(receiver.requests().len(), 10);
}

#[tokio::test]
async fn a_200_with_a_sloppy_head_is_delivered_once() {
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    let receiver = Receiver::start().await;
    let account_id = account_for(&node, &receiver.url()).await;
    let after_status = |rest: &str| format!("HTTP/1.1 200 OK\r\n{rest}\r\n\r\n").into_bytes();
    let heads = [
        after_status(&["Set-Cookie: a=b"; 5_000].join("\r\n")),
        after_status(&format!("X-Long: {}", "a".repeat(90_000))),
        after_status("Content-Length: 0\r\nContent-Length: 5"),
        after_status("Content-Length: none"),
        after_status("Content-Length: 0, 0"),
        after_status("Transfer-Encoding: identity"),
        after_status(" folded: first\r\n: no name\r\nX-Bytes: \0\x01\x7f"),
        b"HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n".to_vec(),
        b"HTTP/1.1 200 Conclu\xeddo\x01\r\n\r\n".to_vec(),
        b"\r\nHTTP/1.1  200OK\r\n\r\n".to_vec(),
        b"HTTP/2 200\r\n\r\n".to_vec(),
        b"HTTP/1.1 200 OK\r\nServer: hangs up here".to_vec(),
        b"HTTP/1.1 200 OK".to_vec(),
    ];
    for (sent, head) in (1..).zip(heads) {
        receiver.answer(Answer::Cut(head));
        assert_succeeded(&attempt_for(&node, account_id).await);
        assert_eq!(receiver.requests().len(), sent);
    }
    receiver.answer(Answer::Cut(b"HTTP/1.1 500 Oops\r\nX-\0Bytes: a\0\xff\r\n\r\n".to_vec()));
    assert_failed(&attempt_for(&node, account_id).await, "http_status", "answered 500");
}

#[tokio::test]
async fn an_excerpt_is_read_in_the_character_set_that_it_declares() {
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    let receiver = Receiver::start().await;
    let account_id = account_for(&node, &receiver.url()).await;
    for (media_type, body, excerpt) in [
        ("text/html; charset=iso-8859-1", &b"n\xe3o"[..], "não"),
        ("text/plain;Charset=\"Windows-1252\"", b"\x93n\xe3o\x94", "“não”"),
        ("text/plain; charset=utf-16", b"\xff\xfen\0\xe3\0o\0", "não"),
        ("text/plain; charset=unknown", "não".as_bytes(), "não"),
        ("text/plain; charset=latin1", &[0xe3; 2_000], &"ã".repeat(512)),
    ] {
        receiver.answer(Answer::with(500, &[("Content-Type", media_type)], body));
        assert_eq!(attempt_for(&node, account_id).await["response_excerpt"], excerpt);
    }
}

#[tokio::test]
async fn the_timeout_covers_the_whole_attempt() {
    let node = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_OWEM_TIMEOUT", "1s")]).await;
    let dripping = Receiver::answering(endless("HTTP/1.1 200 OK\r\nX-Slow: ", "a", 100)).await;
    let never_accepting = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (dripping_url, silent_url) = (dripping.url(), format!("https://{}/", never_accepting.local_addr().unwrap()));

    let (headers, handshake) = tokio::join!(attempt_at(&node, &dripping_url), attempt_at(&node, &silent_url));
    assert_failed(&headers, "timeout", "within 1s");
    assert_failed(&handshake, "timeout", "firewall");
    assert!(headers["duration_ms"].as_i64().unwrap() >= 1_000, "{headers}");
    assert_eq!(dripping.requests().len(), 1);
}

#[tokio::test]
async fn other_failures_name_their_cause() {
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    let (_kept, port) = closed_port();
    let refused = attempt_at(&node, &format!("http://127.0.0.1:{port}/")).await;
    assert_failed(&refused, "connection_refused", "listens on the URL's port");

    let receiver = Receiver::start().await;
    let account_id = account_for(&node, &receiver.url()).await;
    for (answer, kind, advice) in [
        (Answer::Status(404), "http_status", "answered 404"),
        (Answer::Raw("220 mail ready\r\n".into()), "invalid_response", "scheme and port"),
        (endless("HTTP/1.1 200 OK\r\nX-Long: ", [b'a'; 65_536], 0), "invalid_response", "too large"),
    ] {
        receiver.answer(answer);
        assert_failed(&attempt_for(&node, account_id).await, kind, advice);
    }
}
