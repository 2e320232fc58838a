//! One try of a delivery, and the ways it can end.

use std::time::Duration;

use bytes::Bytes;

use super::{Time, word_enum};

word_enum! {
    /// Why an attempt did not succeed.
    ErrorKind {
        /// The receiver answered, but not with a 2xx or a redirect.
        HttpStatus,
        Redirect,
        Timeout,
        ConnectionRefused,
        ConnectionClosed,
        Unreachable,
        UnknownHost,
        BlockedAddress,
        CertificateExpired,
        CertificateUntrusted,
        CertificateWrongName,
        ClientCertificateRefused,
        Tls,
        InvalidResponse,
        /// The node that was sending it stopped before it could record the result.
        Interrupted,
        /// A fault of our own, such as no free socket or an unreachable proxy.
        Internal,
    }
}

impl ErrorKind {
    /// Our own faults spend none of a delivery's schedule, and their details are not for merchants.
    pub fn is_our_fault(self) -> bool {
        matches!(self, Self::Interrupted | Self::Internal)
    }
}

/// A receiver's answer, whatever its status.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub location: Option<String>,
    pub retry_after: Option<String>,
    pub excerpt: Bytes,
}

impl Reply {
    /// What is wrong with this answer; nothing for a 2xx.
    pub fn failure(&self) -> Option<Failure> {
        let status = self.status;
        match (status, &self.location) {
            (200..300, _) => None,
            (300..400, Some(location)) => Some(Failure::new(
                ErrorKind::Redirect,
                format!(
                    "The server answered {status} with Location: {location}. Redirects are not followed; register the final URL."
                ),
            )),
            _ => Some(Failure::new(
                ErrorKind::HttpStatus,
                format!("The server answered {status}; only a 2xx counts as success."),
            )),
        }
    }
}

/// A kind, and a sentence that a merchant can act on. It never holds a URL's password or query.
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: ErrorKind,
    pub message: String,
}

impl Failure {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        // PostgreSQL's text cannot hold NUL, and one such message would fail its whole batch.
        Self { kind, message: message.into().replace('\0', "\u{fffd}") }
    }
}

/// An ended attempt, as it is logged.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub started_at: Time,
    pub duration: Duration,
    pub reply: Option<Reply>,
    pub failure: Option<Failure>,
}

impl Attempt {
    pub fn new(started_at: Time, duration: Duration, result: Result<Reply, Failure>) -> Self {
        let (failure, reply) = match result {
            Ok(reply) => (reply.failure(), Some(reply)),
            Err(failure) => (Some(failure), None),
        };
        Self { started_at, duration, reply, failure }
    }

    pub fn ended_at(&self) -> Time {
        self.started_at + self.duration
    }
}
