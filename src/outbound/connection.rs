//! An open connection, one request and answer on it, and the pool that keeps it for the next request, for as long
//! as its host's name still leads to it.

use std::collections::HashMap;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::maybe_done;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::answer::{Body, Head};
use super::{Certificate, failure};
use crate::model::{Failure, lock};

const BUFFER_BYTES: usize = 2 * 1024;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub struct Connection {
    pub stream: Box<dyn Stream>,
    /// This is the receiver's address, also through a proxy.
    pub address: IpAddr,
    pub transport: Transport,
    /// A connection takes a place in the pool when it is first kept, and holds it until it closes.
    pub place_in_pool: Option<OwnedSemaphorePermit>,
}

/// All that two requests to one host must have in common to share a connection.
#[derive(Clone)]
pub struct Transport {
    pub port: u16,
    pub is_https: bool,
    pub certificate: Option<Arc<Certificate>>,
}

impl PartialEq for Transport {
    /// Each webhook loads its own certificate, so comparing pointers keeps webhooks apart.
    fn eq(&self, other: &Self) -> bool {
        let key =
            |transport: &Self| (transport.port, transport.is_https, transport.certificate.as_ref().map(Arc::as_ptr));
        key(self) == key(other)
    }
}

/// How long to wait for an answer, and how much of it to keep.
#[derive(Clone, Copy)]
pub struct Limits {
    pub deadline: Instant,
    /// This is the time-out that set the deadline, for the error to name.
    pub timeout: Duration,
    /// The body gets this long after the head, within the deadline.
    pub body_timeout: Duration,
    pub body_bytes: usize,
}

pub struct Answer {
    pub head: Head,
    pub body: Vec<u8>,
    /// Both sides have said all that they had to say, and no more.
    pub leaves_connection_clean: bool,
}

impl Connection {
    /// Fails only before the head has come. A body that is cut, endless or late is only shorter.
    pub async fn exchange(&mut self, request: &[u8], limits: Limits) -> Result<Answer, Failure> {
        let (reader, mut writer) = tokio::io::split(&mut self.stream);
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, reader);
        let mut writing = pin!(maybe_done(writer.write_all(request)));

        // A server may answer before it has read the whole request, so reading does not wait for writing.
        let head = async {
            let mut reading = pin!(Head::read(&mut reader));
            tokio::select! {
                biased;
                () = writing.as_mut() => reading.await,
                head = &mut reading => head,
            }
        };
        let head = timeout_at(limits.deadline, head).await.map_err(|_| failure::timeout(limits.timeout))??;
        if head.is_success() {
            // A receiver that accepts first and reads afterwards must still get every byte.
            let _ = timeout_at(limits.deadline, writing.as_mut()).await;
        }
        let is_written = matches!(writing.take_output(), Some(Ok(())));

        let mut body = Body::keeping(limits.body_bytes);
        let body_deadline = limits.deadline.min(Instant::now() + limits.body_timeout);
        let is_read = timeout_at(body_deadline, body.read(&head, &mut reader)).await.unwrap_or(false);
        let leaves_connection_clean = is_written && is_read && reader.buffer().is_empty();
        Ok(Answer { head, body: body.kept, leaves_connection_clean })
    }

    /// Whether the server has neither closed it nor sent anything since its last answer.
    pub fn is_quiet(&mut self) -> bool {
        self.stream.read_u8().now_or_never().is_none()
    }

    /// Says goodbye if that takes no waiting, so that the server logs no error.
    pub fn close(mut self) {
        let _ = self.stream.shutdown().now_or_never();
    }
}

/// This is under the 5 s after which Node and Apache close an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// A name is looked up again after this long, however busy its connections are.
const LOOKUP_LIFETIME: Duration = Duration::from_secs(30);

pub struct Pool {
    hosts: Mutex<HashMap<String, Host>>,
    places: Arc<Semaphore>,
}

struct Host {
    /// A kept connection is used only if it leads to one of these.
    addresses: Vec<IpAddr>,
    looked_up_at: Instant,
    /// Each has the time since when it has been idle. The newest is the last.
    idle: Vec<(Connection, Instant)>,
}

impl Pool {
    pub fn new(most_connections: usize) -> Self {
        Self { hosts: Mutex::default(), places: Arc::new(Semaphore::new(most_connections)) }
    }

    /// Returns nothing if the name is due to be looked up.
    pub fn take(&self, name: &str, transport: &Transport) -> Option<Connection> {
        loop {
            let mut connection = lock(&self.hosts).get_mut(name)?.take(transport)?;
            if connection.is_quiet() {
                return Some(connection);
            }
        }
    }

    pub fn keep(&self, name: &str, mut connection: Connection) {
        if connection.place_in_pool.is_none() {
            connection.place_in_pool = self.places.clone().try_acquire_owned().ok();
        }
        let mut hosts = lock(&self.hosts);
        if let Some(host) = hosts.get_mut(name).filter(|_| connection.place_in_pool.is_some()) {
            return host.idle.push((connection, Instant::now()));
        }
        drop(hosts);
        connection.close();
    }

    pub fn note_addresses(&self, name: &str, addresses: &[IpAddr]) {
        let mut hosts = lock(&self.hosts);
        let idle = hosts.remove(name).map(|host| host.idle).unwrap_or_default();
        hosts.insert(name.to_owned(), Host { addresses: addresses.to_vec(), looked_up_at: Instant::now(), idle });
    }

    /// Makes the next request look the name up, since a failure may mean that the receiver has moved.
    pub fn forget_addresses(&self, name: &str) {
        if let Some(host) = lock(&self.hosts).get_mut(name) {
            host.addresses.clear();
        }
    }

    pub fn close_idle(&self) {
        let mut expired = Vec::new();
        lock(&self.hosts).retain(|_, host| {
            expired.extend(host.idle.extract_if(.., |(_, since)| since.elapsed() >= IDLE_TIMEOUT));
            !host.idle.is_empty() || host.looked_up_at.elapsed() < LOOKUP_LIFETIME
        });
        for (connection, _) in expired {
            connection.close();
        }
    }
}

impl Host {
    fn take(&mut self, transport: &Transport) -> Option<Connection> {
        let now = Instant::now();
        if now - self.looked_up_at >= LOOKUP_LIFETIME {
            return None;
        }
        let newest = self.idle.iter().rposition(|(connection, since)| {
            connection.transport == *transport
                && self.addresses.contains(&connection.address)
                && now - *since < IDLE_TIMEOUT
        })?;
        Some(self.idle.remove(newest).0)
    }
}
