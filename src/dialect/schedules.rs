//! How long each dialect waits for a response, and between attempts.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::Dialect;
use crate::model::{Attempt, Verdict, duration};

/// What each provider documents, written as a setting would be.
pub mod defaults {
    use crate::dialect::{bacen, fypay, owem, standard};

    pub const OWEM_RETRY_DELAYS: &str = owem::RETRY_DELAYS;
    pub const OWEM_TIMEOUT: &str = owem::TIMEOUT;
    pub const OWEM_EXPIRE_AFTER: &str = owem::EXPIRE_AFTER;
    pub const FYPAY_RETRY_DELAYS: &str = fypay::RETRY_DELAYS;
    pub const FYPAY_TIMEOUT: &str = fypay::TIMEOUT;
    pub const STANDARD_RETRY_DELAYS: &str = standard::RETRY_DELAYS;
    pub const STANDARD_TIMEOUT: &str = standard::TIMEOUT;
    pub const BACEN_RETRY_DELAYS: &str = bacen::RETRY_DELAYS;
    pub const BACEN_TIMEOUT: &str = bacen::TIMEOUT;
}

#[derive(Clone, Debug)]
pub struct Schedule {
    /// These are the waits between attempts, so n delays make n + 1 attempts.
    pub retry_delays: Vec<Duration>,
    /// One attempt may take this long.
    pub timeout: Duration,
    /// A delivery expires if its first attempt has not started by this age, unless it is being held.
    pub expire_after: Option<Duration>,
}

/// The schedules that the settings give, by the name of their dialect. Any other dialect has its own.
#[derive(Clone, Debug, Default)]
pub struct Schedules(pub Vec<(&'static str, Schedule)>);

impl Schedule {
    pub const MOST_DELAYS: usize = 100;
    pub const DELAY: RangeInclusive<Duration> = Duration::ZERO..=Duration::from_hours(30 * 24);
    pub const TIMEOUT: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(1);

    /// Reads a built-in dialect's constants.
    pub(super) fn documented(retry_delays: &str, timeout: &str) -> Self {
        let read = |text: &str| duration::parse(text).expect("a built-in schedule is well formed");
        Self { retry_delays: retry_delays.split(',').map(read).collect(), timeout: read(timeout), expire_after: None }
    }
}

impl Schedules {
    pub fn timeout(&self, dialect: &Dialect) -> Duration {
        self.of(dialect).timeout
    }

    pub fn expire_after(&self, dialect: &Dialect) -> Option<Duration> {
        self.of(dialect).expire_after
    }

    /// Decides what follows an attempt, when `spent` have failed before it.
    /// An attempt that failed by our own fault spends nothing, and must not come here.
    pub fn verdict(&self, dialect: &Dialect, spent: i16, attempt: &Attempt) -> Verdict {
        if attempt.failure.is_none() {
            return Verdict::Delivered;
        }
        let spent = usize::try_from(spent).unwrap_or(0);
        let next_delay = self.of(dialect).retry_delays.get(spent).copied();
        dialect.rules.after_failure(next_delay, attempt)
    }

    pub fn of<'a>(&'a self, dialect: &'a Dialect) -> &'a Schedule {
        let set = self.0.iter().find(|(name, _)| *name == dialect.name());
        set.map_or(&dialect.profile.schedule, |(_, schedule)| schedule)
    }
}
