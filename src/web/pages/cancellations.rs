//! Cancelling pending deliveries, and following that.

use askama::Template;
use axum::Router;
use axum::routing::get;
use tracing::Instrument;

use crate::model::{Filter, Reason};
use crate::ops::incidents::cancellations;
use crate::ops::input::filter::Bulk;
use crate::web::bulk::{self, Action};
use crate::web::filter_form;
use crate::web::form::Form;
use crate::web::problem::{Reply, page};
use crate::web::view::View;
use crate::web::visitor::{Admin, Visitor};

pub fn routes() -> Router {
    Router::new().route("/cancellations", get(progress).post(start)).route("/cancellations/new", get(preview))
}

#[derive(Template)]
#[template(path = "cancellation.html")]
struct Page<'a> {
    v: &'a View,
    chosen: &'a Filter,
    matched: i64,
    left: i64,
}

impl Page<'_> {
    fn deliveries_query(&self) -> String {
        filter_form::query(&Filter { status: Vec::new(), reason: Some(Reason::Cancelled), ..self.chosen.clone() })
    }
}

async fn preview(admin: Admin, form: Form) -> Reply {
    bulk::preview(&admin, form, Action::Cancel).await
}

async fn start(admin: Admin, form: Form) -> Reply {
    let bulk = Bulk::parse(form.params(), admin.v.now)?;
    let matched = cancellations::count(&admin.ops, &bulk).await?;
    let next = format!("/cancellations?matched={matched}&{}", filter_form::query(bulk.filter()));
    let (ops, actor) = (admin.ops.clone(), admin.acting_as(&admin.user));
    // Apart from the request, so that closing the page does not stop it half way.
    let work = async move {
        if let Err(error) = cancellations::cancel(&ops, actor, &bulk, drop).await {
            tracing::error!(%error, "a cancellation stopped before its end");
        }
    };
    tokio::spawn(work.in_current_span());
    admin.go(&next)
}

/// Progress is what still matches, so any node can tell it.
async fn progress(visitor: Visitor, mut form: Form) -> Reply {
    let matched: i64 = form.whole_number("matched")?.unwrap_or(0);
    form.remove("matched");
    let bulk = Bulk::parse(form.params(), visitor.v.now)?;
    let left = cancellations::count(&visitor.ops, &bulk).await?;
    page(&Page { v: &visitor.v, chosen: bulk.filter(), matched: matched.max(left), left })
}
