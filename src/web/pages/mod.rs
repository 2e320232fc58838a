//! The handlers, a file for each kind of thing. Those that both sites have see only the visitor's scope.

mod accounts;
mod audit;
mod catch_up;
mod deliveries;
mod events;
mod guide;
mod jobs;
mod keys;
mod overview;
mod password;
mod retract;
mod search;
mod sign_in;
mod sign_on;
mod tokens;
mod users;
mod webhook_form;
mod webhooks;

use axum::Router;
use axum::routing::get;

use super::visitor::Visitor;
use crate::ops::provider::Site;

pub fn routes(site: Site) -> Router {
    let shared = Router::new()
        .merge(sign_in::routes())
        .merge(password::routes())
        .merge(search::routes())
        .merge(deliveries::routes(site))
        .merge(events::routes())
        .merge(jobs::routes(site))
        .merge(webhooks::routes())
        .merge(webhook_form::routes())
        .merge(catch_up::routes())
        .merge(keys::signing_key_routes());
    match site {
        Site::Portal => shared
            .route("/", get(async |visitor: Visitor| visitor.go("/webhooks")))
            .merge(sign_in::hand_off_routes())
            .merge(guide::routes()),
        Site::Console => shared
            .merge(sign_on::routes())
            .merge(retract::routes())
            .merge(overview::routes())
            .merge(accounts::routes())
            .merge(keys::api_key_routes())
            .merge(users::routes())
            .merge(tokens::routes())
            .merge(guide::dialect_routes())
            .merge(audit::routes()),
    }
}
