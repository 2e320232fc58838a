//! Bulk replays, for merchants and operators.

use axum::extract::State;
use http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use super::caller::{Caller, Counting, Id, QueryParams, Reader, Writer};
use super::filters::{BulkBody, BulkRequest, PagingQuery};
use super::reply::{ApiResult, ApiResultWithStatus, Worked};
use crate::ops::input::filter::{Bulk, Paging};
use crate::ops::jobs::replays::{self, Replay, ReplayPage, ReplayReceipt};
use crate::ops::{Change, jobs};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(create_replay, list_replays)).routes(routes!(show_replay, cancel_replay))
}

/// Replay all that match a filter
///
/// Only `failed` and `expired` deliveries match, unless `status` says otherwise.
/// Cancelled ones match only if an admin gives `reason` as `cancelled`. Those of retracted events never do.
#[utoipa::path(post, path = "/replays", request_body = BulkRequest, responses(
    (status = 200, description = "A dry run's count", body = Worked<ReplayReceipt>),
    (status = 202, description = "The replay is stored", body = Worked<Replay>),
    (status = 409, description = "The merchant has too many replays running"),
    (status = 429, description = "Too many requests, or too many bulk changes are being counted"),
))]
async fn create_replay(
    Counting(permit): Counting,
    State(app): State<App>,
    caller: Caller,
    BulkBody { params, dry_run }: BulkBody,
) -> ApiResultWithStatus<ReplayReceipt> {
    let bulk = Bulk::parse(params, app.ops.db.clock.now())?;
    let mut writer = caller.writer(&app.ops).await?;
    if dry_run {
        replays::require_permitted(writer.change.actor.role, &bulk)?;
        let Change { tx, ops, .. } = &mut *writer.change;
        let receipt = replays::dry_run(ops, tx, writer.scope, &bulk, &permit).await?;
        return Ok((StatusCode::OK, Worked::new(receipt)));
    }
    let replay = replays::create(&mut writer.change, writer.scope, &bulk, &permit).await?;
    Ok((StatusCode::ACCEPTED, Worked::new(Replay::from(replay).into())))
}

/// List bulk replays, newest first
#[utoipa::path(get, path = "/replays", params(PagingQuery), responses(
    (status = 200, description = "A merchant gets only those that it started", body = Worked<ReplayPage>),
))]
async fn list_replays(Reader { ops, scope, .. }: Reader, QueryParams(params): QueryParams) -> ApiResult<ReplayPage> {
    let paging = Paging::parse(params)?;
    let (found, next_cursor) = jobs::list(&ops, replays::of(scope), paging).await?;
    Ok(Worked::new(ReplayPage { replays: found.into_iter().map(Replay::from).collect(), next_cursor }))
}

/// Show a bulk replay's progress
#[utoipa::path(get, path = "/replays/{id}", responses(
    (status = 200, description = "The replay", body = Worked<Replay>),
))]
async fn show_replay(Id(id): Id, Reader { ops, scope, .. }: Reader) -> ApiResult<Replay> {
    Ok(Worked::new(jobs::show(&ops, replays::of(scope), id).await?.into()))
}

/// Stop a bulk replay
///
/// What it has already put in the queue is still sent.
#[utoipa::path(delete, path = "/replays/{id}", responses(
    (status = 200, description = "The replay, which has now ended", body = Worked<Replay>),
))]
async fn cancel_replay(Id(id): Id, mut writer: Writer) -> ApiResult<Replay> {
    Ok(Worked::new(jobs::stop(&mut writer.change, replays::of(writer.scope), id).await?.into()))
}
