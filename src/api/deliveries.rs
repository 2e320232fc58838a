//! Deliveries, for merchants and operators.

use http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use super::body::JsonBody;
use super::caller::{Id, Reader, Writer};
use super::filters::{FilterParams, FilterQuery, PagingQuery};
use super::reply::{ApiResult, ApiResultWithStatus, Worked};
use crate::ops::history::deliveries::{self, Delivery, DeliveryDetail, DeliveryPage};
use crate::ops::input::filter::Search;
use crate::ops::input::params::{Input, Params};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_deliveries))
        .routes(routes!(show_delivery))
        .routes(routes!(replay_delivery))
}

/// Search deliveries, newest first
#[utoipa::path(get, path = "/deliveries", params(FilterQuery, PagingQuery), responses(
    (status = 200, description = "Those that match every filter", body = Worked<DeliveryPage>),
))]
async fn list_deliveries(
    Reader { ops, scope, .. }: Reader,
    FilterParams(params): FilterParams,
) -> ApiResult<DeliveryPage> {
    let search = Search::parse(params, ops.db.clock.now())?;
    Ok(Worked::new(deliveries::search(&ops, scope, &search).await?))
}

/// Show a delivery, with its body and attempts
#[utoipa::path(get, path = "/deliveries/{id}", responses(
    (status = 200, description = "The delivery", body = Worked<DeliveryDetail>),
))]
async fn show_delivery(Id(id): Id, Reader { ops, scope, .. }: Reader) -> ApiResult<DeliveryDetail> {
    Ok(Worked::new(deliveries::show(&ops, scope, id).await?))
}

/// Send a delivery again, with the same id and a new schedule
#[utoipa::path(post, path = "/deliveries/{id}/replay", request_body = Option<ReplayRequest>, responses(
    (status = 202, description = "It is due now", body = Worked<Delivery>),
    (status = 409, description = "An attempt is in flight, its webhook is deleted, its event is retracted, or a merchant names one that is cancelled"),
    (status = 410, description = "Its event has been erased"),
))]
async fn replay_delivery(
    Id(id): Id,
    mut writer: Writer,
    JsonBody(asked): JsonBody<ReplayRequest>,
) -> ApiResultWithStatus<Delivery> {
    let delivery = deliveries::replay(&mut writer.change, writer.scope, id, asked.send_retracted == Some(true)).await?;
    Ok((StatusCode::ACCEPTED, Worked::new(delivery)))
}

#[derive(utoipa::ToSchema)]
struct ReplayRequest {
    /// An admin gives this to send it although its event has been retracted as false.
    send_retracted: Option<bool>,
}

impl Input for ReplayRequest {
    fn read(params: &mut Params) -> Self {
        Self { send_retracted: params.get("send_retracted") }
    }
}
