//! Finding and erasing what is in the database, a page at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use uuid::Uuid;

use super::selection::{By, Selection, hash_of_publish};
use super::traces::{self, PaymentIdSet};
use crate::model::{ItemKind, Purpose, Reason};
use crate::ops::jobs::cancellations::fail_pending;
use crate::ops::{Ops, Result};
use crate::store::history::events;
use crate::store::history::feed::Place;
use crate::store::jobs::erasures::{self as search, Standing, items, late_results, scrub};
use crate::store::jobs::{self, Counts};
use crate::store::{lifecycle, within};

/// A page looks at up to this many events.
const SEARCHED: usize = 5_000;
/// This many events are erased at a time.
pub const ERASED: usize = 500;
/// One statement reads or scrubs the attempts of this many deliveries.
const DELIVERIES: usize = 100;
/// A frozen node loses its locks sooner than this.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const TRY_LOCK_EVERY: Duration = Duration::from_millis(10);

pub struct Page {
    /// These are the selected events, newest first.
    pub event_ids: Vec<Uuid>,
    /// These deliveries are of other events, and their receivers' replies have the text.
    pub replies: Vec<Uuid>,
    pub searched: i64,
    /// The next page follows this event.
    pub last: Place,
}

/// Searches the events that are older than `after`. Returns nothing if none is left.
pub async fn next_page(ops: &Ops, selection: &Selection, after: Option<Place>) -> Result<Option<Page>> {
    let limit = if matches!(selection.by, By::FilterAlone) { ERASED } else { SEARCHED };
    let Selection { filter, before, .. } = selection;
    let mut events = ops.look_up(async |tx| search::page(tx, filter, after, *before, limit as i64).await).await?;
    let Some(last) = events.last().map(|event| event.place) else { return Ok(None) };
    let searched = events.len() as i64;

    events.retain(|event| !event.is_erased && selection.covers(event.place.id, event.account_id));
    let (mut taken, mut others) = (BTreeSet::new(), Vec::new());
    for event in &events {
        let payload = String::from_utf8_lossy(&event.payload);
        let open = |sealed: &Vec<u8>| ops.vault.open_text(Purpose::CallbackUrl(event.place.id), sealed).ok();
        if selection.takes(event.place.id, event.account_id, &payload, event.idempotency_key.as_deref())
            || selection.is_in(event.sealed_callback_url.as_ref().and_then(open).as_deref())
        {
            taken.insert(event.place.id);
        } else if matches!(selection.by, By::Text(_) | By::List(_)) {
            others.push(event.place.id);
        }
    }

    let mut replies = BTreeSet::new();
    let event_of = deliveries_of(ops, &others).await?;
    let mut tx = ops.db.begin_lookup().await?;
    for some in Vec::from_iter(event_of.keys().copied()).chunks(DELIVERIES) {
        let has_text =
            |text: &Option<Vec<u8>>| selection.is_in(text.as_deref().map(String::from_utf8_lossy).as_deref());
        search::each_attempt(&mut tx, some, |attempt| {
            // A template may have put the text together from several members.
            if has_text(&attempt.body) {
                taken.insert(event_of[&attempt.delivery_id]);
            } else if has_text(&attempt.reply)
                || (attempt.reply.is_some() && selection.lists(ItemKind::Replies, attempt.delivery_id))
            {
                replies.insert(attempt.delivery_id);
            }
        })
        .await?;
    }
    tx.commit().await?;
    let event_ids = events.iter().map(|event| event.place.id).filter(|id| taken.contains(id)).collect();
    let replies = replies.into_iter().filter(|id| !taken.contains(&event_of[id])).collect();
    Ok(Some(Page { event_ids, replies, searched, last }))
}

/// Returns the event of each delivery.
async fn deliveries_of(ops: &Ops, event_ids: &[Uuid]) -> Result<BTreeMap<Uuid, Uuid>> {
    let deliveries = ops.look_up(async |tx| scrub::deliveries_of(tx, event_ids).await).await?;
    Ok(deliveries.into_iter().collect())
}

/// Returns those of the events that exist.
pub async fn standing(ops: &Ops, event_ids: &[Uuid]) -> Result<Vec<Standing>> {
    ops.look_up(async |tx| search::standing(tx, event_ids).await).await
}

/// Erases those of the job's awaited events that have no pending delivery, or all of them with `now`.
/// Returns how many must still wait.
pub async fn erase(ops: &Ops, erasure_id: Uuid, selection: &Selection, awaited: &[Uuid], now: bool) -> Result<usize> {
    let found = standing(ops, awaited).await?;
    let (ready, waiting): (Vec<_>, Vec<_>) = found.into_iter().partition(|event| now || event.pending == 0);
    if !ready.is_empty() {
        mark(ops, erasure_id, selection, &ready).await?;
        scrub_events(ops, erasure_id, &Vec::from_iter(ready.iter().map(|event| event.id))).await?;
    }
    let waiting: Vec<Uuid> = waiting.iter().map(|event| event.id).collect();
    items::end_wait(&ops.db.pool, erasure_id, awaited, &waiting).await?;
    Ok(waiting.len())
}

/// The job's counts rise in the same transaction, so each event counts once.
async fn mark(ops: &Ops, erasure_id: Uuid, selection: &Selection, events: &[Standing]) -> Result<()> {
    let mut tx = ops.db.begin_change().await?;
    let marked = scrub::mark(&mut tx, &Vec::from_iter(events.iter().map(|event| event.id))).await?;
    if !selection.is_of_notices() {
        let mut counts = Counts::default();
        for event in events.iter().filter(|event| marked.contains(&event.id)) {
            counts.erased += 1;
            counts.never_arrived += event.never_arrived;
            counts.keys_with_text += i64::from(selection.is_in(event.idempotency_key.as_deref()));
        }
        jobs::add_counts(&mut *tx, erasure_id, counts).await?;
    }
    Ok(tx.commit().await?)
}

/// The payloads go last, so that a repeat after a crash still finds the payment ids.
async fn scrub_events(ops: &Ops, erasure_id: Uuid, event_ids: &[Uuid]) -> Result<()> {
    // What began before the mark may be about to queue one of the deliveries, or to log an attempt of one.
    lifecycle::wait_for_replays(&ops.db.pool).await?;
    within(LOCK_TIMEOUT, wait_for_late_results(ops)).await?;

    // The newest goes first, so that none releases a later one of its ordering key.
    let delivery_ids: Vec<Uuid> = deliveries_of(ops, event_ids).await?.into_keys().rev().collect();
    fail_pending(ops, &delivery_ids, Reason::Erased, None).await?;
    scrub_attempts(ops, erasure_id, &delivery_ids, false).await?;

    let (mut payment_ids, mut hashes) = (PaymentIdSet::default(), Vec::new());
    // Each of these payloads may be large.
    for some in event_ids.chunks(DELIVERIES) {
        for event in ops.look_up(async |tx| events::by_ids(tx, some, None).await).await? {
            payment_ids.add(event.account_id, &event.payment_ids, &event.payload);
            hashes.extend(hash_of_publish(event.account_id, &event.payload, event.idempotency_key.as_deref()));
        }
    }
    traces::scrub(ops, erasure_id, |trace| payment_ids.has(trace)).await?;

    let mut tx = ops.db.begin_change().await?;
    items::add(&mut *tx, erasure_id, ItemKind::Publish, &hashes, false).await?;
    scrub::events(&mut tx, event_ids).await?;
    Ok(tx.commit().await?)
}

/// Removes what the receivers answered to these deliveries, and leaves their events.
pub async fn erase_replies(ops: &Ops, erasure_id: Uuid, delivery_ids: &[Uuid]) -> Result<()> {
    items::add(&ops.db.pool, erasure_id, ItemKind::Replies, delivery_ids, false).await?;
    scrub_attempts(ops, erasure_id, delivery_ids, true).await
}

async fn scrub_attempts(ops: &Ops, erasure_id: Uuid, delivery_ids: &[Uuid], only_replies: bool) -> Result<()> {
    for some in delivery_ids.chunks(DELIVERIES) {
        let mut tx = ops.db.begin_change().await?;
        let quoting_webhooks = scrub::attempts(&mut tx, some, only_replies).await?;
        traces::scrub_last_errors(&mut tx, erasure_id, &quoting_webhooks).await?;
        tx.commit().await?;
    }
    Ok(())
}

async fn wait_for_late_results(ops: &Ops) -> sqlx::Result<()> {
    while !late_results::writers_have_ended(&ops.db.pool).await? {
        tokio::time::sleep(TRY_LOCK_EVERY).await;
    }
    Ok(())
}
