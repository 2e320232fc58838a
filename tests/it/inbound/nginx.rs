//! Two nodes behind the nginx configuration that `docs/production.md` gives.

use tokio_util::sync::CancellationToken;

use super::*;
use crate::outbound::{Authority, closed_port, spawn_listening};

/// The page's block, with this test's addresses and files in place of the examples.
fn configuration(port: u16, nodes: &[Node; 2]) -> String {
    let page = include_str!("../../../docs/production.md");
    let replacements = [
        ("10.0.0.11:8080", nodes[0].address.to_string()),
        ("10.0.0.12:8080", nodes[1].address.to_string()),
        ("listen 443", format!("listen 127.0.0.1:{port}")),
        ("/etc/ssl/", String::new()),
        ("10.0.0.0/8", "127.0.0.0/8".to_owned()),
    ];
    documented_nginx(page, &replacements)
}

#[tokio::test]
async fn restarting_one_node_after_the_other_fails_no_request() {
    let db = Database::new().await;
    // These sockets keep other tests from taking a port while its node is down.
    let ports = [closed_port(), closed_port()];
    let start = async |index: usize| {
        let (socket, port) = &ports[index];
        socket.set_reuseaddr(true).unwrap();
        db.node(&[("PIXHOOK_LISTEN", &format!("127.0.0.1:{port}"))]).await
    };
    let mut nodes = [start(0).await, start(1).await];
    let event = paid_event(nodes[0].account().await);

    let authority = Authority::new("proxy");
    let pair = authority.issue("127.0.0.1");
    let (_nginx, port) = spawn_listening(|port| {
        Program::nginx(&configuration(port, &nodes)).file("webhooks.pem", &pair.chain).file("webhooks.key", &pair.key)
    })
    .await;
    let root = reqwest::Certificate::from_pem(&std::fs::read(authority.file()).unwrap()).unwrap();
    let client = reqwest::Client::builder().tls_certs_only([root]).no_proxy().timeout(DEADLINE).build().unwrap();
    let publish = async || {
        let request = client.post(format!("https://127.0.0.1:{port}{EVENTS}")).bearer_auth(&db.tokens.publisher);
        assert_eq!(request.json(&event).send().await.unwrap().status(), 202);
    };

    let restarted = CancellationToken::new();
    let keep_publishing = async || {
        while !restarted.is_cancelled() {
            publish().await;
        }
    };
    let restarting = async {
        for (index, node) in nodes.iter_mut().enumerate() {
            node.stop().await;
            // nginx takes the nodes in turn, so it finds this one down.
            for _ in 0..4 {
                publish().await;
            }
            *node = start(index).await;
            node.anonymous().get("/readyz").await.expect(200);
        }
        restarted.cancel();
    };
    in_time("both restarts", async { tokio::join!(restarting, keep_publishing(), keep_publishing()) }).await;
}
