//! The history, the export and the archive give the bytes that were sent.

use super::*;
use crate::archive::Folder;

const BODY: &str = "{% set name = payload.name | upper %}\n{\"name\": {{ name }}} ";
const SENT: &str = "\n{\"name\": \"MARIA DA SILVA\"} ";
const QUERY: &str = "[query]\nwho = '{{ payload.name }}'";

async fn export(node: &Node, format: &str) -> String {
    node.db.pixhook(&["export", "deliveries", "--format", format]).run().await.success()
}

#[tokio::test]
async fn a_body_outlives_its_template_and_goes_with_an_erasure() {
    let node = Node::start().await;
    add(&node, &acme_file(BODY, QUERY)).await;
    let (merchant, receiver) = acme_shop(&node).await;
    receiver.script([Answer::Status(500)]);
    let id = publish_paid(&node, &merchant, r#"{"name":"Maria da Silva"}"#).await;
    node.wait_for_attempts(&id, 1).await;

    // This stands for an engine that now writes other bytes from the same version.
    node.db.execute("UPDATE dialect_versions SET source = replace(source, 'upper', 'lower')").await;
    add(&node, &acme_file("[]", QUERY)).await;
    node.db.make_due().await;
    assert!(receiver.wait_for(2).await.iter().all(|request| request.text() == SENT));
    let delivery = node.wait_for_status(&id, "delivered").await;
    let called = format!("{}?who=***", receiver.url());
    assert_eq!((&delivery["exact_body"], &delivery["attempts"][1]["url"]), (&json!(SENT), &json!(called)));
    assert_eq!(node.db.count("delivery_attempts WHERE body IS NOT NULL").await, 1);
    let line: Value = serde_json::from_str(&export(&node, "jsonl").await).unwrap();
    assert_eq!((&line["exact_body"], &line["attempts"][0]["url"]), (&json!(SENT), &json!(called)));

    erase(&node, json!({"containing": "Maria da Silva"})).await;
    assert!(!holds(&dump_of(&node.db).await, "MARIA"));
}

#[tokio::test]
async fn the_archive_gives_every_dialects_body_and_url() {
    let node = Node::start().await;
    add(&node, &acme_file(BODY, QUERY)).await;
    let (merchant, receiver) = acme_shop(&node).await;
    let from_file = publish_paid(&node, &merchant, r#"{"name":"Maria da Silva"}"#).await;
    receiver.wait_for(1).await;
    merchant.webhook_with(&receiver.url(), json!({"dialect": "bacen", "events": ["bacen.rec"]})).await;
    let payload = sample_of(&node, "bacen.rec").await;
    let built_in = node.publish_event(event(merchant.account_id, "bacen.rec", payload)).await.remove(0);
    node.wait_for_status(&built_in, "delivered").await;
    assert_eq!(node.db.count("delivery_attempts WHERE body IS NOT NULL").await, 1);

    let folder = Folder::new();
    let _worker = folder.worker(&node.db).await;
    node.db.wait_for_count("events", 0).await;
    let find = async |id| folder.find(&["--delivery", id, "--json"]).await.json()[0]["deliveries"][0].clone();
    let archived = find(&from_file).await;
    let called = format!("{}?who=***", receiver.url());
    assert_eq!((&archived["exact_body"], &archived["attempts"][0]["url"]), (&json!(SENT), &json!(called)));
    let archived = find(&built_in).await;
    assert_eq!(archived["body"], receiver.requests()[1].json());
    assert_eq!(archived["attempts"][0]["url"], format!("{}/rec", receiver.url()));

    erase(&node, json!({"containing": "Maria da Silva"})).await;
    let erased = find(&from_file).await;
    assert!(erased["body"].is_null() && !erased.to_string().contains("MARIA"), "{erased}");
}

#[tokio::test]
async fn the_csv_holds_the_largest_body_whole() {
    let node = Node::start().await;
    add(&node, &acme_file("[{% for _ in payload.times %}{{ payload.text }},{% endfor %}0]", "")).await;
    let (merchant, receiver) = acme_shop(&node).await;
    let id = publish_paid(&node, &merchant, &json!({"times": [1, 2, 3, 4, 5], "text": "€".repeat(69_900)}).to_string())
        .await;
    node.wait_for_status(&id, "delivered").await;

    let file = export(&node, "csv").await;
    let mut reader = csv::ReaderBuilder::new().delimiter(b';').from_reader(file.as_bytes());
    let (names, row) = (reader.headers().unwrap().clone(), reader.records().next().unwrap().unwrap());
    let body: String =
        names.iter().zip(&row).filter(|(name, _)| name.starts_with("body")).map(|(_, cell)| cell).collect();
    assert!(body.len() > 1_048_000 && body == receiver.requests()[0].text());
}
