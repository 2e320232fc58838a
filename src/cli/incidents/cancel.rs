//! `pixhook cancel`: failing the pending deliveries that should never go out.

use super::job;
use crate::cli::database::actor;
use crate::cli::flags::{self, Filters};
use crate::cli::output::{self, Format};
use crate::cli::terminal::Consent;
use crate::ops::Ops;
use crate::ops::jobs::cancellations::{self, Request};

#[derive(clap::Args)]
pub struct Args {
    /// With no filter: cancel all that is pending, in every account
    #[arg(long)]
    all: bool,
    /// Declare the matching events false: they also leave the feed, and merchants cannot replay them
    #[arg(long)]
    retract: bool,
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
    let bulk = args.filters.bulk(args.all, ops).await?;
    let request = Request::new(&bulk, args.retract).map_err(flags::refusal)?;
    let found = cancellations::count(ops, &request, &ops.limiter.for_count().await?).await?;

    let at_least = if found.lower_bound { "at least " } else { "" };
    let (total, count, question, done) = if args.retract {
        let (events, arrived) = (output::events(found.matched_events), found.already_delivered);
        let count = format!("{at_least}{events} ({}, {arrived} already delivered)", pending(found.matched));
        (found.matched_events, count.clone(), format!("Retract {count}? This cannot be undone."), "retracted")
    } else {
        let count = format!("{at_least}{}", pending(found.matched));
        (found.matched, count.clone(), format!("Cancel {count}?"), "cancelled")
    };
    if args.dry_run || total == 0 {
        return args.format.print(&found, format!("Found {count}, and {done} none."));
    }
    args.consent.ask(&question)?;
    let job = cancellations::create(ops, actor(), request, total).await?;
    job::print(args.format, &job::follow(ops, job).await?)
}

fn pending(number: i64) -> String {
    output::count(number, "pending delivery", "pending deliveries")
}
