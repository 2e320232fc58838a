//! `pixhook archive find`.

use super::*;

const PAYLOAD: &str = r#"{ "amount": 300000, "rate": 1.50, "payer": "Jo\u00e3o é",  "end_to_end_id":"E1", "external_id":"order-1", "txid":"t-1" }"#;

fn ids(found: Finished) -> Vec<String> {
    found.json().as_array().unwrap().iter().map(|event| text(&event["id"])).collect()
}

#[tokio::test]
async fn an_archived_event_is_shown_as_it_was_and_found_by_each_of_its_ids() {
    let (node, folder) = (Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await, Folder::new());
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let webhook = merchant.webhook(&format!("{}?token=hunter2", receiver.url())).await;
    let account_id = merchant.account_id;

    // The other event's reply quotes this one's delivery, which must not make it a match.
    receiver.script([Answer::with(500, &[("Retry-After", "1")], "busy")]);
    let request = format!(
        r#"{{"account_id":{account_id},"event_type":"pix.charge.paid","idempotency_key":"k","payload":{PAYLOAD}}}"#
    );
    let publish = node.publisher().post_raw("/api/internal/events", request).header("content-type", "application/json");
    let receipt = publish.await.expect(202);
    let (event, delivery) = (text(&receipt["id"]), text(&receipt["deliveries"][0]["id"]));
    node.wait_for_attempts(&delivery, 1).await;
    receiver.answer(Answer::with(200, &[], &delivery));
    node.db.make_due().await;
    node.wait_for_status(&delivery, "delivered").await;
    node.wait_for_status(&node.publish(account_id).await, "delivered").await;
    let payload = json!({"medId": "t-1", "transactionId": "t-2"});
    let unsent = json!({"account_id": account_id, "event_type": "MedCreated", "payload": payload});
    let unsent = text(&node.publisher().post("/api/internal/events", unsent).await.expect(202)["id"]);
    // 1.0.0 did not fill these.
    node.db.execute("UPDATE events SET transaction_id = NULL, med_id = NULL, txid = NULL").await;
    let before = node.db.pixhook(&["event", "show", &event, "--json"]).run().await.success();
    let before_as_text = node.db.pixhook(&["event", "show", &event]).run().await.success();

    let _worker = folder.worker(&node.db).await;
    node.db.wait_for_count("events", 0).await;
    assert_eq!(node.db.count("webhook_deliveries").await + node.db.count("delivery_attempts").await, 0);
    assert_eq!(node.db.count("feed_floors").await, 1);

    let after = folder.find(&["--event", &event, "--json"]).await.success();
    assert!(after.contains(PAYLOAD) && !after.contains(&webhook.secret), "{after}");
    let expected: Value = serde_json::from_str(&before.replace("?token=***", "")).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&after).unwrap(), json!([expected]));
    let after_as_text = folder.find(&["--event", &event]).await.success();
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(words(&after_as_text), words(&before_as_text.replace("?token=***", "")));

    let published = text(&expected["inserted_at"]);
    for (flags, matches) in [
        (vec!["--delivery", &delivery], vec![&event]),
        (vec!["--delivery", &event], vec![]),
        (vec!["--end-to-end-id", "E1"], vec![&event]),
        (vec!["--end-to-end-id", "E2"], vec![]),
        (vec!["--external-id", "order-1", "--since", &published], vec![&event]),
        (vec!["--external-id", "order-1", "--until", &published], vec![]),
        (vec!["--transaction-id", "t-1"], vec![&event, &unsent]),
        (vec!["--transaction-id", "t-1", "--limit", "1"], vec![&event]),
        (vec!["--transaction-id", "t-2"], vec![&unsent]),
        (vec!["--transaction-id", "t-2", "--external-id", "order-1"], vec![]),
    ] {
        let found = ids(folder.find(&[&flags[..], &["--json"]].concat()).await);
        assert_eq!(found.iter().collect::<Vec<_>>(), matches, "{flags:?}");
    }
}

#[tokio::test]
async fn a_search_that_cannot_be_answered_says_why() {
    let folder = Folder::new();
    assert!(folder.find(&["--since", "2h"]).await.failure().contains("--external-id"));
    assert!(folder.find(&["--delivery", "7"]).await.failure().contains("--delivery"));
    assert!(folder.find(&["--external-id", "7"]).await.failure().contains("not mounted"));
    let without_url = pixhook(&["archive", "find", "--external-id", "7"]).run().await;
    assert!(without_url.failure().contains("PIXHOOK_ARCHIVE_URL"));

    std::fs::write(folder.path().join("pixhook-archive.json"), json!({"id": uuid::Uuid::nil()}).to_string()).unwrap();
    assert_eq!(folder.find(&["--external-id", "7"]).await.success(), "No archived event matches.\n");
    std::fs::create_dir(folder.path().join("day=2026-03-01")).unwrap();
    std::fs::write(folder.path().join("day=2026-03-01/cut.parquet"), "PAR1, and the rest is lost").unwrap();
    assert!(folder.find(&["--external-id", "7"]).await.failure().contains("damaged: day=2026-03-01/cut.parquet"));
}
