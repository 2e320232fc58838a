//! What a cancellation or a retraction would reach, how its matches stand, and what has come after it.

use chrono::TimeDelta;
use uuid::Uuid;

use super::{Cancellation, Request, pending_matches, standing};
use crate::model::{Filter, Status, id, limits};
use crate::ops::jobs::Breakdown;
use crate::ops::limiter::CountPermit;
use crate::ops::{Ops, Result, brake};
use crate::store::history::feed::Place;
use crate::store::history::id_above_all;
use crate::store::history::matches::{Matches, Order};
use crate::store::jobs::retractions::{self, EventWalk};
use crate::store::jobs::{self as store, Job};

/// A cancellation may come a little before the brake, and be of the same incident.
const BEFORE_THE_BRAKE: TimeDelta = TimeDelta::hours(1);

/// Counts what the request would cancel or retract, and changes nothing.
pub async fn count(ops: &Ops, request: &Request, _: &CountPermit) -> Result<Cancellation> {
    count_below(ops, request, id_above_all(&ops.db.pool, &ops.db.clock).await?, None).await
}

/// Does the same, and also tells whose the pending deliveries are, or the events that would be retracted.
pub async fn preview(ops: &Ops, request: &Request, _: &CountPermit) -> Result<(Cancellation, Breakdown)> {
    let mut reach = Breakdown::default();
    let before = id_above_all(&ops.db.pool, &ops.db.clock).await?;
    let found = count_below(ops, request, before, Some(&mut reach)).await?;
    Ok((found, reach))
}

/// Counts how the job's own matches stand now.
pub async fn recount(ops: &Ops, job: &Job, _: &CountPermit) -> Result<Cancellation> {
    count_below(ops, &Request::of_job(job)?, job.id, None).await
}

/// It fills `reach` if there is one, which for a retraction costs a further query in each step.
async fn count_below(
    ops: &Ops,
    request: &Request,
    before: Uuid,
    reach: Option<&mut Breakdown>,
) -> Result<Cancellation> {
    if request.retract {
        return count_events(ops, request, before, reach).await;
    }
    let mut pending = Breakdown::default();
    ops.look_up(async |tx| pending.add(tx, Status::Pending, pending_matches(request, before), None).await).await?;
    let matched = pending.total();
    if let Some(reach) = reach {
        *reach = pending;
    }
    Ok(Cancellation { matched, lower_bound: matched > limits::EXACT_COUNT, ..Cancellation::default() })
}

/// The pending deliveries that a job would have taken, had they not come after it or its count.
pub struct Newer {
    pub job_id: Uuid,
    /// It takes them, and any that follow.
    pub filter: Filter,
    pub retract: bool,
    pub count: i64,
}

pub async fn newer(ops: &Ops, job: &Job, _: &CountPermit) -> Result<Option<Newer>> {
    let Request { mut filter, retract, until_count } = Request::of_job(job)?;
    let counted_at = filter.until.take_if(|_| until_count);
    let pending = Filter { status: vec![Status::Pending], since: counted_at.or(filter.since), ..filter.clone() };
    let after = if until_count { Uuid::nil() } else { job.id };
    let matches = Matches::new(&pending, None, Uuid::max(), Order::OldestFirst).after(after);
    let count = ops.look_up(async |tx| matches.count(tx, limits::EXACT_COUNT).await).await?;
    Ok((count > 0).then_some(Newer { job_id: job.id, filter, retract, count }))
}

/// Lists what releasing the brake would send, although the cancellations of this incident match it.
pub async fn newer_behind_brake(ops: &Ops) -> Result<Vec<Newer>> {
    let Some(paused_at) = brake::show(ops).await?.paused_at else { return Ok(Vec::new()) };
    let mut found: Vec<Newer> = Vec::new();
    for job in store::cancellations_since(&ops.db.pool, id::first_at(paused_at - BEFORE_THE_BRAKE)).await? {
        let newer = newer(ops, &job, &ops.limiter.for_count().await?).await?;
        found.extend(newer.filter(|newer| found.iter().all(|listed| listed.filter != newer.filter)));
    }
    Ok(found)
}

async fn count_events(
    ops: &Ops,
    request: &Request,
    before: Uuid,
    mut reach: Option<&mut Breakdown>,
) -> Result<Cancellation> {
    let mut found = Cancellation::default();
    let mut events = EventWalk::new(&request.filter, Place { id: before, ..Place::END }, None);
    while !events.has_ended && found.matched_events <= limits::EXACT_COUNT {
        let event_ids = ops.look_up(async |tx| events.next(tx).await).await?;
        let standing = standing(ops, &event_ids).await?;
        found.matched += standing.pending.len() as i64;
        found.matched_events += event_ids.len() as i64;
        found.retracted += standing.retracted;
        found.already_delivered += standing.delivered;
        if let Some(reach) = &mut reach {
            add_accounts(ops, reach, &event_ids).await?;
        }
    }
    found.lower_bound = !events.has_ended;
    Ok(found)
}

/// Adds these events to what a retraction reaches.
pub async fn add_accounts(ops: &Ops, reach: &mut Breakdown, event_ids: &[Uuid]) -> Result<()> {
    let mut tx = ops.db.begin_lookup().await?;
    for (account_id, events, with_none_pending) in retractions::by_account(&mut tx, event_ids).await? {
        *reach.by_account.entry(account_id).or_default() += events;
        reach.with_none_pending += with_none_pending;
    }
    Ok(tx.commit().await?)
}
