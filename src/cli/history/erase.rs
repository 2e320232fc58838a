//! `pixhook erase`: removing a payer's data from the history.

use std::time::Duration;

use crate::cli::database::commit;
use crate::cli::incidents::job;
use crate::cli::output::{self, Format};
use crate::cli::terminal::{self, Consent};
use crate::cli::{flags, input};
use crate::ops::Ops;
use crate::ops::input::params::Params;
use crate::ops::jobs::erasures::{self, ErasureCount, QUICK_COUNT, Selection};

#[derive(clap::Args)]
pub struct Args {
    /// Only count what would be erased
    #[arg(long)]
    dry_run: bool,
    /// Start the erasure, and do not follow its progress
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    selectors: Selectors,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
#[command(next_help_heading = "Selectors (an event must meet all that are given)")]
struct Selectors {
    /// One event
    #[arg(long, visible_alias = "event-id", value_name = "ID")]
    event: Option<String>,
    /// One account's events
    #[arg(long, visible_alias = "account-id", value_name = "ID")]
    account: Option<String>,
    /// Events whose payload holds these 8 characters or more, such as a CPF; - reads them from standard input
    #[arg(long, value_name = "TEXT")]
    containing: Option<String>,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    let Selectors { event, account, containing } = args.selectors;
    let pairs =
        flags::given([("event_id", event), ("account_id", account), ("containing", input::secret(containing)?)]);
    let selection = Selection::parse(Params::new(pairs)).map_err(flags::refusal)?;

    // With `--yes` nobody decides by the count, and the job searches all the events anyway.
    let time_limit = if args.consent.yes && !args.dry_run { QUICK_COUNT } else { Duration::MAX };
    let permit = ops.limiter.for_count().await?;
    let bar = terminal::counter("events searched");
    let found = erasures::count(ops, &selection, time_limit, &permit, |found| bar.set_position(found.searched as u64));
    let found = found.await?;
    drop(bar);
    if let Some(problem) = &found.archive_problem {
        output::note(format!("The archive could not be counted: {}", output::clean(problem)));
    }

    if args.dry_run {
        let mut lines = vec![format!("Found {}, and erased none.", describe(&found))];
        lines.extend(job::keys_note(found.keys_with_text));
        return args.format.print(&found, lines.join("\n"));
    }
    // Even with no event to erase, the job is the record that the request was carried out.
    args.consent.ask(&format!("Erase {}? This cannot be undone.", describe(&found)))?;
    let mut job = commit(ops, async |change| erasures::create(change, &selection, &found).await).await?;
    if !args.no_wait {
        job = job::follow(ops, job).await?;
    }
    job::print(args.format, &job)
}

fn describe(found: &ErasureCount) -> String {
    let at_least = if found.lower_bound { "at least " } else { "" };
    let events = output::events(found.matched);
    match found.in_archive {
        0 => format!("{at_least}{events}"),
        in_archive => format!("{at_least}{events} ({in_archive} in the archive)"),
    }
}
