//! Gives each error of the libraries a kind, and a sentence that a merchant can act on.

use std::error::Error;
use std::io;
use std::time::Duration;

use rustix::io::Errno;
use rustls::{AlertDescription as Alert, CertificateError as Certificate};

use crate::model::{ErrorKind, Failure, Message, message};

type Cause<'a> = &'a (dyn Error + 'static);

/// Carries a failure of our own resolver or tunnel through the HTTP client.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Known(pub Failure);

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
    let message = message!("attempt-connect-timeout");
    Failure::new(ErrorKind::Timeout, message)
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
    if let Some(Known(failure)) = cause.downcast_ref() {
        Some(failure.clone())
    } else if let Some(error) = cause.downcast_ref() {
        Some(of_tls(error))
    } else if let Some(error) = cause.downcast_ref() {
        of_socket(error)
    } else if let Some(error) = cause.downcast_ref() {
        of_http(error)
    } else {
        cause.is::<tower::timeout::error::Elapsed>().then(connect_timeout)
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

fn of_http(error: &hyper::Error) -> Option<Failure> {
    if error.is_parse() {
        let message = message!("attempt-invalid-response", cause = error);
        return Some(Failure::new(ErrorKind::InvalidResponse, message));
    }
    (error.is_incomplete_message() || error.is_canceled() || error.is_closed()).then(closed)
}

fn closed() -> Failure {
    let message = message!("attempt-connection-closed");
    Failure::new(ErrorKind::ConnectionClosed, message)
}

fn of_tls(error: &rustls::Error) -> Failure {
    match error {
        rustls::Error::InvalidCertificate(problem) => of_certificate(problem),
        rustls::Error::AlertReceived(
            alert @ (Alert::CertificateRequired
            | Alert::NoCertificate
            | Alert::BadCertificate
            | Alert::UnsupportedCertificate
            | Alert::CertificateRevoked
            | Alert::CertificateExpired
            | Alert::CertificateUnknown
            | Alert::UnknownCA
            | Alert::AccessDenied),
        ) => Failure::new(
            ErrorKind::ClientCertificateRefused,
            message!("attempt-client-certificate-refused", alert = format!("{alert:?}")),
        ),
        _ => Failure::new(ErrorKind::Tls, message!("attempt-tls", cause = error)),
    }
}

fn of_certificate(problem: &Certificate) -> Failure {
    match problem {
        Certificate::Expired | Certificate::ExpiredContext { .. } => {
            Failure::new(ErrorKind::CertificateExpired, message!("attempt-certificate-expired"))
        }
        Certificate::NotValidYet | Certificate::NotValidYetContext { .. } => {
            Failure::new(ErrorKind::CertificateExpired, message!("attempt-certificate-not-valid-yet"))
        }
        Certificate::NotValidForName | Certificate::NotValidForNameContext { .. } => {
            Failure::new(ErrorKind::CertificateWrongName, message!("attempt-certificate-wrong-name"))
        }
        _ => Failure::new(ErrorKind::CertificateUntrusted, message!("attempt-certificate-untrusted")),
    }
}
