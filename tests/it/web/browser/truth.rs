//! A page claims only what is so.

use super::super::node_without_retries;
use super::*;

async fn until_gone(browser: &Browser, words: &str) {
    let is_gone = async || !text(&browser.ask("document.querySelector('main').innerText").await).contains(words);
    until(&format!("{words:?} to go"), is_gone).await;
}

/// Counts the rows of the list that a figure opens, over all its pages.
async fn rows_behind(browser: &Browser, figure: &str) -> u64 {
    browser.open("/console?window=day").await;
    browser.leave(async { drop(browser.ask(&format!("document.querySelector('{figure}').click()")).await) }).await;
    let mut rows = 0;
    loop {
        rows += browser.ask("document.querySelectorAll('tbody tr').length").await.as_u64().unwrap();
        if !browser.has("[rel=next]").await {
            return rows;
        }
        browser.follow("Next page").await;
    }
}

#[tokio::test]
async fn each_figure_of_the_overview_equals_the_list_that_it_opens() {
    let (node, receiver) = (node_without_retries().await, Receiver::answering(Answer::Status(500)).await);
    shop(&node, 101, "Padaria", &receiver).await;
    let (mended, too_old) = (node.publish(101).await, node.publish(101).await);
    node.db.wait_for_count("webhook_deliveries WHERE status = 'failed'", 2).await;
    let old_id = id_at("now() - interval '25 hours'");
    node.db.execute(&format!("UPDATE webhook_deliveries SET id = {old_id}, inserted_at = now() - interval '25 hours' WHERE id = '{too_old}'")).await;
    receiver.answer(Answer::Status(200));
    node.admin().post(&format!("/api/admin/deliveries/{mended}/replay"), json!({})).await.expect(202);
    node.wait_for_status(&mended, "delivered").await;
    pause_sending(&node).await;
    node.publish_many(paid_event(101), 60).await;
    node.admin().post("/api/admin/cancellations", json!({"all": true})).await.expect(200);

    let browser = Browser::as_operator(&node, Device::Desktop).await;
    for (figure, shown, listed) in
        [("#undelivered", "60", 60), ("#delivered", "1", 1), ("#accepted", "62 events accepted", 62)]
    {
        browser.open("/console?window=day").await;
        assert_eq!((browser.text(figure).await.as_str(), rows_behind(&browser, figure).await), (shown, listed));
    }
}

#[tokio::test]
async fn an_open_overview_follows_everything_while_it_has_the_focus_and_says_when_it_cannot() {
    let (mut node, receiver) = (Node::start().await, Receiver::answering(Answer::Status(410)).await);
    let merchant = node.merchant().await;
    let webhook = merchant.webhook_with(&receiver.url(), json!({"dialect": "standard"})).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    browser.see("main", "All is well").await;
    browser.ask("(window.focused = document.querySelector('#accepted')).focus()").await;

    pause_sending(&node).await;
    browser.see("main", "All sending is paused").await;
    assert!(!browser.text("main").await.contains("All is well") && !browser.has("[action='/console/pause']").await);
    node.db.pixhook(&["resume"]).run().await.success();
    node.publish(merchant.account_id).await;
    browser.see("main", "1 endpoint is paused after failing").await;
    let page = browser.text("main").await;
    assert!(!page.contains("All is well") && !page.contains("All sending is paused"), "{page}");
    assert_eq!(
        browser.ask("[document.activeElement === window.focused, window.focused.innerText]").await,
        json!([true, "1 event accepted"])
    );

    node.admin()
        .delete(&format!("/api/admin/accounts/{}/webhooks/{}", merchant.account_id, webhook.id))
        .await
        .expect(200);
    browser.see("main", "All is well").await;
    let (reserved, address) = (tokio::net::TcpSocket::new_v4().unwrap(), node.address);
    node.stop().await;
    // This keeps other tests from taking the port while the node is down.
    reserved.set_reuseaddr(true).unwrap();
    reserved.bind(address).unwrap();
    browser.see("main", "This page cannot refresh").await;
    assert!(!browser.text("main").await.contains("All is well"));
    browser.inspect().await;
    let _again = node.db.node(&[("PIXHOOK_LISTEN", &address.to_string())]).await;
    until_gone(&browser, "This page cannot refresh").await;
    browser.see("main", "All is well").await;
}

#[tokio::test]
async fn an_open_webhooks_page_agrees_with_its_deliveries_and_knows_an_untried_url() {
    let (node, receiver) = (node_without_retries().await, Receiver::start().await);
    let webhook = shop(&node, 101, "Padaria", &receiver).await;
    node.publish(101).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    browser.open(&format!("/console/webhooks/{}", webhook.id)).await;
    browser.see("h1", "Healthy").await;

    receiver.answer(Answer::Status(500));
    node.publish(101).await;
    browser.see("h1", "Failing").await;
    browser.see("tbody tr", "HTTP 500").await;

    // This attempt ends after the change, and still belongs to the earlier URL.
    receiver.answer(Answer::Hold);
    node.publish(101).await;
    receiver.wait_for(3).await;
    change_webhook(&node, 101, &webhook, json!({"url": format!("{}/v2", receiver.url())})).await;
    receiver.release(500);
    // Results are stored in the order of their attempts, so another webhook's later one shows that this one has been.
    node.db.wait_for_count("delivery_attempts WHERE error_kind IS NOT NULL", 2).await;
    let healthy = Receiver::start().await;
    shop(&node, 102, "Mercado", &healthy).await;
    node.publish(102).await;
    node.db.wait_for_count("webhook_health WHERE last_success_at IS NOT NULL", 2).await;
    let overview = node.viewer().get("/api/admin/overview").await.expect(200);
    assert_eq!((&overview["backlog"]["failing_webhooks"], &overview["failing"]), (&json!(0), &json!([])));
    browser.see("h1", "Not tried yet").await;
    browser.see("main", "The results below are those of the earlier URL").await;
    assert!(!browser.text("main").await.contains("Failing since"));

    receiver.answer(Answer::Status(200));
    node.publish(101).await;
    browser.see("h1", "Healthy").await;
    browser.see("tbody tr", "HTTP 200").await;
}

#[tokio::test]
async fn a_test_that_cannot_go_says_that_it_is_held_and_why() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let webhook = shop(&node, 101, "Padaria", &receiver).await;
    change_webhook(&node, 101, &webhook, json!({"is_active": false})).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    browser.open(&format!("/console/webhooks/{}", webhook.id)).await;
    browser.follow("Send a test event").await;
    browser.see(".banner.warn", "Held\nIts webhook is paused").await;
    assert!(!browser.text("main").await.contains("on its way"));
    node.admin().patch("/api/admin/accounts/101", json!({"is_active": false})).await.expect(200);
    browser.see(".banner.warn", "Held\nIts account is inactive").await;
    assert!(receiver.requests().is_empty());
}

#[tokio::test]
async fn a_cancellation_tells_of_attempts_in_flight_of_a_replay_that_refills_and_of_its_own_end() {
    let (node, receiver) = (Node::start().await, Receiver::answering(Answer::Hold).await);
    shop(&node, 101, "Padaria", &receiver).await;
    let in_flight = node.publish(101).await;
    receiver.wait_for(1).await;
    pause_sending(&node).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;

    browser.open("/console/cancellations/new?account_id=101").await;
    browser.follow("Cancel 1 delivery").await;
    browser.see("#in-flight", "1 delivery was being sent when it was cancelled").await;
    receiver.release(200);
    browser.see("#in-flight", "Delivered").await;
    browser.open(&format!("/console/deliveries/{in_flight}")).await;
    browser.see("h1", "Delivered").await;
    assert!(!browser.text("main").await.contains("No new attempt"));

    // A bulk replay keeps about a thousand in the queue, and adds more as those go.
    node.publish_many(paid_event(101), 1_200).await;
    node.admin().post("/api/admin/cancellations", json!({"all": true})).await.expect(200);
    node.admin().post("/api/admin/replays", json!({"reason": "cancelled"})).await.expect(202);
    node.db.wait_for_count("delivery_queue", 1_000).await;
    browser.open("/console/cancellations/new?account_id=101").await;
    browser.see("main", "A bulk replay is running").await;
    browser.follow("Cancel 1,000 deliveries").await;
    browser.see("h1", "Done").await;
    node.db.wait_for_count("jobs WHERE kind = 'replay' AND state = 'done'", 1).await;
    // It may have met a few of those that the replay added.
    node.admin().post(&format!("/api/admin/deliveries/{in_flight}/replay"), json!({})).await.expect(202);
    browser.see(".banner.warn", "A replay put them in the queue").await;
    browser.inspect().await;

    node.db
        .execute("UPDATE jobs SET state = 'running', due_at = now() + interval '1 hour' WHERE kind = 'cancellation'")
        .await;
    browser.see("h1", "Running").await;
    browser.click("Stop").await;
    browser.follow("Stop").await;
    browser.see("h1", "Stopped").await;
    browser.follow("Cancel the rest").await;
    browser.see("#counted", "Padaria (101)").await;
}

#[tokio::test]
async fn a_search_finds_an_event_that_went_nowhere_and_says_why() {
    let node = Node::start().await;
    let mut event = paid_event(node.account().await);
    event["payload"]["end_to_end_id"] = json!("E123");
    node.publish_event(event).await;
    let browser = Browser::as_operator(&node, Device::Desktop).await;
    browser.enter("#search", "E123").await;
    browser.see("table", "No webhook subscribed to this type").await;
}
