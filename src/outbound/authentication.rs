//! Sends a request with its webhook's credentials. An OAuth 2 token is got with the client-credentials grant, and
//! kept until it nearly expires.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::anyhow;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::connection::{Answer, Limits};
use super::{Certificate, Client, Request, Target, answer, request};
use crate::model::limits::REPLY_EXCERPT_BYTES;
use crate::model::{
    Credentials, ErrorKind, Failure, HeaderCase, Headers, Message, OAuth2, ResentAfter, Response, lock, message,
};

/// A token that comes with no `expires_in` is taken to last this long.
const UNSTATED_LIFETIME: Duration = Duration::from_mins(5);
const LONGEST_LIFETIME: Duration = Duration::from_hours(24);
/// A token is renewed this long before it expires, or a fifth of its lifetime if that is less.
const RENEWAL_MARGIN: Duration = Duration::from_secs(60);

struct TokenSource {
    settings: OAuth2,
    target: Target,
    certificate: Option<Arc<Certificate>>,
    latest: Mutex<Option<Fetch>>,
}

/// It holds nothing until the token endpoint has answered.
type Fetch = watch::Receiver<Option<Result<Arc<Token>, Failure>>>;

struct Token {
    authorization: HeaderValue,
    renew_at: Instant,
}

/// RFC 6749 has every server take the first, and many take only the second.
#[derive(Clone, Copy)]
enum SecretIn {
    BasicHeader,
    Body,
}

impl TokenSource {
    pub fn new(settings: &OAuth2, certificate: Option<Arc<Certificate>>) -> anyhow::Result<Self> {
        let target = Target::parse(&settings.token_url).map_err(|cause| anyhow!("its token URL {cause}"))?;
        Ok(Self { settings: settings.clone(), target, certificate, latest: Mutex::default() })
    }

    /// A 401 may mean that the token was revoked, so the request then goes once more, with a new one.
    pub async fn post_with_token(
        self: &Arc<Self>,
        client: &Arc<Client>,
        request: &mut Request<'_>,
        limits: Limits,
    ) -> Result<Answer, Failure> {
        let mut rejected = None;
        loop {
            let token = self.token(client, rejected.as_ref(), limits).await?;
            request.headers.set("Authorization", token.authorization.clone());
            let answer = client.post(request, self.certificate.as_ref(), limits).await?;
            if answer.head.status != 401 || rejected.is_some() {
                return Ok(answer);
            }
            rejected = Some(token);
            request.resent_after.get_or_insert(ResentAfter::TokenRefused);
        }
    }

    async fn token(
        self: &Arc<Self>,
        client: &Arc<Client>,
        rejected: Option<&Arc<Token>>,
        limits: Limits,
    ) -> Result<Arc<Token>, Failure> {
        // Half of the time-out is left for the receiver.
        let mut fetch = self.shared_fetch(client, rejected, limits.timeout / 2);
        let fetched = timeout_at(limits.deadline, fetch.wait_for(Option::is_some)).await;
        let result = fetched.ok().and_then(|ended| ended.ok()?.clone());
        result.unwrap_or_else(|| Err(failed(message!("attempt-oauth2-late", origin = self.target.origin()))))
    }

    /// Returns the fetch that is under way or that gave a good token, or else starts one.
    fn shared_fetch(self: &Arc<Self>, client: &Arc<Client>, rejected: Option<&Arc<Token>>, timeout: Duration) -> Fetch {
        let is_usable = |fetch: &&Fetch| match &*fetch.borrow() {
            None => true,
            Some(Ok(token)) => Instant::now() < token.renew_at && !rejected.is_some_and(|bad| Arc::ptr_eq(bad, token)),
            Some(Err(_)) => false,
        };
        let mut latest = lock(&self.latest);
        if let Some(fetch) = latest.as_ref().filter(is_usable) {
            return fetch.clone();
        }
        // It is a task of its own, so that it outlives the attempt that started it.
        let (sender, fetch) = watch::channel(None);
        let (source, client) = (Arc::clone(self), Arc::clone(client));
        tokio::spawn(async move { sender.send_replace(Some(source.fetch(&client, timeout).await.map(Arc::new))) });
        latest.insert(fetch).clone()
    }

    async fn fetch(&self, client: &Client, timeout: Duration) -> Result<Token, Failure> {
        let asked_at = Instant::now();
        let limits =
            Limits { deadline: asked_at + timeout, timeout, body_timeout: timeout, body_bytes: answer::READ_BYTES };
        let mut answer = self.ask(client, SecretIn::BasicHeader, limits).await?;
        if matches!(answer.head.status, 400 | 401 | 403 | 422) {
            answer = self.ask(client, SecretIn::Body, limits).await?;
        }

        let (origin, status) = (self.target.origin(), answer.head.status);
        let json = answer.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&answer.body);
        let reply: Value = serde_json::from_slice(json).unwrap_or_default();
        if !answer.head.is_success() {
            let status = error_code(&reply).map_or(status.to_string(), |code| format!("{status} {code}"));
            return Err(failed(message!("attempt-oauth2-refused", origin, status)));
        }
        Token::from_reply(&reply, asked_at).ok_or_else(|| failed(message!("attempt-oauth2-no-token", origin, status)))
    }

    async fn ask(&self, client: &Client, secret_in: SecretIn, limits: Limits) -> Result<Answer, Failure> {
        let mut request = self.request(secret_in);
        client.post(&mut request, self.certificate.as_ref(), limits).await.map_err(|failure| {
            if failure.kind.is_our_fault() {
                return failure;
            }
            failed(message!("attempt-oauth2-unreachable", origin = self.target.origin(), cause = failure.message))
        })
    }

    fn request(&self, secret_in: SecretIn) -> Request<'_> {
        let OAuth2 { client_id, client_secret, scope, token_url: _ } = &self.settings;
        let mut headers = Headers::new(HeaderCase::Title);
        headers.set("User-Agent", HeaderValue::from_static(concat!("pixhook/", env!("CARGO_PKG_VERSION"))));
        headers.set("Accept", HeaderValue::from_static("application/json"));
        headers.set("Content-Type", HeaderValue::from_static("application/x-www-form-urlencoded"));
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials");
        form.extend_pairs(scope.iter().map(|scope| ("scope", scope)));
        match secret_in {
            SecretIn::BasicHeader => headers.set("Authorization", client_authorization(client_id, client_secret)),
            SecretIn::Body => {
                form.append_pair("client_id", client_id).append_pair("client_secret", client_secret);
            }
        }
        Request::new(&self.target, headers, form.finish().into())
    }
}

impl Token {
    fn from_reply(reply: &Value, asked_at: Instant) -> Option<Self> {
        let token = reply["access_token"].as_str().filter(|token| !token.is_empty())?;
        let mut authorization = HeaderValue::try_from(format!("Bearer {token}")).ok()?;
        authorization.set_sensitive(true);

        // Some servers write the number in quotes.
        let seconds = reply["expires_in"].as_f64().or_else(|| reply["expires_in"].as_str()?.parse().ok());
        let stated = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let lifetime = stated.unwrap_or(UNSTATED_LIFETIME).min(LONGEST_LIFETIME);
        Some(Self { authorization, renew_at: asked_at + lifetime - RENEWAL_MARGIN.min(lifetime / 5) })
    }
}

/// Writes an OAuth 2 client as Basic authentication. RFC 6749 has each half form-encoded first.
pub fn client_authorization(client_id: &str, client_secret: &str) -> HeaderValue {
    let encode = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let pair = BASE64_STANDARD.encode(format!("{}:{}", encode(client_id), encode(client_secret)));
    HeaderValue::try_from(format!("Basic {pair}")).expect("base64 is visible ASCII")
}

/// Only the standard's codes are quoted, since a server's own words could repeat the secret.
fn error_code(reply: &Value) -> Option<&str> {
    const CODES: [&str; 6] = [
        "invalid_request",
        "invalid_client",
        "invalid_grant",
        "unauthorized_client",
        "unsupported_grant_type",
        "invalid_scope",
    ];
    reply["error"].as_str().filter(|code| CODES.contains(code))
}

fn failed(message: Message) -> Failure {
    Failure::new(ErrorKind::Oauth2, message)
}

/// The status has settled the attempt, so a slow body is not worth a slot for long.
const BODY_TIMEOUT: Duration = Duration::from_millis(500);

/// One webhook's credentials, ready to use. Its token and its certificate's connections are its own.
#[derive(Clone, Default)]
pub struct Authentication {
    certificate: Option<Arc<Certificate>>,
    tokens: Option<Arc<TokenSource>>,
}

impl Authentication {
    pub fn new(credentials: &Credentials) -> anyhow::Result<Self> {
        let mut authentication = Self::default();
        if let Some(pair) = &credentials.client_certificate {
            let certificate = Certificate::from_pem(&pair.certificate, &pair.key)?;
            authentication.certificate = Some(Arc::new(certificate));
        }
        if let Some(oauth2) = &credentials.oauth2 {
            authentication.tokens = Some(Arc::new(TokenSource::new(oauth2, authentication.certificate.clone())?));
        }
        Ok(authentication)
    }
}

impl Client {
    /// `timeout` covers the whole attempt, from the token and the DNS lookup to the answer.
    pub async fn send(
        self: &Arc<Self>,
        request: &mut Request<'_>,
        authentication: &Authentication,
        timeout: Duration,
    ) -> Result<Response, Failure> {
        let deadline = Instant::now() + timeout;
        let limits = Limits { deadline, timeout, body_timeout: BODY_TIMEOUT, body_bytes: REPLY_EXCERPT_BYTES };
        let answer = match &authentication.tokens {
            Some(tokens) => Box::pin(tokens.post_with_token(self, request, limits)).await?,
            None => self.post(request, authentication.certificate.as_ref(), limits).await?,
        };
        Ok(request::response_of(answer, request))
    }
}
