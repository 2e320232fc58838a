//! The console, for operators, and the portal, for one account's people. The pages' HTML is in `templates/`.

mod assets;
mod bulk;
mod chart;
mod cookies;
mod filter_form;
mod form;
mod frame;
mod icons;
mod indent;
mod notice;
mod pages;
mod problem;
mod protection;
mod secret;
mod site;
mod view;
mod visitor;
mod webhook_credentials;
mod webhook_options;
mod words;

use std::sync::Arc;
use std::time::Duration;

use axum::response::Redirect;
use axum::routing::{any, get};
use axum::{Router, middleware};
use ipnet::IpNet;

use crate::ops::Ops;
use frame::Frame;
pub use pages::password_link;
use problem::Problem;
use site::Site;

pub fn router(ops: Ops, trusted_proxies: Arc<[IpNet]>, hold_limit: Duration) -> Router {
    let mut router = Router::new().route("/", get(async || Redirect::to(Site::Console.root())));
    for site in [Site::Console, Site::Portal] {
        let frame = Frame { site, ops: ops.clone(), hold_limit, trusted_proxies: trusted_proxies.clone() };
        let pages = pages::routes(site)
            .route("/{*rest}", any(async || Problem::NotFound))
            .method_not_allowed_fallback(async || Problem::NotFound)
            .layer(middleware::from_fn_with_state(frame, frame::surround));
        let to_root = get(move || async move { Redirect::permanent(site.root()) });
        router = router.nest(site.root(), pages.merge(assets::routes())).route(&format!("{}/", site.root()), to_root);
    }
    router.route_layer(middleware::map_response(protection::add_headers))
}
