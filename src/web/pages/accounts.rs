//! Merchants' accounts.

use askama::Template;

use super::webhooks;
use crate::model::{AccountId, User, message};
use crate::ops;
use crate::ops::access::api_keys::{self, ApiKey};
use crate::ops::access::users;
use crate::ops::merchants::accounts::{self, Account, AccountChanges, AccountPage, AccountQuery, NewAccount};
use crate::ops::merchants::signing_key::{self, SigningKey};
use crate::ops::monitoring::health::WebhookHealth;
use crate::web::cookies::Notice;
use crate::web::edit;
use crate::web::form::Form;
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::{Admin, Id, Visitor};

#[derive(Template)]
#[template(path = "accounts.html")]
struct List<'a> {
    v: &'a View,
    found: AccountPage,
}

#[derive(Template)]
#[template(path = "account.html")]
struct Page<'a> {
    v: &'a View,
    account: Account,
    webhooks: Vec<WebhookHealth>,
    keys: Vec<ApiKey>,
    users: Vec<User>,
    signing_key: Option<SigningKey>,
}

#[derive(Template)]
#[template(path = "account_form.html")]
struct FormPage<'a> {
    v: &'a View,
    form: &'a Form,
    present: Option<Account>,
}

pub async fn list(visitor: Visitor, form: Form) -> PageResult {
    let query = AccountQuery { search: None, cursor: form.text("cursor").map(str::to_owned), limit: Some(ROWS) };
    page(&List { v: &visitor.v, found: accounts::list(&visitor.ops, &query).await? })
}

pub async fn show(visitor: Visitor, Id(id): Id<AccountId>) -> PageResult {
    let ops = &visitor.ops;
    page(&Page {
        v: &visitor.v,
        account: accounts::get(ops, id).await?,
        webhooks: webhooks::of_account(&visitor, id).await?,
        keys: api_keys::list(ops, id).await?,
        users: users::of(ops, Some(id)).await?,
        signing_key: signing_key::get(ops, id).await?,
    })
}

pub async fn blank(admin: Admin) -> PageResult {
    page(&FormPage { v: &admin.v, form: &Form::default(), present: None })
}

pub async fn create(admin: Admin, mut form: Form) -> PageResult {
    match add(&admin, &form).await {
        Ok(account) => admin.done(Notice::Saved, &format!("/accounts/{}", account.id)),
        Err(error) => {
            let is_of_id = matches!(&error, ops::Error::Conflict(cause) if *cause == message!("account-id-taken"));
            form.refuse(error, if is_of_id { "id" } else { "reference" })?;
            form.page(&FormPage { v: &admin.v, form: &form, present: None })
        }
    }
}

async fn add(admin: &Admin, form: &Form) -> ops::Result<Account> {
    let new = NewAccount {
        name: form.typed("name").to_owned(),
        id: form.whole_number(&admin.v, "id")?,
        reference: form.text("reference").map(str::to_owned),
        is_active: None,
        alert_emails: form.list("alert_emails"),
    };
    admin.commit(async |change| accounts::create(change, new).await).await
}

pub async fn filled(admin: Admin, Id(id): Id<AccountId>) -> PageResult {
    let account = accounts::get(&admin.ops, id).await?;
    page(&FormPage { v: &admin.v, form: &edit::begin(form_of(&account)), present: Some(account) })
}

fn form_of(account: &Account) -> Form {
    let mut form = Form::default();
    form.add("name", &account.name);
    form.add("reference", account.reference.as_deref().unwrap_or_default());
    form.add("is_active", if account.is_active { "true" } else { "" });
    form.add("alert_emails", account.alert_emails.join(", "));
    form
}

pub async fn update(admin: Admin, Id(id): Id<AccountId>, mut form: Form) -> PageResult {
    let Err(error) = save(&admin, id, &mut form).await else {
        return admin.done(Notice::Saved, &format!("/accounts/{id}"));
    };
    form.refuse(error, "reference")?;
    form.page(&FormPage { v: &admin.v, form: &form, present: Some(accounts::get(&admin.ops, id).await?) })
}

async fn save(admin: &Admin, id: AccountId, form: &mut Form) -> ops::Result<()> {
    let mut change = admin.change().await?;
    let present = accounts::lock(&mut change, id).await?;
    edit::merge(&admin.v, form, &form_of(&present))?;
    let changes = AccountChanges {
        name: Some(form.typed("name").to_owned()),
        reference: Some(form.text("reference").map(str::to_owned)).filter(|typed| *typed != present.reference),
        is_active: Some(form.is_ticked("is_active")),
        alert_emails: Some(form.list("alert_emails")),
        id: None,
    };
    accounts::update(&mut change, id, changes).await?;
    change.commit().await
}
