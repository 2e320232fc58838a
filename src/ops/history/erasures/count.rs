//! Counting what an erasure would erase.

use std::time::{Duration, Instant};

use super::record::ErasureCount;
use super::selection::Selection;
use super::stored;
use crate::ops::limiter::CountPermit;
use crate::ops::{Ops, Result, upgrade};
use crate::store::history::erasures::search;
use crate::store::history::feed::Place;

/// A count that somebody's request waits for stops after this long.
pub const QUICK_COUNT: Duration = Duration::from_secs(3);

/// Counts until all is counted or `time_limit` has passed, and tells `progress` the running totals.
pub async fn count(
    ops: &Ops,
    selection: &Selection,
    time_limit: Duration,
    _: &CountPermit,
    mut progress: impl FnMut(&ErasureCount),
) -> Result<ErasureCount> {
    // Nobody should wait for a long count, only to be refused after it.
    upgrade::refuse_unfinished(&ops.db.pool, "erasure").await?;
    let began = Instant::now();
    let before = ops.db.clock.new_id();
    let mut found = ErasureCount { lower_bound: true, ..ErasureCount::default() };

    let mut after = Place::default();
    while let Some(page) = stored::next_page(ops, selection, after, before).await? {
        let mut tx = ops.db.begin_lookup().await?;
        let erased = search::erased_among(&mut tx, &page.event_ids()).await?;
        tx.commit().await?;
        for event in page.selected.iter().filter(|event| !erased.contains(&event.place.id)) {
            found.matched += 1;
            found.in_database += 1;
            found.keys_with_text += i64::from(selection.is_in_key(event.idempotency_key.as_deref()));
        }
        found.searched += page.searched;
        progress(&found);
        if began.elapsed() > time_limit {
            return Ok(found);
        }
        after = page.last;
    }
    found.lower_bound = false;
    Ok(found)
}
