//! Bulk replay: a job that notes its matches when it is made, then feeds them to the queue a few at a time.

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{Actor, Filter, Status, message};
use crate::ops::input::filter::{Bulk, Paging};
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::store;
use crate::store::history::audit::Entry;
use crate::store::history::matches::{LONG_STEP, Matches, Order};
pub use crate::store::history::replays::{Replay, ReplayState};
use crate::store::lifecycle::{self, Pace};

const STEP: i64 = 100;
/// A replay goes no further ahead of a webhook than this, so that cancelling it stops it soon.
const LANE_DEPTH: i64 = 1_000;
/// Each running replay keeps a row for each match, so one merchant may not pile them up.
const RUNNING_PER_ACCOUNT: usize = 5;

#[derive(Debug, Serialize, ToSchema)]
pub struct ReplayPage {
    pub replays: Vec<Replay>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// The dry run: how many deliveries [`create`] would match.
pub async fn count(ops: &Ops, scope: Scope, bulk: &Bulk) -> Result<i64> {
    count_matches(ops, scope, &replayable(bulk)).await
}

/// As [`count`], for a caller that already holds a connection.
pub async fn count_within(change: &mut Change, scope: Scope, bulk: &Bulk) -> Result<i64> {
    let now = change.ops.db.clock.new_id();
    Ok(Matches::count(&mut change.tx, &replayable(bulk), scope.account_id(), now).await?)
}

pub async fn create(change: &mut Change, scope: Scope, bulk: &Bulk) -> Result<Replay> {
    let (id, filter, within) = (change.ops.db.clock.new_id(), replayable(bulk), scope.account_id());
    if within.is_some() && store::history::replays::running(&mut *change.tx, within).await?.len() >= RUNNING_PER_ACCOUNT
    {
        return Err(Error::Conflict(message!("too-many-replays", number = RUNNING_PER_ACCOUNT)));
    }
    let mut matches = Matches::plan(&mut change.tx, &filter, within, id, Order::OldestFirst).await?;
    let mut matched = 0;
    loop {
        let page = matches.next(&mut change.tx, LONG_STEP).await?;
        if page.is_empty() {
            break;
        }
        store::history::replays::add_items(&mut change.tx, id, &page).await?;
        matched += page.len() as i64;
    }
    let replay = store::history::replays::insert(&mut change.tx, id, within, &filter, matched).await?;
    let details = json!({"filter": replay.filter, "matched": matched});
    let account_id = within.or(filter.account_id);
    change.audit(Entry { action: "replay.create", account_id, subject: Some(id.to_string()), details }).await?;
    Ok(replay)
}

pub async fn show(ops: &Ops, scope: Scope, id: Uuid) -> Result<Replay> {
    store::history::replays::find(&ops.db.pool, id, scope.account_id()).await?.ok_or(Error::NotFound("replay"))
}

/// Newest first.
pub async fn list(ops: &Ops, scope: Scope, paging: Paging) -> Result<ReplayPage> {
    let mut replays =
        store::history::replays::list(&ops.db.pool, scope.account_id(), paging.before, paging.to_fetch()).await?;
    let next_cursor = paging.cut(&mut replays, |replay| replay.id);
    Ok(ReplayPage { replays, next_cursor })
}

/// What it has already put in the queue is still sent. A replay that has ended is left as it is.
pub async fn cancel(change: &mut Change, scope: Scope, id: Uuid) -> Result<Replay> {
    let replay = store::history::replays::find(&mut *change.tx, id, scope.account_id()).await?;
    let replay = replay.ok_or(Error::NotFound("replay"))?;
    let Some(replay) = store::history::replays::cancel(&mut change.tx, id).await? else { return Ok(replay) };
    let details = json!({"matched": replay.matched, "replayed": replay.replayed});
    let (account_id, subject) = (replay.account_id, Some(id.to_string()));
    change.audit(Entry { action: "replay.cancel", account_id, subject, details }).await?;
    Ok(replay)
}

/// Takes one step of a replay, and says whether there was one to take. Any number of nodes may try at once.
pub async fn step(ops: &Ops, id: Uuid) -> Result<bool> {
    let mut change = ops.change(Actor::system()).await?;
    let taken = store::history::replays::take(&mut change.tx, id, STEP, LANE_DEPTH).await?;
    if taken.is_empty() {
        change.tx.rollback().await?;
        return Ok(false);
    }
    let wanted = store::history::replays::still_wanted(&mut change.tx, id, &taken).await?;
    let replayed = lifecycle::replay(&mut change.tx, &wanted, Pace::Bulk).await?.len();
    store::history::replays::advance(&mut change.tx, id, replayed as i64, (taken.len() - replayed) as i64).await?;
    change.commit().await?;
    Ok(true)
}

pub(super) async fn count_matches(ops: &Ops, scope: Scope, filter: &Filter) -> Result<i64> {
    let mut tx = ops.db.begin_lookup().await?;
    let matched = Matches::count(&mut tx, filter, scope.account_id(), ops.db.clock.new_id()).await?;
    tx.commit().await?;
    Ok(matched)
}

fn replayable(bulk: &Bulk) -> Filter {
    let mut filter = bulk.filter().clone();
    if filter.status.is_empty() {
        filter.status = vec![Status::Failed, Status::Expired];
    }
    filter
}
