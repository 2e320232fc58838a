//! The node's one budget for the bodies of requests in flight.

use std::sync::{Arc, Mutex};

use super::fair_share::FairShare;
use super::lock;
use crate::model::AccountId;

/// The number of slots already bounds what payloads up to this size take, so they never wait for the budget.
pub const SMALL_PAYLOAD_BYTES: usize = 8 * 1024;
/// This counts payloads. Each request also has its body, which is about as large.
const BUDGET_BYTES: usize = 32 * 1024 * 1024;

pub struct MemoryBudget(Arc<Mutex<FairShare>>);

/// Room for one payload. Dropping it frees the room.
pub struct MemoryPermit {
    _taken: Option<Taken>,
}

struct Taken {
    budget: Arc<Mutex<FairShare>>,
    account_id: AccountId,
    bytes: usize,
}

impl MemoryBudget {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(FairShare::new(BUDGET_BYTES))))
    }

    pub fn take(&self, account_id: AccountId, bytes: usize) -> Option<MemoryPermit> {
        if bytes <= SMALL_PAYLOAD_BYTES {
            return Some(MemoryPermit { _taken: None });
        }
        if !lock(&self.0).take(account_id, bytes) {
            return None;
        }
        Some(MemoryPermit { _taken: Some(Taken { budget: self.0.clone(), account_id, bytes }) })
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        lock(&self.budget).give_back(self.account_id, self.bytes);
    }
}
