//! `pixhook cancel`: failing the pending deliveries that should never go out.

use crate::cli::database::actor;
use crate::cli::flags::{self, Filters};
use crate::cli::output::{self, Format};
use crate::cli::terminal::{self, Consent};
use crate::ops::Ops;
use crate::ops::incidents::cancellations::{self, Cancellation, Request};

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
    if args.retract { retract(&args, ops, request, found).await } else { cancel(&args, ops, request, found).await }
}

async fn cancel(args: &Args, ops: &Ops, request: Request, found: Cancellation) -> anyhow::Result<()> {
    let count = format!("{}{}", at_least(&found), pending(found.matched));
    if args.dry_run || found.matched == 0 {
        return args.format.print(&found, format!("Found {count}, and cancelled none."));
    }
    args.consent.ask(&format!("Cancel {count}?"))?;
    let job = cancellations::begin(ops, actor(), request).await?;
    let progress = terminal::progress("Cancelling", found.matched as u64);
    let mut done = job.run(|done| progress.set_position(done.cancelled as u64)).await?;
    drop(progress);
    done.matched = done.matched.max(found.matched);
    args.format.print(&done, format!("Cancelled {}.", output::deliveries(done.cancelled)))
}

async fn retract(args: &Args, ops: &Ops, request: Request, found: Cancellation) -> anyhow::Result<()> {
    let count = format!(
        "{}{} ({}, {} already delivered)",
        at_least(&found),
        output::events(found.matched_events),
        pending(found.matched),
        found.already_delivered
    );
    if args.dry_run || found.matched_events == 0 {
        return args.format.print(&found, format!("Found {count}, and retracted none."));
    }
    args.consent.ask(&format!("Retract {count}? This cannot be undone."))?;
    let job = cancellations::begin(ops, actor(), request).await?;
    let progress = terminal::progress("Retracting", found.matched_events as u64);
    let done = job.run(|done| progress.set_position(done.retracted as u64)).await?;
    drop(progress);

    let mut text =
        format!("Retracted {}, and cancelled {}.", output::events(done.retracted), output::deliveries(done.cancelled));
    if done.already_delivered > 0 {
        let delivered = output::deliveries(done.already_delivered);
        text +=
            &format!("\n{delivered} had already arrived. See `pixhook delivery list --retracted --status delivered`.");
    }
    args.format.print(&done, text)
}

fn at_least(found: &Cancellation) -> &'static str {
    if found.lower_bound { "at least " } else { "" }
}

fn pending(number: i64) -> String {
    output::count(number, "pending delivery", "pending deliveries")
}
