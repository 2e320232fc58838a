//! Whose turn it is. No step visits all the endpoints that wait.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use uuid::Uuid;

use super::endpoint_state::{ClaimResult, EndpointState, Feedback, TurnState, WebhookLimits};
use super::slots::{Entitlement, SlotKind, Slots, Standing};

/// Slow endpoints are served first, since each later standing has slots that the earlier ones cannot take.
const STANDINGS: [Standing; 3] = [Standing::Slow, Standing::Untried, Standing::Prompt];
const WAIT_FOR_OTHER_HOSTS: Duration = Duration::from_millis(250);

pub struct Policy {
    is_sending: bool,
    slots: Slots,
    endpoints: HashMap<Uuid, EndpointState>,
    /// These have a backlog, and something has changed since they were last looked at.
    ready: VecDeque<Uuid>,
    /// These have a backlog and nothing in flight, and found no slot. There is one queue for each standing.
    without_slot: [VecDeque<Uuid>; 3],
    /// These have a backlog, and must wait until a time.
    timers: BinaryHeap<Reverse<(Instant, Uuid)>>,
}

/// What came of offering an endpoint a turn.
enum Offer {
    Taken(WebhookLimits, Vec<SlotKind>),
    /// It has no use for one now.
    Passed,
    NoSlot,
}

impl Policy {
    pub fn new(slots: usize) -> Self {
        Self {
            is_sending: slots > 0,
            slots: Slots::new(slots),
            endpoints: HashMap::new(),
            ready: VecDeque::new(),
            without_slot: Default::default(),
            timers: BinaryHeap::new(),
        }
    }

    /// Gives a new delivery a slot, unless that would take it from a delivery that was waiting before.
    pub fn admit(&mut self, webhook: WebhookLimits, now: Instant) -> Option<SlotKind> {
        let endpoint = endpoint_of(&mut self.endpoints, webhook, now);
        let has_room = endpoint.room(now).is_ok_and(|room| room > endpoint.backlog.ahead());
        let standing = endpoint.standing(now);
        let would_jump_queue = endpoint.in_flight == 0 && !self.without_slot[standing as usize].is_empty();
        if !self.is_sending || !has_room || would_jump_queue || is_one_host_too_many(&self.slots, endpoint, standing) {
            return None;
        }
        let slow_are_waiting = !self.without_slot[Standing::Slow as usize].is_empty();
        start_request(&mut self.slots, endpoint, standing, slow_are_waiting, now)
    }

    pub fn note_held(&mut self, webhook: WebhookLimits, now: Instant) {
        endpoint_of(&mut self.endpoints, webhook, now).backlog.count_one();
        self.wake(webhook.id);
    }

    pub fn note_backlog(&mut self, webhook: WebhookLimits, now: Instant) {
        endpoint_of(&mut self.endpoints, webhook, now).backlog.suspect_more();
        self.wake(webhook.id);
    }

    pub fn note_rest(&mut self, webhook: WebhookLimits, until: Instant, now: Instant) {
        self.endpoints.entry(webhook.id).or_insert_with(|| EndpointState::new(webhook, now)).rest(until, now);
    }

    pub fn is_slow(&self, webhook_id: Uuid, now: Instant) -> bool {
        self.endpoints.get(&webhook_id).is_some_and(|endpoint| endpoint.standing(now) == Standing::Slow)
    }

    /// Frees a slot. There is no result if no request was made.
    pub fn free_slot(&mut self, webhook_id: Uuid, kind: SlotKind, result: Option<(Feedback, Duration)>, now: Instant) {
        let Some(endpoint) = self.endpoints.get_mut(&webhook_id) else { return };
        if let Some((feedback, took)) = result {
            endpoint.learn(feedback, took, now);
        }
        endpoint.end_request(kind);
        self.slots.give_back(endpoint.webhook.account_id, kind);
        if endpoint.is_idle_callback() {
            self.slots.count_host(endpoint.webhook.account_id, -1);
        }
        if endpoint.backlog.wanted() > 0 {
            self.wake(webhook_id);
        }
    }

    /// Sets aside up to `most` slots for held deliveries. Those that have waited for a slot go first, in their order.
    pub fn next_turns(&mut self, mut most: usize, now: Instant) -> Vec<(WebhookLimits, Vec<SlotKind>)> {
        let mut turns = Vec::new();
        if !self.is_sending {
            return turns;
        }
        while let Some(&Reverse((at, webhook_id))) = self.timers.peek()
            && at <= now
        {
            self.timers.pop();
            self.ready.push_back(webhook_id);
        }
        self.move_lapsed_to_untried(now);

        for standing in STANDINGS {
            while most > 0
                && let Some(&webhook_id) = self.without_slot[standing as usize].front()
            {
                match self.offer(webhook_id, standing, false, most, now) {
                    Offer::NoSlot => break,
                    Offer::Passed => {}
                    Offer::Taken(webhook, kinds) => {
                        most -= kinds.len();
                        turns.push((webhook, kinds));
                    }
                }
                self.without_slot[standing as usize].pop_front();
            }
        }

        while most > 0
            && let Some(webhook_id) = self.ready.pop_front()
        {
            let standing = self.endpoints[&webhook_id].standing(now);
            let must_queue = !self.without_slot[standing as usize].is_empty();
            match self.offer(webhook_id, standing, must_queue, most, now) {
                Offer::NoSlot => self.wait_for_slot(webhook_id, standing),
                Offer::Passed => {}
                Offer::Taken(webhook, kinds) => {
                    most -= kinds.len();
                    turns.push((webhook, kinds));
                }
            }
        }
        turns
    }

    pub fn end_turn(&mut self, webhook_id: Uuid, result: ClaimResult, now: Instant) {
        let Some(endpoint) = self.endpoints.get_mut(&webhook_id) else { return };
        endpoint.backlog.end_claim(result, now);
        endpoint.turn = TurnState::Idle;
        self.wake(webhook_id);
    }

    /// Says whether [`Policy::next_turns`] has anybody to look at.
    pub fn has_candidates(&self) -> bool {
        !self.ready.is_empty() || self.without_slot.iter().any(|queue| !queue.is_empty())
    }

    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.peek().filter(|_| self.is_sending).map(|Reverse((at, _))| *at)
    }

    pub fn is_sending(&self) -> bool {
        self.is_sending
    }

    pub fn in_flight(&self) -> usize {
        self.slots.in_use
    }

    pub fn close(&mut self) {
        self.is_sending = false;
    }

    pub fn forget_idle(&mut self, now: Instant) {
        self.endpoints.retain(|_, endpoint| !endpoint.may_be_forgotten(now));
    }

    fn wake(&mut self, webhook_id: Uuid) {
        if let Some(endpoint) = self.endpoints.get_mut(&webhook_id)
            && endpoint.turn == TurnState::Idle
            && endpoint.backlog.wanted() > 0
            && self.is_sending
        {
            endpoint.turn = TurnState::Queued;
            self.ready.push_back(webhook_id);
        }
    }

    /// Prompt endpoints wait in the order of their last answers, and the others in the order that they came.
    fn wait_for_slot(&mut self, webhook_id: Uuid, standing: Standing) {
        let queue = &mut self.without_slot[standing as usize];
        if standing == Standing::Prompt {
            let last_answer = |id: &Uuid| self.endpoints[id].last_request_ended();
            let place = queue.partition_point(|other| last_answer(other) <= last_answer(&webhook_id));
            queue.insert(place, webhook_id);
        } else {
            queue.push_back(webhook_id);
        }
    }

    /// When thousands begin to hang at once, all of them were prompt too. One that was still answering
    /// after them is the last to lapse, so it ends up first in line for the next slot.
    fn move_lapsed_to_untried(&mut self, now: Instant) {
        let has_lapsed = |id: &mut Uuid| self.endpoints[id].standing(now) != Standing::Prompt;
        while let Some(webhook_id) = self.without_slot[Standing::Prompt as usize].pop_front_if(has_lapsed) {
            self.without_slot[Standing::Untried as usize].push_front(webhook_id);
        }
    }

    /// With `must_queue`, an endpoint that has nothing in flight goes behind the others of its standing.
    fn offer(&mut self, webhook_id: Uuid, standing: Standing, must_queue: bool, most: usize, now: Instant) -> Offer {
        let slow_are_waiting = !self.without_slot[Standing::Slow as usize].is_empty();
        let endpoint = self.endpoints.get_mut(&webhook_id).expect("a queued endpoint is never forgotten");
        let room = match endpoint.backlog.throttled_until {
            Some(until) if until > now => Err(until),
            _ if is_one_host_too_many(&self.slots, endpoint, standing) => Err(now + WAIT_FOR_OTHER_HOSTS),
            _ => endpoint.room(now),
        };
        let wanted = match room {
            Ok(room) => room.min(endpoint.backlog.wanted()).min(most),
            Err(until) => {
                self.timers.push(Reverse((until, webhook_id)));
                return Offer::Passed;
            }
        };
        if must_queue && endpoint.in_flight == 0 {
            return Offer::NoSlot;
        }

        let mut kinds = Vec::new();
        while kinds.len() < wanted
            && let Some(kind) = start_request(&mut self.slots, endpoint, standing, slow_are_waiting, now)
        {
            kinds.push(kind);
        }
        if !kinds.is_empty() {
            endpoint.turn = TurnState::Claiming;
            endpoint.backlog.begin_claim(kinds.len());
            Offer::Taken(endpoint.webhook, kinds)
        } else if endpoint.in_flight == 0 {
            Offer::NoSlot
        } else {
            endpoint.turn = TurnState::Idle;
            Offer::Passed
        }
    }
}

/// Returns the webhook's endpoint, which from now on has these settings.
fn endpoint_of(
    endpoints: &mut HashMap<Uuid, EndpointState>,
    webhook: WebhookLimits,
    now: Instant,
) -> &mut EndpointState {
    let endpoint = endpoints.entry(webhook.id).or_insert_with(|| EndpointState::new(webhook, now));
    endpoint.webhook.max_concurrency = webhook.max_concurrency;
    endpoint
}

fn is_one_host_too_many(slots: &Slots, endpoint: &EndpointState, standing: Standing) -> bool {
    endpoint.is_idle_callback() && !slots.has_room_for_host(endpoint.webhook.account_id, standing)
}

fn start_request(
    slots: &mut Slots,
    endpoint: &mut EndpointState,
    standing: Standing,
    slow_are_waiting: bool,
    now: Instant,
) -> Option<SlotKind> {
    let least_concurrency = if standing == Standing::Prompt { 1 } else { 0 };
    let entitlement = Entitlement {
        account_id: endpoint.webhook.account_id,
        standing,
        holds_first: endpoint.holds_first,
        in_flight: endpoint.in_flight,
        proven_concurrency: endpoint.proven_concurrency(now).max(least_concurrency),
        must_leave_first: slow_are_waiting && standing != Standing::Slow,
    };
    let kind = slots.take(entitlement)?;
    if endpoint.is_idle_callback() {
        slots.count_host(entitlement.account_id, 1);
    }
    endpoint.start_request(kind, now);
    Some(kind)
}

#[cfg(test)]
mod tests {
    use super::super::slots::CALLBACK_HOSTS;
    use super::*;

    #[test]
    fn one_accounts_hanging_callbacks_take_only_so_many_slots_and_the_rest_get_their_turns() {
        let (mut policy, now) = (Policy::new(1_024), Instant::now());
        let lane = |account_id, lane| WebhookLimits::new(Uuid::from_u128(account_id as u128), lane, account_id, None);
        let admitted: Vec<SlotKind> = (1..=2_000).filter_map(|host| policy.admit(lane(1, host), now)).collect();
        assert_eq!(admitted.len(), CALLBACK_HOSTS);
        assert!(
            policy.admit(lane(1, crate::model::OWN_LANE), now).is_some() && policy.admit(lane(2, 7), now).is_some()
        );

        policy.note_held(lane(1, 2_000), now);
        assert!(policy.next_turns(10, now).is_empty());
        policy.free_slot(lane(1, 1).id, admitted[0], Some((Feedback::Overloaded, Duration::from_secs(30))), now);
        policy.note_held(lane(1, 1), now);
        let turns = policy.next_turns(10, now + WAIT_FOR_OTHER_HOSTS);
        assert_eq!(turns.iter().map(|(webhook, _)| webhook.lane).collect::<Vec<_>>(), [2_000]);
    }
}
