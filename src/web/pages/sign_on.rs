//! Signing in to the console at the OpenID provider. A refusal has a page of its own, which a reload keeps.

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};

use crate::model::{Message, abridged, message};
use crate::ops::access::sign_ins;
use crate::ops::access::single_sign_on::{Challenge, Identity, SingleSignOn};
use crate::web::cookies;
use crate::web::form::{self, Form};
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::View;
use crate::web::visitor::Guest;

pub const CALLBACK: &str = "/sign-on/callback";
pub const REFUSED: &str = "/sign-on/refused";

#[derive(Serialize, Deserialize)]
struct Pending {
    challenge: Challenge,
    next: String,
}

/// Those that hold a text hold the address that the provider gave.
#[derive(Serialize, Deserialize)]
enum Refusal {
    Failed,
    NotBegunHere,
    Declined,
    NoAddress,
    NotVouchedFor(String),
    Unverified(String),
    Unknown(String),
}

impl Refusal {
    fn message(&self) -> Message {
        match self {
            Self::Failed => message!("sign-on-failed"),
            Self::NotBegunHere => message!("sign-on-not-begun-here"),
            Self::Declined => message!("sign-on-declined"),
            Self::NoAddress => message!("sign-on-no-address"),
            Self::NotVouchedFor(email) => message!("sign-on-not-vouched-for", email),
            Self::Unverified(email) => message!("sign-on-unverified", email),
            Self::Unknown(email) => message!("sign-on-unknown", email),
        }
    }
}

pub async fn begin(guest: Guest, form: Form) -> PageResult {
    let next = form.typed("next").to_owned();
    match provider(&guest)?.begin(callback(&guest), form.is_ticked("another")).await {
        Ok((url, challenge)) => {
            let pending = guest.secret_cookie(cookies::SIGN_ON, &cookies::encode(&Pending { challenge, next }));
            Ok((pending, Redirect::to(url.as_str())).into_response())
        }
        Err(error) => refuse(&guest, &next, &Refusal::Failed, &format!("{error:#}")),
    }
}

pub async fn finish(guest: Guest, headers: HeaderMap, form: Form) -> PageResult {
    let provider = provider(&guest)?;
    let pending: Option<Pending> = cookies::read_encoded(&headers, cookies::SIGN_ON);
    let Some(Pending { challenge, next }) = pending.filter(|pending| pending.challenge.state == form.typed("state"))
    else {
        return refuse(&guest, "", &Refusal::NotBegunHere, "");
    };
    let Some(code) = form.text("code") else {
        let said = format!("{} {}", form.typed("error"), form.typed("error_description"));
        return refuse(&guest, &next, &Refusal::Declined, &abridged(said.trim()));
    };
    let refusal = match provider.identify(callback(&guest), code, challenge).await {
        Err(error) => return refuse(&guest, &next, &Refusal::Failed, &format!("{error:#}")),
        Ok(Identity { email: None, .. }) => Refusal::NoAddress,
        Ok(Identity { email: Some(email), is_verified: None }) => Refusal::NotVouchedFor(abridged(&email)),
        Ok(Identity { email: Some(email), is_verified: Some(false) }) => Refusal::Unverified(abridged(&email)),
        Ok(Identity { email: Some(email), is_verified: Some(true) }) => {
            let Some(token) = sign_ins::sign_in_vouched(&guest.ops, &email, guest.address).await? else {
                return refuse(&guest, &next, &Refusal::Unknown(abridged(&email)), "");
            };
            let [pending, refusal] =
                [cookies::SIGN_ON, cookies::REFUSAL].map(|name| cookies::clear(guest.v.site, name));
            return Ok((pending, refusal, guest.signed_in(&token, &next)?).into_response());
        }
    };
    refuse(&guest, &next, &refusal, "")
}

/// `cause` is for the log alone.
fn refuse(guest: &Guest, next: &str, refusal: &Refusal, cause: &str) -> PageResult {
    tracing::warn!(address = %guest.address, told = refusal.message().to_string(), cause, "a sign-on was refused");
    let page = guest.go(&format!("{REFUSED}?{}", form::query([("next", next)])))?;
    Ok((guest.secret_cookie(cookies::REFUSAL, &cookies::encode(refusal)), page).into_response())
}

#[derive(Template)]
#[template(path = "sign_on_refused.html")]
struct Refused<'a> {
    v: &'a View,
    reason: Message,
    next: &'a str,
}

pub async fn show_refusal(guest: Guest, headers: HeaderMap, form: Form) -> PageResult {
    let Some(refusal) = cookies::read_encoded::<Refusal>(&headers, cookies::REFUSAL) else { return guest.go("") };
    let status = if matches!(refusal, Refusal::Failed) { StatusCode::BAD_GATEWAY } else { StatusCode::FORBIDDEN };
    Ok((status, page(&Refused { v: &guest.v, reason: refusal.message(), next: form.typed("next") })?).into_response())
}

fn provider(guest: &Guest) -> Result<&SingleSignOn, Problem> {
    guest.v.settings.single_sign_on.as_ref().ok_or(Problem::NotFound)
}

fn callback(guest: &Guest) -> String {
    guest.v.settings.addresses.link(guest.v.site, CALLBACK, &guest.origin)
}
