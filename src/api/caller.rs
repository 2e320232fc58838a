//! Who is calling, once an API's checks have let them in. A handler that takes a [`Reader`] or a
//! [`Writer`] serves merchants and operators alike.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Request};
use axum::middleware::Next;
use axum::response::Response;
use http::request::Parts;
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};

use super::App;
use super::error::ApiError;
use crate::model::Actor;
use crate::ops::limiter::CountPermit;
use crate::ops::{Change, Ops, Scope};

#[derive(Clone)]
pub struct Caller {
    pub scope: Scope,
    pub actor: Actor,
    change: Arc<Mutex<Option<Change>>>,
}

pub struct Reader {
    pub ops: Ops,
    pub scope: Scope,
}

/// Its change is committed if the handler answers with a 2xx, and otherwise rolled back.
pub struct Writer {
    pub scope: Scope,
    pub change: OwnedMappedMutexGuard<Option<Change>, Change>,
}

/// A handler takes this before its [`Writer`], so that it holds no connection while it waits.
pub struct Counting(pub CountPermit);

impl Caller {
    /// With `change`, a handler writes in that one in place of a new one.
    pub fn new(scope: Scope, actor: Actor, change: Option<Change>) -> Self {
        Self { scope, actor, change: Arc::new(Mutex::new(change)) }
    }

    /// Runs the handler. Returns its reply, and the change that is to be committed before the reply is sent.
    pub async fn handle(self, mut request: Request, handler: Next) -> (Response, Option<Change>) {
        request.extensions_mut().insert(self.clone());
        let response = handler.run(request).await;
        let change = self.change.lock().await.take().filter(|_| response.status().is_success());
        (response, change)
    }

    /// Runs the handler, and commits its change if it has succeeded.
    pub async fn handle_and_commit(self, request: Request, handler: Next) -> Result<Response, ApiError> {
        let (response, change) = self.handle(request, handler).await;
        if let Some(change) = change {
            change.commit().await?;
        }
        Ok(response)
    }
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
        Ok(Self { ops: app.ops.clone(), scope: Caller::from_request_parts(parts, app).await?.scope })
    }
}

impl FromRequestParts<App> for Writer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Caller { scope, actor, change } = Caller::from_request_parts(parts, app).await?;
        let mut slot = change.lock_owned().await;
        let change = match slot.take() {
            Some(change) => change,
            None => app.ops.change(actor).await?,
        };
        Ok(Self { scope, change: OwnedMutexGuard::map(slot, |slot| slot.insert(change)) })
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
