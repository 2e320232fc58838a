//! A merchant's endpoint on loopback. It reads HTTP by hand, so that headers keep their spelling.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use super::in_time;

#[derive(Clone, Debug)]
pub enum Answer {
    Status(u16),
    /// A whole reply, head and body. See [`Answer::with`].
    Raw(Vec<u8>),
    /// This status, after a time.
    Slow(Duration, u16),
    /// Nothing, until [`Receiver::release`] gives the status. Without that, it hangs.
    Hold,
    /// Closes the connection without a byte.
    Close,
    /// These bytes, then closes the connection.
    Cut(Vec<u8>),
    /// `first`, then `repeated` after each `pause`, until the sender hangs up.
    Endless {
        first: &'static str,
        repeated: Vec<u8>,
        pause: Duration,
    },
}

impl Answer {
    pub fn with(status: u16, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Self {
        Self::Raw(reply(status, headers, body.as_ref()))
    }
}

fn reply(status: u16, headers: &[(&str, &str)], body: &[u8]) -> Vec<u8> {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    [format!("HTTP/1.1 {status} Status\r\n{headers}Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    /// With the query.
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Which of the receiver's connections it came on, from 0.
    pub connection: usize,
}

impl Received {
    /// Finds only this very spelling.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(spelt, _)| spelt == name).map(|(_, value)| value.as_str())
    }

    /// In the Owem and standard dialects.
    pub fn delivery_id(&self) -> &str {
        self.header("X-Owem-Event-Id").or_else(|| self.header("webhook-id")).expect("no delivery id")
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

type Rule = Box<dyn FnMut(&Received) -> Answer + Send>;

struct Shared {
    tls: Option<TlsAcceptor>,
    connections: AtomicUsize,
    script: Mutex<VecDeque<Answer>>,
    rule: Mutex<Rule>,
    received: watch::Sender<Vec<Received>>,
    released: watch::Sender<u16>,
}

/// Answers 200 until told otherwise, and stops listening when dropped.
pub struct Receiver {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    _accepting: AbortOnDropHandle<()>,
}

impl Receiver {
    pub async fn start() -> Self {
        Self::answering(Answer::Status(200)).await
    }

    pub async fn answering(answer: Answer) -> Self {
        Self::listen(answer, None).await
    }

    pub async fn over_tls(config: rustls::ServerConfig) -> Self {
        Self::listen(Answer::Status(200), Some(Arc::new(config).into())).await
    }

    async fn listen(answer: Answer, tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::new(Shared {
            tls,
            connections: AtomicUsize::new(0),
            script: Mutex::default(),
            rule: Mutex::new(Box::new(move |_| answer.clone())),
            received: watch::Sender::default(),
            released: watch::Sender::default(),
        });
        Self { address, _accepting: AbortOnDropHandle::new(tokio::spawn(accept(listener, shared.clone()))), shared }
    }

    pub fn url(&self) -> String {
        format!("{}://{}/hook", if self.shared.tls.is_some() { "https" } else { "http" }, self.address)
    }

    /// How many it has accepted, whether or not a request came on them.
    pub fn connections(&self) -> usize {
        self.shared.connections.load(SeqCst)
    }

    /// From now on.
    pub fn answer(&self, answer: Answer) {
        self.answer_by(move |_| answer.clone());
    }

    pub fn answer_by(&self, rule: impl FnMut(&Received) -> Answer + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Box::new(rule);
    }

    /// For the next requests, one each. After them the usual answer applies again.
    pub fn script(&self, answers: impl IntoIterator<Item = Answer>) {
        self.shared.script.lock().unwrap().extend(answers);
    }

    /// Answers the requests that are held at this moment.
    pub fn release(&self, status: u16) {
        self.shared.released.send_replace(status);
    }

    /// All that have arrived, answered or not.
    pub fn requests(&self) -> Vec<Received> {
        self.shared.received.borrow().clone()
    }

    /// Returns all the requests, once there are at least this many.
    pub async fn wait_for(&self, count: usize) -> Vec<Received> {
        let mut received = self.shared.received.subscribe();
        let enough = received.wait_for(|received| received.len() >= count);
        in_time(&format!("request {count} at the receiver"), enough).await.unwrap().clone()
    }

    /// Returns the first request for this delivery.
    pub async fn wait_for_delivery(&self, id: &str) -> Received {
        let find = |received: &[Received]| received.iter().find(|request| request.delivery_id() == id).cloned();
        let mut received = self.shared.received.subscribe();
        let arrived = received.wait_for(|received| find(received).is_some());
        find(&in_time(&format!("delivery {id} at the receiver"), arrived).await.unwrap()).unwrap()
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    for number in 0.. {
        let (stream, _) = listener.accept().await.unwrap();
        let shared = shared.clone();
        shared.connections.fetch_add(1, SeqCst);
        connections.spawn(async move {
            let Some(tls) = &shared.tls else { return converse(stream, number, shared).await };
            match tls.accept(stream).into_fallible().await {
                Ok(stream) => converse(stream, number, shared).await,
                // Closing with bytes unread would send a reset, which can overtake the alert.
                Err((_, mut stream)) => stream.read_to_end(&mut Vec::new()).await.ok().map(drop),
            }
        });
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, connection: usize, shared: Arc<Shared>) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let request = read_request(&mut stream, connection).await?;
        let scripted = shared.script.lock().unwrap().pop_front();
        let answer = scripted.unwrap_or_else(|| shared.rule.lock().unwrap()(&request));
        let mut released = shared.released.subscribe();
        shared.received.send_modify(|received| received.push(request));

        let bytes = match answer {
            Answer::Status(status) => reply(status, &[], b""),
            Answer::Raw(bytes) => bytes,
            Answer::Slow(time, status) => {
                tokio::time::sleep(time).await;
                reply(status, &[], b"")
            }
            Answer::Hold => tokio::select! {
                _ = released.changed() => reply(*released.borrow(), &[], b""),
                _hung_up = stream.read_u8() => return None,
            },
            Answer::Close => return None,
            Answer::Cut(bytes) => return stream.write_all(&bytes).await.ok(),
            Answer::Endless { first, repeated, pause } => {
                stream.write_all(first.as_bytes()).await.ok()?;
                loop {
                    tokio::time::sleep(pause).await;
                    stream.write_all(&repeated).await.ok()?;
                }
            }
        };
        stream.write_all(&bytes).await.ok()?;
    }
}

async fn read_request(stream: &mut (impl AsyncBufRead + Unpin), connection: usize) -> Option<Received> {
    let mut lines = (&mut *stream).lines();
    let first = lines.next_line().await.ok()??;
    let mut words = first.split(' ').map(str::to_owned);
    let (method, path) = (words.next()?, words.next()?);

    let mut headers = Vec::new();
    while let Some((name, value)) = lines.next_line().await.ok()??.split_once(':') {
        headers.push((name.to_owned(), value.trim().to_owned()));
    }
    let length = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-length"));
    let mut body = vec![0; length.map_or(0, |(_, length)| length.parse().unwrap())];
    stream.read_exact(&mut body).await.ok()?;
    Some(Received { method, path, headers, body, connection })
}
