//! The files in `examples/dialects/`, as their receivers verify them.

use super::*;

const SECRET: &str = "whsec_chave-de-teste";

fn path_of(style: &str) -> String {
    format!("{}/examples/dialects/{style}-style.toml", env!("CARGO_MANIFEST_DIR"))
}

/// Has a real node send one event in this style.
async fn sent_in(style: &str, event_type: &str) -> Received {
    let node = Node::start().await;
    node.db.pixhook(&["dialect", "add", &path_of(style)]).run().await.success();
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let fields = json!({"dialect": format!("{style}-style"), "events": [event_type], "secret": SECRET});
    merchant.webhook_with(&receiver.url(), fields).await;
    let payload = r#"{"id":"Ab88","value":10.50,"city":"S\u00e3o José"}"#;
    let event = format!(r#"{{"account_id":{},"event_type":"{event_type}","payload":{payload}}}"#, merchant.account_id);
    let receipt = node.publisher().post_raw("/api/internal/events", event).await.expect(202);
    let delivery = node.wait_for_status(&text(&receipt["deliveries"][0]["id"]), "delivered").await;
    assert!(!delivery.to_string().contains(SECRET) && !node.logs().contains(SECRET));
    receiver.requests().remove(0)
}

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn the_makers_own_libraries_accept_the_first_three() {
    let modules = std::env::var("NODE_MODULES").expect("NODE_MODULES is set by .ci/env");
    for (style, event_type) in
        [("stripe", "charge.refunded"), ("github", "invoice.paid"), ("mercado-pago", "payment.updated")]
    {
        let request = sent_in(style, event_type).await;
        let headers: Value = request.headers.iter().map(|(name, value)| (name.to_lowercase(), json!(value))).collect();
        for (secret, verdict) in [(SECRET, "accepted"), ("another", "refused")] {
            let given = json!({"secret": secret, "path": request.path, "headers": headers, "body": request.text()});
            let verifier = Program::new("node").file("verify.cjs", include_str!("verifiers.cjs"));
            let verifier = verifier.env("NODE_PATH", &modules).args(["verify.cjs", style]).stdin(given.to_string());
            assert_eq!(verifier.run().await.success().trim(), verdict, "{style}: {request:?}");
        }
    }
}

#[tokio::test]
async fn transfeera_signs_milliseconds_and_asaas_sends_its_token() {
    let request = sent_in("transfeera", "transfer.updated").await;
    let (time, digest) = request.header("Transfeera-Signature").unwrap()["t=".len()..].split_once(",v1=").unwrap();
    assert_eq!((time.len(), digest), (13, &*hex::encode(hmac_sha256(SECRET, &format!("{time}.{}", request.text())))));

    let request = sent_in("asaas", "PAYMENT_RECEIVED").await;
    assert_eq!(request.header("asaas-access-token"), Some(SECRET));
    let created = chrono::NaiveDateTime::parse_from_str(&text(&request.json()["dateCreated"]), "%Y-%m-%d %H:%M:%S");
    assert_eq!((chrono::Utc::now() - created.unwrap().and_utc()).num_hours(), 3);
}

#[tokio::test]
async fn listen_verifies_as_far_as_a_receiver_can() {
    for (style, event_type, status_if_changed, said) in [
        ("stripe", "charge.refunded", 401, "verified"),
        ("transfeera", "transfer.updated", 401, "verified"),
        ("mercado-pago", "payment.updated", 200, "not checked"),
    ] {
        let request = sent_in(style, event_type).await;
        let mut listener =
            pixhook(&["listen", "--port", "0", "--secret", SECRET, "--dialect", &path_of(style)]).spawn();
        let url = listener.wait_for_output("listening on ").await;
        forward(&request, &url, request.text()).await.expect(200);
        forward(&request, &url, &request.text().replace("88", "99")).await.expect(status_if_changed);
        let printed = listener.end(Signal::TERM).await.stdout;
        assert!(printed.contains(said), "{printed}");
    }
}
