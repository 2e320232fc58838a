//! Inviting and removing operators and accounts' people.

use askama::Template;
use axum::Router;
use axum::routing::{get, post};
use http::StatusCode;
use uuid::Uuid;

use crate::model::{AccountId, User, UserRole, message};
use crate::ops;
use crate::ops::access::users::{self, Link};
use crate::ops::merchants::accounts::{self, Account};
use crate::web::form::{Form, WHOLE};
use crate::web::notice::Notice;
use crate::web::problem::{PageResult, Problem, page};
use crate::web::secret::Secret;
use crate::web::view::View;
use crate::web::visitor::{Admin, Id, Visitor};
use crate::web::words::{self, Options};

pub fn routes() -> Router {
    Router::new()
        .route("/operators", get(operators))
        .route("/operators/new", get(blank).post(create))
        .route("/accounts/{id}/users/new", get(blank).post(create))
        .route("/users/{id}/link", post(link))
        .route("/users/{id}/remove", post(remove))
}

#[derive(Template)]
#[template(path = "operators.html")]
struct Operators<'a> {
    v: &'a View,
    users: Vec<User>,
}

#[derive(Template)]
#[template(path = "user_form.html")]
struct FormPage<'a> {
    v: &'a View,
    form: &'a Form,
    account: Option<Account>,
}

impl FormPage<'_> {
    fn roles(&self) -> Options {
        words::options(|role| self.v.user_role(role))
    }
}

async fn operators(visitor: Visitor) -> PageResult {
    page(&Operators { v: &visitor.v, users: users::of(&visitor.ops, None).await? })
}

async fn blank(admin: Admin, id: Option<Id<AccountId>>) -> PageResult {
    let mut form = Form::default();
    form.add("role", if id.is_some() { UserRole::Admin } else { UserRole::Viewer });
    render(&admin, id.map(|Id(id)| id), &form).await
}

async fn render(admin: &Admin, account_id: Option<AccountId>, form: &Form) -> PageResult {
    let account = match account_id {
        Some(id) => Some(accounts::get(&admin.ops, id).await?),
        None => None,
    };
    form.page(&FormPage { v: &admin.v, form, account })
}

async fn create(admin: Admin, id: Option<Id<AccountId>>, mut form: Form) -> PageResult {
    let account_id = id.map(|Id(id)| id);
    match invite(&admin, account_id, &form).await {
        Ok((user, link)) => show_link(&admin, &user, &link),
        Err(error) => {
            form.refuse(error, WHOLE)?;
            render(&admin, account_id, &form).await
        }
    }
}

async fn invite(admin: &Admin, account_id: Option<AccountId>, form: &Form) -> ops::Result<(User, Link)> {
    let role = form.choice("role")?;
    let mut change = admin.change().await?;
    let user = users::create(&mut change, form.typed("email"), account_id, role).await?;
    let linked = users::link(&mut change, user.id).await?;
    change.commit().await?;
    Ok(linked)
}

async fn link(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    let mut change = admin.change().await?;
    let (user, link) = users::link(&mut change, id).await?;
    change.commit().await?;
    show_link(&admin, &user, &link)
}

fn show_link(admin: &Admin, user: &User, link: &Link) -> PageResult {
    let v = &admin.v;
    page(&Secret {
        v,
        title: v.t("password-link-title"),
        advice: &v.fill("password-link-advice", "time", v.time(&link.expires_at)),
        values: &[(&user.email, &super::password_link(&admin.origin, user, link))],
        next: &list_of(user),
    })
}

async fn remove(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    // This keeps the console from being left without an admin by mistake.
    if id == admin.user.id {
        return Err(Problem::Refused(StatusCode::CONFLICT, message!("cannot-remove-yourself")));
    }
    let mut change = admin.change().await?;
    let user = users::remove(&mut change, id).await?;
    change.commit().await?;
    admin.done(Notice::Removed, &list_of(&user))
}

fn list_of(user: &User) -> String {
    user.account_id.map_or_else(|| "/operators".to_owned(), |id| format!("/accounts/{id}"))
}
