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
mod icons;
mod indent;
mod notice;
mod once;
mod pages;
mod paging;
mod problem;
mod protection;
mod secret;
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
use http::HeaderMap;
use http::header::HOST;
use ipnet::IpNet;

use crate::dialect::Schedules;
use crate::ops::Ops;
use crate::ops::access::single_sign_on::SingleSignOn;
use crate::ops::provider::{Addresses, Brand, Site};
use frame::Frame;
use problem::Problem;

pub struct Settings {
    pub trusted_proxies: Vec<IpNet>,
    /// This is how long a delivery may be held while its webhook has no success.
    pub hold_limit: Duration,
    pub schedules: Schedules,
    pub addresses: Addresses,
    pub brand: Brand,
    pub single_sign_on: Option<SingleSignOn>,
    pub console_passwords: bool,
}

pub fn router(ops: Ops, settings: Settings) -> Router {
    let addresses = settings.addresses.clone();
    let to_site = move |headers: HeaderMap| async move {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        Redirect::to(addresses.site_at(host).root())
    };
    let mut router = Router::new().route("/", get(to_site));

    let settings = Arc::new(settings);
    for site in [Site::Console, Site::Portal] {
        let frame = Frame { site, ops: ops.clone(), settings: settings.clone() };
        let pages = pages::routes(site)
            .route("/{*rest}", any(async || Problem::NotFound))
            .method_not_allowed_fallback(async || Problem::NotFound)
            .layer(middleware::from_fn_with_state(frame.clone(), frame::surround))
            .layer(middleware::from_fn_with_state(frame, once::take_once))
            .merge(assets::routes(settings.brand_of(site)));
        let to_root = get(move || async move { Redirect::permanent(site.root()) });
        router = router.nest(site.root(), pages).route(&format!("{}/", site.root()), to_root);
    }
    router.route_layer(middleware::map_response(protection::add_headers))
}

impl Settings {
    /// The console keeps pixhook's own look.
    fn brand_of(&self, site: Site) -> &Brand {
        if site == Site::Portal { &self.brand } else { Brand::NONE }
    }
}
