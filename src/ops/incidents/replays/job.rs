//! A bulk replay's work in the background. Any number of nodes may take its steps at once.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::selection::{PAGE, Selection};
use crate::model::Actor;
use crate::ops::input::filter::{Params, Search};
use crate::ops::{Ops, Result};
use crate::store::history::replays::{self as store, ReplayRow};
use crate::store::lifecycle::{self, Pace, ReplayOptions, ReplayResult};

/// One step puts this many deliveries in the queue.
const STEP: i64 = 100;
/// A replay goes no further ahead of a webhook than this, so that cancelling it stops it soon.
const MOST_WAITING: i64 = 1_000;

/// Takes one step of a replay, and says whether there was one to take.
pub async fn step(ops: &Ops, id: Uuid) -> Result<bool> {
    let Some(replay) = store::find(&ops.db.pool, id, None).await? else { return Ok(false) };
    // A filter that this release cannot read is left to the newer one that wrote it.
    let Some(selection) = selection_of(&replay) else { return Ok(false) };
    let queued = queue_items(ops, id, &selection).await?;
    let listed = list_page(ops, &replay, &selection).await?;
    Ok(queued || listed)
}

/// Removes some of what stopped replays had yet to do, and says whether there may be more.
pub async fn discard_stopped(ops: &Ops) -> Result<bool> {
    let mut change = ops.change(Actor::system()).await?;
    let discarded = store::discard_stopped(&mut change.tx, PAGE).await?;
    change.commit().await?;
    Ok(discarded == PAGE as u64)
}

fn selection_of(replay: &ReplayRow) -> Option<Selection> {
    let pairs: BTreeMap<String, String> = serde_json::from_value(replay.filter.clone()).ok()?;
    let filter = Search::parse(Params::new(pairs), replay.created_at).ok()?.filter;
    Some(Selection::new(&filter, replay.account_id, replay.id))
}

async fn queue_items(ops: &Ops, id: Uuid, selection: &Selection) -> Result<bool> {
    let mut change = ops.change(Actor::system()).await?;
    let taken = store::take(&mut change.tx, id, STEP, MOST_WAITING).await?;
    if taken.is_empty() {
        change.tx.rollback().await?;
        return Ok(false);
    }
    let wanted = store::still_wanted(&mut change.tx, id, &taken).await?;
    let options = ReplayOptions { pace: Pace::Bulk, within: None, cancelled_too: selection.takes_cancelled() };
    let rows = lifecycle::replay(&mut change.tx, &wanted, options).await?;
    let replayed = rows.iter().filter(|row| row.result == ReplayResult::Replayed).count() as i64;
    store::advance(&mut change.tx, id, replayed, taken.len() as i64 - replayed).await?;
    change.commit().await?;
    Ok(true)
}

/// Adds the next page of matches to the replay's items, if any is left to list.
async fn list_page(ops: &Ops, seen: &ReplayRow, selection: &Selection) -> Result<bool> {
    let Some(after) = seen.resume_after else { return Ok(false) };
    // The search can be slow, so it runs outside the transaction that writes.
    let mut tx = ops.db.begin_lookup().await?;
    let page = selection.later_page(&mut tx, after, seen.created_at).await?;
    tx.commit().await?;

    let mut change = ops.change(Actor::system()).await?;
    let locked = store::lock(&mut change.tx, seen.id).await?;
    // Meanwhile it may have been stopped, or another node may have listed this page.
    let Some(mut replay) = locked.filter(|replay| replay.resume_after == Some(after)) else {
        change.tx.rollback().await?;
        return Ok(false);
    };
    replay.listed += page.matches.len() as i64;
    replay.resume_after = page.resume_after;
    // The first count may have been a lower bound.
    let more_follow = page.resume_after.is_some();
    let known_to_match = if more_follow { replay.listed + 1 } else { replay.listed };
    replay.matched = replay.matched.max(known_to_match);
    store::add_items(&mut change.tx, replay.id, &page.matches).await?;
    store::save_listing(&mut change.tx, &replay).await?;
    if page.resume_after.is_none() {
        // Those that were counted but never listed had stopped matching by then.
        store::advance(&mut change.tx, replay.id, 0, replay.matched - replay.listed).await?;
    }
    change.commit().await?;
    Ok(true)
}
