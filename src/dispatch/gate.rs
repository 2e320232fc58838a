//! How many requests each endpoint may have in flight from this node.
//!
//! An endpoint's cap starts low, grows by one with each answer while it is needed, and halves on
//! a time-out. So one that hangs holds a few sockets, and its backlog waits in the database.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use uuid::Uuid;

use super::lock;
use super::routes::Endpoint;
use crate::model::AccountId;

const FIRST_CAP: usize = 8;
const LOWEST_CAP: usize = 2;
const HIGHEST_CAP: usize = 512;
/// Of bodies in flight to one endpoint, past its first cap.
const BYTES_IN_FLIGHT: usize = 8 * 1024 * 1024;
/// An endpoint that has been idle this long starts from its first cap again.
const MEMORY: Duration = Duration::from_secs(60);
/// A bulk replay is claimed in steps this small, so that live deliveries never queue behind much of it.
const BULK_STEP: usize = 16;

pub struct Gates {
    state: Mutex<State>,
    /// Told when a held delivery may have a slot.
    pub claimable: Notify,
}

struct State {
    node: Node,
    gates: HashMap<Uuid, Gate>,
    /// The gates with held deliveries, in the order in which they are served.
    turns: VecDeque<Uuid>,
}

struct Node {
    slots: usize,
    in_flight: usize,
    by_account: HashMap<AccountId, usize>,
}

struct Gate {
    endpoint: Arc<Endpoint>,
    cap: usize,
    in_flight: usize,
    answering: bool,
    body_bytes: usize,
    used_at: Instant,
    /// Deliveries that this node has put in the lane. Another node may have claimed them since.
    held: usize,
    /// The lane may have more than `held`.
    more: bool,
    /// The last claim reached a bulk replay's deliveries.
    in_bulk: bool,
    has_turn: bool,
}

/// The right to one request. Dropping it frees it.
pub struct Slot {
    gates: Arc<Gates>,
    pub endpoint: Arc<Endpoint>,
    response: Option<Response>,
}

/// What a request showed of its endpoint.
#[derive(Clone, Copy)]
pub enum Response {
    Answered { body_bytes: usize },
    TimedOut,
    Unreachable,
}

pub enum Admission {
    Now(Slot),
    /// The endpoint or its account has its share.
    Held,
    /// The backlog is ours, so the expiry guard applies.
    NodeFull,
}

/// Slots set aside for the head of one lane.
pub struct Reservation {
    pub endpoint: Arc<Endpoint>,
    pub slots: Vec<Slot>,
    /// How many more this node believed to be held.
    held_beyond: usize,
    asked_for_all: bool,
}

impl Gates {
    pub fn new(slots: usize) -> Self {
        let node = Node { slots, in_flight: 0, by_account: HashMap::new() };
        Self {
            state: Mutex::new(State { node, gates: HashMap::new(), turns: VecDeque::new() }),
            claimable: Notify::new(),
        }
    }

    /// For a new delivery. It leaves room for those that are known to be waiting.
    pub fn admit(self: &Arc<Self>, endpoint: &Arc<Endpoint>) -> Admission {
        let State { node, gates, .. } = &mut *lock(&self.state);
        if node.is_full() {
            return Admission::NodeFull;
        }
        let gate = Gate::of(gates, endpoint);
        if gate.free(node) <= gate.held { Admission::Held } else { Admission::Now(self.take(node, gate)) }
    }

    /// This node has just stored a held delivery.
    pub fn note_held(&self, endpoint: &Arc<Endpoint>) {
        self.give_turn(endpoint, |gate| gate.held += 1);
    }

    /// The database shows held deliveries.
    pub fn note_lane(&self, endpoint: &Arc<Endpoint>) {
        self.give_turn(endpoint, |gate| gate.more = true);
    }

    /// Sets aside up to `most` slots for held deliveries, taking the lanes in turn.
    pub fn reserve(self: &Arc<Self>, mut most: usize) -> Vec<Reservation> {
        let State { node, gates, turns } = &mut *lock(&self.state);
        let mut reservations = vec![];
        for _ in 0..turns.len() {
            let Some(webhook_id) = turns.pop_front_if(|_| most > 0 && !node.is_full()) else { break };
            let Some(gate) = gates.get_mut(&webhook_id) else { continue };
            let unknown = match (gate.more, gate.in_bulk) {
                (false, _) => 0,
                (true, false) => HIGHEST_CAP,
                (true, true) => BULK_STEP,
            };
            let count = gate.free(node).min(gate.held + unknown).min(most);
            if count > 0 {
                most -= count;
                gate.held = gate.held.saturating_sub(count);
                let slots = (0..count).map(|_| self.take(node, gate)).collect();
                let asked_for_all = std::mem::take(&mut gate.more);
                reservations.push(Reservation {
                    endpoint: gate.endpoint.clone(),
                    slots,
                    held_beyond: gate.held,
                    asked_for_all,
                });
            }
            gate.has_turn = gate.held > 0 || gate.more;
            turns.extend(gate.has_turn.then_some(webhook_id));
        }
        reservations
    }

    /// Ends a reservation. Slots that are left over show that the lane is empty.
    pub fn conclude(&self, reservation: Reservation, in_bulk: bool) {
        self.give_turn(&reservation.endpoint, |gate| {
            gate.in_bulk = in_bulk;
            if reservation.slots.is_empty() {
                gate.more |= reservation.asked_for_all;
            } else {
                gate.held = gate.held.saturating_sub(reservation.held_beyond);
            }
        });
    }

    pub fn is_node_full(&self) -> bool {
        lock(&self.state).node.is_full()
    }

    pub fn in_flight(&self) -> usize {
        lock(&self.state).node.in_flight
    }

    /// Gives no more slots.
    pub fn close(&self) {
        lock(&self.state).node.slots = 0;
    }

    pub fn forget_idle(&self) {
        let State { node, gates, .. } = &mut *lock(&self.state);
        gates.retain(|_, gate| gate.in_flight > 0 || gate.has_turn || gate.used_at.elapsed() < MEMORY);
        node.by_account.retain(|_, in_flight| *in_flight > 0);
    }

    fn give_turn(&self, endpoint: &Arc<Endpoint>, change: impl FnOnce(&mut Gate)) {
        let State { node, gates, turns } = &mut *lock(&self.state);
        let gate = Gate::of(gates, endpoint);
        change(gate);
        if gate.held == 0 && !gate.more {
            return;
        }
        if !std::mem::replace(&mut gate.has_turn, true) {
            turns.push_back(endpoint.webhook_id);
        }
        if gate.free(node) > 0 {
            self.claimable.notify_one();
        }
    }

    fn take(self: &Arc<Self>, node: &mut Node, gate: &mut Gate) -> Slot {
        gate.in_flight += 1;
        node.in_flight += 1;
        *node.by_account.entry(gate.endpoint.account_id).or_default() += 1;
        Slot { gates: self.clone(), endpoint: gate.endpoint.clone(), response: None }
    }

    fn release(&self, endpoint: &Endpoint, response: Option<Response>) {
        let State { node, gates, turns } = &mut *lock(&self.state);
        let Some(gate) = gates.get_mut(&endpoint.webhook_id) else { return };
        let node_was_short = node.free_for(endpoint.account_id, false) == 0;
        if let Some(response) = response {
            gate.learn(response);
        }
        gate.used_at = Instant::now();
        gate.in_flight -= 1;
        node.in_flight -= 1;
        node.by_account.entry(endpoint.account_id).and_modify(|in_flight| *in_flight -= 1);
        if gate.has_turn || (node_was_short && !turns.is_empty()) {
            self.claimable.notify_one();
        }
    }
}

impl Node {
    fn is_full(&self) -> bool {
        self.in_flight >= self.slots
    }

    /// An account may have a quarter of the slots. The node's last quarter is for endpoints in good standing.
    fn free_for(&self, account_id: AccountId, in_good_standing: bool) -> usize {
        let quarter = self.slots.div_ceil(4);
        let usable = if in_good_standing { self.slots } else { self.slots - quarter };
        let of_account = self.by_account.get(&account_id).copied().unwrap_or_default();
        usable.saturating_sub(self.in_flight).min(quarter.saturating_sub(of_account))
    }
}

impl Gate {
    /// The endpoint's gate, which from now on uses this view of it.
    fn of<'a>(gates: &'a mut HashMap<Uuid, Gate>, endpoint: &Arc<Endpoint>) -> &'a mut Self {
        let gate = gates.entry(endpoint.webhook_id).or_insert_with(|| Self {
            endpoint: endpoint.clone(),
            cap: FIRST_CAP,
            in_flight: 0,
            answering: false,
            body_bytes: 1,
            used_at: Instant::now(),
            held: 0,
            more: false,
            in_bulk: false,
            has_turn: false,
        });
        if !Arc::ptr_eq(&gate.endpoint, endpoint) {
            gate.endpoint = endpoint.clone();
        }
        gate
    }

    fn free(&self, node: &Node) -> usize {
        let by_size = (BYTES_IN_FLIGHT / self.body_bytes).max(FIRST_CAP);
        let ceiling = self.endpoint.options.max_concurrency.map_or(HIGHEST_CAP, |most| most as usize);
        let cap = self.cap.min(by_size).min(ceiling);
        let account_id = self.endpoint.account_id;
        // One that has not shown itself yet may still have one request out of the last quarter.
        let trial = node.free_for(account_id, true).min(usize::from(self.in_flight == 0));
        cap.saturating_sub(self.in_flight).min(node.free_for(account_id, self.answering).max(trial))
    }

    fn learn(&mut self, response: Response) {
        self.answering = matches!(response, Response::Answered { .. });
        match response {
            Response::Answered { body_bytes } => {
                self.body_bytes = body_bytes.max(self.body_bytes - self.body_bytes / 16);
                let is_needed = self.has_turn || self.in_flight * 2 >= self.cap;
                self.cap = (self.cap + usize::from(is_needed)).min(HIGHEST_CAP);
            }
            Response::TimedOut => self.cap = (self.cap / 2).max(LOWEST_CAP),
            Response::Unreachable => self.cap = (self.cap / 2).max(self.cap.min(FIRST_CAP)),
        }
    }
}

impl Slot {
    pub fn release(mut self, response: Response) {
        self.response = Some(response);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.gates.release(&self.endpoint, self.response);
    }
}
