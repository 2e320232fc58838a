//! `pixhook export deliveries`, and its progress.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::Context;
use futures_util::TryStreamExt;
use indicatif::ProgressBar;

use crate::cli::flags::{self, Filters};
use crate::cli::{actor, output};
use crate::ops::exports::deliveries::{Chunk, Export, FileFormat};
use crate::ops::input::filter::{Params, Search};
use crate::ops::{Ops, Scope};

/// While one batch is being written, the database is reading the next ones.
const BATCHES_AT_ONCE: usize = 4;
/// Where standard error is not a terminal, it gets a line of progress this often.
const NOTE_EVERY: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    /// A spreadsheet with a row for each attempt, or JSON with a line for each delivery
    #[arg(long, default_value = "csv", value_parser = flags::word::<FileFormat>())]
    format: FileFormat,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(Args { format, filters }: Args, ops: &Ops) -> anyhow::Result<()> {
    let filter = Search::parse(Params::new(filters.pairs()), ops.db.clock.now()).map_err(flags::refusal)?.filter;
    let export = Export { ops: ops.clone(), scope: Scope::Operator, format, batches_at_once: BATCHES_AT_ONCE };
    let mut chunks = pin!(export.start(actor(), filter).await?);

    let mut progress = Progress { line: ProgressBar::new_spinner(), noted_at: Instant::now(), exported: 0 };
    while let Some(chunk) = chunks.try_next().await.with_context(|| progress.incomplete())? {
        if super::write(&chunk.bytes)?.is_break() {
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
