use super::*;

async fn listen(arguments: &[&str]) -> (Process, String) {
    let process = pixhook(&["listen", "--port", "0"]).args(arguments).spawn();
    let url = process.wait_for_output("listening on ").await;
    (process, url)
}

#[tokio::test]
async fn verifies_all_three_dialects_and_rejects_a_changed_body() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let key = new_signing_key(&node, merchant.account_id).await;
    let owem = merchant.webhook(&receiver.url()).await;
    let standard = merchant.webhook_with(&receiver.url(), json!({"dialect": "standard"})).await;
    merchant.webhook_with(&receiver.url(), json!({"dialect": "fypay", "events": ["MedCreated"]})).await;
    let payload = json!({"medId": "São\u{9b}2J\u{202e}"});
    for event_type in ["pix.charge.paid", "MedCreated"] {
        node.publish_event(event(merchant.account_id, event_type, payload.clone())).await;
    }

    let (mut listener, url) = listen(&["--secret", &owem.secret, "--secret", &standard.secret, "--secret", &key]).await;
    for request in receiver.wait_for(3).await {
        forward(&request, &url, request.text()).await.expect(200);
        let rejected = forward(&request, &url, &request.text().replace("São", "Sao")).await;
        assert!(rejected.status == 401 && rejected.text.contains("does not match"), "{rejected:?}");
    }
    Api::at(&url).post_raw("/", b"\x1b[2J\xff".to_vec()).await.expect(401);

    let printed = listener.end(Signal::TERM).await.stdout;
    assert_eq!((printed.matches("verified").count(), printed.matches("REJECTED").count()), (3, 4), "{printed}");
    for expected in ["owem", "standard", "fypay", "MedCreated", r"São\u009b2J\u202e"] {
        assert!(printed.contains(expected), "{expected} in {printed}");
    }
    assert!(!printed.contains(['\x1b', '\u{9b}', '\u{202e}']), "{printed:?}");
}

#[tokio::test]
async fn claims_no_check_without_a_secret_and_answers_as_told() {
    let (mut listener, url) = listen(&["--status", "503", "--json"]).await;
    Api::at(&url).post_raw("/hook?token=hidden", "{}").await.expect(503);
    let taken = pixhook(&["listen", "--port", url.rsplit(':').next().unwrap()]).run().await.failure();
    assert!(taken.contains("--port"), "{taken}");

    let printed: Value = serde_json::from_str(&listener.end(Signal::TERM).await.stdout).unwrap();
    assert_eq!(
        [&printed["verified"], &printed["path"], &printed["body"]],
        [&json!(false), &json!("/hook"), &json!("{}")]
    );
}
