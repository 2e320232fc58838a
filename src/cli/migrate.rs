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
    if commit(ops, upgrade::finish).await? {
        output::print("The upgrade is finished. Never start a node of the last release on this database again.")
    } else {
        output::print("The upgrade was finished already.")
    }
}
