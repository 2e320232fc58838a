//! Sends a request with its webhook's credentials. An OAuth 2 token is kept until it nearly expires, or is refused.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::anyhow;
use http::HeaderValue;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::connection::{Answer, Limits};
use super::token_request::{TokenEndpoint, no_token};
use super::{Certificate, Client, Request, Target, request};
use crate::model::limits::REPLY_EXCERPT_BYTES;
use crate::model::{Credentials, Failure, ResentAfter, Response, lock, message};

/// A token is renewed this long before it expires, or a fifth of its lifetime if that is less.
const RENEWAL_MARGIN: Duration = Duration::from_secs(60);
/// A receiver that refuses a token this new would refuse the next one too, and some servers charge for each.
const NEW_FOR: Duration = Duration::from_secs(10);
/// A request that has waited this long for a token has lost its place under the rate limit.
const PLACE_KEPT_FOR: Duration = Duration::from_millis(100);
/// Such a request has its next turn within this time, at the lowest rate.
const LONGEST_TURN: Duration = Duration::from_secs(3);
/// The status has settled the attempt, so a slow body is not worth a slot for long.
const BODY_TIMEOUT: Duration = Duration::from_millis(500);

/// One webhook's credentials, ready to use. Its token and its certificate's connections are its own.
#[derive(Clone, Default)]
pub struct Authentication {
    certificate: Option<Arc<Certificate>>,
    tokens: Option<Arc<TokenSource>>,
}

struct TokenSource {
    endpoint: TokenEndpoint,
    latest: Mutex<Option<Fetch>>,
}

/// It holds nothing until the token endpoint has answered.
type Fetch = watch::Receiver<Option<Result<Arc<Token>, Failure>>>;

struct Token {
    authorization: HeaderValue,
    fetched_at: Instant,
    renew_at: Mutex<Instant>,
    was_sent: AtomicBool,
    reception: Mutex<Reception>,
    /// This is how the token that it replaced was received.
    previous: Reception,
}

/// What the receiver has made of a token. It may have done both, or neither yet.
#[derive(Clone, Copy, Default)]
struct Reception {
    was_accepted: bool,
    was_refused: bool,
}

impl Authentication {
    pub fn new(credentials: &Credentials) -> anyhow::Result<Self> {
        let mut authentication = Self::default();
        if let Some(pair) = &credentials.client_certificate {
            let certificate = Certificate::from_pem(&pair.certificate, &pair.key)?;
            authentication.certificate = Some(Arc::new(certificate));
        }
        if let Some(settings) = credentials.oauth2.clone() {
            let target = Target::parse(&settings.token_url).map_err(|cause| anyhow!("its token URL {cause}"))?;
            let certificate = authentication.certificate.clone();
            let endpoint = TokenEndpoint { settings, target, certificate, known_proof: 0.into() };
            authentication.tokens = Some(Arc::new(TokenSource { endpoint, latest: Mutex::default() }));
        }
        Ok(authentication)
    }
}

impl Client {
    /// `timeout` covers the whole attempt, from the token and the DNS lookup to the answer.
    /// There is no response if a request with a rate limit was not sent, and must take its turn again.
    pub async fn send(
        self: &Arc<Self>,
        request: &mut Request<'_>,
        authentication: &Authentication,
        timeout: Duration,
    ) -> Result<Option<Response>, Failure> {
        let deadline = Instant::now() + timeout;
        let limits = Limits { deadline, timeout, body_timeout: BODY_TIMEOUT, body_bytes: REPLY_EXCERPT_BYTES };
        match &authentication.tokens {
            Some(tokens) => Box::pin(tokens.post_with_token(self, request, limits)).await,
            None => {
                let answer = self.post(request, authentication.certificate.as_ref(), limits).await?;
                Ok(Some(request::response_of(answer, request)))
            }
        }
    }
}

impl TokenSource {
    /// A 401 may mean that the token was revoked, so the request then goes once more, with a new one.
    async fn post_with_token(
        self: &Arc<Self>,
        client: &Arc<Client>,
        request: &mut Request<'_>,
        limits: Limits,
    ) -> Result<Option<Response>, Failure> {
        let began = Instant::now();
        let token = self.token(client, limits).await?;
        // All that waited would leave together. A token too brief to last until their next turn still carries one.
        let is_brief = *lock(&token.renew_at) < Instant::now() + LONGEST_TURN;
        let must_go = is_brief && !token.was_sent.swap(true, Relaxed);
        if request.has_rate_limit && began.elapsed() > PLACE_KEPT_FOR && !must_go {
            return Ok(None);
        }

        let (mut answer, was_revoked) = self.post(client, request, &token, limits).await?;
        if was_revoked && !request.has_rate_limit {
            let token = self.token(client, limits).await?;
            request.resent_after.get_or_insert(ResentAfter::TokenRefused);
            (answer, _) = self.post(client, request, &token, limits).await?;
        }
        let is_due_again = was_revoked && request.has_rate_limit;
        Ok(Some(Response { is_due_again, ..request::response_of(answer, request) }))
    }

    /// Also says whether a new token is worth trying at once.
    async fn post(
        &self,
        client: &Client,
        request: &mut Request<'_>,
        token: &Token,
        limits: Limits,
    ) -> Result<(Answer, bool), Failure> {
        let sent_at = Instant::now();
        request.headers.set("Authorization", token.authorization.clone());
        let answer = client.post(request, self.endpoint.certificate.as_ref(), limits).await?;
        let status = answer.head.status;
        let is_spent = token.note_answer(status, sent_at);
        Ok((answer, is_spent && status == 401))
    }

    async fn token(self: &Arc<Self>, client: &Arc<Client>, limits: Limits) -> Result<Arc<Token>, Failure> {
        // Half of the time-out is left for the receiver.
        let mut fetch = self.shared_fetch(client, limits.timeout / 2);
        let fetched = timeout_at(limits.deadline, fetch.wait_for(Option::is_some)).await;
        let result = fetched.ok().and_then(|ended| ended.ok()?.clone());
        result.unwrap_or_else(|| Err(no_token(message!("attempt-oauth2-late", origin = self.endpoint.target.origin()))))
    }

    /// Returns the fetch that is under way or that gave a good token, or else starts one.
    fn shared_fetch(self: &Arc<Self>, client: &Arc<Client>, timeout: Duration) -> Fetch {
        let mut latest = lock(&self.latest);
        let mut previous = Reception::default();
        if let Some(fetch) = &*latest {
            match &*fetch.borrow() {
                Some(Ok(token)) if Instant::now() >= *lock(&token.renew_at) => previous = *lock(&token.reception),
                Some(Err(_)) => {}
                Some(Ok(_)) | None => return fetch.clone(),
            }
        }
        // It is a task of its own, so that it outlives the attempt that started it.
        let (sender, fetch) = watch::channel(None);
        let (source, client, asked_at) = (Arc::clone(self), Arc::clone(client), Instant::now());
        tokio::spawn(async move {
            let fetched = source.endpoint.fetch(&client, timeout).await;
            let token = fetched.map(|(header, lifetime)| Token::new(header, asked_at, lifetime, previous));
            sender.send_replace(Some(token.map(Arc::new)));
        });
        latest.insert(fetch).clone()
    }
}

impl Token {
    fn new(authorization: HeaderValue, asked_at: Instant, lifetime: Duration, previous: Reception) -> Self {
        Self {
            authorization,
            fetched_at: Instant::now(),
            renew_at: Mutex::new(asked_at + lifetime - RENEWAL_MARGIN.min(lifetime / 5)),
            was_sent: AtomicBool::new(false),
            reception: Mutex::default(),
            previous,
        }
    }

    /// Brings the renewal of a refused token forward, and says whether it is due now.
    fn note_answer(&self, status: u16, sent_at: Instant) -> bool {
        if !matches!(status, 401 | 403) {
            lock(&self.reception).was_accepted = true;
            return false;
        }
        lock(&self.reception).was_refused = true;
        let next_may_work = match status {
            // Where tokens have been working, this one has been revoked, as by a server that keeps only its latest.
            401 => lock(&self.reception).was_accepted || self.previous.was_accepted,
            // It may lack a right that has just been granted, so one more is tried.
            _ => !self.previous.was_refused,
        };
        let due = if next_may_work { self.fetched_at } else { self.fetched_at + NEW_FOR };
        let mut renew_at = lock(&self.renew_at);
        *renew_at = due.min(*renew_at);
        due <= sent_at
    }
}
