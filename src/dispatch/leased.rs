//! A delivery between its lease and its attempt.

use std::time::{Duration, Instant};

use bytes::Bytes;
use uuid::Uuid;

use crate::model::{Attempt, ErrorKind, Event, Lane, OWN_LANE, Revision};
use crate::store::lifecycle::Lease;

/// A delivery that this node alone may send.
#[derive(Clone)]
pub struct Leased {
    pub id: Uuid,
    pub event: Event,
    pub sealed_callback_url: Option<Bytes>,
    pub lane: Lane,
    /// An earlier attempt sent this, so every later one does.
    pub recorded_body: Option<Bytes>,
    /// Any other body is written as its dialect was at this revision.
    pub body_revision: Revision,
    /// The registry had this revision when the delivery was leased.
    pub registry_revision: Revision,
    /// This many attempts of its retry schedule have failed. Our own faults do not count, and a replay resets it.
    pub attempts_spent: i16,
    pub is_first: bool,
    /// It was leased as it was stored.
    pub is_new: bool,
    /// It has an ordering key, so another delivery may be waiting behind it.
    pub is_ordered: bool,
    /// One was waiting already when this was claimed, in this lane.
    pub awaited_in: Option<Lane>,
    pub lease: Lease,
    pub leased_at: Instant,
}

impl Leased {
    /// Makes one that was leased as it was stored.
    pub fn new(id: Uuid, event: Event, revision: Revision, lease: Lease, leased_at: Instant) -> Self {
        Self {
            id,
            event,
            sealed_callback_url: None,
            lane: OWN_LANE,
            recorded_body: None,
            body_revision: revision,
            registry_revision: revision,
            attempts_spent: 0,
            is_first: true,
            is_new: true,
            is_ordered: false,
            awaited_in: None,
            lease,
            leased_at,
        }
    }

    /// Returns how long its event waited for this attempt, if that may be its first. An interrupted one does not count.
    pub fn first_wait(&self, attempt: &Attempt) -> Option<Duration> {
        let is_first = self.is_first && attempt.error_kind() != Some(ErrorKind::Interrupted);
        is_first.then(|| (attempt.started_at - self.event.accepted_at()).to_std().unwrap_or_default())
    }
}
