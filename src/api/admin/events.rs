//! Events, for operators. A merchant reads its own through the feed.

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::Reader;
use crate::api::extract::{Id, QueryParams};
use crate::api::filters::{EventFilterQuery, PagingQuery};
use crate::api::reply::{ApiResult, Worked};
use crate::ops::history::events::{self, EventDetail, EventPage};
use crate::ops::input::filter::EventSearch;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list_events)).routes(routes!(show_event))
}

/// Search events, newest first, including those that no webhook subscribed to
#[utoipa::path(get, path = "/events", params(EventFilterQuery, PagingQuery), responses(
    (status = 200, description = "Those that match every filter, each with its deliveries", body = Worked<EventPage>),
))]
async fn list_events(Reader { ops, scope, .. }: Reader, QueryParams(params): QueryParams) -> ApiResult<EventPage> {
    let search = EventSearch::parse(params, ops.db.clock.now())?;
    Ok(Worked::new(events::search(&ops, scope, &search).await?))
}

/// Show an event, with its payload, its deliveries and their attempts
#[utoipa::path(get, path = "/events/{id}", responses(
    (status = 200, description = "The event", body = Worked<EventDetail>),
))]
async fn show_event(Id(id): Id, Reader { ops, scope, .. }: Reader) -> ApiResult<EventDetail> {
    Ok(Worked::new(events::show(&ops, scope, id).await?))
}
