//! Health checks and metrics, which every role serves.

use axum::extract::State;
use axum::response::IntoResponse;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::app::while_database_answers;
use super::reply::{ApiError, ApiResult, Done, Worked};
use super::{App, caller};
use crate::model::Permission;
use crate::store::Share;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(healthz)).routes(routes!(readyz)).routes(routes!(metrics))
}

/// Whether the process lives
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It does", body = Worked<Done>)))]
async fn healthz() -> Worked<Done> {
    Worked::new(Done {})
}

/// Whether this node can reach its database
#[utoipa::path(get, path = "/readyz", responses(
    (status = 200, description = "It can", body = Worked<Done>),
    (status = 503, description = "It cannot"),
))]
async fn readyz(State(app): State<App>) -> ApiResult<Done> {
    app.ops.db.ping().await.map_err(ApiError::unavailable)?;
    Ok(Worked::new(Done {}))
}

/// This node's metrics
#[utoipa::path(get, path = "/metrics", responses(
    (status = 200, description = "Prometheus's text format", body = String, content_type = "text/plain"),
))]
async fn metrics(State(app): State<App>, headers: HeaderMap) -> Result<impl IntoResponse, ApiError> {
    let ops = app.ops.share(Share::Background);
    let authorized = caller::authorize(&ops, caller::bearer_token(&headers)?, Permission::ReadMetrics);
    while_database_answers(&ops.db, authorized).await?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], app.metrics.render(&ops.db).await))
}
