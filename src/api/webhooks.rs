//! An account's webhooks, for its merchant and for operators.

use axum::extract::{FromRequestParts, State};
use http::StatusCode;
use http::request::Parts;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::App;
use super::body::{JsonBody, JsonFields};
use super::caller::{Caller, Counting, Id, OwnerId, Reader, Writer};
use super::filters::{BulkBody, CatchUpRequest};
use super::reply::{ApiError, ApiResult, ApiResultWithStatus, Done, Worked};
use crate::ops::input::params::{Input, Params};
use crate::ops::jobs::replays::catch_up::{self, CatchUp, Period};
use crate::ops::webhooks::{self, CreatedWebhook, NewWebhook, UpdatedWebhook, Webhook, WebhookChanges};
use crate::ops::{Error, Scope};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_webhook, list_webhooks))
        .routes(routes!(show_webhook, update_webhook, delete_webhook))
        .routes(routes!(rotate_secret))
        .routes(routes!(start_catch_up))
}

/// The path's `{id}`, of a webhook of the account that the request is about.
struct WebhookId(Uuid);

impl FromRequestParts<App> for WebhookId {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let Id(id) = Id::from_request_parts(parts, app).await?;
        let OwnerId(owner) = OwnerId::from_request_parts(parts, app).await?;
        let Reader { ops, scope, .. } = Reader::from_request_parts(parts, app).await?;
        // A merchant's scope already hides other accounts' webhooks.
        if scope == Scope::Operator && webhooks::get(&ops, scope, id).await?.account_id != owner {
            return Err(Error::NotFound("webhook").into());
        }
        Ok(Self(id))
    }
}

#[derive(Serialize, ToSchema)]
struct WebhookList {
    webhooks: Vec<Webhook>,
}

#[derive(ToSchema)]
struct Rotation {
    /// Without it, a random one is made.
    #[schema(max_length = 256)]
    secret: Option<String>,
}

impl Input for Rotation {
    fn read(params: &mut Params) -> Self {
        Self { secret: params.get("secret") }
    }
}

#[derive(Serialize, ToSchema)]
struct NewSecret {
    /// The secret is shown only this once.
    secret: String,
}

/// Register a webhook
#[utoipa::path(post, path = "/webhooks", request_body = NewWebhook, responses(
    (status = 201, description = "The webhook, with its secret", body = Worked<CreatedWebhook>),
    (status = 409, description = "Its dialect allows one webhook for an event and a key, and the account has it"),
    (status = 422, description = "The URL is not HTTPS or is a private address, or the account has 50 webhooks"),
))]
async fn create_webhook(
    OwnerId(owner): OwnerId,
    mut writer: Writer,
    JsonFields(fields): JsonFields,
) -> ApiResultWithStatus<CreatedWebhook> {
    let new = webhooks::read_new(&mut writer.change, writer.scope, owner, fields).await?;
    let created = webhooks::create(&mut writer.change, writer.scope, owner, new).await?;
    Ok((StatusCode::CREATED, Worked::new(created)))
}

/// List an account's webhooks
#[utoipa::path(get, path = "/webhooks", responses((status = 200, description = "Oldest first", body = Worked<WebhookList>)))]
async fn list_webhooks(OwnerId(owner): OwnerId, Reader { ops, scope, may_change }: Reader) -> ApiResult<WebhookList> {
    let masked = webhooks::list(&ops, scope, owner).await?;
    let webhooks = masked.into_iter().map(|webhook| webhook.revealed_if(may_change)).collect();
    Ok(Worked::new(WebhookList { webhooks }))
}

/// Show a webhook
#[utoipa::path(get, path = "/webhooks/{id}", responses((status = 200, description = "The webhook", body = Worked<Webhook>)))]
async fn show_webhook(WebhookId(id): WebhookId, Reader { ops, scope, may_change }: Reader) -> ApiResult<Webhook> {
    Ok(Worked::new(webhooks::get(&ops, scope, id).await?.revealed_if(may_change)))
}

/// Change, pause or resume a webhook
#[utoipa::path(patch, path = "/webhooks/{id}", request_body = WebhookChanges, responses(
    (status = 200, description = "The webhook as it now is", body = Worked<UpdatedWebhook>),
    (status = 409, description = "Its dialect allows one webhook for an event and a key, and the account has it"),
    (status = 422, description = "The URL is not HTTPS or is a private address"),
))]
async fn update_webhook(
    WebhookId(id): WebhookId,
    mut writer: Writer,
    JsonBody(changes): JsonBody<WebhookChanges>,
) -> ApiResult<UpdatedWebhook> {
    Ok(Worked::new(webhooks::update(&mut writer.change, writer.scope, id, changes).await?))
}

/// Delete a webhook
#[utoipa::path(delete, path = "/webhooks/{id}", responses(
    (status = 200, description = "Its pending deliveries fail, and their history stays", body = Worked<Done>),
))]
async fn delete_webhook(WebhookId(id): WebhookId, mut writer: Writer) -> ApiResult<Done> {
    webhooks::delete(&mut writer.change, writer.scope, id).await?;
    Ok(Worked::new(Done {}))
}

/// Replace a webhook's secret
#[utoipa::path(post, path = "/webhooks/{id}/rotate-secret", request_body = Option<Rotation>, responses(
    (status = 200, description = "The new secret", body = Worked<NewSecret>),
    (status = 422, description = "The webhook's dialect has no secret for each webhook"),
))]
async fn rotate_secret(
    WebhookId(id): WebhookId,
    mut writer: Writer,
    JsonBody(rotation): JsonBody<Rotation>,
) -> ApiResult<NewSecret> {
    let secret = webhooks::rotate_secret(&mut writer.change, writer.scope, id, rotation.secret.as_deref()).await?;
    Ok(Worked::new(NewSecret { secret }))
}

/// Send a webhook the account's events that it has missed
///
/// These are the events of its types that have not reached, and are not on their way to, any of the account's webhooks.
/// None that was cancelled, retracted or erased is sent. The job is a bulk replay: `/replays/{id}` shows and stops it.
#[utoipa::path(post, path = "/webhooks/{id}/catch-up", request_body = CatchUpRequest, responses(
    (status = 200, description = "A dry run's count", body = Worked<CatchUp>),
    (status = 202, description = "The job is stored", body = Worked<CatchUp>),
    (status = 409, description = "The merchant has too many replays running"),
    (status = 429, description = "Too many requests, or too many bulk changes are being counted"),
))]
async fn start_catch_up(
    Counting(permit): Counting,
    WebhookId(id): WebhookId,
    State(app): State<App>,
    caller: Caller,
    BulkBody { params, dry_run }: BulkBody,
) -> ApiResultWithStatus<CatchUp> {
    let period = Period::parse(params, app.ops.db.clock.now())?;
    let Writer { mut change, scope } = caller.writer(&app.ops).await?;
    if dry_run {
        let found = catch_up::count(&mut change, scope, id, period, &permit).await?;
        return Ok((StatusCode::OK, Worked::new(found)));
    }
    let (_, started) = catch_up::create(&mut change, scope, id, period, &permit).await?;
    Ok((StatusCode::ACCEPTED, Worked::new(started)))
}
