//! What an erasure is for.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use chrono::NaiveDate;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::sought::Sought;
use crate::archive;
use crate::model::{AccountId, ErrorKind, FieldErrors, Filter, ItemKind, NOTICES_ACCOUNT, Time, id, message};
use crate::ops::input::params::Params;
use crate::store::history::feed::Place;
use crate::store::jobs::erasures::items::Item;

#[derive(Clone)]
pub struct Selection {
    /// Only its event, its account and its period are set. Nothing outside them is touched.
    pub(super) filter: Filter,
    pub(super) by: By,
    /// It takes only the events that are below this in both id and position.
    pub(super) before: Place,
}

/// What decides, among the events that meet the filter.
#[derive(Clone)]
pub(super) enum By {
    FilterAlone,
    Text(Sought),
    /// Earlier erasures took these, and a restore may have brought them back.
    List(Arc<HashSet<Item>>),
    /// The event must be a notice that quotes the receiver of one of these webhooks.
    Notices(Vec<Uuid>),
}

/// The members of a notice's payload that say whose words it may hold.
#[derive(Deserialize)]
struct Notice {
    webhook_id: Uuid,
    last_error_kind: ErrorKind,
}

impl Selection {
    /// An age such as `2h` counts back from `now`.
    pub fn parse(mut params: Params, now: Time) -> Result<Self, FieldErrors> {
        let mut filter =
            Filter { event_id: params.id("event_id"), accounts: params.account_ids(), ..Filter::default() };
        if filter.accounts.len() > 1 {
            params.refuse("account_id", message!("one-account-only"));
        }
        let text = params.take("containing", Sought::parse);
        (filter.since, filter.until) = params.period(now);
        params.finish()?;
        if filter.event_id.is_none() && filter.accounts.is_empty() && text.is_none() {
            return Err(FieldErrors::one("containing", message!("erasure-needs-selector")));
        }
        Ok(Self { filter, by: text.map_or(By::FilterAlone, By::Text), before: Place::END })
    }

    /// Selects what an export of earlier erasures names.
    pub fn of_list(items: impl IntoIterator<Item = Item>) -> Self {
        Self { filter: Filter::default(), by: By::List(Arc::new(items.into_iter().collect())), before: Place::END }
    }

    /// This has no bound, since a notice may be written while the job runs.
    pub(super) fn of_notices(quoting_webhooks: Vec<Uuid>) -> Self {
        let filter = Filter { accounts: vec![NOTICES_ACCOUNT], ..Filter::default() };
        Self { filter, by: By::Notices(quoting_webhooks), before: Place::END }
    }

    pub(super) fn is_of_notices(&self) -> bool {
        matches!(self.by, By::Notices(_))
    }

    /// Says whether it can take nothing, wherever it looks.
    pub(super) fn is_empty(&self) -> bool {
        matches!(&self.by, By::Notices(webhook_ids) if webhook_ids.is_empty())
    }

    pub(super) fn text(&self) -> Option<&Sought> {
        if let By::Text(text) = &self.by { Some(text) } else { None }
    }

    pub(super) fn is_in(&self, text: Option<&str>) -> bool {
        self.text().zip(text).is_some_and(|(sought, text)| sought.is_in(text))
    }

    pub(super) fn lists(&self, kind: ItemKind, id: Uuid) -> bool {
        matches!(&self.by, By::List(items) if items.contains(&Item { kind, id }))
    }

    pub(super) fn listed(&self, kind: ItemKind) -> Vec<Uuid> {
        let By::List(items) = &self.by else { return Vec::new() };
        items.iter().filter(|item| item.kind == kind).map(|item| item.id).collect()
    }

    /// Says whether an event meets the filter.
    pub(super) fn covers(&self, event_id: Uuid, account_id: AccountId) -> bool {
        let Filter { since, until, .. } = self.filter;
        event_id < self.before.id
            && self.filter.event_id.is_none_or(|id| id == event_id)
            && self.filter.takes_account(account_id)
            && since.is_none_or(|since| id::time_of(event_id) >= since)
            && until.is_none_or(|until| id::time_of(event_id) < until)
    }

    /// Says whether it takes an event that it covers, as far as what was published tells.
    pub(super) fn takes(
        &self,
        event_id: Uuid,
        account_id: AccountId,
        payload: &str,
        idempotency_key: Option<&str>,
    ) -> bool {
        match &self.by {
            By::FilterAlone => true,
            By::Text(text) => text.is_in(payload) || self.is_in(idempotency_key),
            By::List(_) => {
                let hash = hash_of_publish(account_id, payload.as_bytes(), idempotency_key);
                self.lists(ItemKind::Event, event_id) || hash.is_some_and(|hash| self.lists(ItemKind::Publish, hash))
            }
            By::Notices(webhook_ids) => serde_json::from_str(payload).is_ok_and(|notice: Notice| {
                notice.last_error_kind == ErrorKind::QUOTES_RECEIVER && webhook_ids.contains(&notice.webhook_id)
            }),
        }
    }

    /// Returns the days in which the archive can have an event that it covers.
    pub(super) fn days(&self) -> RangeInclusive<NaiveDate> {
        let of_event = self.filter.event_id.map(archive::day_of);
        let day = |time: Option<Time>| of_event.or(time.map(|time| time.date_naive()));
        day(self.filter.since).unwrap_or(NaiveDate::MIN)..=day(self.filter.until).unwrap_or(NaiveDate::MAX)
    }

    /// Says whether it reaches a text that is stored apart from any event, and so may have outlived its own.
    /// A trace with no account may be about any.
    pub(super) fn takes_trace(&self, account_id: Option<AccountId>, trace: &str) -> bool {
        match &self.by {
            By::Text(text) if self.filter.event_id.is_none() => {
                account_id.is_none_or(|own| self.filter.takes_account(own)) && text.is_in(trace)
            }
            By::FilterAlone => self.filter == Filter { accounts: Vec::from_iter(account_id), ..Filter::default() },
            _ => false,
        }
    }
}

/// An event that is published again after a restore has a new id, and the same hash. Without a key nothing says that
/// it is the same event.
pub(super) fn hash_of_publish(account_id: AccountId, payload: &[u8], idempotency_key: Option<&str>) -> Option<Uuid> {
    let digest =
        Sha256::new_with_prefix(format!("{account_id}\n{}\n", idempotency_key?)).chain_update(payload).finalize();
    Some(Uuid::from_bytes(std::array::from_fn(|index| digest[index])))
}
