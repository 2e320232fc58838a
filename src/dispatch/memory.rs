//! The node's one budget for the bodies of requests in flight.

use std::sync::{Arc, Mutex};

use super::fair_share::FairShare;
use super::scheduler::{Scheduler, WebhookLimits};
use crate::model::{AccountId, lock};

/// The number of slots already bounds what payloads up to this size take, so they never wait for the budget.
pub const SMALL_PAYLOAD_BYTES: usize = 8 * 1024;
/// These two count the larger of each request's payload and its body. It also has the other.
const FOR_ANY_BYTES: usize = 20 * 1024 * 1024;
const UNLESS_SLOW_BYTES: usize = 12 * 1024 * 1024;

/// One part is closed to slow endpoints, so that those which stay dead cannot keep all of the budget.
pub struct MemoryBudget {
    for_any: Arc<Mutex<FairShare>>,
    unless_slow: Arc<Mutex<FairShare>>,
}

/// Room for one payload or body. Dropping it frees the room.
pub struct MemoryPermit {
    pub bytes: usize,
    _taken: Option<Taken>,
}

struct Taken {
    budget: Arc<Mutex<FairShare>>,
    account_id: AccountId,
    bytes: usize,
}

impl MemoryBudget {
    pub fn new() -> Self {
        let part = |bytes| Arc::new(Mutex::new(FairShare::new(bytes)));
        Self { for_any: part(FOR_ANY_BYTES), unless_slow: part(UNLESS_SLOW_BYTES) }
    }

    /// Returns the size of the largest request that the lane could start now.
    pub fn room(&self, scheduler: &Scheduler, lane: WebhookLimits) -> usize {
        let unless_slow = if scheduler.is_slow(lane.id) { 0 } else { lock(&self.unless_slow).room(lane.account_id) };
        lock(&self.for_any).room(lane.account_id).max(unless_slow).max(SMALL_PAYLOAD_BYTES)
    }

    pub fn take(&self, scheduler: &Scheduler, lane: WebhookLimits, bytes: usize) -> Option<MemoryPermit> {
        if bytes <= SMALL_PAYLOAD_BYTES {
            return Some(MemoryPermit { bytes, _taken: None });
        }
        let account_id = lane.account_id;
        let budget = if lock(&self.for_any).take(account_id, bytes) {
            &self.for_any
        } else if !scheduler.is_slow(lane.id) && lock(&self.unless_slow).take(account_id, bytes) {
            &self.unless_slow
        } else {
            return None;
        };
        Some(MemoryPermit { bytes, _taken: Some(Taken { budget: budget.clone(), account_id, bytes }) })
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        lock(&self.budget).give_back(self.account_id, self.bytes);
    }
}
