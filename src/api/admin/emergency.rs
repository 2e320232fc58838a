//! Stopping what should not go out: the brake, and cancellation.

use axum::extract::{FromRequestParts, State};
use http::request::Parts;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::body::JsonFields;
use crate::api::caller::{Caller, Counting, Writer};
use crate::api::filters::{BulkBody, CancellationRequest};
use crate::api::reply::{ApiResult, Worked};
use crate::ops::brake::{self, Brake};
use crate::ops::input::filter::Bulk;
use crate::ops::jobs;
use crate::ops::jobs::cancellations::{self, Cancellation};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(pause_sending))
        .routes(routes!(resume_sending))
        .routes(routes!(cancel_deliveries))
}

/// Hold all sending on all nodes, while publishing goes on
#[utoipa::path(post, path = "/pause", responses((status = 200, description = "The brake is on", body = Worked<Brake>)))]
async fn pause_sending(mut writer: Writer, JsonFields(params): JsonFields) -> ApiResult<Brake> {
    // Whoever sends an account's id does not mean to stop everyone.
    params.finish()?;
    Ok(Worked::new(brake::pause(&mut writer.change).await?))
}

/// Release the brake
#[utoipa::path(post, path = "/resume", responses((status = 200, description = "The brake is off", body = Worked<Brake>)))]
async fn resume_sending(mut writer: Writer, JsonFields(params): JsonFields) -> ApiResult<Brake> {
    params.finish()?;
    Ok(Worked::new(brake::resume(&mut writer.change).await?))
}

/// Fail the pending deliveries that match a filter, with reason `cancelled`
///
/// With `retract`, the matching events also leave the feed, and merchants cannot replay their deliveries.
/// It is a job, and the reply waits for its end. After a 503 or no reply it may be going on; sending it again is safe.
#[utoipa::path(post, path = "/cancellations", request_body = CancellationRequest, responses(
    (status = 200, description = "How many there were", body = Worked<Cancellation>),
    (status = 429, description = "Too many bulk changes are being counted"),
))]
async fn cancel_deliveries(
    State(app): State<App>,
    mut parts: Parts,
    caller: Caller,
    BulkBody { mut params, dry_run }: BulkBody,
) -> ApiResult<Cancellation> {
    let retract = params.flag("retract") == Some(true);
    let bulk = Bulk::parse(params, app.ops.db.clock.now())?;
    let request = cancellations::Request::new(&bulk, retract)?;
    if dry_run {
        let Counting(permit) = Counting::from_request_parts(&mut parts, &app).await?;
        return Ok(Worked::new(cancellations::count(&app.ops, &request, &permit).await?));
    }
    let job = cancellations::create(&app.ops, caller.actor, request, 0).await?;
    Ok(Worked::new(Cancellation::from(&jobs::finish(&app.ops, job).await?)))
}
