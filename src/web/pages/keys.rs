//! Making and revoking an account's API keys, and replacing its FyPay key.

use askama::Template;

use crate::dialect::SignedWith;
use crate::model::{AccountId, FieldErrors, message};
use crate::ops;
use crate::ops::access::api_keys::{self, CreatedApiKey, NewApiKey};
use crate::ops::access::sign_ins;
use crate::ops::merchants::accounts::{self, Account};
use crate::ops::merchants::signing_key::{self, SigningKey};
use crate::web::cookies::Notice;
use crate::web::form::{Form, WHOLE};
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::{Secret, View};
use crate::web::visitor::{Admin, Id, Visitor};

#[derive(Template)]
#[template(path = "api_key_form.html")]
struct ApiKeyForm<'a> {
    v: &'a View,
    form: &'a Form,
    account: Account,
}

pub async fn blank(admin: Admin, Id(id): Id<AccountId>) -> PageResult {
    let mut form = Form::default();
    form.add("permissions", api_keys::READ);
    form.add("permissions", api_keys::WRITE);
    page(&ApiKeyForm { v: &admin.v, form: &form, account: accounts::get(&admin.ops, id).await? })
}

pub async fn create(admin: Admin, Id(id): Id<AccountId>, mut form: Form) -> PageResult {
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
            form.page(&ApiKeyForm { v, form: &form, account: accounts::get(&admin.ops, id).await? })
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
    admin.commit(async |change| api_keys::create(change, account_id, new).await).await
}

pub async fn revoke(admin: Admin, Id(client_id): Id<String>) -> PageResult {
    let key = admin.commit(async |change| api_keys::revoke(change, admin.scope, &client_id).await).await?;
    admin.done(Notice::Revoked, &format!("/accounts/{}", key.account_id))
}

#[derive(Template)]
#[template(path = "signing_key.html")]
struct SigningKeyPage<'a> {
    v: &'a View,
    form: &'a Form,
    account: Account,
    key: Option<SigningKey>,
}

pub async fn show_signing_key(visitor: Visitor, form: Form) -> PageResult {
    render_signing_key(&visitor, &form).await
}

/// A merchant has no key unless it may choose a dialect that uses one, or has a webhook in it.
async fn account_with_key(visitor: &Visitor, form: &Form) -> Result<Account, Problem> {
    let (v, account) = (&visitor.v, visitor.account(form).await?);
    if v.is_console() || v.offers_account_key() {
        return Ok(account);
    }
    let webhooks = ops::webhooks::list(&visitor.ops, visitor.scope, account.id).await?;
    let mut dialects = webhooks.iter().filter_map(|webhook| v.registry.dialect(&webhook.dialect));
    dialects.any(|dialect| dialect.signed_with() == SignedWith::AccountKey).then_some(account).ok_or(Problem::NotFound)
}

async fn render_signing_key(visitor: &Visitor, form: &Form) -> PageResult {
    let account = account_with_key(visitor, form).await?;
    let key = signing_key::get(&visitor.ops, account.id).await?;
    form.page(&SigningKeyPage { v: &visitor.v, form, account, key })
}

pub async fn replace_signing_key(admin: Admin, mut form: Form) -> PageResult {
    let v = &admin.v;
    let account = account_with_key(&admin, &form).await?;
    form.errors = confirm_identity(&admin, &form).await?;
    if !form.errors.is_empty() {
        return render_signing_key(&admin, &form).await;
    }
    let created = admin.commit(async |change| signing_key::replace(change, account.id, None).await).await?;
    page(&Secret {
        v,
        title: v.t("the-new-fypay-key"),
        advice: v.t("new-signing-key-advice"),
        values: &[(v.t("key"), &created.key)],
        next: &if v.is_console() { format!("/accounts/{}", account.id) } else { "/signing-key".to_owned() },
    })
}

/// A recent sign-in that had no password stands in for one.
async fn confirm_identity(admin: &Admin, form: &Form) -> ops::Result<FieldErrors> {
    if admin.v.must_sign_in_again() {
        return Ok(FieldErrors::one(WHOLE, message!("sign-in-too-old")));
    }
    if admin.v.is_vouched_for() {
        return Ok(FieldErrors::default());
    }
    let checked = sign_ins::confirm(&admin.ops, &admin.user, form.typed("password"), admin.address).await?;
    Ok(checked.err().map(|error| FieldErrors::one("password", error.message())).unwrap_or_default())
}
