//! The node's slots, in four kinds.
//!
//! An endpoint that is about to hang looks like any other, so no judgement of endpoints can protect the
//! rest. The division does: an endpoint holds at most one slot of the first two kinds, which are over half of all.

use std::collections::HashMap;

use crate::dispatch::fair_share::FairShare;
use crate::model::AccountId;

/// One account's callbacks are sent to this many hosts at once, and to more that are answering promptly.
pub const CALLBACK_HOSTS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// Half of the slots are for any endpoint's first request.
    First,
    /// An eighth is for the first request of an endpoint that is not known to be slow.
    FirstUnlessSlow,
    /// A quarter is for any further request.
    Extra,
    /// An eighth is for endpoints that are answering promptly at this moment.
    ExtraIfPrompt,
}

impl SlotKind {
    pub fn is_first(self) -> bool {
        matches!(self, Self::First | Self::FirstUnlessSlow)
    }
}

pub struct Slots {
    free_first: usize,
    free_first_unless_slow: usize,
    extra: FairShare,
    extra_if_prompt: FairShare,
    pub in_use: usize,
    /// This many hosts of each account's callbacks have a request in flight.
    callback_hosts: HashMap<AccountId, usize>,
}

/// What decides which kinds of slot an endpoint may take.
#[derive(Clone, Copy)]
pub struct Entitlement {
    pub account_id: AccountId,
    pub standing: Standing,
    pub holds_first: bool,
    pub in_flight: usize,
    /// The most requests that it may have in flight and still take an `ExtraIfPrompt` slot for the last.
    pub proven_concurrency: usize,
    /// Slow endpoints are waiting for a `First` slot, and have no other kind to turn to.
    pub must_leave_first: bool,
}

impl Slots {
    pub fn new(total: usize) -> Self {
        let (half, eighth) = (total.div_ceil(2), total / 8);
        Self {
            free_first: half,
            free_first_unless_slow: eighth,
            extra: FairShare::new(total - half - 2 * eighth),
            extra_if_prompt: FairShare::new(eighth),
            in_use: 0,
            callback_hosts: HashMap::new(),
        }
    }

    pub fn take(&mut self, entitlement: Entitlement) -> Option<SlotKind> {
        let account_id = entitlement.account_id;
        let needs_first = !entitlement.holds_first;
        let kind = if needs_first && entitlement.standing != Standing::Slow && self.free_first_unless_slow > 0 {
            self.free_first_unless_slow -= 1;
            SlotKind::FirstUnlessSlow
        } else if needs_first && !entitlement.must_leave_first && self.free_first > 0 {
            self.free_first -= 1;
            SlotKind::First
        } else if self.extra.take(account_id, 1) {
            SlotKind::Extra
        } else if entitlement.in_flight < entitlement.proven_concurrency && self.extra_if_prompt.take(account_id, 1) {
            SlotKind::ExtraIfPrompt
        } else {
            return None;
        };
        self.in_use += 1;
        Some(kind)
    }

    /// Callbacks give one account any number of endpoints, and so it could take every slot for first requests.
    pub fn has_room_for_host(&self, account_id: AccountId, standing: Standing) -> bool {
        let busy = self.callback_hosts.get(&account_id).copied().unwrap_or(0);
        match standing {
            Standing::Slow => busy < CALLBACK_HOSTS / 2,
            Standing::Untried => busy < CALLBACK_HOSTS,
            Standing::Prompt => true,
        }
    }

    pub fn count_host(&mut self, account_id: AccountId, change: isize) {
        let busy = self.callback_hosts.entry(account_id).or_default();
        *busy = busy.saturating_add_signed(change);
        if *busy == 0 {
            self.callback_hosts.remove(&account_id);
        }
    }

    pub fn give_back(&mut self, account_id: AccountId, kind: SlotKind) {
        self.in_use -= 1;
        match kind {
            SlotKind::First => self.free_first += 1,
            SlotKind::FirstUnlessSlow => self.free_first_unless_slow += 1,
            SlotKind::Extra => self.extra.give_back(account_id, 1),
            SlotKind::ExtraIfPrompt => self.extra_if_prompt.give_back(account_id, 1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Its last request took long.
    Slow,
    /// It has not been heard from lately.
    Untried,
    /// Its last request was prompt, and recent.
    Prompt,
}
