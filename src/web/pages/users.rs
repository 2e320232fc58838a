//! Operators and accounts' people: inviting them, changing their role, and removing them.

use askama::Template;
use uuid::Uuid;

use crate::model::{AccountId, FieldErrors, Role, User, email};
use crate::ops::access::tokens::{self, Token};
use crate::ops::access::users::{self, Link};
use crate::ops::merchants::accounts::{self, Account};
use crate::ops::provider::Site;
use crate::ops::{self, Change};
use crate::web::cookies::Notice;
use crate::web::form::{Form, WHOLE};
use crate::web::problem::{PageResult, page};
use crate::web::view::{Secret, View};
use crate::web::visitor::{Admin, Id, Visitor};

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

pub async fn operators(visitor: Visitor) -> PageResult {
    page(&Operators { v: &visitor.v, users: users::of(&visitor.ops, None).await? })
}

pub async fn blank(admin: Admin, id: Option<Id<AccountId>>) -> PageResult {
    let mut form = Form::default();
    form.add("role", if id.is_some() { Role::Admin } else { Role::Viewer });
    render(&admin, id.map(|Id(id)| id), &form).await
}

async fn render(admin: &Admin, account_id: Option<AccountId>, form: &Form) -> PageResult {
    let account = match account_id {
        Some(id) => Some(accounts::get(&admin.ops, id).await?),
        None => None,
    };
    form.page(&FormPage { v: &admin.v, form, account })
}

pub async fn create(admin: Admin, id: Option<Id<AccountId>>, mut form: Form) -> PageResult {
    let account_id = id.map(|Id(id)| id);
    match invite(&admin, account_id, &form).await {
        Ok((user, Some(link))) => show_link(&admin, &user, &link),
        Ok((user, None)) => admin.done(Notice::Saved, &list_of(&user)),
        Err(error) => {
            form.refuse(error, WHOLE)?;
            render(&admin, account_id, &form).await
        }
    }
}

/// An operator gets no link while the console takes no passwords.
async fn invite(admin: &Admin, account_id: Option<AccountId>, form: &Form) -> ops::Result<(User, Option<Link>)> {
    let role = form.choice("role")?;
    let email = email::parse_public(form.typed("email")).map_err(|message| FieldErrors::one("email", message))?;
    let mut change = admin.change().await?;
    let user = users::create(&mut change, &email, account_id, role).await?;
    let mut link = None;
    if account_id.is_some() || admin.v.takes_passwords() {
        link = Some(users::link(&mut change, user.id).await?.1);
    }
    change.commit().await?;
    Ok((user, link))
}

pub async fn link(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    let (user, link) = admin.commit(async |change| users::link(change, id).await).await?;
    show_link(&admin, &user, &link)
}

fn show_link(admin: &Admin, user: &User, link: &Link) -> PageResult {
    let v = &admin.v;
    let url = v.settings.addresses.link(Site::of(user), &users::link_path(link), &admin.origin);
    page(&Secret {
        v,
        title: v.t("password-link-title"),
        advice: &v.fill("password-link-advice", "time", v.time(&link.expires_at)),
        values: &[(&user.email, &url)],
        next: &list_of(user),
    })
}

pub async fn revoke_link(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    let user = admin.commit(async |change| users::revoke_link(change, id).await).await?;
    let can_sign_in = user.has_password || (user.account_id.is_none() && admin.v.has_single_sign_on());
    let is_someone_else = !admin.v.is_me(&user);
    if !can_sign_in {
        admin.done(Notice::Revoked, &list_of(&user))
    } else if is_someone_else && user.link_expires_at.is_none() {
        // The page that held the button was out of date.
        admin.done(Notice::LinkWasUsed, &format!("/users/{id}/remove"))
    } else if is_someone_else && !user.has_password {
        // An invitation stands as long as its user does, for single sign-on.
        admin.done(Notice::RevokedOnlyLink, &format!("/users/{id}/remove"))
    } else {
        admin.done(Notice::RevokedOnlyLink, &list_of(&user))
    }
}

#[derive(Template)]
#[template(path = "user_change.html")]
struct ChangePage<'a> {
    v: &'a View,
    form: &'a Form,
    user: User,
    /// Otherwise it changes their role.
    removes: bool,
    tokens: Vec<Token>,
    /// These have a link that the user made.
    invited: Vec<User>,
}

pub async fn ask(admin: Admin, Id(id): Id<Uuid>, removes: bool) -> PageResult {
    let user = users::get(&admin.ops, id).await?;
    let mut form = Form::default();
    form.add("role", user.role);
    let mut invited = users::of(&admin.ops, None).await?;
    invited.retain(|other| other.link_made_by.as_ref() == Some(&user.email));
    page(&ChangePage {
        v: &admin.v,
        form: &form,
        removes,
        invited,
        tokens: tokens::made_by(&admin.ops, &user).await?,
        user,
    })
}

pub async fn set_role(admin: Admin, Id(id): Id<Uuid>, form: Form) -> PageResult {
    let mut change = admin.change().await?;
    let user = users::set_role(&mut change, id, form.choice("role")?).await?;
    revoke_ticked(change, &form).await?;
    admin.done(Notice::Saved, &list_of(&user))
}

pub async fn remove(admin: Admin, Id(id): Id<Uuid>, form: Form) -> PageResult {
    let mut change = admin.change().await?;
    let user = users::remove(&mut change, id).await?;
    revoke_ticked(change, &form).await?;
    admin.done(Notice::Removed, &list_of(&user))
}

/// Also commits the change. A token that a colleague has revoked meanwhile is no obstacle.
async fn revoke_ticked(mut change: Change, form: &Form) -> ops::Result<()> {
    for id in form.all("token").into_iter().filter_map(|id| id.parse().ok()) {
        match tokens::revoke(&mut change, id).await {
            Ok(_) | Err(ops::Error::NotFound(_)) => {}
            Err(other) => return Err(other),
        }
    }
    change.commit().await
}

fn list_of(user: &User) -> String {
    user.account_id.map_or_else(|| "/operators".to_owned(), |id| format!("/accounts/{id}"))
}
