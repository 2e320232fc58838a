//! Asking an OAuth 2 server for a token, with the client-credentials grant.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use serde_json::Value;
use tokio::time::Instant;

use super::connection::{Answer, Limits};
use super::{Certificate, Client, Request, Target, USER_AGENT, answer};
use crate::model::{ErrorKind, Failure, HeaderCase, Headers, Message, OAuth2, message};

/// A token that comes with no `expires_in` is taken to last this long.
const UNSTATED_LIFETIME: Duration = Duration::from_mins(5);
const LONGEST_LIFETIME: Duration = Duration::from_hours(24);

/// One way for a client to show its secret to a token endpoint.
#[derive(PartialEq)]
pub enum ClientProof<'a> {
    Basic(HeaderValue),
    InBody([(&'static str, &'a str); 2]),
}

impl<'a> ClientProof<'a> {
    /// Lists the ways to try. RFC 6749 has every server take the first, whose halves are form-encoded.
    /// Many take only the second, and some only the third, which is what curl sends.
    pub fn all(client_id: &'a str, client_secret: &'a str) -> Vec<Self> {
        let encode = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let basic = |id: &str, secret: &str| {
            let pair = BASE64_STANDARD.encode(format!("{id}:{secret}"));
            Self::Basic(HeaderValue::try_from(format!("Basic {pair}")).expect("base64 is visible ASCII"))
        };
        let in_body = Self::InBody([("client_id", client_id), ("client_secret", client_secret)]);
        let mut ways = vec![basic(&encode(client_id), &encode(client_secret)), in_body];
        ways.extend(Some(basic(client_id, client_secret)).filter(|plain| *plain != ways[0]));
        ways
    }

    /// Says whether another way might get further than this answer did.
    pub fn was_refused(status: u16, reply: &Value) -> bool {
        match (status, reply["error"].as_str()) {
            (_, Some("invalid_scope" | "invalid_target" | "invalid_grant")) | (403, Some("access_denied")) => false,
            _ => matches!(status, 400 | 401 | 403 | 422),
        }
    }
}

pub struct TokenEndpoint {
    pub settings: OAuth2,
    pub target: Target,
    pub certificate: Option<Arc<Certificate>>,
    /// This is the place of the proof that last worked, since some servers count failed logins.
    pub known_proof: AtomicUsize,
}

impl TokenEndpoint {
    /// Returns a new token, as the value of `Authorization`, with its lifetime.
    pub async fn fetch(&self, client: &Client, timeout: Duration) -> Result<(HeaderValue, Duration), Failure> {
        let deadline = Instant::now() + timeout;
        let limits = Limits { deadline, timeout, body_timeout: timeout, body_bytes: answer::READ_BYTES };
        let (mut status, mut reply) = (0, Value::Null);
        let proofs = ClientProof::all(&self.settings.client_id, &self.settings.client_secret);
        let mut proofs = Vec::from_iter(proofs.into_iter().enumerate());
        proofs.rotate_left(self.known_proof.load(Relaxed));
        for (place, proof) in proofs {
            let answer = self.ask(client, proof, limits).await?;
            let json = answer.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&answer.body);
            (status, reply) = (answer.head.status, serde_json::from_slice(json).unwrap_or_default());
            if answer.head.is_success() {
                self.known_proof.store(place, Relaxed);
            }
            if !ClientProof::was_refused(status, &reply) {
                break;
            }
        }

        let origin = self.target.origin();
        if !(200..300).contains(&status) {
            let status = error_code(&reply).map_or(status.to_string(), |code| format!("{status} {code}"));
            return Err(no_token(message!("attempt-oauth2-refused", origin, status)));
        }
        read_token(&reply).ok_or_else(|| no_token(message!("attempt-oauth2-no-token", origin, status)))
    }

    async fn ask(&self, client: &Client, proof: ClientProof<'_>, limits: Limits) -> Result<Answer, Failure> {
        let mut request = self.request(proof);
        client.post(&mut request, self.certificate.as_ref(), limits).await.map_err(|failure| {
            if failure.kind.is_our_fault() {
                return failure;
            }
            no_token(message!("attempt-oauth2-unreachable", origin = self.target.origin(), cause = failure.message))
        })
    }

    fn request(&self, proof: ClientProof<'_>) -> Request<'_> {
        let mut headers = Headers::new(HeaderCase::Title);
        headers.set("User-Agent", HeaderValue::from_static(USER_AGENT));
        headers.set("Accept", HeaderValue::from_static("application/json"));
        headers.set("Content-Type", HeaderValue::from_static("application/x-www-form-urlencoded"));
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials").extend_pairs(self.settings.parameters());
        match proof {
            ClientProof::Basic(authorization) => headers.set("Authorization", authorization),
            ClientProof::InBody(fields) => {
                form.extend_pairs(fields);
            }
        }
        Request::new(&self.target, headers, form.finish().into())
    }
}

fn read_token(reply: &Value) -> Option<(HeaderValue, Duration)> {
    let token = reply["access_token"].as_str().filter(|token| !token.is_empty())?;
    let mut authorization = HeaderValue::try_from(format!("Bearer {token}")).ok()?;
    authorization.set_sensitive(true);

    // Some servers write the number in quotes.
    let seconds = reply["expires_in"].as_f64().or_else(|| reply["expires_in"].as_str()?.parse().ok());
    let stated = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Some((authorization, stated.unwrap_or(UNSTATED_LIFETIME).min(LONGEST_LIFETIME)))
}

/// Only the standards' codes are quoted, since a server's own words could repeat the secret.
fn error_code(reply: &Value) -> Option<&str> {
    const CODES: [&str; 8] = [
        "invalid_request",
        "invalid_client",
        "invalid_grant",
        "unauthorized_client",
        "unsupported_grant_type",
        "invalid_scope",
        "invalid_target",
        "access_denied",
    ];
    reply["error"].as_str().filter(|code| CODES.contains(code))
}

pub fn no_token(message: Message) -> Failure {
    Failure::new(ErrorKind::Oauth2, message)
}
