//! Keeping a fault that repeats from flooding the log.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::lock;

/// Allows one log line for each key in each period.
pub struct LogThrottle<K> {
    period: Duration,
    logged_at: Mutex<BTreeMap<K, Instant>>,
}

impl<K: Ord> LogThrottle<K> {
    pub const fn new(period: Duration) -> Self {
        Self { period, logged_at: Mutex::new(BTreeMap::new()) }
    }

    pub fn allows(&self, key: K) -> bool {
        let mut logged_at = lock(&self.logged_at);
        if logged_at.get(&key).is_some_and(|at| at.elapsed() < self.period) {
            return false;
        }
        logged_at.insert(key, Instant::now());
        true
    }

    /// Frees the memory of the keys whose period has ended.
    pub fn forget_old(&self) {
        let mut logged_at = lock(&self.logged_at);
        logged_at.retain(|_, at| at.elapsed() < self.period);
    }
}
