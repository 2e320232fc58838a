//! The pages that show a webhook that is behind, and why a delivery is held.

use super::super::add_user;
use super::*;

#[tokio::test]
async fn a_webhook_that_is_behind_and_its_held_deliveries_say_so_in_both_languages() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let webhook = merchant.webhook_with(&receiver.url(), json!({"rate_limit": 1, "ordered": true})).await.id;
    let step = |key: usize| {
        let mut event = paid_event(merchant.account_id);
        event["ordering_key"] = json!(key.to_string());
        event
    };
    let ids = node.publish_batch(&(0..300).chain([299]).map(step).collect::<Vec<_>>()).await;
    node.db.execute("UPDATE delivery_queue SET due_at = due_at - interval '90s' WHERE held").await;
    node.db.wait_for_count("webhook_health WHERE behind_since IS NOT NULL AND timed_requests > 0", 1).await;
    add_user(&node, "operator@example.com", "admin", None).await;
    add_user(&node, "merchant@example.com", "admin", Some(merchant.account_id)).await;

    let (limited, in_line) = (&ids[299], &ids[300]);
    let desktop = Browser::start(&node, Device::Desktop).await;
    desktop.sign_in("/console", "operator@example.com").await;
    let phone = Browser::start(&node, Device::Phone).await;
    phone.sign_in("/portal", "merchant@example.com").await;
    for (browser, path, expected) in [
        (&desktop, "/console".to_owned(), "1 endpoint is behind"),
        (&desktop, "/console/webhooks?behind=true".to_owned(), "Behind"),
        (&desktop, format!("/console/webhooks/{webhook}"), "Response time"),
        (&desktop, format!("/console/deliveries/{limited}"), "rate limit"),
        (&phone, "/portal/webhooks".to_owned(), "Atrasado"),
        (&phone, format!("/portal/webhooks/{webhook}"), "Tempo de resposta"),
        (&phone, format!("/portal/deliveries/{in_line}"), limited),
    ] {
        browser.open(&path).await;
        browser.see("main", expected).await;
        browser.inspect().await;
    }
}
