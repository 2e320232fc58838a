//! `/api/internal`: publishing events. This is the hot path, so it has no middleware.

mod request;

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::request::Parts;
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::openapi::{AllOfBuilder, ObjectBuilder, OneOfBuilder, Ref, RefOr, Schema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::admin::registry::EventTypeList;
use super::app::while_database_answers;
use super::caller::{self, QueryParams};
use super::known_tokens::KnownTokens;
use super::reply::{ApiError, ApiResult, Worked};
use super::{App, body, idempotency};
use crate::dialect::Registry;
use crate::dispatch::{Dispatcher, Publication, PublishError, Published, Receipt};
use crate::model::{FieldErrors, Message, Permission, limits, message};
use crate::ops::Ops;
use crate::ops::input::new_event::NewEvent;
use crate::ops::input::params::Params;
use crate::ops::registry::event_types;
use crate::store::Share;
use request::{Batch, BodyMemory, NotRead};

struct Intake {
    ops: Ops,
    dispatcher: Arc<Dispatcher>,
    publishers: KnownTokens,
    memory: BodyMemory,
}

/// What became of one event.
type Answer = Result<(StatusCode, Receipt), ApiError>;
/// Splits a body into events, each checked by itself. It also takes the `Idempotency-Key`.
type ParseBody = fn(&str, Option<&str>, &Registry) -> Result<Vec<ParsedEvent>, ApiError>;
/// An event with the warnings about it, or why it is refused.
type ParsedEvent = Result<(Publication, Vec<Message>), ApiError>;

#[derive(Serialize, utoipa::ToSchema)]
struct BatchReply {
    /// The results are in the order of the events.
    results: Vec<BatchResult>,
}

/// The status and the body that the event would have had alone.
#[derive(Serialize)]
struct BatchResult {
    status: u16,
    #[serde(flatten)]
    receipt: Option<Receipt>,
    #[serde(flatten)]
    refusal: Option<ApiError>,
}

impl utoipa::PartialSchema for BatchResult {
    fn schema() -> RefOr<Schema> {
        let status = ObjectBuilder::new().property("status", u16::schema()).required("status");
        let bodies = ["Receipt", "FieldsRefusal", "Refusal"].map(Ref::from_schema_name);
        let body = bodies.into_iter().fold(OneOfBuilder::new(), OneOfBuilder::item);
        AllOfBuilder::new().item(status).item(body).into()
    }
}

impl utoipa::ToSchema for BatchResult {}

pub fn routes(app: &App) -> OpenApiRouter<App> {
    let intake = Intake {
        ops: app.ops.share(Share::Publishing),
        dispatcher: app.dispatcher.clone(),
        publishers: KnownTokens::new(Permission::Publish),
        memory: BodyMemory::new(),
    };
    OpenApiRouter::new()
        .routes(routes!(publish))
        .routes(routes!(publish_batch))
        .routes(routes!(list_event_types))
        .with_state(Arc::new(intake))
}

/// Publish an event
#[utoipa::path(post, path = "/api/internal/events", request_body = NewEvent, responses(
    (status = 202, description = "The event and its deliveries are durably stored", body = Receipt),
    (status = 200, description = "This key and content were published before", body = Receipt),
    (status = 404, description = "There is no such account"),
    (status = 409, description = "This key was published before, with other content"),
    (status = 422, description = "The `callback_url` is not HTTPS or is a private address"),
))]
async fn publish(State(intake): State<Arc<Intake>>, request: Request) -> Result<Response, ApiError> {
    let mut answers = intake.handle(request, limits::EVENT_BYTES, parse_single).await?;
    let (status, receipt) = answers.swap_remove(0)?;
    Ok((status, Json(receipt)).into_response())
}

/// Publish many events at once
#[utoipa::path(post, path = "/api/internal/events/batch", request_body = Batch, responses(
    (status = 200, description = "Each event has its own result", body = BatchReply),
))]
async fn publish_batch(State(intake): State<Arc<Intake>>, request: Request) -> Result<Json<BatchReply>, ApiError> {
    let result = |answer: Answer| match answer {
        Ok((status, receipt)) => BatchResult { status: status.as_u16(), receipt: Some(receipt), refusal: None },
        Err(error) => BatchResult { status: error.status.as_u16(), receipt: None, refusal: Some(error) },
    };
    let answers = intake.handle(request, limits::BATCH_BYTES, parse_batch).await?;
    Ok(Json(BatchReply { results: answers.into_iter().map(result).collect() }))
}

/// List the event types, each with a sample
#[utoipa::path(get, path = "/api/internal/event-types", responses(
    (status = 200, description = "The built-in ones come first", body = Worked<EventTypeList>),
))]
async fn list_event_types(
    State(intake): State<Arc<Intake>>,
    headers: HeaderMap,
    QueryParams(query): QueryParams,
) -> ApiResult<EventTypeList> {
    let list = async {
        caller::authorize(&intake.ops, caller::bearer_token(&headers)?, Permission::Publish).await?;
        query.finish()?;
        Ok(Worked::new(EventTypeList { event_types: event_types::list(&intake.ops).await? }))
    };
    while_database_answers(&intake.ops.db, list).await
}

impl Intake {
    async fn handle(&self, request: Request, limit: usize, parse: ParseBody) -> Result<Vec<Answer>, ApiError> {
        let (head, body) = request.into_parts();
        let token = caller::bearer_token(&head.headers)?;
        let count_outage = |error: &ApiError| {
            if error.status == StatusCode::SERVICE_UNAVAILABLE {
                self.dispatcher.count_refusal(PublishError::Database);
            }
        };
        let token_id = self.publishers.recognise(&self.ops, token).await.inspect_err(count_outage)?;

        let answers = self.read_and_store(token_id, &head, body, limit, parse).await;

        // Storing an event has checked the token. Any other answer must not go to a token that was revoked.
        let was_stored = |answer: &Answer| matches!(answer, Ok((StatusCode::ACCEPTED, _)));
        let must_recheck_token = match &answers {
            Ok(answers) => !answers.iter().any(was_stored),
            Err(error) => error.status != StatusCode::SERVICE_UNAVAILABLE,
        };
        if must_recheck_token {
            Box::pin(self.publishers.confirm(&self.ops, token)).await.inspect_err(count_outage)?;
        }
        answers
    }

    async fn read_and_store(
        &self,
        token_id: Uuid,
        head: &Parts,
        body: Body,
        limit: usize,
        parse: ParseBody,
    ) -> Result<Vec<Answer>, ApiError> {
        body::require_json(&head.headers, &body)?;
        let key = idempotency::key_in(&head.headers)?;
        if let Some(query) = head.uri.query() {
            Params::from_query(query).finish()?;
        }
        let (bytes, _reserved_until_answered) = match self.memory.read(body, limit).await {
            Ok(read) => read,
            Err(NotRead::Body(error)) => return Err(error.into()),
            Err(NotRead::NoRoom) => {
                self.dispatcher.count_refusal(PublishError::Overloaded);
                return Err(PublishError::Overloaded.into());
            }
        };
        let events = self.parse_events(body::as_text(&body::strip_bom(&bytes))?, key, parse).await?;
        drop(bytes);

        let mut publications = Vec::with_capacity(events.len());
        let mut checks = Vec::with_capacity(events.len());
        for event in events {
            match event.and_then(|event| self.guard(event)) {
                Ok((publication, warnings)) => {
                    publications.push(publication);
                    checks.push(Ok(warnings));
                }
                Err(refusal) => checks.push(Err(refusal)),
            }
        }

        // There is one result for each event that passed its checks, in their order.
        let mut published = self.dispatcher.publish(token_id, publications).await?.into_iter();
        let mut answers = Vec::with_capacity(checks.len());
        for check in checks {
            match check {
                Ok(warnings) => answers.push(answer(published.next().unwrap_or(Published::NotStored), warnings)),
                Err(refusal) => answers.push(Err(refusal)),
            }
        }
        Ok(answers)
    }

    fn guard(&self, event: (Publication, Vec<Message>)) -> ParsedEvent {
        match event.0.callback_url.as_deref().map(|target| self.ops.guard.check(target)) {
            Some(Err(failure)) => Err(bad_callback_url(failure.coded)),
            _ => Ok(event),
        }
    }

    /// An event's type may have been added since this node last looked, so it looks again before it refuses one.
    async fn parse_events(
        &self,
        body: &str,
        key: Option<&str>,
        parse: ParseBody,
    ) -> Result<Vec<ParsedEvent>, ApiError> {
        let known = self.ops.registry_cache.last_read();
        let events = parse(body, key, &known)?;
        let has_bad_type = |error: &ApiError| error.fields().is_some_and(|errors| errors.0.contains_key("event_type"));
        if !events.iter().any(|event| event.as_ref().is_err_and(has_bad_type)) {
            return Ok(events);
        }
        let look_again = async { self.ops.registry().await.map_err(ApiError::unavailable) };
        let current = Box::pin(while_database_answers(&self.ops.db, look_again)).await?;
        if current.revision == known.revision { Ok(events) } else { parse(body, key, &current) }
    }
}

fn read_event(json: &str) -> Result<NewEvent<'_>, ApiError> {
    if json.len() > limits::EVENT_BYTES {
        return Err(body::too_large(limits::EVENT_BYTES));
    }
    request::parse(json).map_err(unreadable)
}

fn parse_single(json: &str, key: Option<&str>, registry: &Registry) -> Result<Vec<ParsedEvent>, ApiError> {
    Ok(vec![read_event(json).and_then(|event| Ok(event.check(registry, key)?))])
}

fn parse_batch(json: &str, key: Option<&str>, registry: &Registry) -> Result<Vec<ParsedEvent>, ApiError> {
    let Batch { events } = request::parse(json).map_err(unreadable)?;
    let events = events.ok_or_else(|| FieldErrors::one("events", message!("blank")))?;
    if events.len() > limits::BATCH_EVENTS {
        let detail = format!("The batch is over the limit of {} events", limits::BATCH_EVENTS);
        return Err(ApiError::detail(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    let parse_event = |(place, json): (usize, &RawValue)| {
        let event = read_event(json.get())?;
        let key_of_place = key.filter(|_| event.idempotency_key.is_none()).map(|key| format!("{key}/{place}"));
        Ok(event.check(registry, key_of_place.as_deref())?)
    };
    Ok((1..).zip(events).map(parse_event).collect())
}

fn unreadable(error: serde_json::Error) -> ApiError {
    ApiError::bad_request(format!("The JSON cannot be read: {error}"))
}

fn bad_callback_url(cause: Message) -> ApiError {
    ApiError::detail(StatusCode::UNPROCESSABLE_ENTITY, format!("callback_url: {cause}"))
}

fn answer(published: Published, warnings: Vec<Message>) -> Answer {
    let (status, mut receipt) = match published {
        Published::New(receipt) => (StatusCode::ACCEPTED, receipt),
        Published::Repeat(receipt) => (StatusCode::OK, receipt),
        Published::Conflict => {
            let detail = "This idempotency_key was used before, with another event_type, payload or callback_url";
            return Err(ApiError::detail(StatusCode::CONFLICT, detail));
        }
        Published::UnknownAccount => return Err(ApiError::detail(StatusCode::NOT_FOUND, "account not found")),
        Published::OfAnotherAccount(account_id) => {
            return Err(FieldErrors::one("payload.account_id", message!("account-id-differs", account_id)).into());
        }
        Published::InsecureCallback => return Err(bad_callback_url(message!("callback-https-required"))),
        Published::Failed(error) => return Err(error.into()),
        Published::NotStored => {
            return Err(ApiError::detail(StatusCode::SERVICE_UNAVAILABLE, "The event was not stored. Try again"));
        }
    };
    receipt.warnings.extend(warnings);
    Ok((status, receipt))
}

impl From<PublishError> for ApiError {
    fn from(error: PublishError) -> Self {
        let detail = match error {
            PublishError::Overloaded => "Events are coming faster than they can be stored. Try again shortly",
            PublishError::Database => {
                "The database did not confirm the commit. Try again with the same idempotency_key"
            }
        };
        Self::detail(StatusCode::SERVICE_UNAVAILABLE, detail)
    }
}
