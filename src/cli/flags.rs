//! The flags that several commands share. Their values are judged by the same rules as the APIs' parameters.

use std::str::FromStr;

use anyhow::{anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use strum::VariantNames;

use super::output::{self, Format};
use crate::model::{AccountId, EventFilter, FieldErrors, Filter, Part, PartKind, limits};
use crate::ops::input::filter::{Bulk, Params};
use crate::ops::merchants::accounts;
use crate::ops::{Ops, Scope, history};

pub type Pairs = Vec<(&'static str, String)>;

/// A command whose subcommands all take `--json`.
#[derive(clap::Args)]
pub struct Subcommands<A: clap::Subcommand> {
    #[command(subcommand)]
    pub action: A,
    #[command(flatten)]
    pub format: Format,
}

/// Takes one of an enum's words, and lists them in the help.
pub fn word<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse::<T>())
}

/// A flag for each part of a filter of deliveries, or of events.
pub struct Filters<const OF_EVENTS: bool = false> {
    given: Pairs,
}

pub type EventFilters = Filters<true>;

impl<const OF_EVENTS: bool> Filters<OF_EVENTS> {
    fn parts() -> Vec<&'static Part> {
        if OF_EVENTS { EventFilter::parts().collect() } else { Filter::parts().collect() }
    }

    pub fn pairs(&self) -> Pairs {
        self.given.clone()
    }
}

impl<const OF_EVENTS: bool> clap::Args for Filters<OF_EVENTS> {
    fn augment_args(command: Command) -> Command {
        command.next_help_heading("Filters").args(Self::parts().into_iter().map(flag_of))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const OF_EVENTS: bool> clap::FromArgMatches for Filters<OF_EVENTS> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Self::parts().into_iter().filter_map(|part| Some((part.name, value_of(part, matches)?)));
        Ok(Self { given: given.collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn flag_of(part: &Part) -> Arg {
    let mut flag = Arg::new(part.name).long(part.flag).help(part.meaning);
    let whole_name = part.name.replace('_', "-");
    if whole_name != part.flag {
        flag = flag.visible_alias(&*whole_name.leak());
    }
    match part.kind {
        PartKind::Ids => flag.value_name("IDS").action(ArgAction::Append),
        PartKind::Texts(placeholder) => flag.value_name(placeholder).action(ArgAction::Append),
        PartKind::Boolean => flag.action(ArgAction::SetTrue),
        PartKind::Text(placeholder) => flag.value_name(placeholder),
    }
}

fn value_of(part: &Part, matches: &ArgMatches) -> Option<String> {
    match part.kind {
        PartKind::Ids | PartKind::Texts(_) => {
            Some(Vec::from_iter(matches.get_many::<String>(part.name)?.cloned()).join(","))
        }
        PartKind::Boolean => matches.get_flag(part.name).then(|| true.to_string()),
        PartKind::Text(_) => matches.get_one(part.name).cloned(),
    }
}

impl Filters {
    /// Returns the filter of a bulk change. It ends now, so that what is published while the operator reads
    /// the count is left alone.
    pub async fn bulk(&self, all: bool, ops: &Ops) -> anyhow::Result<Bulk> {
        let (now, end) = (ops.db.clock.now(), history::end(ops).await?);
        let mut pairs = self.pairs();
        ensure!(all || !pairs.is_empty(), "give a filter such as --account or --since, or --all to mean every account");
        pairs.push(("all", all.to_string()));
        let bulk = Bulk::parse(resolved(ops, Params::new(pairs)).await?, now).map_err(refusal)?;
        let starts_later = bulk.filter().since.is_some_and(|since| since > end);
        ensure!(!starts_later, "--since is in the future; a time with no zone is in UTC");
        // A script would take "found none" for success, and the account that it meant would go on sending.
        accounts::require_all(ops, &bulk.filter().accounts).await?;
        Ok(bulk.ending_by(end))
    }
}

/// The flags of a filter that has only accounts in common with those.
#[derive(clap::Args)]
pub struct Accounts {
    /// Only these accounts' ids, with commas between
    #[arg(long, visible_alias = "account-id", value_name = "IDS")]
    pub account: Vec<String>,
    /// The same by their references
    #[arg(long, value_name = "REFERENCES")]
    pub account_reference: Vec<String>,
}

impl Accounts {
    pub fn pairs(&self) -> Pairs {
        let joined = |values: &[String]| (!values.is_empty()).then(|| values.join(","));
        given([("account_id", joined(&self.account)), ("account_reference", joined(&self.account_reference))])
    }

    pub async fn existing(&self, ops: &Ops) -> anyhow::Result<Vec<AccountId>> {
        existing_accounts(ops, self.pairs()).await
    }
}

/// Returns the ids of the accounts that these flags name, and fails if one is unknown.
pub async fn existing_accounts(ops: &Ops, pairs: Pairs) -> anyhow::Result<Vec<AccountId>> {
    let mut params = resolved(ops, Params::new(pairs)).await?;
    let ids = params.account_ids();
    params.finish().map_err(refusal)?;
    accounts::require_all(ops, &ids).await?;
    Ok(ids)
}

/// Turns `--account-reference` into `--account`.
pub async fn resolved(ops: &Ops, params: Params) -> anyhow::Result<Params> {
    Ok(accounts::resolve(&ops.db.pool, Scope::Operator, params).await?)
}

#[derive(clap::Args)]
pub struct Published {
    /// Published at or after: an age such as 2h, a date in UTC, or an RFC 3339 time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Published before; written as --since is
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl Published {
    /// Returns the parameters of the events in this period that `filters` select.
    pub fn params(self, filters: Pairs) -> Params {
        Params::new(filters.into_iter().chain(given([("since", self.since), ("until", self.until)])))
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
