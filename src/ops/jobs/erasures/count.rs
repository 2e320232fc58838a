//! Counting what an erasure would erase.

use std::time::Duration;

use uuid::Uuid;

use super::record::ErasureCount;
use super::selection::Selection;
use super::{archived, stored};
use crate::ops::history::archive;
use crate::ops::limiter::CountPermit;
use crate::ops::{Error, Ops, Result};
use crate::store::jobs::erasures as search;

/// A count that somebody's request waits for stops after this long.
pub const QUICK_COUNT: Duration = Duration::from_secs(3);

struct Counter<'a, P> {
    ops: &'a Ops,
    selection: &'a Selection,
    before: Uuid,
    found: ErasureCount,
    progress: P,
}

/// Counts until all is counted or `time_limit` has passed, and tells `progress` the running totals.
pub async fn count(
    ops: &Ops,
    selection: &Selection,
    time_limit: Duration,
    _: &CountPermit,
    progress: impl FnMut(&ErasureCount),
) -> Result<ErasureCount> {
    let found = ErasureCount { lower_bound: true, ..ErasureCount::default() };
    let before = crate::store::history::id_above_all(&ops.db.pool, &ops.db.clock).await?;
    let mut counter = Counter { ops, selection, before, found, progress };
    match tokio::time::timeout(time_limit, counter.count_all()).await {
        Ok(Ok(())) => counter.found.lower_bound = false,
        // The job may still be asked for, since another node may reach the archive.
        Ok(Err(Error::Archive(cause))) => counter.found.archive_problem = Some(cause.to_string()),
        Ok(Err(error)) => return Err(error),
        Err(_timed_out) => {}
    }
    Ok(counter.found)
}

impl<P: FnMut(&ErasureCount)> Counter<'_, P> {
    async fn count_all(&mut self) -> Result<()> {
        self.count_in_database().await?;
        self.count_in_archive().await
    }

    async fn count_in_database(&mut self) -> Result<()> {
        let mut after = None;
        while let Some(page) = stored::next_page(self.ops, self.selection, after, self.before).await? {
            let mut tx = self.ops.db.begin_lookup().await?;
            let erased = search::erased_among(&mut tx, &page.event_ids()).await?;
            tx.commit().await?;
            for event in page.selected.iter().filter(|event| !erased.contains(&event.place.id)) {
                self.found.matched += 1;
                self.found.in_database += 1;
                self.found.keys_with_text += i64::from(self.selection.is_in_key(event.idempotency_key.as_deref()));
            }
            self.found.searched += page.searched;
            (self.progress)(&self.found);
            after = Some(page.last);
        }
        Ok(())
    }

    async fn count_in_archive(&mut self) -> Result<()> {
        let Some(archive) = archive::reach(self.ops).await? else { return Ok(()) };
        let mut after = None;
        while let Some(name) = archived::next_file(&archive, self.selection, after.as_deref()).await? {
            let (in_file, searched) = archived::search(&archive, &name, self.selection, self.before).await?;
            self.found.matched += in_file.events;
            self.found.in_archive += in_file.events;
            self.found.searched += searched;
            (self.progress)(&self.found);
            after = Some(name);
        }
        Ok(())
    }
}
