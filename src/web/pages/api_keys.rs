//! Making and revoking an account's API keys.

use askama::Template;
use axum::Router;
use axum::routing::{get, post};

use crate::model::{AccountId, FieldErrors, message};
use crate::ops;
use crate::ops::access::api_keys::{self, CreatedApiKey, NewApiKey};
use crate::ops::merchants::accounts::{self, Account};
use crate::web::form::{Form, WHOLE};
use crate::web::notice::Notice;
use crate::web::problem::{PageResult, page};
use crate::web::secret::Secret;
use crate::web::view::View;
use crate::web::visitor::{Admin, Id};

pub fn routes() -> Router {
    Router::new()
        .route("/accounts/{id}/api-keys/new", get(blank).post(create))
        .route("/api-keys/{id}/revoke", post(revoke))
}

#[derive(Template)]
#[template(path = "api_key_form.html")]
struct FormPage<'a> {
    v: &'a View,
    form: &'a Form,
    account: Account,
}

async fn blank(admin: Admin, Id(id): Id<AccountId>) -> PageResult {
    let mut form = Form::default();
    form.add("permissions", api_keys::READ);
    form.add("permissions", api_keys::WRITE);
    page(&FormPage { v: &admin.v, form: &form, account: accounts::get(&admin.ops, id).await? })
}

async fn create(admin: Admin, Id(id): Id<AccountId>, mut form: Form) -> PageResult {
    let v = &admin.v;
    match add(&admin, id, &form).await {
        Ok(created) => page(&Secret {
            v,
            title: v.t("the-new-api-key"),
            advice: v.t("new-api-key-advice"),
            values: &[("client_id", &created.key.client_id), ("client_secret", &created.client_secret)],
            next: &format!("/accounts/{id}"),
        }),
        Err(error) => {
            form.refuse(error, WHOLE)?;
            form.page(&FormPage { v, form: &form, account: accounts::get(&admin.ops, id).await? })
        }
    }
}

async fn add(admin: &Admin, account_id: AccountId, form: &Form) -> ops::Result<CreatedApiKey> {
    let new = NewApiKey {
        allowed_ips: form.list("allowed_ips"),
        permissions: Some(form.all("permissions").into_iter().map(str::to_owned).collect()),
        description: form.text("description").map(str::to_owned),
    };
    let mut questions = FieldErrors::default();
    for (typed, network) in new.widened() {
        questions.add("allowed_ips", message!("network-question", typed, address = typed.addr(), network));
    }
    questions.into_result()?;
    let mut change = admin.change().await?;
    let created = api_keys::create(&mut change, account_id, new).await?;
    change.commit().await?;
    Ok(created)
}

async fn revoke(admin: Admin, Id(client_id): Id<String>) -> PageResult {
    let mut change = admin.change().await?;
    let key = api_keys::revoke(&mut change, admin.scope, &client_id).await?;
    change.commit().await?;
    admin.done(Notice::Revoked, &format!("/accounts/{}", key.account_id))
}
