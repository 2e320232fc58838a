//! Which deliveries or events are meant.
//!
//! OpenAPI, the commands' flags and the forms' lists of fields all follow from [`PARTS`].

use uuid::Uuid;

use super::{AccountId, IdKind, Reason, Status, Time};

/// One part of a filter, as people name it.
pub struct Part {
    /// The APIs, the pages and the stored filters use this name.
    pub name: &'static str,
    /// If this is not the name with hyphens, that is the flag's alias.
    pub flag: &'static str,
    pub kind: PartKind,
    owner: Owner,
    /// A form shows it only under "More filters".
    pub is_folded: bool,
    pub meaning: &'static str,
}

#[derive(Clone, Copy)]
pub enum PartKind {
    /// It takes one whole number or several.
    Ids,
    Boolean,
    /// A command's help shows this word in place of the value.
    Text(&'static str),
    Texts(&'static str),
}

/// What has a part, and so can be found by it.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Both,
    Delivery,
    Event,
    /// It selects a whole event, but only the list of deliveries takes it.
    EventOfDelivery,
}

const PARTS: &[Part] = {
    use Owner::{Both, Delivery, Event, EventOfDelivery};
    use PartKind::{Boolean, Ids, Text, Texts};
    &[
        usual("account_id", "account", Ids, Both, "An account's id, or several with commas between"),
        folded("account_reference", "account-reference", Texts("REFERENCES"), Both, "The same by their references"),
        folded("webhook_id", "webhook", Text("ID"), Delivery, "A webhook's id"),
        folded("event_id", "event", Text("ID"), EventOfDelivery, "An event's id"),
        usual(
            "status",
            "status",
            Text("STATUS"),
            Delivery,
            "pending, delivered, failed or expired, or several with commas between",
        ),
        folded("reason", "reason", Text("REASON"), Delivery, "Why it failed or expired, such as attempts_exhausted"),
        usual("event_type", "event-type", Text("TYPE"), Both, "Such as pix.charge.paid"),
        folded(
            "end_to_end_id",
            "end-to-end-id",
            Text("ID"),
            Both,
            "The end-to-end id of the payment, or of a refund of it",
        ),
        folded("external_id", "external-id", Text("ID"), Both, "The merchant's own id of the payment"),
        folded(
            "transaction_id",
            "transaction-id",
            Text("ID"),
            Both,
            "The provider's id of a transaction, a charge, a refund or a dispute",
        ),
        folded("retracted", "retracted", Boolean, Delivery, "An operator has retracted its event"),
        usual(
            "since",
            "since",
            Text("TIME"),
            Both,
            "Published at or after: an age such as 2h, a date in UTC, or an RFC 3339 time",
        ),
        usual("until", "until", Text("TIME"), Both, "Published before: an age, a date or a time, as for since"),
        folded("idempotency_key", "idempotency-key", Text("KEY"), Event, "The key that it was published with"),
    ]
};

const fn usual(name: &'static str, flag: &'static str, kind: PartKind, owner: Owner, meaning: &'static str) -> Part {
    Part { name, flag, kind, owner, is_folded: false, meaning }
}

const fn folded(name: &'static str, flag: &'static str, kind: PartKind, owner: Owner, meaning: &'static str) -> Part {
    Part { is_folded: true, ..usual(name, flag, kind, owner, meaning) }
}

/// A delivery matches if it meets every part that is set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// These are sorted. An empty list takes every account.
    pub accounts: Vec<AccountId>,
    pub webhook_id: Option<Uuid>,
    pub event_id: Option<Uuid>,
    /// A delivery may have any of these statuses. An empty list takes every status.
    pub status: Vec<Status>,
    pub reason: Option<Reason>,
    pub event_type: Option<String>,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    pub transaction_id: Option<String>,
    /// This says whether its event has been retracted.
    pub retracted: Option<bool>,
    /// A delivery's `inserted_at` must be at or after this.
    pub since: Option<Time>,
    /// A delivery's `inserted_at` must be before this.
    pub until: Option<Time>,
    /// A payment id does not find these events. Nobody gives this part: it follows from who asks.
    pub hidden_events: Vec<Uuid>,
}

impl Filter {
    /// Lists the parts by which deliveries are found.
    pub fn parts() -> impl Iterator<Item = &'static Part> {
        PARTS.iter().filter(|part| part.owner != Owner::Event)
    }

    /// Says whether the part of this name takes several values.
    pub fn takes_list(name: &str) -> bool {
        PARTS.iter().any(|part| part.name == name && matches!(part.kind, PartKind::Ids | PartKind::Texts(_)))
    }

    /// Returns its account, if it names exactly one.
    pub fn only_account(&self) -> Option<AccountId> {
        if let [id] = self.accounts[..] { Some(id) } else { None }
    }

    pub fn takes_account(&self, id: AccountId) -> bool {
        self.accounts.is_empty() || self.accounts.binary_search(&id).is_ok()
    }

    /// Names the parts that are set and that only a delivery has. With none, the filter selects whole events.
    pub fn parts_of_deliveries(&self) -> Vec<&'static str> {
        let is_of_deliveries =
            |name: &&str| PARTS.iter().any(|part| part.name == *name && part.owner == Owner::Delivery);
        self.pairs().into_iter().map(|(name, _)| name).filter(is_of_deliveries).collect()
    }

    /// Says whether a delivery with this status can meet the filter's `status`.
    pub fn takes(&self, status: Status) -> bool {
        self.status.is_empty() || self.status.contains(&status)
    }

    /// Says whether it names events by their own id or by a payment's.
    pub fn names_events(&self) -> bool {
        self.event_id.is_some() || self.payment_ids().next().is_some()
    }

    pub fn payment_ids(&self) -> impl Iterator<Item = (IdKind, &str)> {
        let kinds = [IdKind::EndToEnd, IdKind::External, IdKind::Transaction];
        let sought = [&self.end_to_end_id, &self.external_id, &self.transaction_id];
        kinds.into_iter().zip(sought).filter_map(|(kind, id)| Some((kind, id.as_deref()?)))
    }

    /// Returns the parts that are set, as names and values that parse back to this filter.
    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let time = |time: Time| time.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true);
        let statuses: Vec<&str> = self.status.iter().map(Into::into).collect();
        let accounts: Vec<String> = self.accounts.iter().map(AccountId::to_string).collect();
        let parts = [
            ("account_id", (!accounts.is_empty()).then(|| accounts.join(","))),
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
    /// Lists the parts by which events are found.
    pub fn parts() -> impl Iterator<Item = &'static Part> {
        PARTS.iter().filter(|part| matches!(part.owner, Owner::Both | Owner::Event))
    }

    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let mut pairs = self.shared.pairs();
        pairs.extend(self.idempotency_key.clone().map(|key| ("idempotency_key", key)));
        pairs
    }
}

/// Returns the accounts that a filter reaches. A merchant's `own` comes before those that it has `named`.
pub fn accounts_within(own: Option<AccountId>, named: &[AccountId]) -> Vec<AccountId> {
    own.map_or_else(|| named.to_vec(), |own| vec![own])
}

/// Cuts a filter's text to what a list's row has room for, since a cohort may have thousands of ids.
pub fn abridged(text: &str) -> String {
    text.char_indices().nth(300).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
