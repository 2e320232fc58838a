//! Removing each event, with its deliveries and attempts, once all of it is older than the retention period.

use std::time::Duration;

use chrono::TimeDelta;
use uuid::Uuid;

use crate::model::Time;
use crate::ops::{Ops, Result};
use crate::store;

const STEP: i64 = 500;

/// Returns the time between sweeps. What is kept then overshoots the period by a tenth at most.
pub fn interval(retention: Duration) -> Duration {
    (retention / 10).clamp(Duration::from_millis(250), Duration::from_secs(60))
}

/// A walk from the oldest event to the youngest that is old enough.
#[derive(Default)]
pub struct Sweep {
    /// This holds the last event looked at, and the cutoff. The cutoff stays fixed, so a sweep ends and the next one
    /// comes back to the events that were not ready.
    under_way: Option<(Uuid, Time)>,
}

impl Sweep {
    /// Says whether the sweep has further to go. If not, the next step begins another.
    pub async fn step(&mut self, ops: &Ops) -> Result<bool> {
        // The archiver removes the events instead. The database may not have recorded the archive yet.
        if ops.archive.is_some() {
            return Ok(false);
        }
        let (after, cutoff) = self.under_way.unwrap_or_else(|| (Uuid::nil(), cutoff(ops)));
        let reached = store::history::retention::remove_events(&ops.db, after, cutoff, STEP).await?;
        self.under_way = reached.map(|id| (id, cutoff));
        Ok(reached.is_some())
    }
}

/// Says whether there may be more.
pub async fn remove_leftovers(ops: &Ops) -> Result<bool> {
    Ok(store::history::retention::remove_leftovers(&ops.db, cutoff(ops), STEP).await?)
}

pub(super) fn cutoff(ops: &Ops) -> Time {
    let cutoff =
        TimeDelta::from_std(ops.retention).ok().and_then(|period| ops.db.clock.now().checked_sub_signed(period));
    cutoff.unwrap_or_default().max(Time::UNIX_EPOCH)
}
