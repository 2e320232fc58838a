//! Gives each error of the libraries a kind, and a sentence that a merchant can act on.

use std::error::Error;
use std::io;
use std::time::Duration;

use rustix::io::Errno;

use super::tls_failure;
use crate::model::{ErrorKind, Failure, Message, message};

type Cause<'a> = &'a (dyn Error + 'static);

/// `error` must not print the URL.
pub fn explain(error: Cause) -> Failure {
    let causes: Vec<Cause> = std::iter::successors(Some(error), |cause| cause_of(*cause)).collect();
    causes.iter().rev().find_map(|cause| recognise(*cause)).unwrap_or_else(|| {
        let root = causes.last().unwrap_or(&error);
        Failure::new(ErrorKind::Unreachable, message!("attempt-unreachable", cause = root))
    })
}

pub fn internal(message: Message) -> Failure {
    Failure::new(ErrorKind::Internal, message)
}

pub fn timeout(limit: Duration) -> Failure {
    let limit = humantime::format_duration(limit);
    Failure::new(ErrorKind::Timeout, message!("attempt-timeout", limit))
}

pub fn connect_timeout() -> Failure {
    Failure::new(ErrorKind::Timeout, message!("attempt-connect-timeout"))
}

pub fn lookup_timeout(name: &str) -> Failure {
    Failure::new(ErrorKind::Timeout, message!("attempt-lookup-timeout", name))
}

pub fn no_ipv6_route() -> Failure {
    Failure::new(ErrorKind::Unreachable, message!("attempt-no-ipv6-route"))
}

/// Whether this machine has run out of descriptors or memory.
pub fn is_shortage(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM | Errno::NOBUFS))
}

/// An `io::Error`'s `source` skips the error that it wraps.
fn cause_of(error: Cause<'_>) -> Option<Cause<'_>> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as Cause),
        None => error.source(),
    }
}

fn recognise(cause: Cause) -> Option<Failure> {
    match cause.downcast_ref() {
        Some(error) => Some(tls_failure::after_agreement(error)),
        None => of_socket(cause.downcast_ref()?),
    }
}

fn of_socket(error: &io::Error) -> Option<Failure> {
    use io::ErrorKind as Io;
    match error.kind() {
        _ if is_shortage(error) => Some(internal(message!("attempt-no-socket", cause = error))),
        Io::AddrNotAvailable | Io::AddrInUse => Some(internal(message!("attempt-no-local-port", cause = error))),
        Io::ConnectionRefused => {
            Some(Failure::new(ErrorKind::ConnectionRefused, message!("attempt-connection-refused")))
        }
        Io::ConnectionReset | Io::ConnectionAborted | Io::BrokenPipe | Io::UnexpectedEof | Io::NotConnected => {
            Some(closed())
        }
        Io::TimedOut => Some(connect_timeout()),
        _ => None,
    }
}

pub fn closed() -> Failure {
    Failure::new(ErrorKind::ConnectionClosed, message!("attempt-connection-closed"))
}
