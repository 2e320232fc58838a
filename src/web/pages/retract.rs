//! Retracting a few events, which were ticked on a list or opened. All their deliveries are shown first.

use std::collections::BTreeSet;

use askama::Template;
use uuid::Uuid;

use super::deliveries::{CANCELLED_ID, ID, ticked};
use crate::ops::history::deliveries::{self, Delivery};
use crate::ops::history::events::{self, EventDetail};
use crate::ops::jobs::{Breakdown, cancellations};
use crate::web::account_names::AccountNames;
use crate::web::cookies::Notice;
use crate::web::form::Form;
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::View;
use crate::web::visitor::Admin;

#[derive(Template)]
#[template(path = "retract.html")]
struct Page<'a> {
    v: &'a View,
    next: &'a str,
    event_ids: &'a [Uuid],
    count: i64,
    deliveries: Vec<&'a Delivery>,
    reach: Breakdown,
    names: AccountNames,
}

/// Reads the events that the form names, by their own ids or by their deliveries'.
async fn chosen(admin: &Admin, form: &Form) -> Result<Vec<EventDetail>, Problem> {
    let delivery_ids = [ticked(form, ID)?, ticked(form, CANCELLED_ID)?].concat();
    let of_deliveries = deliveries::by_ids(&admin.ops, admin.scope, &delivery_ids).await?;
    let mut ids = BTreeSet::from_iter(ticked(form, "event_id")?);
    ids.extend(of_deliveries.iter().map(|delivery| delivery.event_id));
    let mut chosen = Vec::new();
    for id in ids {
        chosen.push(events::show(&admin.ops, admin.scope, id).await?);
    }
    Ok(chosen)
}

pub async fn preview(admin: Admin, form: Form) -> PageResult {
    let (v, ops, next) = (&admin.v, &admin.ops, form.typed("next"));
    let events = chosen(&admin, &form).await?;
    if events.is_empty() {
        return admin.back_to(next, Notice::NothingTicked);
    }
    let event_ids: Vec<Uuid> = events.iter().map(|event| event.id).collect();
    let mut reach = Breakdown::default();
    cancellations::add_accounts(ops, &mut reach, &event_ids).await?;
    let names = AccountNames::read(ops, v, events.iter().map(|event| event.account_id).collect::<Vec<_>>()).await?;
    let deliveries = events.iter().flat_map(|event| &event.deliveries).map(|sent| &sent.delivery).collect();
    page(&Page {
        v,
        next: v.site.own_page(next),
        event_ids: &event_ids,
        count: events.len() as i64,
        deliveries,
        reach,
        names,
    })
}

pub async fn retract(admin: Admin, form: Form) -> PageResult {
    let count = cancellations::retract_by_ids(&admin.ops, admin.actor(), &chosen(&admin, &form).await?).await?;
    admin.back_to(form.typed("next"), Notice::Retracted { count })
}
