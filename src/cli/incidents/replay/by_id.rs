//! Replaying listed deliveries, and accounting for every id on the list.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Context, ensure};
use serde::Serialize;
use uuid::Uuid;

use super::{Args, id_file};
use crate::cli::database::commit;
use crate::cli::{input, output, terminal};
use crate::model::Status;
use crate::ops::history::deliveries::{self, Replayed};
use crate::ops::{Ops, Scope};

const AT_A_TIME: usize = 1_000;
const LINES_NAMED: usize = 20;

#[derive(Default, Serialize)]
struct Report {
    matched: usize,
    /// This many of those matched were already delivered. A replay sends them once more.
    already_delivered: usize,
    /// This many of those matched were cancelled or retracted. Naming them has them sent all the same.
    cancelled: usize,
    #[serde(flatten)]
    outcome: Replayed,
    damaged: Vec<String>,
}

pub async fn from_arguments(args: &Args, ops: &Ops, scope: Scope) -> anyhow::Result<()> {
    let (known, mut report) = look_up(ops, scope, &args.ids).await?;
    match known[..] {
        _ if args.dry_run => {}
        // Someone is waiting for this one, so it does not queue behind live traffic.
        [id] if report.outcome.unknown.is_empty() => {
            let replayed = commit(ops, async |change| deliveries::replay(change, Scope::Operator, id).await).await;
            report.outcome.replayed.push(replayed.with_context(|| format!("cannot replay {id}"))?.id);
        }
        _ => replay(ops, &known, &mut report.outcome).await?,
    }
    args.format.print(&report, report.describe(args.dry_run))?;
    let is_whole = report.outcome.unknown.is_empty() && (args.dry_run || report.outcome.replayed.len() == known.len());
    ensure!(is_whole, "not every id can be replayed");
    Ok(())
}

pub async fn from_file(args: &Args, ops: &Ops, scope: Scope, path: &Path) -> anyhow::Result<()> {
    // Ids are ASCII, so the encoding of the text around them does not matter. A byte-order mark tells UTF-16.
    let bytes = input::read(path)?;
    let text = input::with_plain_lines(&encoding_rs::UTF_8.decode(&bytes).0);
    let file = id_file::parse(&text);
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
    let (known, report) = look_up(ops, scope, &file.ids).await?;
    let mut report = Report { damaged: file.damaged, ..report };
    if !args.dry_run && !known.is_empty() {
        let left_out = output::count(report.outcome.unknown.len() + report.damaged.len(), "id is", "ids are");
        args.consent.ask(&format!("Found {}; {left_out} unknown. Replay those found?", report.found()))?;
        replay(ops, &known, &mut report.outcome).await?;
    }
    args.format.print(&report, report.describe(args.dry_run))?;
    ensure!(!known.is_empty(), "no id in {} is a delivery's", path.display());
    Ok(())
}

/// Returns the ids that name a delivery, each once, and a report that lists the others.
async fn look_up(ops: &Ops, scope: Scope, ids: &[Uuid]) -> anyhow::Result<(Vec<Uuid>, Report)> {
    let ids = Vec::from_iter(BTreeSet::from_iter(ids.iter().copied()));
    let mut found = HashSet::new();
    let mut report = Report::default();
    for some in ids.chunks(AT_A_TIME) {
        for delivery in deliveries::by_ids(ops, scope, some).await? {
            found.insert(delivery.id);
            if delivery.status == Status::Delivered {
                report.already_delivered += 1;
            }
            if delivery.is_cancelled_or_retracted() {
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
        progress.inc(some.len() as u64);
    }
    Ok(())
}

impl Report {
    fn found(&self) -> String {
        let kinds = [(self.already_delivered, "already delivered"), (self.cancelled, "cancelled or retracted")];
        let notes: Vec<String> =
            kinds.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{count} {kind}")).collect();
        let found = output::deliveries(self.matched);
        if notes.is_empty() { found } else { format!("{found} ({})", notes.join(", ")) }
    }

    fn describe(&self, dry_run: bool) -> String {
        let Replayed { replayed, unknown, in_flight, webhook_deleted, erased, .. } = &self.outcome;
        let summary = if dry_run {
            format!("Found {}, and replayed none.", self.found())
        } else {
            format!("Replayed {}.", output::deliveries(replayed.len()))
        };
        let causes = [
            (unknown, "no such delivery"),
            (in_flight, "it is being sent now"),
            (webhook_deleted, "its webhook has been deleted"),
            (erased, "its event has been erased"),
        ];
        let refused =
            causes.into_iter().flat_map(|(ids, cause)| ids.iter().map(move |id| [id.to_string(), cause.to_owned()]));
        let damaged = self.damaged.iter().map(|word| [word.clone(), "not a whole id".to_owned()]);
        let table = output::table(["not replayed", "why"], refused.chain(damaged), "");
        format!("{summary}\n\n{table}").trim_end().to_owned()
    }
}
