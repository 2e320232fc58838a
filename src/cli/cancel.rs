//! `pixhook cancel`: failing the pending deliveries that should never go out.

use serde_json::json;

use super::flags::{self, Filters};
use super::output::{self, Format};
use super::terminal::{self, Consent};
use crate::ops::incidents::cancellations;
use crate::ops::{Error, Ops};

#[derive(clap::Args)]
pub struct Args {
    /// With no filter: cancel all that is pending, in every account
    #[arg(long)]
    all: bool,
    /// Only count what would be cancelled
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    let bulk = args.filters.bulk(args.all, ops.db.clock.now())?;
    let matched = match cancellations::count(ops, &bulk).await {
        Err(Error::Fields(errors)) => return Err(flags::refusal(errors)),
        counted => counted?,
    };
    let count = output::count(matched, "pending delivery", "pending deliveries");
    if args.dry_run || matched == 0 {
        let report = json!({"matched": matched, "cancelled": 0});
        return args.format.print(&report, format!("Found {count}, and cancelled none."));
    }
    args.consent.ask(&format!("Cancel {count}?"))?;
    let progress = terminal::progress("Cancelling", matched as u64);
    let cancelled =
        cancellations::cancel(ops, super::actor(), &bulk, |done| progress.set_position(done as u64)).await?;
    drop(progress);
    let report = json!({"matched": matched, "cancelled": cancelled});
    args.format.print(&report, format!("Cancelled {}.", output::deliveries(cancelled)))
}
