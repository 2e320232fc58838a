//! Keeps connections for the next request, for as long as their host's name still leads to them.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::connection::{Connection, Transport};
use crate::model::lock;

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
            let mut connection = self.hosts().get_mut(name)?.take(transport)?;
            if connection.is_quiet() {
                return Some(connection);
            }
        }
    }

    pub fn keep(&self, name: &str, mut connection: Connection) {
        if connection.place_in_pool.is_none() {
            connection.place_in_pool = self.places.clone().try_acquire_owned().ok();
        }
        let mut hosts = self.hosts();
        if let Some(host) = hosts.get_mut(name).filter(|_| connection.place_in_pool.is_some()) {
            return host.idle.push((connection, Instant::now()));
        }
        drop(hosts);
        connection.close();
    }

    pub fn note_addresses(&self, name: &str, addresses: &[IpAddr]) {
        let mut hosts = self.hosts();
        let idle = hosts.remove(name).map(|host| host.idle).unwrap_or_default();
        hosts.insert(name.to_owned(), Host { addresses: addresses.to_vec(), looked_up_at: Instant::now(), idle });
    }

    /// Makes the next request look the name up, since a failure may mean that the receiver has moved.
    pub fn forget_addresses(&self, name: &str) {
        if let Some(host) = self.hosts().get_mut(name) {
            host.addresses.clear();
        }
    }

    pub fn close_idle(&self) {
        let mut expired = Vec::new();
        self.hosts().retain(|_, host| {
            expired.extend(host.idle.extract_if(.., |(_, since)| since.elapsed() >= IDLE_TIMEOUT));
            !host.idle.is_empty() || host.looked_up_at.elapsed() < LOOKUP_LIFETIME
        });
        for (connection, _) in expired {
            connection.close();
        }
    }

    fn hosts(&self) -> MutexGuard<'_, HashMap<String, Host>> {
        lock(&self.hosts)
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
