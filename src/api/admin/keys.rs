//! An account's API keys and its signing key.

use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::{Reader, Writer};
use crate::api::extract::{Id, OwnerId};
use crate::api::json::JsonBody;
use crate::api::reply::{ApiResult, ApiResultWithStatus, Done, Worked};
use crate::ops::access::api_keys::{self, ApiKey, CreatedApiKey, NewApiKey};
use crate::ops::input::params::{Input, Params};
use crate::ops::merchants::signing_key::{self, CreatedSigningKey, SigningKey};
use crate::ops::{Error, Scope};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_api_key, list_api_keys))
        .routes(routes!(revoke_api_key))
        .routes(routes!(replace_signing_key, show_signing_key))
}

#[derive(Serialize, ToSchema)]
struct ApiKeyList {
    api_keys: Vec<ApiKey>,
}

#[derive(ToSchema)]
struct NewSigningKey {
    /// Without it, a random one is made.
    #[schema(max_length = 256)]
    key: Option<String>,
}

impl Input for NewSigningKey {
    fn read(params: &mut Params) -> Self {
        Self { key: params.get("key") }
    }
}

/// Make an API key
#[utoipa::path(post, path = "/api-keys", request_body = NewApiKey, responses(
    (status = 201, description = "The key, with its secret", body = Worked<CreatedApiKey>),
))]
async fn create_api_key(
    OwnerId(owner): OwnerId,
    mut writer: Writer,
    JsonBody(new): JsonBody<NewApiKey>,
) -> ApiResultWithStatus<CreatedApiKey> {
    Ok((StatusCode::CREATED, Worked::new(api_keys::create(&mut writer.change, owner, new).await?)))
}

/// List an account's API keys
#[utoipa::path(get, path = "/api-keys", responses(
    (status = 200, description = "Those not revoked, oldest first", body = Worked<ApiKeyList>),
))]
async fn list_api_keys(OwnerId(owner): OwnerId, reader: Reader) -> ApiResult<ApiKeyList> {
    Ok(Worked::new(ApiKeyList { api_keys: api_keys::list(&reader.ops, owner).await? }))
}

/// Revoke an API key
#[utoipa::path(delete, path = "/api-keys/{id}", params(("id" = String, Path, description = "Its client id")), responses(
    (status = 200, description = "It no longer works, on any node", body = Worked<Done>),
))]
async fn revoke_api_key(OwnerId(owner): OwnerId, Id(client_id): Id<String>, mut writer: Writer) -> ApiResult<Done> {
    api_keys::revoke(&mut writer.change, Scope::Merchant(owner), &client_id).await?;
    Ok(Worked::new(Done {}))
}

/// Make or replace the FyPay signing key
#[utoipa::path(post, path = "/signing-key", request_body = Option<NewSigningKey>, responses(
    (status = 201, description = "The key, which signs from now on", body = Worked<CreatedSigningKey>),
))]
async fn replace_signing_key(
    OwnerId(owner): OwnerId,
    mut writer: Writer,
    JsonBody(new): JsonBody<NewSigningKey>,
) -> ApiResultWithStatus<CreatedSigningKey> {
    Ok((StatusCode::CREATED, Worked::new(signing_key::replace(&mut writer.change, owner, new.key.as_deref()).await?)))
}

/// Show the FyPay signing key's last four characters and date
#[utoipa::path(get, path = "/signing-key", responses(
    (status = 200, description = "The account has a key", body = Worked<SigningKey>),
))]
async fn show_signing_key(OwnerId(owner): OwnerId, reader: Reader) -> ApiResult<SigningKey> {
    Ok(Worked::new(signing_key::get(&reader.ops, owner).await?.ok_or(Error::NotFound("signing key"))?))
}
