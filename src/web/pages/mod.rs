//! The handlers, a file for each kind of thing. Those that both sites have see only the visitor's scope.

mod accounts;
mod api_keys;
mod audit;
mod deliveries;
mod dialects;
mod events;
mod export;
mod guide;
mod hand_off;
mod jobs;
mod overview;
mod password;
mod search;
mod sign_in;
mod signing_key;
mod single_sign_on;
mod ticked;
mod tokens;
mod users;
mod webhook_form;
mod webhooks;

use axum::Router;
use axum::routing::get;

use super::visitor::Visitor;
use crate::model::AccountId;
use crate::ops::provider::Site;
use crate::ops::{self, Ops};

/// A page of a list has this many rows.
const ROWS: i64 = 50;

pub fn routes(site: Site) -> Router {
    let shared = Router::new()
        .merge(sign_in::routes())
        .merge(password::routes())
        .merge(search::routes())
        .merge(deliveries::routes())
        .merge(ticked::routes(site))
        .merge(events::routes())
        .merge(export::routes())
        .merge(jobs::routes(site))
        .merge(webhooks::routes())
        .merge(webhook_form::routes())
        .merge(signing_key::routes());
    match site {
        Site::Portal => shared
            .route("/", get(async |visitor: Visitor| visitor.go("/webhooks")))
            .merge(hand_off::routes())
            .merge(guide::routes()),
        Site::Console => shared
            .merge(single_sign_on::routes())
            .merge(overview::routes())
            .merge(accounts::routes())
            .merge(api_keys::routes())
            .merge(users::routes())
            .merge(tokens::routes())
            .merge(dialects::routes())
            .merge(audit::routes()),
    }
}

/// There is no name for the account that holds the operator's notices.
async fn account_name(ops: &Ops, id: AccountId) -> ops::Result<Option<String>> {
    match ops::merchants::accounts::get(ops, id).await {
        Err(ops::Error::NotFound(_)) => Ok(None),
        account => Ok(Some(account?.name)),
    }
}
