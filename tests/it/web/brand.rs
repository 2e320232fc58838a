//! The portal of a provider that offers only its own dialect.

use super::*;
use crate::dialects::{acme_file, acme_shop, add};

#[tokio::test]
async fn the_portal_shows_only_the_body_and_no_other_providers_name() {
    let node = Node::with(&[("PIXHOOK_DIALECTS", "acme"), ("PIXHOOK_DEFAULT_DIALECT", "acme")]).await;
    add(&node, &(acme_file(r#"{"valor":{{ payload.centavos }}}"#, "success = [200]") + "sample = '{\"centavos\": 1}'"))
        .await;
    let (merchant, receiver) = acme_shop(&node).await;
    receiver.answer(Answer::Status(500));
    let payload = json!({"centavos": 3000, "risco": "hush", "end_to_end_id": "Ehush", "medId": "m"});
    let mut event = json!({"account_id": merchant.account_id, "event_type": "paid", "payload": payload});
    event["idempotency_key"] = "key-hush".into();
    let id = node.publish_event(event.clone()).await.remove(0);
    let delivery = node.wait_for_attempts(&id, 1).await;
    (event["event_type"], event["idempotency_key"]) = ("MedCreated".into(), "other".into());
    let unoffered = node.publisher().post("/api/internal/events", event).await.expect(202);

    add_user(&node, "dev@shop.example", "admin", Some(merchant.account_id)).await;
    let tab = Tab::signed_in(&node, "/portal", "dev@shop.example").await;
    let (event, webhook) = (text(&delivery["event_id"]), text(&delivery["webhook_id"]));
    expect_page(&tab.get(&format!("/events/{event}")).await, 200, &["valor"]);
    let mut pages = vec![node.anonymous().get("/openapi.json").await];
    for path in ["/events", "/deliveries", "/webhooks", "/webhooks/new", "/guide", "/replays"] {
        pages.push(tab.get(path).await);
    }
    for path in [format!("/events/{event}"), format!("/deliveries/{id}"), format!("/webhooks/{webhook}")] {
        pages.push(tab.get(&path).await);
    }
    for (place, page) in pages.iter().enumerate() {
        page.expect(200);
        let only_in_pages = if place == 0 { "hush" } else { "2xx" };
        for trace in ["hush", "fypay", "bacen", "api pix", "api/pix", "chave", "medcreated", "medid", only_in_pages] {
            let lower = page.text.to_lowercase();
            let around = lower.find(trace).map(|at| &lower[at.saturating_sub(60)..(at + 60).min(lower.len())]);
            assert_eq!(around, None, "{trace} is in page {place}");
        }
    }
    for guess in
        ["/search?q=Ehush", "/search?q=key-hush", "/events?end_to_end_id=Ehush", "/events?idempotency_key=key-hush"]
    {
        let page = tab.get(guess).await;
        assert!(!page.text.contains(&event) && !page.text.contains(&id), "{guess}");
    }
    tab.get(&format!("/events/{}", text(&unoffered["id"]))).await.expect(404);
    tab.get("/signing-key").await.expect(404);
}
