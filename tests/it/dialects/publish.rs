use super::*;

#[tokio::test]
async fn sends_a_sample_or_says_why_not() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let account = merchant.account_id.to_string();
    let sample = |event_type: &str| publish_command(&node, &[event_type, "--account", &account]);

    let receipt = sample("pix.charge.paid").args(["--json"]).run().await.json();
    let body = receiver.wait_for_delivery(&text(&receipt["deliveries"][0]["id"])).await.json();
    assert_eq!((&body["amount"], &body["data"]["external_id"]), (&json!(300000), &json!("order-88")));
    assert!(sample("CashIn").run().await.success().contains("No webhook"));

    for (command, cause) in [
        (sample("pix.paid"), "Choose from"),
        (sample("webhook.test"), "testing a webhook"),
        (sample("CashIn").env("PIXHOOK_TOKEN", "wrong"), "401"),
        (sample("CashIn").unset("PIXHOOK_TOKEN"), "PIXHOOK_TOKEN"),
        (sample("CashIn").env("PIXHOOK_URL", "localhost:8080"), "PIXHOOK_URL"),
        (publish_command(&node, &["CashIn", "--account", "987654"]), "account"),
    ] {
        let error = command.run().await.failure();
        assert!(error.contains(cause), "expected {cause}: {error}");
    }
}

#[tokio::test]
async fn a_file_reports_bad_lines_and_run_again_sends_nothing_twice() {
    let node = Node::start().await;
    let account = node.account().await.to_string();
    let run = async |lines: &[String], start: &str, end: &str| {
        let command = publish_command(&node, &["pix.charge.paid", "--account", &account, "--file", "paid.jsonl"]);
        command.file("paid.jsonl", format!("{start}{}{end}", lines.join(end))).run().await
    };
    let mut lines: Vec<_> = (1..=1_100).map(|n| json!({"external_id": format!("order-{n}")}).to_string()).collect();
    lines[2] = r#"{"external_id":"#.to_owned();
    lines[1_049] = r#"{"status":"lost"}"#.to_owned();

    let errors = run(&lines, "", "\n").await.failure();
    assert!(
        errors.contains("line 3: not valid JSON") && errors.contains("line 1050: payload.status must be paid"),
        "{errors}"
    );
    assert_eq!(node.db.count("events").await, 1_098);

    lines.remove(2);
    lines[1_048] = r#"{"status":"paid"}"#.to_owned();
    let printed = run(&lines, "\u{feff}", "\r\n").await.success();
    assert_eq!(printed.trim(), "Published 1 event, with 0 deliveries. 1,098 events were already published.");
    assert_eq!(node.db.count("events").await, 1_099);
}

#[tokio::test]
async fn posts_again_only_what_got_no_answer_under_the_same_keys() {
    let service = Receiver::start().await;
    let stored = json!({"status": 202, "id": uuid::Uuid::nil(), "deliveries": []});
    let results = |results: Value| Answer::with(200, &[], json!({"results": results}).to_string());
    service.script([Answer::Close, results(json!([stored, {"status": 503}])), results(json!([stored]))]);

    let command = pixhook(&["publish", "CashIn", "--account", "1", "--file", "-", "--json", "--token", "t"]);
    let command = command.env("PIXHOOK_URL", format!("http://{}", service.address)).stdin(r#"[{"n":1},{"n":2}]"#);
    assert_eq!(command.run().await.json()["published"], 2);

    let batches: Vec<_> = service.requests().iter().map(|request| request.json()["events"].take()).collect();
    assert_eq!(batches[1], batches[0]);
    assert_eq!(batches[2], json!([batches[0][1]]));
}
