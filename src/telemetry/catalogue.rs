//! Every metric, with its help text. `docs/monitoring.md` lists them for users.

use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use strum::VariantArray;

use crate::model::{ErrorKind, Reason};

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

pub fn describe() {
    for (name, help) in COUNTERS {
        describe_counter!(name, help);
    }
    for (name, help) in GAUGES {
        describe_gauge!(name, help);
    }
    describe_histogram!("pixhook_first_attempt_seconds", "From accepting an event to starting a first attempt.");
}

/// Prometheus sees no increase in a series that is born at 1, so an alert would miss the first failure.
pub fn start_at_zero() {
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
