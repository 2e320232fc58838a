//! A link between a node and its database, which a test can break.

use std::path::PathBuf;

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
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
        let (link, watched) = watch::channel(Link { flow: Flow::Open, server, era: 0 });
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
    let passing = async move { copy_bidirectional(&mut client, &mut UnixStream::connect(server).await?).await };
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
