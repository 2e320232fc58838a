//! Merchants' accounts.

use http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::{Reader, Writer};
use crate::api::extract::{OwnerId, QueryParams};
use crate::api::json::JsonBody;
use crate::api::reply::{ApiResult, ApiResultWithStatus, Worked};
use crate::ops::merchants::accounts::{self, Account, AccountChanges, AccountPage, AccountQuery, NewAccount};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(create_account, list_accounts)).routes(routes!(show_account, update_account))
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
