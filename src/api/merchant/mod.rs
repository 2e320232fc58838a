//! The merchants' API, and the checks that each of its requests passes, in Owem's order.

mod headers;
pub mod key_checks;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use headers::KeyCase;
use http::Method;
pub use key_checks::KeyChecks;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::app::while_database_answers;
use super::caller::{OwnerId, QueryParams, Reader};
use super::filters::PagingQuery;
use super::idempotency::IdempotencyKey;
use super::reply::{ApiError, ApiResult, Worked};
use super::{App, body, replays};
use crate::model::limits;
use crate::ops::history::feed::{self, FeedPage};

pub fn routes(checks: &Arc<KeyChecks>) -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .merge(super::webhooks::routes())
        .merge(super::deliveries::routes())
        .merge(replays::routes())
        .routes(routes!(read_feed))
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

        let (key, client_secret) = key_checks::authenticate(ops, key_checks::key_in_header(&parts.headers)).await?;

        let address = self.allowed_address(&key, &parts.headers, peer)?;

        let body = body::read_as_sent(body, limits::OTHER_BODY_BYTES).await?;
        if matches!(parts.method, Method::POST | Method::PATCH) {
            headers::verify(&parts.headers, &client_secret, &body)?;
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

/// Read all the account's events, oldest first
///
/// A reader that follows `next_cursor` gets each event exactly once, subscribed or not.
#[utoipa::path(get, path = "/events", params(PagingQuery), responses(
    (status = 200, description = "The next events; none if the reader has caught up", body = Worked<FeedPage>),
    (status = 410, description = "The cursor is older than the retention period, or a restore of the database has overtaken it"),
))]
async fn read_feed(
    OwnerId(account_id): OwnerId,
    reader: Reader,
    QueryParams(params): QueryParams,
) -> ApiResult<FeedPage> {
    Ok(Worked::new(feed::read(&reader.ops, account_id, params).await?))
}
