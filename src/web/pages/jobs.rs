//! Jobs: starting a bulk replay or a cancellation, following it, stopping it, and the list of them all.

use askama::Template;
use chrono::TimeDelta;
use uuid::Uuid;

use crate::model::{Filter, JobKind, JobState, Reason, Status, accounts_within};
use crate::ops::history::deliveries::{self, Delivery};
use crate::ops::input::filter::Paging;
use crate::ops::jobs::cancellations::{self, Cancellation, Newer, Request};
use crate::ops::jobs::erasures::{BY_LIST, BY_TEXT};
use crate::ops::jobs::replays::catch_up::CATCH_UP;
use crate::ops::jobs::replays::{self, Replay};
use crate::ops::jobs::{self, Among, Breakdown, Job};
use crate::web::account_names::AccountNames;
use crate::web::bulk::{self, Action, Choice};
use crate::web::cookies::Notice;
use crate::web::filter_form::{self, Filters};
use crate::web::form::Form;
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::View;
use crate::web::visitor::{Admin, Id, Support, Visitor};
use crate::web::words::Badge;

/// An attempt that was in flight usually ends within this time.
const WATCHED_FOR: TimeDelta = TimeDelta::minutes(2);

/// In the console, a merchant's replay is shown with that merchant's account.
fn filter_of(v: &View, job: &Job) -> Filter {
    let filter = job.stored_filter().unwrap_or_default();
    Filter { accounts: accounts_within(job.account_id.filter(|_| v.is_console()), &filter.accounts), ..filter }
}

/// An erasure has no page, since its row in the list says all.
fn page_of(job: &Job) -> Option<String> {
    match job.kind {
        JobKind::Replay => Some(format!("/replays/{}", job.id)),
        JobKind::Cancellation | JobKind::Retraction => Some(format!("/cancellations/{}", job.id)),
        JobKind::Erasure => None,
    }
}

#[derive(Template)]
#[template(path = "jobs.html")]
struct List<'a> {
    v: &'a View,
    jobs: Vec<Job>,
    next_cursor: Option<String>,
    names: AccountNames,
}

impl List<'_> {
    fn title(&self) -> &'static str {
        if self.v.is_console() { self.v.t("jobs") } else { self.v.t("bulk-replays") }
    }
}

pub async fn list(visitor: Visitor, Filters(form): Filters) -> PageResult {
    let v = &visitor.v;
    // A merchant has only its own replays.
    let visible = Among { kind: None, account_id: visitor.scope.account_id() };
    let (jobs, next_cursor) = jobs::list(&visitor.ops, visible, Paging::parse(form.params())?).await?;
    let account_ids: Vec<_> = jobs.iter().flat_map(|job| filter_of(v, job).accounts).collect();
    page(&List { v, names: AccountNames::read(&visitor.ops, v, account_ids).await?, jobs, next_cursor })
}

pub async fn stop_replay(visitor: Support, Id(id): Id<Uuid>) -> PageResult {
    stop(&visitor, replays::of(visitor.scope), id).await
}

pub async fn stop_cancellation(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    stop(&admin, Among::default(), id).await
}

async fn stop(visitor: &Support, among: Among, id: Uuid) -> PageResult {
    let job = visitor.commit(async |change| jobs::stop(change, among, id).await).await?;
    visitor.done(Notice::Stopped, &page_of(&job).unwrap_or_default())
}

#[derive(Template)]
#[template(path = "replay.html")]
struct ReplayPage<'a> {
    v: &'a View,
    chosen: Filter,
    replay: Replay,
    is_catch_up: bool,
    waiting: Breakdown,
    names: AccountNames,
}

impl ReplayPage<'_> {
    /// The job is done once all is in the queue, but its reader means that all has been sent.
    fn state(&self) -> Badge {
        if self.replay.state == JobState::Done && self.waiting.total() > 0 {
            return Badge { tone: "warn", label: self.v.t("waiting") };
        }
        self.v.job_state(&self.replay.state)
    }

    fn waiting_for_turn(&self) -> i64 {
        self.waiting.total() - self.waiting.by_pause.values().sum::<i64>()
    }

    fn refresh_seconds(&self) -> Option<u8> {
        let is_fresh = self.replay.finished_at.is_none_or(|at| self.v.now - at < TimeDelta::seconds(10));
        if is_fresh { Some(1) } else { (self.waiting.total() > 0).then_some(5) }
    }

    /// Returns the query that lists the replay's matches, whatever has become of them.
    fn deliveries_query(&self) -> String {
        // A catch-up makes its deliveries after its period.
        let until = self.chosen.until.filter(|_| !self.is_catch_up);
        filter_form::query(&Filter { status: Vec::new(), reason: None, until, ..self.chosen.clone() })
    }
}

pub async fn preview_replay(visitor: Support, Filters(form): Filters) -> PageResult {
    bulk::preview(&visitor, form, Action::Replay).await
}

pub async fn start_replay(visitor: Support, form: Form) -> PageResult {
    let bulk = match bulk::confirm(&visitor, &form, Action::Replay).await? {
        Ok(confirmed) => confirmed.bulk,
        Err(reason) => return bulk::count_again(&visitor, form, Action::Replay, reason).await,
    };
    let permit = visitor.ops.limiter.for_count().await?;
    let job = visitor.commit(async |change| replays::create(change, visitor.scope, &bulk, &permit).await).await?;
    visitor.go(&page_of(&job).unwrap_or_default())
}

pub async fn show_replay(visitor: Visitor, Id(id): Id<Uuid>) -> PageResult {
    let job = jobs::show(&visitor.ops, replays::of(visitor.scope), id).await?;
    let chosen = filter_of(&visitor.v, &job);
    let names = AccountNames::read(&visitor.ops, &visitor.v, chosen.accounts.clone()).await?;
    let waiting = replays::waiting(&visitor.ops, &job, &visitor.ops.limiter.for_count().await?).await?;
    page(&ReplayPage { v: &visitor.v, chosen, waiting, is_catch_up: job.is(CATCH_UP), replay: job.into(), names })
}

#[derive(Template)]
#[template(path = "cancellation.html")]
struct CancellationPage<'a> {
    v: &'a View,
    job: Job,
    is_retraction: bool,
    chosen: Filter,
    names: AccountNames,
    /// This is what the filter matches at present.
    now: Cancellation,
    newer: Option<Newer>,
    running_replays: i64,
    /// These are the first of those that were being sent when they were cancelled.
    in_flight: Vec<Delivery>,
}

impl CancellationPage<'_> {
    /// Each look counts the matches again, so the page stops once nothing more is expected.
    fn refresh_seconds(&self) -> Option<u8> {
        let may_change =
            self.v.brake.paused || self.running_replays > 0 || self.v.now - self.job.moved_at < WATCHED_FOR;
        if self.job.is_running() { Some(1) } else { may_change.then_some(5) }
    }

    /// Gives how much is done, and how much there is.
    fn bar(&self) -> (i64, i64) {
        let cancelled = self.job.counts.cancelled;
        if self.is_retraction {
            (self.now.retracted, self.now.matched_events)
        } else {
            (cancelled, cancelled + self.now.matched)
        }
    }

    fn still_pending(&self) -> i64 {
        self.now.matched + self.newer.as_ref().map_or(0, |newer| newer.count)
    }

    fn in_flight_count(&self) -> i64 {
        self.job.noted.len() as i64
    }

    fn again_query(&self) -> String {
        format!("all=true&retract={}&{}", self.is_retraction, filter_form::query(&self.chosen))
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

pub async fn preview_cancellation(admin: Admin, Filters(form): Filters) -> PageResult {
    bulk::preview(&admin, form, Action::Cancel).await
}

pub async fn start_cancellation(admin: Admin, form: Form) -> PageResult {
    let Choice { bulk, retract, .. } = match bulk::confirm(&admin, &form, Action::Cancel).await? {
        Ok(confirmed) => confirmed,
        Err(reason) => return bulk::count_again(&admin, form, Action::Cancel, reason).await,
    };
    let job = cancellations::create(&admin.ops, admin.actor(), Request::new(&bulk, retract)?, 0).await?;
    let next = page_of(&job).unwrap_or_default();
    // In an emergency the sending nodes may have been stopped, so this one does not wait for them.
    let ops = admin.ops.clone();
    tokio::spawn(async move { jobs::finish(&ops, job).await });
    admin.go(&next)
}

pub async fn show_cancellation(visitor: Visitor, Id(id): Id<Uuid>) -> PageResult {
    let (v, ops) = (&visitor.v, &visitor.ops);
    // The state is read before the count, so that a page that says "Done" counts only what came afterwards.
    let job = jobs::show(ops, Among::default(), id).await?;
    let is_retraction = job.kind == JobKind::Retraction;
    if !is_retraction && job.kind != JobKind::Cancellation {
        return Err(Problem::NotFound);
    }
    let permit = ops.limiter.for_count().await?;
    let (now, newer) =
        (cancellations::recount(ops, &job, &permit).await?, cancellations::newer(ops, &job, &permit).await?);

    let in_flight = deliveries::by_ids(ops, visitor.scope, &job.noted[..job.noted.len().min(ROWS as usize)]).await?;
    // No bulk replay takes the deliveries of a retracted event.
    let running_replays = if is_retraction { 0 } else { jobs::count_running(ops, JobKind::Replay).await? };
    let chosen = filter_of(v, &job);
    let names = AccountNames::read(ops, v, chosen.accounts.clone()).await?;
    page(&CancellationPage { v, job, is_retraction, chosen, names, now, newer, running_replays, in_flight })
}
