//! The console, for operators, and the portal, for one account's people. The pages' HTML is in `templates/`.

mod account_names;
mod assets;
mod bulk;
mod chart;
mod cookies;
mod edit;
mod filter_form;
mod form;
mod frame;
mod once;
mod pages;
mod paging;
mod problem;
mod view;
mod visitor;
mod webhook_options;
mod words;

use std::sync::Arc;

use axum::response::Redirect;
use axum::routing::{any, get};
use axum::{Router, middleware};
use frame::Frame;
use http::HeaderMap;
use http::header::HOST;
use problem::Problem;
pub use view::Settings;

use crate::ops::Ops;
use crate::ops::provider::Site;

pub fn router(ops: Ops, settings: Settings) -> Router {
    let addresses = settings.addresses.clone();
    let to_site = move |headers: HeaderMap| async move {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        Redirect::to(addresses.site_at(host).root())
    };
    let mut router = Router::new().route("/", get(to_site));

    let settings = Arc::new(settings);
    for (site, routes) in [(Site::Console, pages::console()), (Site::Portal, pages::portal())] {
        let frame = Frame { site, ops: ops.clone(), settings: settings.clone() };
        let pages = routes
            .route("/{*rest}", any(async || Problem::NotFound))
            .method_not_allowed_fallback(async || Problem::NotFound)
            .layer(middleware::from_fn_with_state(frame.clone(), frame::surround))
            .layer(middleware::from_fn_with_state(frame, once::take_once))
            .merge(assets::routes(settings.brand_of(site)));
        let to_root = get(move || async move { Redirect::permanent(site.root()) });
        router = router.nest(site.root(), pages).route(&format!("{}/", site.root()), to_root);
    }
    router.route_layer(middleware::map_response(frame::add_protection))
}
