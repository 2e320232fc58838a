//! Collects the metrics, and writes them for Prometheus.

use std::time::Duration;

use metrics::gauge;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};

use super::catalogue;
use crate::store::history::{archive, feed};
use crate::store::monitoring::counts::{self, QueueSize};
use crate::store::{Db, describe_error, within};

/// The buckets reach from an eager first attempt to beyond the expiry guard's five minutes.
const BUCKET_SECONDS: [f64; 15] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0, 3600.0];

/// Two of these fit in Prometheus's usual 10 s, so a slow database does not cost the other metrics.
const QUERY_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct Metrics(PrometheusHandle);

impl Metrics {
    /// Installs the recorder. Call it once, before anything is measured, since earlier measurements are lost.
    pub fn install() -> anyhow::Result<Self> {
        let handle = PrometheusBuilder::new().set_buckets(&BUCKET_SECONDS)?.install_recorder()?;
        catalogue::describe();
        catalogue::start_at_zero();
        Ok(Self(handle))
    }

    pub async fn render(&self, db: &Db) -> String {
        measure_pool(db);
        measure_queue(read("the queue", counts::queue_size(db)).await);
        let (lag, overdue) = tokio::join!(
            read("the feed's lag", feed::lag_of_all_accounts(db)),
            read("the archive's lag", archive::overdue_seconds(&db.pool)),
        );
        gauge!("pixhook_archive_overdue_seconds").set(overdue.unwrap_or(f64::NAN));
        gauge!("pixhook_feed_lag_seconds").set(lag.unwrap_or(f64::NAN));
        self.0.render()
    }

    /// Folds the histogram's samples into its buckets. Unscraped, they would pile up.
    pub fn upkeep(&self) {
        self.0.run_upkeep();
    }
}

async fn read<T>(what: &str, query: impl Future<Output = sqlx::Result<T>>) -> Option<T> {
    let result = within(QUERY_TIMEOUT, query).await;
    result.inspect_err(|error| tracing::warn!(error = %describe_error(error), "could not measure {what}")).ok()
}

fn measure_pool(db: &Db) {
    let usage = db.usage();
    gauge!("pixhook_pool_connections", "state" => "idle").set(usage.idle);
    gauge!("pixhook_pool_connections", "state" => "busy").set(usage.open.saturating_sub(usage.idle));
    gauge!("pixhook_pool_max_connections").set(usage.most);
}

/// What could not be read is NaN, since its last value would look like a healthy queue.
fn measure_queue(queue: Option<QueueSize>) {
    let set = |name, read: fn(&QueueSize) -> f64| gauge!(name).set(queue.as_ref().map_or(f64::NAN, read));
    set("pixhook_oldest_due_delivery_age_seconds", |queue| queue.oldest_due_seconds);
    set("pixhook_deliveries_pending", |queue| queue.pending as f64);
    set("pixhook_deliveries_held", |queue| queue.held as f64);
    set("pixhook_webhooks_failing", |queue| queue.failing_webhooks as f64);
    set("pixhook_paused", |queue| u8::from(queue.paused).into());
}
