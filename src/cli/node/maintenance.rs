//! `pixhook migrate` and `pixhook rekey`.

use serde_json::json;

use crate::cli::database::actor;
use crate::cli::output::{self, Format, count};
use crate::cli::terminal;
use crate::config::Database;
use crate::ops::{Ops, rekey};

pub async fn rekey(format: Format, ops: &Ops) -> anyhow::Result<()> {
    let bar = terminal::progress("Accounts", 0);
    let progress = |done: usize, of: usize| {
        bar.set_length(of as u64);
        bar.set_position(done as u64);
    };
    let Some(resealed) = rekey::run(ops, actor(), progress).await? else {
        return format.print(&json!({"resealed": null}), "Every secret is already sealed under PIXHOOK_MASTER_KEY.");
    };
    drop(bar);
    let text = format!(
        "Sealed {}, {}, {} and {} under PIXHOOK_MASTER_KEY.\nPIXHOOK_MASTER_KEY_PREVIOUS can now be removed. Keep that key for as long as older backups.",
        count(resealed.webhooks, "webhook", "webhooks"),
        count(resealed.signing_keys, "signing key", "signing keys"),
        count(resealed.callback_urls, "callback URL", "callback URLs"),
        count(resealed.idempotent_replies, "kept reply", "kept replies"),
    );
    format.print(&json!({"resealed": resealed}), text)
}

pub async fn migrate(database: &Database) -> anyhow::Result<()> {
    match database.migrate_only().await? {
        0 => output::print("The schema is up to date."),
        applied => output::print(format!("Applied {}.", output::count(applied, "migration", "migrations"))),
    }
}
