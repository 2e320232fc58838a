//! The chore that decides when a file is due.
//!
//! An event is *ready* once retention may remove it. A file is begun only when an event has been ready for a while,
//! and then takes all that are ready. So a busy provider's files are full, and a quiet provider has few.

use std::time::Duration;

use metrics::gauge;
use serde_json::json;
use uuid::Uuid;

use super::{open_file, open_recorded};
use crate::archive::{self, Location};
use crate::model::duration::Period;
use crate::model::{Actor, Time, id};
use crate::ops::history::retention::{self, BEFORE_ARCHIVING, Retention};
use crate::ops::{Error, Ops, Result};
use crate::store::cluster;
use crate::store::history::archive::{self as record, ArchiveRow, OpenFile};
use crate::store::history::audit::Entry;

const STEP: i64 = 1_000;

/// The times that follow from the retention period.
struct Pace {
    /// A ready event is in the archive within this time.
    allowed_lag: Duration,
    /// A ready event waits this long for others to share its file.
    gathering: Duration,
    between_sweeps: Duration,
}

impl Pace {
    fn of(retention: Duration) -> Self {
        let allowed_lag = (retention / 10).clamp(Duration::from_secs(10), Duration::from_hours(24 * 365));
        Self {
            allowed_lag,
            gathering: (allowed_lag / 2).min(Duration::from_hours(24)),
            between_sweeps: (allowed_lag / 10).min(Duration::from_secs(60)),
        }
    }
}

/// A walk from the oldest event to the youngest that has waited long enough.
struct Sweep {
    begun_at: Time,
    cutoff: Time,
    after: Uuid,
}

pub struct Archiver {
    /// This names the node in a file's lease.
    worker: Uuid,
    /// This is the cluster's retention period, as the last step found it.
    period: Period,
    sweep: Option<Sweep>,
    has_reached_archive: bool,
}

impl Archiver {
    pub fn new() -> Self {
        Self { worker: Uuid::new_v4(), period: Period::OFF, sweep: None, has_reached_archive: false }
    }

    fn pace(&self) -> Pace {
        Pace::of(self.period.length())
    }

    /// Archives one file at most, and returns how long to rest.
    pub async fn step(&mut self, ops: &Ops) -> Result<Duration> {
        let cluster = cluster::get(&ops.db.pool).await?;
        self.period = Retention::of_node(ops, &cluster).period;
        // The archive is that of the database which this one was copied from.
        if cluster.is_copy {
            return Ok(self.pace().between_sweeps);
        }
        let recorded = record::get(&ops.db.pool).await?;
        let result = match self.work(ops, recorded).await {
            // Another node has done the same work first.
            Err(Error::Archive(archive::Error::Conflict)) => Ok(false),
            result => result,
        };
        gauge!("pixhook_archive_failing").set(u8::from(result.is_err()));
        if let Err(error) = &result {
            // The caller logs the error, so it does no harm if this fails.
            let _ = record::report_problem(&ops.db.pool, &error.to_string()).await;
        }
        Ok(if result? { Duration::ZERO } else { self.pace().between_sweeps })
    }

    /// Says whether there is more to do at once.
    async fn work(&mut self, ops: &Ops, recorded: Option<ArchiveRow>) -> Result<bool> {
        let archive_id = recorded.as_ref().and_then(|recorded| recorded.id);
        if let (Some(location), None) = (&ops.archive, archive_id) {
            turn_on(ops, location, self.period).await?;
            return Ok(true);
        }
        let Some(recorded) = recorded else { return Ok(false) };
        let archive = open_recorded(ops, &recorded).await?;
        if let (false, Some(id), Some(location)) = (self.has_reached_archive, archive_id, &ops.archive) {
            record::identify(&ops.db.pool, id, &location.to_string()).await?;
            if let Err(cause) = archive.close_to_others().await {
                tracing::warn!(%cause, "other users may be able to read the archive; run `chmod -R o=` on its folder");
            }
            self.has_reached_archive = true;
        }

        match &recorded.open_file {
            Some(name) => open_file::finish(ops, &archive, name, self.worker).await,
            None => self.begin_file(ops, archive_id).await,
        }
    }

    /// Goes on with the sweep, and begins a file at the next event that has waited long enough.
    /// Says whether there was one.
    async fn begin_file(&mut self, ops: &Ops, archive_id: Option<Uuid>) -> Result<bool> {
        let pace = self.pace();
        // A sweep that fails starts again, since it may have passed an event for which no file was begun.
        let cutoff = retention::cutoff(ops, self.period);
        let waited_since = cutoff - pace.gathering;
        // So does one that began under a shorter period.
        let under_way = self.sweep.take().filter(|sweep| sweep.cutoff <= waited_since);
        let mut sweep =
            under_way.unwrap_or(Sweep { begun_at: ops.db.clock.now(), cutoff: waited_since, after: Uuid::nil() });
        let Some(first) = sweep.next_ready(ops).await? else {
            let due_by = sweep.begun_at + (pace.allowed_lag - pace.gathering);
            record::extend_due_by(&ops.db.pool, due_by, ops.db.clock.now() + pace.allowed_lag).await?;
            return Ok(false);
        };

        let day = archive::day_of(first);
        let file = OpenFile {
            name: archive::file_name(day, ops.db.clock.new_id()),
            day,
            cutoff,
            after_id: Uuid::from_u128(first.as_u128() - 1),
            kept: vec![],
        };
        if record::begin_file(&ops.db.pool, &file, archive_id, self.worker).await? {
            self.sweep = Some(sweep);
        }
        Ok(true)
    }
}

impl Sweep {
    async fn next_ready(&mut self, ops: &Ops) -> Result<Option<Uuid>> {
        let before = id::first_at(self.cutoff);
        loop {
            let mut tx = ops.db.begin_lookup().await?;
            let events = record::old_events(&mut tx, self.after, before, self.cutoff, STEP).await?;
            tx.commit().await?;

            for event in &events {
                self.after = event.id;
                if event.is_ready {
                    return Ok(Some(event.id));
                }
            }
            if events.len() < STEP as usize {
                return Ok(None);
            }
        }
    }
}

/// Notes that the database is to have this node's archive, unless it has one. From then on no node only removes.
pub async fn record_wish(ops: &Ops, period: Option<Period>) -> Result<()> {
    let Some(location) = &ops.archive else { return Ok(()) };
    let url = location.to_string();
    let due_by = ops.db.clock.now() + Pace::of(period.unwrap_or(BEFORE_ARCHIVING).length()).allowed_lag;
    let mut change = ops.change(Actor::system()).await?;
    if record::insert(&mut *change.tx, &url, due_by).await? {
        change
            .audit(Entry { action: "archive.on", account_id: None, subject: None, details: json!({"url": url}) })
            .await?;
    }
    change.commit().await
}

/// Makes `location` the database's archive. The wish comes first, so that nothing is removed while the store fails.
async fn turn_on(ops: &Ops, location: &Location, period: Period) -> Result<()> {
    record_wish(ops, Some(period)).await?;
    let id = location.open().await?.initialize(cluster::id(&ops.db.pool).await?).await?;
    Ok(record::identify(&ops.db.pool, id, &location.to_string()).await?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_and_resting_leave_time_to_write_within_the_allowed_lag() {
        for seconds in [0, 1, 100, 101, 3_600, 90 * 86_400, u64::MAX] {
            let pace = Pace::of(Duration::from_secs(seconds));
            assert!(pace.allowed_lag.as_secs() <= (seconds / 10).max(10));
            assert!(pace.gathering + pace.between_sweeps + Duration::from_secs(4) <= pace.allowed_lag);
        }
    }
}
