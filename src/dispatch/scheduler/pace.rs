//! How an endpoint rests after a 429, and how gently it resumes.

use std::time::{Duration, Instant};

use crate::model::Spacing;

const LOWEST_RATE: f64 = 1.0;
/// Each success adds this many requests a second, so a busy endpoint's rate doubles in under three seconds.
const RATE_STEP: f64 = 0.25;
/// An endpoint that has gone this long without a 429 is no longer paced.
const RECOVERY: Duration = Duration::from_secs(60);
/// A rest comes back from the database with a slightly different end, and must not count as another.
const SAME_REST: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Free,
    /// No request starts until the rest ends. After it, they start at `rate` a second.
    Resting {
        until: Instant,
        rate: f64,
    },
    /// Requests are spaced evenly, and each success raises their rate.
    Recovering {
        since: Instant,
        rate: f64,
        next_at: Instant,
    },
}

impl Pace {
    /// Moves on to the state that the time calls for.
    pub fn advance(&mut self, now: Instant) {
        if let Self::Resting { until, rate } = *self
            && until <= now
        {
            *self = Self::Recovering { since: until, rate, next_at: until };
        }
        if let Self::Recovering { since, .. } = *self
            && now >= since + RECOVERY
        {
            *self = Self::Free;
        }
    }

    /// Says how many requests may start now, or else when the next may.
    pub fn allowed(self, now: Instant) -> Result<usize, Instant> {
        match self {
            Self::Free => Ok(usize::MAX),
            Self::Resting { until, .. } => Err(until),
            Self::Recovering { next_at, .. } if next_at > now => Err(next_at),
            Self::Recovering { rate, next_at, .. } => Ok(spacing(rate, next_at, now).allowed()),
        }
    }

    pub fn note_request(&mut self, now: Instant) {
        if let Self::Recovering { rate, next_at, .. } = self {
            let until_next = spacing(*rate, *next_at, now).after(1).until_next();
            let distance = Duration::from_secs_f64(until_next.abs());
            *next_at = if until_next < 0.0 { now - distance } else { now + distance };
        }
    }

    pub fn note_success(&mut self) {
        if let Self::Recovering { rate, .. } = self {
            *rate += RATE_STEP;
        }
    }

    /// Begins or lengthens a rest. The endpoint will resume at half of the `accepted_rate` that it has just had.
    pub fn rest(&mut self, until: Instant, accepted_rate: usize) {
        *self = match *self {
            Self::Resting { until: earlier, rate } => Self::Resting { until: until.max(earlier), rate },
            Self::Recovering { since, .. } if until <= since + SAME_REST => *self,
            _ => Self::Resting { until, rate: (accepted_rate as f64 / 2.0).max(LOWEST_RATE) },
        };
    }
}

fn spacing(rate: f64, next_at: Instant, now: Instant) -> Spacing {
    Spacing::new(rate, -now.duration_since(next_at).as_secs_f64())
}
