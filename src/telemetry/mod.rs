//! What a node tells its operator: logs and Prometheus metrics.

mod logs;
mod metrics;

pub use self::logs::{LogGuard, LogSettings, count_dropped_lines, start_logging};
pub use self::metrics::Metrics;
