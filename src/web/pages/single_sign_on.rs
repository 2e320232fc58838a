//! Sending an operator to the OpenID provider, and signing them in when they come back.

use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};

use crate::model::{Message, message};
use crate::ops::access::sign_ins;
use crate::ops::access::single_sign_on::{Challenge, SingleSignOn};
use crate::web::cookies;
use crate::web::form::Form;
use crate::web::problem::{PageResult, Problem};
use crate::web::visitor::Guest;

const CALLBACK: &str = "/sign-on/callback";

pub fn routes() -> Router {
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
