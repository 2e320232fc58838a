//! Which deliveries or events are meant.

use uuid::Uuid;

use super::{AccountId, Reason, Status, Time};

/// A delivery matches if it meets every part that is set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub account_id: Option<AccountId>,
    pub webhook_id: Option<Uuid>,
    pub event_id: Option<Uuid>,
    /// A delivery may have any of these statuses. An empty list takes every status.
    pub status: Vec<Status>,
    pub reason: Option<Reason>,
    pub event_type: Option<String>,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    /// This is a payload's `transactionId`, `medId` or `txid`.
    pub transaction_id: Option<String>,
    /// This says whether its event has been retracted.
    pub retracted: Option<bool>,
    /// A delivery's `inserted_at` must be at or after this.
    pub since: Option<Time>,
    /// A delivery's `inserted_at` must be before this.
    pub until: Option<Time>,
}

impl Filter {
    /// Says whether a delivery with this status can meet the filter's `status`.
    pub fn takes(&self, status: Status) -> bool {
        self.status.is_empty() || self.status.contains(&status)
    }

    /// Says whether it names events by their own id or by a payment's.
    pub fn names_events(&self) -> bool {
        let payment_ids = [&self.end_to_end_id, &self.external_id, &self.transaction_id];
        self.event_id.is_some() || payment_ids.iter().any(|id| id.is_some())
    }

    /// Returns the parts that are set, as names and values that parse back to this filter.
    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let time = |time: Time| time.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true);
        let statuses: Vec<&str> = self.status.iter().map(Into::into).collect();
        let parts = [
            ("account_id", self.account_id.map(|id| id.to_string())),
            ("webhook_id", self.webhook_id.map(|id| id.to_string())),
            ("event_id", self.event_id.map(|id| id.to_string())),
            ("status", (!statuses.is_empty()).then(|| statuses.join(","))),
            ("reason", self.reason.map(|reason| reason.to_string())),
            ("event_type", self.event_type.clone()),
            ("end_to_end_id", self.end_to_end_id.clone()),
            ("external_id", self.external_id.clone()),
            ("transaction_id", self.transaction_id.clone()),
            ("retracted", self.retracted.map(|retracted| retracted.to_string())),
            ("since", self.since.map(time)),
            ("until", self.until.map(time)),
        ];
        parts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    pub fn to_json(&self) -> serde_json::Value {
        self.pairs().into_iter().collect()
    }
}

/// An event matches if it meets every part that is set.
#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    /// These are the parts that an event shares with its deliveries. Those about sending do not apply.
    pub shared: Filter,
    pub idempotency_key: Option<String>,
}

impl From<Filter> for EventFilter {
    fn from(shared: Filter) -> Self {
        Self { shared, idempotency_key: None }
    }
}

impl EventFilter {
    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let mut pairs = self.shared.pairs();
        pairs.extend(self.idempotency_key.clone().map(|key| ("idempotency_key", key)));
        pairs
    }
}
