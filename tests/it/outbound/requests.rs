//! What a receiver is sent, and on which connection.

use std::collections::HashSet;

use serde_json::json;

use super::*;

#[tokio::test]
async fn header_names_are_spelt_as_each_provider_spells_them() {
    let node = Node::start().await;
    let merchant = node.merchant().await;
    let key_path = format!("/api/admin/accounts/{}/signing-key", merchant.account_id);
    node.admin().post(&key_path, json!({})).await.expect(201);
    let (owem, standard, fypay) = (Receiver::start().await, Receiver::start().await, Receiver::start().await);
    merchant.webhook(&owem.url()).await;
    merchant.webhook_with(&standard.url(), json!({"dialect": "standard"})).await;
    merchant.webhook_with(&fypay.url(), json!({"dialect": "fypay", "events": ["MedCreated"]})).await;
    node.publish_event(paid_event(merchant.account_id)).await;
    let med = json!({"account_id": merchant.account_id, "event_type": "MedCreated", "payload": {"medId": "m-1"}});
    node.publish_event(med).await;

    let owem_names = "Content-Type Content-Length User-Agent X-Owem-Signature X-Owem-Timestamp X-Owem-Event-Id";
    for (receiver, names) in [
        (&owem, owem_names),
        (&fypay, "Content-Type Content-Length X-Avista-Signature"),
        (&standard, "webhook-id webhook-timestamp webhook-signature"),
    ] {
        let request = receiver.wait_for(1).await.remove(0);
        assert_eq!(names.split(' ').find(|name| request.header(name).is_none()), None, "{:?}", request.headers);
    }
}

#[tokio::test]
async fn a_custom_headers_name_is_sent_and_recorded_as_it_was_typed() {
    let node = Node::start().await;
    let names = ["access_token", "x-API-key", "AUTHORIZATION", "accept"];
    for dialect in ["owem", "standard"] {
        let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
        let headers = names.map(|name| json!({"key": name, "value": "v"}));
        merchant.webhook_with(&receiver.url(), json!({"dialect": dialect, "headers": headers})).await;
        let recorded = attempt_for(&node, merchant.account_id).await["request_headers"].clone();
        let request = receiver.requests().remove(0);
        assert_eq!(names.map(|name| request.header(name)), [Some("v"); 4]);
        assert_eq!(request.header("Accept"), None);
        assert!(request.headers.iter().all(|(name, _)| recorded[name].is_string()), "{recorded}");
    }
}

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn php_finds_a_header_under_its_typed_name() {
    const SCRIPT: &str = "<?php http_response_code((getallheaders()['access_token'] ?? '') === 'abc' ? 200 : 401);";
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    let (_php, port) = spawn_listening(|port| {
        Program::new("php").file("index.php", SCRIPT).args(["-S", &format!("127.0.0.1:{port}")])
    })
    .await;
    let merchant = node.merchant().await;
    let headers = json!({"headers": [{"key": "access_token", "value": "abc"}]});
    merchant.webhook_with(&format!("http://127.0.0.1:{port}/"), headers).await;
    assert_succeeded(&attempt_for(&node, merchant.account_id).await);
}

#[tokio::test]
async fn a_connection_left_dirty_costs_no_attempt() {
    const CLEAN: &str = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    // Each pair is the answer on a new connection, and what the next request on that connection would read.
    for (first, next) in [
        ("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nnão", "never read"),
        ("HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\nok", "never read"),
        (&format!("{CLEAN}HTTP/1.1 500 Oops\r\n\r\n"), "never read"),
        (CLEAN, &*format!("late bytes{CLEAN}")),
        (CLEAN, "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"),
        (CLEAN, "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"),
    ] {
        let (receiver, mut used) = (Receiver::start().await, HashSet::new());
        let (first, next) = (Answer::Raw(first.into()), Answer::Raw(next.into()));
        receiver.answer_by(move |request| if used.insert(request.connection) { first.clone() } else { next.clone() });
        let account_id = account_for(&node, &receiver.url()).await;
        for _ in 0..3 {
            let attempt = attempt_for(&node, account_id).await;
            assert!(attempt["error_kind"].is_null(), "{attempt}");
        }
    }
}

#[tokio::test]
async fn credentials_in_a_url_become_basic_authentication_and_are_hidden_from_operators() {
    let node = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_LOG_LEVEL", "debug")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Status(500)).await);
    let webhook = merchant.webhook(&format!("http://user:p%40ssw0rd@{}/hook", receiver.address)).await;
    let id = node.publish(merchant.account_id).await;
    let delivery = node.wait_for_attempts(&id, 1).await;

    let request = receiver.wait_for_delivery(&id).await;
    assert_eq!(request.header("Authorization"), Some("Basic dXNlcjpwQHNzdzByZA=="));
    assert_eq!(request.header("Host"), Some(receiver.address.to_string().as_str()));

    let failing = async || Some(node.admin().get("/api/admin/webhooks?failing=true").await.text);
    let lists = [
        eventually("it to be failing", async || failing().await.filter(|list| list.contains(&webhook.id))).await,
        node.admin().get(&format!("/api/admin/accounts/{}/webhooks", merchant.account_id)).await.text,
        node.db.pixhook(&["webhook", "show", &webhook.id]).run().await.success(),
    ];
    assert!(lists.iter().all(|list| list.contains("http://user:***@")), "{lists:?}");
    let audit = node.admin().get("/api/admin/audit").await.expect(200);
    for shown in lists.into_iter().chain([delivery.to_string(), audit.to_string(), node.logs()]) {
        assert!(!shown.contains("ssw0rd"), "{shown}");
    }
}

#[tokio::test]
async fn a_late_retry_is_signed_afresh_with_the_same_id_and_body() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "4h")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let webhook = merchant.webhook(&receiver.url()).await;
    receiver.script([Answer::Status(503)]);
    let id = node.publish(merchant.account_id).await;
    node.wait_for_attempts(&id, 1).await;

    let timestamp = |request: &Received| request.header("X-Owem-Timestamp").unwrap().parse::<i64>().unwrap();
    let first = receiver.requests().remove(0);
    until("a later second", async || chrono::Utc::now().timestamp() > timestamp(&first) + 1).await;
    node.db.make_due().await;
    let retry = receiver.wait_for(2).await.remove(1);

    assert_eq!((retry.delivery_id(), &retry.body), (id.as_str(), &first.body));
    assert!(timestamp(&retry) > timestamp(&first));
    for request in [first, retry] {
        assert!(request.is_signed_with(&webhook.secret));
    }
}

#[tokio::test]
async fn a_dead_pooled_connection_costs_no_attempt() {
    let node = Node::with(&[NO_EARLY_RETRY]).await;

    let closes_when_idle =
        Receiver::answering(Answer::Cut("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n".into())).await;
    // The worst case: the close crosses the next request on the wire.
    let (closes_when_reused, mut used) = (Receiver::start().await, HashSet::new());
    closes_when_reused
        .answer_by(move |request| if used.insert(request.connection) { Answer::Status(200) } else { Answer::Close });
    for receiver in [&closes_when_idle, &closes_when_reused] {
        node.publish_many(paid_event(account_for(&node, &receiver.url()).await), 100).await;
    }
    node.db.wait_for_count("delivery_attempts", 200).await;
    assert_eq!(node.db.count("delivery_attempts WHERE error_kind IS NULL").await, 200);
    assert_eq!(closes_when_idle.requests().len(), 100);
    assert!(closes_when_reused.requests().len() > 100, "no connection was reused");

    let always_closes = Receiver::answering(Answer::Close).await;
    assert_failed(&attempt_at(&node, &always_closes.url()).await, "connection_closed", "closed the connection");
    assert_eq!(always_closes.requests().len(), 2);
}

#[tokio::test]
async fn a_blocked_address_gets_no_connection() {
    let (mut allowing, receiver) = (Node::start().await, Receiver::start().await);
    let registered_while_allowed = account_for(&allowing, &receiver.url()).await;
    allowing.stop().await;
    let node = allowing.db.node(&[NO_EARLY_RETRY, ("PIXHOOK_ALLOW_NETWORKS", "")]).await;
    let (merchant, port) = (node.merchant().await, receiver.address.port());

    for host in ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:7f00:1]"] {
        let url = format!("http://{host}:{port}/");
        let webhook = json!({"url": url, "events": ["pix.charge.paid"], "allow_insecure": true});
        let refusal = merchant.api.post("/api/external/webhooks", webhook).await.expect(422);
        assert!(text(&refusal["detail"]).contains("private or reserved"), "{refusal}");
    }
    assert_failed(&attempt_for(&node, registered_while_allowed).await, "blocked_address", "private or reserved");
    let by_name = attempt_at(&node, &format!("http://localhost:{port}/")).await;
    assert_failed(&by_name, "blocked_address", "localhost leads only to private");
    assert_eq!(receiver.connections(), 0);
}
