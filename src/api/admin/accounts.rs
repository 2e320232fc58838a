//! Merchants' accounts: their keys, the links that hand someone over to their portal, and trying their webhooks.

use axum::extract::State;
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::body::JsonBody;
use crate::api::caller::{Id, OwnerId, QueryParams, Reader, Writer};
use crate::api::reply::{ApiResult, ApiResultWithStatus, Done, Worked};
use crate::inbound::requested_origin;
use crate::model::Time;
use crate::ops::access::api_keys::{self, ApiKey, CreatedApiKey, NewApiKey};
use crate::ops::access::sign_ins::{self, NewPortalLink};
use crate::ops::input::params::{Input, Params};
use crate::ops::merchants::accounts::{self, Account, AccountChanges, AccountPage, AccountQuery, NewAccount};
use crate::ops::merchants::signing_key::{self, CreatedSigningKey, SigningKey};
use crate::ops::provider::Site;
use crate::ops::webhooks::{self, TestEvent};
use crate::ops::{Error, Scope};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_account, list_accounts))
        .routes(routes!(show_account, update_account))
        .routes(routes!(test_webhook))
}

/// Add an account
#[utoipa::path(post, path = "/accounts", request_body = NewAccount, responses(
    (status = 201, description = "The account", body = Worked<Account>),
    (status = 409, description = "The id is taken"),
))]
async fn create_account(mut writer: Writer, JsonBody(new): JsonBody<NewAccount>) -> ApiResultWithStatus<Account> {
    Ok((StatusCode::CREATED, Worked::new(accounts::create(&mut writer.change, new).await?)))
}

/// List accounts
#[utoipa::path(get, path = "/accounts", params(AccountQuery), responses(
    (status = 200, description = "In the order of their ids", body = Worked<AccountPage>),
))]
async fn list_accounts(reader: Reader, QueryParams(mut params): QueryParams) -> ApiResult<AccountPage> {
    let query =
        AccountQuery { search: params.text("search"), cursor: params.text("cursor"), limit: Some(params.limit()) };
    params.finish()?;
    Ok(Worked::new(accounts::list(&reader.ops, &query).await?))
}

/// Show an account
#[utoipa::path(get, path = "/accounts/{account_id}", responses(
    (status = 200, description = "The account", body = Worked<Account>),
))]
async fn show_account(OwnerId(id): OwnerId, reader: Reader) -> ApiResult<Account> {
    Ok(Worked::new(accounts::get(&reader.ops, id).await?))
}

/// Rename, disable or enable an account
#[utoipa::path(patch, path = "/accounts/{account_id}", request_body = AccountChanges, responses(
    (status = 200, description = "The account as it now is", body = Worked<Account>),
))]
async fn update_account(
    OwnerId(id): OwnerId,
    mut writer: Writer,
    JsonBody(changes): JsonBody<AccountChanges>,
) -> ApiResult<Account> {
    Ok(Worked::new(accounts::update(&mut writer.change, id, changes).await?))
}

/// These stand under the path of one account.
pub fn routes_of_account() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_api_key, list_api_keys))
        .routes(routes!(revoke_api_key))
        .routes(routes!(replace_signing_key, show_signing_key))
        .routes(routes!(create_portal_link))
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

/// Make or replace the account's signing key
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

/// Show the account's signing key's last four characters and date
#[utoipa::path(get, path = "/signing-key", responses(
    (status = 200, description = "The account has a key", body = Worked<SigningKey>),
))]
async fn show_signing_key(OwnerId(owner): OwnerId, reader: Reader) -> ApiResult<SigningKey> {
    Ok(Worked::new(signing_key::get(&reader.ops, owner).await?.ok_or(Error::NotFound("signing key"))?))
}

#[derive(Serialize, ToSchema)]
struct PortalLink {
    /// Send the person's browser here. It starts with `PIXHOOK_PUBLIC_URL`, or else with this request's own address.
    url: String,
    #[schema(value_type = String, format = DateTime)]
    expires_at: Time,
}

/// Make a link that signs one person in to the account's portal
#[utoipa::path(post, path = "/portal-links", request_body = NewPortalLink, responses(
    (status = 201, description = "The link, which works once, for 5 minutes", body = Worked<PortalLink>),
))]
async fn create_portal_link(
    State(app): State<App>,
    headers: HeaderMap,
    OwnerId(owner): OwnerId,
    mut writer: Writer,
    JsonBody(new): JsonBody<NewPortalLink>,
) -> ApiResultWithStatus<PortalLink> {
    let link = sign_ins::create_portal_link(&mut writer.change, owner, new).await?;
    let url = app.addresses.link(Site::Portal, &format!("/enter?token={}", link.token), &requested_origin(&headers));
    Ok((StatusCode::CREATED, Worked::new(PortalLink { url, expires_at: link.expires_at })))
}

/// Send `webhook.test` to a webhook, subscribed or not
#[utoipa::path(post, path = "/webhooks/{id}/test", responses(
    (status = 202, description = "The event is stored", body = Worked<TestEvent>),
))]
async fn test_webhook(Id(id): Id, mut writer: Writer) -> ApiResultWithStatus<TestEvent> {
    Ok((StatusCode::ACCEPTED, Worked::new(webhooks::send_test(&mut writer.change, writer.scope, id).await?)))
}
