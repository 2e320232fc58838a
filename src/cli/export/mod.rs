//! `pixhook export`: the history of deliveries, or the webhooks, as a file on standard output.

mod deliveries;
mod webhooks;

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;

use anyhow::Context;

use super::output;
use crate::ops::Ops;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// Write every delivery that matches, oldest first, with its body and attempts
    Deliveries(Box<deliveries::Args>),
    /// Write every account and webhook as JSON Lines, for `pixhook import`
    Webhooks(webhooks::Args),
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    match args.what {
        What::Deliveries(args) => deliveries::run(*args, ops).await,
        What::Webhooks(args) => webhooks::run(args, ops).await,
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
