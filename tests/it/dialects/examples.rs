//! The receivers in `examples/`, each in its own language's runtime.

use base64::prelude::*;

use super::*;

/// 24 bytes in base64, so that it is a secret in every dialect.
const SECRET: &str = "whsec_YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4";

fn example(runtime: &str, arguments: &[&str], file: &str) -> Program {
    let path = format!("{}/examples/{file}", env!("CARGO_MANIFEST_DIR"));
    let program = Program::new(runtime).args(arguments).args([path]);
    let inbox = program.directory().to_owned();
    program.env("WEBHOOK_SECRET", SECRET).env("PORT", "0").env("INBOX", inbox)
}

/// Has the real service deliver twice, then tries a tampered copy. Returns the receiver, its URL and the real request.
async fn exercise(example: Program, dialect: &str, event_type: &str) -> (Process, String, Received) {
    let process = example.spawn();
    let port = process.wait_for_output("http://127.0.0.1:").await;
    let url = format!("http://127.0.0.1:{}", port.split(')').next().unwrap());

    let node = Node::start().await;
    let (merchant, witness) = (node.merchant().await, Receiver::start().await);
    let path = format!("/api/admin/accounts/{}/signing-key", merchant.account_id);
    node.admin().post(&path, json!({"key": SECRET})).await.expect(201);
    let fields = json!({"dialect": dialect, "events": [event_type], "secret": (dialect != "fypay").then_some(SECRET)});
    let webhook = merchant.webhook_with(&url, fields).await;

    // A receiver that parsed this and wrote it again would compute another signature.
    let payload = r#"{"medId":"m-1","amount":10.50,"city":"S\u00e3o Jos\u00e9/São José"}"#;
    let event = format!(r#"{{"account_id":{},"event_type":"{event_type}","payload":{payload}}}"#, merchant.account_id);
    let id = text(&node.publisher().post_raw("/api/internal/events", event).await.expect(202)["deliveries"][0]["id"]);
    assert_eq!(node.wait_for_attempts(&id, 1).await["status"], "delivered");
    process.wait_for_output(&format!("processed {event_type}")).await;

    replay(&node, &id).await;
    assert_eq!(node.wait_for_attempts(&id, 2).await["status"], "delivered");
    process.wait_for_output("duplicate ").await;

    merchant
        .api
        .patch(&format!("/api/external/webhooks/{}", webhook.id), json!({"url": witness.url()}))
        .await
        .expect(200);
    replay(&node, &id).await;
    let request = witness.wait_for(1).await.remove(0);
    forward(&request, &url, request.text()).await.expect(200);
    forward(&request, &url, &request.text().replace("10.50", "99.50")).await.expect(401);
    Api::at(&url).post_raw("/hook", request.text()).await.expect(401);
    assert_eq!(process.output().matches("processed ").count(), 1);
    (process, url, request)
}

/// Two timestamps, and the status that a request rightly signed with each must get.
fn fresh_and_stale() -> [(String, u16); 2] {
    [(0, 200), (600, 401)].map(|(age, status)| ((chrono::Utc::now().timestamp() - age).to_string(), status))
}

#[tokio::test]
async fn node_receives_owem() {
    let (_process, url, request) = exercise(example("node", &[], "owem_receiver.mjs"), "owem", "pix.charge.paid").await;
    for (timestamp, status) in fresh_and_stale() {
        let digest = hex::encode(hmac_sha256(SECRET, &format!("{timestamp}.{}", request.text())));
        let call = Api::at(&url).post_raw("/hook", request.text()).header("x-owem-event-id", request.delivery_id());
        call.header("x-owem-timestamp", timestamp)
            .header("x-owem-signature", format!("sha256={digest}"))
            .await
            .expect(status);
    }
}

#[tokio::test]
async fn python_receives_standard_through_the_official_library() {
    let (_process, url, request) =
        exercise(example("python3", &[], "standard_receiver.py"), "standard", "pix.charge.paid").await;
    let (id, key) = (request.delivery_id(), BASE64_STANDARD.decode(&SECRET["whsec_".len()..]).unwrap());
    for (timestamp, status) in fresh_and_stale() {
        let digest = BASE64_STANDARD.encode(hmac_sha256(&key, &format!("{id}.{timestamp}.{}", request.text())));
        let call = Api::at(&url).post_raw("/hook", request.text()).header("webhook-id", id);
        call.header("webhook-timestamp", timestamp)
            .header("webhook-signature", format!("v1,{digest}"))
            .await
            .expect(status);
    }
}

#[tokio::test]
async fn php_receives_fypay() {
    let (process, _, request) =
        exercise(example("php", &["-S", "127.0.0.1:0"], "fypay_receiver.php"), "fypay", "MedCreated").await;
    let inbox = std::fs::read_dir(process.directory()).unwrap();
    let stored: Vec<_> = inbox.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    assert_eq!(stored, [request.body]);
}
