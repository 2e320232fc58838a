//! `pixhook import`: moving another sender's accounts and webhooks in, and keeping in step with it. One bad row, and
//! nothing is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use heck::ToSnakeCase;

use super::import_file::{self, Records};
use crate::cli::database::actor;
use crate::cli::input;
use crate::cli::output::{self, Format};
use crate::cli::terminal::{Consent, Progress};
use crate::dialect::Registry;
use crate::ops::Ops;
use crate::ops::merchants::import::{Counts, Import, Pass, Report, Row};

/// Text lists this many changes, and this many webhooks of accounts that the file lacks. `--json` has them all.
const LISTED: usize = 50;

#[derive(clap::Args)]
#[command(after_help = format!("Columns: {}", import_file::columns().join(", ")))]
pub struct Args {
    /// CSV or JSON Lines, with a row for each webhook; - is standard input
    file: PathBuf,
    /// Check every row against the database, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Also change what is stored to match the file, after counting and asking. It deletes nothing
    #[arg(long)]
    update: bool,
    /// Columns of the file to leave out, with commas between
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    ignore: Vec<String>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    format: Format,
}

/// The file's rows, less the ignored columns.
struct Rows<'a> {
    records: Records<'a>,
    ignored: Vec<String>,
    registry: &'a Registry,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    let (text, registry) = (input::read_text(&args.file)?, ops.registry().await?);
    let cannot_import = || format!("cannot import {}", args.file.display());
    let ignored = args.ignore.iter().map(|name| name.to_snake_case()).collect();
    let mut rows = Rows { records: Records::of(&text).with_context(cannot_import)?, ignored, registry: &registry };
    let (mut import, mut bad_rows) = rows.survey().with_context(cannot_import)?;
    import.updates = args.update;
    import.join_references(ops).await?;

    let mut progress = Progress::new("Checked", import.rows());
    let mut report = import.run(ops, actor(), Pass::Check, |line| rows.at(line), |more| progress.add(more)).await?;
    drop(progress);
    bad_rows.append(&mut report.bad_rows);
    refuse(&bad_rows, args.format).map_err(|count| anyhow!("nothing was imported, because {count} bad"))?;
    if args.dry_run {
        let text = describe(&report, "Every row is good. This was a dry run, so nothing was stored.");
        return args.format.print(&report, text);
    }
    if !report.has_work() {
        return args.format.print(&report, describe(&report, "All of it is stored already."));
    }
    if args.update && !args.consent.yes {
        output::note(describe(&report, "Every row is good."));
        args.consent.ask("Store these additions and changes?")?;
    }
    drop(report);

    let mut progress = Progress::new("Imported", import.rows());
    let stored = import.run(ops, actor(), Pass::Store, |line| rows.at(line), |more| progress.add(more)).await;
    let stopped = format!(
        "it stopped after {}, and running it again does the rest",
        output::count(progress.done(), "row", "rows")
    );
    drop(progress);
    let report = stored.context(stopped.clone())?;
    refuse(&report.bad_rows, args.format)
        .map_err(|count| anyhow!("{count} bad since a change that was made meanwhile; {stopped}"))?;
    args.format.print(&report, describe(&report, "Imported."))
}

impl Rows<'_> {
    fn record(&mut self, line: usize) -> Result<import_file::Record, String> {
        let mut record = self.records.at(line)?;
        record.retain(|name, _| !self.ignored.contains(name));
        Ok(record)
    }

    fn at(&mut self, line: usize) -> Option<Row> {
        import_file::read_row(line, self.record(line).ok()?, self.registry).ok()
    }

    /// Returns the rows that can be read, and by line what is wrong with the others.
    fn survey(&mut self) -> anyhow::Result<(Import, BTreeMap<usize, String>)> {
        let (mut import, mut bad_rows, lines) = (Import::default(), BTreeMap::new(), self.records.lines());
        ensure!(!lines.is_empty(), "it has a header and no rows");
        let (mut progress, mut columns) = (Progress::new("Read", lines.len()), BTreeSet::new());
        for line in lines {
            let added = self.record(line).and_then(|record| {
                columns.extend(record.keys().cloned());
                import.add(import_file::read_row(line, record, self.registry).map_err(|errors| errors.to_string())?)
            });
            bad_rows.extend(added.err().map(|error| (line, error)));
            progress.add(1);
        }
        // A misspelt is_active, passed over, would wake every paused webhook.
        let known = import_file::columns();
        let unknown = Vec::from_iter(columns.iter().filter(|name| !known.contains(name)).cloned()).join(",");
        ensure!(
            unknown.is_empty(),
            "it has unknown columns: {unknown}. Rename them, or add --ignore {unknown}\nThe known columns are {}",
            known.join(", ")
        );
        Ok((import, bad_rows))
    }
}

/// Prints the bad rows, if there are any, and fails with their count, as in "2 rows are".
fn refuse(bad_rows: &BTreeMap<usize, String>, format: Format) -> Result<(), String> {
    if bad_rows.is_empty() {
        return Ok(());
    }
    if format.json {
        #[derive(serde::Serialize)]
        struct BadRow<'a> {
            line: usize,
            error: &'a str,
        }
        let errors = Vec::from_iter(bad_rows.iter().map(|(&line, error)| BadRow { line, error }));
        // The rows follow on standard error, whether or not this can be written.
        let _ = format.print(&BTreeMap::from([("errors", errors)]), "");
    }
    bad_rows.iter().for_each(|(line, error)| output::note(format!("line {line}: {}", output::clean(error))));
    Err(output::count(bad_rows.len(), "row is", "rows are"))
}

fn describe(report: &Report, verdict: &str) -> String {
    let kinds =
        [("accounts", &report.accounts), ("webhooks", &report.webhooks), ("signing keys", &report.signing_keys)];
    let tally =
        |Counts { new, changed, unchanged }: &Counts| format!("{new} new, {changed} changed, {unchanged} already here");
    let mut parts = vec![output::fields(kinds.map(|(kind, counts)| (kind, tally(counts))))];
    let and_more = |left_out: usize| (left_out > 0).then(|| format!("And {left_out} more, which --json lists."));

    if !report.changes.is_empty() {
        let mut by_field: BTreeMap<&str, usize> = BTreeMap::new();
        for field in report.changes.iter().flat_map(|change| &change.fields) {
            *by_field.entry(field).or_default() += 1;
        }
        parts.push(format!(
            "Changes: {}.",
            output::list(by_field.iter().map(|(field, count)| format!("{count} in {field}")))
        ));
        let rows = report.changes.iter().take(LISTED).map(|change| {
            [
                change.line.to_string(),
                change.account_id.to_string(),
                output::or_dash(change.webhook_id),
                output::list(&change.fields),
            ]
        });
        parts.push(output::table(["line", "account", "webhook", "changes"], rows, ""));
        parts.extend(and_more(report.changes.len().saturating_sub(LISTED)));
    }
    if let Some(lacking) = report.lacking.as_ref().filter(|lacking| !lacking.is_empty()) {
        let (own, shown) = (report.lacking_in_its_accounts, report.lacking_in_its_accounts + LISTED);
        parts.push(format!(
            "The file lacks {}, {own} of them in its own accounts. None is deleted, so each still gets its events:",
            output::count(lacking.len(), "stored webhook", "stored webhooks")
        ));
        let rows = lacking
            .iter()
            .take(shown)
            .map(|one| [one.webhook_id.to_string(), one.account_id.to_string(), one.url.clone()]);
        parts.push(output::table(["webhook", "account", "url"], rows, ""));
        parts.extend(and_more(lacking.len().saturating_sub(shown)));
    }
    parts.push(verdict.to_owned());
    if !report.accounts_without_key.is_empty() {
        let accounts = output::list(&report.accounts_without_key);
        parts.push(format!(
            "The FyPay webhooks of these accounts go unsigned until they have a signing_key: {accounts}"
        ));
    }
    parts.join("\n\n")
}
