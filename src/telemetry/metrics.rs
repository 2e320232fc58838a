//! Every metric with its help text, and those that a scrape reads. `docs/monitoring.md` lists them for users.

use std::time::Duration;

use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use strum::VariantArray;

use crate::model::{ErrorKind, Reason};
use crate::store::history::{archive, feed};
use crate::store::monitoring::counts::{self, Backlog};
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
        describe();
        start_at_zero();
        Ok(Self(handle))
    }

    pub async fn render(&self, db: &Db, is_database_up: bool) -> String {
        measure_pool(db);
        let (mut queue, mut lag, mut overdue) = (None, None, None);
        if is_database_up {
            queue = read("the queue", counts::queue_size(db)).await;
            (lag, overdue) = tokio::join!(
                read("the feed's lag", feed::lag_of_all_accounts(db)),
                read("the archive's lag", archive::overdue_seconds(&db.pool)),
            );
        }
        measure_queue(queue);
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
fn measure_queue(queue: Option<Backlog>) {
    let set = |name, read: fn(&Backlog) -> f64| gauge!(name).set(queue.as_ref().map_or(f64::NAN, read));
    set("pixhook_oldest_due_delivery_age_seconds", |queue| queue.oldest_due_seconds);
    set("pixhook_deliveries_pending", |queue| queue.pending as f64);
    set("pixhook_deliveries_held", |queue| queue.held as f64);
    set("pixhook_webhooks_failing", |queue| queue.failing_webhooks as f64);
    set("pixhook_paused", |queue| u8::from(queue.paused).into());
}

const COUNTERS: [(&str, &str); 6] = [
    ("pixhook_log_lines_dropped_total", "Log lines that this node has dropped because they were not read in time."),
    ("pixhook_events_accepted_total", "Events that this node has stored."),
    ("pixhook_publishes_refused_total", "Publishes that this node has answered with 503, by cause."),
    ("pixhook_attempts_total", "Attempts that this node has ended, by result."),
    ("pixhook_outcomes_refused_total", "Times that the database has refused to record what came of an attempt."),
    ("pixhook_deliveries_finished_total", "Deliveries that this node has finished, by status and reason."),
];

const GAUGES: [(&str, &str); 13] = [
    ("pixhook_build_info", "Always 1, with this node's version."),
    ("pixhook_requests_in_flight", "Requests to receivers that this node is waiting on."),
    ("pixhook_pool_connections", "This node's pooled database connections, by state."),
    ("pixhook_pool_max_connections", "The size that this node's pool may reach."),
    ("pixhook_client_certificate_expiry_timestamp_seconds", "When this node's client certificate expires."),
    ("pixhook_oldest_due_delivery_age_seconds", "How long the oldest due delivery has waited for any node."),
    ("pixhook_deliveries_pending", "Pending deliveries of all nodes, held ones included."),
    ("pixhook_deliveries_held", "Deliveries that wait for a pause, a rest, a limit or an earlier delivery."),
    ("pixhook_webhooks_failing", "Active webhooks with a failed attempt since their last success."),
    ("pixhook_feed_lag_seconds", "The age of the oldest stored event that the event feed cannot give yet."),
    ("pixhook_archive_failing", "1 if this node's last try to archive failed."),
    ("pixhook_archive_overdue_seconds", "How far the archive has fallen behind, beyond its allowed lag."),
    ("pixhook_paused", "1 while the emergency brake holds all sending."),
];

fn describe() {
    for (name, help) in COUNTERS {
        describe_counter!(name, help);
    }
    for (name, help) in GAUGES {
        describe_gauge!(name, help);
    }
    describe_histogram!("pixhook_first_attempt_seconds", "From accepting an event to starting a first attempt.");
}

/// Prometheus sees no increase in a series that is born at 1, so an alert would miss the first failure.
fn start_at_zero() {
    gauge!("pixhook_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
    gauge!("pixhook_requests_in_flight").set(0);
    gauge!("pixhook_archive_failing").set(0);
    let _registered = histogram!("pixhook_first_attempt_seconds");
    counter!("pixhook_events_accepted_total").absolute(0);
    counter!("pixhook_log_lines_dropped_total").absolute(0);
    counter!("pixhook_outcomes_refused_total").absolute(0);
    for result in ErrorKind::VARIANTS.iter().map(<&str>::from).chain(["success"]) {
        counter!("pixhook_attempts_total", "result" => result).absolute(0);
    }
    let undelivered = Reason::VARIANTS.iter().map(|reason| (reason.status().into(), reason.into()));
    for (status, reason) in undelivered.chain([("delivered", "")]) {
        counter!("pixhook_deliveries_finished_total", "status" => status, "reason" => reason).absolute(0);
    }
}
