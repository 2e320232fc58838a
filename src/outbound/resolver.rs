//! Turns a name into the addresses that may be connected to, so that what is checked is what is used.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv6Addr, UdpSocket};
use std::os::unix::net::UnixDatagram;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dns_lookup::LookupErrorKind;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::{Guard, failure};
use crate::model::{ErrorKind, Failure, lock, message};

/// A lookup that has no answer after this long is reason to test our own DNS.
const PATIENCE: Duration = Duration::from_secs(1);

/// A lookup may block for as long as the name's servers take. It fails with `NotFound` if they say that there is no such name.
pub type Lookup = Arc<dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync>;

#[derive(Clone)]
enum Answer {
    Settled(Result<Vec<IpAddr>, Failure>),
    /// No server gave an answer. Those may be the name's own, or ours.
    Unanswered,
}

type Waiting = HashMap<String, Vec<oneshot::Sender<Answer>>>;

pub fn system_lookup(name: &str) -> io::Result<Vec<IpAddr>> {
    dns_lookup::lookup_host(name).map(Iterator::collect).map_err(|error| {
        // With no descriptor to spare, getaddrinfo may report only that the name is unknown.
        match (UnixDatagram::unbound(), error.kind()) {
            (Err(shortage), _) => shortage,
            (_, LookupErrorKind::NoName | LookupErrorKind::NoData) => io::ErrorKind::NotFound.into(),
            _ => error.into(),
        }
    })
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
    /// If nobody answers, the merchant is blamed only if our own DNS does answer about another name.
    pub async fn permitted(&self, name: &str, deadline: Instant) -> Result<Vec<IpAddr>, Failure> {
        let patience = PATIENCE.min((deadline - Instant::now()) / 2);
        let mut asked = self.ask(name);
        let mut answer = timeout_at(Instant::now() + patience, &mut asked).await;
        if let Ok(Ok(Answer::Settled(result))) = answer {
            return result;
        }
        let control = self.ask(&control_name(name));
        if answer.is_err() {
            answer = timeout_at(deadline, asked).await;
        }
        let merchants_failure = match answer {
            Ok(Ok(Answer::Settled(result))) => return result,
            Ok(Ok(Answer::Unanswered)) => unknown_host(name),
            Ok(Err(error)) => return Err(failure::internal(message!("attempt-dns-lookup-lost", cause = error))),
            Err(_) => Failure::new(ErrorKind::Timeout, message!("attempt-lookup-timeout", name)),
        };
        match timeout_at(deadline, control).await {
            Ok(Ok(Answer::Settled(_))) => Err(merchants_failure),
            _ => Err(failure::internal(message!("attempt-dns-down", name))),
        }
    }

    /// A lookup cannot be cancelled, so slow names could fill tokio's blocking pool and hold up all
    /// others, and shutdown too. Each name gets one thread instead, however many wait for it.
    fn ask(&self, name: &str) -> oneshot::Receiver<Answer> {
        let (sender, answer) = oneshot::channel();
        let is_first = {
            let mut waiting = lock(&self.waiting);
            let waiters = waiting.entry(name.to_owned()).or_default();
            waiters.push(sender);
            waiters.len() == 1
        };
        if is_first {
            let resolver = self.clone();
            let owned = name.to_owned();
            let look_up = move || resolver.announce(&owned, &resolver.look_up(&owned));
            if let Err(error) = std::thread::Builder::new().name("dns".to_owned()).spawn(look_up) {
                let failure = failure::internal(message!("attempt-dns-lookup-not-started", cause = error));
                self.announce(name, &Answer::Settled(Err(failure)));
            }
        }
        answer
    }

    fn look_up(&self, name: &str) -> Answer {
        Answer::Settled(match (self.lookup)(name) {
            Ok(addresses) => self.only_permitted(name, addresses),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(unknown_host(name)),
            Err(error) if failure::is_shortage(&error) => {
                Err(failure::internal(message!("attempt-dns-lookup-failed", cause = error)))
            }
            Err(_) => return Answer::Unanswered,
        })
    }

    fn only_permitted(&self, name: &str, mut addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>, Failure> {
        addresses.retain(|address| self.guard.permits(*address));
        if addresses.is_empty() {
            // The addresses are left out: they would tell a merchant about our network.
            let message = message!("attempt-private-name", name);
            return Err(Failure::new(ErrorKind::BlockedAddress, message));
        }
        Ok(addresses)
    }

    fn announce(&self, name: &str, answer: &Answer) {
        let waiters = lock(&self.waiting).remove(name);
        for waiter in waiters.into_iter().flatten() {
            // A waiter that has timed out no longer listens.
            let _ = waiter.send(answer.clone());
        }
    }
}

fn unknown_host(name: &str) -> Failure {
    Failure::new(ErrorKind::UnknownHost, message!("attempt-unknown-host", name))
}

/// Makes up a name under the same top-level domain, which a working DNS denies. It changes every few seconds,
/// so that no cache has the answer, while the attempts of one moment share a lookup.
fn control_name(name: &str) -> String {
    let top_level = name.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
    format!("pixhook-dns-check-{}.{top_level}.", chrono::Utc::now().timestamp() / 5)
}

/// On a host without IPv6, connecting fails as it does when local ports run out. That would pass
/// for our own fault, and hide what the name's IPv4 address answered. This asks the kernel and sends nothing.
pub fn lacks_ipv6_route(address: IpAddr) -> bool {
    let probe = || UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))?.connect((address, 443));
    address.to_canonical().is_ipv6() && probe().is_err_and(|error| !failure::is_shortage(&error))
}
