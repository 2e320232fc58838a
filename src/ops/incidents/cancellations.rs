//! Failing the pending deliveries that match a filter.

use serde_json::json;
use uuid::Uuid;

use super::replays;
use crate::model::{Actor, FieldErrors, Filter, Reason, Status, message};
use crate::ops::input::filter::Bulk;
use crate::ops::{Ops, Result, Scope};
use crate::store::history::audit::Entry;
use crate::store::history::matches::{Matches, Order};
use crate::store::{self, lifecycle};

const STEP: i64 = 1_000;

/// The dry run: how many deliveries [`cancel`] would match.
pub async fn count(ops: &Ops, bulk: &Bulk) -> Result<i64> {
    replays::count_matches(ops, Scope::Operator, &pending(bulk)?).await
}

/// Returns how many it cancelled, and tells `progress` the running total.
///
/// One long transaction would stall the writing of outcomes, so this commits step by step, and each
/// step brings the one audit entry up to date. If it is cut short, running it again does the rest.
pub async fn cancel(ops: &Ops, actor: Actor, bulk: &Bulk, mut progress: impl FnMut(i64)) -> Result<i64> {
    let filter = pending(bulk)?;
    let entry_id = ops.db.clock.new_id();
    let mut change = ops.change(actor.clone()).await?;
    let mut matches = Matches::plan(&mut change.tx, &filter, None, entry_id, Order::OldestFirst).await?;
    let entry = Entry {
        action: "deliveries.cancel",
        account_id: filter.account_id,
        subject: None,
        details: serde_json::Value::Null,
    };
    store::history::audit::insert(&mut change.tx, entry_id, &actor, entry).await?;

    let mut total = 0;
    loop {
        let ids: Vec<Uuid> = matches.next(&mut change.tx, STEP).await?.iter().map(|found| found.id).collect();
        let cancelled = lifecycle::cancel(&mut change.tx, &ids).await?.len();
        total += cancelled as i64;
        store::history::audit::amend(&mut change.tx, entry_id, json!({"filter": filter.to_json(), "cancelled": total}))
            .await?;
        change.commit().await?;
        let (status, reason): (&str, &str) = (Status::Failed.into(), Reason::Cancelled.into());
        metrics::counter!("pixhook_deliveries_finished_total", "status" => status, "reason" => reason)
            .increment(cancelled as u64);
        progress(total);
        if ids.len() < STEP as usize {
            return Ok(total);
        }
        change = ops.change(actor.clone()).await?;
    }
}

fn pending(bulk: &Bulk) -> std::result::Result<Filter, FieldErrors> {
    let filter = bulk.filter();
    let mut errors = FieldErrors::default();
    if filter.status.iter().any(|status| *status != Status::Pending) {
        errors.add("status", message!("cancel-only-pending"));
    }
    if filter.reason.is_some() {
        errors.add("reason", message!("cancel-has-no-reason"));
    }
    errors.into_result().map(|()| Filter { status: vec![Status::Pending], ..filter.clone() })
}
