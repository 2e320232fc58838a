//! Gives each error of the libraries a kind, and a sentence that a merchant can act on.

use std::error::Error;
use std::fmt::Display;
use std::io;
use std::time::Duration;

use rustix::io::Errno;
use rustls::{AlertDescription as Alert, CertificateError as Certificate};

use crate::model::{ErrorKind, Failure};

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
        let advice = "Check that the server is up and that no firewall blocks it.";
        Failure::new(ErrorKind::Unreachable, format!("The server could not be reached: {root}. {advice}"))
    })
}

pub fn internal(what: &str, cause: impl Display) -> Failure {
    Failure::new(ErrorKind::Internal, format!("pixhook {what}: {cause}."))
}

pub fn timeout(limit: Duration) -> Failure {
    let limit = humantime::format_duration(limit);
    let advice = "Check that no firewall blocks it, and answer before doing any slow work.";
    Failure::new(ErrorKind::Timeout, format!("The server did not answer within {limit}. {advice}"))
}

pub fn connect_timeout() -> Failure {
    let message = "No connection could be made in time. Check that the server is up and that no firewall blocks it.";
    Failure::new(ErrorKind::Timeout, message)
}

pub fn no_ipv6_route() -> Failure {
    Failure::new(ErrorKind::Unreachable, "The server's IPv6 address cannot be reached. Give it an IPv4 address too.")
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
        _ if is_shortage(error) => Some(internal("could not open a connection", error)),
        Io::AddrNotAvailable | Io::AddrInUse => Some(internal("found no free local port", error)),
        Io::ConnectionRefused => Some(Failure::new(
            ErrorKind::ConnectionRefused,
            "The server refused the connection. Check that it is running and listens on the URL's port.",
        )),
        Io::ConnectionReset | Io::ConnectionAborted | Io::BrokenPipe | Io::UnexpectedEof | Io::NotConnected => {
            Some(closed())
        }
        Io::TimedOut => Some(connect_timeout()),
        _ => None,
    }
}

fn of_http(error: &hyper::Error) -> Option<Failure> {
    if error.is_parse() {
        let advice = "Check the URL's scheme and port.";
        let message = format!("The server's answer was not valid HTTP/1.1: {error}. {advice}");
        return Some(Failure::new(ErrorKind::InvalidResponse, message));
    }
    (error.is_incomplete_message() || error.is_canceled() || error.is_closed()).then(closed)
}

fn closed() -> Failure {
    let message = "The server closed the connection without answering. Look in its log for a crash or a restart.";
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
            format!(
                "The server demands a client certificate and did not accept the sender's ({alert:?}). \
                 Ask the sender for its certificate authority, and make the server trust it."
            ),
        ),
        _ => Failure::new(
            ErrorKind::Tls,
            format!(
                "The TLS handshake failed: {error}. Check that the URL's port serves HTTPS with TLS 1.2 or 1.3, \
                 and whether it demands a client certificate."
            ),
        ),
    }
}

fn of_certificate(problem: &Certificate) -> Failure {
    match problem {
        Certificate::Expired | Certificate::ExpiredContext { .. } => {
            Failure::new(ErrorKind::CertificateExpired, "The server's certificate has expired. Renew it.")
        }
        Certificate::NotValidYet | Certificate::NotValidYetContext { .. } => Failure::new(
            ErrorKind::CertificateExpired,
            "The server's certificate is not valid yet. Install one whose period has begun.",
        ),
        Certificate::NotValidForName | Certificate::NotValidForNameContext { .. } => Failure::new(
            ErrorKind::CertificateWrongName,
            "The server's certificate is for another name. Install one that lists the URL's host, or correct the URL.",
        ),
        _ => Failure::new(
            ErrorKind::CertificateUntrusted,
            "The server's certificate is self-signed, from an unknown authority or sent without its chain. \
             Install one from a public authority, with its intermediate certificates.",
        ),
    }
}
