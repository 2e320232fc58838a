use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::net::unix::pipe;

use crate::outbound::{NO_EARLY_RETRY, account_for, closed_port};
use crate::support::*;

#[tokio::test]
async fn json_logs_hold_ids_and_nothing_private_even_at_debug() {
    let settings = [("PIXHOOK_LOG_FORMAT", "json"), ("PIXHOOK_LOG_LEVEL", "debug"), ("RUST_LOG", "trace")];
    let mut node = Node::with(&settings).await;
    let (merchant, (_kept, dead)) = (node.merchant().await, closed_port());
    let working = Receiver::start().await;
    let echoing = Receiver::answering(Answer::with(302, &[("Location", "/PRIVATE?k=PRIVATE")], "PRIVATE-reply")).await;
    let fields = json!({"secret": "PRIVATE-secret-0123456789", "headers": [{"key": "X-Key", "value": "PRIVATE"}]});
    for port in [working.address.port(), echoing.address.port(), dead] {
        let url = format!("http://user:PRIVATE-password@127.0.0.1:{port}/hook?token=PRIVATE-query");
        merchant.webhook_with(&url, fields.clone()).await;
    }
    let mut event = paid_event(merchant.account_id);
    event["payload"]["payer_document"] = json!("PRIVATE-payload");
    let ids = node.publish_event(event).await;
    node.publisher().post_raw("/api/internal/events", r#"{"payload": {"PRIVATE-broken"#).await.expect(400);
    node.anonymous().with_token("PRIVATE-token").get("/api/admin/accounts?key=PRIVATE").await.expect(401);
    node.db.wait_for_count("delivery_attempts", 3).await;

    node.db.execute("ALTER TABLE audit_log RENAME TO mislaid").await;
    let broken = node.admin().get("/api/admin/audit").await;
    node.stop().await;

    let logs = node.logs();
    let lines: Vec<Value> = logs.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    assert!(lines.iter().all(|line| ["timestamp", "level", "message"].iter().all(|key| line[key].is_string())));
    assert!(ids.iter().all(|id| lines.iter().any(|line| line["delivery_id"] == *id)), "{logs}");
    let request_id = broken.header("x-request-id").unwrap();
    assert!(lines.iter().any(|line| line["span"]["request_id"] == request_id), "{logs}");
    let tokens = &node.db.tokens;
    for private in ["PRIVATE", &merchant.client_secret, &tokens.admin, &tokens.publisher, MASTER_KEY] {
        assert!(!logs.contains(private), "{private} in {logs}");
    }
}

#[tokio::test]
async fn a_failing_endpoint_does_not_flood_the_log() {
    let mut node = Node::with(&[NO_EARLY_RETRY]).await;
    let receiver = Receiver::answering(Answer::Status(500)).await;
    node.publish_many(paid_event(account_for(&node, &receiver.url()).await), 300).await;
    node.db.wait_for_count("delivery_attempts", 300).await;
    node.stop().await;

    let logs = node.logs();
    assert!(logs.contains(" WARN an attempt failed delivery_id=") && logs.contains("status=500"), "{logs}");
    assert!(logs.lines().count() < 10, "{logs}");
    assert!(!logs.contains('\u{1b}'), "colour belongs on a terminal only: {logs}");
}

#[tokio::test]
async fn a_database_error_is_told_once_and_without_the_line_of_its_source() {
    let node = Node::start().await;
    node.db.execute("ALTER TABLE audit_log RENAME TO mislaid").await;
    let cause = r#"relation "audit_log" does not exist"#;

    assert_eq!(node.db.pixhook(&["audit"]).run().await.failure(), format!("error: database: {cause}\n"));
    node.admin().get("/api/admin/audit").await.expect(503);
    assert_eq!(node.process.wait_for_output("answering 503").await, format!(" cause=database: {cause}"));

    let elsewhere = node.db.server().url_of("missing");
    let message = node.db.pixhook(&["migrate"]).env("DATABASE_URL", elsewhere).run().await.failure();
    assert!(message.ends_with(": database \"missing\" does not exist\n"), "{message}");
    assert_eq!(message.matches("does not exist").count(), 1, "{message}");
}

#[tokio::test]
async fn a_log_that_nobody_reads_loses_lines_and_stops_nothing() {
    let other = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let receiver = Receiver::start().await;
    let account_id = account_for(&other, &receiver.url()).await;

    let (writer, reader) = pipe::pipe().unwrap();
    let mut serve = other.db.pixhook(&["serve", "--log-level", "debug"]);
    serve.command.stderr(writer.into_blocking_fd().unwrap());
    let mut process = serve.spawn();
    let mut lines = BufReader::new(reader).lines();
    let address = loop {
        let line = in_time("the address", lines.next_line()).await.unwrap().unwrap();
        if let Some((_, address)) = line.split_once("listening on http://") {
            break address.to_owned();
        }
    };
    let api = Api::at(&format!("http://{address}"));

    // Each malformed request is one line of the log.
    until("lines to be dropped", async || {
        for _ in 0..1_000 {
            let mut stream = TcpStream::connect(&address).await.unwrap();
            stream.write_all(b"?\r\n\r\n").await.unwrap();
            stream.read_to_end(&mut vec![]).await.unwrap();
        }
        let metrics = api.with_token(&other.db.tokens.viewer).get("/metrics").await.text;
        let dropped = metrics.lines().find_map(|line| line.strip_prefix("pixhook_log_lines_dropped_total "));
        dropped.unwrap() != "0"
    })
    .await;

    api.get("/healthz").await.expect(200);
    api.with_token(&other.db.tokens.publisher).post("/api/internal/events", paid_event(account_id)).await.expect(202);
    receiver.wait_for(1).await;
    process.end(Signal::TERM).await.success();
}

#[tokio::test]
async fn the_last_lines_and_a_fatal_error_reach_the_reader_in_order() {
    let mut node = Node::start().await;
    let taken = node.address.to_string();
    let second = node.db.pixhook(&["serve", "--listen", &taken]).env("PIXHOOK_ROL", "api").run().await.failure();
    let lines: Vec<&str> = second.lines().collect();
    assert!(lines[0].contains("WARN PIXHOOK_ROL is not a setting"), "{second}");
    assert!(lines.last().unwrap().starts_with("error: cannot listen on"), "{second}");

    node.stop().await;
    assert!(node.logs().contains("INFO stopping"), "{}", node.logs());
}
