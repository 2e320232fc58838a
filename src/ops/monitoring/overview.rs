//! Whether all is well, at a cost that does not grow with what is stored.

use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::health::{BACKLOG_COUNTED, HealthFilter, WebhookHealth};
use crate::model::{Filter, JobKind, Reason, Time, word_enum};
use crate::ops::brake::{self, Brake};
use crate::ops::history::archive::{self, ArchiveStatus};
use crate::ops::history::retention::{self, Retention};
use crate::ops::{Ops, Result, jobs, upkeep};
use crate::store::cluster;
use crate::store::history::feed;
use crate::store::history::matches::{Exclusions, Matches, Order};
pub use crate::store::monitoring::counts::Activity;
pub use crate::store::monitoring::counts::Backlog;
use crate::store::monitoring::counts::{self};
use crate::store::monitoring::health::{self, HeldByPause};
use crate::store::monitoring::lag;

const WEBHOOKS_SHOWN: i64 = 10;

word_enum! {
    /// How far back the overview looks.
    Window {
        Hour,
        Day,
        Week,
    }
}

impl Window {
    /// The seconds in one span of the series, and the number of spans.
    fn spans(self) -> (u32, u32) {
        match self {
            Self::Hour => (60, 60),
            Self::Day => (30 * 60, 48),
            Self::Week => (3 * 60 * 60, 56),
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Overview {
    pub brake: Brake,
    pub backlog: Backlog,
    pub window: Window,
    /// The whole window, from the start of its first minute. Its `start` is the `since` that lists the same rows.
    pub total: Activity,
    pub span_seconds: u32,
    /// The window in equal spans, oldest first. The first and the last are only partly inside it.
    pub series: Vec<Activity>,
    /// At most ten, paused ones included.
    pub failing: Vec<WebhookHealth>,
    /// How many failing webhooks are paused, as one is after a 410. `backlog.failing_webhooks` leaves them out.
    pub failing_and_paused: i64,
    /// What inactive accounts and paused webhooks hold, for the ten that hold most.
    pub held_by_pauses: Vec<HeldByPause>,
    /// How many webhooks are behind.
    pub webhooks_behind: i64,
    /// The ten of them whose deliveries have waited longest, worst first.
    pub behind: Vec<WebhookHealth>,
    /// How many deliveries have failed as `bad_template` and wait for a replay, at any age. Counting stops at 10,000.
    pub bad_templates: i64,
    pub running_replays: i64,
    /// The age of the oldest event that is stored but that the event feed cannot give yet; 0 if there is none.
    pub feed_lag_seconds: f64,
    /// How long no node has been able to send: none runs, or each fails by a fault of ours. 0 if one can.
    pub down_seconds: f64,
    /// Null if the database has no archive.
    pub archive: Option<ArchiveStatus>,
    pub retention: Retention,
    /// The size of the whole database on disk.
    pub database_bytes: i64,
}

impl Overview {
    /// Says whether deliveries wait while no node can send.
    pub fn is_down(&self) -> bool {
        self.down_seconds > 0.0 && self.backlog.pending > 0
    }
}

pub async fn show(ops: &Ops, window: Window) -> Result<Overview> {
    let (span_seconds, spans) = window.spans();
    let since = ops.db.clock.now().timestamp() - i64::from(span_seconds * spans);
    let round_down = |seconds: i64| Time::from_timestamp(since - since % seconds, 0).unwrap_or_default();
    let start = round_down(60);
    let first_span = round_down(span_seconds.into());
    let only_failing = HealthFilter { failing: Some(true), ..HealthFilter::default() };
    let only_behind = HealthFilter { behind: Some(true), ..HealthFilter::default() };

    let mut tx = ops.db.begin_lookup().await?;
    let series = counts::spans(&mut tx, first_span, Duration::from_secs(span_seconds.into()), spans + 1, start).await?;
    let failing = health::list(&mut tx, &only_failing, Uuid::max(), WEBHOOKS_SHOWN, Some(BACKLOG_COUNTED)).await?;
    let behind = health::list(&mut tx, &only_behind, Uuid::max(), WEBHOOKS_SHOWN, Some(BACKLOG_COUNTED)).await?;
    let failing_and_paused = health::count_failing_and_paused(&mut tx).await?;
    let held_by_pauses = health::held_by_pauses(&mut tx, BACKLOG_COUNTED, WEBHOOKS_SHOWN).await?;
    let webhooks_behind = lag::count_behind(&mut tx).await?;
    let bad_templates = count_bad_templates(&mut tx).await?;
    tx.commit().await?;

    let since_beat = crate::store::uptime::seconds_since_beat(&ops.db).await?;
    Ok(Overview {
        brake: brake::show(ops).await?,
        backlog: counts::queue_size(&ops.db).await?,
        window,
        total: total(start, &series),
        span_seconds,
        series,
        failing,
        failing_and_paused,
        held_by_pauses,
        webhooks_behind,
        behind,
        bad_templates,
        running_replays: jobs::count_running(ops, JobKind::Replay).await?,
        feed_lag_seconds: feed::lag_of_all_accounts(&ops.db).await?,
        down_seconds: if since_beat > upkeep::LONGEST_GAP.as_secs_f64() { since_beat } else { 0.0 },
        archive: archive::status(ops).await?,
        retention: retention::show(ops).await?,
        database_bytes: cluster::database_bytes(&ops.db.pool).await?,
    })
}

async fn count_bad_templates(connection: &mut sqlx::PgConnection) -> sqlx::Result<i64> {
    let filter = Filter { reason: Some(Reason::BadTemplate), retracted: Some(false), ..Filter::default() };
    let replayable = Exclusions { deleted_webhooks: true, erased: true, ..Exclusions::default() };
    Matches::new(&filter, None, Uuid::max(), Order::NewestFirst)
        .excluding(replayable)
        .count(connection, BACKLOG_COUNTED)
        .await
}

fn total(start: Time, series: &[Activity]) -> Activity {
    let sum = |count: fn(&Activity) -> i64| series.iter().map(count).sum();
    let first_attempts = sum(|span| span.first_attempts);
    let waited: f64 = series.iter().filter_map(|span| Some(span.first_attempt_ms? * span.first_attempts as f64)).sum();
    Activity {
        start,
        accepted: sum(|span| span.accepted),
        delivered: sum(|span| span.delivered),
        failed: sum(|span| span.failed),
        expired: sum(|span| span.expired),
        attempts_failed: sum(|span| span.attempts_failed),
        first_attempts,
        first_attempt_ms: (first_attempts > 0).then(|| waited / first_attempts as f64),
    }
}
