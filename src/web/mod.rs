//! The console, for operators, and the portal, for one account's people.

use std::sync::Arc;

use ipnet::IpNet;

use crate::ops::Ops;

pub fn router(_ops: Ops, _trusted_proxies: Arc<[IpNet]>) -> axum::Router {
    axum::Router::new()
}
