//! Gives each error of the libraries, TLS's included, a kind and a sentence that a merchant can act on.

use std::error::Error;
use std::io;
use std::time::Duration;

use openssl::ssl::{self, SslRef};
use openssl::x509::X509VerifyResult;
use openssl_sys as sys;
use rustix::io::Errno;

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
        Some(error) => Some(of_tls_after_agreement(error)),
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

/// OpenSSL reports an alert from the server as its number plus this.
const ALERTS_FROM: i32 = 1_000;
const HANDSHAKE_FAILURE: i32 = ALERTS_FROM + 40;
const PROTOCOL_VERSION: i32 = ALERTS_FROM + 70;
const INSUFFICIENT_SECURITY: i32 = ALERTS_FROM + 71;
/// These alerts say that a certificate is missing, bad, unsupported, revoked, expired, unknown or not allowed.
const CERTIFICATE_ALERTS: [i32; 9] = [41, 42, 43, 44, 45, 46, 48, 49, 116];

/// These are reason codes from OpenSSL's `sslerr.h`.
const PACKET_LENGTH_TOO_LONG: i32 = 198;
const UNSUPPORTED_PROTOCOL: i32 = 258;
const WRONG_VERSION_NUMBER: i32 = 267;
const UNEXPECTED_EOF: i32 = 294;

pub fn of_handshake(error: &ssl::Error, ssl: &SslRef) -> Failure {
    if ssl.verify_result() != X509VerifyResult::OK {
        return of_certificate(ssl.verify_result());
    }
    let has_agreed_on_a_suite = ssl.peer_certificate().is_some();
    match reason_of(error) {
        None | Some((UNEXPECTED_EOF, _)) => Failure::new(ErrorKind::ConnectionClosed, message!("attempt-tls-closed")),
        Some((WRONG_VERSION_NUMBER | PACKET_LENGTH_TOO_LONG, _)) => {
            Failure::new(ErrorKind::Tls, message!("attempt-tls-not-served"))
        }
        Some((UNSUPPORTED_PROTOCOL | PROTOCOL_VERSION, _)) => {
            Failure::new(ErrorKind::Tls, message!("attempt-tls-too-old"))
        }
        Some((HANDSHAKE_FAILURE | INSUFFICIENT_SECURITY, _)) if !has_agreed_on_a_suite => {
            Failure::new(ErrorKind::Tls, message!("attempt-tls-nothing-shared"))
        }
        Some(_) => of_tls_after_agreement(error),
    }
}

/// Explains an error that came once the server had accepted our version and one of our suites.
fn of_tls_after_agreement(error: &ssl::Error) -> Failure {
    match reason_of(error) {
        None | Some((UNEXPECTED_EOF, _)) => closed(),
        // TLS 1.2 has no alert of its own for a missing certificate.
        Some((code, alert)) if code == HANDSHAKE_FAILURE || CERTIFICATE_ALERTS.contains(&(code - ALERTS_FROM)) => {
            Failure::new(ErrorKind::ClientCertificateRefused, message!("attempt-client-certificate-refused", alert))
        }
        Some((_, cause)) => Failure::new(ErrorKind::Tls, message!("attempt-tls", cause)),
    }
}

/// Gives the code and the words of the first error that TLS itself reported. There is none if the socket failed.
fn reason_of(error: &ssl::Error) -> Option<(i32, &'static str)> {
    const SSL_LIBRARY: i32 = 20;
    let errors = error.ssl_error()?.errors();
    let first = errors.iter().find(|error| error.library_code() == SSL_LIBRARY)?;
    Some((first.reason_code(), first.reason().unwrap_or("unknown error")))
}

fn of_certificate(problem: X509VerifyResult) -> Failure {
    match problem.as_raw() {
        sys::X509_V_ERR_CERT_HAS_EXPIRED => {
            Failure::new(ErrorKind::CertificateExpired, message!("attempt-certificate-expired"))
        }
        sys::X509_V_ERR_CERT_NOT_YET_VALID => {
            Failure::new(ErrorKind::CertificateExpired, message!("attempt-certificate-not-valid-yet"))
        }
        sys::X509_V_ERR_HOSTNAME_MISMATCH | sys::X509_V_ERR_IP_ADDRESS_MISMATCH => {
            Failure::new(ErrorKind::CertificateWrongName, message!("attempt-certificate-wrong-name"))
        }
        sys::X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT => {
            Failure::new(ErrorKind::CertificateUntrusted, message!("attempt-certificate-self-signed"))
        }
        sys::X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN
        | sys::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT
        | sys::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY
        | sys::X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE => {
            Failure::new(ErrorKind::CertificateUntrusted, message!("attempt-certificate-unknown-issuer"))
        }
        _ => {
            let cause = problem.error_string();
            Failure::new(ErrorKind::CertificateUntrusted, message!("attempt-certificate-refused", cause))
        }
    }
}
