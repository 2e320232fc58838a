//! The merchants' API, and the checks that each of its requests passes, in Owem's order.

pub mod credentials;
mod feed;
mod hmac_header;
mod idempotency;
mod key_case;
mod key_checks;
mod rate;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use http::Method;
use utoipa_axum::router::OpenApiRouter;

use super::caller::Caller;
use super::deadline::while_database_answers;
use super::error::ApiError;
use super::{App, body, replays};
use crate::model::limits;
use crate::ops::Scope;
use idempotency::{IdempotencyKey, Turn};
use key_case::KeyCase;
pub use key_checks::KeyChecks;

pub fn routes(checks: &Arc<KeyChecks>) -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .merge(super::webhooks::routes())
        .merge(super::deliveries::routes())
        .merge(replays::routes())
        .merge(feed::routes())
        .route_layer(from_fn_with_state(checks.clone(), admit))
}

async fn admit(
    State(checks): State<Arc<KeyChecks>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    handler: Next,
) -> Result<Response, ApiError> {
    body::require_json(request.headers(), request.body())?;
    let case = KeyCase::asked_in(request.headers());
    let answer = while_database_answers(&checks.app.ops.db, checks.answer(peer, case, request, handler)).await;
    case.write_reply(answer.into_response()).await
}

impl KeyChecks {
    async fn answer(
        &self,
        peer: SocketAddr,
        case: KeyCase,
        request: Request,
        handler: Next,
    ) -> Result<Response, ApiError> {
        let ops = &self.app.ops;
        let (mut parts, body) = request.into_parts();

        let (key, client_secret) = credentials::authenticate(ops, credentials::in_header(&parts.headers)).await?;

        let address = self.allowed_address(&key, &parts.headers, peer)?;

        let body = body::read_as_sent(body, limits::OTHER_BODY_BYTES).await?;
        if matches!(parts.method, Method::POST | Method::PATCH) {
            hmac_header::verify(&parts.headers, &client_secret, &body)?;
        }

        self.count(address)?;

        let _permit = ops.limiter.for_account(key.account_id).await?;
        // An idempotency key takes a connection before the handler runs, and no request may hold one while it waits.
        if replays::counts_matches(&parts) {
            parts.extensions.insert(ops.limiter.for_count().await?);
        }

        let actor = key.acting_from(address);
        let idempotency_key = IdempotencyKey::of(&parts, &key.client_id)?;
        let change = match &idempotency_key {
            Some(idempotency_key) => match idempotency_key.take_turn(ops, &actor).await? {
                Turn::First(change) => Some(*change),
                Turn::Repeat(earlier_reply) => return Ok(earlier_reply),
            },
            None => None,
        };

        Self::require_permission(&key, &parts.method)?;

        let body = case.read_request(&mut parts.uri, body::strip_bom(&body))?;
        let caller = Caller::new(Scope::Merchant(key.account_id), actor, change);
        let (mut response, change) = caller.handle(Request::from_parts(parts, body.into()), handler).await;
        if let Some(mut change) = change {
            if let Some(idempotency_key) = idempotency_key {
                response = idempotency_key.keep(&mut change, response).await?;
            }
            change.commit().await?;
        }
        Ok(response)
    }
}
