//! One `POST`, and its bytes on the wire.

use std::net::IpAddr;

use bytes::Bytes;
use http::HeaderValue;
use url::Position;

use super::Target;
use crate::model::{Headers, ResentAfter, UrlEnding};

const JSON: HeaderValue = HeaderValue::from_static("application/json");
const ANYTHING: HeaderValue = HeaderValue::from_static("*/*");

pub struct Request<'a> {
    pub(super) target: &'a Target,
    /// Once the request has been sent, these are all the headers that went with it.
    pub headers: Headers,
    body: Bytes,
    pub url_ending: UrlEnding,
    /// These sign it and are never sent, but the receiver knows them and may quote them.
    pub signing_keys: [Option<&'a str>; 3],
    /// Sending notes here the address that it last connected to, even if it is then cancelled.
    pub remote_address: Option<IpAddr>,
    pub resent_after: Option<ResentAfter>,
}

impl<'a> Request<'a> {
    /// Adds the headers that describe the body and the URL, but for those that `headers` has already.
    pub fn new(target: &'a Target, mut headers: Headers, body: Bytes) -> Self {
        let usual = [
            ("Content-Type", Some(JSON)),
            ("Content-Length", Some(body.len().into())),
            // Some firewalls take a request without it for a robot's.
            ("Accept", Some(ANYTHING)),
            ("Authorization", target.authorization.clone()),
            ("Host", HeaderValue::from_str(target.host()).ok()),
        ];
        for (name, value) in usual {
            if let (None, Some(value)) = (headers.get(name), value) {
                headers.set(name, value);
            }
        }
        Self {
            target,
            headers,
            body,
            url_ending: UrlEnding::None,
            signing_keys: [None; 3],
            remote_address: None,
            resent_after: None,
        }
    }

    /// The head and the body are written at once, since some receivers expect them in one read.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(512 + self.body.len());
        bytes.extend_from_slice(b"POST ");
        for part in self.url_ending.after(&self.target.url[Position::BeforePath..]) {
            bytes.extend_from_slice(part.as_bytes());
        }
        bytes.extend_from_slice(b" HTTP/1.1\r\n");
        for (name, value) in self.headers.iter() {
            for part in [name.as_bytes(), b": ", value.as_bytes(), b"\r\n"] {
                bytes.extend_from_slice(part);
            }
        }
        bytes.extend_from_slice(b"\r\n");
        bytes.extend_from_slice(&self.body);
        bytes
    }
}
