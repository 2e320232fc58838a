//! A loopback port that leads to PostgreSQL, with the delay of a distant network.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use sqlx::postgres::PgConnectOptions;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use crate::rig::wire;

pub struct LatencyProxy {
    address: SocketAddr,
    _serving: AbortOnDropHandle<()>,
}

impl LatencyProxy {
    pub fn start(socket_path: PathBuf, round_trip: Duration) -> std::io::Result<Self> {
        let listener = wire::listen()?;
        let address = listener.local_addr()?;
        let serving = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let socket_path = socket_path.clone();
                connections.spawn(async move {
                    let (from_client, to_client) = client.into_split();
                    let (from_server, to_server) = UnixStream::connect(socket_path).await?.into_split();
                    let one_way = round_trip / 2;
                    tokio::try_join!(forward(from_client, to_server, one_way), forward(from_server, to_client, one_way))
                });
            }
        });
        Ok(Self { address, _serving: AbortOnDropHandle::new(serving) })
    }

    /// Returns the URL of the same database, through this proxy.
    pub fn url_for(&self, database_url: &str) -> anyhow::Result<String> {
        let options: PgConnectOptions = database_url.parse()?;
        let database = options.get_database().context("the URL names no database")?;
        Ok(format!("postgres://{}@{}/{database}?sslmode=disable", options.get_username(), self.address))
    }
}

/// Reading goes on while earlier bytes wait, so the delay does not limit the bandwidth.
async fn forward(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    delay: Duration,
) -> std::io::Result<()> {
    let (sender, mut on_the_way) = mpsc::unbounded_channel();
    let reading = async move {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let _ = sender.send((Instant::now() + delay, buffer[..length].to_vec()));
        }
        Ok(())
    };
    let writing = async {
        while let Some((due, bytes)) = on_the_way.recv().await {
            sleep_until(due).await;
            to.write_all(&bytes).await?;
        }
        to.shutdown().await
    };
    tokio::try_join!(reading, writing).map(drop)
}
