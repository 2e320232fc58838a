//! The policy, driven through hours of seeded traffic on a clock of its own.
//!
//! The world checks the limits at every request. The cases check who waited, and that nobody starves.

mod cases;

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use uuid::Uuid;

use super::endpoint_state::HIGHEST_CAP;
use super::policy::Policy;
use super::slots::SlotKind;
use super::{ClaimResult, Feedback, WebhookLimits};

const CLAIM_TAKES: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
enum Behaviour {
    /// It gives this result after about this long.
    Answers(Feedback, Duration),
    /// It works as nginx's `limit_req` with `nodelay`, and answers 429 beyond the limit.
    Limits { per_second: f64, burst: f64 },
}

struct Receiver {
    webhook: WebhookLimits,
    behaviour: Behaviour,
    /// When each held delivery was published.
    held: VecDeque<Duration>,
    in_flight: usize,
    most_in_flight: usize,
    resting_until: Duration,
    /// The level of its leaky bucket, and when that was.
    bucket: (f64, Duration),
    /// How long each request had waited when it started.
    waits: Vec<Duration>,
    last_request_at: Duration,
    refusals: usize,
}

enum Step {
    Publish(usize),
    Answer(usize, SlotKind, Feedback, Duration),
    Claimed(Vec<(WebhookLimits, Vec<SlotKind>)>),
}

struct World {
    policy: Policy,
    slots: usize,
    random: StdRng,
    start: Instant,
    now: Duration,
    steps: BTreeMap<(Duration, usize), Step>,
    steps_made: usize,
    is_claiming: bool,
    in_flight: usize,
    receivers: Vec<Receiver>,
}

impl World {
    fn new(slots: usize, seed: u64) -> Self {
        Self {
            policy: Policy::new(slots),
            slots,
            random: StdRng::seed_from_u64(seed),
            start: Instant::now(),
            now: Duration::ZERO,
            steps: BTreeMap::new(),
            steps_made: 0,
            is_claiming: false,
            in_flight: 0,
            receivers: Vec::new(),
        }
    }

    fn add(&mut self, account_id: i64, behaviour: Behaviour) -> usize {
        let index = self.receivers.len();
        self.receivers.push(Receiver {
            webhook: WebhookLimits::new(Uuid::from_u128(index as u128), crate::model::OWN_LANE, account_id, None),
            behaviour,
            held: VecDeque::new(),
            in_flight: 0,
            most_in_flight: 0,
            resting_until: Duration::ZERO,
            bucket: (0.0, Duration::ZERO),
            waits: Vec::new(),
            last_request_at: Duration::ZERO,
            refusals: 0,
        });
        index
    }

    /// Publishes `count` events at random moments of the coming `period`.
    fn publish(&mut self, receiver: usize, count: usize, period: Duration) {
        for _ in 0..count {
            let delay = period.mul_f64(self.random.random());
            self.after(delay, Step::Publish(receiver));
        }
    }

    fn run_for(&mut self, time: Duration) {
        let end = self.now + time;
        loop {
            let next_step = self.steps.first_key_value().map(|((at, _), _)| *at);
            let next_timer = self.policy.next_timer().filter(|_| !self.is_claiming).map(|at| at - self.start);
            let Some(next) = next_step.into_iter().chain(next_timer).min().filter(|next| *next <= end) else { break };
            self.now = self.now.max(next);
            if next_step == Some(next) {
                let (_, step) = self.steps.pop_first().unwrap();
                self.take(step);
            }
            self.claim();
        }
        self.now = end;
        self.policy.forget_idle(self.instant());
    }

    fn take(&mut self, step: Step) {
        let now = self.instant();
        match step {
            Step::Publish(index) => match self.policy.admit(self.receivers[index].webhook, now) {
                Some(kind) => self.request(index, kind, self.now),
                None => {
                    self.receivers[index].held.push_back(self.now);
                    self.policy.note_held(self.receivers[index].webhook, now);
                }
            },
            Step::Answer(index, kind, feedback, took) => {
                let receiver = &mut self.receivers[index];
                receiver.in_flight -= 1;
                self.in_flight -= 1;
                if let Feedback::TooManyRequests { rest } = feedback {
                    receiver.refusals += 1;
                    receiver.resting_until = self.now + rest;
                }
                self.policy.free_slot(receiver.webhook.id, kind, Some((feedback, took)), now);
            }
            Step::Claimed(turns) => {
                self.is_claiming = false;
                for (webhook, kinds) in turns {
                    self.use_turn(webhook, kinds);
                }
            }
        }
    }

    fn claim(&mut self) {
        if !self.is_claiming {
            let turns = self.policy.next_turns(1_000, self.instant());
            assert!(self.policy.in_flight() <= self.slots);
            for (webhook, _) in &turns {
                let receiver = &self.receivers[webhook.id.as_u128() as usize];
                assert!(self.now >= receiver.resting_until, "a resting endpoint got a turn");
            }
            if !turns.is_empty() {
                self.is_claiming = true;
                self.after(CLAIM_TAKES, Step::Claimed(turns));
            }
        }
    }

    fn use_turn(&mut self, webhook: WebhookLimits, kinds: Vec<SlotKind>) {
        let index = webhook.id.as_u128() as usize;
        let mut result = ClaimResult::Filled { reached_bulk: false };
        for kind in kinds {
            if let Some(published_at) = self.receivers[index].held.pop_front() {
                self.request(index, kind, published_at);
            } else {
                self.policy.free_slot(webhook.id, kind, None, self.instant());
                result = ClaimResult::Emptied;
            }
        }
        self.policy.end_turn(webhook.id, result, self.instant());
    }

    fn request(&mut self, index: usize, kind: SlotKind, published_at: Duration) {
        let receiver = &mut self.receivers[index];
        receiver.waits.push(self.now - published_at);
        receiver.last_request_at = self.now;
        receiver.in_flight += 1;
        receiver.most_in_flight = receiver.most_in_flight.max(receiver.in_flight);
        self.in_flight += 1;
        assert!(self.in_flight <= self.slots);
        assert!(receiver.in_flight <= receiver.webhook.max_concurrency.unwrap_or(HIGHEST_CAP));
        if published_at == self.now {
            assert!(self.now >= receiver.resting_until, "a resting endpoint got a new delivery");
        }

        let (feedback, usual_time) = receiver.answer(self.now);
        let took = usual_time.mul_f64(self.random.random_range(0.9..=1.0));
        self.after(took, Step::Answer(index, kind, feedback, took));
    }

    fn after(&mut self, delay: Duration, step: Step) {
        self.steps_made += 1;
        self.steps.insert((self.now + delay, self.steps_made), step);
    }

    fn instant(&self) -> Instant {
        self.start + self.now
    }
}

impl Receiver {
    fn answer(&mut self, now: Duration) -> (Feedback, Duration) {
        match self.behaviour {
            Behaviour::Answers(feedback, time) => (feedback, time),
            Behaviour::Limits { per_second, burst } => {
                let (level, at) = self.bucket;
                let level = (level - (now - at).as_secs_f64() * per_second).max(0.0);
                if level > burst {
                    return (Feedback::TooManyRequests { rest: Duration::from_secs(1) }, Duration::from_millis(2));
                }
                self.bucket = (level + 1.0, now);
                (Feedback::Accepted, Duration::from_millis(2))
            }
        }
    }

    fn longest_wait(&self) -> Duration {
        assert!(self.held.is_empty(), "{} deliveries are still held", self.held.len());
        self.waits.iter().copied().max().expect("no request was made")
    }
}
