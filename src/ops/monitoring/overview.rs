//! Whether all is well, at a cost that does not grow with what is stored.

use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::health::{HealthFilter, WebhookHealth};
use crate::model::{Time, word_enum};
use crate::ops::incidents::brake::{self, Brake};
use crate::ops::{Ops, Result};
use crate::store;
pub use crate::store::monitoring::activity::Activity;
pub use crate::store::monitoring::queue_size::Backlog;

const FAILING_SHOWN: i64 = 10;
const BACKLOG_COUNTED: i64 = 10_000;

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
    /// The whole window.
    pub total: Activity,
    pub span_seconds: u32,
    /// The window in equal spans, oldest first. The last is still filling.
    pub series: Vec<Activity>,
    /// At most ten.
    pub failing: Vec<WebhookHealth>,
    pub running_replays: usize,
}

pub async fn show(ops: &Ops, window: Window) -> Result<Overview> {
    let (span_seconds, spans) = window.spans();
    let first_span = ops.db.clock.now().timestamp() / i64::from(span_seconds) - i64::from(spans - 1);
    let start = Time::from_timestamp(first_span * i64::from(span_seconds), 0).unwrap_or_default();
    let only_failing = HealthFilter { account_id: None, failing: Some(true) };

    let mut tx = ops.db.begin_lookup().await?;
    let series =
        store::monitoring::activity::spans(&mut tx, start, Duration::from_secs(span_seconds.into()), spans).await?;
    let running_replays = store::history::replays::running(&mut *tx, None).await?.len();
    let failing = store::monitoring::webhook_health::list(
        &mut tx,
        only_failing,
        Uuid::max(),
        FAILING_SHOWN,
        Some(BACKLOG_COUNTED),
    )
    .await?;
    tx.commit().await?;

    let (brake, backlog) = (brake::show(ops).await?, store::monitoring::queue_size::measure(&ops.db).await?);
    Ok(Overview {
        brake,
        backlog,
        window,
        total: total(start, &series),
        span_seconds,
        series,
        failing,
        running_replays,
    })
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
