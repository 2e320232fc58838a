//! Rests after a 429, and rate limits.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::*;

const RESTING: &str = "webhook_rests WHERE ends_at > now()";

fn too_many_requests(retry_after: &str) -> Answer {
    Answer::with(429, &[("Retry-After", retry_after)], "")
}

/// Sends another account's event through the node's poll and claim, which shows that both have had their chance.
async fn let_the_node_look_for_work(node: &Node) {
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let webhook = merchant.webhook(&receiver.url()).await;
    node.admin().post(&format!("/api/admin/webhooks/{}/test", webhook.id), json!({})).await.expect(202);
    receiver.wait_for(1).await;
}

#[tokio::test]
async fn after_a_429_the_whole_webhook_rests_on_every_node_for_a_minute_at_most() {
    let mut node = Node::start().await;
    let db = node.db.clone();
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(too_many_requests("3600")).await);
    merchant.webhook(&receiver.url()).await;
    node.publish_many(paid_event(merchant.account_id), 200).await;
    db.wait_for_count("delivery_attempts WHERE response_status = 429", 8).await;
    assert_eq!(db.count(&format!("{RESTING} AND ends_at - began_at BETWEEN '50s' AND '60s'")).await, 1);
    assert_eq!(db.count("delivery_queue WHERE step = 1").await, 8, "a refused delivery has spent an attempt");
    let_the_node_look_for_work(&node).await;
    node.stop().await;

    let other = db.node(&[]).await;
    let_the_node_look_for_work(&other).await;
    other.publish(merchant.account_id).await;
    let_the_node_look_for_work(&other).await;
    assert_eq!(receiver.requests().len(), 8);
    assert_eq!(db.count("delivery_queue WHERE step = 0 AND held").await, 193);
}

#[tokio::test]
async fn a_node_that_has_not_seen_a_webhook_yet_still_obeys_its_rest() {
    let unaware = Node::start().await;
    let (merchant, receiver) = (unaware.merchant().await, Receiver::start().await);
    unaware.publish_event(paid_event(merchant.account_id)).await;
    let webhook = merchant.webhook(&receiver.url()).await;
    let db = &unaware.db;
    db.execute(&format!("INSERT INTO webhook_rests VALUES ('{}', now(), now() + interval '1 minute')", webhook.id))
        .await;
    let_the_node_look_for_work(&unaware).await;

    unaware.publish(merchant.account_id).await;
    assert_eq!(db.count("delivery_queue WHERE held").await, 1);
}

#[tokio::test]
async fn a_retry_that_falls_due_in_a_rest_goes_first_after_it() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1ms")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook_with(&receiver.url(), json!({"max_concurrency": 1})).await;
    receiver.script([too_many_requests("4")]);
    let ids = node.publish_many(paid_event(merchant.account_id), 3).await;

    let requests = receiver.wait_for(4).await;
    let arrived: Vec<&str> = requests.iter().map(Received::delivery_id).collect();
    assert_eq!(arrived, [&ids[0], &ids[0], &ids[1], &ids[2]]);
    node.db.wait_for_count("delivery_queue", 0).await;
    let too_early =
        "delivery_attempts, webhook_rests WHERE response_status = 200 AND started_at < ends_at - interval '50ms'";
    assert_eq!(node.db.count(too_early).await, 0);
}

#[tokio::test]
async fn a_rate_limit_holds_over_three_nodes_for_retries_too() {
    const LIMIT: usize = 20;
    let db = Database::new().await;
    let settings = [("PIXHOOK_OWEM_RETRY_DELAYS", "1ms")];
    let nodes = futures_util::future::join_all((0..3).map(|_| db.node(&settings))).await;
    let (merchant, receiver) = (nodes[0].merchant().await, Receiver::start().await);
    merchant.webhook_with(&receiver.url(), json!({"rate_limit": LIMIT})).await;

    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let (noted, mut seen) = (arrivals.clone(), HashSet::new());
    receiver.answer_by(move |request| {
        noted.lock().unwrap().push(Instant::now());
        Answer::Status(if seen.insert(request.delivery_id().to_owned()) { 500 } else { 200 })
    });
    futures_util::future::join_all(nodes.iter().map(|node| node.publish_many(paid_event(merchant.account_id), 20)))
        .await;
    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 60).await;

    let arrivals = arrivals.lock().unwrap();
    assert_eq!(arrivals.len(), 120);
    for (index, first) in arrivals.iter().enumerate() {
        for seconds in 1..=4 {
            let within = arrivals[index..].iter().filter(|at| **at - *first <= Duration::from_secs(seconds as u64));
            assert!(within.count() <= (seconds + 1) * LIMIT);
        }
    }
}

#[cfg(feature = "external-tests")]
mod behind_nginx {
    use super::*;

    /// Returns nginx, and the URL at which it passes up to 20 requests a second on to the receiver.
    async fn limit_req(receiver: &Receiver) -> (Process, String) {
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let upstream = receiver.address;
        let http = format!(
            "limit_req_zone $server_port zone=hook:1m rate=20r/s;
             server {{
                 listen {address};
                 location / {{ limit_req zone=hook burst=20 nodelay; limit_req_status 429; proxy_pass http://{upstream}; }}
             }}"
        );
        let nginx = Program::nginx(&http).spawn();
        until("nginx to listen", async || tokio::net::TcpStream::connect(address).await.is_ok()).await;
        (nginx, format!("http://{address}/hook"))
    }

    /// Returns how many requests nginx refused before all 150 events had arrived.
    async fn refusals(node_count: usize, options: Value) -> i64 {
        let db = Database::new().await;
        let settings = [("PIXHOOK_OWEM_RETRY_DELAYS", "2s,2s,2s,2s,2s,2s,2s")];
        let nodes = futures_util::future::join_all((0..node_count).map(|_| db.node(&settings))).await;
        let (merchant, receiver) = (nodes[0].merchant().await, Receiver::start().await);
        let (_nginx, url) = limit_req(&receiver).await;
        merchant.webhook_with(&url, options).await;

        let ids = nodes[0].publish_many(paid_event(merchant.account_id), 150).await;
        assert_each_arrives_once(&db, &receiver, &ids).await;
        db.count("delivery_attempts WHERE response_status = 429").await
    }

    #[tokio::test]
    async fn with_nothing_set_all_arrive_and_few_are_refused() {
        assert!(refusals(1, json!({})).await < 75);
    }

    #[tokio::test]
    async fn with_its_rate_limit_none_is_refused() {
        assert_eq!(refusals(3, json!({"rate_limit": 20})).await, 0);
    }
}
