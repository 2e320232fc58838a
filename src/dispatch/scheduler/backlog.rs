//! What this node knows of an endpoint's held deliveries. They wait in the database, so these are only hints.

use std::time::{Duration, Instant};

/// A backlog of unknown size is claimed in steps that start small, so that one retry does not set many slots aside.
const FIRST_STEP: usize = 2;
const STEP_GROWTH: usize = 4;
const LARGEST_STEP: usize = 512;
/// A bulk replay is claimed in steps this small, so that live deliveries never queue behind much of it.
const BULK_STEP: usize = 16;

/// What came of claiming deliveries for a turn's slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimResult {
    /// Every slot got a delivery, so there may be more.
    Filled { reached_bulk: bool },
    /// There were fewer deliveries than slots.
    Emptied,
    /// There may be more, but a rate limit, the memory budget or a database fault keeps them for now.
    Throttled { sent: usize, wait: Duration },
}

#[derive(Default)]
pub struct Backlog {
    /// This node has stored this many as held. Another node may have claimed them since.
    counted: usize,
    /// The next claim asks for this many beyond those. It is 0 if no others are suspected.
    step: usize,
    /// These two are what `counted` and `step` were when the claim under way began.
    counted_at_claim: usize,
    step_at_claim: usize,
    pub throttled_until: Option<Instant>,
}

impl Backlog {
    pub fn count_one(&mut self) {
        self.counted += 1;
    }

    pub fn suspect_more(&mut self) {
        self.step = self.step.max(FIRST_STEP);
    }

    /// Says how many slots the next claim could use.
    pub fn wanted(&self) -> usize {
        self.counted + self.step
    }

    /// Says how many slots a new delivery must leave for those that were here before it.
    pub fn ahead(&self) -> usize {
        self.counted + self.step.min(1)
    }

    /// Hints that come during the claim are kept apart, since the claim may miss what they tell of.
    pub fn begin_claim(&mut self, slots: usize) {
        self.counted = self.counted.saturating_sub(slots);
        self.counted_at_claim = self.counted;
        self.step_at_claim = self.step;
        self.step = 0;
    }

    pub fn end_claim(&mut self, result: ClaimResult, now: Instant) {
        let next_step = match result {
            ClaimResult::Filled { .. } if self.step_at_claim == 0 => 0,
            ClaimResult::Filled { reached_bulk: true } => BULK_STEP,
            ClaimResult::Filled { reached_bulk: false } => self.step_at_claim * STEP_GROWTH,
            ClaimResult::Emptied => {
                self.counted -= self.counted_at_claim;
                0
            }
            ClaimResult::Throttled { sent, wait } => {
                self.counted -= self.counted_at_claim;
                self.throttled_until = Some(now + wait);
                FIRST_STEP.max(2 * sent)
            }
        };
        self.step = self.step.max(next_step).min(LARGEST_STEP);
    }
}
