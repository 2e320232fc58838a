//! `pixhook webhook catch-up`: sending a webhook the events that its account has missed.

use anyhow::ensure;
use uuid::Uuid;

use super::job;
use crate::cli::database::commit;
use crate::cli::flags::{self, Published};
use crate::cli::output::{self, Format};
use crate::cli::terminal::Consent;
use crate::model::JobState;
use crate::ops::jobs::replays::catch_up::{self, Period};
use crate::ops::{Ops, Scope, webhooks};

#[derive(clap::Args)]
pub struct Args {
    id: Uuid,
    #[command(flatten)]
    published: Published,
    /// Only count what would be sent
    #[arg(long)]
    dry_run: bool,
    /// Start it, and do not follow its progress
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    consent: Consent,
}

pub async fn run(args: Args, ops: &Ops, format: Format) -> anyhow::Result<()> {
    let (id, scope) = (args.id, Scope::Operator);
    let period = Period::parse(args.published.params(Vec::new()), ops.db.clock.now()).map_err(flags::refusal)?;
    let webhook = webhooks::get(ops, scope, id).await?;
    let permit = ops.limiter.for_count().await?;
    let found = commit(ops, async |change| catch_up::count(change, scope, id, period, &permit).await).await?;

    let counts = &found.replay;
    if let Some(time) = found.removed_until {
        output::note(format!("Retention has removed events up to {}, and those cannot be sent.", output::time(time)));
    }
    if counts.retrying + counts.cancelled > 0 {
        let (retrying, withdrawn) = (counts.retrying, counts.cancelled);
        output::note(format!(
            "Left out: {retrying} on their way already, and {withdrawn} cancelled, retracted or erased."
        ));
    }
    let count = format!("{}{}", if counts.lower_bound { "at least " } else { "" }, output::events(counts.matched));
    if args.dry_run || (counts.matched == 0 && !counts.lower_bound) {
        return format.print(&found, format!("Found {count} that no webhook has got, and sent none."));
    }
    args.consent.ask(&format!("Send {count} to {} of account {}?", webhook.url, webhook.account_id))?;
    let (mut started, _) =
        commit(ops, async |change| catch_up::create(change, scope, id, period, &permit).await).await?;
    if !args.no_wait {
        started = job::follow(ops, started).await?;
    }
    job::print(format, &started)?;
    ensure!(started.state != JobState::Cancelled, "it was stopped, or its webhook was deleted, before its end");
    Ok(())
}
