//! The filters of a search or a bulk change, as the APIs take and describe them.

use axum::extract::{FromRequest, FromRequestParts, Request};
use http::request::Parts;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::schema::{AdditionalProperties, ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::caller::{Caller, QueryParams};
use super::reply::ApiError;
use super::{App, body};
use crate::model::{EventFilter, Filter, Part, PartKind, message};
use crate::ops::input::params::Params;

/// A name, its type and its meaning.
type Described = (&'static str, &'static [Type], &'static str);

const SINCE: Described =
    ("since", &[Type::String], "Published at or after: an age such as 2h, a date in UTC, or an RFC 3339 time");
const UNTIL: Described = ("until", &[Type::String], "Published before: an age, a date or a time, as for since");
const DRY_RUN: Described = ("dry_run", &[Type::Boolean], "Only count the matches");

const BULK: [Described; 2] = [("all", &[Type::Boolean], "Must be true if no filter is given"), DRY_RUN];

const RETRACT: Described = (
    "retract",
    &[Type::Boolean],
    "Declare the matching events false. It cannot go with `webhook_id`, `status`, `reason` or `retracted`",
);

const ERASURE: [Described; 8] = [
    ("event_id", &[Type::String], "An event's id"),
    ("account_id", &[Type::Integer], "An account's id"),
    ("account_reference", &[Type::String], "The same by its reference"),
    ("containing", &[Type::String], "A whole CPF, CNPJ, phone number, e-mail address or words, of 8 to 256 characters"),
    SINCE,
    UNTIL,
    ("now", &[Type::Boolean], "Fail the pending deliveries, instead of waiting for them to end"),
    DRY_RUN,
];

const PAGING: [Described; 2] = [
    ("limit", &[Type::Integer], "The most in a page: 100 by default, 1,000 at most"),
    ("cursor", &[Type::String], "The `next_cursor` of the page before"),
];

// These only name, in a route's description, the parameters or the body that it takes.
pub struct FilterQuery;
pub struct EventFilterQuery;
pub struct AccountsQuery;
pub struct PagingQuery;
pub struct BulkRequest;
pub struct CancellationRequest;
pub struct ErasureRequest;
pub struct CatchUpRequest;

/// The body of a bulk change, in which nothing may be ignored. It may name accounts by their references.
pub struct BulkBody {
    pub params: Params,
    pub dry_run: bool,
}

impl FromRequest<App> for BulkBody {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        let (mut parts, body) = request.into_parts();
        let query = parts.uri.query().unwrap_or_default().to_owned();
        let caller = Caller::from_request_parts(&mut parts, app).await?;
        let bytes = body::take(Request::from_parts(parts, body)).await?;
        let mut params = Params::from_json_filters(&body::members(&bytes)?);
        // Passing over `?dry_run=true` would do what the caller only meant to count.
        for (name, _) in form_urlencoded::parse(query.as_bytes()) {
            params.refuse(&name, message!("belongs-in-body"));
        }
        let mut params = caller.resolve_accounts(&app.ops, params).await?;
        let dry_run = params.flag("dry_run") == Some(true);
        Ok(Self { params, dry_run })
    }
}

/// A query whose filter may name accounts by their references.
pub struct FilterParams(pub Params);

impl FromRequestParts<App> for FilterParams {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Ok(QueryParams(params)) = QueryParams::from_request_parts(parts, app).await;
        Caller::from_request_parts(parts, app).await?.resolve_accounts(&app.ops, params).await.map(Self)
    }
}

impl ToSchema for CatchUpRequest {}

impl PartialSchema for CatchUpRequest {
    fn schema() -> RefOr<Schema> {
        closed_object([SINCE, UNTIL, DRY_RUN].into_iter()).required("since").into()
    }
}

impl ToSchema for BulkRequest {}

impl PartialSchema for BulkRequest {
    fn schema() -> RefOr<Schema> {
        closed_object(Filter::parts().map(describe).chain(BULK)).into()
    }
}

impl ToSchema for CancellationRequest {}

impl PartialSchema for CancellationRequest {
    fn schema() -> RefOr<Schema> {
        closed_object(Filter::parts().map(describe).chain(BULK).chain([RETRACT])).into()
    }
}

impl ToSchema for ErasureRequest {}

impl PartialSchema for ErasureRequest {
    fn schema() -> RefOr<Schema> {
        closed_object(ERASURE.into_iter()).into()
    }
}

fn describe(part: &Part) -> Described {
    let kind: &[Type] = match part.kind {
        PartKind::Ids => &[Type::Integer, Type::String],
        PartKind::Boolean => &[Type::Boolean],
        PartKind::Text(_) | PartKind::Texts(_) => &[Type::String],
    };
    (part.name, kind, part.meaning)
}

fn schema_of(types: &[Type]) -> ObjectBuilder {
    let schema_type =
        if let [only] = types { only.clone().into() } else { types.iter().cloned().collect::<SchemaType>() };
    ObjectBuilder::new().schema_type(schema_type)
}

fn closed_object(members: impl Iterator<Item = Described>) -> ObjectBuilder {
    let mut object = ObjectBuilder::new().additional_properties(Some(AdditionalProperties::FreeForm(false)));
    for (name, kind, meaning) in members {
        object = object.property(name, schema_of(kind).description(Some(meaning)));
    }
    object
}

impl IntoParams for FilterQuery {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        Filter::parts().map(describe).map(in_query).collect()
    }
}

impl IntoParams for EventFilterQuery {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        EventFilter::parts().map(describe).map(in_query).collect()
    }
}

impl IntoParams for AccountsQuery {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        Filter::parts().filter(|part| part.name.starts_with("account_")).map(describe).map(in_query).collect()
    }
}

impl IntoParams for PagingQuery {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        PAGING.map(in_query).into()
    }
}

fn in_query((name, kind, meaning): Described) -> Parameter {
    let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Query).description(Some(meaning));
    parameter.schema(Some(schema_of(kind))).build()
}
