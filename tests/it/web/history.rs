//! The pages of events, and downloading deliveries.

use super::*;

#[tokio::test]
async fn a_merchant_finds_and_exports_only_its_own() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let (own, other) = (node.merchant().await, node.merchant().await);
    let mut published = Vec::new();
    for merchant in [&own, &other] {
        merchant.webhook(&receiver.url()).await;
        let mut event = paid_event(merchant.account_id);
        event["idempotency_key"] = json!("same-key");
        event["payload"]["txid"] = json!("same-txid");
        published.push(node.publisher().post("/api/internal/events", event).await.expect(202));
    }
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 2).await;
    let [own_event, their_event] = [0, 1].map(|index| text(&published[index]["id"]));
    add_user(&node, "shop@example.com", "viewer", Some(own.account_id)).await;
    add_user(&node, "ops@example.com", "viewer", None).await;
    let portal = Tab::signed_in(&node, "/portal", "shop@example.com").await;
    let console = Tab::signed_in(&node, "/console", "ops@example.com").await;

    for path in ["/events", "/events?event_type=pix.charge.paid", "/search?q=same-txid"] {
        let page = portal.get(path).await;
        expect_page(&page, 200, &[&own_event]);
        assert!(!page.text.contains(&their_event), "{path}");
        expect_page(&console.get(path).await, 200, &[&own_event, &their_event]);
    }
    expect_page(&console.get("/search?q=same-key").await, 200, &[&own_event, &their_event]);
    expect_page(&portal.get(&format!("/events?account_id={}", other.account_id)).await, 200, &["No event matches"]);
    expect_page(&portal.get(&format!("/search?q={their_event}")).await, 200, &["Nothing was found"]);
    portal.get(&format!("/events/{their_event}")).await.expect(404);
    expect_page(&portal.get("/events?status=failed").await, 422, &["status"]);

    let download = portal.get("/deliveries/export?status=delivered").await;
    assert_eq!(download.header("content-type"), Some("text/csv; charset=utf-8"));
    assert!(download.header("content-disposition").unwrap().starts_with("attachment; filename=\"deliveries-"));
    let events_in = |reply: Reply| csv_rows(&reply.text).iter().map(|row| row["event_id"].clone()).collect::<Vec<_>>();
    assert_eq!(events_in(download), [own_event.as_str()]);
    portal.get(&format!("/deliveries/export?account_id={}", other.account_id)).await.expect(409);
    assert_eq!(events_in(console.get("/deliveries/export").await), [own_event, their_event]);
    portal.get("/deliveries/export?status=lost").await.expect(400);
    expect_page(&console.get(&format!("/deliveries/export?merchant={}", own.account_id)).await, 400, &["merchant"]);
    Tab::open(&node, "/portal").get("/deliveries/export").await.expect(303);

    let by_merchant = format!("actor = 'shop@example.com' AND account_id = {}", own.account_id);
    assert_eq!(node.db.count(&format!("audit_log WHERE action = 'delivery.export' AND {by_merchant}")).await, 1);
}

#[tokio::test]
async fn downloads_that_nobody_reads_hold_no_connection_and_stop_only_their_account() {
    // The pages have two connections here, and all exports share one.
    let node = Node::with(&[("PIXHOOK_ROLE", "api"), ("PIXHOOK_POOL_SIZE", "4")]).await;
    let merchant = node.merchant().await;
    merchant.webhook("https://shop.example/never-sent").await;
    let mut event = paid_event(merchant.account_id);
    event["payload"]["note"] = json!("x".repeat(250_000));
    for _ in 0..4 {
        node.publish_many(event.clone(), 25).await;
    }
    add_user(&node, "shop@example.com", "admin", Some(merchant.account_id)).await;
    add_user(&node, "neighbour@example.com", "admin", Some(node.account().await)).await;
    let portal = Tab::signed_in(&node, "/portal", "shop@example.com").await;
    let neighbour = Tab::signed_in(&node, "/portal", "neighbour@example.com").await;

    let url = format!("{}/portal/deliveries/export", node.url);
    let start = async || http_client().get(&url).header("cookie", &portal.cookie).send().await.unwrap();
    let (kept, abandoned) = (start().await, start().await);
    expect_page(&portal.get("/deliveries/export").await, 429, &["being downloaded already"]);
    neighbour.get("/deliveries/export").await.expect(200);
    portal.get("/deliveries").await.expect(200);
    let in_use = "pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pixhook people%' AND state <> 'idle'";
    node.db.wait_for_count(in_use, 0).await;

    drop(abandoned);
    let another = async || Some(start().await).filter(|reply| reply.status() == 200);
    let broken = eventually("the abandoned download's place", another).await;
    assert_eq!(csv_rows(&kept.text().await.unwrap()).len(), 100);

    node.db.execute("ALTER TABLE delivery_attempts RENAME TO out_of_reach").await;
    assert!(broken.text().await.is_err(), "a part of the file must not pass for the whole");
}
