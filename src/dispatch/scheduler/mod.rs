//! Which endpoint may have a request in flight from this node, and when.
//!
//! The rules are a state machine that does no I/O and is told the time:
//!
//! | File | Decides |
//! | --- | --- |
//! | `endpoint_state` | how many requests one endpoint may have at once, whether it is prompt, and how much of its backlog to claim |
//! | `pace` | how an endpoint rests and resumes after a 429 |
//! | `slots` | how the node's slots are shared, so that slow endpoints cannot take them all |
//! | `policy` | whose turn it is |
//!
//! This file adds the lock, the real clock, and slots that free themselves.

mod endpoint_state;
mod pace;
mod policy;
#[cfg(test)]
mod simulation;
mod slots;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use uuid::Uuid;

use crate::model::lock;
pub use endpoint_state::{ClaimResult, Feedback, WebhookLimits};
use policy::Policy;
use slots::SlotKind;

pub struct Scheduler {
    policy: Mutex<Policy>,
    may_have_turns: Notify,
}

/// The right to one request. Dropping it frees it.
pub struct Slot {
    scheduler: Arc<Scheduler>,
    webhook_id: Uuid,
    kind: SlotKind,
    result: Option<(Feedback, Duration)>,
}

/// Slots that are set aside for a webhook's held deliveries. [`Scheduler::end_turn`] must follow.
pub struct Turn {
    pub webhook: WebhookLimits,
    pub slots: Vec<Slot>,
}

impl Scheduler {
    /// With no slots, the node never sends.
    pub fn new(slots: usize) -> Arc<Self> {
        Arc::new(Self { policy: Mutex::new(Policy::new(slots)), may_have_turns: Notify::new() })
    }

    /// Says whether this node sends at all, and has not begun to stop.
    pub fn is_sending(&self) -> bool {
        lock(&self.policy).is_sending()
    }

    /// Asks for a slot for a new delivery.
    pub fn admit(self: &Arc<Self>, webhook: WebhookLimits) -> Option<Slot> {
        let kind = lock(&self.policy).admit(webhook, Instant::now())?;
        Some(self.slot(webhook.id, kind))
    }

    /// This node has just stored a held delivery.
    pub fn note_held(&self, webhook: WebhookLimits) {
        self.change(|policy, now| policy.note_held(webhook, now));
    }

    /// The database has held deliveries for this webhook, or may have.
    pub fn note_backlog(&self, webhook: WebhookLimits) {
        self.change(|policy, now| policy.note_backlog(webhook, now));
    }

    /// Some node has had a 429 from this webhook.
    pub fn note_rest(&self, webhook: WebhookLimits, remaining: Duration) {
        self.change(|policy, now| policy.note_rest(webhook, now + remaining, now));
    }

    pub fn is_slow(&self, webhook_id: Uuid) -> bool {
        lock(&self.policy).is_slow(webhook_id, Instant::now())
    }

    /// Waits until some held deliveries may be sent, and sets aside up to `most` slots for them.
    pub async fn next_turns(self: &Arc<Self>, most: usize) -> Vec<Turn> {
        loop {
            let (turns, next_timer) = {
                let mut policy = lock(&self.policy);
                (policy.next_turns(most, Instant::now()), policy.next_timer())
            };
            if !turns.is_empty() {
                return turns.into_iter().map(|(webhook, kinds)| self.turn(webhook, kinds)).collect();
            }
            let notified = self.may_have_turns.notified();
            match next_timer {
                Some(at) => drop(tokio::time::timeout_at(at.into(), notified).await),
                None => notified.await,
            }
        }
    }

    pub fn end_turn(&self, webhook_id: Uuid, result: ClaimResult) {
        self.change(|policy, now| policy.end_turn(webhook_id, result, now));
    }

    pub fn in_flight(&self) -> usize {
        lock(&self.policy).in_flight()
    }

    /// Gives no more slots.
    pub fn close(&self) {
        lock(&self.policy).close();
    }

    pub fn forget_idle(&self) {
        lock(&self.policy).forget_idle(Instant::now());
    }

    fn change(&self, change: impl FnOnce(&mut Policy, Instant)) {
        let mut policy = lock(&self.policy);
        change(&mut policy, Instant::now());
        if policy.has_candidates() {
            self.may_have_turns.notify_one();
        }
    }

    fn turn(self: &Arc<Self>, webhook: WebhookLimits, kinds: Vec<SlotKind>) -> Turn {
        Turn { webhook, slots: kinds.into_iter().map(|kind| self.slot(webhook.id, kind)).collect() }
    }

    fn slot(self: &Arc<Self>, webhook_id: Uuid, kind: SlotKind) -> Slot {
        Slot { scheduler: self.clone(), webhook_id, kind, result: None }
    }
}

impl Slot {
    /// Frees the slot, and tells the scheduler what its request showed and how long it took.
    pub fn finish(mut self, feedback: Feedback, took: Duration) {
        self.result = Some((feedback, took));
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.scheduler.change(|policy, now| policy.free_slot(self.webhook_id, self.kind, self.result, now));
    }
}
