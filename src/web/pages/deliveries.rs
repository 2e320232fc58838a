//! The list of deliveries with what can be done to those on it, and one delivery's story.

use std::collections::BTreeMap;

use askama::Template;
use axum::body::Body;
use axum::response::IntoResponse;
use chrono::TimeDelta;
use futures_util::TryStreamExt;
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use uuid::Uuid;

use crate::model::json::indent;
use crate::model::{Filter, HeldReason, Reason, Status, accounts_within};
use crate::ops::exports::deliveries::{Export, FileFormat};
use crate::ops::history::deliveries::{self, Delivery, DeliveryPage, LoggedAttempt};
use crate::ops::input::filter::Search;
use crate::ops::jobs::cancellations;
use crate::web::account_names::account_name;
use crate::web::cookies::Notice;
use crate::web::filter_form::{self, Filters};
use crate::web::form::Form;
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::View;
use crate::web::visitor::{Admin, Id, Support, Visitor};

#[derive(Template)]
#[template(path = "deliveries.html")]
struct List<'a> {
    v: &'a View,
    form: &'a Form,
    /// Nothing if the filter was refused.
    found: Option<(Filter, DeliveryPage)>,
}

impl List<'_> {
    /// Gives the query that cancels the list's pending deliveries, if it can have any.
    fn cancel_query(&self, filter: &Filter) -> Option<String> {
        let status = if filter.status.is_empty() { Vec::new() } else { vec![Status::Pending] };
        let may_be_pending = filter.reason.is_none() && filter.takes(Status::Pending);
        may_be_pending.then(|| filter_form::query(&Filter { status, ..filter.clone() }))
    }

    /// It names the portal's account, so that the link is refused once another has signed in.
    fn export_query(&self, filter: &Filter) -> String {
        let own = self.v.account.as_ref().map(|account| account.id).filter(|_| filter.accounts.is_empty());
        filter_form::query(&Filter { accounts: accounts_within(own, &filter.accounts), ..filter.clone() })
    }
}

pub async fn list(visitor: Visitor, Filters(mut form): Filters) -> PageResult {
    let v = &visitor.v;
    let mut search = match Search::parse(filter_form::resolved(&visitor, &form).await?, v.now) {
        Ok(search) => search,
        Err(errors) => {
            filter_form::refuse(v, &mut form, errors);
            return form.page(&List { v, form: &form, found: None });
        }
    };
    if filter_form::was_submitted(&form) {
        return visitor.go(&format!("/deliveries?{}", filter_form::query_as_asked(&form, search.filter.pairs())));
    }
    search.paging.limit = search.paging.limit.min(ROWS);
    let found = deliveries::search(&visitor.ops, visitor.scope, &search).await?;
    page(&List { v, form: &filter_form::form_of(v, &form, search.filter.pairs()), found: Some((search.filter, found)) })
}

#[derive(Template)]
#[template(path = "delivery.html")]
struct Page<'a> {
    v: &'a View,
    delivery: &'a Delivery,
    attempts: &'a [LoggedAttempt],
    body: &'a str,
    /// Nothing for one of the operator's notices.
    account_name: Option<String>,
}

impl Page<'_> {
    fn duration(&self, attempt: &LoggedAttempt) -> String {
        self.v.milliseconds(attempt.duration_ms.into())
    }

    /// A finished delivery is watched too, since a colleague may replay it or a late attempt may end.
    fn refresh_seconds(&self) -> u8 {
        let is_far = self.delivery.held_behind.is_some()
            || self.delivery.next_attempt_at.is_some_and(|at| (at - self.v.now).abs() > TimeDelta::seconds(10));
        if self.delivery.status == Status::Pending && !is_far { 1 } else { 5 }
    }

    /// Gives what holds the delivery, if only a person can end that.
    fn pause(&self) -> Option<HeldReason> {
        self.delivery.held_reason.filter(|reason| reason.is_pause())
    }
}

pub async fn show(visitor: Visitor, Id(id): Id<Uuid>) -> PageResult {
    let found = deliveries::show(&visitor.ops, visitor.scope, id).await?;
    let account_name = account_name(&visitor.ops, found.delivery.account_id).await?;
    page(&Page {
        v: &visitor.v,
        delivery: &found.delivery,
        attempts: &found.attempts,
        body: found.body.text(),
        account_name,
    })
}

pub async fn replay(visitor: Support, Id(id): Id<Uuid>, form: Form) -> PageResult {
    let send_retracted = form.typed("send_retracted") == "true";
    let replayed =
        visitor.commit(async |change| deliveries::replay(change, visitor.scope, id, send_retracted).await).await?;
    let held = BTreeMap::from_iter(replayed.held_reason.map(|reason| (reason, 1)));
    let notice = match long_waits(held) {
        waiting if waiting.is_empty() => Notice::Replayed,
        waiting => Notice::ReplayedSome { going: 0, waiting, in_flight: 0, left_out: 0 },
    };
    visitor.done(notice, &format!("/deliveries/{id}"))
}

/// Every replayed delivery waits a moment for a slot, which is not worth telling.
fn long_waits(held: BTreeMap<HeldReason, i64>) -> Vec<(HeldReason, i64)> {
    held.into_iter().filter(|(reason, _)| *reason != HeldReason::Concurrency).collect()
}

/// The page's time-out ends with the headers, so the file may take as long as its client needs.
/// Every unknown parameter is refused, since a file does not show which filters it was made by.
pub async fn download(visitor: Visitor, form: Form) -> PageResult {
    let (ops, scope, now) = (&visitor.ops, visitor.scope, visitor.v.now);
    let filter = Search::parse(filter_form::resolved(&visitor, &form).await?, now)?.filter;
    visitor.require_own(&filter.accounts)?;
    let permit = scope.account_id().map(|account_id| ops.limiter.for_export(account_id)).transpose()?;
    let export = Export { ops: ops.clone(), scope, format: FileFormat::Csv, only_owed: false, batches_at_once: 1 };
    let chunks = export.start(visitor.actor(), filter).await?;

    let file = chunks.map_ok(move |chunk| {
        // The permit lasts as long as this closure, which is until the download ends or is abandoned.
        let _held = &permit;
        chunk.bytes
    });
    // An error breaks the connection, so that a browser does not take a part of the file for the whole.
    let file = file.inspect_err(|error| tracing::error!(%error, "cannot finish an export"));
    let disposition = format!("attachment; filename=\"deliveries-{}.csv\"", now.format("%Y-%m-%d-%H%M%S"));
    let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &disposition)];
    Ok((headers, Body::from_stream(file)).into_response())
}

/// A box has the second name if its row was shown as cancelled.
pub const ID: &str = "id";
pub const CANCELLED_ID: &str = "cancelled_id";

pub async fn replay_ticked(visitor: Support, form: Form) -> PageResult {
    let (ids, cancelled_ids) = (ticked(&form, ID)?, ticked(&form, CANCELLED_ID)?);
    let mut change = visitor.change().await?;
    let usual = deliveries::replay_unless_cancelled(&mut change, visitor.scope, &ids).await?;
    let once_cancelled = deliveries::replay_many(&mut change, visitor.scope, &cancelled_ids).await?;
    change.commit().await?;
    let in_flight = (usual.in_flight.len() + once_cancelled.in_flight.len()) as i64;
    let replayed = [usual.replayed, once_cancelled.replayed].concat();
    let waiting = long_waits(deliveries::count_held(&visitor.ops, visitor.scope, &replayed).await?);
    let going = replayed.len() as i64 - waiting.iter().map(|(_, count)| count).sum::<i64>();
    let left_out = (ids.len() + cancelled_ids.len() - replayed.len()) as i64 - in_flight;
    go_back(&visitor, &form, Notice::ReplayedSome { going, waiting, in_flight, left_out })
}

pub async fn cancel_ticked(admin: Admin, form: Form) -> PageResult {
    let ids = ticked(&form, ID)?;
    let done = cancellations::by_ids(&admin.ops, admin.actor(), &ids).await?;
    let left_out = (ids.len() + form.all(CANCELLED_ID).len()) as i64 - done;
    go_back(&admin, &form, Notice::CancelledSome { done, left_out })
}

pub fn ticked(form: &Form, name: &str) -> Result<Vec<Uuid>, Problem> {
    let values = form.all(name);
    if values.len() > ROWS as usize {
        return Err(Problem::TooLarge);
    }
    values.into_iter().map(|value| value.parse().map_err(|_| Problem::NotFound)).collect()
}

fn go_back(visitor: &Visitor, form: &Form, outcome: Notice) -> PageResult {
    let is_none_ticked = form.all(ID).is_empty() && form.all(CANCELLED_ID).is_empty();
    visitor.back_to(form.typed("next"), if is_none_ticked { Notice::NothingTicked } else { outcome })
}
