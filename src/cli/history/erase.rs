//! `pixhook erase`: removing a payer's data from the history.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};

use crate::cli::database::commit;
use crate::cli::incidents::job;
use crate::cli::output::{self, Format};
use crate::cli::terminal::{self, Consent};
use crate::cli::{flags, input};
use crate::model::{ErasureStage, ReadAs};
use crate::ops::history::archive;
use crate::ops::jobs::erasures::{self, ErasureCount, Item, QUICK_COUNT, Selection};
use crate::ops::{Ops, brake};

/// The question names this many accounts. `--json` has them all.
const ACCOUNTS_NAMED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Only count what would be erased
    #[arg(long)]
    dry_run: bool,
    /// Fail the pending deliveries, instead of waiting for them to end
    #[arg(long)]
    now: bool,
    /// Start the erasure, and do not follow its progress
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    published: flags::Published,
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
    /// The same by its reference
    #[arg(long, value_name = "REFERENCE")]
    account_reference: Option<String>,
    /// Events that have this CPF, CNPJ, phone, address or these words; - reads it from standard input
    #[arg(long, value_name = "TEXT")]
    containing: Option<String>,
    /// After a restore: what a file from `pixhook export erasures` lists. It implies --now, and goes with no other selector
    #[arg(long, value_name = "FILE", conflicts_with_all = ["event", "account", "account_reference", "containing", "since", "until"])]
    from: Option<PathBuf>,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    let Selectors { event, account, account_reference, containing, from } = args.selectors;
    // The first erasure has waited for these deliveries already, or was told not to.
    let now = args.now || from.is_some();
    let pairs = flags::given([
        ("event_id", event),
        ("account_id", account),
        ("account_reference", account_reference),
        ("containing", input::secret(containing)?),
    ]);
    let params = flags::resolved(ops, args.published.params(pairs)).await?;
    let selection = match from {
        Some(path) => Selection::of_list(read_list(&path)?),
        None => Selection::parse(params, ops.db.clock.now()).map_err(flags::refusal)?,
    };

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

    let mut lines = details(&found, now);
    if args.dry_run {
        lines.insert(0, format!("Found {}, and erased none.", describe(&found)));
        return args.format.print(&found, lines.join("\n"));
    }
    lines.into_iter().for_each(output::note);
    // Even with no event to erase, the job is the record that the request was carried out.
    args.consent.ask(&format!("Erase {}? This cannot be undone.", describe(&found)))?;
    let job = commit(ops, async |change| erasures::create(change, &selection, now, &found).await).await?;
    if args.no_wait {
        return job::print(args.format, &job);
    }
    if brake::show(ops).await?.restored_copy && archive::status(ops).await?.is_some() {
        let job = job::follow_until(ops, job, |job| job.stage == Some(ErasureStage::Archive)).await?;
        output::note("The database's part is done. The archive's follows `pixhook resume`.");
        return job::print(args.format, &job);
    }
    job::follow_and_print(ops, args.format, job).await
}

fn read_list(path: &Path) -> anyhow::Result<Vec<Item>> {
    // Files that were joined have a byte-order mark each.
    let text = input::read_ids(path)?.replace('\u{feff}', "");
    let mut items = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let item = serde_json::from_str(line).ok();
        items.push(item.with_context(|| format!("line {number} is not from `pixhook export erasures`"))?);
    }
    ensure!(!items.is_empty(), "{} is empty: nothing was erased before, or the export was not saved", path.display());
    Ok(items)
}

fn describe(found: &ErasureCount) -> String {
    let at_least = if found.lower_bound { "at least " } else { "" };
    let events = output::events(found.matched);
    match found.in_archive {
        0 => format!("{at_least}{events}"),
        in_archive => format!("{at_least}{events} ({in_archive} in the archive)"),
    }
}

fn details(found: &ErasureCount, now: bool) -> Vec<String> {
    let mut lines = Vec::from_iter(found.read_as.map(|kind| format!("The text is read as {}.", in_words(kind))));
    if found.has_wrong_check_digits {
        lines.push("If it is meant as a CPF or a CNPJ, its check digits are wrong.".to_owned());
    }
    if let Some((first, last)) = found.first_published_at.zip(found.last_published_at) {
        let named = output::list(found.accounts.iter().take(ACCOUNTS_NAMED));
        let more = if found.accounts.len() > ACCOUNTS_NAMED { ", …" } else { "" };
        lines.push(format!(
            "The events are of {}: {named}{more}.",
            output::count(found.accounts.len(), "account", "accounts")
        ));
        lines.push(format!("They were published from {} to {}.", output::time(first), output::time(last)));
    }
    if found.never_arrived > 0 {
        let deliveries = output::count(found.never_arrived, "delivery has", "deliveries have");
        lines.push(format!("{deliveries} never arrived. None can be replayed afterwards."));
    }
    if found.pending > 0 {
        let pending = output::count(found.pending, "pending delivery", "pending deliveries");
        lines.push(if now {
            format!("It fails {pending}.")
        } else {
            format!("It waits for {pending}; --now would not.")
        });
    }
    if found.replies > 0 {
        lines.push(format!("It also takes the replies to {} of other events.", output::deliveries(found.replies)));
    }
    lines
}

fn in_words(kind: ReadAs) -> &'static str {
    match kind {
        ReadAs::Cpf => "a CPF",
        ReadAs::Cnpj => "a CNPJ",
        ReadAs::Phone => "a phone number",
        ReadAs::Address => "an e-mail address",
        ReadAs::Words => "whole words",
    }
}
