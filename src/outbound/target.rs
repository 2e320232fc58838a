//! A webhook's URL, checked and taken apart once.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Uri};
use percent_encoding::percent_decode_str;
use rustls::pki_types::DnsName;
use sha2::{Digest, Sha256};
use url::{Host, ParseError, Position, Url};

use super::masks::{self, MASK};
use crate::model::limits::URL_CHARS;
use crate::model::{Lane, Message, OWN_LANE, message, refuse_invisible};

const NOT_HTTP: Message = message!("url-not-http");
const BAD_HOST: Message = message!("url-bad-host");
const BAD_PORT: Message = message!("url-bad-port");
const CUT_PASSWORD: Message = message!("url-cut-password");

/// It has no `Debug` or `Display`, so that neither its password nor its query can slip into a log.
#[derive(Clone)]
pub struct Target {
    text: String,
    without_password: String,
    origin: String,
    /// Like `uri`, it has no credentials and no fragment.
    pub(super) url: Url,
    pub(super) uri: Uri,
    /// The URL's `user:password`, as Basic authentication.
    pub(super) authorization: Option<HeaderValue>,
}

impl Target {
    /// Reads a URL that someone has just typed, and also refuses what is surely a slip.
    pub fn parse_new(text: &str) -> Result<Self, Message> {
        refuse_invisible(text)?;
        let target = Self::parse(text)?;
        if matches!(target.name(), "http" | "https") {
            return Err(message!("url-scheme-twice"));
        }
        let is_dotless = target.url.domain().is_some_and(|name| !name.contains('.'));
        if is_dotless && has_late_at_sign(text) {
            return Err(CUT_PASSWORD);
        }
        if has_mask(text) {
            return Err(message!("url-masked-password"));
        }
        if masks::query_values(text.trim()).any(|value| value == MASK) {
            return Err(message!("url-masked-query"));
        }
        Ok(target)
    }

    /// Reads a URL that someone has edited from this one's masked form. The mask stands for this one's password,
    /// but only where the request goes to the same host and is no easier to read.
    pub fn parse_edit(&self, text: &str) -> Result<Self, Message> {
        let edited = Self::parse(text)?;
        let is_as_safe = edited.host() == self.host() && (edited.is_https() || !self.is_https());
        let (Ok(new), Ok(old)) = (Url::parse(&edited.text), Url::parse(&self.text)) else { return Err(BAD_HOST) };
        match (new.username(), new.password(), old.password()) {
            (user, Some(MASK), Some(password)) if is_as_safe => {
                Self::parse_new(with_credentials(&new, user, Some(password)).as_str())
            }
            (MASK, None, None) if is_as_safe && self.has_credentials() => {
                Self::parse_new(with_credentials(&new, old.username(), None).as_str())
            }
            _ => Self::parse_new(text),
        }
    }

    /// Reads any URL that a release has accepted. The error is a message for the URL's field.
    pub fn parse(text: &str) -> Result<Self, Message> {
        let text = text.trim();
        check_text(text)?;
        let mut url = Url::parse(text).map_err(|error| match error {
            ParseError::InvalidPort if has_late_at_sign(text) => CUT_PASSWORD,
            ParseError::InvalidPort => BAD_PORT,
            _ => BAD_HOST,
        })?;
        if url.port() == Some(0) {
            return Err(BAD_PORT);
        }
        if url.domain().is_some_and(|name| DnsName::try_from(name).is_err()) {
            return Err(BAD_HOST);
        }

        let authorization = basic_authorization(&url);
        let without_password = match (&authorization, url.password()) {
            (None, _) => text.to_owned(),
            (Some(_), Some(_)) => with_credentials(&url, url.username(), Some(MASK)).into(),
            // A user name on its own is a token.
            (Some(_), None) => with_credentials(&url, MASK, None).into(),
        };
        url = with_credentials(&url, "", None);
        url.set_fragment(None);
        let uri = url.as_str().parse().map_err(|_| message!("url-not-encoded"))?;
        let origin = url.origin().ascii_serialization();
        Ok(Self { text: text.to_owned(), without_password, origin, url, uri, authorization })
    }

    /// Returns the whole URL as it was registered, password included.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns the URL with its password hidden, for an operator who may change it.
    pub fn without_password(&self) -> &str {
        &self.without_password
    }

    /// Also hides the values of its query. This is all that is stored in the clear, or shown to a viewer.
    pub fn masked(&self) -> String {
        masks::mask_query(&self.without_password)
    }

    /// Returns the scheme, host and port, which is all of a URL that may be logged.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Returns the value of a request's `Host` header.
    pub fn host(&self) -> &str {
        host_in(&self.url)
    }

    /// Returns the host without its port.
    pub(super) fn name(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterHost]
    }

    pub(super) fn port(&self) -> u16 {
        self.url.port_or_known_default().unwrap_or_default()
    }

    pub fn has_credentials(&self) -> bool {
        self.authorization.is_some()
    }

    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// Returns the host, if it is an IP address in any spelling.
    pub(super) fn literal(&self) -> Option<IpAddr> {
        match self.url.host()? {
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        }
    }
}

/// Returns [`Target::host`] of a URL that was stored, whatever rules URLs have had to meet since.
pub fn host_of(url: &str) -> Option<String> {
    Url::parse(url).ok().map(|url| host_in(&url).to_owned())
}

/// Returns the lane in which a webhook's delivery to a callback waits. Either URL may be masked.
pub fn lane_of(callback_url: &str, webhook_url: &str) -> Lane {
    let origin_of = |url| Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
    let origin = origin_of(callback_url);
    if origin == origin_of(webhook_url) {
        return OWN_LANE;
    }
    let digest = Sha256::digest(origin);
    (Lane::from_be_bytes([digest[0], digest[1]]) & Lane::MAX).max(1)
}

/// Says whether a URL of any scheme names this machine, to which a secret may go without TLS.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn host_in(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

fn has_mask(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| url.password().unwrap_or(url.username()) == MASK)
}

/// A `/`, `?` or `#` in a password ends the authority early, and makes a host of the user's name.
fn has_late_at_sign(text: &str) -> bool {
    let after_scheme = text.split_once("://").unwrap_or_default().1;
    after_scheme.split_once(['/', '?', '#']).is_some_and(|(_, after_host)| after_host.contains('@'))
}

/// Refuses what the URL parser would silently mend, since the result might not be what was meant.
fn check_text(text: &str) -> Result<(), Message> {
    if text.is_empty() {
        return Err(message!("blank"));
    }
    if text.chars().count() > URL_CHARS {
        return Err(message!("too-long", max = URL_CHARS));
    }
    if text.contains(char::is_control) {
        return Err(message!("url-control-character"));
    }
    if text.contains('\\') {
        return Err(message!("url-backslash"));
    }
    let (scheme, rest) = text.split_once("://").ok_or(NOT_HTTP)?;
    if !scheme.eq_ignore_ascii_case("https") && !scheme.eq_ignore_ascii_case("http") {
        return Err(NOT_HTTP);
    }
    if rest.starts_with('/') { Err(BAD_HOST) } else { Ok(()) }
}

fn with_credentials(url: &Url, user: &str, password: Option<&str>) -> Url {
    let mut url = url.clone();
    // These fail only on a URL with no host, which has no credentials either.
    let _ = (url.set_password(password), url.set_username(user));
    url
}

fn basic_authorization(url: &Url) -> Option<HeaderValue> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let pair: Vec<u8> = percent_decode_str(&pair).collect();
    let mut value = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(pair))).ok()?;
    value.set_sensitive(true);
    Some(value)
}
