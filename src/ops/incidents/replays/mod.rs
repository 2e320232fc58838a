//! Bulk replay: a job that lists its matches a page at a time, and feeds them to the queue a few at a time.

mod job;
mod record;
mod selection;

use serde_json::json;
use uuid::Uuid;

use super::Breakdown;
pub use crate::model::ReplayState;
use crate::model::{AccountId, Clock, message};
use crate::ops::input::filter::{Bulk, Paging};
use crate::ops::limiter::CountPermit;
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::store::history::audit::Entry;
use crate::store::history::id_above_all;
use crate::store::history::replays::{self as store, NewReplay};
pub use job::{discard_stopped, step};
use record::Counts;
pub use record::{Replay, ReplayPage, ReplayReceipt};
use selection::{PAGE, Selection};

/// Each running replay keeps a row for each match, so one merchant may not pile them up.
const RUNNING_PER_ACCOUNT: usize = 5;

/// Counts what [`create`] would replay.
pub async fn dry_run(ops: &Ops, scope: Scope, bulk: &Bulk, permit: &CountPermit) -> Result<ReplayReceipt> {
    let mut tx = ops.db.begin_lookup().await?;
    let receipt = dry_run_on(&mut tx, &ops.db.clock, scope, bulk, permit).await?;
    tx.commit().await?;
    Ok(receipt)
}

/// Does the same as [`dry_run`], and also tells whose the matches are and how they stand.
pub async fn preview(ops: &Ops, scope: Scope, bulk: &Bulk, _: &CountPermit) -> Result<(ReplayReceipt, Breakdown)> {
    let mut tx = ops.db.begin_lookup().await?;
    let selection = Selection::new(bulk.filter(), scope.account_id(), id_above_all(&mut *tx, &ops.db.clock).await?);
    let breakdown = selection.break_down(&mut tx).await?;
    let counts = selection.with_left_out(&mut tx, breakdown.total()).await?;
    tx.commit().await?;
    Ok((ReplayReceipt::of_dry_run(scope.account_id(), &selection.filter, counts), breakdown))
}

/// Does the same as [`dry_run`], for a caller that already holds a connection.
pub async fn dry_run_within(
    change: &mut Change,
    scope: Scope,
    bulk: &Bulk,
    permit: &CountPermit,
) -> Result<ReplayReceipt> {
    dry_run_on(&mut change.tx, &change.ops.db.clock, scope, bulk, permit).await
}

async fn dry_run_on(
    connection: &mut sqlx::PgConnection,
    clock: &Clock,
    scope: Scope,
    bulk: &Bulk,
    _: &CountPermit,
) -> Result<ReplayReceipt> {
    let selection = Selection::new(bulk.filter(), scope.account_id(), id_above_all(&mut *connection, clock).await?);
    let matched = selection.count_matched(connection).await?;
    let counts = selection.with_left_out(connection, matched).await?;
    Ok(ReplayReceipt::of_dry_run(scope.account_id(), &selection.filter, counts))
}

/// Stores the job with the first page of its matches. Its steps list the rest.
///
/// All the counting comes before the first write, since the event feed waits for a transaction that has written.
pub async fn create(change: &mut Change, scope: Scope, bulk: &Bulk, _: &CountPermit) -> Result<Replay> {
    let id = id_above_all(&mut *change.tx, &change.ops.db.clock).await?;
    let within = scope.account_id();
    if let Some(account_id) = within {
        // An account with no room is refused before the slow count. The check under the lock, below, is the sure one.
        require_room(change, account_id).await?;
    }
    let selection = Selection::new(bulk.filter(), within, id);
    let page = selection.first_page(&mut change.tx).await?;
    let listed = page.matches.len() as i64;
    let matched = match page.resume_after {
        Some(_) => selection.count_matched(&mut change.tx).await?.max(listed + 1),
        None => listed,
    };
    let Counts { retrying, cancelled, .. } = selection.with_left_out(&mut change.tx, matched).await?;

    if let Some(account_id) = within {
        store::lock_account(&mut change.tx, account_id).await?;
        require_room(change, account_id).await?;
    }
    let filter = &selection.filter;
    let resume_after = page.resume_after;
    let new = NewReplay { id, account_id: within, filter, matched, retrying, cancelled, listed, resume_after };
    store::insert(&mut change.tx, &new).await?;
    store::add_items(&mut change.tx, id, &page.matches).await?;
    let details = json!({"filter": filter.to_json(), "matched": matched});
    let account_id = within.or(filter.account_id);
    change.audit(Entry { action: "replay.create", account_id, subject: Some(id.to_string()), details }).await?;
    store::find(&mut *change.tx, id, None).await?.map(Replay::from).ok_or_else(not_found)
}

async fn require_room(change: &mut Change, account_id: AccountId) -> Result<()> {
    if store::running(&mut *change.tx, Some(account_id)).await?.len() < RUNNING_PER_ACCOUNT {
        return Ok(());
    }
    Err(Error::Conflict(message!("too-many-replays", number = RUNNING_PER_ACCOUNT)))
}

pub async fn show(ops: &Ops, scope: Scope, id: Uuid) -> Result<Replay> {
    store::find(&ops.db.pool, id, scope.account_id()).await?.map(Replay::from).ok_or_else(not_found)
}

/// Lists replays, newest first.
pub async fn list(ops: &Ops, scope: Scope, paging: Paging) -> Result<ReplayPage> {
    let mut rows = store::list(&ops.db.pool, scope.account_id(), paging.before, paging.to_fetch()).await?;
    let next_cursor = paging.cut(&mut rows, |row| row.id);
    Ok(ReplayPage { replays: rows.into_iter().map(Replay::from).collect(), next_cursor })
}

/// Counts the replays that are still putting deliveries back in the queue.
pub async fn count_running(ops: &Ops) -> Result<usize> {
    Ok(store::running(&ops.db.pool, None).await?.len())
}

/// Stops a replay. What it has already put in the queue is still sent. A replay that has ended is left as it is.
pub async fn cancel(change: &mut Change, scope: Scope, id: Uuid) -> Result<Replay> {
    store::find(&mut *change.tx, id, scope.account_id()).await?.ok_or_else(not_found)?;
    let was_running = store::stop(&mut change.tx, id).await?;
    let row = store::find(&mut *change.tx, id, None).await?.ok_or_else(not_found)?;
    if was_running {
        // A chore discards the items beyond one page.
        store::discard_stopped(&mut change.tx, PAGE).await?;
        let details = json!({"matched": row.matched, "replayed": row.replayed});
        let subject = Some(id.to_string());
        change.audit(Entry { action: "replay.cancel", account_id: row.account_id, subject, details }).await?;
    }
    Ok(row.into())
}

fn not_found() -> Error {
    Error::NotFound("replay")
}
