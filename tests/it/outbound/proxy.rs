//! Sending through the egress proxy.

use super::*;

#[tokio::test]
async fn a_dead_proxy_is_our_fault_and_is_never_bypassed() {
    let (_kept, port) = closed_port();
    let proxy = format!("http://user:hunter2@127.0.0.1:{port}");
    let node = Node::with(&[("PIXHOOK_EGRESS_PROXY", &proxy), ("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let id = node.publish(merchant.account_id).await;

    let delivery = node.wait_for_attempts(&id, 2).await;
    assert_failed(&delivery["attempts"][0], "internal", &format!("egress proxy at 127.0.0.1:{port}"));
    assert_eq!(delivery["status"], "pending", "its one attempt must not be spent");
    assert_eq!(receiver.connections(), 0);
    node.process.wait_for_output("egress proxy").await;
    assert!(!format!("{delivery}{}", node.logs()).contains("hunter2"));
    let merchants_view = merchant.api.get(&format!("/api/external/deliveries/{id}")).await.expect(200);
    assert!(!merchants_view.to_string().contains("egress proxy"), "{merchants_view}");
}

#[tokio::test]
async fn a_long_fault_of_ours_is_tried_often_and_logged_once_an_hour() {
    let (proxy, receiver) = (Receiver::answering(Answer::Status(407)).await, Receiver::start().await);
    let node = Node::with(&[("PIXHOOK_EGRESS_PROXY", &format!("http://{}", proxy.address))]).await;
    let id = node.publish(account_for(&node, &receiver.url()).await).await;
    node.wait_for_attempts(&id, 1).await;
    let earlier = "INSERT INTO delivery_attempts (delivery_id, started_at, duration_ms, error_kind, error)
                   SELECT delivery_id, started_at - n * interval '1 minute', 0, error_kind, error
                   FROM (SELECT * FROM delivery_attempts ORDER BY started_at LIMIT 1) first, generate_series(1, 10) n";
    node.db.execute(earlier).await;

    let two_more_tries = async || proxy.wait_for(proxy.requests().len() + 2).await;
    two_more_tries().await;
    let logged = node.db.count("delivery_attempts").await;
    two_more_tries().await;
    assert_eq!(node.db.count("delivery_attempts").await, logged);
    node.db.execute("UPDATE delivery_attempts SET started_at = started_at - interval '1 hour'").await;
    node.db.wait_for_count("delivery_attempts", logged + 1).await;
}

#[tokio::test]
async fn only_its_own_setting_names_the_proxy() {
    let (proxy, receiver) = (Receiver::start().await, Receiver::start().await);
    let url = format!("http://{}", proxy.address);
    let node = Node::with(&[("HTTP_PROXY", &url), ("http_proxy", &url), ("ALL_PROXY", &url)]).await;
    assert_succeeded(&attempt_at(&node, &receiver.url()).await);
    assert_eq!((receiver.connections(), proxy.connections()), (1, 0));

    for bad in ["socks5://user:hunter2@", "https://user:hunter2@", "user:hunter2@"] {
        let serve = node.db.pixhook(&["serve"]).env("PIXHOOK_EGRESS_PROXY", format!("{bad}{}", proxy.address));
        let said = serve.run().await.failure();
        assert!(said.contains("PIXHOOK_EGRESS_PROXY must have the form") && !said.contains("hunter2"), "{said}");
    }
}

#[tokio::test]
async fn smokescreens_denial_is_a_blocked_address_and_a_plain_407_is_our_fault() {
    let (proxy, receiver) = (Receiver::start().await, Receiver::start().await);
    let node = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_EGRESS_PROXY", &format!("http://{}", proxy.address))]).await;
    proxy.answer(Answer::with(407, &[("X-Smokescreen-Error", "Egress proxying is denied to host")], "denied"));
    assert_failed(&attempt_at(&node, &receiver.url()).await, "blocked_address", "proxy does not allow");
    proxy.answer(Answer::Status(407));
    assert_failed(&attempt_at(&node, &receiver.url()).await, "internal", "refused the credentials");
    assert_eq!(receiver.connections(), 0);
}

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn delivers_through_tinyproxy_with_the_guard_in_force() {
    let authority = Authority::new("trusted");
    let secure = Receiver::over_tls(authority.issue("localhost").server(None)).await;
    let (plain, forbidden, (_kept, dead)) = (Receiver::start().await, Receiver::start().await, closed_port());
    let (tinyproxy, port) = spawn_listening(|port| {
        let open = [secure.address.port(), plain.address.port(), dead].map(|port| format!("ConnectPort {port}\n"));
        let settings = format!("Listen 127.0.0.1\nPort {port}\nTimeout 60\nBasicAuth user hunter2\n{}", open.concat());
        Program::new("tinyproxy").file("tinyproxy.conf", settings).args(["-d", "-c", "tinyproxy.conf"])
    })
    .await;
    let node_with = async |password: &str, allowed: &str| {
        let proxy = format!("http://user:{password}@127.0.0.1:{port}");
        let (trusting, allowing) = (("PIXHOOK_CA_FILE", authority.file()), ("PIXHOOK_ALLOW_NETWORKS", allowed));
        Node::with(&[NO_EARLY_RETRY, trusting, allowing, ("PIXHOOK_EGRESS_PROXY", &proxy)]).await
    };
    let by_name = secure.url().replace("127.0.0.1", "localhost");

    let guarded = node_with("hunter2", "").await;
    assert_failed(&attempt_at(&guarded, &by_name).await, "blocked_address", "private or reserved");
    let mistaken = node_with("wrong", "127.0.0.1/32").await;
    assert_failed(&attempt_at(&mistaken, &by_name).await, "internal", "refused the credentials");
    assert_eq!(secure.connections(), 0);

    let node = node_with("hunter2", "127.0.0.1/32").await;
    for (receiver, url) in [(&secure, by_name), (&plain, plain.url())] {
        assert_succeeded(&attempt_at(&node, &url).await);
        tinyproxy.wait_for_output(&format!("CONNECT {} ", receiver.address)).await;
        let request = receiver.requests().remove(0);
        assert_eq!(request.header("Host"), url.split('/').nth(2));
        assert!(request.header("X-Owem-Signature").is_some() && request.header("Proxy-Authorization").is_none());
    }
    assert!(!tinyproxy.output().contains("CONNECT localhost"));
    assert_failed(&attempt_at(&node, &secure.url()).await, "certificate_wrong_name", "another name");
    assert_failed(&attempt_at(&node, &forbidden.url()).await, "blocked_address", "proxy does not allow");
    assert_failed(&attempt_at(&node, &format!("http://127.0.0.1:{dead}/")).await, "unreachable", "could not reach");
}
