//! A row that a lost commit left behind, or that is damaged, spoils no list.

use serde_json::json;

use super::*;

#[tokio::test]
async fn a_delivery_is_listed_although_its_webhook_or_event_is_lost() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let (lost, kept) = (merchant.webhook(NOWHERE).await, merchant.webhook(NOWHERE).await);
    seed(&node.db, &lost, 0..1, "failed", "'attempts_exhausted'").await;
    seed(&node.db, &kept, 1..3, "failed", "'attempts_exhausted'").await;
    let lose =
        format!("DELETE FROM webhooks WHERE id = '{}'; DELETE FROM events WHERE external_id = 'order-1'", lost.id);
    node.db.execute(&lose).await;

    for (api, path) in [(node.admin(), "admin/deliveries"), (merchant.api.clone(), "external/deliveries?status=failed")]
    {
        let page = api.get(&format!("/api/{path}")).await.expect(200);
        assert_eq!(each(&page["deliveries"], "url"), [NOWHERE, NOWHERE, ""]);
    }
    // An account's whole history is found through its webhooks, so only the lost one's id leads to that delivery.
    for (query, urls) in [(String::new(), &[NOWHERE, NOWHERE][..]), (format!("webhook_id={}", lost.id), &[""])] {
        let page = merchant.api.get(&format!("/api/external/deliveries?{query}")).await.expect(200);
        assert_eq!(each(&page["deliveries"], "url"), urls);
    }
    for (n, has_body, replay_status) in [(0, false, 409), (1, false, 404), (2, true, 202)] {
        assert_eq!(node.delivery(&seeded_id(n)).await["body"].is_object(), has_body);
        let replay = format!("/api/admin/deliveries/{}/replay", seeded_id(n));
        node.admin().post(&replay, json!({})).await.expect(replay_status);
    }
}

#[tokio::test]
async fn a_webhook_whose_secrets_are_damaged_is_listed_and_can_be_deleted() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let (damaged, _sound) = (merchant.webhook(NOWHERE).await, merchant.webhook(NOWHERE).await);
    node.db.execute(&format!("UPDATE webhooks SET secrets = secrets || 'x' WHERE id = '{}'", damaged.id)).await;

    let listed = &merchant.api.get("/api/external/webhooks").await.expect(200)["webhooks"];
    assert_eq!(
        json!([listed[0]["unreadable"], listed[0]["url"], listed[1]["unreadable"]]),
        json!([true, NOWHERE, false])
    );
    merchant.api.delete(&format!("/api/external/webhooks/{}", damaged.id)).await.expect(200);
}
