//! Limiting how often a thing happens: requests, which the generic cell rate algorithm spaces evenly, and the log
//! lines of a fault that repeats.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::lock;

/// A sender that is late may make up for this many seconds. It bounds a burst to a quarter of a second's requests and one.
const CATCH_UP: f64 = 0.25;

/// A rate, and where a sender stands against it at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Spacing {
    per_second: f64,
    /// The next request is due in this many seconds. It is negative if the sender is late.
    until_next: f64,
}

impl Spacing {
    pub fn new(per_second: f64, until_next: f64) -> Self {
        Self { per_second, until_next: until_next.max(-CATCH_UP) }
    }

    /// Says how many requests may start now.
    pub fn allowed(self) -> usize {
        if self.until_next > 0.0 { 0 } else { 1 + (-self.until_next * self.per_second) as usize }
    }

    pub fn after(self, requests: usize) -> Self {
        Self { until_next: self.until_next + requests as f64 / self.per_second, ..self }
    }

    pub fn until_next(self) -> f64 {
        self.until_next
    }

    /// Says how long it is until a request may start.
    pub fn wait(self) -> Duration {
        Duration::from_secs_f64(self.until_next.max(0.0))
    }
}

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_n_seconds_see_at_most_n_plus_one_times_the_rate(
            rate in prop_oneof![1..10usize, 1..=10_000usize],
            pauses in prop::collection::vec(prop_oneof![0.0..0.3, 0.0..3.0f64], 100),
        ) {
            let (mut now, mut next_at, mut sent) = (0.0, f64::MIN, vec![]);
            for pause in pauses {
                now += pause;
                let spacing = Spacing::new(rate as f64, next_at - now);
                sent.push((now, spacing.allowed()));
                next_at = now + spacing.after(spacing.allowed()).until_next();
            }
            prop_assert!(sent.iter().map(|(_, count)| count).sum::<usize>() > rate);
            for (index, (from, _)) in sent.iter().enumerate() {
                for seconds in 1..4 {
                    let within = sent[index..].iter().take_while(|(at, _)| at - from <= seconds as f64);
                    prop_assert!(within.map(|(_, count)| count).sum::<usize>() <= (seconds + 1) * rate);
                }
            }
        }
    }
}
