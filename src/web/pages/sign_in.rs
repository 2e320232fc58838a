//! Signing in: with a password, at the OpenID provider, or from the provider's own dashboard.
//! Signing out and the choice of language are here too.

use askama::Template;
use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};

use crate::model::{Language, Message, message};
use crate::ops;
use crate::ops::access::sign_ins::{self, Credentials, PasswordError};
use crate::ops::access::single_sign_on::{Challenge, SingleSignOn};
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

const CALLBACK: &str = "/sign-on/callback";

pub fn single_sign_on_routes() -> Router {
    Router::new().route("/sign-on", get(begin)).route(CALLBACK, get(finish))
}

#[derive(Serialize, Deserialize)]
struct Pending {
    challenge: Challenge,
    next: String,
}

async fn begin(guest: Guest, form: Form) -> PageResult {
    let (url, challenge) = provider(&guest)?.begin(callback(&guest)).await.map_err(provider_failed)?;
    let pending = Pending { challenge, next: form.typed("next").to_owned() };
    Ok((guest.secret_cookie(cookies::SIGN_ON, &cookies::encode(&pending)), Redirect::to(url.as_str())).into_response())
}

async fn finish(guest: Guest, headers: HeaderMap, form: Form) -> PageResult {
    let provider = provider(&guest)?;
    let pending: Option<Pending> = cookies::read(&headers, cookies::SIGN_ON).and_then(|text| cookies::decode(&text));
    let Some(pending) = pending.filter(|pending| pending.challenge.state == form.typed("state")) else {
        return Err(refused(message!("sign-on-not-begun-here")));
    };
    let code = form.text("code").ok_or_else(|| refused(message!("sign-on-declined")))?;
    let identity = provider.identify(callback(&guest), code, pending.challenge).await.map_err(provider_failed)?;
    let email = identity.email;
    if !identity.is_verified {
        return Err(refused(message!("sign-on-unverified", email)));
    }
    let token = sign_ins::sign_in_vouched(&guest.ops, &email, guest.address).await?;
    let token = token.ok_or_else(|| refused(message!("sign-on-unknown", email)))?;
    Ok((cookies::clear(guest.v.site, cookies::SIGN_ON), guest.signed_in(&token, &pending.next)?).into_response())
}

fn provider(guest: &Guest) -> Result<&SingleSignOn, Problem> {
    guest.v.settings.single_sign_on.as_ref().ok_or(Problem::NotFound)
}

fn callback(guest: &Guest) -> String {
    guest.v.settings.addresses.link(guest.v.site, CALLBACK, &guest.origin)
}

fn refused(reason: Message) -> Problem {
    Problem::Refused(StatusCode::FORBIDDEN, reason)
}

fn provider_failed(error: anyhow::Error) -> Problem {
    tracing::warn!(cause = format!("{error:#}"), "single sign-on failed");
    Problem::Refused(StatusCode::BAD_GATEWAY, message!("sign-on-failed"))
}

pub fn hand_off_routes() -> Router {
    // A program that only looks at a link must not spend it.
    Router::new().route("/enter", get(enter).head(async || ()))
}

async fn enter(guest: Guest, form: Form) -> PageResult {
    let token = match sign_ins::sign_in_by_link(&guest.ops, form.typed("token"), guest.address).await {
        Err(ops::Error::NotFound(_)) => return Err(Problem::DeadHandOff),
        token => token?,
    };
    guest.sign_out().await?;
    guest.signed_in(&token, "")
}
