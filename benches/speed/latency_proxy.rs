//! A loopback port that leads to PostgreSQL, with the delay of a distant network.
//!
//! It has threads of its own, since tokio's timers ring up to two milliseconds late.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use sqlx::postgres::PgConnectOptions;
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
            while let Ok((client, _)) = listener.accept().await {
                // The node sees a connection that fails here as closed.
                let _ = client.into_std().and_then(|client| relay(client, &socket_path, round_trip));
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

/// The whole delay is on the way there. Reading goes on while earlier bytes wait, so it does not limit the bandwidth.
fn relay(mut from_client: TcpStream, socket_path: &Path, round_trip: Duration) -> std::io::Result<()> {
    from_client.set_nonblocking(false)?;
    from_client.set_nodelay(true)?;
    let mut to_client = from_client.try_clone()?;
    let mut to_server = UnixStream::connect(socket_path)?;
    let mut from_server = to_server.try_clone()?;

    let (sender, on_the_way) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = from_client.read(&mut buffer) {
            let _ = sender.send((Instant::now() + round_trip, buffer[..length].to_vec()));
        }
    });
    thread::spawn(move || {
        for (due, bytes) in on_the_way {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to_server.write_all(&bytes)?;
        }
        to_server.shutdown(Shutdown::Both)
    });
    thread::spawn(move || {
        let _ = std::io::copy(&mut from_server, &mut to_client);
        to_client.shutdown(Shutdown::Both)
    });
    Ok(())
}
