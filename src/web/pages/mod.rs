//! Each site's routes, and their handlers in a file for each kind of thing.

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
use axum::routing::{get, post};

use super::visitor::Visitor;

/// Those that both sites have see only the visitor's scope.
fn shared() -> Router {
    Router::new()
        .route("/sign-in", get(sign_in::show).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/language", post(sign_in::set_language))
        .route("/join", get(password::show_link).post(password::use_link))
        .route("/password", get(password::show).post(password::change))
        .route("/search", get(search::search))
        .route("/deliveries", get(deliveries::list))
        .route("/deliveries/export", get(deliveries::download))
        .route("/deliveries/replay", post(deliveries::replay_ticked))
        .route("/deliveries/{id}", get(deliveries::show))
        .route("/deliveries/{id}/replay", post(deliveries::replay))
        .route("/events", get(events::list))
        .route("/events/{id}", get(events::show))
        .route("/replays", get(jobs::list))
        .route("/replays/new", get(jobs::preview_replay).post(jobs::start_replay))
        .route("/replays/{id}", get(jobs::show_replay))
        .route("/replays/{id}/stop", post(jobs::stop_replay))
        .route("/webhooks", get(webhooks::list))
        .route("/webhooks/new", get(webhook_form::blank).post(webhook_form::create))
        .route("/webhooks/{id}", get(webhooks::show))
        .route("/webhooks/{id}/edit", get(webhook_form::filled).post(webhook_form::update))
        .route("/webhooks/{id}/test", post(webhooks::test))
        .route("/webhooks/{id}/pause", post(|admin, id| webhooks::set_active(admin, id, false)))
        .route("/webhooks/{id}/resume", post(|admin, id| webhooks::set_active(admin, id, true)))
        .route("/webhooks/{id}/rotate-secret", post(webhooks::rotate_secret))
        .route("/webhooks/{id}/delete", post(webhooks::delete))
        .route("/webhooks/{id}/catch-up", get(catch_up::preview).post(catch_up::start))
        .route("/signing-key", get(keys::show_signing_key).post(keys::replace_signing_key))
}

pub fn portal() -> Router {
    shared()
        .route("/", get(async |visitor: Visitor| visitor.go("/webhooks")))
        // A program that only looks at a link must not spend it.
        .route("/enter", get(sign_in::enter).head(async || ()))
        .route("/guide", get(guide::show))
}

pub fn console() -> Router {
    shared()
        .merge(overview::routes())
        .route("/sign-on", get(sign_on::begin))
        .route(sign_on::CALLBACK, get(sign_on::finish))
        .route(sign_on::REFUSED, get(sign_on::show_refusal))
        .route("/deliveries/cancel", post(deliveries::cancel_ticked))
        .route("/cancellations/new", get(jobs::preview_cancellation).post(jobs::start_cancellation))
        .route("/cancellations/{id}", get(jobs::show_cancellation))
        .route("/cancellations/{id}/stop", post(jobs::stop_cancellation))
        .route("/retractions/new", get(retract::preview).post(retract::retract))
        .route("/accounts", get(accounts::list))
        .route("/accounts/new", get(accounts::blank).post(accounts::create))
        .route("/accounts/{id}", get(accounts::show))
        .route("/accounts/{id}/edit", get(accounts::filled).post(accounts::update))
        .route("/accounts/{id}/api-keys/new", get(keys::blank).post(keys::create))
        .route("/api-keys/{id}/revoke", post(keys::revoke))
        .route("/accounts/{id}/users/new", get(users::blank).post(users::create))
        .route("/operators", get(users::operators))
        .route("/operators/new", get(users::blank).post(users::create))
        .route("/users/{id}/link", post(users::link))
        .route("/users/{id}/revoke-link", post(users::revoke_link))
        .route("/users/{id}/role", get(|admin, id| users::ask(admin, id, false)).post(users::set_role))
        .route("/users/{id}/remove", get(|admin, id| users::ask(admin, id, true)).post(users::remove))
        .route("/tokens", get(tokens::list))
        .route("/tokens/new", get(tokens::blank).post(tokens::create))
        .route("/tokens/{id}/revoke", post(tokens::revoke))
        .route("/dialects", get(guide::list))
        .route("/audit", get(audit::list))
}
