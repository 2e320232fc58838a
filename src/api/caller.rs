//! Who is calling, once an API's checks have let them in. A handler that takes a [`Reader`] or a
//! [`Writer`] serves merchants and operators alike.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::extract::{FromRequestParts, Request};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use http::Method;
use http::request::Parts;
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};

use super::error::ApiError;
use super::idempotency::{IdempotencyKey, Turn};
use super::taken::Taken;
use super::{App, json};
use crate::model::Actor;
use crate::ops::input::params::Params;
use crate::ops::limiter::CountPermit;
use crate::ops::{Change, Ops, Scope};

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
                json::fields(&body)?.finish()?;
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
    matches!(request.uri.path(), "/replays" | "/cancellations" | "/erasures")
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
