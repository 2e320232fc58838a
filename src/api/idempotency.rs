//! `Idempotency-Key`. A reply is stored in the transaction of the change that it reports, so
//! there is never one without the other.

use std::time::Duration;

use axum::body::to_bytes;
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use http::request::Parts;
use http::{HeaderMap, HeaderName, Method, StatusCode};
use sha2::{Digest, Sha256};

use super::reply::ApiError;
use crate::model::{Actor, FieldErrors, Purpose, VaultError, limits, message};
use crate::ops::{self, Change, Ops};
use crate::store::access::idempotent_replies::{self, Request};

const HEADER: &str = "Idempotency-Key";
const ECHO: HeaderName = HeaderName::from_static("idempotency-key");
const REPLAY: HeaderName = HeaderName::from_static("x-idempotent-replay");
const DUPLICATE_POLL: Duration = Duration::from_millis(40);

pub struct IdempotencyKey {
    sent: String,
    request: Request,
    /// A repeat must have the same. It is empty for the merchant API, where Owem compares no bodies.
    body_digest: Vec<u8>,
}

pub enum Turn {
    /// No duplicate can act until this change ends.
    First(Box<Change>),
    Repeat(Response),
}

/// Returns the header's value, if there is one.
pub fn key_in(headers: &HeaderMap) -> Result<Option<&str>, ApiError> {
    let Some(key) = headers.get(HEADER) else { return Ok(None) };
    let key = str::from_utf8(key.as_bytes()).map_err(|_| ApiError::bad_request(format!("{HEADER} must be UTF-8")))?;
    let mut errors = FieldErrors::default();
    errors.check_line(HEADER, key, limits::IDEMPOTENCY_KEY_CHARS);
    if key.is_empty() {
        errors.add(HEADER, message!("blank"));
    }
    errors.into_result().map_err(|errors| ApiError::bad_request(errors.to_string()))?;
    Ok(Some(key))
}

impl IdempotencyKey {
    /// Each caller has keys of its own.
    pub fn of(parts: &Parts, caller_id: &str) -> Result<Option<Self>, ApiError> {
        let key = if parts.method == Method::POST { key_in(&parts.headers)? } else { None };
        Ok(key.map(|key| Self {
            sent: key.to_owned(),
            request: Request {
                client_id: caller_id.to_owned(),
                path: parts.uri.path().to_owned(),
                key: hex::encode(Sha256::digest(key)),
            },
            body_digest: Vec::new(),
        }))
    }

    /// Has the key refused if it comes again with another body.
    pub fn for_body(self, body: &[u8]) -> Self {
        Self { body_digest: Sha256::digest(body).to_vec(), ..self }
    }

    pub async fn take_turn(&self, ops: &Ops, actor: &Actor) -> ops::Result<Turn> {
        loop {
            let mut change = ops.change(actor.clone()).await?;
            let ours = idempotent_replies::try_lock(&mut change.tx, &self.request).await?;
            match idempotent_replies::find(&mut change.tx, &self.request).await? {
                Some(sealed) => return Ok(Turn::Repeat(self.replayed(&ops.vault.open(self.purpose(), &sealed)?)?)),
                None if ours => return Ok(Turn::First(Box::new(change))),
                // Duplicates that waited inside the database would take the connections that the first may need.
                None => change.tx.rollback().await?,
            }
            tokio::time::sleep(DUPLICATE_POLL).await;
        }
    }

    pub async fn keep(&self, change: &mut Change, response: Response) -> Result<Response, ApiError> {
        let (parts, body) = response.into_parts();
        let body = to_bytes(body, usize::MAX).await.map_err(ApiError::unavailable)?;
        let sealed =
            change.seal(self.purpose(), &[&self.body_digest, parts.status.as_str().as_bytes(), &body].concat()).await?;
        idempotent_replies::keep(&mut change.tx, &self.request, &sealed).await.map_err(ApiError::unavailable)?;
        Ok(Response::from_parts(parts, body.into()))
    }

    fn purpose(&self) -> Purpose<'_> {
        Purpose::IdempotentReply { client_id: &self.request.client_id }
    }

    /// A kept reply is the request's digest, the status in three digits, and then the body.
    fn replayed(&self, kept: &[u8]) -> ops::Result<Response> {
        let kept =
            kept.strip_prefix(&self.body_digest[..]).ok_or(ops::Error::Conflict(message!("idempotency-key-reused")))?;
        let (status, body) = kept.split_at_checked(3).ok_or(VaultError::Damaged)?;
        let status = StatusCode::from_bytes(status).map_err(|_| VaultError::Damaged)?;
        let headers = [(CONTENT_TYPE, "application/json"), (REPLAY, "true")];
        // The key goes back as the bytes that came, which need not be ASCII.
        Ok((status, headers, [(ECHO, self.sent.as_bytes())], body.to_vec()).into_response())
    }
}
