//! The merchants' API, and the checks that each of its requests passes, in Owem's order.

pub mod credentials;
mod feed;
mod hmac_header;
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

use super::deadline::while_database_answers;
use super::error::ApiError;
use super::idempotency::IdempotencyKey;
use super::{App, body, replays};
use crate::model::limits;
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
        // Owem takes an empty key for none.
        if parts.headers.get("idempotency-key").is_some_and(|key| key.is_empty()) {
            parts.headers.remove("idempotency-key");
        }
        let idempotency_key = IdempotencyKey::of(&parts, &key.client_id)?;

        Self::require_permission(&key, &parts.method)?;

        let body = case.read_request(&mut parts.uri, body::strip_bom(&body))?;
        Self::caller(&key, address).handle(ops, parts, body, idempotency_key, handler).await
    }
}
