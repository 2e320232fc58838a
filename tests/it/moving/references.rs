//! Accounts by the provider's own ids.

use super::*;

fn paid_to(reference: &str) -> Value {
    json!({"account_reference": reference, "event_type": "pix.charge.paid", "payload": {"amount": 300000}})
}

async fn set_reference(node: &Node, account_id: i64, reference: Value) -> Reply {
    node.admin().patch(&format!("/api/admin/accounts/{account_id}"), json!({"reference": reference})).await
}

#[tokio::test]
async fn a_publish_goes_to_the_account_that_has_the_reference_now() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let (first, second) = (node.merchant().await, node.merchant().await);
    first.webhook(&receiver.url()).await;
    second.webhook(&receiver.url()).await;
    let account_told = async |reference: &str| {
        let id = node.publish_event(paid_to(reference)).await.remove(0);
        receiver.wait_for_delivery(&id).await.json()["account_id"].clone()
    };

    post_event(&node, paid_to("mer_8f3a2c")).await.expect(404);
    assert_eq!(
        set_reference(&node, first.account_id, json!("mer_8f3a2c")).await.expect(200)["reference"],
        "mer_8f3a2c"
    );
    assert_eq!(account_told("mer_8f3a2c").await, first.account_id);
    set_reference(&node, second.account_id, json!("mer_8f3a2c")).await.expect(409);
    for bad in ["", "two words", "a,b"] {
        assert!(
            set_reference(&node, second.account_id, json!(bad)).await.expect(400)["errors"]["reference"].is_array()
        );
    }

    // The node still has the first account in its cache.
    set_reference(&node, first.account_id, Value::Null).await.expect(200);
    set_reference(&node, second.account_id, json!("mer_8f3a2c")).await.expect(200);
    assert_eq!(account_told("mer_8f3a2c").await, second.account_id);
    set_reference(&node, second.account_id, json!("mer_new")).await.expect(200);
    post_event(&node, paid_to("mer_8f3a2c")).await.expect(404);

    let keyed = json!({"idempotency_key": "ledger-1"});
    let batch = [
        with(paid_to("mer_new"), keyed.clone()),
        paid_to("MER_NEW"),
        with(paid_to("mer_new"), json!({"account_id": second.account_id})),
        with(paid_to("mer_new"), json!({"payload": {"account_id": first.account_id}})),
        with(paid_to("mer_new"), json!({"payload": {"account_id": second.account_id}})),
    ];
    let reply = node.publisher().post("/api/internal/events/batch", json!({"events": batch})).await.expect(200);
    let statuses: Vec<&Value> = reply["results"].as_array().unwrap().iter().map(|result| &result["status"]).collect();
    assert_eq!(statuses, [202, 404, 400, 400, 202]);
    post_event(&node, with(paid_event(second.account_id), keyed)).await.expect(200);
}

#[tokio::test]
async fn an_import_makes_the_accounts_and_a_template_reads_their_references() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    add(&node, &acme_file(r#"{"id":{{ event.id }},"merchant":{{ account_reference }}}"#, "")).await;
    let url = receiver.url();
    let file = format!(
        "account_reference,account_id,url,events,dialect,allow_insecure\n\
         mer_a,,{url}/a,paid,acme,true\nmer_b,,{url}/b,paid,acme,true\nmer_b,7,{url}/b2,paid,acme,true\n,1,,,,\n"
    );
    let import = async |file: &str| command(&node.db, "import old.csv --json").file("old.csv", file).run().await;
    assert_eq!(import(&file).await.json()["accounts"]["new"], 3);
    assert_eq!(import(&file).await.json()["webhooks"]["unchanged"], 3);
    assert_eq!(json(&node.db, "account show 7").await["webhooks"].as_array().unwrap().len(), 2);
    assert_eq!(json(&node.db, "account list mer_a").await["accounts"][0]["id"], 2_000_000_001);
    let refusal = import("account_id,account_reference\n9,mer_a\n10,mer_c\n11,mer_c\n").await.failure();
    assert!(refusal.contains("line 2: ") && refusal.contains("line 4: ") && !refusal.contains("line 3: "), "{refusal}");

    run(&node.db, "pause").await.success();
    let id = node.publish_event(json!({"account_reference": "mer_a", "event_type": "paid", "payload": {}})).await;
    assert_eq!(node.delivery(&id[0]).await["body"]["merchant"], "mer_a");
    run(&node.db, "resume").await.success();
    assert_eq!(receiver.wait_for(1).await[0].json()["merchant"], "mer_a");

    let publish = pixhook(&["publish", "--file", "events.jsonl"]).env("PIXHOOK_URL", &node.url);
    let line = r#"{"account_reference": "mer_b", "event_type": "paid", "payload": {}}"#;
    publish.env("PIXHOOK_TOKEN", &node.db.tokens.publisher).file("events.jsonl", line).run().await.success();
    assert_eq!(receiver.wait_for(3).await[2].json()["merchant"], "mer_b");
    assert_has(&run(&node.db, "export webhooks").await.success(), r#""account_reference":"mer_b""#);
}
