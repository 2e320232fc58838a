//! What an operator reads to learn how things stand. A merchant reads its own events through the feed.

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::{Id, QueryParams, Reader};
use crate::api::filters::{AccountsQuery, EventFilterQuery, FilterParams, PagingQuery};
use crate::api::reply::{ApiResult, Worked};
use crate::ops::history::audit::{self, AuditPage};
use crate::ops::history::events::{self, EventDetail, EventPage};
use crate::ops::input::filter::EventSearch;
use crate::ops::input::params::parse_word;
use crate::ops::monitoring::health::{self, HealthPage};
use crate::ops::monitoring::overview::{self, Overview, Window};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(show_overview))
        .routes(routes!(list_health))
        .routes(routes!(list_audit))
        .routes(routes!(list_events))
        .routes(routes!(show_event))
}

/// Show the brake, the backlog, outcomes over time and the webhooks that are failing or behind
#[utoipa::path(get, path = "/overview",
    params(("window" = Option<Window>, Query, description = "How far back to look; `hour` by default")),
    responses((status = 200, description = "How things stand", body = Worked<Overview>)),
)]
async fn show_overview(reader: Reader, QueryParams(mut params): QueryParams) -> ApiResult<Overview> {
    let window = params.take("window", parse_word).unwrap_or(Window::Hour);
    params.finish()?;
    Ok(Worked::new(overview::show(&reader.ops, window).await?))
}

/// List webhooks across accounts, each with its backlog, response time, last success and last error
#[utoipa::path(get, path = "/webhooks",
    params(
        ("failing" = Option<bool>, Query, description = "Whether an attempt at its present URL has failed since its last success"),
        ("behind" = Option<bool>, Query, description = "Whether it is behind. `true` gives the worst `limit`, worst first, and no cursor"),
        ("is_active" = Option<bool>, Query, description = "False for those that are paused"),
        AccountsQuery,
        PagingQuery,
    ),
    responses((status = 200, description = "Newest first, unless `behind` is true", body = Worked<HealthPage>)),
)]
async fn list_health(Reader { ops, scope, .. }: Reader, FilterParams(params): FilterParams) -> ApiResult<HealthPage> {
    Ok(Worked::new(health::list(&ops, scope, &health::Query::parse(params)?).await?))
}

/// List who changed or replayed what, when and from where
#[utoipa::path(get, path = "/audit",
    params(
        AccountsQuery,
        ("action" = Option<String>, Query, description = "As in `webhook.create`"),
        ("subject" = Option<String>, Query, description = "The id of what was changed"),
        ("actor" = Option<String>, Query, description = "Who made the change: a whole `actor`, in any letter case"),
        ("since" = Option<String>, Query, description = "At or after: an RFC 3339 time, a date in UTC, or an age such as `2h`"),
        ("until" = Option<String>, Query, description = "Before; written as `since` is"),
        PagingQuery,
    ),
    responses((status = 200, description = "Newest first", body = Worked<AuditPage>)),
)]
async fn list_audit(reader: Reader, FilterParams(params): FilterParams) -> ApiResult<AuditPage> {
    let query = audit::Query::parse(params, reader.ops.db.clock.now())?;
    Ok(Worked::new(audit::list(&reader.ops, &query).await?))
}

/// Search events, newest first, including those that no webhook subscribed to
#[utoipa::path(get, path = "/events", params(EventFilterQuery, PagingQuery), responses(
    (status = 200, description = "Those that match every filter, each with its deliveries", body = Worked<EventPage>),
))]
async fn list_events(Reader { ops, scope, .. }: Reader, FilterParams(params): FilterParams) -> ApiResult<EventPage> {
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
