//! Turns a name into the addresses that may be connected to, so that what is checked is what is used.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv6Addr, ToSocketAddrs, UdpSocket};
use std::os::unix::net::UnixDatagram;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::oneshot;

use super::{Guard, failure};
use crate::model::{ErrorKind, Failure, lock, message};

/// A lookup may block for as long as the name's servers take.
pub type Lookup = Arc<dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync>;

type Answer = Result<Vec<IpAddr>, Failure>;
type Waiting = HashMap<String, Vec<oneshot::Sender<Answer>>>;

pub fn system_lookup(name: &str) -> io::Result<Vec<IpAddr>> {
    match (name, 0).to_socket_addrs() {
        Ok(found) => Ok(found.map(|address| address.ip()).collect()),
        // With no descriptor to spare, getaddrinfo may report only that the name is unknown.
        Err(error) => Err(UnixDatagram::unbound().err().unwrap_or(error)),
    }
}

#[derive(Clone)]
pub struct Resolver {
    guard: Guard,
    lookup: Lookup,
    waiting: Arc<Mutex<Waiting>>,
}

impl Resolver {
    pub fn new(guard: Guard, lookup: Lookup) -> Self {
        Self { guard, lookup, waiting: Arc::default() }
    }

    /// Returns the name's addresses that the guard permits. The list is never empty.
    ///
    /// A lookup cannot be cancelled, so slow names could fill tokio's blocking pool and hold up all
    /// others, and shutdown too. Each name gets one thread instead, however many wait for it.
    pub async fn permitted(&self, name: &str) -> Answer {
        let (sender, answer) = oneshot::channel();
        let is_first = {
            let mut waiting = self.waiting();
            let waiters = waiting.entry(name.to_owned()).or_default();
            waiters.push(sender);
            waiters.len() == 1
        };
        if is_first {
            let resolver = self.clone();
            let owned = name.to_owned();
            let look_up = move || resolver.announce(&owned, &resolver.look_up(&owned));
            if let Err(error) = std::thread::Builder::new().name("dns".to_owned()).spawn(look_up) {
                self.announce(name, &Err(failure::internal(message!("attempt-dns-lookup-not-started", cause = error))));
            }
        }
        answer.await.map_err(|error| failure::internal(message!("attempt-dns-lookup-lost", cause = error)))?
    }

    fn look_up(&self, name: &str) -> Answer {
        let mut addresses = (self.lookup)(name).map_err(|error| {
            if failure::is_shortage(&error) {
                return failure::internal(message!("attempt-dns-lookup-failed", cause = error));
            }
            Failure::new(ErrorKind::UnknownHost, message!("attempt-unknown-host", name))
        })?;
        addresses.retain(|address| self.guard.permits(*address));
        if addresses.is_empty() {
            // The addresses are left out: they would tell a merchant about our network.
            let message = message!("attempt-private-name", name);
            return Err(Failure::new(ErrorKind::BlockedAddress, message));
        }
        Ok(addresses)
    }

    fn announce(&self, name: &str, answer: &Answer) {
        let waiters = self.waiting().remove(name);
        for waiter in waiters.into_iter().flatten() {
            // A waiter that has timed out no longer listens.
            let _ = waiter.send(answer.clone());
        }
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        lock(&self.waiting)
    }
}

/// On a host without IPv6, connecting fails as it does when local ports run out. That would pass
/// for our own fault, and hide what the name's IPv4 address answered. This asks the kernel and sends nothing.
pub fn lacks_ipv6_route(address: IpAddr) -> bool {
    let probe = || UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))?.connect((address, 443));
    address.to_canonical().is_ipv6() && probe().is_err_and(|error| !failure::is_shortage(&error))
}
