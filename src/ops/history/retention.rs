//! Removing each event, with its deliveries and attempts, once all of it is older than the retention period.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::duration::Period;
use crate::model::{Time, limits};
use crate::ops::cluster::{self, Settings};
use crate::ops::{Change, Ops, Result};
use crate::store;
use crate::store::cluster::Cluster;

const STEP: i64 = 500;
/// Moving an event to the archive loses nothing, so that needs no setting.
pub(super) const BEFORE_ARCHIVING: Period = Period(Duration::from_hours(90 * 24));

#[derive(Debug, Serialize, ToSchema)]
pub struct Retention {
    /// How long the database keeps a finished event, as in `90d`, or `off` if it keeps all.
    #[schema(value_type = String)]
    pub period: Period,
    /// Older events move to the archive. Otherwise they are removed for good.
    pub archives: bool,
}

impl From<&Cluster> for Retention {
    fn from(cluster: &Cluster) -> Self {
        let unset = if cluster.has_archive { BEFORE_ARCHIVING } else { Period::OFF };
        Self { period: cluster.settings.retention.unwrap_or(unset), archives: cluster.has_archive }
    }
}

impl Retention {
    /// Returns what holds for a node, whose archive the database may not have recorded yet.
    pub(super) fn of_node(ops: &Ops, cluster: &Cluster) -> Self {
        Self::from(&Cluster { has_archive: cluster.has_archive || ops.archive.is_some(), ..*cluster })
    }
}

pub async fn log_at_start(ops: &Ops) -> Result<()> {
    tracing::info!("retention is {}", Retention::of_node(ops, &store::cluster::get(&ops.db.pool).await?));
    Ok(())
}

impl fmt::Display for Retention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { period: Period::OFF, .. } => write!(f, "off, so every event is kept"),
            Self { period, archives: true } => write!(f, "{period}, after which events move to the archive"),
            Self { period, archives: false } => write!(f, "{period}, after which events are removed"),
        }
    }
}

pub async fn show(ops: &Ops) -> Result<Retention> {
    Ok(Retention::from(&store::cluster::get(&ops.db.pool).await?))
}

/// Counts the events that are older than `period`. It stops just past [`limits::EXACT_COUNT`].
pub async fn count_older(ops: &Ops, period: Period) -> Result<i64> {
    Ok(store::history::retention::count_older(&ops.db, cutoff(ops, period), limits::EXACT_COUNT + 1).await?)
}

pub async fn set(change: &mut Change, period: Period) -> Result<()> {
    let with_period = |recorded| Settings { retention: Some(period), ..recorded };
    cluster::update(change, "retention.set", with_period).await.map(drop)
}

/// A walk from the oldest event to the youngest that is old enough.
#[derive(Default)]
pub struct Sweep {
    /// This holds the last event looked at, and the cutoff. The cutoff never advances, so a sweep ends and the next one
    /// comes back to the events that were not ready.
    under_way: Option<(Uuid, Time)>,
}

impl Sweep {
    /// Returns how long to rest if the sweep has ended. The next step then begins another.
    pub async fn step(&mut self, ops: &Ops) -> Result<Option<Duration>> {
        let period = removal_period(ops).await?;
        // What is kept overshoots the period by a tenth at most.
        let between_sweeps = (period.length() / 10).clamp(Duration::from_millis(250), Duration::from_secs(60));
        // The archiver removes the events instead. The database may not have recorded the archive yet.
        if ops.archive.is_some() || period == Period::OFF {
            return Ok(Some(between_sweeps));
        }
        let (after, first_cutoff) = self.under_way.unwrap_or((Uuid::nil(), Time::MAX_UTC));
        let cutoff = cutoff(ops, period).min(first_cutoff);
        let reached = store::history::retention::remove_events(&ops.db, after, cutoff, STEP).await?;
        self.under_way = reached.map(|id| (id, cutoff));
        Ok(reached.is_none().then_some(between_sweeps))
    }
}

/// Says whether there may be more.
pub async fn remove_leftovers(ops: &Ops) -> Result<bool> {
    let cutoff = cutoff(ops, removal_period(ops).await?);
    Ok(store::history::retention::remove_leftovers(&ops.db, cutoff, STEP).await?)
}

/// Only a period that somebody has given removes anything for good. A restored copy may be wanted for its old events.
async fn removal_period(ops: &Ops) -> Result<Period> {
    let cluster = store::cluster::get(&ops.db.pool).await?;
    Ok(cluster.settings.retention.filter(|_| !cluster.is_copy).unwrap_or(Period::OFF))
}

pub(super) fn cutoff(ops: &Ops, period: Period) -> Time {
    (ops.db.clock.now() - period.length()).max(Time::UNIX_EPOCH)
}
