//! `pixhook import`: moving another sender's accounts and webhooks in, all or nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use heck::ToSnakeCase;
use serde_json::json;

use super::import_file;
use crate::cli::database::actor;
use crate::cli::output::{self, Format};
use crate::cli::{input, terminal};
use crate::dialect::Registry;
use crate::ops::Ops;
use crate::ops::merchants::import::{self, Counts, Report, Row};

#[derive(clap::Args)]
#[command(after_help = format!("Columns: {}", import_file::columns().join(", ")))]
pub struct Args {
    /// CSV or JSON Lines, with a row for each webhook; - is standard input
    file: PathBuf,
    /// Check every row against the database, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Columns of the file to leave out, with commas between
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    ignore: Vec<String>,
    #[command(flatten)]
    format: Format,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    let text = input::read_text(&args.file)?;
    let registry = ops.registry().await?;
    let (rows, mut bad_rows) =
        read(&text, &args.ignore, &registry).with_context(|| format!("cannot import {}", args.file.display()))?;

    let progress = terminal::progress("Importing", rows.len() as u64);
    let mut change = ops.change(actor()).await?;
    let mut report = import::apply(&mut change, rows, |done| progress.inc(done as u64)).await?;
    drop(progress);

    bad_rows.append(&mut report.bad_rows);
    if !bad_rows.is_empty() {
        let errors: Vec<_> = bad_rows.iter().map(|(line, error)| json!({"line": line, "error": error})).collect();
        let lines: Vec<_> =
            bad_rows.iter().map(|(line, error)| format!("line {line}: {}", output::clean(error))).collect();
        if args.format.json {
            args.format.print(&json!({"errors": errors}), "")?;
        }
        output::note(lines.join("\n"));
        bail!("nothing was imported, because {} bad", output::count(lines.len(), "row is", "rows are"));
    }
    if !args.dry_run {
        change.commit().await?;
    }
    args.format.print(&report, describe(&report, args.dry_run))
}

/// Returns the rows that can be read, and by line what is wrong with the others.
fn read(text: &str, ignored: &[String], registry: &Registry) -> anyhow::Result<(Vec<Row>, BTreeMap<usize, String>)> {
    let ignored: Vec<String> = ignored.iter().map(|name| name.to_snake_case()).collect();
    let known = import_file::columns();
    let mut rows = Vec::new();
    let mut bad_rows = BTreeMap::new();
    let mut unknown = BTreeSet::new();
    for (line, record) in import_file::parse(text)? {
        let row = record.and_then(|mut record| {
            record.retain(|name, _| !ignored.contains(name));
            unknown.extend(record.keys().filter(|name| !known.contains(name)).cloned());
            import_file::read_row(line, record, registry).map_err(|errors| errors.to_string())
        });
        match row {
            Ok(row) => rows.push(row),
            Err(error) => {
                bad_rows.insert(line, error);
            }
        }
    }
    // A misspelt is_active, passed over, would wake every paused webhook.
    let unknown = Vec::from_iter(unknown).join(",");
    ensure!(
        unknown.is_empty(),
        "it has unknown columns: {unknown}. Rename them, or add --ignore {unknown}\nThe known columns are {}",
        import_file::columns().join(", ")
    );
    ensure!(!rows.is_empty() || !bad_rows.is_empty(), "it has a header and no rows");
    Ok((rows, bad_rows))
}

fn describe(report: &Report, dry_run: bool) -> String {
    let kinds =
        [("accounts", &report.accounts), ("webhooks", &report.webhooks), ("signing keys", &report.signing_keys)];
    let counts = kinds.map(|(kind, Counts { new, unchanged })| (kind, format!("{new} new, {unchanged} already here")));
    let mut text = output::fields(counts);
    text += if dry_run { "\n\nEvery row is good. This was a dry run, so nothing was stored." } else { "\n\nImported." };
    if !report.accounts_without_key.is_empty() {
        let accounts = output::list(&report.accounts_without_key);
        text +=
            &format!("\nThe FyPay webhooks of these accounts go unsigned until they have a signing_key: {accounts}");
    }
    text
}
