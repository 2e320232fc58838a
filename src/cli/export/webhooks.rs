//! `pixhook export webhooks`. It is the only way to read stored secrets.

use anyhow::{Context, ensure};

use crate::cli::{actor, output};
use crate::ops::Ops;
use crate::ops::exports::webhooks;

#[derive(clap::Args)]
pub struct Args {
    /// Include secrets, signing keys, headers' values and whole URLs, which an import needs
    #[arg(long)]
    with_secrets: bool,
}

pub async fn run(Args { with_secrets }: Args, ops: &Ops) -> anyhow::Result<()> {
    let mut export = webhooks::start(ops, actor(), with_secrets).await?;
    while let Some(rows) = export.next_page().await.context("the export is incomplete")? {
        let mut lines = Vec::new();
        for row in rows {
            serde_json::to_writer(&mut lines, &row)?;
            lines.push(b'\n');
        }
        if super::write(&lines)?.is_break() {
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
