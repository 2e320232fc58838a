//! `pixhook replay`: sending deliveries again, by filter or by a list of ids, each of which it accounts for.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Serialize;
use uuid::Uuid;

use super::{id_file, job};
use crate::cli::database::commit;
use crate::cli::flags::{self, Filters};
use crate::cli::input;
use crate::cli::output::{self, Format};
use crate::cli::terminal::{self, Consent};
use crate::model::{Filter, HeldReason, Reason, Status};
use crate::ops::history::deliveries::{self, Replayed};
use crate::ops::jobs::replays::{self, ReplayReceipt};
use crate::ops::{Ops, Scope, brake};

const AT_A_TIME: usize = 1_000;
const LINES_NAMED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Deliveries to replay, whatever their status. A merchant quotes this id as X-Owem-Event-Id
    #[arg(value_name = "ID", conflicts_with_all = ["file", "all"])]
    ids: Vec<Uuid>,
    /// Replay every delivery whose id stands in this text or CSV file; - is standard input
    #[arg(long, short, conflicts_with = "all")]
    file: Option<PathBuf>,
    /// With no filter: replay all that failed or expired, in every account
    #[arg(long)]
    all: bool,
    /// Send one delivery although its event has been retracted as false
    #[arg(long)]
    send_retracted: bool,
    /// Only count what would be replayed
    #[arg(long)]
    dry_run: bool,
    /// Start a replay by filter, and do not follow its progress
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    ensure!(!args.send_retracted || args.ids.len() == 1, "--send-retracted takes exactly one id");
    if !args.dry_run && brake::show(ops).await?.paused {
        output::note("Sending is paused, so what is replayed waits for `pixhook resume`.");
    }
    if args.ids.is_empty() && args.file.is_none() {
        return by_filter(&args, ops).await;
    }
    let has_other_filter = args.filters.pairs().iter().any(|(name, _)| !name.starts_with("account_"));
    ensure!(!has_other_filter, "ids can be limited by --account, and by no other filter");
    let within = Filter { accounts: flags::existing_accounts(ops, args.filters.pairs()).await?, ..Filter::default() };
    match &args.file {
        Some(path) => from_file(&args, ops, &within, path).await,
        None => from_arguments(&args, ops, &within).await,
    }
}

async fn by_filter(args: &Args, ops: &Ops) -> anyhow::Result<()> {
    let bulk = args.filters.bulk(args.all, ops).await?;
    let permit = ops.limiter.for_count().await?;
    let (found, breakdown) = replays::preview(ops, Scope::Operator, &bulk, &permit).await?;
    note_pauses(&breakdown.by_pause);
    if breakdown.in_flight > 0 {
        output::note(format!("Left out as being sent now: {}.", output::deliveries(breakdown.in_flight)));
    }
    let count = job::counted(found.matched, found.lower_bound);
    if args.dry_run || found.matched == 0 {
        let mut lines = vec![format!("Found {count}, and replayed none.")];
        if bulk.filter().status.is_empty() {
            lines[0] += " Without --status, only failed and expired ones count.";
        }
        lines.extend(left_out(&found));
        return args.format.print(&found, lines.join("\n"));
    }
    for line in left_out(&found) {
        output::note(line);
    }
    args.consent.ask(&format!("Replay {count}?"))?;
    let mut replay = commit(ops, async |change| replays::create(change, Scope::Operator, &bulk, &permit).await).await?;
    if !args.no_wait {
        replay = job::follow(ops, replay).await?;
    }
    job::print(args.format, &replay)
}

/// The brake has been told of already.
fn note_pauses(counts: &BTreeMap<HeldReason, i64>) {
    for (pause, count) in counts.iter().filter(|(pause, _)| pause.is_pause() && **pause != HeldReason::SendingPaused) {
        output::note(format!("{} will wait, held as {pause}, until someone ends that.", output::deliveries(*count)));
    }
}

fn left_out(found: &ReplayReceipt) -> Vec<String> {
    let mut lines = Vec::new();
    if found.retrying > 0 {
        let count = job::counted(found.retrying, found.lower_bound);
        lines.push(format!("Left out as still pending: {count}. Add pending to --status to take them."));
    }
    if found.cancelled > 0 {
        let count = job::counted(found.cancelled, found.lower_bound);
        lines.push(format!(
            "Left out as cancelled or retracted: {count}. Only --reason cancelled takes the former, and no bulk replay the latter."
        ));
    }
    if found.of_deleted_webhooks > 0 {
        let count = job::counted(found.of_deleted_webhooks, found.lower_bound);
        lines.push(format!(
            "Left out as a deleted webhook's: {count}. `pixhook webhook catch-up` sends their events to another."
        ));
    }
    lines
}

#[derive(Default, Serialize)]
struct Report {
    matched: usize,
    /// This many of those matched were already delivered. A replay sends them once more.
    already_delivered: usize,
    /// This many of those matched were cancelled, and naming them has them sent all the same.
    cancelled: usize,
    of_retracted_events: usize,
    #[serde(flatten)]
    outcome: Replayed,
    damaged: Vec<String>,
}

async fn from_arguments(args: &Args, ops: &Ops, within: &Filter) -> anyhow::Result<()> {
    let (known, mut report) = look_up(ops, within, &args.ids).await?;
    match known[..] {
        _ if args.dry_run => {}
        // Someone is waiting for this one, so it does not queue behind live traffic.
        [id] if report.outcome.unknown.is_empty() => {
            let replayed =
                commit(ops, async |change| deliveries::replay(change, Scope::Operator, id, args.send_retracted).await)
                    .await;
            report.outcome.replayed.push(replayed.with_context(|| format!("cannot replay {id}"))?.id);
        }
        _ => replay(ops, &known, &mut report.outcome).await?,
    }
    args.format.print(&report, report.describe(args.dry_run))?;
    note_pauses(&deliveries::count_held(ops, Scope::Operator, &report.outcome.replayed).await?);
    let is_whole = report.outcome.unknown.is_empty() && (args.dry_run || report.outcome.replayed.len() == known.len());
    ensure!(is_whole, "not every id can be replayed");
    Ok(())
}

async fn from_file(args: &Args, ops: &Ops, within: &Filter, path: &Path) -> anyhow::Result<()> {
    let file = id_file::parse(&input::read_ids(path)?);
    ensure!(
        !file.ids.is_empty() || !file.damaged.is_empty(),
        "{} holds no delivery id. Expected UUIDs, in a file saved as UTF-8 text or CSV",
        path.display()
    );
    if !file.skipped_lines.is_empty() {
        let lines = output::count(file.skipped_lines.len(), "line", "lines");
        let more = if file.skipped_lines.len() > LINES_NAMED { ", …" } else { "" };
        let numbers = output::list(file.skipped_lines.iter().take(LINES_NAMED));
        output::note(format!("Skipped {lines} with no id: line {numbers}{more}"));
    }
    let (known, report) = look_up(ops, within, &file.ids).await?;
    let mut report = Report { damaged: file.damaged, ..report };
    if !args.dry_run && !known.is_empty() {
        let left_out = output::count(report.outcome.unknown.len() + report.damaged.len(), "id is", "ids are");
        args.consent.ask(&format!("Found {}; {left_out} unknown. Replay those found?", report.found()))?;
        replay(ops, &known, &mut report.outcome).await?;
    }
    args.format.print(&report, report.describe(args.dry_run))?;
    note_pauses(&deliveries::count_held(ops, Scope::Operator, &report.outcome.replayed).await?);
    ensure!(!known.is_empty(), "no id in {} is a delivery's", path.display());
    Ok(())
}

/// Returns the ids that name a delivery, each once, and a report that lists the others.
async fn look_up(ops: &Ops, within: &Filter, ids: &[Uuid]) -> anyhow::Result<(Vec<Uuid>, Report)> {
    let ids = Vec::from_iter(BTreeSet::from_iter(ids.iter().copied()));
    let mut found = HashSet::new();
    let mut report = Report::default();
    for some in ids.chunks(AT_A_TIME) {
        let of_any_account = deliveries::by_ids(ops, Scope::Operator, some).await?;
        for delivery in of_any_account.iter().filter(|delivery| within.takes_account(delivery.account_id)) {
            found.insert(delivery.id);
            if delivery.status == Status::Delivered {
                report.already_delivered += 1;
            }
            if delivery.retracted {
                report.of_retracted_events += 1;
            } else if delivery.failed_for(Reason::Cancelled) {
                report.cancelled += 1;
            }
        }
    }
    let (known, unknown): (Vec<Uuid>, Vec<Uuid>) = ids.into_iter().partition(|id| found.contains(id));
    report.outcome.unknown = unknown;
    report.matched = known.len();
    Ok((known, report))
}

/// `--account` only narrowed the ids. It is still an operator who names them.
async fn replay(ops: &Ops, ids: &[Uuid], total: &mut Replayed) -> anyhow::Result<()> {
    let progress = terminal::progress("Replaying", ids.len() as u64);
    for some in ids.chunks(AT_A_TIME) {
        let outcome = commit(ops, async |change| deliveries::replay_many(change, Scope::Operator, some).await).await;
        let outcome = outcome.with_context(|| format!("stopped after {}", output::deliveries(total.replayed.len())))?;
        total.replayed.extend(outcome.replayed);
        total.unknown.extend(outcome.unknown);
        total.in_flight.extend(outcome.in_flight);
        total.webhook_deleted.extend(outcome.webhook_deleted);
        total.erased.extend(outcome.erased);
        total.retracted.extend(outcome.retracted);
        total.withheld.extend(outcome.withheld);
        progress.inc(some.len() as u64);
    }
    Ok(())
}

impl Report {
    fn found(&self) -> String {
        let kinds = [
            (self.already_delivered, "already delivered"),
            (self.cancelled, "cancelled"),
            (self.of_retracted_events, "retracted"),
        ];
        let notes: Vec<String> =
            kinds.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{count} {kind}")).collect();
        let found = output::deliveries(self.matched);
        if notes.is_empty() { found } else { format!("{found} ({})", notes.join(", ")) }
    }

    fn describe(&self, dry_run: bool) -> String {
        let Replayed { replayed, unknown, in_flight, webhook_deleted, erased, retracted, withheld, .. } = &self.outcome;
        let summary = if dry_run {
            format!("Found {}, and replayed none.", self.found())
        } else {
            format!("Replayed {}.", output::deliveries(replayed.len()))
        };
        let causes = [
            (unknown, "no such delivery"),
            (in_flight, "it is being sent now"),
            (webhook_deleted, "its webhook has been deleted"),
            (withheld, "a cancellation, retraction or erasure that covers it is running"),
            (erased, "its event has been erased"),
            (retracted, "its event has been retracted; only --send-retracted with its id alone sends it"),
        ];
        let refused =
            causes.into_iter().flat_map(|(ids, cause)| ids.iter().map(move |id| [id.to_string(), cause.to_owned()]));
        let damaged = self.damaged.iter().map(|word| [word.clone(), "not a whole id".to_owned()]);
        let table = output::table(["not replayed", "why"], refused.chain(damaged), "");
        format!("{summary}\n\n{table}").trim_end().to_owned()
    }
}
