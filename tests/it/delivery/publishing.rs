use futures_util::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

const EVENTS: &str = "/api/internal/events";
const BATCH: &str = "/api/internal/events/batch";

fn keyed(account_id: i64, key: &str, amount: i64) -> Value {
    json!({"account_id": account_id, "event_type": "pix.charge.paid", "idempotency_key": key, "payload": {"amount": amount}})
}

#[tokio::test]
async fn a_key_names_one_event_in_its_account() {
    let node = Node::start().await;
    let (merchant, receiver, publisher) = (node.merchant().await, Receiver::start().await, node.publisher());
    let webhook = merchant.webhook(&receiver.url()).await;

    let first = publisher.post(EVENTS, keyed(merchant.account_id, "k", 1)).await.expect(202);
    assert_eq!(first["deliveries"][0]["webhook_id"], webhook.id);
    assert_eq!(node.db.count("webhook_deliveries").await, 1, "committed before the reply");
    assert_eq!(publisher.post(EVENTS, keyed(merchant.account_id, "k", 1)).await.expect(200), first);
    assert_eq!(publisher.post(EVENTS, keyed(merchant.account_id, "k", 2)).await.expect(409)["worked"], false);
    let mut other_type = keyed(merchant.account_id, "k", 1);
    other_type["event_type"] = json!("pix.charge.created");
    publisher.post(EVENTS, other_type).await.expect(409);

    let unheard = publisher.post(EVENTS, keyed(node.account().await, "k", 1)).await.expect(202);
    assert_eq!(unheard["deliveries"], json!([]));
    for unknown in [999_999, 0, -1] {
        publisher.post(EVENTS, paid_event(unknown)).await.expect(404);
    }
    assert_eq!(node.db.count("events").await, 2);
    assert_each_arrives_once(&node.db, &receiver, &[text(&first["deliveries"][0]["id"])]).await;
}

#[tokio::test]
async fn fifty_simultaneous_publishes_on_two_nodes_make_one_event() {
    let first = Node::start().await;
    let second = first.db.node(&[]).await;
    let publishers = [first.publisher(), second.publisher()];
    let (merchant, receiver) = (first.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;

    let calls = (0..50).map(|n| publishers[n % 2].post(EVENTS, keyed(merchant.account_id, "twin", 1)).into_future());
    let replies = join_all(calls).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 202).count(), 1);
    assert_eq!(replies.iter().filter(|reply| reply.status == 200).count(), 49);
    assert!(replies.iter().all(|reply| reply.json == replies[0].json));
    assert_eq!(first.db.count("events").await, 1);
    assert_each_arrives_once(&first.db, &receiver, &[text(&replies[0].json["deliveries"][0]["id"])]).await;
}

#[tokio::test]
async fn a_bad_request_is_refused_with_its_cause_and_stores_nothing() {
    let node = Node::start().await;
    let (account, publisher) = (node.account().await, node.publisher());

    let blank = json!(["can't be blank"]);
    let errors = publisher.post(EVENTS, json!({})).await.expect(400);
    assert_eq!(errors, json!({"errors": {"account_id": blank, "event_type": blank, "payload": blank}}));
    let wrong = json!({"account_id": "7", "event_type": 1, "idempotency_key": 2, "payload": []});
    assert_eq!(publisher.post(EVENTS, wrong).await.expect(400)["errors"].as_object().unwrap().len(), 4);
    for key in ["", "a\0b", "a\nb", &"k".repeat(257)] {
        assert!(
            publisher.post(EVENTS, keyed(account, key, 1)).await.expect(400)["errors"]["idempotency_key"].is_array()
        );
    }

    let with_payload = |payload: &[u8]| {
        [format!(r#"{{"account_id":{account},"event_type":"pix.charge.paid","payload":"#).as_bytes(), payload, b"}"]
            .concat()
    };
    let nested = format!(r#"{{"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let cases: [(Vec<u8>, u16, &str); 8] = [
        (vec![], 400, "EOF"),
        (b"[1, 2]".into(), 400, "object"),
        (br#"{"idempotencyKey": "k"}"#.into(), 400, "idempotencyKey"),
        (br#"{"payload": {}, "payload": {}}"#.into(), 400, "duplicate"),
        (with_payload(b"{\"a\": \"\xff\"}"), 400, "UTF-8"),
        (with_payload(br#"{"a": 1, "a": 2}"#), 400, "duplicate"),
        (with_payload(nested.as_bytes()), 400, "nesting"),
        (with_payload(format!(r#"{{"a":"{}"}}"#, "x".repeat(256 * 1024)).as_bytes()), 413, "256 KiB"),
    ];
    for (body, status, cause) in cases {
        let reply = publisher.post_raw(EVENTS, body).await;
        assert!(reply.status == status && reply.text.contains(cause), "{cause}: {reply:?}");
    }
    publisher.post(EVENTS, paid_event(account)).header("content-type", "text/plain").await.expect(415);
    assert_eq!(node.db.count("events").await, 0);

    let as_people_send_it =
        [b"\xef\xbb\xbf\r\n".as_slice(), &with_payload(b"{\r\n  \"amount\": 1\r\n}"), b"\r\n"].concat();
    let call = publisher.post_raw(EVENTS, as_people_send_it).header("content-type", "application/json; charset=UTF-8");
    call.await.expect(202);
    publisher.post(EVENTS, keyed(account, &"😀".repeat(256), 1)).await.expect(202);
}

#[tokio::test]
async fn only_a_live_publisher_or_admin_token_may_publish() {
    let node = Node::start().await;
    let account = node.account().await;
    node.anonymous().post(EVENTS, paid_event(account)).await.expect(401);
    node.viewer().post(EVENTS, paid_event(account)).await.expect(403);
    node.admin().post(EVENTS, paid_event(account)).await.expect(202);

    // Each of these is in the node's cache when it is revoked.
    for request in
        [keyed(account, "new", 1), keyed(account, "old", 1), keyed(account, "old", 2), paid_event(404), json!({})]
    {
        node.db.execute("UPDATE tokens SET revoked_at = NULL").await;
        assert!(node.publisher().post(EVENTS, keyed(account, "old", 1)).await.status < 300);
        node.db.execute("UPDATE tokens SET revoked_at = now()").await;
        node.publisher().post(EVENTS, request).await.expect(401);
    }
    assert_eq!(node.db.count("events").await, 2);
}

#[tokio::test]
async fn a_batch_answers_for_each_event_in_order() {
    let node = Node::start().await;
    let (merchant, receiver, publisher) = (node.merchant().await, Receiver::start().await, node.publisher());
    merchant.webhook(&receiver.url()).await;
    let account = merchant.account_id;

    let huge =
        json!({"account_id": account, "event_type": "pix.charge.paid", "payload": {"a": "x".repeat(256 * 1024)}});
    let (a, other_a, b) = (keyed(account, "a", 1), keyed(account, "a", 2), keyed(account, "b", 1));
    let events = json!([b, a, a, other_a, paid_event(404), {}, 7, huge, paid_event(account)]);
    let reply = publisher.post(BATCH, json!({"events": events})).await.expect(200);
    let results = reply["results"].as_array().unwrap();
    let statuses: Vec<_> = results.iter().map(|result| result["status"].as_u64().unwrap()).collect();
    assert_eq!(statuses, [202, 202, 200, 409, 404, 400, 400, 413, 202]);
    assert_eq!(results[1]["deliveries"], results[2]["deliveries"]);
    assert_eq!(results[5]["errors"]["payload"], json!(["can't be blank"]));
    assert_eq!(results[4]["worked"], false);

    assert_eq!(publisher.post(BATCH, json!({"events": []})).await.expect(200), json!({"results": []}));
    assert!(publisher.post(BATCH, json!({})).await.expect(400)["errors"]["events"].is_array());
    assert!(publisher.post(BATCH, json!({"events": vec![paid_event(account); 1_001]})).await.text.contains("1000"));
    let ids = [0, 1, 8].map(|index| text(&results[index]["deliveries"][0]["id"]));
    assert_each_arrives_once(&node.db, &receiver, &ids).await;
}

#[tokio::test]
async fn an_event_whose_publisher_hangs_up_mid_commit_is_still_sent() {
    let node = Node::with(&[("PIXHOOK_OWEM_TIMEOUT", "1h")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;

    let mut blocker = node.db.pool.begin().await.unwrap();
    sqlx::query("LOCK events IN SHARE MODE").execute(&mut *blocker).await.unwrap();
    let call = tokio::spawn(node.publisher().post(EVENTS, paid_event(merchant.account_id)).into_future());
    let waiting = "pg_locks JOIN pg_database ON oid = database
                   WHERE datname = current_database() AND relation = 'events'::regclass AND mode = 'RowExclusiveLock' AND NOT granted";
    node.db.wait_for_count(waiting, 1).await;
    call.abort();
    assert!(call.await.is_err());
    blocker.rollback().await.unwrap();

    // A lease lasts an hour here, so this is the eager attempt.
    node.wait_for_status(receiver.wait_for(1).await[0].delivery_id(), "delivered").await;
}

#[tokio::test]
async fn headers_that_never_end_are_refused() {
    let node = Node::start().await;
    let mut stream = TcpStream::connect(node.address).await.unwrap();
    stream.write_all(format!("POST {EVENTS} HTTP/1.1\r\nX-Long: {}", "x".repeat(64 * 1024)).as_bytes()).await.unwrap();
    let mut status_line = [0; 12];
    in_time("the refusal", stream.read_exact(&mut status_line)).await.unwrap();
    assert_eq!(&status_line, b"HTTP/1.1 431");
}

#[tokio::test]
async fn a_client_that_sends_all_of_too_large_a_body_can_still_read_its_refusal() {
    let node = Node::start().await;
    let (body, token) = (vec![b' '; 9 * 1024 * 1024], &node.db.tokens.publisher);
    let head =
        format!("Authorization: Bearer {token}\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
    let mut stream = TcpStream::connect(node.address).await.unwrap();
    stream.write_all(format!("POST {BATCH} HTTP/1.1\r\n{head}\r\n\r\n").as_bytes()).await.unwrap();
    stream.write_all(&body).await.unwrap();
    let mut status_line = [0; 12];
    in_time("the refusal", stream.read_exact(&mut status_line)).await.unwrap();
    assert_eq!(&status_line, b"HTTP/1.1 413");
}
