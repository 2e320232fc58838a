//! Setting a password: by a one-time link, or by giving the present one.

use askama::Template;

use crate::model::{FieldErrors, User, message};
use crate::ops;
use crate::ops::access::sign_ins;
use crate::ops::access::users::{self, NewPassword};
use crate::web::cookies::Notice;
use crate::web::form::Form;
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::View;
use crate::web::visitor::{Guest, Visitor};

#[derive(Template)]
#[template(path = "join.html")]
struct Join<'a> {
    v: &'a View,
    form: &'a Form,
    user: &'a User,
}

#[derive(Template)]
#[template(path = "password.html")]
struct Password<'a> {
    v: &'a View,
    form: &'a Form,
}

async fn user_of_link(guest: &Guest, form: &Form) -> Result<User, Problem> {
    if !guest.v.takes_passwords() {
        return Err(Problem::passwords_are_off());
    }
    users::by_link(&guest.ops, form.typed("token")).await.map_err(dead_link)
}

/// Looking does not spend the link, since chat programs open links to preview them.
pub async fn show_link(guest: Guest, form: Form) -> PageResult {
    let user = user_of_link(&guest, &form).await?;
    page(&Join { v: &guest.v, form: &form, user: &user })
}

pub async fn use_link(guest: Guest, mut form: Form) -> PageResult {
    let user = user_of_link(&guest, &form).await?;
    let password = match new_password(&form).await {
        Ok(password) => password,
        Err(errors) => {
            form.errors = errors;
            return form.page(&Join { v: &guest.v, form: &form, user: &user });
        }
    };
    let mut change = guest.ops.change(user.acting_from(guest.address)).await?;
    users::use_link(&mut change, form.typed("token"), &password).await.map_err(dead_link)?;
    change.commit().await?;
    // Whoever else was signed in on this browser would otherwise skip the form.
    guest.sign_out().await?;
    sign_in_again(&guest, &user)
}

pub async fn show(visitor: Visitor) -> PageResult {
    require_password_sign_in(&visitor)?;
    page(&Password { v: &visitor.v, form: &Form::default() })
}

/// This is the one change that a viewer may make.
pub async fn change(visitor: Visitor, mut form: Form) -> PageResult {
    require_password_sign_in(&visitor)?;
    let password = match sign_ins::confirm(&visitor.ops, &visitor.user, form.typed("present"), visitor.address).await? {
        Ok(()) => new_password(&form).await,
        Err(error) => Err(FieldErrors::one("present", error.message())),
    };
    match password {
        Ok(password) => {
            let mut change = visitor.ops.change(visitor.actor()).await?;
            users::set_password(&mut change, visitor.user.id, &password).await?;
            change.commit().await?;
            sign_in_again(&visitor, &visitor.user)
        }
        Err(errors) => {
            form.errors = errors;
            form.page(&Password { v: &visitor.v, form: &form })
        }
    }
}

/// A hand-off link's name may be any text, even the address of a user with a password.
fn require_password_sign_in(visitor: &Visitor) -> Result<(), Problem> {
    if visitor.v.is_vouched_for() { Err(Problem::NotFound) } else { Ok(()) }
}

async fn new_password(form: &Form) -> Result<NewPassword, FieldErrors> {
    if form.typed("password") != form.typed("again") {
        return Err(FieldErrors::one("again", message!("passwords-differ")));
    }
    NewPassword::new(form.typed("password")).await
}

fn sign_in_again(guest: &Guest, user: &User) -> PageResult {
    let email = crate::web::form::query([("email", user.email.as_str())]);
    guest.done(Notice::PasswordSet, &format!("/sign-in?{email}"))
}

fn dead_link(error: ops::Error) -> Problem {
    if matches!(error, ops::Error::NotFound(_)) { Problem::DeadLink } else { error.into() }
}
