//! One fact from a publisher, and the revision of the operator's dialects and event types that it met.

use bytes::Bytes;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{AccountId, Time, id, limits};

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

/// The filter that finds an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdKind {
    EndToEnd,
    External,
    Transaction,
}

impl IdKind {
    /// Names the columns that hold such ids, in the database and in the archive. The first is also the filter's name.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::EndToEnd => &["end_to_end_id"],
            Self::External => &["external_id"],
            Self::Transaction => &["transaction_id", "med_id", "txid"],
        }
    }

    /// Returns an id as [`PaymentIds::other_ids`] holds it.
    pub fn tag(self, id: &str) -> String {
        format!("{}:{id}", self.columns()[0])
    }
}

/// What says which payment an event is about. Each id is short enough to search for, and holds no NUL or line feed.
#[derive(Clone, Debug, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct PaymentIds {
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    /// This and the next two are of one kind.
    pub transaction_id: Option<String>,
    pub med_id: Option<String>,
    pub txid: Option<String>,
    /// Few events have more ids than those, so few pay for the costlier index of these.
    pub other_ids: Vec<String>,
    #[sqlx(skip)]
    pub has_too_many: bool,
    #[sqlx(skip)]
    pub ordering_key: Option<OrderingKey>,
}

impl PaymentIds {
    /// Adds an id, which becomes the event's own if it has none of that kind.
    pub fn add_own(&mut self, kind: IdKind, id: &str) {
        let is_new = !self.has(kind, id);
        let own = match kind {
            IdKind::EndToEnd => &mut self.end_to_end_id,
            IdKind::External => &mut self.external_id,
            IdKind::Transaction => &mut self.transaction_id,
        };
        if own.is_none() && (is_new || kind != IdKind::Transaction) {
            *own = Some(id.to_owned());
        }
        self.add_other(kind, id);
    }

    pub fn add_other(&mut self, kind: IdKind, id: &str) {
        match (self.has(kind, id), self.other_ids.len() < limits::OTHER_PAYMENT_IDS) {
            (true, _) => {}
            (false, true) => self.other_ids.push(kind.tag(id)),
            (false, false) => self.has_too_many = true,
        }
    }

    pub fn has(&self, kind: IdKind, id: &str) -> bool {
        let own: &[&Option<String>] = match kind {
            IdKind::EndToEnd => &[&self.end_to_end_id],
            IdKind::External => &[&self.external_id],
            IdKind::Transaction => &[&self.transaction_id, &self.med_id, &self.txid],
        };
        own.iter().any(|own| own.as_deref() == Some(id))
            || (!self.other_ids.is_empty() && self.other_ids.contains(&kind.tag(id)))
    }

    /// Lists every id, of whatever kind.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        let own = [&self.end_to_end_id, &self.external_id, &self.transaction_id, &self.med_id, &self.txid];
        let others = self.other_ids.iter().filter_map(|tagged| Some(tagged.split_once(':')?.1));
        own.into_iter().filter_map(Option::as_deref).chain(others)
    }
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
