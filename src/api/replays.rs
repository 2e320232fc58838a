//! Bulk replays, for merchants and operators.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use super::caller::{Reader, Writer};
use super::error::ApiError;
use super::extract::{Id, QueryParams};
use super::filters::{BulkRequest, Matched, PagingQuery};
use super::reply::{Reply, Worked};
use crate::ops::incidents::replays::{self, Replay, ReplayPage};
use crate::ops::input::filter::Paging;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(create_replay, list_replays)).routes(routes!(show_replay, cancel_replay))
}

/// Replay all that match a filter
///
/// Only `failed` and `expired` deliveries match, unless `status` says otherwise.
#[utoipa::path(post, path = "/replays", request_body = BulkRequest, responses(
    (status = 200, description = "A dry run's count", body = Worked<Matched>),
    (status = 202, description = "The replay is stored", body = Worked<Replay>),
    (status = 409, description = "The merchant has too many replays running"),
))]
async fn create_replay(mut writer: Writer, request: BulkRequest) -> Result<Response, ApiError> {
    if request.dry_run {
        let matched = replays::count_within(&mut writer.change, writer.scope, &request.bulk).await?;
        return Ok(Worked::new(Matched { matched }).into_response());
    }
    let replay = replays::create(&mut writer.change, writer.scope, &request.bulk).await?;
    Ok((StatusCode::ACCEPTED, Worked::new(replay)).into_response())
}

/// List bulk replays, newest first
#[utoipa::path(get, path = "/replays", params(PagingQuery), responses(
    (status = 200, description = "A merchant gets only those that it started", body = Worked<ReplayPage>),
))]
async fn list_replays(Reader { ops, scope }: Reader, QueryParams(mut params): QueryParams) -> Reply<ReplayPage> {
    let paging = Paging::take(&mut params);
    params.finish()?;
    Ok(Worked::new(replays::list(&ops, scope, paging).await?))
}

/// Show a bulk replay's progress
#[utoipa::path(get, path = "/replays/{id}", responses(
    (status = 200, description = "The replay", body = Worked<Replay>),
))]
async fn show_replay(Id(id): Id, Reader { ops, scope }: Reader) -> Reply<Replay> {
    Ok(Worked::new(replays::show(&ops, scope, id).await?))
}

/// Stop a bulk replay
///
/// What it has already put in the queue is still sent.
#[utoipa::path(delete, path = "/replays/{id}", responses(
    (status = 200, description = "The replay, which has now ended", body = Worked<Replay>),
))]
async fn cancel_replay(Id(id): Id, mut writer: Writer) -> Reply<Replay> {
    Ok(Worked::new(replays::cancel(&mut writer.change, writer.scope, id).await?))
}
