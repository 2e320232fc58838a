//! Erasing events, for LGPD.

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::{Caller, Counting, Id, QueryParams};
use crate::api::filters::{BulkBody, ErasureRequest, PagingQuery};
use crate::api::reply::{ApiError, ApiResult, Worked};
use crate::ops::input::filter::Paging;
use crate::ops::jobs;
use crate::ops::jobs::erasures::{self, Erasure, ErasureCount, ErasurePage, QUICK_COUNT, Selection};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(create_erasure, list_erasures)).routes(routes!(show_erasure))
}

/// Erase the events that meet every selector, in the database and the archive
///
/// Their payloads go, with all that was made from them or could echo them. Ids, times and outcomes stay.
/// It waits for their pending deliveries, unless `now` is given.
/// It cannot be stopped or undone, so send a dry run first. A count stops after 3 seconds; the job does not.
#[utoipa::path(post, path = "/erasures", request_body = ErasureRequest, responses(
    (status = 200, description = "A dry run's count", body = Worked<ErasureCount>),
    (status = 202, description = "The erasure is stored", body = Worked<Erasure>),
    (status = 429, description = "Too many bulk changes are being counted"),
))]
async fn create_erasure(
    State(app): State<App>,
    Counting(permit): Counting,
    caller: Caller,
    BulkBody { mut params, dry_run }: BulkBody,
) -> Result<Response, ApiError> {
    let now = params.flag("now") == Some(true);
    let selection = Selection::parse(params, app.ops.db.clock.now())?;
    let count = erasures::count(&app.ops, &selection, QUICK_COUNT, &permit, |_| ()).await?;
    if dry_run {
        return Ok(Worked::new(count).into_response());
    }
    let mut writer = caller.writer(&app.ops).await?;
    let erasure = erasures::create(&mut writer.change, &selection, now, &count).await?;
    Ok((StatusCode::ACCEPTED, Worked::new(Erasure::from(erasure))).into_response())
}

/// List erasures, newest first
#[utoipa::path(get, path = "/erasures", params(PagingQuery), responses(
    (status = 200, description = "Those that are running or have ended", body = Worked<ErasurePage>),
))]
async fn list_erasures(State(app): State<App>, QueryParams(params): QueryParams) -> ApiResult<ErasurePage> {
    let paging = Paging::parse(params)?;
    let (found, next_cursor) = jobs::list(&app.ops, erasures::ALL, paging).await?;
    Ok(Worked::new(ErasurePage { erasures: found.into_iter().map(Erasure::from).collect(), next_cursor }))
}

/// Show an erasure's progress
#[utoipa::path(get, path = "/erasures/{id}", responses(
    (status = 200, description = "The erasure", body = Worked<Erasure>),
))]
async fn show_erasure(State(app): State<App>, Id(id): Id) -> ApiResult<Erasure> {
    Ok(Worked::new(jobs::show(&app.ops, erasures::ALL, id).await?.into()))
}
