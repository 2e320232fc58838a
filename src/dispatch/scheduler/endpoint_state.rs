//! What this node has learnt of one endpoint: how many requests it takes at once, whether it is prompt, and
//! its backlog. Held deliveries wait in the database, so what is known of them is only a hint.

use std::time::{Duration, Instant};

use uuid::Uuid;

use super::pace::Pace;
use super::slots::{SlotKind, Standing};
use crate::model::{AccountId, Lane, OWN_LANE};

pub const FIRST_CAP: usize = 8;
pub const HIGHEST_CAP: usize = 512;
/// A request that ends within this time is prompt, whatever its result.
const PROMPT: Duration = Duration::from_secs(1);
/// An endpoint counts as prompt for this long after such a request.
const PROMPT_FOR: Duration = Duration::from_secs(10);
/// An endpoint that has been idle this long is forgotten, and starts from its first cap again.
const REMEMBERED_FOR: Duration = Duration::from_secs(60);

/// The little that the scheduler needs to know of a webhook. Each of its lanes is an endpoint of its own.
#[derive(Clone, Copy, Debug)]
pub struct WebhookLimits {
    /// This is the webhook's id, with the lane mixed into its random end.
    pub id: Uuid,
    pub lane: Lane,
    pub account_id: AccountId,
    pub max_concurrency: Option<usize>,
}

impl WebhookLimits {
    pub fn new(webhook_id: Uuid, lane: Lane, account_id: AccountId, max_concurrency: Option<usize>) -> Self {
        Self { id: mix(webhook_id, lane), lane, account_id, max_concurrency }
    }

    pub fn webhook_id(self) -> Uuid {
        mix(self.id, self.lane)
    }
}

/// Doing this twice gives the id back. The shift keeps clear of imported ids that are counted up from 1.
fn mix(id: Uuid, lane: Lane) -> Uuid {
    Uuid::from_u128(id.as_u128() ^ u128::from(lane.unsigned_abs()) << 40)
}

/// What a request showed of its endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feedback {
    /// It answered with a 2xx.
    Accepted,
    /// It answered with an error that says nothing of its load.
    Rejected,
    /// It timed out, or answered 502, 503 or 504.
    Overloaded,
    /// It answered 429.
    TooManyRequests { rest: Duration },
    /// No answer came, and not for lack of time.
    Unreachable,
}

/// Where an endpoint waits for its next turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnState {
    /// It has no backlog, or waits for one of its own requests to end.
    Idle,
    /// It is in one of the policy's queues, or has a timer there.
    Queued,
    Claiming,
}

pub struct EndpointState {
    pub webhook: WebhookLimits,
    pub turn: TurnState,
    pub backlog: Backlog,
    pub in_flight: usize,
    /// One of its requests in flight has a slot of the kinds that are for first requests.
    pub holds_first: bool,
    cap: usize,
    pace: Pace,
    last_request: Option<LastRequest>,
    prompt_requests: PerSecond,
    successes: PerSecond,
}

#[derive(Clone, Copy)]
struct LastRequest {
    ended_at: Instant,
    was_prompt: bool,
}

impl EndpointState {
    pub fn new(webhook: WebhookLimits, now: Instant) -> Self {
        Self {
            webhook,
            turn: TurnState::Idle,
            backlog: Backlog::default(),
            in_flight: 0,
            holds_first: false,
            cap: FIRST_CAP,
            pace: Pace::Free,
            last_request: None,
            prompt_requests: PerSecond::new(now),
            successes: PerSecond::new(now),
        }
    }

    pub fn standing(&self, now: Instant) -> Standing {
        match self.last_request {
            Some(last) if !last.was_prompt => Standing::Slow,
            Some(last) if now < last.ended_at + PROMPT_FOR => Standing::Prompt,
            _ => Standing::Untried,
        }
    }

    /// Says whether it is a callback's host with nothing in flight.
    pub fn is_idle_callback(&self) -> bool {
        self.webhook.lane != OWN_LANE && self.in_flight == 0
    }

    pub fn last_request_ended(&self) -> Option<Instant> {
        self.last_request.map(|last| last.ended_at)
    }

    /// An endpoint that ends n requests a second promptly needs at most n at once. One that has just
    /// begun to hang ends none, so it loses this within two seconds, whatever it did before.
    pub fn proven_concurrency(&mut self, now: Instant) -> usize {
        self.prompt_requests.recent(now)
    }

    /// Says how many more requests it may start now, or else when its pace lets it start one.
    pub fn room(&mut self, now: Instant) -> Result<usize, Instant> {
        self.pace.advance(now);
        let cap = self.cap.min(self.webhook.max_concurrency.unwrap_or(HIGHEST_CAP));
        let below_cap = cap.saturating_sub(self.in_flight);
        let by_pace = self.pace.allowed(now)?;
        Ok(below_cap.min(by_pace))
    }

    pub fn start_request(&mut self, kind: SlotKind, now: Instant) {
        self.in_flight += 1;
        self.holds_first |= kind.is_first();
        self.pace.note_request(now);
    }

    pub fn end_request(&mut self, kind: SlotKind) {
        self.in_flight -= 1;
        self.holds_first &= !kind.is_first();
    }

    /// The cap grows by one with each success while it is needed, and halves at each sign of overload.
    pub fn learn(&mut self, feedback: Feedback, took: Duration, now: Instant) {
        let was_prompt = took <= PROMPT;
        self.last_request = Some(LastRequest { ended_at: now, was_prompt });
        if was_prompt {
            self.prompt_requests.add(now);
        }
        let halved = (self.cap / 2).max(1);
        match feedback {
            Feedback::Accepted => {
                self.successes.add(now);
                self.pace.note_success();
                let is_needed = self.backlog.wanted() > 0 || self.in_flight * 2 >= self.cap;
                if is_needed && self.cap < HIGHEST_CAP {
                    self.cap += 1;
                }
            }
            Feedback::Rejected => {}
            Feedback::Overloaded => self.cap = halved,
            Feedback::TooManyRequests { rest } => {
                self.cap = halved;
                self.rest(now + rest, now);
            }
            // A refused connection costs the receiver nothing, and its retries should stay on time.
            Feedback::Unreachable => self.cap = halved.max(self.cap.min(FIRST_CAP)),
        }
    }

    pub fn rest(&mut self, until: Instant, now: Instant) {
        self.pace.advance(now);
        self.pace.rest(until, self.successes.recent(now));
    }

    pub fn may_be_forgotten(&mut self, now: Instant) -> bool {
        self.pace.advance(now);
        let is_busy = self.in_flight > 0 || self.turn != TurnState::Idle || self.pace != Pace::Free;
        !is_busy && self.last_request.is_none_or(|last| now >= last.ended_at + REMEMBERED_FOR)
    }
}

/// A count over this second and the one before.
struct PerSecond {
    began: Instant,
    current: usize,
    previous: usize,
}

impl PerSecond {
    fn new(now: Instant) -> Self {
        Self { began: now, current: 0, previous: 0 }
    }

    fn add(&mut self, now: Instant) {
        self.advance(now);
        self.current += 1;
    }

    fn recent(&mut self, now: Instant) -> usize {
        self.advance(now);
        self.current.max(self.previous)
    }

    fn advance(&mut self, now: Instant) {
        let seconds = now.duration_since(self.began).as_secs();
        if seconds > 0 {
            self.previous = if seconds == 1 { self.current } else { 0 };
            self.current = 0;
            self.began += Duration::from_secs(seconds);
        }
    }
}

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
