//! A merchant sees of an event only what a dialect that is offered to it would send.

use super::*;

const AMOUNT_ONLY: &str = r#"{"valor":{{ payload.centavos }},"pedido":{{ payload.external_id }}}"#;
const PAYLOAD: &str =
    r#"{"centavos":3000,"risco":"hush","end_to_end_id":"Ehush","external_id":"order-1","txid":"300"}"#;

#[tokio::test]
async fn the_feed_and_the_searches_show_no_more_than_the_body() {
    let node = Node::start().await;
    add(&node, &acme_file(AMOUNT_ONLY, "")).await;
    let (merchant, receiver) = acme_shop(&node).await;
    let id = publish_paid(&node, &merchant, PAYLOAD).await;
    let sent = receiver.wait_for(1).await[0].json();
    node.wait_for_status(&id, "delivered").await;

    let without_webhook = node.merchant().await;
    node.publish_event(event(without_webhook.account_id, "paid", serde_json::from_str(PAYLOAD).unwrap())).await;
    for reader in [&merchant, &without_webhook] {
        let event = feed_of(reader, 1).await.remove(0);
        assert_eq!((&event["body"], &event["dialect"]), (&sent, &json!("acme")));
    }

    let ask = async |path: &str| merchant.api.get(&format!("/api/external/{path}")).await;
    for path in ["deliveries", &format!("deliveries/{id}"), "deliveries?external_id=order-1"] {
        let reply = ask(path).await;
        assert!(reply.text.contains(&id) && reply.text.contains("order-1") && !reply.text.contains("hush"), "{path}");
    }
    assert_eq!(feed_of(&merchant, 1).await[0]["delivery_ids"], json!([id]));
    for guess in ["deliveries?end_to_end_id=Ehush", "deliveries?transaction_id=300"] {
        assert_eq!(ask(guess).await.expect(200)["deliveries"], json!([]));
    }
    let guess = json!({"end_to_end_id": "Ehush", "status": "delivered", "dry_run": true});
    assert_eq!(merchant.api.post("/api/external/replays", guess.clone()).await.json["matched"], 0);
    assert_eq!(node.admin().post("/api/admin/replays", guess).await.json["matched"], 1);
    let replayed = merchant.api.post(&format!("/api/external/deliveries/{id}/replay"), json!({})).await;
    assert!(replayed.status == 202 && !replayed.text.contains("hush"), "{}", replayed.text);
}

#[tokio::test]
async fn a_files_type_is_offered_to_standard_webhooks_only_once_it_is_named() {
    let node = Node::start().await;
    add(&node, &acme_file(AMOUNT_ONLY, "")).await;
    let merchant = node.merchant().await;
    let standard = json!({"url": "https://shop.example/", "dialect": "standard", "events": ["paid"]});
    merchant.api.post("/api/external/webhooks", standard.clone()).await.expect(400);

    // One who only edits the type has not chosen to show its payload.
    let said = node.db.pixhook(&["event-type", "add", "paid", "--description", "Pago"]).run().await.success();
    assert!(said.contains("Updated") && said.contains("still not offered"), "{said}");
    let sample = json!({"name": "paid", "sample": {"centavos": 1}});
    node.admin().post("/api/admin/event-types", sample.clone()).await.expect(200);
    assert_eq!(super::sample_of(&node, "paid").await, sample["sample"]);
    assert!(node.db.pixhook(&["event-type", "add", "paid"]).run().await.success().contains("still not offered"));
    merchant.api.post("/api/external/webhooks", standard.clone()).await.expect(400);

    let offer = node.db.pixhook(&["event-type", "add", "paid", "--offer-whole-payload"]);
    assert!(offer.run().await.success().contains("its whole payload"));
    node.admin()
        .post("/api/admin/event-types", json!({"name": "paid", "offer_whole_payload": false}))
        .await
        .expect(400);
    let webhook = merchant.api.post("/api/external/webhooks", standard).await.expect(201);
    let said = add(&node, &acme_file(AMOUNT_ONLY, "[events.'pix.charge.paid']\nbody = '[]'")).await;
    assert!(said.contains("standard sends the whole payload of pix.charge.paid, paid"), "{said}");
    assert!(said.contains("owem sends the whole payload of pix.charge.paid"), "{said}");

    // As after an upgrade, a webhook has a type that is no longer offered. It can still be edited.
    node.db.execute("UPDATE event_types SET is_standard = false; UPDATE cluster SET registry_revision = 1").await;
    let more = json!({"events": ["paid", "pix.charge.paid"]});
    merchant.api.patch(&format!("/api/external/webhooks/{}", text(&webhook["id"])), more).await.expect(200);
}

#[tokio::test]
async fn a_brand_with_one_dialect_feeds_only_that() {
    let node = Node::with(&[("PIXHOOK_DIALECTS", "acme"), ("PIXHOOK_DEFAULT_DIALECT", "acme")]).await;
    let merchant = node.merchant().await;
    let old = json!({"url": "https://shop.example/", "dialect": "owem", "events": ["pix.payout.failed"]});
    node.admin().post(&format!("/api/admin/accounts/{}/webhooks", merchant.account_id), old).await.expect(201);
    let source = acme_file("[]", "[events.'pix.charge.paid']\nbody = '[{{ payload.amount }}]'");
    let said = node.admin().post("/api/admin/dialects", json!({"source": source})).await.text;
    assert!(said.contains("owem sends the whole payload of pix.charge.paid to any merchant who has"), "{said}");
    node.anonymous().get("/api/pix/v2/webhook").await.expect(404);
    node.publish_event(event(merchant.account_id, "MedCreated", json!({"medId": "hush"}))).await;
    node.publish_event(event(merchant.account_id, "pix.charge.paid", json!({"amount": 5, "risco": "hush"}))).await;
    let feed = feed_of(&merchant, 1).await;
    assert_eq!((feed.len(), &feed[0]["body"]), (1, &json!([5])));

    // A page whose events are all left out does not pass for the end of the feed.
    let first = merchant.api.get("/api/external/events?limit=1").await.expect(200);
    assert!(first["events"] == json!([]) && first["lag_seconds"].as_f64().unwrap() > 0.0, "{first}");
}
