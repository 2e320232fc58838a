//! Every change of a delivery's state. `docs/architecture.md` explains the queue's four places, and draws the states.
//!
//! | File | Moves a delivery |
//! | --- | --- |
//! | `accept` | into being: leased, held or timed |
//! | `catch_up` | into being, held, for an event that was stored earlier |
//! | `due` | from timed to held or `expired`, and from a lapsed lease to held |
//! | `claim` | from held to leased |
//! | `order` | from held to blocked. A trigger moves it back when the delivery before it ends |
//! | `settle` | from leased to timed, `delivered` or `failed` |
//! | `intervene` | by someone's decision: replayed, cancelled, erased or abandoned |
//!
//! The other files only read, or keep what a claim must obey: the brake, rests and rate limits.
//! A statement that changes both tables locks the queue's rows first.

mod accept;
pub mod brake;
pub mod catch_up;
mod claim;
mod due;
pub mod earlier_event;
mod intervene;
mod order;
pub mod pace;
mod settle;
pub mod waiting_work;

pub use accept::{Accepted, DeliveryInsert, EventInsert, Place, StoredUrl, accept, enqueue};
pub use claim::{Claim, Claimed, claim, payloads, recorded_bodies};
pub use due::queue_due;
pub(in crate::store) use intervene::has_arrived;
pub use intervene::{
    Pace, ReplayOptions, ReplayResult, Takes, abandon, cancel, deliver_arrived, replay, wait_for_replays,
};
pub(in crate::store) use order::delivery_before;
pub use settle::{Next, Outcome, Settled, settle};
pub(in crate::store) use waiting_work::{lanes, oldest_held};

use crate::model::Time;

/// A node's right to send a delivery. Only its holder's outcome changes the delivery's state.
#[derive(Clone, Copy, Debug)]
pub struct Lease {
    pub token: i64,
    pub since: Time,
}

impl Lease {
    pub fn new(since: Time) -> Self {
        Self { token: rand::random(), since }
    }
}

/// Says how many items an array needs in order to hold the last that has a value. PostgreSQL pads it with nulls.
fn up_to_last<T>(
    mut items: impl DoubleEndedIterator<Item = T> + ExactSizeIterator,
    has_value: impl Fn(T) -> bool,
) -> usize {
    items.rposition(has_value).map_or(0, |last| last + 1)
}
