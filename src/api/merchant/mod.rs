//! The merchants' API, and the checks that each of its requests passes, in Owem's order.

mod credentials;
mod feed;
mod hmac_header;
mod idempotency;
mod key_case;
mod rate;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{ConnectInfo, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use http::Method;
use utoipa_axum::router::OpenApiRouter;

use super::caller::Caller;
use super::deadline::while_database_answers;
use super::error::ApiError;
use super::{App, body, replays};
use crate::inbound::client_address;
use crate::model::{Actor, ActorKind, limits};
use crate::ops::Scope;
use crate::ops::access::api_keys;
use idempotency::{IdempotencyKey, Turn};
use key_case::KeyCase;
use rate::RateLimit;

pub fn routes(app: &App, requests_a_minute: u32) -> OpenApiRouter<App> {
    let checks = Arc::new(Checks { app: app.clone(), rate: RateLimit::new(requests_a_minute, Instant::now()) });
    OpenApiRouter::new()
        .merge(super::webhooks::routes())
        .merge(super::deliveries::routes())
        .merge(replays::routes())
        .merge(feed::routes())
        .route_layer(from_fn_with_state(checks, admit))
}

struct Checks {
    app: App,
    rate: RateLimit,
}

async fn admit(
    State(checks): State<Arc<Checks>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    handler: Next,
) -> Result<Response, ApiError> {
    body::require_json(request.headers(), request.body())?;
    let case = KeyCase::asked_in(request.headers());
    let answer = while_database_answers(&checks.app.ops.db, checks.answer(peer, case, request, handler)).await;
    case.write_reply(answer.into_response()).await
}

impl Checks {
    async fn answer(
        &self,
        peer: SocketAddr,
        case: KeyCase,
        request: Request,
        handler: Next,
    ) -> Result<Response, ApiError> {
        let ops = &self.app.ops;
        let (mut parts, body) = request.into_parts();

        let (key, client_secret) = credentials::authenticate(ops, &parts.headers).await?;

        let address = client_address(&parts.headers, peer.ip(), &self.app.trusted_proxies);
        if !key.allowed_ips.iter().any(|network| network.contains(&address)) {
            return Err(ApiError::forbidden("ip not allowed"));
        }

        let body = body::read_as_sent(body, limits::OTHER_BODY_BYTES).await?;
        if matches!(parts.method, Method::POST | Method::PATCH) {
            hmac_header::verify(&parts.headers, &client_secret, &body)?;
        }

        self.rate.count(address, Instant::now())?;

        let _permit = ops.limiter.for_account(key.account_id).await?;
        // An idempotency key takes a connection before the handler runs, and no request may hold one while it waits.
        if replays::counts_matches(&parts) {
            parts.extensions.insert(ops.limiter.for_count().await?);
        }

        let actor = Actor { kind: ActorKind::ApiKey, name: key.client_id.clone(), address: Some(address) };
        let idempotency_key = IdempotencyKey::of(&parts, &key.client_id)?;
        let change = match &idempotency_key {
            Some(idempotency_key) => match idempotency_key.take_turn(ops, &actor).await? {
                Turn::First(change) => Some(*change),
                Turn::Repeat(earlier_reply) => return Ok(earlier_reply),
            },
            None => None,
        };

        let permission = if parts.method.is_safe() { api_keys::READ } else { api_keys::WRITE };
        if !key.permissions.iter().any(|granted| granted == permission) {
            return Err(ApiError::forbidden(format!("API key lacks permission: {permission}")));
        }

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
