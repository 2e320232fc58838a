//! Bulk replay: a job that lists its matches a page at a time, and feeds them to the queue a few at a time.

pub mod catch_up;
mod record;
mod selection;

use serde_json::json;
use sqlx::PgConnection;
use uuid::Uuid;

use super::breakdown::Breakdown;
use crate::model::{AccountId, JobKind, JobState, Permission, Reason, Role, Status, accounts_within, message};
use crate::ops::history::merchant_view::confine;
use crate::ops::input::filter::Bulk;
use crate::ops::limiter::CountPermit;
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::store::history::audit::{self, Entry};
use crate::store::history::id_above_all;
use crate::store::history::matches::Queued;
use crate::store::jobs::{self as store, Among, Counts, Job, NewJob, Progress, Step, replay_items};
use crate::store::lifecycle::{self, Pace, ReplayOptions, ReplayResult, Takes};
pub use record::{Replay, ReplayPage, ReplayReceipt};
use selection::{PAGE, Selection};

/// Each running replay keeps a row for each match, so one merchant may not pile them up.
const RUNNING_PER_ACCOUNT: i64 = 5;
/// One step puts this many deliveries in the queue.
const STEP: i64 = 100;
/// A replay goes no further ahead of a webhook than this, so that stopping it has an effect soon.
const MOST_WAITING: i64 = 1_000;
const A_FULL_QUEUE: &str = "a webhook that is slow or paused, or a node that sends";

/// Selects the replays that a caller may see.
pub fn of(scope: Scope) -> Among {
    Among { kind: Some(JobKind::Replay), account_id: scope.account_id() }
}

/// Returns the matches among all the deliveries that exist now, and an id above theirs.
async fn select(ops: &Ops, connection: &mut PgConnection, scope: Scope, bulk: &Bulk) -> Result<(Selection, Uuid)> {
    let before = id_above_all(&mut *connection, &ops.db.clock).await?;
    let filter = confine(ops, connection, scope, bulk.filter()).await?;
    Ok((Selection::new(&filter, scope.account_id(), before), before))
}

/// Only someone who could have cancelled may undo that. A merchant's filter never takes what was cancelled.
pub fn require_permitted(role: Role, bulk: &Bulk) -> Result<()> {
    if bulk.filter().reason == Some(Reason::Cancelled) && !role.may(Permission::Change) {
        return Err(Error::Forbidden(message!("replay-needs-an-admin")));
    }
    Ok(())
}

/// Counts what [`create`] would replay.
pub async fn dry_run(
    ops: &Ops,
    connection: &mut PgConnection,
    scope: Scope,
    bulk: &Bulk,
    _: &CountPermit,
) -> Result<ReplayReceipt> {
    let (selection, _) = select(ops, connection, scope, bulk).await?;
    let matched = selection.count_matched(connection).await?;
    let counts = selection.with_left_out(connection, matched).await?;
    Ok(ReplayReceipt::of_dry_run(scope.account_id(), &selection.filter, counts))
}

/// Does the same as [`dry_run`], and also tells whose the matches are and how they stand.
pub async fn preview(ops: &Ops, scope: Scope, bulk: &Bulk, _: &CountPermit) -> Result<(ReplayReceipt, Breakdown)> {
    let mut tx = ops.db.begin_lookup().await?;
    let (selection, _) = select(ops, &mut tx, scope, bulk).await?;
    let breakdown = selection.break_down(&mut tx).await?;
    let counts = selection.with_left_out(&mut tx, breakdown.total()).await?;
    tx.commit().await?;
    Ok((ReplayReceipt::of_dry_run(scope.account_id(), &selection.filter, counts), breakdown))
}

/// Counts the job's matches that are back in the queue, and whose attempts have not begun.
pub async fn waiting(ops: &Ops, job: &Job, _: &CountPermit) -> Result<Breakdown> {
    let (mut filter, mut before) = (job.stored_filter()?, job.id);
    if job.is(catch_up::CATCH_UP) {
        // It makes its deliveries after its period, and after its own start.
        (filter.until, before) = (None, Uuid::max());
    }
    let mut tx = ops.db.begin_lookup().await?;
    let filter = confine(ops, &mut tx, Scope::of(job.account_id), &filter).await?;
    let queued = Selection::new(&filter, job.account_id, before).queued(Queued::ByBulkReplay);
    let mut waiting = Breakdown::default();
    waiting.add(&mut tx, Status::Pending, queued, None).await?;
    tx.commit().await?;
    Ok(waiting)
}

/// Stores the job with the first page of its matches. Its steps list the rest.
///
/// All the counting comes before the first write, since the event feed waits for a transaction that has written.
pub async fn create(change: &mut Change, scope: Scope, bulk: &Bulk, _: &CountPermit) -> Result<Job> {
    require_permitted(change.actor.role, bulk)?;
    let within = scope.account_id();
    if let Some(account_id) = within {
        // An account with no room is refused before the slow count. The check under the lock, below, is the sure one.
        require_room(change, account_id).await?;
    }
    let (selection, id) = select(&change.ops, &mut change.tx, scope, bulk).await?;
    let page = selection.first_page(&mut change.tx).await?;
    let listed = page.matches.len() as i64;
    let matched = match page.resume_after {
        Some(_) => selection.count_matched(&mut change.tx).await?.max(listed + 1),
        None => listed,
    };
    let counts = Counts { listed, ..selection.with_left_out(&mut change.tx, matched).await? };

    if let Some(account_id) = within {
        replay_items::lock_account(&mut change.tx, account_id).await?;
        require_room(change, account_id).await?;
    }
    let filter = selection.filter.to_json();
    let details = json!({"filter": filter, "matched": matched});
    let accounts = accounts_within(within, &audit::accounts_of(&mut change.tx, &selection.filter).await?);
    change.audit(Entry::of_accounts("replay.create", &accounts, Some(id), details)).await?;

    let progress = Progress { resume_after: page.resume_after.map(|id| json!(id)), counts, stage: None };
    let lower_bound = record::is_lower_bound(counts.retrying.max(counts.cancelled));
    let new =
        NewJob { id, kind: JobKind::Replay, account_id: within, filter, sealed_text: None, lower_bound, progress };
    let job = store::insert(&mut change.tx, new).await?;
    if matched == 0 {
        return Ok(store::end(&mut *change.tx, id, JobState::Done).await?.unwrap_or(job));
    }
    replay_items::add(&mut change.tx, id, &page.matches).await?;
    Ok(job)
}

async fn require_room(change: &mut Change, account_id: AccountId) -> Result<()> {
    if store::count_running(&mut *change.tx, of(Scope::Merchant(account_id))).await? < RUNNING_PER_ACCOUNT {
        return Ok(());
    }
    Err(Error::Conflict(message!("too-many-replays", number = RUNNING_PER_ACCOUNT)))
}

pub(super) async fn step(ops: &Ops, job: &Job) -> Result<Step> {
    if job.is(catch_up::CATCH_UP) {
        return catch_up::step(ops, job).await;
    }
    let selection = Selection::new(&job.stored_filter()?, job.account_id, job.id);
    let taken = queue_items(ops, job, &selection).await?;
    if let Some(after) = job.cursor()? {
        list_page(ops, job, &selection, after).await?;
        return Ok(Step::More);
    }
    let Counts { matched, replayed, skipped, .. } = job.counts;
    Ok(match taken {
        _ if replayed + skipped + taken >= matched => Step::Done,
        0 => Step::Wait(A_FULL_QUEUE.to_owned()),
        _ => Step::More,
    })
}

/// Returns how many items it dealt with.
async fn queue_items(ops: &Ops, job: &Job, selection: &Selection) -> Result<i64> {
    let mut tx = ops.db.begin_change().await?;
    if store::lock(&mut tx, job.id).await?.is_none() {
        return Ok(0);
    }
    // Bringing a retry forward must not wait for the deliveries that are behind that very retry.
    let takes_pending = selection.filter.takes(Status::Pending);
    let taken =
        replay_items::take(&mut tx, job.id, STEP, MOST_WAITING, takes_pending.then_some(job.created_at)).await?;
    if taken.is_empty() {
        return Ok(0);
    }
    let wanted = replay_items::still_wanted(&mut tx, &taken, job.created_at, takes_pending).await?;
    let takes = if selection.takes_cancelled() { Takes::Cancelled } else { Takes::Usual };
    let rows = lifecycle::replay(&mut tx, &wanted, ReplayOptions { pace: Pace::Bulk, within: None, takes }).await?;

    let replayed = rows.iter().filter(|row| row.result == ReplayResult::Replayed).count() as i64;
    let skipped = taken.len() as i64 - replayed;
    store::add_counts(&mut *tx, job.id, Counts { replayed, skipped, ..Counts::default() }).await?;
    tx.commit().await?;
    ops.changed.notify_one();
    Ok(replayed + skipped)
}

/// Adds the next page of matches to the replay's items.
async fn list_page(ops: &Ops, job: &Job, selection: &Selection, after: Uuid) -> Result<()> {
    // The search can be slow, so it runs outside the transaction that writes.
    let mut tx = ops.db.begin_lookup().await?;
    let filter = confine(ops, &mut tx, Scope::of(job.account_id), &selection.filter).await?;
    let page = Selection::new(&filter, job.account_id, job.id).later_page(&mut tx, after, job.created_at).await?;
    tx.commit().await?;

    let mut more = Counts { listed: page.matches.len() as i64, ..Counts::default() };
    let known_to_match = job.counts.listed + more.listed + i64::from(page.resume_after.is_some());
    // The first count may have been a lower bound.
    more.matched = (known_to_match - job.counts.matched).max(0);
    if page.resume_after.is_none() {
        // Those that were counted but never listed had stopped matching by then.
        more.skipped = (job.counts.matched - known_to_match).max(0);
    }
    let progress = Progress { resume_after: page.resume_after.map(|id| json!(id)), counts: more, stage: None };

    let mut tx = ops.db.begin_change().await?;
    if store::lock(&mut tx, job.id).await?.is_some() && store::save(&mut *tx, job, progress).await? {
        replay_items::add(&mut tx, job.id, &page.matches).await?;
    }
    Ok(tx.commit().await?)
}

/// Removes some of what stopped replays had yet to do, and says whether there may be more.
pub async fn discard_stopped(change: &mut Change) -> Result<bool> {
    Ok(replay_items::discard_stopped(&mut change.tx, PAGE).await? == PAGE as u64)
}
