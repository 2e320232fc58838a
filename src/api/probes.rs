//! Health checks and metrics, which every role serves.

use std::sync::Arc;

use axum::extract::State;
use axum::response::IntoResponse;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::known_tokens::KnownTokens;
use super::reply::{ApiError, ApiResult, Done, Worked};
use super::{App, caller};
use crate::model::Permission;
use crate::store::Share;

struct Probes {
    app: App,
    scrapers: KnownTokens,
}

pub fn routes(app: &App) -> OpenApiRouter<App> {
    let probes = Probes { app: app.clone(), scrapers: KnownTokens::new(Permission::ReadMetrics) };
    let routes = OpenApiRouter::new().routes(routes!(healthz)).routes(routes!(readyz)).routes(routes!(metrics));
    routes.with_state(Arc::new(probes))
}

/// Whether the process lives
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It does", body = Worked<Done>)))]
async fn healthz() -> Worked<Done> {
    Worked::new(Done {})
}

/// Whether this node should be given requests
#[utoipa::path(get, path = "/readyz", responses(
    (status = 200, description = "It reaches its database", body = Worked<Done>),
    (status = 503, description = "It cannot reach its database, or it is about to stop"),
))]
async fn readyz(State(probes): State<Arc<Probes>>) -> ApiResult<Done> {
    if probes.app.leaving.is_cancelled() {
        return Err(ApiError::detail(StatusCode::SERVICE_UNAVAILABLE, "This node is about to stop"));
    }
    probes.app.ops.db.ping().await.map_err(ApiError::unavailable)?;
    Ok(Worked::new(Done {}))
}

/// This node's metrics
#[utoipa::path(get, path = "/metrics", responses(
    (status = 200, description = "Prometheus's text format", body = String, content_type = "text/plain"),
))]
async fn metrics(State(probes): State<Arc<Probes>>, headers: HeaderMap) -> Result<impl IntoResponse, ApiError> {
    let Probes { app, scrapers } = &*probes;
    let ops = app.ops.share(Share::Background);
    let token = caller::bearer_token(&headers)?;
    let is_database_up = match scrapers.confirm(&ops, token).await {
        Ok(_) => true,
        // A refused token has just been forgotten, so one that is still known has met an outage.
        Err(_) if scrapers.known(token).is_some() => false,
        Err(refusal) => return Err(refusal),
    };
    let text = app.metrics.render(&ops.db, is_database_up).await;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}
