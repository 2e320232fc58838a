//! `pixhook migrate`.

use crate::cli::output;
use crate::config::Database;

pub async fn run(database: &Database) -> anyhow::Result<()> {
    match database.migrate_only().await? {
        0 => output::print("The schema is up to date."),
        applied => output::print(format!("Applied {}.", output::count(applied, "migration", "migrations"))),
    }
}
