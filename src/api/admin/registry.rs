//! The operator's own event types and dialects.

use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::body::JsonBody;
use crate::api::caller::{Id, Reader, Writer};
use crate::api::reply::{ApiResult, ApiResultWithStatus, Worked};
use crate::ops::registry::dialects::{self, AddedDialect, DialectDetail, DialectSummary, NewDialect};
use crate::ops::registry::event_types::{self, AddedEventType, EventType, NewEventType};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(add_event_type, list_event_types))
        .routes(routes!(add_dialect, list_dialects))
        .routes(routes!(show_dialect))
}

#[derive(Serialize, ToSchema)]
pub struct EventTypeList {
    pub event_types: Vec<EventType>,
}

#[derive(Serialize, ToSchema)]
struct DialectList {
    dialects: Vec<DialectSummary>,
}

fn status(is_new: bool) -> StatusCode {
    if is_new { StatusCode::CREATED } else { StatusCode::OK }
}

/// Add an event type of your own
#[utoipa::path(post, path = "/event-types", request_body = NewEventType, responses(
    (status = 201, description = "Publishers may post it, and `standard` webhooks may take it", body = Worked<AddedEventType>),
    (status = 200, description = "It was there already", body = Worked<AddedEventType>),
    (status = 422, description = "There are 1,000 already"),
))]
async fn add_event_type(
    mut writer: Writer,
    JsonBody(new): JsonBody<NewEventType>,
) -> ApiResultWithStatus<AddedEventType> {
    let added = event_types::add(&mut writer.change, new).await?;
    Ok((status(added.is_new), Worked::new(added)))
}

/// List the event types
#[utoipa::path(get, path = "/event-types", responses(
    (status = 200, description = "The built-in ones come first", body = Worked<EventTypeList>),
))]
async fn list_event_types(Reader { ops, .. }: Reader) -> ApiResult<EventTypeList> {
    Ok(Worked::new(EventTypeList { event_types: event_types::list(&ops).await? }))
}

/// Add a dialect from a file, or a new version of it
#[utoipa::path(post, path = "/dialects", request_body = NewDialect, responses(
    (status = 201, description = "All nodes use it, and its event types are added", body = Worked<AddedDialect>),
    (status = 200, description = "This is its newest version already, or a dry run", body = Worked<AddedDialect>),
    (status = 409, description = "It lacks an event that a webhook takes"),
    (status = 422, description = "It would make over 1,000 event types"),
))]
async fn add_dialect(mut writer: Writer, JsonBody(new): JsonBody<NewDialect>) -> ApiResultWithStatus<AddedDialect> {
    let added = dialects::add(&mut writer.change, new).await?;
    Ok((status(added.is_new && added.changes.is_none()), Worked::new(added)))
}

/// List the dialects
#[utoipa::path(get, path = "/dialects", responses(
    (status = 200, description = "The built-in ones come first", body = Worked<DialectList>),
))]
async fn list_dialects(Reader { ops, .. }: Reader) -> ApiResult<DialectList> {
    Ok(Worked::new(DialectList { dialects: dialects::list(&ops).await? }))
}

/// Show a dialect, with its file
#[utoipa::path(get, path = "/dialects/{id}", params(("id" = String, Path, description = "The dialect's name")), responses(
    (status = 200, description = "The dialect", body = Worked<DialectDetail>),
))]
async fn show_dialect(Id(name): Id<String>, Reader { ops, .. }: Reader) -> ApiResult<DialectDetail> {
    Ok(Worked::new(dialects::show(&ops, &name).await?))
}
