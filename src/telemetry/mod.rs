//! What a node tells its operator: logs and Prometheus metrics.

mod catalogue;
mod logs;
mod metrics;

pub use self::logs::{LogSettings, start_logging};
pub use self::metrics::Metrics;
