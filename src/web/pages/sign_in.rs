//! Signing in: with a password, or from the provider's own dashboard.
//! Signing out and the choice of language are here too.

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};

use crate::model::{Language, message};
use crate::ops;
use crate::ops::access::sign_ins::{self, Credentials, PasswordError};
use crate::ops::provider::Site;
use crate::web::form::{self, Form, WHOLE};
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::View;
use crate::web::visitor::Guest;
use crate::web::{cookies, frame};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    v: &'a View,
    form: &'a Form,
    /// The browser still has the cookie of a sign-in that has ended.
    has_ended: bool,
    /// Its visitor came by a hand-off link, and so most likely has no password.
    dashboard: Option<Dashboard>,
}

#[derive(Serialize, Deserialize)]
struct Dashboard {
    /// There is none if the browser did not say where it came from.
    origin: Option<String>,
}

pub async fn show(guest: Guest, headers: HeaderMap, form: Form) -> PageResult {
    if guest.v.user.is_some() {
        return Ok(onward(&guest, &form).into_response());
    }
    let has_ended = guest.token.is_some() && form.text("next").is_some();
    let dashboard = cookies::read_encoded(&headers, cookies::DASHBOARD).filter(|_| form.all("email").is_empty());
    page(&SignIn { v: &guest.v, form: &form, has_ended, dashboard })
}

pub async fn sign_in(guest: Guest, mut form: Form) -> PageResult {
    let v = &guest.v;
    if !v.takes_passwords() {
        return Err(Problem::passwords_are_off());
    }
    let email = form.typed("email");
    let password = form.typed("password");
    let credentials = Credentials { email, password, operator: v.is_console(), address: guest.address };
    let (status, message) = match sign_ins::sign_in(&guest.ops, credentials).await? {
        Ok(token) => {
            let signed_in = guest.signed_in(&token, form.typed("next"))?;
            return Ok((cookies::clear(v.site, cookies::DASHBOARD), signed_in).into_response());
        }
        Err(PasswordError::OfPortal) => return send_to_portal(&guest, email),
        Err(PasswordError::Wrong) => (StatusCode::UNPROCESSABLE_ENTITY, message!("wrong-email-or-password")),
        Err(throttled) => (StatusCode::TOO_MANY_REQUESTS, throttled.message()),
    };
    form.errors.add(WHOLE, message);
    Ok((status, page(&SignIn { v, form: &form, has_ended: false, dashboard: None })?).into_response())
}

#[derive(Template)]
#[template(path = "to_portal.html")]
struct ToPortal<'a> {
    v: &'a View,
    url: &'a str,
}

fn send_to_portal(guest: &Guest, email: &str) -> PageResult {
    let path = format!("/sign-in?{}", form::query([("email", email.trim()), ("from_console", "true")]));
    let url = guest.v.settings.addresses.link(Site::Portal, &path, &guest.origin);
    if url == Site::Portal.url(&guest.origin, &path) {
        return Ok(Redirect::to(&url).into_response());
    }
    // The content policy lets no form lead to another host.
    page(&ToPortal { v: &guest.v, url: &url })
}

pub async fn sign_out(guest: Guest) -> PageResult {
    guest.sign_out().await?;
    Ok((cookies::clear(guest.v.site, cookies::SIGN_IN), guest.go("/sign-in")?).into_response())
}

pub async fn set_language(guest: Guest, form: Form) -> impl IntoResponse {
    let language = Language::from_tag(form.typed("language")).unwrap_or(guest.v.language);
    (cookies::keep(guest.v.site, cookies::LANGUAGE, language.tag()), onward(&guest, &form))
}

fn onward(guest: &Guest, form: &Form) -> Redirect {
    Redirect::to(guest.v.site.own_page(form.typed("next")))
}

pub async fn enter(guest: Guest, headers: HeaderMap, form: Form) -> PageResult {
    let token = match sign_ins::sign_in_by_link(&guest.ops, form.typed("token"), guest.address).await {
        Err(ops::Error::NotFound(_)) => return Err(Problem::DeadHandOff),
        token => token?,
    };
    guest.sign_out().await?;
    let came_from = frame::referrer(&headers).and_then(|uri| url::Url::parse(&uri.to_string()).ok());
    let origin =
        came_from.filter(|url| matches!(url.scheme(), "http" | "https")).map(|url| url.origin().ascii_serialization());
    let dashboard = guest.secret_cookie(cookies::DASHBOARD, &cookies::encode(&Dashboard { origin }));
    Ok((dashboard, guest.signed_in(&token, "")?).into_response())
}
