//! Asking the operator, and showing how far a command has come. Both use standard error.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::ensure;
use indicatif::{ProgressBar, ProgressStyle};

use super::output;

/// Where standard error is not a terminal, it gets a line of progress this often.
pub const NOTE_EVERY: Duration = Duration::from_secs(5);

#[derive(clap::Args, Clone, Copy)]
pub struct Consent {
    /// Go ahead without asking
    #[arg(long, short, help_heading = None)]
    pub yes: bool,
}

impl Consent {
    /// Fails unless the operator agrees. A script is never left waiting for an answer.
    pub fn ask(self, question: &str) -> anyhow::Result<()> {
        if self.yes {
            return Ok(());
        }
        let question = output::clean(question);
        ensure!(io::stdin().is_terminal(), "{question} There is no terminal to answer on: add --yes to go ahead");
        write!(io::stderr(), "{question} [y/N] ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was changed");
        Ok(())
    }
}

/// Returns a bar that shows only on a terminal, and clears itself when dropped.
pub fn progress(label: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}, {eta} left");
    ProgressBar::new(total).with_style(style.expect("a constant template")).with_message(label.to_owned())
}

/// Returns a running count, for work whose total is not known. It too shows only on a terminal.
pub fn counter(what: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {human_pos} {msg} in {elapsed}");
    ProgressBar::no_length().with_style(style.expect("a constant template")).with_message(what.to_owned())
}

/// A bar on a terminal. Elsewhere, as in a job's log, it is a line every few seconds.
pub struct Progress {
    bar: ProgressBar,
    noted_at: Instant,
}

impl Progress {
    pub fn new(label: &str, total: usize) -> Self {
        Self { bar: progress(label, total as u64), noted_at: Instant::now() }
    }

    pub fn add(&mut self, more: usize) {
        self.bar.inc(more as u64);
        if self.bar.is_hidden() && self.noted_at.elapsed() >= NOTE_EVERY {
            self.noted_at = Instant::now();
            output::note(format!(
                "{} {} of {}.",
                self.bar.message(),
                self.done(),
                self.bar.length().unwrap_or_default()
            ));
        }
    }

    pub fn done(&self) -> u64 {
        self.bar.position()
    }
}
