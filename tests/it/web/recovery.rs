//! Retraction and odd rows, as the console and the portal show them.

use super::*;

#[tokio::test]
async fn the_console_retracts_events_and_the_portal_cannot_replay_them() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    add_user(&node, "ops@example.com", "admin", None).await;
    add_user(&node, "shop@example.com", "admin", Some(merchant.account_id)).await;
    let console = Tab::signed_in(&node, "/console", "ops@example.com").await;
    let portal = Tab::signed_in(&node, "/portal", "shop@example.com").await;
    let delivered = node.publish(merchant.account_id).await;
    node.wait_for_status(&delivered, "delivered").await;
    console.post("/pause", &[]).await.expect(303);
    let pending = node.publish(merchant.account_id).await;

    let preview = "/cancellations/new?all=true&retract=true";
    expect_page(&console.get(preview).await, 200, &["Retract 2 events", "1 has already been delivered"]);
    expect_page(&console.get(preview).header("accept-language", "pt-BR").await, 200, &["Anular 2 eventos"]);
    let narrowed = console.get(&format!("{preview}&webhook_id={NO_SUCH_ID}")).await;
    expect_page(&narrowed, 422, &["selects whole events"]);

    let started = console.count_and_act("/cancellations/new", &[("all", "true"), ("retract", "true")]).await;
    node.db.wait_for_count("jobs WHERE kind IN ('cancellation', 'retraction') AND state = 'done'", 1).await;
    let progress = console.follow(&started).await;
    expect_page(&progress, 200, &["Done", "max=\"2\" value=\"2\"", "See those already delivered"]);
    let listed = console.get("/deliveries?status=delivered&retracted=true").await;
    assert!(listed.text.contains(&delivered) && !listed.text.contains(&pending));

    for id in [&delivered, &pending] {
        let replay = format!("/deliveries/{id}/replay");
        let page = portal.get(&format!("/deliveries/{id}")).await;
        expect_page(&page, 200, &["This event was retracted"]);
        assert!(!page.text.contains(&replay));
        expect_page(&portal.post(&replay, &[]).header("accept-language", "pt").await, 409, &["só um operador"]);
        expect_page(&console.get(&format!("/deliveries/{id}")).await, 200, &[&replay]);
    }
    expect_page(&portal.get("/replays/new?since=1h").await, 200, &["0 deliveries match", "1 delivery is left out"]);

    // Every match is retracted already, but one of them is on its way again.
    console.post(&format!("/deliveries/{pending}/replay"), &[("send_retracted", "true")]).await.expect(303);
    expect_page(&console.get(preview).await, 200, &["2 more are retracted already", "Cancel 1 delivery"]);
    console.count_and_act("/cancellations/new", &[("all", "true"), ("retract", "true")]).await.expect(303);
    node.wait_for_status(&pending, "failed").await;
}
