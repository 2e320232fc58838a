//! Finding and erasing the events that are in the database, a page at a time.

use std::time::Duration;

use uuid::Uuid;

use super::selection::Selection;
use super::traces::{self, PaymentIdSet};
use crate::model::Reason;
use crate::ops::jobs::cancellations::fail_pending;
use crate::ops::{Ops, Result};
use crate::store::history::events;
use crate::store::history::feed::Place;
use crate::store::jobs::erasures::{self as search, Among, StoredEvent, late_results, scrub};
use crate::store::jobs::{self, Counts};
use crate::store::{lifecycle, within};

/// A page looks at up to this many events.
const SEARCHED: usize = 5_000;
/// A page ends once it has selected this many.
const SELECTED: usize = 500;
/// One transaction scrubs the attempts of this many deliveries.
const DELIVERIES: usize = 500;
/// A frozen node loses its locks sooner than this.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const TRY_LOCK_EVERY: Duration = Duration::from_millis(10);

pub struct Page {
    pub selected: Vec<StoredEvent>,
    pub searched: i64,
    /// The next page follows this event.
    pub last: Place,
}

impl Page {
    pub fn event_ids(&self) -> Vec<Uuid> {
        self.selected.iter().map(|event| event.place.id).collect()
    }
}

/// Searches the events that are older than `after` and have an id below `before`. Returns nothing if none is left.
pub async fn next_page(ops: &Ops, selection: &Selection, after: Option<Place>, before: Uuid) -> Result<Option<Page>> {
    let among = match (selection.event_id, selection.account_id) {
        (Some(event_id), _) => Among::One(event_id),
        (None, Some(account_id)) => Among::Account(account_id),
        (None, None) => Among::All,
    };
    let limit = if selection.searches_payloads() { SEARCHED } else { SELECTED };
    let mut tx = ops.db.begin_lookup().await?;
    let events = search::page(&mut tx, among, after, before, limit as i64).await?;
    tx.commit().await?;

    let mut page = Page { selected: Vec::new(), searched: 0, last: Place::default() };
    for event in events {
        page.searched += 1;
        page.last = event.place;
        if selection.takes(event.place.id, event.account_id, &String::from_utf8_lossy(&event.payload)) {
            page.selected.push(event);
        }
        if page.selected.len() == SELECTED {
            break;
        }
    }
    Ok((page.searched > 0).then_some(page))
}

/// Erases the page's selected events. The payloads go last, so that a repeat after a crash selects the same events.
pub async fn erase(ops: &Ops, erasure_id: Uuid, selection: &Selection, page: &Page) -> Result<()> {
    if page.selected.is_empty() {
        return Ok(());
    }
    let event_ids = page.event_ids();
    mark(ops, erasure_id, selection, page).await?;
    // What began before the mark may be about to queue one of the deliveries, or to log an attempt of one.
    lifecycle::wait_for_replays(&ops.db.pool).await?;
    within(LOCK_TIMEOUT, wait_for_late_results(ops)).await?;

    let mut tx = ops.db.begin_lookup().await?;
    let delivery_ids = scrub::deliveries_of(&mut tx, &event_ids).await?;
    tx.commit().await?;
    for some in delivery_ids.chunks(DELIVERIES) {
        fail_pending(ops, some, Reason::Erased, None).await?;
        let mut tx = ops.db.begin_change().await?;
        let quoting_webhooks = scrub::attempts(&mut tx, some).await?;
        tx.commit().await?;
        traces::scrub_last_errors(ops, erasure_id, &quoting_webhooks).await?;
    }

    let mut payment_ids = PaymentIdSet::default();
    let mut tx = ops.db.begin_lookup().await?;
    for event in events::by_ids(&mut tx, &event_ids, None).await? {
        payment_ids.add(event.account_id, &event.payment_ids, &event.payload);
    }
    tx.commit().await?;
    traces::scrub_filters(ops, |account_id, value| payment_ids.has(account_id, value)).await?;

    let mut tx = ops.db.begin_change().await?;
    scrub::events(&mut tx, &event_ids).await?;
    Ok(tx.commit().await?)
}

/// The job's counts rise in the same transaction, so each event counts once.
async fn mark(ops: &Ops, erasure_id: Uuid, selection: &Selection, page: &Page) -> Result<()> {
    let mut tx = ops.db.begin_change().await?;
    let marked = scrub::mark(&mut tx, &page.event_ids()).await?;
    if !selection.is_of_notices() {
        let mut counts = Counts::default();
        for event in page.selected.iter().filter(|event| marked.contains(&event.place.id)) {
            counts.erased += 1;
            counts.keys_with_text += i64::from(selection.is_in_key(event.idempotency_key.as_deref()));
        }
        jobs::add_counts(&mut *tx, erasure_id, counts).await?;
    }
    Ok(tx.commit().await?)
}

async fn wait_for_late_results(ops: &Ops) -> sqlx::Result<()> {
    while !late_results::writers_have_ended(&ops.db.pool).await? {
        tokio::time::sleep(TRY_LOCK_EVERY).await;
    }
    Ok(())
}
