//! Which addresses the client connects to. Every name here is answered by the test, with loopback addresses.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use rustix::io::Errno;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::model::{ErrorKind, Failure, Response};
use crate::outbound::spare::MAX_SPARES;
use crate::outbound::{Client, Guard, Request, Settings, Target};

const V4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const V6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);
const TIMEOUT: Duration = Duration::from_secs(30);

fn client(
    allowed: &[IpAddr],
    proxy: Option<&Server>,
    lookup: impl Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync + 'static,
) -> Client {
    let egress_proxy = proxy.map(|proxy| format!("http://127.0.0.1:{}", proxy.port));
    let guard = Guard::new(allowed.iter().map(|address| (*address).into()).collect());
    Client::with_lookup(&Settings { egress_proxy, ..Settings::default() }, guard, Arc::new(lookup)).unwrap()
}

async fn post(client: &Client, host: &str, port: u16, timeout: Duration) -> Result<Response, Failure> {
    let target = &Target::parse(&format!("http://{host}:{port}/")).unwrap();
    client.send(Request::new(target, Default::default(), "".into(), timeout, true), &mut Default::default()).await
}

async fn kind(client: &Client, host: &str, port: u16) -> Option<ErrorKind> {
    post(client, host, port, TIMEOUT).await.err().map(|failure| failure.kind)
}

/// Answers 200 to every request. That includes a CONNECT, so it can play both a proxy and what lies beyond.
struct Server {
    port: u16,
    request_lines: Arc<Mutex<Vec<String>>>,
    open_connections: Arc<AtomicUsize>,
}

impl Server {
    async fn start(extra_header: &'static str) -> Self {
        Self::answering_only(usize::MAX, extra_header).await
    }

    async fn answering_only(connections: usize, extra_header: &'static str) -> Self {
        let listener = TcpListener::bind((V4, 0)).await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let request_lines = Arc::<Mutex<Vec<_>>>::default();
        let open_connections = Arc::new(AtomicUsize::new(0));
        let server = Self { port, request_lines: request_lines.clone(), open_connections: open_connections.clone() };
        tokio::spawn(async move {
            for number in 0.. {
                let mut lines = BufReader::new(listener.accept().await.unwrap().0).lines();
                let request_lines = request_lines.clone();
                let open = open_connections.clone();
                open.fetch_add(1, SeqCst);
                tokio::spawn(async move {
                    while let Ok(Some(line)) = lines.next_line().await {
                        if line.ends_with(" HTTP/1.1") {
                            request_lines.lock().unwrap().push(line);
                        } else if line.is_empty() && number < connections {
                            let reply = format!("HTTP/1.1 200 OK\r\n{extra_header}Content-Length: 0\r\n\r\n");
                            lines.get_mut().write_all(reply.as_bytes()).await.unwrap();
                        }
                    }
                    open.fetch_sub(1, SeqCst);
                });
            }
        });
        server
    }

    fn request_lines(&self) -> Vec<String> {
        self.request_lines.lock().unwrap().clone()
    }
}

/// A port that answers no connection, as behind a firewall: its queue is full and is never emptied.
#[cfg(target_os = "linux")]
async fn silent_port(address: std::net::SocketAddr) -> impl Sized {
    use tokio::net::{TcpSocket, TcpStream};
    let socket = if address.is_ipv6() { TcpSocket::new_v6() } else { TcpSocket::new_v4() }.unwrap();
    socket.bind(address).unwrap();
    let listener = socket.listen(1).unwrap();
    let mut queued = Vec::new();
    let address = listener.local_addr().unwrap();
    while let Ok(stream) = tokio::time::timeout(Duration::from_millis(200), TcpStream::connect(address)).await {
        queued.push(stream.unwrap());
    }
    (listener, queued)
}

#[tokio::test]
async fn a_dead_ipv6_address_gives_way_to_a_live_ipv4_one() {
    let server = Server::start("").await;
    let client = client(&[V4, V6], None, |_| Ok(vec![V6, V4]));
    assert_eq!(kind(&client, "dead.test", server.port).await, None);
    assert_eq!(server.request_lines().len(), 1);
}

#[cfg(all(target_os = "linux", feature = "external-tests"))] // many containers have no ::1 to listen on
#[tokio::test]
async fn a_silent_ipv6_address_gives_way_to_a_live_ipv4_one() {
    let server = Server::start("").await;
    let _silent = silent_port((V6, server.port).into()).await;
    let client = client(&[V4, V6], None, |_| Ok(vec![V6, V4]));
    assert_eq!(kind(&client, "silent.test", server.port).await, None);
    assert_eq!(server.request_lines().len(), 1);
}

#[cfg(target_os = "linux")] // where all of 127.0.0.0/8 is loopback
#[tokio::test]
async fn a_silent_address_leaves_time_for_the_next_within_a_short_timeout() {
    let server = Server::start("").await;
    let other = IpAddr::from([127, 0, 0, 2]);
    let _silent = silent_port((other, server.port).into()).await;
    let client = client(&[V4, other], None, move |_| Ok(vec![other, V4]));
    assert_eq!(post(&client, "two.test", server.port, Duration::from_secs(6)).await.unwrap().status, 200);
}

#[tokio::test]
async fn a_name_is_judged_again_at_each_connection() {
    let server = Server::start("Connection: close\r\n").await;
    let answers = Mutex::new(vec![vec![V4], vec![V6], vec![V6, V4]].into_iter());
    let client = client(&[V4], None, move |_| Ok(answers.lock().unwrap().next().unwrap()));

    assert_eq!(kind(&client, "moving.test", server.port).await, None);
    assert_eq!(kind(&client, "moving.test", server.port).await, Some(ErrorKind::BlockedAddress));
    assert_eq!(kind(&client, "moving.test", server.port).await, None);
    assert_eq!(kind(&client, "[::1]", server.port).await, Some(ErrorKind::BlockedAddress));
    assert_eq!(server.request_lines().len(), 2);
}

#[tokio::test]
async fn a_blocked_address_is_not_tried_even_when_the_permitted_one_is_dead() {
    let blocked = std::net::TcpListener::bind((V4, 0)).unwrap();
    let client = client(&[V6], None, |_| Ok(vec![V4, V6]));
    assert!(kind(&client, "both.test", blocked.local_addr().unwrap().port()).await.is_some());
    blocked.set_nonblocking(true).unwrap();
    assert_eq!(blocked.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

#[tokio::test]
async fn the_proxy_is_given_only_a_checked_address() {
    let proxy = Server::start("").await;
    let client = client(&[V4], Some(&proxy), |name| Ok(if name == "both.test" { vec![V6, V4] } else { vec![V6] }));
    assert_eq!(kind(&client, "blocked.test", proxy.port).await, Some(ErrorKind::BlockedAddress));
    assert_eq!(kind(&client, "[::1]", proxy.port).await, Some(ErrorKind::BlockedAddress));
    assert_eq!(kind(&client, "both.test", proxy.port).await, None);
    let connect = format!("CONNECT 127.0.0.1:{} HTTP/1.1", proxy.port);
    assert_eq!(proxy.request_lines(), [connect.as_str(), "POST / HTTP/1.1"]);
}

#[tokio::test]
async fn an_unknown_name_is_the_merchants_fault_and_a_lack_of_descriptors_is_ours() {
    let client = client(&[], None, |name| match name {
        "typo.test" => Err(io::Error::other("Name or service not known")),
        _ => Err(Errno::MFILE.into()),
    });
    let unknown = post(&client, "typo.test", 80, TIMEOUT).await.unwrap_err();
    assert_eq!(unknown.kind, ErrorKind::UnknownHost);
    assert!(unknown.message.contains("typo.test could not be found. Check the URL's spelling"), "{unknown:?}");
    assert_eq!(kind(&client, "fine.test", 80).await, Some(ErrorKind::Internal));
}

#[tokio::test]
async fn a_hanging_lookup_times_out_holds_one_thread_and_delays_no_other_name() {
    let server = Server::start("").await;
    let (_hold, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let hanging = Arc::new(AtomicUsize::new(0));
    let counted = hanging.clone();
    let client = client(&[V4], None, move |name| {
        if name == "slow.test" {
            counted.fetch_add(1, SeqCst);
            held.lock().unwrap().recv().unwrap_err();
        }
        Ok(vec![V4])
    });
    for _ in 0..5 {
        let failure = post(&client, "slow.test", server.port, Duration::from_millis(50)).await.unwrap_err();
        assert_eq!(failure.kind, ErrorKind::Timeout);
    }
    assert_eq!(kind(&client, "quick.test", server.port).await, None);
    assert_eq!(hanging.load(SeqCst), 1);
}

#[tokio::test]
async fn stalled_new_connections_do_not_pile_up_beside_a_working_one() {
    let proxy = Server::answering_only(1, "").await;
    let client = client(&[V4], Some(&proxy), |_| Ok(vec![V4]));
    let send = || post(&client, "127.0.0.1", proxy.port, TIMEOUT * 10);
    send().await.unwrap();
    // One of each pair finds the connection busy, starts another, and then gets the first after all.
    for _ in 0..MAX_SPARES * 2 {
        tokio::try_join!(send(), send()).unwrap();
    }
    let settled = async {
        while proxy.open_connections.load(SeqCst) != MAX_SPARES + 1 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    assert!(tokio::time::timeout(TIMEOUT, settled).await.is_ok(), "{:?}", proxy.open_connections);
}
