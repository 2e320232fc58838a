//! `/api/pix`: the webhook routes of the Banco Central's API Pix, and its tokens.

mod token;
mod webhooks;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use utoipa_axum::router::OpenApiRouter;

use super::app::while_database_answers;
use super::merchant::KeyChecks;
use super::{App, body, caller};
use crate::model::limits;
use crate::ops::access::api_keys;
use webhooks::Problem;

pub fn routes(checks: &Arc<KeyChecks>) -> OpenApiRouter<App> {
    let with_token = webhooks::routes().route_layer(from_fn_with_state(checks.clone(), admit));
    OpenApiRouter::new().nest("/v2", with_token).merge(token::routes().with_state(checks.clone()))
}

/// A token has the addresses and the permissions of its key.
async fn admit(
    State(checks): State<Arc<KeyChecks>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    handler: Next,
) -> Result<Response, Problem> {
    let ops = &checks.app.ops;
    let (parts, body) = request.into_parts();
    let work = async {
        let token = caller::bearer_token(&parts.headers)?;
        let lookup_permit = ops.limiter.for_credentials(token.as_bytes()).await?;
        let presented = api_keys::authenticate_access_token(ops, token).await?;
        drop(lookup_permit);
        let key = KeyChecks::active_key(presented, "Invalid or expired token")?;
        let address = checks.allowed_address(&key, &parts.headers, peer)?;
        checks.count(address)?;
        KeyChecks::require_permission(&key, &parts.method)?;
        let body = body::read(body, limits::OTHER_BODY_BYTES).await?;

        let _permit = ops.limiter.for_account(key.account_id).await?;
        KeyChecks::caller(&key, address).handle(ops, parts, body, None, handler).await
    };
    Ok(while_database_answers(&ops.db, work).await?)
}
