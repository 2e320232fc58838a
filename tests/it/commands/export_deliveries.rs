//! `pixhook export deliveries`.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::{assert_has, command, json, run};
use crate::support::*;

fn json_lines(file: &str) -> Vec<Value> {
    file.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A node that sends nothing, and this many deliveries with a note of this length.
async fn pending(count: usize, note_bytes: usize) -> (Node, Vec<String>) {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let merchant = node.merchant().await;
    merchant.webhook("https://shop.example/never-sent").await;
    let mut event = paid_event(merchant.account_id);
    event["payload"]["note"] = json!("=".repeat(note_bytes));
    let mut ids = Vec::new();
    for batch in vec![event; count].chunks((4_000_000 / note_bytes).min(1_000)) {
        ids.extend(node.publish_batch(batch).await);
    }
    ids.sort();
    (node, ids)
}

#[tokio::test]
async fn both_formats_have_every_attempt_and_no_query_and_no_cell_is_a_formula() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let reply = "=1+1;\"São\"\r\nCannot POST /hook?token=in-the-query";
    receiver.script([Answer::with(503, &[("X-Echo", "in-the-query")], reply)]);
    let webhook = merchant.webhook(&format!("{}?token=in-the-query", receiver.url())).await;
    let long_id = "12345678901234567890123456789012";
    let request = format!(
        "{{\"account_id\": {}, \"event_type\": \"pix.charge.paid\", \"payload\":
          {{\"external_id\": \"{long_id}\", \"end_to_end_id\": \"@SUM(A1)\", \"payer\": {{\n\"fee\": 10.50}}}}}}",
        merchant.account_id
    );
    let tried =
        text(&node.publisher().post_raw("/api/internal/events", request).await.expect(202)["deliveries"][0]["id"]);
    node.wait_for_attempts(&tried, 1).await;
    node.db.make_due().await;
    node.wait_for_status(&tried, "delivered").await;
    json(&node.db, &format!("webhook pause {}", webhook.id)).await;
    let untried = node.publish(merchant.account_id).await;
    let sent = receiver.requests().remove(1);

    let exported = run(&node.db, "export deliveries --format csv").await;
    assert_has(&exported.stderr, "Exported 2 deliveries.");
    let csv = exported.success();
    assert!(csv.starts_with("\u{feff}delivery_id;event_id;") && csv.ends_with("\r\n"), "{csv}");
    let rows = csv_rows(&csv);
    let column = |name: &str| rows.iter().map(|row| row[name].as_str()).collect::<Vec<_>>();
    assert_eq!(column("delivery_id"), [&tried, &tried, &untried]);
    assert_eq!(column("attempt"), ["1", "2", ""]);
    assert_eq!(column("response_status"), ["503", "200", ""]);
    assert_eq!(column("url"), [receiver.url().as_str(); 3]);
    assert_eq!(column("remote_address"), ["127.0.0.1", "127.0.0.1", ""]);
    assert_eq!(rows[0]["response_excerpt"], "'=1+1;\"São\"\r\nCannot POST /hook?***");
    assert_eq!(rows[0]["external_id"], format!("'{long_id}"));
    assert_eq!(rows[0]["end_to_end_id"], "'@SUM(A1)");
    assert_eq!(rows[1]["body"], sent.text());
    assert_has(&rows[1]["request_headers"], sent.header("X-Owem-Signature").unwrap());

    let jsonl = run(&node.db, "export deliveries --format jsonl").await.success();
    let lines = json_lines(&jsonl);
    assert_eq!(lines.iter().map(|line| text(&line["id"])).collect::<Vec<_>>(), [tried.as_str(), &untried]);
    assert_eq!((&lines[0]["body"], &lines[0]["exact_body"]), (&sent.json(), &json!(sent.text())));
    assert_eq!(lines[0]["attempts"][0]["response_headers"]["x-echo"], "***");
    assert_eq!(lines[0]["external_id"], long_id);
    assert!(!(csv + &jsonl).contains("in-the-query"));

    assert_eq!(csv_rows(&run(&node.db, "export deliveries --status pending").await.success()).len(), 1);
    assert_eq!(run(&node.db, "export deliveries --format jsonl --status expired").await.success(), "");
    assert_has(&run(&node.db, "export deliveries --since never").await.failure(), "--since");
    let audited = json(&node.db, "audit --action delivery.export").await;
    assert_eq!(audited["entries"].as_array().unwrap().len(), 4);
    assert_eq!(audited["entries"][0]["details"], json!({"filter": {"status": "expired"}, "format": "jsonl"}));
}

#[tokio::test]
async fn a_long_export_has_each_delivery_once_and_in_order() {
    let (node, ids) = pending(5_500, 10).await;
    let lines = json_lines(&run(&node.db, "export deliveries --format jsonl").await.success());
    assert!(lines.iter().map(|line| text(&line["id"])).eq(ids));
}

#[tokio::test]
async fn large_bodies_span_cells_and_an_export_that_is_cut_says_whether_it_failed() {
    let (node, ids) = pending(80, 260_000).await;
    let rows = csv_rows(&run(&node.db, "export deliveries").await.success());
    assert_eq!(rows.len(), ids.len());
    assert!(rows[0].values().all(|cell| cell.len() <= 32_767 && !cell.starts_with('=')));
    let rest = (2..=9).map(|number| rows[0][&format!("body_{number}")].strip_prefix('\'').unwrap());
    let body: String = [rows[0]["body"].as_str()].into_iter().chain(rest).collect();
    assert_eq!(serde_json::from_str::<Value>(&body).unwrap(), node.delivery(&ids[0]).await["body"]);

    // Each of these exports stops at a full pipe after its first line, having read only its first few batches.
    let start = async || {
        let mut program = command(&node.db, "export deliveries --format jsonl");
        let mut child = program.command.spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        in_time("the first line", stdout.read_line(&mut String::new())).await.unwrap();
        (child, stdout, program)
    };
    let (child, stdout, _directory) = start().await;
    drop(stdout);
    let ended = in_time("the export to end", child.wait_with_output()).await.unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty(), "{ended:?}");

    let (child, mut stdout, _directory) = start().await;
    node.db.execute("ALTER TABLE delivery_attempts RENAME TO out_of_reach").await;
    in_time("the rest of the file", stdout.read_to_end(&mut Vec::new())).await.unwrap();
    let ended = in_time("the export to end", child.wait_with_output()).await.unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&ended.stderr), "the export is incomplete");
}
