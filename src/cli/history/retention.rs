//! `pixhook retention` and `pixhook archive`: how long the database keeps events, and where they go afterwards.

use anyhow::Context;
use serde_json::json;

use super::event;
use crate::cli::database::{commit, with_ops};
use crate::cli::flags;
use crate::cli::output::{self, Format};
use crate::cli::terminal::Consent;
use crate::config::Database;
use crate::model::duration::Period;
use crate::model::limits;
use crate::ops::Ops;
use crate::ops::history::archive::find::{self, Query};
use crate::ops::history::archive::{self, ArchiveStatus};
use crate::ops::history::retention::{self, Retention};

pub type RetentionArgs = flags::Subcommands<RetentionAction>;

#[derive(clap::Subcommand)]
pub enum RetentionAction {
    /// Set the cluster's period. If it is shorter than the present one, this counts the older events and asks
    Set {
        /// Such as 90d, 6months or 5y; off keeps everything
        period: Period,
        #[command(flatten)]
        consent: Consent,
    },
}

pub async fn run_retention(
    RetentionArgs { action: RetentionAction::Set { period, consent }, format }: RetentionArgs,
    ops: &Ops,
) -> anyhow::Result<()> {
    let present = retention::show(ops).await?;
    let older = retention::count_older(ops, period).await?;
    if period < present.period {
        let more = if older > limits::EXACT_COUNT { "at least " } else { "" };
        let fate = if present.archives { "moved to the archive" } else { "REMOVED FOR GOOD" };
        let events = output::events(older);
        output::note(format!("Older than {period}: {more}{events}. Each is {fate} once it is finished with."));
        consent.ask(&format!("Shorten the period from {} to {period}?", present.period))?;
    }
    commit(ops, async |change| retention::set(change, period).await).await?;

    let mut text = format!("Retention: {}.", Retention { period, ..present });
    if period < present.period {
        text += "\nA node that starts with a longer PIXHOOK_RETENTION lengthens it again, so change that too.";
    }
    format.print(&json!({"period": period, "archives": present.archives, "older_events": older}), text)
}

#[derive(clap::Args)]
pub struct ArchiveArgs {
    #[command(subcommand)]
    command: ArchiveAction,
}

#[derive(clap::Subcommand)]
enum ArchiveAction {
    /// Show the archived events that have an id. It needs no database
    Find(Box<Find>),
    /// Make the database forget its archive, so that retention only removes
    Off(Consent),
}

#[derive(clap::Args)]
struct Find {
    #[command(flatten)]
    ids: Ids,
    #[command(flatten)]
    published: flags::Published,
    /// The most events to print
    #[arg(long, default_value_t = 1_000, value_name = "EVENTS", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
#[group(required = true)]
struct Ids {
    /// The event's id
    #[arg(long, visible_alias = "event-id", value_name = "ID")]
    event: Option<String>,
    /// The id of one of its deliveries
    #[arg(long, visible_alias = "delivery-id", value_name = "ID")]
    delivery: Option<String>,
    /// A payment's PIX end-to-end id
    #[arg(long, value_name = "ID")]
    end_to_end_id: Option<String>,
    /// The merchant's own id for a payment
    #[arg(long, value_name = "ID")]
    external_id: Option<String>,
    /// Any other of its payment ids, such as a transactionId, medId or txid
    #[arg(long, value_name = "ID")]
    transaction_id: Option<String>,
}

pub async fn run_archive(args: ArchiveArgs, database: &Database) -> anyhow::Result<()> {
    match args.command {
        ArchiveAction::Find(args) => show_matches(*args, database).await,
        ArchiveAction::Off(consent) => with_ops(database, async |ops| turn_off(consent, ops).await).await,
    }
}

async fn show_matches(Find { ids, published, limit, format }: Find, database: &Database) -> anyhow::Result<()> {
    let location = database.archive()?.context("PIXHOOK_ARCHIVE_URL is not set")?;
    let pairs = flags::given([
        ("event_id", ids.event),
        ("delivery_id", ids.delivery),
        ("end_to_end_id", ids.end_to_end_id),
        ("external_id", ids.external_id),
        ("transaction_id", ids.transaction_id),
    ]);
    let query = Query::parse(published.params(pairs), chrono::Utc::now()).map_err(flags::refusal)?;
    let found = find::find(&location, &query, limit as usize).await?;

    let described: Vec<String> = found.events.iter().map(event::describe).collect();
    let text = if described.is_empty() { "No archived event matches.".to_owned() } else { described.join("\n\n\n") };
    format.print(&found.events, text)?;
    if found.has_more {
        output::note("There are more. Raise --limit, or narrow the search with --since and --until.");
    }
    Ok(())
}

async fn turn_off(consent: Consent, ops: &Ops) -> anyhow::Result<()> {
    let Some(status) = archive::status(ops).await? else { return output::print("The database has no archive.") };
    let question = format!(
        "If a retention period is set, older events will be removed for good. \
         Erasures will no longer reach {}. Turn the archive off?",
        status.url
    );
    consent.ask(&question)?;
    commit(ops, archive::turn_off).await?;
    output::print("The archive is off. A sending node that still has PIXHOOK_ARCHIVE_URL turns it on again.")
}

/// Returns the archive's line in `pixhook status`.
pub fn state(status: &ArchiveStatus) -> String {
    let overdue = std::time::Duration::from_secs(status.overdue_seconds as u64);
    let pace = if overdue.is_zero() {
        "on time".to_owned()
    } else {
        format!("BEHIND by {}", humantime::format_duration(overdue))
    };
    match &status.problem {
        Some(problem) => format!("{}, {pace}; a node has just FAILED: {problem}", status.url),
        None => format!("{}, {pace}", status.url),
    }
}
