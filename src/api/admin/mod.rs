//! The operators' API.

mod accounts;
mod emergency;
mod erasures;
pub mod registry;
mod reports;

use std::net::SocketAddr;

use axum::extract::{ConnectInfo, MatchedPath, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use http::Method;
use utoipa_axum::router::OpenApiRouter;

use super::app::while_database_answers;
use super::caller::{self, Caller};
use super::idempotency::IdempotencyKey;
use super::reply::ApiError;
use super::{ADMIN_PREFIX, App, body};
use crate::inbound::client_address;
use crate::model::{Actor, ActorKind, Permission, limits};
use crate::ops::Scope;

pub fn routes(app: &App) -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .merge(accounts::routes())
        .nest("/accounts/{account_id}", accounts::routes_of_account().merge(super::webhooks::routes()))
        .merge(super::deliveries::routes())
        .merge(super::replays::routes())
        .merge(emergency::routes())
        .merge(erasures::routes())
        .merge(registry::routes())
        .merge(reports::routes())
        .route_layer(from_fn_with_state(app.clone(), admit))
}

/// Says what one of this API's routes needs. A route that changes something is an admin's unless it is listed here.
pub fn permission_for(method: &Method, route: &str) -> Permission {
    match (method.as_str(), route.trim_start_matches(ADMIN_PREFIX)) {
        _ if method.is_safe() => Permission::Read,
        ("POST", "/deliveries/{id}/replay" | "/replays" | "/webhooks/{id}/test")
        | ("POST", "/accounts/{account_id}/webhooks/{id}/catch-up")
        | ("DELETE", "/replays/{id}") => Permission::Resend,
        ("POST", "/accounts/{account_id}/portal-links") => Permission::MakePortalLinks,
        _ => Permission::Change,
    }
}

async fn admit(
    State(app): State<App>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    route: MatchedPath,
    request: Request,
    handler: Next,
) -> Result<Response, ApiError> {
    let (parts, body) = request.into_parts();
    let work = async {
        let permission = permission_for(&parts.method, route.as_str());
        let token = caller::authorize(&app.ops, caller::bearer_token(&parts.headers)?, permission).await?;
        body::require_json(&parts.headers, &body)?;
        // The body is read before any transaction begins, so that a slow sender holds no connection.
        let body = body::read(body, limits::OTHER_BODY_BYTES).await?;

        let address = client_address(&parts.headers, peer.ip(), &app.trusted_proxies);
        let actor = Actor {
            kind: ActorKind::Token,
            id: Some(token.id),
            name: token.name,
            address: Some(address),
            role: token.role,
        };
        let key = IdempotencyKey::of(&parts, &token.id.to_string())?.map(|key| key.for_body(&body));
        Caller::new(Scope::Operator, actor, token.role.may(Permission::Change))
            .handle(&app.ops, parts, body, key, handler)
            .await
    };
    while_database_answers(&app.ops.db, work).await
}
