//! Every change of a delivery's state. `docs/architecture.md` draws them.
//!
//! | File | Moves a delivery |
//! | --- | --- |
//! | `accept` | into being: leased, held or timed |
//! | `claim` | from timed to held or `expired`, from a lapsed lease to held, from held to leased |
//! | `settle` | from leased to timed, `delivered` or `failed` |
//! | `intervene` | by someone's decision: replayed, cancelled or abandoned |
//!
//! A statement that changes both tables locks the queue's rows first, in the order of their ids.

mod accept;
pub mod brake;
mod claim;
pub mod earlier_event;
mod intervene;
mod settle;
pub mod waiting_work;

pub use accept::{Accepted, NewDelivery, NewEvent, Place, accept, enqueue};
pub use claim::{Claim, claim, release_due};
pub use intervene::{Pace, ReplayOptions, ReplayResult, abandon, cancel, replay, wait_for_replays};
pub use settle::{Next, Outcome, settle};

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
