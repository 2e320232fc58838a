//! The installation's dialects and event types.

use askama::Template;
use axum::Router;
use axum::routing::get;

use crate::ops::registry::dialects::{self, DialectSummary};
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::Visitor;

pub fn routes() -> Router {
    Router::new().route("/dialects", get(list))
}

#[derive(Template)]
#[template(path = "dialects.html")]
struct List<'a> {
    v: &'a View,
    dialects: Vec<DialectSummary>,
}

async fn list(visitor: Visitor) -> PageResult {
    page(&List { v: &visitor.v, dialects: dialects::list(&visitor.ops).await? })
}
