//! Who is calling, and what the request names. A handler that takes a [`Reader`] or a [`Writer`] serves merchants
//! and operators alike. An id in a path that cannot exist is not found.

use std::convert::Infallible;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::extract::{FromRequestParts, RawPathParams, Request};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::request::Parts;
use http::{HeaderMap, Method, StatusCode};
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};
use uuid::Uuid;

use super::App;
use super::body::{self, Taken};
use super::idempotency::{IdempotencyKey, Turn};
use super::reply::ApiError;
use crate::model::{AccountId, Actor, Permission, Role};
use crate::ops::access::tokens::Token;
use crate::ops::input::params::Params;
use crate::ops::limiter::CountPermit;
use crate::ops::merchants::accounts;
use crate::ops::{self, Change, Ops, Scope};

#[derive(Clone)]
pub struct Caller {
    pub scope: Scope,
    pub actor: Actor,
    may_change: bool,
    change: Arc<Mutex<Option<Change>>>,
}

pub struct Reader {
    pub ops: Ops,
    pub scope: Scope,
    /// The same credentials could also change what they read.
    pub may_change: bool,
}

/// Its change is committed if the handler answers with a 2xx, and otherwise rolled back.
pub struct Writer {
    pub scope: Scope,
    pub change: OwnedMappedMutexGuard<Option<Change>, Change>,
}

/// A handler takes this before its [`Writer`], so that it holds no connection while it waits.
pub struct Counting(pub CountPermit);

impl Caller {
    pub fn new(scope: Scope, actor: Actor, may_change: bool) -> Self {
        Self { scope, actor, may_change, change: Arc::default() }
    }

    /// Runs the handler, and commits its change if it has succeeded. A key that came before gets its first reply instead.
    pub async fn handle(
        self,
        ops: &Ops,
        mut parts: Parts,
        body: Bytes,
        key: Option<IdempotencyKey>,
        handler: Next,
    ) -> Result<Response, ApiError> {
        // A key takes a connection before the handler runs, and no request may hold one while it waits.
        let _permit = if key.is_some() && counts_matches(&parts) {
            let permit = ops.limiter.for_count().await?;
            parts.extensions.insert(permit.clone());
            Some(permit)
        } else {
            None
        };
        if let Some(key) = &key {
            match key.take_turn(ops, &self.actor).await? {
                Turn::First(change) => *self.change.lock().await = Some(*change),
                Turn::Repeat(earlier_reply) => return Ok(earlier_reply),
            }
        }

        let mut response = self.run(parts, body, handler).await?;
        let change = self.change.lock().await.take();
        if let Some(mut change) = change.filter(|_| response.status().is_success()) {
            if let Some(key) = key {
                response = key.keep(&mut change, response).await?;
            }
            change.commit().await?;
        }
        Ok(response)
    }

    /// Fails if the handler has passed over a query or a body, such as a `dry_run` that its route does not have.
    async fn run(&self, mut parts: Parts, body: Bytes, handler: Next) -> Result<Response, ApiError> {
        let taken = Arc::new(Taken::default());
        let is_strict = !self.calls_a_route_of_owem(&parts);
        let query = Params::from_query(parts.uri.query().unwrap_or_default());
        parts.extensions.insert(self.clone());
        parts.extensions.insert(taken.clone());
        let response = handler.run(Request::from_parts(parts, body.clone().into())).await;
        if is_strict && response.status().is_success() {
            if !taken.query.load(Relaxed) {
                query.finish()?;
            }
            if !taken.body.load(Relaxed) {
                body::json_fields(&body)?.finish()?;
            }
        }
        Ok(response)
    }

    /// Clients that were written for Owem must work unchanged, whatever else they send.
    fn calls_a_route_of_owem(&self, request: &Parts) -> bool {
        let path = request.uri.path();
        let is_owems = path == "/webhooks" || (path.starts_with("/webhooks/") && request.method == Method::DELETE);
        self.scope != Scope::Operator && is_owems
    }

    /// A request that has begun its change uses that connection, since none may wait for a second.
    pub async fn resolve_accounts(&self, ops: &Ops, params: Params) -> Result<Params, ApiError> {
        Ok(match self.change.lock().await.as_mut() {
            Some(change) => accounts::resolve(&mut *change.tx, self.scope, params).await?,
            None => accounts::resolve(&ops.db.pool, self.scope, params).await?,
        })
    }

    /// Begins the request's change, unless its key has.
    pub async fn writer(self, ops: &Ops) -> Result<Writer, ApiError> {
        let mut slot = self.change.lock_owned().await;
        let change = match slot.take() {
            Some(change) => change,
            None => ops.change(self.actor).await?,
        };
        Ok(Writer { scope: self.scope, change: OwnedMutexGuard::map(slot, |slot| slot.insert(change)) })
    }
}

/// Says whether the request, with its path inside an API, is for a bulk change.
fn counts_matches(request: &Parts) -> bool {
    let path = request.uri.path();
    matches!(path, "/replays" | "/cancellations" | "/erasures") || path.ends_with("/catch-up")
}

impl FromRequestParts<App> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, ApiError> {
        parts.extensions.get().cloned().ok_or_else(|| ApiError::unauthorized("This route checks no credentials"))
    }
}

impl FromRequestParts<App> for Reader {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Caller { scope, may_change, .. } = Caller::from_request_parts(parts, app).await?;
        Ok(Self { ops: app.ops.clone(), scope, may_change })
    }
}

impl FromRequestParts<App> for Writer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        Caller::from_request_parts(parts, app).await?.writer(&app.ops).await
    }
}

impl FromRequestParts<App> for Counting {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        match parts.extensions.remove() {
            Some(taken_earlier) => Ok(Self(taken_earlier)),
            None => Ok(Self(app.ops.limiter.for_count().await?)),
        }
    }
}

/// Returns what follows `scheme` in the `Authorization` header.
pub fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (given, rest) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| rest.trim())
}

pub fn bearer_token(headers: &HeaderMap) -> Result<&str, ApiError> {
    credentials(headers, "Bearer")
        .ok_or_else(|| ApiError::unauthorized("Missing token. Use Authorization: Bearer <token>"))
}

/// Returns the token, if its role has the permission.
pub async fn authorize(ops: &Ops, bearer: &str, permission: Permission) -> Result<Token, ApiError> {
    let token = ops::access::tokens::authenticate(ops, bearer).await?;
    let token = token.ok_or_else(|| ApiError::unauthorized("Invalid or revoked token"))?;
    if !token.role.may(permission) {
        let enough = Role::list(permission.roles(), " or ");
        return Err(ApiError::forbidden(format!("This needs the {enough} role, and the token's is {}", token.role)));
    }
    Ok(token)
}

/// The path's `{id}`.
pub struct Id<T = Uuid>(pub T);

/// The account that a request is about: a merchant's own, or the one in an admin's path.
pub struct OwnerId(pub AccountId);

pub struct QueryParams(pub Params);

impl<S: Send + Sync, T: FromStr> FromRequestParts<S> for Id<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        path_value(parts, "id").await?.map(Self).ok_or_else(not_found)
    }
}

impl FromRequestParts<App> for OwnerId {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let own = Reader::from_request_parts(parts, app).await?.scope.account_id();
        own.or(path_value(parts, "account_id").await?).map(Self).ok_or_else(not_found)
    }
}

impl<S: Sync> FromRequestParts<S> for QueryParams {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Taken::note(&parts.extensions, |taken| &taken.query);
        Ok(Self(Params::from_query(parts.uri.query().unwrap_or_default())))
    }
}

async fn path_value<T: FromStr>(parts: &mut Parts, name: &str) -> Result<Option<T>, ApiError> {
    let values = RawPathParams::from_request_parts(parts, &()).await.map_err(|_| not_found())?;
    let text = values.iter().find_map(|(found, text)| (found == name).then_some(text));
    text.map(|text| text.trim().parse().map_err(|_| not_found())).transpose()
}

fn not_found() -> ApiError {
    ApiError::detail(StatusCode::NOT_FOUND, "not found: the id in the path is malformed")
}
