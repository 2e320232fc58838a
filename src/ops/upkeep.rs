//! The chores of a sending node. Every node does them all; the database keeps two from doing one twice.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use uuid::Uuid;

use super::access::{sign_ins, submissions};
use super::history::archive::Archiver;
use super::history::erasures;
use super::history::retention::{self, Sweep};
use super::incidents::{brake, replays};
use super::monitoring::alerts::Alerter;
use super::monitoring::lag;
use super::monitoring::notices;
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
const BETWEEN_HEARTBEATS: Duration = Duration::from_secs(2);
/// A running node that has missed its heartbeats for longer has stood still.
pub(super) const LONGEST_GAP: Duration = Duration::from_secs(15);
const AFTER_ERROR: Duration = Duration::from_secs(5);

enum Chore {
    Heartbeat { is_steady: bool },
    Replays { turn: usize },
    Erasures,
    Retention(Sweep),
    Archive(Archiver),
    Leftovers,
    Counts,
    Alerts(Box<Alerter>),
    Lag { after: Uuid, notice_after: Duration },
    Notices { failing_for: Duration },
}

/// Never ends. Stopping it in the middle of a step loses nothing.
pub async fn run(ops: Ops, notice_after: Duration, alerter: Option<Alerter>) {
    let mut chores = vec![
        Chore::Heartbeat { is_steady: false },
        Chore::Notices { failing_for: notice_after },
        Chore::Replays { turn: 0 },
        Chore::Erasures,
        Chore::Retention(Sweep::default()),
        Chore::Archive(Archiver::new()),
        Chore::Leftovers,
        Chore::Counts,
        Chore::Lag { after: Uuid::nil(), notice_after },
    ];
    chores.extend(alerter.map(|alerter| Chore::Alerts(Box::new(alerter))));
    futures_util::future::join_all(chores.into_iter().map(|chore| chore.repeat(&ops))).await;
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
            Self::Heartbeat { is_steady } => {
                // Any gap before a node's first beat, or before one that failed, may have been downtime.
                let longest_gap = if std::mem::take(is_steady) { LONGEST_GAP } else { Duration::ZERO };
                // A node that cannot send is as good as down.
                if !ops.cannot_send.load(Relaxed)
                    && let Some(step) = store::uptime::beat(&ops.db, longest_gap).await?
                {
                    tracing::warn!(?step, "the database's clock was set back, so every wait was shortened by as much");
                }
                if brake::pause_if_copied(ops).await? {
                    tracing::warn!("sending is paused: {}", brake::WHY_A_COPY_WAITS);
                }
                *is_steady = true;
                BETWEEN_HEARTBEATS
            }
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
            Self::Retention(sweep) => sweep.step(ops).await?.unwrap_or_else(|| began.elapsed()),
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
            Self::Notices { failing_for } => {
                notices::pass(ops, *failing_for).await?;
                notices::check_interval(*failing_for)
            }
        })
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Heartbeat { .. } => "heartbeat",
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
