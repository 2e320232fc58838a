//! The flags that several commands share. Their values are judged by the same rules as the APIs' parameters.

use std::str::FromStr;

use anyhow::{anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::output;
use crate::model::{AccountId, FieldErrors, limits};
use crate::ops::input::filter::{Bulk, Params};
use crate::ops::{Ops, history};

pub type Pairs = Vec<(&'static str, String)>;

/// Takes one of an enum's words, and lists them in the help.
pub fn word<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse::<T>())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// One account's deliveries
    #[arg(long, visible_alias = "account-id", value_name = "ID")]
    pub account: Option<AccountId>,
    /// Those to one webhook
    #[arg(long, visible_alias = "webhook-id", value_name = "ID")]
    webhook: Option<String>,
    /// Those of one event
    #[arg(long, visible_alias = "event-id", value_name = "ID")]
    event: Option<String>,
    /// pending, delivered, failed or expired, or several with commas between
    #[arg(long)]
    status: Option<String>,
    /// Why they failed or expired, such as attempts_exhausted
    #[arg(long)]
    reason: Option<String>,
    /// Only those whose event was retracted
    #[arg(long)]
    retracted: bool,
    #[command(flatten)]
    shared: SharedFilters,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct EventFilters {
    /// One account's events
    #[arg(long, visible_alias = "account-id", value_name = "ID")]
    account: Option<AccountId>,
    /// The key that it was published with
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten)]
    shared: SharedFilters,
}

// These flags find both events and deliveries.
#[derive(clap::Args)]
struct SharedFilters {
    /// Such as pix.charge.paid
    #[arg(long, value_name = "TYPE")]
    event_type: Option<String>,
    /// A payment's PIX end-to-end id
    #[arg(long, value_name = "ID")]
    end_to_end_id: Option<String>,
    /// The merchant's own id for a payment
    #[arg(long, value_name = "ID")]
    external_id: Option<String>,
    /// A payload's transactionId, medId or txid
    #[arg(long, value_name = "ID")]
    transaction_id: Option<String>,
    /// Published at or after: an age such as 2h, a date in UTC, or an RFC 3339 time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Published before; written as --since is
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl SharedFilters {
    fn pairs(&self) -> Pairs {
        given([
            ("event_type", self.event_type.clone()),
            ("end_to_end_id", self.end_to_end_id.clone()),
            ("external_id", self.external_id.clone()),
            ("transaction_id", self.transaction_id.clone()),
            ("since", self.since.clone()),
            ("until", self.until.clone()),
        ])
    }
}

impl EventFilters {
    pub fn pairs(&self) -> Pairs {
        let own = given([
            ("account_id", self.account.map(|id| id.to_string())),
            ("idempotency_key", self.idempotency_key.clone()),
        ]);
        [own, self.shared.pairs()].concat()
    }
}

impl Filters {
    pub fn pairs(&self) -> Pairs {
        let own = given([
            ("account_id", self.account.map(|id| id.to_string())),
            ("webhook_id", self.webhook.clone()),
            ("event_id", self.event.clone()),
            ("status", self.status.clone()),
            ("reason", self.reason.clone()),
            ("retracted", self.retracted.then(|| true.to_string())),
        ]);
        [own, self.shared.pairs()].concat()
    }

    /// Returns the filter of a bulk change. It ends now, so that what is published while the operator reads
    /// the count is left alone.
    pub async fn bulk(&self, all: bool, ops: &Ops) -> anyhow::Result<Bulk> {
        let (now, end) = (ops.db.clock.now(), history::end(ops).await?);
        let mut pairs = self.pairs();
        ensure!(all || !pairs.is_empty(), "give a filter such as --account or --since, or --all to mean every account");
        pairs.push(("all", all.to_string()));
        let bulk = Bulk::parse(Params::new(pairs), now).map_err(refusal)?;
        let starts_later = bulk.filter().since.is_some_and(|since| since > end);
        ensure!(!starts_later, "--since is in the future; a time with no zone is in UTC");
        Ok(bulk.ending_by(end))
    }
}

#[derive(clap::Args)]
pub struct Page {
    /// The most rows to print
    #[arg(long, default_value_t = limits::PAGE_DEFAULT, value_name = "ROWS", help_heading = None)]
    pub limit: i64,
    /// Go on from where an earlier page ended
    #[arg(long, allow_hyphen_values = true, help_heading = None)]
    pub cursor: Option<String>,
}

impl Page {
    /// Returns the parameters of this page of the list that `filters` select.
    pub fn params(&self, filters: Pairs) -> Params {
        let paging = given([("limit", Some(self.limit.to_string())), ("cursor", self.cursor.clone())]);
        Params::new(filters.into_iter().chain(paging))
    }
}

/// Adds to a page's table the flag that gets the next page.
pub fn paged(table: String, next_cursor: Option<&String>) -> String {
    match next_cursor {
        Some(cursor) => format!("{table}\n\nThere are more. Add --cursor {cursor}"),
        None => table,
    }
}

pub fn given<const N: usize>(pairs: [(&'static str, Option<String>); N]) -> Pairs {
    pairs.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// Reports the errors of parameters, under their flags' names.
pub fn refusal(errors: FieldErrors) -> anyhow::Error {
    let flags = errors.0.into_iter().map(|(name, messages)| (format!("--{}", name.replace('_', "-")), messages));
    anyhow!(output::clean(&FieldErrors(flags.collect()).to_string()))
}
