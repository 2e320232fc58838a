//! The list of deliveries, and one delivery's story.

use askama::Template;
use axum::Router;
use axum::routing::{get, post};
use chrono::TimeDelta;
use uuid::Uuid;

use crate::model::json::indent;
use crate::model::{Filter, HeldReason, Reason, Status};
use crate::ops::history::deliveries::{self, Delivery, DeliveryPage, LoggedAttempt};
use crate::ops::input::filter::Search;
use crate::web::account_names::account_name;
use crate::web::cookies::Notice;
use crate::web::filter_form;
use crate::web::form::Form;
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::{Admin, Id, Visitor};

pub fn routes() -> Router {
    Router::new()
        .route("/deliveries", get(list))
        .route("/deliveries/{id}", get(show))
        .route("/deliveries/{id}/replay", post(replay))
}

#[derive(Template)]
#[template(path = "deliveries.html")]
struct List<'a> {
    v: &'a View,
    form: &'a Form,
    /// Nothing if the filter was refused.
    found: Option<(Filter, DeliveryPage)>,
}

impl List<'_> {
    fn may_be_pending(&self, filter: &Filter) -> bool {
        filter.reason.is_none() && filter.status.iter().all(|status| *status == Status::Pending)
    }
}

async fn list(visitor: Visitor, mut form: Form) -> PageResult {
    let v = &visitor.v;
    let mut search = match Search::parse(filter_form::params(&form), v.now) {
        Ok(search) => search,
        Err(errors) => {
            filter_form::refuse(v, &mut form, errors);
            return form.page(&List { v, form: &form, found: None });
        }
    };
    if filter_form::was_submitted(&form) {
        return visitor.go(&format!("/deliveries?{}", filter_form::query(&search.filter)));
    }
    search.paging.limit = search.paging.limit.min(ROWS);
    let found = deliveries::search(&visitor.ops, visitor.scope, &search).await?;
    page(&List { v, form: &filter_form::form_of(v, &search.filter), found: Some((search.filter, found)) })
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
    fn indented_body(&self) -> String {
        indent(self.body)
    }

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
        let pauses = [HeldReason::SendingPaused, HeldReason::AccountInactive, HeldReason::WebhookPaused];
        self.delivery.held_reason.filter(|reason| pauses.contains(reason))
    }
}

async fn show(visitor: Visitor, Id(id): Id<Uuid>) -> PageResult {
    let found = deliveries::show(&visitor.ops, visitor.scope, id).await?;
    let account_name = account_name(&visitor.ops, found.delivery.account_id).await?;
    page(&Page {
        v: &visitor.v,
        delivery: &found.delivery,
        attempts: &found.attempts,
        body: found.body.get(),
        account_name,
    })
}

async fn replay(admin: Admin, Id(id): Id<Uuid>, form: Form) -> PageResult {
    let mut change = admin.change().await?;
    deliveries::replay(&mut change, admin.scope, id, form.typed("send_retracted") == "true").await?;
    change.commit().await?;
    admin.done(Notice::Replayed, &format!("/deliveries/{id}"))
}
