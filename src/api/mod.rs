//! The merchant, internal and admin APIs and the API Pix, with health checks, metrics and their own description.

mod admin;
mod app;
mod body;
mod caller;
mod deliveries;
mod filters;
mod idempotency;
mod internal;
mod known_tokens;
mod merchant;
mod openapi;
mod pix;
mod probes;
mod replays;
mod reply;
mod webhooks;

use std::sync::Arc;

pub use app::App;
use app::{ADMIN_PREFIX, MERCHANT_PREFIX, PIX_PREFIX};
use axum::Router;
use axum::extract::OriginalUri;
use http::{Method, StatusCode};
use reply::ApiError;
use utoipa_axum::router::OpenApiRouter;

use crate::dialect::bacen;

/// `merchant_rate` is how many requests a minute the merchant API takes from one address.
pub fn router(app: App, merchant_rate: u32) -> Router {
    let checks = Arc::new(merchant::KeyChecks::new(app.clone(), merchant_rate));
    let mut pix = OpenApiRouter::new();
    if app.ops.registry_cache.last_read().offer.includes(bacen::NAME) {
        pix = pix.nest(PIX_PREFIX, pix::routes(&checks));
    }
    let (routes, description) = OpenApiRouter::new()
        .nest(MERCHANT_PREFIX, merchant::routes(&checks))
        .merge(pix)
        .nest(ADMIN_PREFIX, admin::routes(&app))
        .merge(internal::routes(&app))
        .merge(probes::routes(&app))
        .split_for_parts();
    with_refusals(routes.merge(openapi::routes(&description))).with_state(app)
}

pub fn worker_router(app: App) -> Router {
    with_refusals(probes::routes(&app).into()).with_state(app)
}

/// Gives the framework's own refusals our envelope.
fn with_refusals(routes: Router<App>) -> Router<App> {
    routes
        .fallback(|OriginalUri(uri): OriginalUri| async move {
            ApiError::detail(StatusCode::NOT_FOUND, format!("No such route: {}", uri.path()))
        })
        .method_not_allowed_fallback(|method: Method| async move {
            ApiError::detail(StatusCode::METHOD_NOT_ALLOWED, format!("This route does not take {method}"))
        })
}
