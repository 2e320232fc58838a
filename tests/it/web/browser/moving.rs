//! Catching up from the portal, and a pattern in a webhook's form.

use super::super::{add_user, node_without_retries};
use super::*;

#[tokio::test]
async fn a_bulk_replay_leads_to_catching_up_and_a_pattern_outlives_an_edit() {
    let (node, broken) = (node_without_retries().await, Receiver::answering(Answer::Status(500)).await);
    let (old, mended) = (shop(&node, 101, "Padaria", &broken).await, Receiver::start().await);
    node.wait_for_status(&node.publish(101).await, "failed").await;
    let merchant = Merchant::of(&node, 101).await;
    let new = merchant.webhook_with(&mended.url(), json!({"events": ["pix.charge.*"]})).await;
    merchant.api.delete(&format!("/api/external/webhooks/{}", old.id)).await.expect(200);
    add_user(&node, "shop@example.com", "admin", Some(101)).await;
    let browser = Browser::start(&node, Device::Desktop).await;

    browser.sign_in(&format!("/portal/webhooks/{}/edit", new.id), "shop@example.com").await;
    browser.fill("#description", "Mended").await;
    browser.follow("Save").await;
    assert_eq!(node.db.count("webhooks WHERE description = 'Mended' AND events = '{pix.charge.*}'").await, 1);

    browser.open("/portal/replays/new?since=1h").await;
    browser.see("#counted", "1 delivery is left out because its webhook was deleted").await;
    browser.follow(&format!("Catch up: {}", mended.url())).await;
    browser.see("#counted", "1 event matches").await;
    browser.inspect().await;
    browser.follow("Send them").await;
    browser.see("h1", "Catch up").await;
    mended.wait_for(1).await;

    browser.open(&format!("/portal/webhooks/{}/catch-up?since=1h", new.id)).await;
    browser.see("#counted", "0 events match").await;
    assert!(!browser.has("#counted button").await);
}
