//! Tokens from endpoints that are odd, slow or broken, and the rules of the `oauth2` field.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use super::*;

const SECRET: &str = "hush+hush/é";

fn token(name: &str) -> Answer {
    Answer::with(200, &[], json!({"access_token": name, "expires_in": "3600"}).to_string())
}

fn with_oauth2(token_url: &str) -> Value {
    json!({"oauth2": {"token_url": token_url, "client_id": "shop", "client_secret": SECRET, "scope": "pix hooks"}})
}

async fn account_with(node: &Node, receiver: &Receiver, token_url: &str) -> i64 {
    let merchant = node.merchant().await;
    merchant.webhook_with(&receiver.url(), with_oauth2(token_url)).await;
    merchant.account_id
}

#[tokio::test]
async fn a_server_that_wants_the_secret_in_the_body_gets_it_there_and_nothing_shows_it() {
    let node = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_LOG_LEVEL", "debug")]).await;
    let (tokens, receiver) = (Receiver::answering(token("token-1")).await, Receiver::start().await);
    tokens.script([Answer::Status(401)]);
    let account_id = account_with(&node, &receiver, &tokens.url()).await;
    let attempt = attempt_for(&node, account_id).await;
    assert_succeeded(&attempt);
    assert_succeeded(&attempt_for(&node, account_id).await);

    let asked = tokens.requests();
    let form = "grant_type=client_credentials&scope=pix+hooks";
    assert_eq!(
        asked.iter().map(Received::text).collect::<Vec<_>>(),
        [form, &format!("{form}&client_id=shop&client_secret=hush%2Bhush%2F%C3%A9")]
    );
    assert!(receiver.requests().iter().all(|request| request.header("Authorization") == Some("Bearer token-1")));
    assert_eq!(attempt["request_headers"]["Authorization"], "***");

    let listed = node.admin().get(&format!("/api/admin/accounts/{account_id}/webhooks")).await;
    let summary = json!({"token_url": tokens.url(), "client_id": "shop", "scope": "pix hooks", "audience": null, "resource": null});
    assert_eq!(listed.json["webhooks"][0]["oauth2"], summary);
    for shown in [listed.text, node.admin().get("/api/admin/audit").await.text, node.logs(), dump_of(&node.db).await] {
        assert!(!holds(&shown, "hush+hush") && !holds(&shown, "token-1"), "{shown}");
    }
}

#[tokio::test]
async fn a_token_is_renewed_by_its_lifetime_with_no_401_to_prompt_it() {
    let node = Node::start().await;
    let (tokens, receiver) = (Receiver::answering(token("second")).await, Receiver::start().await);
    tokens.script([Answer::with(200, &[], r#"{"access_token": "first", "expires_in": 1}"#)]);
    let account_id = account_with(&node, &receiver, &tokens.url()).await;
    until("the second token", async || {
        assert_succeeded(&attempt_for(&node, account_id).await);
        receiver.requests().pop().unwrap().header("Authorization") == Some("Bearer second")
    })
    .await;
    assert_eq!(tokens.requests().len(), 2);
}

/// Gives "token-1", "token-2" and so on.
async fn counting_server() -> Receiver {
    let (tokens, mut issued) = (Receiver::start().await, 0);
    tokens.answer_by(move |_| {
        issued += 1;
        token(&format!("token-{issued}"))
    });
    tokens
}

#[tokio::test]
async fn a_receiver_that_refuses_every_token_does_not_drain_their_server() {
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    for (status, most_tokens) in [(401, 1), (403, 2)] {
        let (tokens, receiver) = (counting_server().await, Receiver::answering(Answer::Status(status)).await);
        let (account_id, began) = (account_with(&node, &receiver, &tokens.url()).await, Instant::now());
        for _ in 0..10 {
            assert_failed(&attempt_for(&node, account_id).await, "http_status", &format!("answered {status}"));
        }
        // On a slow machine, a token may have grown old enough to be replaced.
        let aged = began.elapsed().as_secs() as usize / 10;
        assert!(tokens.requests().len() <= most_tokens + aged, "{status}: {}", tokens.requests().len());
        assert!(receiver.requests().len() <= 10 + aged);
    }
}

#[tokio::test]
async fn a_token_that_is_revoked_again_and_again_costs_no_attempt() {
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    let (tokens, receiver, mut used) = (counting_server().await, Receiver::start().await, HashSet::new());
    receiver.answer_by(move |request| {
        Answer::Status(if used.insert(request.header("Authorization").unwrap().to_owned()) { 200 } else { 401 })
    });
    let account_id = account_with(&node, &receiver, &tokens.url()).await;
    for _ in 0..5 {
        assert_succeeded(&attempt_for(&node, account_id).await);
    }
}

#[tokio::test]
async fn a_token_that_got_403_is_not_in_the_next_attempt() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "100ms")]).await;
    let (tokens, receiver) = (counting_server().await, Receiver::start().await);
    let is_first = |request: &Received| request.header("Authorization") == Some("Bearer token-1");
    receiver.answer_by(move |request| Answer::Status(if is_first(request) { 403 } else { 200 }));
    let id = node.publish(account_with(&node, &receiver, &tokens.url()).await).await;
    node.wait_for_status(&id, "delivered").await;
    assert_eq!(receiver.requests().len(), 2);
}

#[tokio::test]
async fn a_server_that_wants_an_audience_a_resource_and_an_unencoded_secret_gets_them() {
    let (node, tokens, receiver) = (Node::start().await, Receiver::start().await, Receiver::start().await);
    tokens.answer_by(|request| match request.header("Authorization") {
        Some("Basic c2hvcDphK2IvYz0=") => token("t"),
        _ => Answer::with(401, &[], r#"{"error": "invalid_client"}"#),
    });
    let account_id = node.account().await;
    let create = ["webhook", "create", "--allow-insecure", "--events=*", "--oauth2-client-id=shop"];
    let places = [
        format!("--account={account_id}"),
        format!("--url={}", receiver.url()),
        format!("--oauth2-token-url={}", tokens.url()),
    ];
    let asked = ["--oauth2-client-secret=a+b/c=", "--oauth2-audience=hooks", "--oauth2-resource=urn:shop"];
    node.db.pixhook(&create).args(places).args(asked).run().await.success();
    assert_succeeded(&attempt_for(&node, account_id).await);
    let form = "grant_type=client_credentials&audience=hooks&resource=urn%3Ashop";
    assert_eq!(tokens.requests().pop().unwrap().text(), form);

    receiver.script([Answer::Status(401)]);
    assert_succeeded(&attempt_for(&node, account_id).await);
    assert_eq!(tokens.requests().len(), 3 + 1);
}

#[tokio::test]
async fn the_rate_limit_holds_through_a_slow_token_and_a_revoked_one() {
    const RATE: usize = 5;
    let node = Node::with(&[NO_EARLY_RETRY]).await;
    let (tokens, receiver, merchant) = (counting_server().await, Receiver::start().await, node.merchant().await);
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let noted = arrivals.clone();
    receiver.answer_by(move |request| {
        let mut arrivals = noted.lock().unwrap();
        arrivals.push(Instant::now());
        let is_revoked = arrivals.len() > 12 && request.header("Authorization") == Some("Bearer token-1");
        Answer::Status(if is_revoked { 401 } else { 200 })
    });
    let slow = |name| {
        let body = json!({"access_token": name}).to_string();
        let Answer::Raw(reply) = Answer::with(200, &[("Connection", "close")], body) else { unreachable!() };
        Answer::Endless { first: "", repeated: reply, pause: Duration::from_secs(3) }
    };
    tokens.script([slow("token-1"), slow("token-2")]);
    let mut fields = with_oauth2(&tokens.url());
    fields["rate_limit"] = json!(RATE);
    merchant.webhook_with(&receiver.url(), fields).await;

    node.publish_many(paid_event(merchant.account_id), 30).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 30).await;
    for burst in arrivals.lock().unwrap().windows(2 * RATE + 1) {
        assert!(burst[2 * RATE] - burst[0] >= Duration::from_secs(1));
    }
}

#[tokio::test]
async fn with_no_token_the_attempt_fails_as_oauth2_and_the_next_asks_again() {
    let node = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_OWEM_TIMEOUT", "4s")]).await;
    let (tokens, receiver) = (Receiver::start().await, Receiver::start().await);
    let account_id = account_with(&node, &receiver, &tokens.url()).await;
    for (answer, cause) in [
        (Answer::Hold, "did not answer within 2s"),
        (Answer::with(401, &[], r#"{"error": "invalid_client"}"#), "answered 401 invalid_client"),
        (Answer::with(400, &[], json!({"error": SECRET}).to_string()), "answered 400. "),
        (Answer::with(302, &[("Location", &receiver.url())], ""), "answered 302"),
        (Answer::with(200, &[], "<html>Sign in</html>"), "not with JSON that holds an access_token"),
        (token("a\r\nX-Forged: 1"), "not with JSON that holds an access_token"),
    ] {
        tokens.answer(answer);
        assert_failed(&attempt_for(&node, account_id).await, "oauth2", cause);
    }
    assert_eq!(receiver.connections(), 0);
    tokens.answer(token("t"));
    assert_succeeded(&attempt_for(&node, account_id).await);
}

#[tokio::test]
async fn the_guard_holds_for_the_token_url() {
    // Only another loopback address is allowed, so the token endpoint's is blocked.
    let node = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_ALLOW_NETWORKS", "127.0.0.2/32")]).await;
    let (merchant, tokens) = (node.merchant().await, Receiver::answering(token("t")).await);
    let by_name = tokens.url().replace("127.0.0.1", "localhost");
    let webhook = merchant.webhook_with(&by_name, with_oauth2(&by_name)).await;
    assert_failed(&attempt_for(&node, merchant.account_id).await, "oauth2", "leads only to private");
    let refusal =
        merchant.api.patch(&format!("/api/external/webhooks/{}", webhook.id), with_oauth2(&tokens.url())).await;
    assert!(refusal.expect(422).to_string().contains("private or reserved"));
    assert_eq!(tokens.connections(), 0);
}

#[tokio::test]
async fn a_change_keeps_the_secret_only_for_the_same_token_url() {
    let node = Node::start().await;
    let (merchant, tokens, receiver) =
        (node.merchant().await, Receiver::answering(token("t")).await, Receiver::start().await);
    let webhook = merchant.webhook_with(&receiver.url(), with_oauth2(&tokens.url())).await;
    let path = format!("/api/external/webhooks/{}", webhook.id);
    let moved = json!({"oauth2": {"token_url": receiver.url(), "client_id": "shop"}});
    let header = json!({"headers": [{"key": "authorization", "value": "a"}]});
    let password = json!({"url": receiver.url().replace("://", "://a:b@")});
    for (change, field, cause) in [
        (moved, "oauth2.client_secret", "can't be blank"),
        (header, "oauth2", "beside an Authorization header"),
        (password, "oauth2", "a password in the URL"),
        (with_oauth2("https://a:b@127.0.0.1:1/"), "oauth2.token_url", "must not hold a user"),
        (with_oauth2("token"), "oauth2.token_url", "must start with https://"),
    ] {
        let errors = merchant.api.patch(&path, change).await.expect(400)["errors"].clone();
        assert!(errors[field].to_string().contains(cause), "{cause}: {errors}");
    }
    let secure = json!({"url": "https://127.0.0.1:1/", "allow_insecure": false});
    assert_eq!(merchant.api.patch(&path, secure).await.expect(422)["detail"], "The token URL must use HTTPS");

    merchant
        .api
        .patch(&path, json!({"oauth2": {"token_url": tokens.url(), "client_id": "shop", "audience": "a"}}))
        .await
        .expect(200);
    let entry = &node.viewer().get("/api/admin/audit?action=webhook.update").await.expect(200)["entries"][0];
    assert_eq!(entry["details"]["changed"]["oauth2"]["to"]["audience"], "a");
    let no_scope = json!({"oauth2": {"token_url": tokens.url(), "client_id": "shop", "scope": null}});
    merchant.api.patch(&path, no_scope).await.expect(200);
    assert_succeeded(&attempt_for(&node, merchant.account_id).await);
    let asked = tokens.requests().remove(0);
    assert_eq!(asked.header("Authorization"), Some("Basic c2hvcDpodXNoJTJCaHVzaCUyRiVDMyVBOQ=="));
    assert_eq!(asked.text(), "grant_type=client_credentials&audience=a");
}
