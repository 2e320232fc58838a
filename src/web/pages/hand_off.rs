//! Arriving from the provider's own dashboard.

use axum::Router;
use axum::routing::get;

use crate::ops;
use crate::ops::access::sign_ins;
use crate::web::form::Form;
use crate::web::problem::{PageResult, Problem};
use crate::web::visitor::Guest;

pub fn routes() -> Router {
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
