//! The database's time, readable without asking it.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

use uuid::Uuid;

use super::{Time, id};

/// Nodes' clocks differ, so every time that is stored or signed is the database's: this node's
/// monotonic clock plus an offset that each [`Clock::observe`] keeps honest.
pub struct Clock {
    origin: Instant,
    offset_micros: AtomicI64,
    last_id_micros: AtomicI64,
}

impl Clock {
    /// Returns a clock that reads 1970 until its first observation.
    pub fn unset() -> Self {
        Self { origin: Instant::now(), offset_micros: AtomicI64::new(0), last_id_micros: AtomicI64::new(0) }
    }

    /// Takes in a time that the database read somewhere between `asked` and now. The offset moves
    /// only as far as this proves it wrong, so one slow round trip cannot spoil it.
    pub fn observe(&self, asked: Instant, database_time: Time) {
        let lowest = database_time.timestamp_micros() - self.micros_at(Instant::now());
        let highest = database_time.timestamp_micros() - self.micros_at(asked);
        self.offset_micros.store(self.offset_micros.load(Relaxed).clamp(lowest, highest), Relaxed);
    }

    pub fn now(&self) -> Time {
        Time::from_timestamp_micros(self.now_micros()).unwrap_or_default()
    }

    /// Returns an id that holds the present time. This node's ids rise, unless the database's clock is set back.
    pub fn new_id(&self) -> Uuid {
        let now = self.now_micros();
        let after = |last: i64| if (0..1_000_000).contains(&(last - now)) { last + 1 } else { now };
        let last = self.last_id_micros.update(Relaxed, Relaxed, after);
        id::at_micros(after(last), rand::random())
    }

    fn now_micros(&self) -> i64 {
        self.micros_at(Instant::now()) + self.offset_micros.load(Relaxed)
    }

    fn micros_at(&self, instant: Instant) -> i64 {
        instant.duration_since(self.origin).as_micros() as i64
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    #[test]
    fn follows_the_database_in_both_directions() {
        let clock = Clock::unset();
        for database_time in ["2031-05-01T12:00:00Z", "2031-05-01T11:50:00Z"] {
            let database_time: Time = database_time.parse().unwrap();
            clock.observe(Instant::now(), database_time);
            let ahead = id::time_of(clock.new_id()) - database_time;
            assert!(ahead >= TimeDelta::zero() && ahead < TimeDelta::minutes(1), "{ahead}");
        }
    }

    #[test]
    fn ids_rise() {
        let clock = Clock::unset();
        let ids: Vec<_> = (0..5_000).map(|_| clock.new_id()).collect();
        assert!(ids.is_sorted_by(|a, b| a < b));
    }
}
