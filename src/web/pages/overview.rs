//! Whether all is well, and the emergency brake for when it is not.

use askama::Template;
use axum::Router;
use axum::routing::{get, post};

use crate::ops::brake;
use crate::ops::jobs::cancellations::{self, Newer};
use crate::ops::monitoring::overview::{self, Overview, Window};
use crate::web::account_names::AccountNames;
use crate::web::chart::Chart;
use crate::web::cookies::Notice;
use crate::web::form::Form;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::{Admin, Visitor};

/// Due work starts within a second, so a wait this long means that no node keeps up.
const BEHIND_SECONDS: f64 = 30.0;

pub fn routes() -> Router {
    Router::new().route("/", get(show)).route("/pause", post(pause)).route("/resume", post(resume))
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Page<'a> {
    v: &'a View,
    overview: &'a Overview,
    chart: Chart,
    is_behind: bool,
    /// The start of the window, as a filter.
    since: String,
}

impl Page<'_> {
    fn windows(&self) -> [(Window, &'static str, bool); 3] {
        let v = self.v;
        let windows =
            [(Window::Hour, v.t("window-hour")), (Window::Day, v.t("window-day")), (Window::Week, v.t("window-week"))];
        windows.map(|(window, label)| (window, label, window == self.overview.window))
    }

    fn is_well(&self) -> bool {
        let Overview { brake, backlog, total, webhooks_behind, failing_and_paused, bad_templates, .. } = self.overview;
        let troubles = [total.expired, backlog.failing_webhooks, *failing_and_paused, *webhooks_behind, *bad_templates];
        let is_held = brake.paused || !self.overview.held_by_pauses.is_empty();
        !is_held && !self.is_behind && !self.overview.is_down() && troubles.iter().all(|count| *count == 0)
    }

    fn undelivered(&self) -> String {
        self.v.number(&(self.overview.total.failed + self.overview.total.expired))
    }

    fn first_attempt(&self) -> String {
        self.overview.total.first_attempt_ms.map_or_else(|| "–".to_owned(), |mean| self.v.milliseconds(mean))
    }

    fn oldest_wait(&self) -> String {
        self.v.milliseconds(self.overview.backlog.oldest_due_seconds * 1_000.0)
    }
}

async fn show(visitor: Visitor, form: Form) -> PageResult {
    let v = &visitor.v;
    let window = if form.text("window").is_some() { form.choice("window")? } else { Window::Hour };
    let overview = &overview::show(&visitor.ops, window).await?;
    let is_behind = overview.backlog.oldest_due_seconds > BEHIND_SECONDS && !overview.brake.paused;
    page(&Page { v, overview, chart: Chart::new(v, overview), is_behind, since: v.machine_time(&overview.total.start) })
}

async fn pause(admin: Admin) -> PageResult {
    admin.commit(brake::pause).await?;
    admin.go("")
}

#[derive(Template)]
#[template(path = "resume.html")]
struct ResumePage<'a> {
    v: &'a View,
    found: Vec<Newer>,
    names: AccountNames,
}

/// It asks first if that would send what a cancellation has only just missed.
async fn resume(admin: Admin, form: Form) -> PageResult {
    let (v, ops) = (&admin.v, &admin.ops);
    let found = if form.is_ticked("send_newer") { Vec::new() } else { cancellations::newer_behind_brake(ops).await? };
    if !found.is_empty() {
        let account_ids: Vec<_> = found.iter().flat_map(|newer| newer.filter.accounts.clone()).collect();
        return page(&ResumePage { v, names: AccountNames::read(ops, v, account_ids).await?, found });
    }
    admin.commit(brake::resume).await?;
    admin.done(Notice::Resumed, "")
}
