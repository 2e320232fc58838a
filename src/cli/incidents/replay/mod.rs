//! `pixhook replay`: sending deliveries again, by id, by a file of ids or by filter.

pub mod by_id;
pub mod id_file;

use std::path::PathBuf;

use anyhow::ensure;
use uuid::Uuid;

use super::job;
use crate::cli::database::commit;
use crate::cli::flags::Filters;
use crate::cli::output::{self, Format};
use crate::cli::terminal::Consent;
use crate::ops::incidents::brake;
use crate::ops::incidents::replays::{self, ReplayReceipt};
use crate::ops::{Ops, Scope};

#[derive(clap::Args)]
pub struct Args {
    /// Deliveries to replay, whatever their status. A merchant quotes this id as X-Owem-Event-Id
    #[arg(value_name = "ID", conflicts_with_all = ["file", "all"])]
    ids: Vec<Uuid>,
    /// Replay every delivery whose id stands in this text or CSV file; - is standard input
    #[arg(long, short, conflicts_with = "all")]
    file: Option<PathBuf>,
    /// With no filter: replay all that failed or expired, in every account
    #[arg(long)]
    all: bool,
    /// Only count what would be replayed
    #[arg(long)]
    dry_run: bool,
    /// Start a replay by filter, and do not follow its progress
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    if !args.dry_run && brake::show(ops).await?.paused {
        output::note("Sending is paused, so what is replayed waits for `pixhook resume`.");
    }
    if args.ids.is_empty() && args.file.is_none() {
        return by_filter(&args, ops).await;
    }
    let has_other_filter = args.filters.pairs().iter().any(|(name, _)| *name != "account_id");
    ensure!(!has_other_filter, "ids can be limited by --account, and by no other filter");
    let scope = args.filters.account.map_or(Scope::Operator, Scope::Merchant);
    match &args.file {
        Some(path) => by_id::from_file(&args, ops, scope, path).await,
        None => by_id::from_arguments(&args, ops, scope).await,
    }
}

async fn by_filter(args: &Args, ops: &Ops) -> anyhow::Result<()> {
    let bulk = args.filters.bulk(args.all, ops).await?;
    let permit = ops.limiter.for_count().await?;
    let found = replays::dry_run(ops, Scope::Operator, &bulk, &permit).await?;
    let count = job::counted(found.matched, found.lower_bound);
    if args.dry_run || found.matched == 0 {
        let mut lines = vec![format!("Found {count}, and replayed none.")];
        if bulk.filter().status.is_empty() {
            lines[0] += " Without --status, only failed and expired ones count.";
        }
        lines.extend(left_out(&found));
        return args.format.print(&found, lines.join("\n"));
    }
    for line in left_out(&found) {
        output::note(line);
    }
    args.consent.ask(&format!("Replay {count}?"))?;
    let mut replay = commit(ops, async |change| replays::create(change, Scope::Operator, &bulk, &permit).await).await?;
    if !args.no_wait {
        replay = job::follow(ops, replay).await?;
    }
    args.format.print(&replay, job::describe(&replay))
}

fn left_out(found: &ReplayReceipt) -> Vec<String> {
    let mut lines = Vec::new();
    if found.retrying > 0 {
        let count = job::counted(found.retrying, found.lower_bound);
        lines.push(format!("Left out as still pending: {count}. Add pending to --status to take them."));
    }
    if found.cancelled > 0 {
        let count = job::counted(found.cancelled, found.lower_bound);
        lines
            .push(format!("Left out as cancelled or retracted: {count}. Only --reason cancelled or an id takes them."));
    }
    lines
}
