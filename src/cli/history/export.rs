//! `pixhook export`: the history of deliveries, the webhooks or the erasures, as a file on standard output.
//! Exporting webhooks is the only way to read stored secrets.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Instant;

use anyhow::{Context, ensure};
use futures_util::TryStreamExt;
use indicatif::ProgressBar;
use serde::Serialize;

use crate::cli::database::actor;
use crate::cli::flags::{self, Accounts, Filters};
use crate::cli::output;
use crate::cli::terminal::NOTE_EVERY;
use crate::ops::exports::deliveries::{Chunk, Export, FileFormat};
use crate::ops::exports::webhooks;
use crate::ops::input::filter::{Params, Search};
use crate::ops::jobs::erasures;
use crate::ops::{Ops, Scope};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// Write every delivery that matches, oldest first, with its body and attempts
    Deliveries(Box<DeliveriesArgs>),
    /// Write every account and webhook as JSON Lines, for `pixhook import`
    Webhooks(WebhooksArgs),
    /// Write the ids of all that has been erased as JSON Lines, for `pixhook erase --from` after a restore
    Erasures,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    match args.what {
        What::Deliveries(args) => export_deliveries(*args, ops).await,
        What::Webhooks(args) => export_webhooks(args, ops).await,
        What::Erasures => export_erasures(ops).await,
    }
}

/// Writes whole lines of the file. It breaks once the reader has seen enough, as `head` does.
fn write(lines: &[u8]) -> anyhow::Result<ControlFlow<()>> {
    let mut stdout = io::stdout().lock();
    let written = if stdout.is_terminal() {
        let text = String::from_utf8_lossy(lines);
        text.lines().try_for_each(|line| writeln!(stdout, "{}", output::clean(line)))
    } else {
        stdout.write_all(lines)
    };
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(ControlFlow::Break(())),
        written => written.map(ControlFlow::Continue).context("cannot write to standard output"),
    }
}

fn write_json(rows: &[impl Serialize]) -> anyhow::Result<ControlFlow<()>> {
    let mut lines = Vec::new();
    for row in rows {
        serde_json::to_writer(&mut lines, row)?;
        lines.push(b'\n');
    }
    write(&lines)
}

/// While one batch is being written, the database is reading the next ones.
const BATCHES_AT_ONCE: usize = 4;

#[derive(clap::Args)]
pub struct DeliveriesArgs {
    /// A spreadsheet with a row for each attempt, or JSON with a line for each delivery
    #[arg(long, default_value = "csv", value_parser = flags::word::<FileFormat>())]
    format: FileFormat,
    /// Only what has not arrived, less the cancelled, the retracted, the erased and those of deleted webhooks
    #[arg(long, conflicts_with_all = ["status", "reason", "retracted"])]
    owed: bool,
    #[command(flatten)]
    filters: Filters,
}

async fn export_deliveries(DeliveriesArgs { format, owed, filters }: DeliveriesArgs, ops: &Ops) -> anyhow::Result<()> {
    let params = flags::resolved(ops, Params::new(filters.pairs())).await?;
    let filter = Search::parse(params, ops.db.clock.now()).map_err(flags::refusal)?.filter;
    let export =
        Export { ops: ops.clone(), scope: Scope::Operator, format, only_owed: owed, batches_at_once: BATCHES_AT_ONCE };
    let mut chunks = pin!(export.start(actor(), filter).await?);

    let mut progress = Progress { line: ProgressBar::new_spinner(), noted_at: Instant::now(), exported: 0 };
    while let Some(chunk) = chunks.try_next().await.with_context(|| progress.incomplete())? {
        if write(&chunk.bytes)?.is_break() {
            return Ok(());
        }
        progress.add(&chunk);
    }
    progress.line.finish_and_clear();
    output::note(format!("Exported {}.", output::deliveries(progress.exported)));
    Ok(())
}

struct Progress {
    line: ProgressBar,
    noted_at: Instant,
    exported: usize,
}

impl Progress {
    fn add(&mut self, chunk: &Chunk) {
        let Some(reached) = chunk.reached else { return };
        self.exported += chunk.deliveries;
        let text = format!("{} so far, up to {}", output::deliveries(self.exported), output::time(reached));
        if !self.line.is_hidden() {
            self.line.set_message(text);
        } else if self.noted_at.elapsed() >= NOTE_EVERY {
            self.noted_at = Instant::now();
            output::note(text);
        }
    }

    fn incomplete(&self) -> String {
        format!("the export is incomplete, and ends after {}", output::deliveries(self.exported))
    }
}

#[derive(clap::Args)]
pub struct WebhooksArgs {
    /// Include secrets, signing keys, headers' values and whole URLs, which an import needs
    #[arg(long)]
    with_secrets: bool,
    #[command(flatten)]
    accounts: Accounts,
}

async fn export_webhooks(WebhooksArgs { with_secrets, accounts }: WebhooksArgs, ops: &Ops) -> anyhow::Result<()> {
    let mut export = webhooks::start(ops, actor(), with_secrets, accounts.existing(ops).await?).await?;
    while let Some(rows) = export.next_page().await.context("the export is incomplete")? {
        if write_json(&rows)?.is_break() {
            return Ok(());
        }
    }

    let accounts = output::count(export.accounts, "account", "accounts");
    let webhooks = output::count(export.webhooks, "webhook", "webhooks");
    let advice = if with_secrets {
        "The file holds their secrets: keep it safe, and delete it after use."
    } else {
        "The file holds no secrets. For one that can be imported, add --with-secrets."
    };
    output::note(format!("Exported {accounts} and {webhooks}. {advice}"));
    ensure!(
        export.unreadable.is_empty(),
        "these are left out, because they are damaged: {}",
        output::list(&export.unreadable)
    );
    Ok(())
}

async fn export_erasures(ops: &Ops) -> anyhow::Result<()> {
    let mut lines = Vec::new();
    loop {
        lines = erasures::taken(ops, lines.last().copied()).await.context("the export is incomplete")?;
        if lines.is_empty() || write_json(&lines)?.is_break() {
            return Ok(());
        }
    }
}
