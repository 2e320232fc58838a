//! Cancelling pending deliveries, and following that.

use askama::Template;
use axum::Router;
use axum::routing::get;
use tracing::Instrument;

use crate::model::{Filter, Reason, Status};
use crate::ops::incidents::cancellations::{self, Cancellation, Request};
use crate::ops::input::filter::Bulk;
use crate::web::bulk::{self, Action};
use crate::web::filter_form;
use crate::web::form::Form;
use crate::web::problem::{PageResult, page};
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
    retract: bool,
    /// This many deliveries, or events to retract, matched at the start.
    matched: i64,
    now: Cancellation,
}

impl Page<'_> {
    /// Counts how many of those that matched are still to be done.
    fn left(&self) -> i64 {
        if self.retract { self.now.matched_events - self.now.retracted } else { self.now.matched }
    }

    fn total(&self) -> i64 {
        self.matched.max(self.left())
    }

    fn is_running(&self) -> bool {
        self.left() > 0 || self.now.matched > 0
    }

    fn cancelled_query(&self) -> String {
        filter_form::query(&Filter { status: Vec::new(), reason: Some(Reason::Cancelled), ..self.chosen.clone() })
    }

    /// The query has no `until`, since a delivery is made a moment after its event.
    fn delivered_query(&self) -> String {
        let status = vec![Status::Delivered];
        filter_form::query(&Filter { status, retracted: Some(true), until: None, ..self.chosen.clone() })
    }
}

async fn preview(admin: Admin, form: Form) -> PageResult {
    bulk::preview(&admin, form, Action::Cancel).await
}

async fn start(admin: Admin, mut form: Form) -> PageResult {
    let retract = bulk::take_retract(&mut form);
    let bulk = Bulk::parse(form.params(), admin.v.now)?;
    let request = Request::new(&bulk, retract)?;
    let found = cancellations::count(&admin.ops, &request, &admin.ops.limiter.for_count().await?).await?;
    let matched = if retract { found.matched_events } else { found.matched };
    let next = format!("/cancellations?matched={matched}&retract={retract}&{}", filter_form::query(bulk.filter()));

    let job = cancellations::begin(&admin.ops, admin.acting_as(&admin.user), request).await?;
    // It runs apart from the request, so that closing the page does not stop it half way.
    let work = async move {
        if let Err(error) = job.run(drop).await {
            tracing::error!(%error, "a cancellation stopped before its end");
        }
    };
    tokio::spawn(work.in_current_span());
    admin.go(&next)
}

/// Progress is what still matches, so any node can tell it.
async fn progress(visitor: Visitor, mut form: Form) -> PageResult {
    let matched: i64 = form.whole_number("matched")?.unwrap_or(0);
    form.remove("matched");
    let retract = bulk::take_retract(&mut form);
    let bulk = Bulk::parse(form.params(), visitor.v.now)?;
    let request = Request::new(&bulk, retract)?;
    let now = cancellations::count(&visitor.ops, &request, &visitor.ops.limiter.for_count().await?).await?;
    page(&Page { v: &visitor.v, chosen: bulk.filter(), retract, matched, now })
}
