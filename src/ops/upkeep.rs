//! The chores of a sending node. Every node tries them all, and `store::chores` or a lease gives one the turn.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use strum::VariantArray;
use uuid::Uuid;

use super::history::archive::Archiver;
use super::history::retention::{self, Sweep};
use super::jobs::{self, replays};
use super::monitoring::alerts::Alerter;
use super::monitoring::{lag, notices};
use super::{Ops, Result, brake};
use crate::model::{Actor, JobKind, LogThrottle, Time};
use crate::store;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
/// A silent link to the database never fails by itself.
const STEP_LIMIT: Duration = Duration::from_secs(30);
/// A step of the archiver or of an erasure may read and write a whole file, over a slow link.
const ARCHIVE_STEP_LIMIT: Duration = Duration::from_mins(30);
/// The overview adds up by itself the changes since the last such step.
const BETWEEN_COUNTS: Duration = Duration::from_secs(10);
const BETWEEN_WEBHOOK_SWEEPS: Duration = Duration::from_mins(10);
const WEBHOOKS_AT_A_TIME: i64 = 1_000;
const BETWEEN_HEARTBEATS: Duration = Duration::from_secs(2);
/// A running node that has missed its heartbeats for longer has stood still.
pub(super) const LONGEST_GAP: Duration = Duration::from_secs(15);
const AFTER_ERROR: Duration = Duration::from_secs(5);

enum Chore {
    Heartbeat { is_steady: bool, cannot_send: Arc<AtomicBool> },
    Jobs(JobKind),
    DeletedWebhooks { after: (Time, Uuid) },
    Retention(Sweep),
    Archive(Archiver),
    Leftovers,
    Counts,
    Alerts(Box<Alerter>),
    Lag { after: Uuid, notice_after: Duration },
    Notices { failing_for: Duration },
}

/// Never ends. Stopping it in the middle of a step loses nothing.
pub async fn run(ops: Ops, cannot_send: Arc<AtomicBool>, notice_after: Duration, alerter: Option<Alerter>) {
    let mut chores = vec![
        Chore::Heartbeat { is_steady: false, cannot_send },
        Chore::Notices { failing_for: notice_after },
        Chore::DeletedWebhooks { after: Default::default() },
        Chore::Retention(Sweep::default()),
        Chore::Archive(Archiver::new()),
        Chore::Leftovers,
        Chore::Counts,
        Chore::Lag { after: Uuid::nil(), notice_after },
    ];
    chores.extend(JobKind::VARIANTS.iter().map(|kind| Chore::Jobs(*kind)));
    chores.extend(alerter.map(|alerter| Chore::Alerts(Box::new(alerter))));
    futures_util::future::join_all(chores.into_iter().map(|chore| chore.repeat(&ops))).await;
}

impl Chore {
    async fn repeat(mut self, ops: &Ops) {
        let complaints = LogThrottle::new(MINUTE);
        let (limit, timeout_cause) = match self {
            Self::Archive(_) | Self::Jobs(JobKind::Erasure) => {
                (ARCHIVE_STEP_LIMIT, "the database or the archive did not answer in time")
            }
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
            Self::Heartbeat { is_steady, cannot_send } => {
                // Any gap before a node's first beat, or before one that failed, may have been downtime.
                let longest_gap = if std::mem::take(is_steady) { LONGEST_GAP } else { Duration::ZERO };
                // A node that cannot send is as good as down.
                if !cannot_send.load(Relaxed)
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
            Self::Jobs(kind) => jobs::work(ops, *kind).await?,
            Self::DeletedWebhooks { after } => {
                let reached = store::history::retention::remove_webhooks(&ops.db, *after, WEBHOOKS_AT_A_TIME).await?;
                *after = reached.unwrap_or_default();
                if reached.is_some() { began.elapsed() * 3 } else { BETWEEN_WEBHOOK_SWEEPS }
            }
            Self::Retention(sweep) => sweep.step(ops).await?.unwrap_or_else(|| began.elapsed()),
            Self::Archive(archiver) => archiver.step(ops).await?,
            Self::Leftovers => {
                store::access::sign_ins::delete_expired(&ops.db.pool).await?;
                store::access::idempotent_replies::delete_expired_forms(&ops.db.pool).await?;
                let mut change = ops.change(Actor::system()).await?;
                let more_items = replays::discard_stopped(&mut change).await?;
                change.commit().await?;
                let more_leftovers = retention::remove_leftovers(ops).await?;
                if more_leftovers || more_items { began.elapsed() * 10 } else { MINUTE }
            }
            Self::Counts => {
                let more = store::monitoring::counts::advance(&ops.db).await?;
                if more { began.elapsed() * 3 } else { BETWEEN_COUNTS }
            }
            Self::Alerts(alerter) => alerter.step(ops).await?,
            Self::Lag { after, notice_after } => {
                *after = lag::pass(ops, *after, *notice_after).await?;
                SECOND
            }
            Self::Notices { failing_for } => {
                let more = notices::pass(ops, *failing_for).await?;
                if more { began.elapsed() } else { notices::check_interval(*failing_for) }
            }
        })
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Heartbeat { .. } => "heartbeat",
            Self::Jobs(kind) => kind.into(),
            Self::Retention(_) | Self::Leftovers | Self::DeletedWebhooks { .. } => "retention",
            Self::Archive(_) => "archive",
            Self::Counts => "the overview's counts",
            Self::Alerts(_) => "mail",
            Self::Lag { .. } => "webhooks behind",
            Self::Notices { .. } => "notices",
        }
    }
}
