//! Which addresses the client connects to. Every name here is answered by the test, with loopback addresses.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use rustix::io::Errno;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::model::{ErrorKind, Failure, HeaderCase, Headers, Response};
use crate::outbound::{Client, Guard, Request, Settings, Target};

const V4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const V6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);
const TIMEOUT: Duration = Duration::from_secs(30);
const MOST_KEPT: usize = 4;

fn client(
    allowed: &[IpAddr],
    proxy: Option<&Server>,
    lookup: impl Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync + 'static,
) -> Arc<Client> {
    let egress_proxy = proxy.map(|proxy| format!("http://127.0.0.1:{}", proxy.port));
    let guard = Guard::new(allowed.iter().map(|address| (*address).into()).collect());
    let settings = Settings { egress_proxy, ..Settings::default() };
    Arc::new(Client::with_lookup(&settings, guard, MOST_KEPT, Arc::new(lookup)).unwrap())
}

async fn post(client: &Arc<Client>, host: &str, port: u16, timeout: Duration) -> Result<Response, Failure> {
    let target = &Target::parse(&format!("http://{host}:{port}/")).unwrap();
    let mut request = Request::new(target, Headers::new(HeaderCase::Title), "".into());
    client.send(&mut request, &Default::default(), timeout).await.map(Option::unwrap)
}

async fn kind(client: &Arc<Client>, host: &str, port: u16) -> Option<ErrorKind> {
    post(client, host, port, TIMEOUT).await.err().map(|failure| failure.kind)
}

/// Answers every request alike. That includes a CONNECT, so it can play both a proxy and what lies beyond.
struct Server {
    port: u16,
    request_lines: Arc<Mutex<Vec<String>>>,
    open_connections: Arc<AtomicUsize>,
}

impl Server {
    async fn start(extra_header: &'static str) -> Self {
        Self::at((V4, 0), 200, extra_header).await
    }

    async fn at(address: (IpAddr, u16), status: u16, extra_header: &'static str) -> Self {
        let listener = TcpListener::bind(address).await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let request_lines = Arc::<Mutex<Vec<_>>>::default();
        let open_connections = Arc::new(AtomicUsize::new(0));
        let server = Self { port, request_lines: request_lines.clone(), open_connections: open_connections.clone() };
        tokio::spawn(async move {
            loop {
                let mut lines = BufReader::new(listener.accept().await.unwrap().0).lines();
                let request_lines = request_lines.clone();
                let open = open_connections.clone();
                open.fetch_add(1, SeqCst);
                tokio::spawn(async move {
                    while let Ok(Some(line)) = lines.next_line().await {
                        if line.ends_with(" HTTP/1.1") {
                            request_lines.lock().unwrap().push(line);
                        } else if line.is_empty() {
                            let reply = format!("HTTP/1.1 {status} OK\r\n{extra_header}Content-Length: 0\r\n\r\n");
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
        "typo.test" => Err(io::ErrorKind::NotFound.into()),
        _ => Err(Errno::MFILE.into()),
    });
    let unknown = post(&client, "typo.test", 80, TIMEOUT).await.unwrap_err();
    assert_eq!(unknown.kind, ErrorKind::UnknownHost);
    assert!(unknown.message.contains("typo.test could not be found. Check the URL's spelling"), "{unknown:?}");
    assert_eq!(kind(&client, "fine.test", 80).await, Some(ErrorKind::Internal));
}

#[tokio::test]
async fn a_lookup_with_no_answer_is_our_fault_if_no_other_name_gets_one() {
    let try_again = || Err(io::Error::other("Temporary failure in name resolution"));
    let ours_refuses = client(&[], None, move |_| try_again());
    let failure = post(&ours_refuses, "shop.test", 80, TIMEOUT).await.unwrap_err();
    assert!(failure.kind == ErrorKind::Internal && failure.message.contains("DNS servers"), "{failure:?}");

    let (_hold, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let ours_is_silent =
        client(&[], None, move |_| held.lock().unwrap().recv().map_or_else(|_| try_again(), |()| Ok(vec![])));
    let failure = post(&ours_is_silent, "shop.test", 80, Duration::from_millis(50)).await.unwrap_err();
    assert_eq!(failure.kind, ErrorKind::Internal);

    let theirs_fails =
        client(
            &[],
            None,
            move |name| if name == "shop.test" { try_again() } else { Err(io::ErrorKind::NotFound.into()) },
        );
    assert_eq!(kind(&theirs_fails, "shop.test", 80).await, Some(ErrorKind::UnknownHost));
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
    for _ in 0..3 {
        let failure = post(&client, "slow.test", server.port, Duration::from_millis(600)).await.unwrap_err();
        assert_eq!(failure.kind, ErrorKind::Timeout);
    }
    assert_eq!(kind(&client, "quick.test", server.port).await, None);
    assert_eq!(hanging.load(SeqCst), 1);
}

/// Returns a client whose one name leads to an old server, a new server, and the switch that moves the name.
#[cfg(target_os = "linux")] // where all of 127.0.0.0/8 is loopback
async fn moving(old_status: u16) -> (Arc<Client>, Server, Server, impl Fn()) {
    let new_address = IpAddr::from([127, 0, 0, 2]);
    let old = Server::at((V4, 0), old_status, "").await;
    let new = Server::at((new_address, old.port), 200, "").await;
    let address = Arc::new(Mutex::new(V4));
    let current = address.clone();
    let client = client(&[V4, new_address], None, move |_| Ok(vec![*current.lock().unwrap()]));
    (client, old, new, move || *address.lock().unwrap() = new_address)
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_new_address_is_used_by_the_next_request_after_a_failure() {
    let (client, old, new, move_name) = moving(404).await;
    let status = async || post(&client, "shop.test", old.port, TIMEOUT).await.unwrap().status;
    assert_eq!((status().await, status().await), (404, 404));
    assert_eq!(old.open_connections.load(SeqCst), 1, "a failure alone must not cost a new connection");
    move_name();
    assert_eq!(status().await, 200);
    assert_eq!((old.request_lines().len(), new.request_lines().len()), (2, 1));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_new_address_is_used_within_a_minute_however_busy_the_old_connection_is() {
    let (client, old, new, move_name) = moving(200).await;
    assert_eq!(kind(&client, "shop.test", old.port).await, None);
    move_name();
    for _ in 0..60 {
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(1)).await;
        tokio::time::resume();
        assert_eq!(kind(&client, "shop.test", old.port).await, None);
    }
    assert!(old.request_lines().len() > 1, "no connection was reused");
    assert!(new.request_lines().len() >= 30, "{:?}", new.request_lines());
}

#[tokio::test]
async fn only_so_many_connections_are_kept_and_only_for_so_long() {
    let server = Server::start("").await;
    let client = client(&[V4], None, |_| Ok(vec![V4]));
    let until_open = async |count| {
        let settled = async {
            while server.open_connections.load(SeqCst) != count {
                tokio::task::yield_now().await;
            }
        };
        assert!(tokio::time::timeout(TIMEOUT, settled).await.is_ok(), "{:?}", server.open_connections);
    };
    for number in 0..MOST_KEPT * 3 {
        assert_eq!(kind(&client, &format!("shop-{number}.test"), server.port).await, None);
    }
    until_open(MOST_KEPT).await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(4)).await;
    tokio::time::resume();
    client.upkeep();
    until_open(0).await;
}

#[tokio::test]
async fn a_receiver_that_answers_before_it_reads_still_gets_the_whole_body() {
    const BODY_BYTES: usize = 32 * 1024 * 1024;
    let listener = TcpListener::bind((V4, 0)).await.unwrap();
    let target = Target::parse(&format!("http://{}/", listener.local_addr().unwrap())).unwrap();
    let receiving = async {
        let (mut stream, _) = listener.accept().await.unwrap();
        stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").await.unwrap();
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.unwrap()
    };
    let (client, authentication) = (client(&[V4], None, |_| Ok(vec![V4])), Default::default());
    let mut request = Request::new(&target, Headers::new(HeaderCase::Title), vec![0; BODY_BYTES].into());
    let (response, received) = tokio::join!(client.send(&mut request, &authentication, TIMEOUT), receiving);
    assert_eq!(response.unwrap().unwrap().status, 200);
    assert!(received > BODY_BYTES as u64, "{received}");
}
