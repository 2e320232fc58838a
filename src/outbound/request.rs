//! One `POST`: its bytes on the wire, and what is worth recording of its answer.

use std::net::IpAddr;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use http::HeaderValue;
use mime::Mime;
use url::Position;

use super::Target;
use super::answer::Head;
use super::connection::Answer;
use super::masks::{Echoes, SHORTEST_SECRET};
use crate::model::limits::REPLY_EXCERPT_BYTES;
use crate::model::{Headers, ResentAfter, Response, UrlEnding};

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
    /// Each request must then have its own place under the limit, so none is repeated within an attempt.
    pub has_rate_limit: bool,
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
            has_rate_limit: false,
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

const HEADER_BYTES: usize = 512;

/// With these headers AWS WAF, SiteGround, Cloudflare and Vercel say that they answered in the receiver's place.
const CHALLENGES: [&str; 4] = ["x-amzn-waf-action", "sg-captcha", "cf-mitigated", "x-vercel-mitigated"];

pub fn response_of(Answer { head, body, .. }: Answer, request: &Request<'_>) -> Response {
    // Every reply comes this way, so its headers are read once.
    let as_challenge = |sent: &[u8]| CHALLENGES.into_iter().find(|name| sent.eq_ignore_ascii_case(name.as_bytes()));
    let mut named = head.headers().filter_map(|(name, _)| as_challenge(name));
    let is_challenge = named.any(|name| head.lists(name, "challenge") || head.lists(name, "captcha"));
    let mut response = Response { status: head.status, is_challenge, ..Response::default() };
    let is_success = head.is_success() && !is_challenge;
    if is_success && body.len() < SHORTEST_SECRET {
        response.excerpt = in_utf_8(body, &head).into();
        return response;
    }
    let echoes = echoes_of(request);
    response.excerpt = masked(in_utf_8(body, &head), &echoes).into();
    if !is_success {
        let header = |name| head.get(name).map(text_of);
        response.location = header("location").map(|place| cut(echoes.mask(&without_secrets(&place)), HEADER_BYTES));
        (response.retry_after, response.date) = (header("retry-after"), header("date"));
        response.headers = Some(echoes.mask(&header_lines(&head)));
    }
    response
}

fn echoes_of(request: &Request<'_>) -> Echoes {
    let url = request.target.url.as_str();
    // A dialect's own parameters follow the URL's. A suffix would become a part of its last value.
    let url = if let UrlEnding::Query(_) = request.url_ending { &request.url_ending.after(url).concat() } else { url };
    let secret_headers = request.headers.iter().filter(|(_, value)| value.is_sensitive());
    let secret_headers = secret_headers.filter_map(|(_, value)| value.to_str().ok());
    Echoes::of(url, secret_headers.chain(request.signing_keys.into_iter().flatten()))
}

/// A body that repeats no secret keeps its bytes, which need not be text.
fn masked(body: Vec<u8>, echoes: &Echoes) -> Vec<u8> {
    let text = String::from_utf8_lossy(&body);
    let masked = echoes.mask(&text);
    if masked == text { body } else { cut(masked, REPLY_EXCERPT_BYTES).into() }
}

/// A body that declares no other character set is kept as it came.
fn in_utf_8(body: Vec<u8>, head: &Head) -> Vec<u8> {
    if body.is_empty() {
        return body;
    }
    match declared_encoding(head) {
        Some(encoding) if encoding != UTF_8 => cut(encoding.decode(&body).0.into_owned(), REPLY_EXCERPT_BYTES).into(),
        _ => body,
    }
}

fn declared_encoding(head: &Head) -> Option<&'static Encoding> {
    let media_type: Mime = str::from_utf8(head.get("content-type")?).ok()?.parse().ok()?;
    Encoding::for_label_no_replacement(media_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}

fn header_lines(head: &Head) -> String {
    let mut lines = String::new();
    for (name, value) in head.headers() {
        let name = text_of(name).to_ascii_lowercase();
        let value = match name.as_str() {
            "set-cookie" => continue,
            "location" | "content-location" => without_secrets(&text_of(value)),
            _ => text_of(value),
        };
        lines += &format!("{name}: {value}\n");
        if lines.len() >= REPLY_EXCERPT_BYTES {
            break;
        }
    }
    cut(lines, REPLY_EXCERPT_BYTES)
}

/// A control character could break a log's line, and PostgreSQL's text cannot hold NUL.
fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, " ")
}

fn cut(mut text: String, most_bytes: usize) -> String {
    text.truncate(text.floor_char_boundary(most_bytes));
    text
}

/// A redirect often repeats the URL's own query, and the place that it names ends up in logs.
/// What is hidden leaves a mark, so that nobody takes the rest for the whole URL.
fn without_secrets(location: &str) -> String {
    let location = location.split('#').next().unwrap_or_default();
    let (place, query) = location.split_once('?').map_or((location, ""), |(place, _)| (place, "?***"));
    let Some((scheme, rest)) = place.split_once("//") else { return format!("{place}{query}") };
    let authority = rest.split('/').next().unwrap_or_default();
    match authority.rfind('@') {
        Some(at) => format!("{scheme}//***{}{query}", &rest[at..]),
        None => format!("{place}{query}"),
    }
}
