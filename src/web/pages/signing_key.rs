//! The account's FyPay key.

use askama::Template;
use axum::Router;
use axum::routing::get;

use crate::model::{FieldErrors, message};
use crate::ops;
use crate::ops::access::sign_ins;
use crate::ops::merchants::accounts::Account;
use crate::ops::merchants::signing_key::{self, SigningKey};
use crate::web::form::{Form, WHOLE};
use crate::web::problem::{PageResult, page};
use crate::web::secret::Secret;
use crate::web::view::View;
use crate::web::visitor::{Admin, Visitor};

pub fn routes() -> Router {
    Router::new().route("/signing-key", get(show).post(replace))
}

#[derive(Template)]
#[template(path = "signing_key.html")]
struct Page<'a> {
    v: &'a View,
    form: &'a Form,
    account: Account,
    key: Option<SigningKey>,
}

async fn show(visitor: Visitor, form: Form) -> PageResult {
    render(&visitor, &form).await
}

async fn render(visitor: &Visitor, form: &Form) -> PageResult {
    let account = visitor.account(form).await?;
    let key = signing_key::get(&visitor.ops, account.id).await?;
    form.page(&Page { v: &visitor.v, form, account, key })
}

async fn replace(admin: Admin, mut form: Form) -> PageResult {
    let v = &admin.v;
    let account = admin.account(&form).await?;
    form.errors = confirm_identity(&admin, &form).await?;
    if !form.errors.is_empty() {
        return render(&admin, &form).await;
    }
    let mut change = admin.change().await?;
    let created = signing_key::replace(&mut change, account.id, None).await?;
    change.commit().await?;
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
