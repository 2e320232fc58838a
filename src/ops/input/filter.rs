//! Reading a search or a bulk change from its [`Params`].

pub use super::params::Params;
use super::params::parse_word;
pub use super::search::Paging;
use crate::model::{EventFilter, FieldErrors, Filter, Time, message};

/// A filter, with `limit` and `cursor`.
#[derive(Clone, Debug, Default)]
pub struct Search {
    pub filter: Filter,
    pub paging: Paging,
}

impl Search {
    /// An age such as `2h` counts back from `now`.
    pub fn parse(mut params: Params, now: Time) -> Result<Self, FieldErrors> {
        let search = Self { filter: take_filter(&mut params, now), paging: Paging::take(&mut params) };
        params.finish().map(|()| search)
    }
}

/// A filter of events, with `limit` and `cursor`.
#[derive(Clone, Debug, Default)]
pub struct EventSearch {
    pub filter: EventFilter,
    pub paging: Paging,
}

impl EventSearch {
    pub fn parse(mut params: Params, now: Time) -> Result<Self, FieldErrors> {
        let shared = take_shared_filter(&mut params, now);
        let filter = EventFilter { shared, idempotency_key: params.text("idempotency_key") };
        let paging = Paging::take(&mut params);
        params.finish().map(|()| Self { filter, paging })
    }
}

/// What a bulk change is to touch. Its filter is empty only if `all` was asked for.
#[derive(Clone, Debug)]
pub struct Bulk {
    filter: Filter,
    /// Its `until` is only the time of its count.
    pub ends_at_count: bool,
}

impl Bulk {
    pub fn parse(mut params: Params, now: Time) -> Result<Self, FieldErrors> {
        let filter = take_filter(&mut params, now);
        let all = params.flag("all") == Some(true);
        params.finish()?;
        if filter == Filter::default() && !all {
            return Err(FieldErrors::one("all", message!("all-required")));
        }
        Ok(Self { filter, ends_at_count: false })
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Ends the filter at the time of its count, so that the change leaves alone what came later.
    pub fn ending_by(mut self, counted_at: Time) -> Self {
        let until = self.filter.until.unwrap_or(counted_at);
        self.ends_at_count = until >= counted_at;
        self.filter.until = Some(until.min(counted_at));
        self
    }

    /// Changes a filter that has passed the check.
    pub fn map(self, change: impl FnOnce(Filter) -> Filter) -> Self {
        Self { filter: change(self.filter), ..self }
    }
}

fn take_filter(params: &mut Params, now: Time) -> Filter {
    let shared = take_shared_filter(params, now);
    Filter {
        webhook_id: params.id("webhook_id"),
        event_id: params.id("event_id"),
        status: params.take("status", |list| list.split(',').map(parse_word).collect()).unwrap_or_default(),
        reason: params.take("reason", parse_word),
        retracted: params.flag("retracted"),
        ..shared
    }
}

/// Takes the parts by which both events and deliveries are found.
fn take_shared_filter(params: &mut Params, now: Time) -> Filter {
    let mut filter = Filter {
        accounts: params.account_ids(),
        event_type: params.text("event_type"),
        end_to_end_id: params.text("end_to_end_id"),
        external_id: params.text("external_id"),
        transaction_id: params.text("transaction_id"),
        ..Filter::default()
    };
    (filter.since, filter.until) = params.period(now);
    filter
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Part, PartKind};

    fn from_json(json: &str) -> Result<Bulk, FieldErrors> {
        Bulk::parse(
            Params::from_json_filters(&crate::model::json::members(json).unwrap()),
            "2026-03-01T12:00:00Z".parse().unwrap(),
        )
    }

    #[test]
    fn a_filter_survives_being_written_out() {
        let bulk = from_json(
            r#"{"account_id": 7, "webhook_id": "019B57AA-0000-7000-8000-00000000000A", "status": "Failed, expired",
                "event_id": "019b57aa-0000-7000-8000-00000000000b", "reason": "cancelled", "event_type": "CashIn",
                "end_to_end_id": "E1", "external_id": "pedido & cia", "since": "2h", "until": "2026-03-02"}"#,
        );
        let filter = bulk.unwrap().filter;
        assert_eq!(filter.pairs().len(), 10);
        assert_eq!(Search::parse(Params::new(filter.pairs()), Time::default()).unwrap().filter, filter);
    }

    /// Gives each part a value that it takes.
    fn with_values(parts: impl Iterator<Item = &'static Part>) -> Vec<(&'static str, String)> {
        let value_of = |part: &Part| match (part.name, part.kind) {
            ("status", _) => "failed",
            ("reason", _) => "cancelled",
            (_, PartKind::Ids) => "7,8",
            (_, PartKind::Boolean) => "true",
            (_, PartKind::Text("TIME")) => "2026-03-01T12:00:00Z",
            (_, PartKind::Text(_) | PartKind::Texts(_)) => "019b57aa-0000-7000-8000-00000000000a",
        };
        // `accounts::resolve` reads the references.
        parts
            .filter(|part| part.name != "account_reference")
            .map(|part| (part.name, value_of(part).to_owned()))
            .collect()
    }

    #[test]
    fn every_listed_part_is_read_and_written() {
        let given = with_values(Filter::parts());
        let filter = Search::parse(Params::new(given.clone()), Time::default()).unwrap().filter;
        assert_eq!(filter.pairs(), given);
        assert_eq!(filter.parts_of_deliveries(), ["webhook_id", "status", "reason", "retracted"]);

        let given = with_values(EventFilter::parts());
        let filter = EventSearch::parse(Params::new(given.clone()), Time::default()).unwrap().filter;
        assert_eq!(filter.pairs(), given);
    }

    #[test]
    fn nothing_doubtful_widens_a_bulk_change() {
        for (json, field) in [
            (r#"{}"#, "all"),
            (r#"{"all": false}"#, "all"),
            (r#"{"all": true, "acount_id": 7}"#, "acount_id"),
            (r#"{"all": true, "account_id": null}"#, "account_id"),
            (r#"{"all": true, "account_id": []}"#, "account_id"),
            (r#"{"all": true, "account_id": [7, null]}"#, "account_id"),
            (r#"{"all": true, "account_id": ","}"#, "account_id"),
            (r#"{"all": true, "account_reference": "mer_7"}"#, "account_reference"),
            (r#"{"all": true, "external_id": ["a"]}"#, "external_id"),
            (r#"{"all": true, "external_id": " "}"#, "external_id"),
            (r#"{"all": true, "external_id": "a\u0000b"}"#, "external_id"),
            (r#"{"all": true, "status": "failed,"}"#, "status"),
            (r#"{"all": true, "limit": 5}"#, "limit"),
            (r#"{"since": "1h", "since": "90d"}"#, "since"),
            (r#"{"since": "1h", "until": "2h"}"#, "until"),
        ] {
            assert_eq!(from_json(json).unwrap_err().0.into_keys().collect::<Vec<_>>(), [field], "{json}");
        }
        assert_eq!(from_json(r#"{"all": true}"#).unwrap().filter, Filter::default());
    }
}
