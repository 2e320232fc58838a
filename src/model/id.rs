//! The database's time, readable without asking it, and ids that hold it to the microsecond.
//!
//! They are UUIDv7 (RFC 9562, section 6.2, method 3), so a range of time is a range of ids and needs no index.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use uuid::Uuid;

use super::Time;

const LAST_MICROS: i64 = (1 << 48) * 1_000 - 1;

fn at_micros(micros: i64, random: u64) -> Uuid {
    let micros = micros.clamp(0, LAST_MICROS) as u64;
    let fraction = ((micros % 1_000) << 12).div_ceil(1_000);
    Uuid::from_u64_pair((micros / 1_000) << 16 | 0x7000 | fraction, 0b10 << 62 | random >> 2)
}

pub fn time_of(id: Uuid) -> Time {
    let (high, _) = id.as_u64_pair();
    let micros = (high >> 16) * 1_000 + (((high & 0xfff) * 1_000) >> 12);
    Time::from_timestamp_micros(micros as i64).unwrap_or_default()
}

/// No id made at or after `time` is less than this, and every id made before is.
pub fn first_at(time: Time) -> Uuid {
    at_micros(time.timestamp_micros(), 0)
}

/// Makes an id of the microsecond after this one's.
pub fn new_after(id: Uuid) -> Uuid {
    at_micros(time_of(id).timestamp_micros() + 1, rand::random())
}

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
        at_micros(after(last), rand::random())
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
    fn an_id_keeps_every_microsecond_and_sorts_by_it() {
        for micros in 1_798_000_000_000_000..1_798_000_000_002_000 {
            let id = at_micros(micros, u64::MAX);
            assert_eq!(id.get_version_num(), 7);
            assert_eq!(time_of(id).timestamp_micros(), micros);
            assert!(first_at(time_of(id)) <= id && id < at_micros(micros + 1, 0));
        }
    }

    #[test]
    fn follows_the_database_in_both_directions() {
        let clock = Clock::unset();
        for database_time in ["2031-05-01T12:00:00Z", "2031-05-01T11:50:00Z"] {
            let database_time: Time = database_time.parse().unwrap();
            clock.observe(Instant::now(), database_time);
            let ahead = time_of(clock.new_id()) - database_time;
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
