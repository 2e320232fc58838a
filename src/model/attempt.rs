//! One try of a delivery, the ways it can end, and `Retry-After` as servers really write it.

use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use chrono::{DateTime, NaiveTime};

use super::{Message, Time, message, word_enum};

word_enum! {
    /// Why an attempt did not succeed.
    ErrorKind {
        /// The receiver answered, but not with a 2xx or a redirect.
        HttpStatus,
        Redirect,
        /// A firewall answered with a challenge for a browser, whatever its status.
        Challenge,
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
        /// The webhook's token endpoint gave no token.
        Oauth2,
        /// The dialect's file could not write the request, so none was sent.
        BadTemplate,
        /// Its result is not on record: it was cancelled in flight, its node stopped, or the database refused the record.
        Interrupted,
        /// A fault of our own, such as no free socket or an unreachable proxy.
        Internal,
    }
}

word_enum! {
    /// Why an attempt sent its request again at once. The receiver may have got it both times.
    ResentAfter {
        /// The connection broke or was closed, before an answer or with one that blames it.
        ConnectionClosed,
        /// The receiver answered 401 to an OAuth 2 token.
        TokenRefused,
    }
}

impl ErrorKind {
    /// Only this kind's error holds words of the receiver's, which could echo a payload. An erasure relies on that.
    pub const QUOTES_RECEIVER: Self = Self::Redirect;

    /// Our own faults spend none of a delivery's schedule, and their details are not for merchants.
    pub fn is_our_fault(self) -> bool {
        matches!(self, Self::Interrupted | Self::Internal | Self::BadTemplate)
    }

    /// Describes an error that was stored without a code, as far as its kind and the answer's status tell.
    pub fn describe(self, status: Option<i16>) -> Message {
        match (self, status) {
            (Self::HttpStatus, Some(status)) => message!("attempt-http-status", status),
            (Self::HttpStatus, None) => message!("kind-http-status"),
            (Self::Redirect, _) => message!("kind-redirect"),
            (Self::Challenge, _) => message!("attempt-challenge"),
            (Self::Timeout, _) => message!("kind-timeout"),
            (Self::ConnectionRefused, _) => message!("attempt-connection-refused"),
            (Self::ConnectionClosed, _) => message!("attempt-connection-closed"),
            (Self::Unreachable, _) => message!("kind-unreachable"),
            (Self::UnknownHost, _) => message!("kind-unknown-host"),
            (Self::BlockedAddress, _) => message!("kind-blocked-address"),
            (Self::CertificateExpired, _) => message!("kind-certificate-expired"),
            (Self::CertificateUntrusted, _) => message!("attempt-certificate-untrusted"),
            (Self::CertificateWrongName, _) => message!("attempt-certificate-wrong-name"),
            (Self::ClientCertificateRefused, _) => message!("kind-client-certificate-refused"),
            (Self::Tls, _) => message!("kind-tls"),
            (Self::InvalidResponse, _) => message!("kind-invalid-response"),
            (Self::Oauth2, _) => message!("kind-oauth2"),
            (Self::Interrupted, _) => message!("kind-interrupted"),
            (Self::Internal | Self::BadTemplate, _) => message!("attempt-our-fault"),
        }
    }
}

/// A receiver's answer, whatever its status.
#[derive(Clone, Debug, Default)]
pub struct Response {
    pub status: u16,
    pub location: Option<String>,
    pub retry_after: Option<String>,
    /// This is its `Date` header.
    pub date: Option<String>,
    /// A header says that a firewall answered with a challenge, so the request never reached the receiver.
    pub is_challenge: bool,
    /// It refused a revoked token, and the rate limit forbade a second request within the attempt.
    pub is_due_again: bool,
    /// Only a failure's are kept, as one `name: value` to a line.
    pub headers: Option<String>,
    pub excerpt: Bytes,
}

impl Response {
    /// Returns the wait that its `Retry-After` asks for.
    pub fn asked_wait(&self, now: Time) -> Option<Duration> {
        retry_after_wait(self.retry_after.as_deref()?, self.date.as_deref(), now)
    }

    /// What is wrong with this answer; nothing for a 2xx.
    pub fn failure(&self) -> Option<Failure> {
        let status = self.status;
        match (status, &self.location) {
            (200..300, _) => None,
            (300..400, Some(location)) => {
                Some(Failure::new(ErrorKind::Redirect, message!("attempt-redirect", status, location)))
            }
            _ => Some(Failure::new(ErrorKind::HttpStatus, message!("attempt-http-status", status))),
        }
    }
}

/// A kind, and a sentence that a merchant can act on. It never holds a URL's password or query.
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: ErrorKind,
    /// The sentence in English, as the APIs and the log give it.
    pub message: String,
    /// The same sentence by its code, for the pages to translate.
    pub coded: Message,
}

impl Failure {
    pub fn new(kind: ErrorKind, message: Message) -> Self {
        // PostgreSQL's text cannot hold NUL, and one such message would fail its whole batch.
        let coded = message.without_nul();
        Self { kind, message: coded.to_string(), coded }
    }
}

/// What an attempt sent, and where.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// This names the URL that the webhook had.
    pub url_revision: i32,
    /// The request went to its event's `callback_url` instead.
    pub to_callback_url: bool,
    /// There is none if no connection was made.
    pub remote_address: Option<IpAddr>,
    pub packed_headers: Vec<u8>,
    /// There is one if a file's template wrote it for this attempt.
    pub body: Option<bytes::Bytes>,
    /// This is from [`UrlEnding::masked`](super::UrlEnding::masked).
    pub url_ending: Option<String>,
    pub resent_after: Option<ResentAfter>,
}

/// An ended attempt, as it is logged.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub started_at: Time,
    pub duration: Duration,
    pub reply: Option<Response>,
    pub failure: Option<Failure>,
    pub evidence: Evidence,
}

impl Attempt {
    /// `judge` says what is wrong with an answer.
    pub fn new(
        started_at: Time,
        duration: Duration,
        result: Result<Response, Failure>,
        judge: impl FnOnce(&Response) -> Option<Failure>,
    ) -> Self {
        let (failure, reply) = match result {
            Ok(reply) if reply.is_challenge => {
                (Some(Failure::new(ErrorKind::Challenge, message!("attempt-challenge"))), Some(reply))
            }
            Ok(reply) => (judge(&reply), Some(reply)),
            Err(failure) => (Some(failure), None),
        };
        Self { started_at, duration, reply, failure, evidence: Evidence::default() }
    }

    pub fn error_kind(&self) -> Option<ErrorKind> {
        self.failure.as_ref().map(|failure| failure.kind)
    }

    pub fn ended_at(&self) -> Time {
        self.started_at + self.duration
    }
}

/// Nobody asks for a wait of over thirty years, so a larger number is a Unix time.
const UNIX_SECONDS: std::ops::Range<f64> = 1e9..1e10;
const UNIX_MILLISECONDS: std::ops::Range<f64> = 1e12..1e13;

/// A time counts from the reply's own `date`, since the server's clock may differ from ours.
fn retry_after_wait(header: &str, date: Option<&str>, now: Time) -> Option<Duration> {
    let until = match (parse_time(header), parse_seconds(header)) {
        (Some(time), _) => time,
        (_, Some(number)) if UNIX_SECONDS.contains(&number) => Time::from_timestamp_millis((number * 1e3) as i64)?,
        (_, Some(number)) if UNIX_MILLISECONDS.contains(&number) => Time::from_timestamp_millis(number as i64)?,
        (_, Some(seconds)) => return Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        (None, None) => return humantime::parse_duration(header.trim()).ok(),
    };
    (until - date.and_then(parse_time).unwrap_or(now)).to_std().ok()
}

/// A proxy joins a repeated header with a comma.
fn parse_seconds(text: &str) -> Option<f64> {
    let first = text.split(',').next()?.trim();
    // This is how .NET writes a duration.
    if let Ok(clock) = NaiveTime::parse_from_str(first, "%H:%M:%S%.f") {
        return Some((clock - NaiveTime::MIN).as_seconds_f64());
    }
    first.parse().ok().filter(|_| first.starts_with(|letter: char| letter.is_ascii_digit()))
}

fn parse_time(text: &str) -> Option<Time> {
    let text = text.trim();
    if let Ok(time) = httpdate::parse_http_date(text) {
        return Some(time.into());
    }
    // The day of the week adds nothing, and may be wrong or in another language.
    let without_weekday = text.split_once(',').map_or(text, |(_, rest)| rest).replace("UTC", "GMT");
    let time = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(without_weekday.trim()));
    Some(time.ok()?.to_utc())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_asks_for_the_same_wait() {
        let now: Time = "2026-12-05T12:00:00Z".parse().unwrap();
        for header in [
            " 90 ",
            "90.0",
            "90, 90",
            "90s",
            "00:01:30",
            "90 seconds",
            "1796472090",
            "1796472090000",
            "Sat, 05 Dec 2026 12:01:30 GMT",
            "Saturday, 05-Dec-26 12:01:30 GMT",
            "Sat Dec  5 12:01:30 2026",
            "Mon, 5 Dec 2026 12:01:30 UTC",
            "Sat, 05 Dec 2026 09:01:30 -0300",
            "2026-12-05T09:01:30.000-03:00",
        ] {
            assert_eq!(retry_after_wait(header, None, now), Some(Duration::from_secs(90)), "{header}");
        }
        assert_eq!(retry_after_wait("0.5", None, now), Some(Duration::from_millis(500)));
        let an_hour_behind =
            retry_after_wait("Sat, 05 Dec 2026 11:01:30 GMT", Some("Sat, 05 Dec 2026 11:00:00 GMT"), now);
        assert_eq!(an_hour_behind, Some(Duration::from_secs(90)));
        for header in ["", "-5", "NaN", "inf", "soon", "Sat, 05 Dec 2026 11:00:00 GMT"] {
            assert_eq!(retry_after_wait(header, None, now), None, "{header}");
        }
    }
}
