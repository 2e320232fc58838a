//! One fact from a publisher, and the revision of the operator's dialects and event types that it met.

use bytes::Bytes;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{AccountId, Time, id};

#[derive(Clone)]
pub struct Event {
    pub id: Uuid,
    pub account_id: AccountId,
    pub event_type: String,
    /// This is a JSON object, as the bytes that came.
    pub payload: Bytes,
}

impl Event {
    pub fn accepted_at(&self) -> Time {
        id::time_of(self.id)
    }
}

/// What says which payment an event is about. Each id is short enough to search for and holds no NUL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PaymentIds {
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    pub transaction_id: Option<String>,
    pub med_id: Option<String>,
    pub txid: Option<String>,
    pub ordering_key: Option<OrderingKey>,
}

/// An ordered webhook gets the events of one key in order. Only a hash is kept, so any text costs eight bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderingKey(i64);

impl OrderingKey {
    pub fn of(text: &str) -> Self {
        let digest = Sha256::digest(text);
        Self(i64::from_be_bytes(std::array::from_fn(|index| digest[index])))
    }
}

impl From<OrderingKey> for i64 {
    fn from(key: OrderingKey) -> Self {
        key.0
    }
}

/// Each change to them raises it. It is 0 until the first, and then the microsecond of the latest,
/// because a counter would give a lost commit's number to another change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct Revision(i64);

impl Revision {
    /// This is later than any other.
    pub const NEWEST: Self = Self(i64::MAX);
}
