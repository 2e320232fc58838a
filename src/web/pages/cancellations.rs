//! Cancelling pending deliveries, and following that.

use askama::Template;
use axum::Router;
use axum::routing::get;
use chrono::TimeDelta;
use tracing::Instrument;
use uuid::Uuid;

use crate::model::{Filter, Reason, Status};
use crate::ops::history::deliveries::{self, Delivery};
use crate::ops::incidents::cancellations::{self, Cancellation, CancellationState, Progress, Request};
use crate::ops::incidents::replays;
use crate::ops::input::filter::Bulk;
use crate::web::account_names::AccountNames;
use crate::web::bulk::{self, Action, Confirmed};
use crate::web::filter_form;
use crate::web::form::Form;
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::{Admin, Id, Visitor};
use crate::web::words::Badge;

/// An attempt that was in flight usually ends within this time.
const WATCHED_FOR: TimeDelta = TimeDelta::minutes(2);

pub fn routes() -> Router {
    Router::new().route("/cancellations/new", get(preview).post(start)).route("/cancellations/{id}", get(show))
}

#[derive(Template)]
#[template(path = "cancellation.html")]
struct Page<'a> {
    v: &'a View,
    progress: Progress,
    chosen: Filter,
    names: AccountNames,
    /// This is what the filter matches at present.
    now: Cancellation,
    running_replays: usize,
    /// These are the first of those that were being sent when they were cancelled.
    in_flight: Vec<Delivery>,
}

impl Page<'_> {
    fn is_running(&self) -> bool {
        self.progress.state == CancellationState::Running
    }

    fn is_done(&self) -> bool {
        self.progress.state == CancellationState::Done
    }

    fn state(&self) -> Badge {
        match self.progress.state {
            CancellationState::Running => Badge { tone: "info", label: self.v.t("running") },
            CancellationState::Done => Badge { tone: "good", label: self.v.t("done") },
            CancellationState::CutShort => Badge { tone: "bad", label: self.v.t("cut-short") },
        }
    }

    /// Each look counts the matches again, so the page stops once nothing more is expected.
    fn refresh_seconds(&self) -> Option<u8> {
        let may_change = self.running_replays > 0 || self.v.now - self.progress.alive_at < WATCHED_FOR;
        if self.is_running() { Some(1) } else { may_change.then_some(5) }
    }

    /// Gives how much is done, and how much there is.
    fn bar(&self) -> (i64, i64) {
        if self.progress.is_retraction {
            (self.now.retracted, self.now.matched_events)
        } else {
            (self.progress.cancelled, self.progress.cancelled + self.now.matched)
        }
    }

    fn in_flight_count(&self) -> i64 {
        self.progress.in_flight.len() as i64
    }

    fn again_query(&self) -> String {
        format!("retract={}&{}", self.progress.is_retraction, filter_form::query(&self.chosen))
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

async fn start(admin: Admin, form: Form) -> PageResult {
    let Some(Confirmed { bulk, retract }) = bulk::confirm(&admin.v, &form, Action::Cancel) else {
        return bulk::count_again(&admin, form, Action::Cancel).await;
    };
    let job = cancellations::begin(&admin.ops, admin.actor(), Request::new(&bulk, retract)?).await?;
    let next = format!("/cancellations/{}", job.id());
    // It runs apart from the request, so that closing the page does not stop it half way.
    let work = async move {
        if let Err(error) = job.run(drop).await {
            tracing::error!(%error, "a cancellation stopped before its end");
        }
    };
    tokio::spawn(work.in_current_span());
    admin.go(&next)
}

async fn show(visitor: Visitor, Id(id): Id<Uuid>) -> PageResult {
    let (v, ops) = (&visitor.v, &visitor.ops);
    // The state is read before the count, so that a page that says "Done" counts only what came afterwards.
    let progress = cancellations::progress(ops, id).await?;
    let chosen = filter_form::stored(v, &progress.filter);
    let request = Request::new(&Bulk::of_earlier_change(chosen.clone()), progress.is_retraction)?;
    let now = cancellations::count(ops, &request, &ops.limiter.for_count().await?).await?;

    let first_in_flight = &progress.in_flight[..progress.in_flight.len().min(ROWS as usize)];
    let in_flight = deliveries::by_ids(ops, visitor.scope, first_in_flight).await?;
    // No bulk replay takes the deliveries of a retracted event.
    let running_replays = if progress.is_retraction { 0 } else { replays::count_running(ops).await? };
    let names = AccountNames::read(ops, v, chosen.account_id).await?;
    page(&Page { v, progress, chosen, names, now, running_replays, in_flight })
}
