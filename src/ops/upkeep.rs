//! The chores of a sending node. Every node does them all; the database keeps two from doing one twice.

use std::time::{Duration, Instant};

use uuid::Uuid;

use super::access::{sign_ins, submissions};
use super::history::archive::Archiver;
use super::history::erasures;
use super::history::retention::{self, Sweep};
use super::incidents::replays;
use super::monitoring::alerts::Alerter;
use super::monitoring::lag;
pub use super::monitoring::notices::Settings;
use super::monitoring::notices::{self, Destination};
use super::{Ops, Result};
use crate::model::LogThrottle;
use crate::store;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
/// The chore rests this long between looks at a replay that waits for its receivers.
const REPLAY_WAIT: Duration = Duration::from_millis(250);
/// A silent link to the database never fails by itself.
const STEP_LIMIT: Duration = Duration::from_secs(30);
/// The archiver's step is a whole file, and waits on the archive's store too.
const ARCHIVE_STEP_LIMIT: Duration = Duration::from_mins(5);
/// The overview counts by itself what came after the last such step.
const BETWEEN_COUNTS: Duration = Duration::from_secs(10);
const AFTER_ERROR: Duration = Duration::from_secs(5);

enum Chore {
    Replays { turn: usize },
    Erasures,
    Retention(Sweep),
    Archive(Archiver),
    Leftovers,
    Counts,
    Alerts(Box<Alerter>),
    Lag { after: Uuid, notice_after: Duration },
    Notices { destination: Option<Box<Destination>>, configured: bool, failing_for: Duration },
}

/// Refuses a bad setting at once. Stopping in the middle of a step loses nothing.
pub fn prepare(
    ops: Ops,
    settings: &Settings,
    alerter: Option<Alerter>,
) -> anyhow::Result<impl Future<Output = ()> + use<>> {
    let destination = settings.destination(&ops.guard)?.map(Box::new);
    let mut chores = vec![
        Chore::Notices { destination, configured: false, failing_for: settings.notice_after },
        Chore::Replays { turn: 0 },
        Chore::Erasures,
        Chore::Retention(Sweep::default()),
        Chore::Archive(Archiver::new(&ops)),
        Chore::Leftovers,
        Chore::Counts,
        Chore::Lag { after: Uuid::nil(), notice_after: settings.notice_after },
    ];
    chores.extend(alerter.map(|alerter| Chore::Alerts(Box::new(alerter))));
    Ok(async move {
        let running = chores.into_iter().map(|chore| chore.repeat(&ops));
        futures_util::future::join_all(running).await;
    })
}

impl Chore {
    async fn repeat(mut self, ops: &Ops) {
        let complaints = LogThrottle::new(MINUTE);
        let (limit, timeout_cause) = match self {
            Self::Archive(_) => (ARCHIVE_STEP_LIMIT, "the database or the archive did not answer in time"),
            _ => (STEP_LIMIT, "the database did not answer in time"),
        };
        loop {
            let cause = match tokio::time::timeout(limit, self.step(ops)).await {
                Ok(Ok(rest)) => {
                    tokio::time::sleep(rest).await;
                    continue;
                }
                Ok(Err(error)) => error.to_string(),
                Err(_) => timeout_cause.to_owned(),
            };
            if complaints.allows(()) {
                tracing::warn!(chore = self.name(), cause, "a background chore failed and will be tried again");
            }
            tokio::time::sleep(AFTER_ERROR).await;
        }
    }

    /// Returns how long to rest. After work that is a multiple of the time it took, so a busy database gets more rest.
    async fn step(&mut self, ops: &Ops) -> Result<Duration> {
        let began = Instant::now();
        Ok(match self {
            Self::Replays { turn } => {
                let mut running = store::history::replays::running(&ops.db.pool, None).await?;
                if running.is_empty() {
                    return Ok(SECOND);
                }
                *turn = (*turn + 1) % running.len();
                running.rotate_left(*turn);
                for id in running {
                    if replays::step(ops, id).await? {
                        return Ok(began.elapsed() * 3);
                    }
                }
                REPLAY_WAIT.max(began.elapsed() * 10)
            }
            Self::Erasures => erasures::step(ops, None).await?.unwrap_or(SECOND),
            Self::Retention(sweep) => {
                if sweep.step(ops).await? {
                    began.elapsed()
                } else {
                    retention::interval(ops.retention)
                }
            }
            Self::Archive(archiver) => archiver.step(ops).await?,
            Self::Leftovers => {
                sign_ins::remove_expired(ops).await?;
                submissions::remove_expired(ops).await?;
                let more_items = replays::discard_stopped(ops).await?;
                let more_leftovers = retention::remove_leftovers(ops).await?;
                if more_leftovers || more_items { began.elapsed() * 10 } else { MINUTE }
            }
            Self::Counts => {
                let more = store::monitoring::minute_counts::advance(&ops.db).await?;
                if more { began.elapsed() * 3 } else { BETWEEN_COUNTS }
            }
            Self::Alerts(alerter) => alerter.step(ops).await?,
            Self::Lag { after, notice_after } => {
                *after = lag::pass(ops, *after, *notice_after).await?;
                SECOND
            }
            Self::Notices { destination, configured, failing_for } => {
                if !*configured {
                    notices::configure(ops, destination.as_deref()).await?;
                    *configured = true;
                }
                if destination.is_none() {
                    return Ok(Duration::MAX);
                }
                notices::pass(ops, *failing_for).await?;
                notices::check_interval(*failing_for)
            }
        })
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Replays { .. } => "bulk replay",
            Self::Erasures => "erasure",
            Self::Retention(_) | Self::Leftovers => "retention",
            Self::Archive(_) => "archive",
            Self::Counts => "the overview's counts",
            Self::Alerts(_) => "mail",
            Self::Lag { .. } => "webhooks behind",
            Self::Notices { .. } => "notices",
        }
    }
}
