//! A link between a node and its database, which a test can break.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Open,
    Cut,
    Frozen,
}

#[derive(Clone)]
struct Link {
    flow: Flow,
    server: PathBuf,
    /// Connections made in an earlier era stay silent for good.
    era: u32,
    round_trip: Duration,
}

pub struct Proxy {
    /// For `DATABASE_URL`.
    pub url: String,
    link: watch::Sender<Link>,
    _accepting: AbortOnDropHandle<()>,
}

impl Proxy {
    pub(super) async fn start(server: PathBuf, database: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("postgres://pixhook@{}/{database}?sslmode=disable", listener.local_addr().unwrap());
        let (link, watched) = watch::channel(Link { flow: Flow::Open, server, era: 0, round_trip: Duration::ZERO });
        let accepting = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (client, _) = listener.accept().await.unwrap();
                connections.spawn(relay(client, watched.clone()));
            }
        });
        Self { url, link, _accepting: AbortOnDropHandle::new(accepting) }
    }

    /// Closes every connection, and each new one.
    pub fn cut(&self) {
        self.link.send_modify(|link| link.flow = Flow::Cut);
    }

    /// Passes no byte and closes nothing.
    pub fn freeze(&self) {
        self.link.send_modify(|link| link.flow = Flow::Frozen);
    }

    pub fn restore(&self) {
        self.link.send_modify(|link| link.flow = Flow::Open);
    }

    /// Puts the database this far away, for open connections too.
    pub fn delay(&self, round_trip: Duration) {
        self.link.send_modify(|link| link.round_trip = round_trip);
    }

    /// New connections go to the server with this socket. The open ones stay where they are.
    pub fn move_to(&self, server: PathBuf) {
        self.link.send_modify(|link| link.server = server);
    }

    /// As when a machine loses power: the open connections are never answered or closed.
    pub fn abandon(&self) {
        self.link.send_modify(|link| link.era += 1);
    }
}

async fn relay(mut client: TcpStream, mut link: watch::Receiver<Link>) -> Option<()> {
    let Link { server, era, .. } = link.borrow().clone();
    client.set_nodelay(true).ok()?;
    let watched = link.clone();
    let passing = async move {
        let mut server = UnixStream::connect(server).await?;
        let (from_client, to_client) = client.split();
        let (from_server, to_server) = server.split();
        tokio::try_join!(pass(from_client, to_server, &watched), pass(from_server, to_client, &watched))
    };
    tokio::pin!(passing);
    loop {
        let now = link.borrow_and_update().clone();
        if now.flow == Flow::Cut {
            return None;
        }
        tokio::select! {
            biased;
            changed = link.changed() => changed.ok()?,
            _ = &mut passing, if now.flow == Flow::Open && now.era == era => return None,
        }
    }
}

/// Copies one direction, with each byte half a round trip late.
async fn pass(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    link: &watch::Receiver<Link>,
) -> io::Result<()> {
    let (read, mut travelling) = mpsc::unbounded_channel();
    let reading = async move {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let arrival = Instant::now() + link.borrow().round_trip / 2;
            let _ = read.send((arrival, buffer[..length].to_vec()));
        }
        Ok(())
    };
    let writing = async {
        while let Some((arrival, bytes)) = travelling.recv().await {
            if arrival > Instant::now() {
                sleep_until(arrival).await;
            }
            to.write_all(&bytes).await?;
        }
        to.shutdown().await
    };
    tokio::try_join!(reading, writing).map(drop)
}
