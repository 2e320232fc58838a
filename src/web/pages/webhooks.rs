//! Webhooks with their health, and the buttons on one's page.

use askama::Template;
use uuid::Uuid;

use crate::model::{AccountId, Filter, Status};
use crate::ops;
use crate::ops::history::deliveries::{self, DeliveryPage};
use crate::ops::input::filter::{Paging, Search};
use crate::ops::monitoring::health::{self, HealthFilter, HealthPage, WebhookHealth};
use crate::ops::webhooks::{self, FailedWhilePaused, ReplayOfPause, Webhook, WebhookChanges};
use crate::web::cookies::Notice;
use crate::web::filter_form::{self, Filters};
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::{Secret, View};
use crate::web::visitor::{Admin, Id, Support, Visitor};

const RECENT_DELIVERIES: i64 = 10;

#[derive(Template)]
#[template(path = "webhooks.html")]
struct List<'a> {
    v: &'a View,
    only_failing: bool,
    only_behind: bool,
    only_paused: bool,
    found: HealthPage,
}

#[derive(Template)]
#[template(path = "webhook.html")]
struct Page<'a> {
    v: &'a View,
    webhook: Webhook,
    health: WebhookHealth,
    recent: DeliveryPage,
}

pub async fn list(visitor: Visitor, Filters(form): Filters) -> PageResult {
    let query = health::Query::parse(filter_form::resolved(&visitor, &form).await?)?;
    let found = health::list(&visitor.ops, visitor.scope, &query).await?;
    page(&List {
        v: &visitor.v,
        only_failing: query.filter.failing == Some(true),
        only_behind: query.filter.behind == Some(true),
        only_paused: query.filter.is_active == Some(false),
        found,
    })
}

/// An account has fewer webhooks than a page holds.
pub async fn of_account(visitor: &Visitor, account_id: AccountId) -> ops::Result<Vec<WebhookHealth>> {
    let filter = HealthFilter { accounts: vec![account_id], ..HealthFilter::default() };
    Ok(health::list(&visitor.ops, visitor.scope, &health::Query { filter, paging: Paging::default() }).await?.webhooks)
}

pub async fn show(visitor: Visitor, Id(id): Id<Uuid>) -> PageResult {
    let (ops, scope) = (&visitor.ops, visitor.scope);
    let webhook = webhooks::get(ops, scope, id).await?;
    let siblings = of_account(&visitor, webhook.account_id).await?;
    let health = siblings.into_iter().find(|health| health.id == id).ok_or(Problem::NotFound)?;
    let filter = Filter { webhook_id: Some(id), ..Filter::default() };
    let recent = deliveries::search(ops, scope, &Search { filter, paging: Paging::first(RECENT_DELIVERIES) }).await?;
    page(&Page { v: &visitor.v, webhook, health, recent })
}

pub async fn test(visitor: Support, Id(id): Id<Uuid>) -> PageResult {
    let sent = visitor.commit(async |change| webhooks::send_test(change, visitor.scope, id).await).await?;
    visitor.done(Notice::Tested, &format!("/deliveries/{}", sent.deliveries[0].id))
}

pub async fn set_active(admin: Admin, Id(id): Id<Uuid>, is_active: bool) -> PageResult {
    let changes = WebhookChanges { is_active: Some(is_active), ..WebhookChanges::default() };
    let updated = admin.commit(async |change| webhooks::update(change, admin.scope, id, changes).await).await?;
    match updated.failed_while_paused {
        Some(FailedWhilePaused { count, replay: Some(ReplayOfPause { since, .. }), .. }) => {
            let filter =
                Filter { webhook_id: Some(id), since: Some(since), status: vec![Status::Failed], ..Filter::default() };
            admin.done(Notice::FailedInPause { count }, &format!("/deliveries?{}", filter_form::query(&filter)))
        }
        _ => admin.done(Notice::Saved, &format!("/webhooks/{id}")),
    }
}

pub async fn rotate_secret(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    let secret = admin.commit(async |change| webhooks::rotate_secret(change, admin.scope, id, None).await).await?;
    show_secret(&admin.v, id, &secret)
}

pub fn show_secret(v: &View, id: Uuid, secret: &str) -> PageResult {
    page(&Secret {
        v,
        title: v.t("the-webhooks-secret"),
        advice: v.t("new-secret-advice"),
        values: &[(v.t("secret"), secret)],
        next: &format!("/webhooks/{id}"),
    })
}

pub async fn delete(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    admin.commit(async |change| webhooks::delete(change, admin.scope, id).await).await?;
    admin.done(Notice::Deleted, "/webhooks")
}
