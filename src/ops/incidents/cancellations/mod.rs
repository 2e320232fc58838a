//! Failing the pending deliveries that match a filter, and retracting false events.
//!
//! One long transaction would stall the writing of outcomes, so both commit step by step, and each
//! step brings the one audit entry up to date. If either is cut short, running it again does the rest.

mod job;

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::Breakdown;
use crate::model::{Actor, FieldErrors, Filter, Reason, Status, limits, message};
use crate::ops::history::deliveries;
use crate::ops::input::filter::Bulk;
use crate::ops::limiter::CountPermit;
use crate::ops::{Error, Ops, Result, Scope};
use crate::store;
use crate::store::history::audit::Entry;
pub use crate::store::history::cancellations::{CancellationState, Progress};
use crate::store::history::id_above_all;
use crate::store::history::matches::{Matches, Order};
use crate::store::history::retractions::{self, EventWalk, Standing};
pub use job::Job;
pub(in crate::ops) use job::fail_pending;

/// What is to be cancelled.
#[derive(Clone)]
pub struct Request {
    filter: Filter,
    /// The filter then selects events, and says that they are false.
    retract: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Cancellation {
    pub matched: i64,
    /// This is 0 in a dry run.
    pub cancelled: i64,
    /// With `retract`, this many events match.
    pub matched_events: i64,
    /// This many of those events are retracted. A dry run counts those that already were.
    pub retracted: i64,
    /// This many of those events' deliveries are `delivered`. `GET /deliveries?retracted=true&status=delivered`
    /// lists them.
    pub already_delivered: i64,
    /// If true, a dry run stopped counting past a million, so there may be more.
    pub lower_bound: bool,
}

impl Cancellation {
    fn of_dry_run(matched: i64) -> Self {
        Self { matched, lower_bound: matched > limits::EXACT_COUNT, ..Self::default() }
    }
}

impl Request {
    pub fn new(bulk: &Bulk, retract: bool) -> std::result::Result<Self, FieldErrors> {
        let mut filter = bulk.filter().clone();
        let mut errors = FieldErrors::default();
        if retract {
            let of_deliveries = [
                ("webhook_id", filter.webhook_id.is_some()),
                ("status", !filter.status.is_empty()),
                ("reason", filter.reason.is_some()),
                ("retracted", filter.retracted.is_some()),
            ];
            for (name, _) in of_deliveries.into_iter().filter(|(_, is_given)| *is_given) {
                errors.add(name, message!("retract-takes-event-filters"));
            }
        } else {
            if filter.status.iter().any(|status| *status != Status::Pending) {
                errors.add("status", message!("cancel-only-pending"));
            }
            if filter.reason.is_some() {
                errors.add("reason", message!("cancel-has-no-reason"));
            }
            filter.status = vec![Status::Pending];
        }
        errors.into_result().map(|()| Self { filter, retract })
    }
}

/// Counts what the request would cancel or retract, and changes nothing.
pub async fn count(ops: &Ops, request: &Request, _: &CountPermit) -> Result<Cancellation> {
    if request.retract {
        return count_events(ops, request).await;
    }
    let mut tx = ops.db.begin_lookup().await?;
    let before = id_above_all(&mut *tx, &ops.db.clock).await?;
    let matched = pending_matches(request, before).count(&mut tx, limits::EXACT_COUNT + 1).await?;
    tx.commit().await?;
    Ok(Cancellation::of_dry_run(matched))
}

/// Does the same as [`count`], and also tells whose the pending deliveries are.
pub async fn preview(ops: &Ops, request: &Request, _: &CountPermit) -> Result<(Cancellation, Breakdown)> {
    let mut pending = Breakdown::default();
    let mut tx = ops.db.begin_lookup().await?;
    let before = id_above_all(&mut *tx, &ops.db.clock).await?;
    pending.add(&mut tx, Status::Pending, pending_matches(request, before)).await?;
    tx.commit().await?;
    let found =
        if request.retract { count_events(ops, request).await? } else { Cancellation::of_dry_run(pending.total()) };
    Ok((found, pending))
}

fn pending_matches(request: &Request, before: Uuid) -> Matches {
    let filter = Filter { status: vec![Status::Pending], ..request.filter.clone() };
    Matches::new(&filter, None, before, Order::OldestFirst)
}

async fn count_events(ops: &Ops, request: &Request) -> Result<Cancellation> {
    let mut found = Cancellation::default();
    let mut events = EventWalk::new(&request.filter, id_above_all(&ops.db.pool, &ops.db.clock).await?);
    while !events.has_ended() && found.matched_events <= limits::EXACT_COUNT {
        let event_ids = next_events(ops, &mut events).await?;
        let standing = standing(ops, &event_ids).await?;
        found.matched += standing.pending.len() as i64;
        found.matched_events += event_ids.len() as i64;
        found.retracted += standing.retracted;
        found.already_delivered += standing.delivered;
    }
    found.lower_bound = !events.has_ended();
    Ok(found)
}

/// Checks that the request may be carried out, and writes its audit entry. [`Job::run`] does the work.
pub async fn begin(ops: &Ops, actor: Actor, request: Request) -> Result<Job> {
    let mut change = ops.change(actor).await?;
    let mut entry = Entry {
        action: "deliveries.cancel",
        account_id: request.filter.account_id,
        subject: None,
        details: json!({"filter": request.filter.to_json(), "cancelled": 0}),
    };
    if request.retract {
        entry.action = "events.retract";
        entry.details["retracted"] = json!(0);
    }
    let audit_id = ops.db.clock.new_id();
    store::history::audit::insert(&mut change.tx, audit_id, &change.actor, entry).await?;
    store::history::cancellations::insert(&mut change.tx, audit_id).await?;
    let before = id_above_all(&mut *change.tx, &ops.db.clock).await?;
    change.commit().await?;
    Ok(Job::new(ops.clone(), request, audit_id, before))
}

pub async fn progress(ops: &Ops, id: Uuid) -> Result<Progress> {
    store::history::cancellations::find(&ops.db.pool, id).await?.ok_or(Error::NotFound("cancellation"))
}

/// Cancels those of a few deliveries that are pending, and returns how many. Each gets an audit entry of its own.
pub async fn by_ids(ops: &Ops, actor: Actor, ids: &[Uuid]) -> Result<i64> {
    let found = deliveries::by_ids(ops, Scope::Operator, ids).await?;
    let mut cancelled = 0;
    for delivery in found.iter().filter(|delivery| delivery.status == Status::Pending) {
        let entry = Entry {
            action: "delivery.cancel",
            account_id: Some(delivery.account_id),
            subject: Some(delivery.id.to_string()),
            details: json!({"cancelled": 0}),
        };
        let audit_id = ops.db.clock.new_id();
        let mut change = ops.change(actor.clone()).await?;
        store::history::audit::insert(&mut change.tx, audit_id, &change.actor, entry).await?;
        change.commit().await?;
        cancelled += fail_pending(ops, vec![delivery.id], Reason::Cancelled, Some(audit_id)).await?;
    }
    Ok(cancelled)
}

async fn next_events(ops: &Ops, events: &mut EventWalk) -> Result<Vec<Uuid>> {
    let mut tx = ops.db.begin_lookup().await?;
    let event_ids = events.next(&mut tx).await?;
    tx.commit().await?;
    Ok(event_ids)
}

async fn standing(ops: &Ops, event_ids: &[Uuid]) -> Result<Standing> {
    if event_ids.is_empty() {
        return Ok(Standing::default());
    }
    let mut tx = ops.db.begin_lookup().await?;
    let standing = retractions::standing(&mut tx, event_ids).await?;
    tx.commit().await?;
    Ok(standing)
}
