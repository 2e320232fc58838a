//! One fact from a publisher.

use bytes::Bytes;
use uuid::Uuid;

use super::{AccountId, Time, id};

#[derive(Clone)]
pub struct Event {
    pub id: Uuid,
    pub account_id: AccountId,
    pub event_type: String,
    /// A JSON object, as the bytes that came.
    pub payload: Bytes,
}

impl Event {
    pub fn accepted_at(&self) -> Time {
        id::time_of(self.id)
    }
}

/// The payload's members by which a payment is searched for. Each fits an index and holds no NUL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PaymentIds {
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
}
