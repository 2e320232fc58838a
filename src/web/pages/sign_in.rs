//! Signing in and out, and the choice of language.

use askama::Template;
use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use http::StatusCode;

use crate::model::{Language, message};
use crate::ops::access::sign_ins::{self, Credentials, PasswordError};
use crate::web::cookies;
use crate::web::form::{Form, WHOLE};
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::View;
use crate::web::visitor::Guest;

pub fn routes() -> Router {
    Router::new()
        .route("/sign-in", get(show).post(sign_in))
        .route("/sign-out", post(sign_out))
        .route("/language", post(set_language))
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    v: &'a View,
    form: &'a Form,
    /// The browser still has the cookie of a sign-in that has ended.
    has_ended: bool,
}

async fn show(guest: Guest, form: Form) -> PageResult {
    if guest.v.user.is_some() {
        return Ok(onward(&guest, &form).into_response());
    }
    let has_ended = guest.token.is_some() && form.text("next").is_some();
    page(&SignIn { v: &guest.v, form: &form, has_ended })
}

async fn sign_in(guest: Guest, mut form: Form) -> PageResult {
    let v = &guest.v;
    if !v.takes_passwords() {
        return Err(Problem::passwords_are_off());
    }
    let email = form.typed("email");
    let password = form.typed("password");
    let credentials = Credentials { email, password, operator: v.is_console(), address: guest.address };
    let (status, message) = match sign_ins::sign_in(&guest.ops, credentials).await? {
        Ok(token) => return guest.signed_in(&token, form.typed("next")),
        Err(PasswordError::Wrong) => (StatusCode::UNPROCESSABLE_ENTITY, message!("wrong-email-or-password")),
        Err(throttled) => (StatusCode::TOO_MANY_REQUESTS, throttled.message()),
    };
    form.errors.add(WHOLE, message);
    Ok((status, page(&SignIn { v, form: &form, has_ended: false })?).into_response())
}

async fn sign_out(guest: Guest) -> PageResult {
    guest.sign_out().await?;
    Ok((cookies::clear(guest.v.site, cookies::SIGN_IN), guest.go("/sign-in")?).into_response())
}

async fn set_language(guest: Guest, form: Form) -> impl IntoResponse {
    let language = Language::from_tag(form.typed("language")).unwrap_or(guest.v.language);
    (cookies::keep(guest.v.site, cookies::LANGUAGE, language.tag()), onward(&guest, &form))
}

fn onward(guest: &Guest, form: &Form) -> Redirect {
    Redirect::to(guest.v.site.own_page(form.typed("next")))
}
