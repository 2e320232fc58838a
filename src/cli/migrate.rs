//! `pixhook migrate`.

use super::database::{commit, with_ops};
use super::output;
use crate::config::Database;
use crate::ops::{Ops, upgrade};

#[derive(clap::Args)]
pub struct Args {
    /// Also turn on what the last release cannot run beside. Do it once all its nodes have stopped
    #[arg(long)]
    finish: bool,
}

pub async fn run(args: Args, database: &Database) -> anyhow::Result<()> {
    match database.migrate_only().await? {
        0 => output::print("The schema is up to date.")?,
        applied => output::print(format!("Applied {}.", output::count(applied, "migration", "migrations")))?,
    }
    if args.finish {
        with_ops(database, finish).await?;
    }
    Ok(())
}

async fn finish(ops: &Ops) -> anyhow::Result<()> {
    let was_unfinished = commit(ops, upgrade::finish).await?;
    output::note("Dropping the indexes that only 1.0.0 used. This waits for older transactions, such as a backup's.");
    upgrade::drop_old_indexes(ops).await?;
    if was_unfinished {
        output::print("The upgrade is finished. Never start a node of the last release on this database again.")
    } else {
        output::print("The upgrade was finished already.")
    }
}
