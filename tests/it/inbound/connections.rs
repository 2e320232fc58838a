//! A node that has as many connections as it allows, and requests with too many headers.

use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::task::JoinSet;

use super::*;

/// A node allows a quarter of its open files to clients.
const PLACES: usize = 32;
const PROBE: &[u8] = b"HEAD /healthz HTTP/1.1\r\nHost: x\r\n\r\n";

async fn small_node() -> Node {
    let db = Database::new().await;
    let mut serve = db.pixhook(&["serve"]);
    let files = Some(4 * PLACES as u64);
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe {
        serve.command.pre_exec(move || Ok(setrlimit(Resource::Nofile, Rlimit { current: files, maximum: files })?));
    }
    Node::run(&db, serve).await
}

async fn connect_and_send(node: &Node, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(node.address).await.unwrap();
    stream.write_all(bytes).await.unwrap();
    stream
}

#[tokio::test]
async fn the_longest_idle_connection_gives_way_however_it_idles() {
    for start in [&b""[..], b"GET /heal", PROBE, b"a body that stalls"] {
        let node = small_node().await;
        let mut idle = vec![];
        for _ in 0..PLACES {
            idle.push(match start {
                b"a body that stalls" => begin_publish(&node, EVENTS, "Content-Length: 100").await,
                start => connect_and_send(&node, start).await,
            });
            if start == PROBE {
                assert_eq!(read_status(idle.last_mut().unwrap()).await, 200);
            }
        }

        node.anonymous().get("/healthz").await.expect(200);
        node.process.wait_for_output("all client connections are taken").await;
        node.publisher().post(EVENTS, paid_event(node.account().await)).await.expect(202);

        // A time-out would have ended all of them, and would have answered the stalled body.
        assert!(in_time("the oldest to close", idle[0].read_u8()).await.is_err());
        let newest = idle[PLACES - 1].try_read(&mut [0]);
        assert_eq!(newest.unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    }
}

#[tokio::test]
async fn a_request_that_the_node_is_working_on_keeps_its_connection() {
    let node = small_node().await;
    let account_id = node.account().await;
    let mut lock = node.db.pool.begin().await.unwrap();
    sqlx::raw_sql("LOCK events").execute(&mut *lock).await.unwrap();
    let publishing = tokio::spawn(node.publisher().post(EVENTS, paid_event(account_id)).try_send());
    until("the publish to wait", async || node.db.count("pg_locks WHERE NOT granted").await > 0).await;

    let mut idle = vec![];
    for _ in 0..PLACES + 1 {
        idle.push(connect_and_send(&node, b"").await);
    }
    assert!(in_time("a younger connection to close", idle[0].read_u8()).await.is_err());
    lock.rollback().await.unwrap();
    publishing.await.unwrap().expect("the publish lost its connection");
}

#[tokio::test]
async fn busy_clients_take_turns_with_a_newcomer() {
    let node = small_node().await;
    let mut busy = JoinSet::new();
    for _ in 0..PLACES {
        let api = Api::at(&node.url);
        api.get("/healthz").await.expect(200);
        busy.spawn(async move {
            while api.get("/healthz").try_send().await.is_ok() {
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            }
        });
    }
    Api::at(&node.url).get("/healthz").await.expect(200);
}

#[tokio::test]
async fn headers_past_the_limit_get_431_however_they_arrive() {
    let node = Node::start().await;
    for (kib, status) in [(63, 200), (65, 431), (100, 431)] {
        let request = format!("GET /healthz HTTP/1.1\r\nHost: x\r\nX-Long: {}\r\n\r\n", "x".repeat(kib * 1024));
        for piece_size in [request.len(), 60_000, 1_000] {
            let mut stream = connect_and_send(&node, b"").await;
            for piece in request.as_bytes().chunks(piece_size) {
                // The node may have answered and closed already.
                let _ = stream.write_all(piece).await;
                tokio::task::yield_now().await;
            }
            assert_eq!(read_status(&mut stream).await, status, "{kib} KiB in pieces of {piece_size}");
        }
    }
}
