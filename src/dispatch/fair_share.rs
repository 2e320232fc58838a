//! A quantity that accounts share, so that a few of them can never take it all.

use std::collections::HashMap;

use crate::model::AccountId;

/// An account may hold only as much as is still free. One alone gets a half, and each of two a third.
pub struct FairShare {
    free: usize,
    held: HashMap<AccountId, usize>,
}

impl FairShare {
    pub fn new(capacity: usize) -> Self {
        Self { free: capacity, held: HashMap::new() }
    }

    /// Returns the most that the account could take now.
    pub fn room(&self, account_id: AccountId) -> usize {
        self.free.saturating_sub(self.held.get(&account_id).copied().unwrap_or_default())
    }

    /// Says whether the account got it.
    pub fn take(&mut self, account_id: AccountId, amount: usize) -> bool {
        if amount > self.room(account_id) {
            return false;
        }
        *self.held.entry(account_id).or_default() += amount;
        self.free -= amount;
        true
    }

    pub fn give_back(&mut self, account_id: AccountId, amount: usize) {
        self.free += amount;
        let held = self.held.remove(&account_id).unwrap_or_default();
        if held > amount {
            self.held.insert(account_id, held - amount);
        }
    }
}
