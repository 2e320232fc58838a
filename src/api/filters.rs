//! The filters of a search or a bulk change, as the APIs take and describe them.

use axum::extract::{FromRequest, Request};
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::schema::{AdditionalProperties, ObjectBuilder, Type};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::App;
use super::error::ApiError;
use super::json::JsonParams;
use crate::model::message;
use crate::ops::input::filter::{Bulk, Params};
use crate::ops::jobs::erasures::Selection;

/// A name, its type and its meaning.
type Described = (&'static str, Type, &'static str);

const FILTERS: [Described; 12] = [
    ("account_id", Type::Integer, "An account's id"),
    ("webhook_id", Type::String, "A webhook's id"),
    ("event_id", Type::String, "An event's id"),
    ("status", Type::String, "`pending`, `delivered`, `failed` or `expired`, or several with commas"),
    ("reason", Type::String, "Why it failed or expired, as in `attempts_exhausted`"),
    ("event_type", Type::String, "As in `pix.charge.paid`"),
    ("end_to_end_id", Type::String, "The payload's `end_to_end_id` or `endToEndId`"),
    ("external_id", Type::String, "The payload's `external_id` or `externalId`"),
    ("transaction_id", Type::String, "The payload's `transactionId`, `medId` or `txid`"),
    ("retracted", Type::Boolean, "Whether an operator has retracted its event"),
    ("since", Type::String, "Made at or after this: RFC 3339, a date in UTC, or an age such as `2h`"),
    ("until", Type::String, "Made before this, written as `since` is"),
];

/// Events are found by the other filters too.
const ONLY_OF_DELIVERIES: [&str; 5] = ["webhook_id", "event_id", "status", "reason", "retracted"];

const IDEMPOTENCY_KEY: Described = ("idempotency_key", Type::String, "The key that it was published with");

const BULK: [Described; 2] = [
    ("all", Type::Boolean, "Must be true if no filter is given"),
    ("dry_run", Type::Boolean, "Only count the matches"),
];

const RETRACT: Described = (
    "retract",
    Type::Boolean,
    "Declare the matching events false. It cannot go with `webhook_id`, `status`, `reason` or `retracted`",
);

const ERASURE: [Described; 4] = [
    ("event_id", Type::String, "An event's id"),
    ("account_id", Type::Integer, "An account's id"),
    ("containing", Type::String, "From 8 to 256 characters of a payload's decoded text, such as a CPF"),
    ("dry_run", Type::Boolean, "Only count the matches"),
];

const PAGING: [Described; 2] = [
    ("limit", Type::Integer, "The most in a page: 100 by default, 1,000 at most"),
    ("cursor", Type::String, "The `next_cursor` of the page before"),
];

pub struct FilterQuery;

pub struct EventFilterQuery;

pub struct PagingQuery;

pub struct BulkRequest {
    pub bulk: Bulk,
    pub dry_run: bool,
}

pub struct CancellationRequest {
    pub bulk: Bulk,
    pub dry_run: bool,
    pub retract: bool,
}

pub struct ErasureRequest {
    pub selection: Selection,
    pub dry_run: bool,
}

impl FromRequest<App> for BulkRequest {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        let mut params = body_params(request, app).await?;
        let dry_run = params.flag("dry_run") == Some(true);
        Ok(Self { bulk: Bulk::parse(params, app.ops.db.clock.now())?, dry_run })
    }
}

impl FromRequest<App> for CancellationRequest {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        let mut params = body_params(request, app).await?;
        let dry_run = params.flag("dry_run") == Some(true);
        let retract = params.flag("retract") == Some(true);
        Ok(Self { bulk: Bulk::parse(params, app.ops.db.clock.now())?, dry_run, retract })
    }
}

impl FromRequest<App> for ErasureRequest {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        let mut params = body_params(request, app).await?;
        let dry_run = params.flag("dry_run") == Some(true);
        Ok(Self { selection: Selection::parse(params)?, dry_run })
    }
}

async fn body_params(request: Request, app: &App) -> Result<Params, ApiError> {
    let query = request.uri().query().unwrap_or_default().to_owned();
    let JsonParams(mut params) = JsonParams::from_request(request, app).await?;
    // Passing over `?dry_run=true` would do what the caller only meant to count.
    for (name, _) in form_urlencoded::parse(query.as_bytes()) {
        params.refuse(&name, message!("belongs-in-body"));
    }
    Ok(params)
}

impl ToSchema for BulkRequest {}

impl PartialSchema for BulkRequest {
    fn schema() -> RefOr<Schema> {
        closed_object(FILTERS.into_iter().chain(BULK))
    }
}

impl ToSchema for CancellationRequest {}

impl PartialSchema for CancellationRequest {
    fn schema() -> RefOr<Schema> {
        closed_object(FILTERS.into_iter().chain(BULK).chain([RETRACT]))
    }
}

impl ToSchema for ErasureRequest {}

impl PartialSchema for ErasureRequest {
    fn schema() -> RefOr<Schema> {
        closed_object(ERASURE.into_iter())
    }
}

fn closed_object(members: impl Iterator<Item = Described>) -> RefOr<Schema> {
    let mut object = ObjectBuilder::new().additional_properties(Some(AdditionalProperties::FreeForm(false)));
    for (name, kind, meaning) in members {
        object = object.property(name, ObjectBuilder::new().schema_type(kind).description(Some(meaning)));
    }
    object.into()
}

impl IntoParams for FilterQuery {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        FILTERS.map(in_query).into()
    }
}

impl IntoParams for EventFilterQuery {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let shared = FILTERS.into_iter().filter(|(name, ..)| !ONLY_OF_DELIVERIES.contains(name));
        shared.chain([IDEMPOTENCY_KEY]).map(in_query).collect()
    }
}

impl IntoParams for PagingQuery {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        PAGING.map(in_query).into()
    }
}

fn in_query((name, kind, meaning): Described) -> Parameter {
    let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Query).description(Some(meaning));
    parameter.schema(Some(ObjectBuilder::new().schema_type(kind))).build()
}
