//! Stopping what should not go out: the brake, and cancellation.

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::{Caller, Writer};
use crate::api::filters::BulkRequest;
use crate::api::json::JsonParams;
use crate::api::reply::{Reply, Worked};
use crate::ops::incidents::brake::{self, Brake};
use crate::ops::incidents::cancellations;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(pause_sending))
        .routes(routes!(resume_sending))
        .routes(routes!(cancel_deliveries))
}

#[derive(Serialize, ToSchema)]
struct Cancellation {
    matched: i64,
    /// 0 in a dry run.
    cancelled: i64,
}

/// Hold all sending on all nodes, while publishing goes on
#[utoipa::path(post, path = "/pause", responses((status = 200, description = "The brake is on", body = Worked<Brake>)))]
async fn pause_sending(mut writer: Writer, JsonParams(params): JsonParams) -> Reply<Brake> {
    // Whoever sends an account's id does not mean to stop everyone.
    params.finish()?;
    Ok(Worked::new(brake::pause(&mut writer.change).await?))
}

/// Release the brake
#[utoipa::path(post, path = "/resume", responses((status = 200, description = "The brake is off", body = Worked<Brake>)))]
async fn resume_sending(mut writer: Writer, JsonParams(params): JsonParams) -> Reply<Brake> {
    params.finish()?;
    Ok(Worked::new(brake::resume(&mut writer.change).await?))
}

/// Fail the pending deliveries that match a filter, with reason `cancelled`
///
/// It commits in steps. After a 503 or no reply, send it again to do the rest.
#[utoipa::path(post, path = "/cancellations", request_body = BulkRequest, responses(
    (status = 200, description = "How many there were", body = Worked<Cancellation>),
))]
async fn cancel_deliveries(State(app): State<App>, caller: Caller, request: BulkRequest) -> Reply<Cancellation> {
    if request.dry_run {
        let matched = cancellations::count(&app.ops, &request.bulk).await?;
        return Ok(Worked::new(Cancellation { matched, cancelled: 0 }));
    }
    let cancelled = cancellations::cancel(&app.ops, caller.actor, &request.bulk, |_| ()).await?;
    Ok(Worked::new(Cancellation { matched: cancelled, cancelled }))
}
