//! `pixhook pause`, `resume` and `cancel`: stopping what should not go out.

use std::io::IsTerminal;

use anyhow::ensure;

use super::job;
use crate::cli::database::{actor, commit};
use crate::cli::flags::{self, Filters};
use crate::cli::output::{self, Format};
use crate::cli::terminal::Consent;
use crate::model::{JobKind, JobState, abridged};
use crate::ops::Ops;
use crate::ops::brake::{self, Brake};
use crate::ops::jobs;
use crate::ops::jobs::cancellations::{self, Newer, Request};

pub async fn pause(format: Format, ops: &Ops) -> anyhow::Result<()> {
    let brake = commit(ops, brake::pause).await?;
    format.print(
        &brake,
        format!("Sending is {}. Publishing goes on; `pixhook resume` sends what was held.", state(brake)),
    )
}

pub async fn resume(format: Format, ops: &Ops) -> anyhow::Result<()> {
    let newer = cancellations::newer_behind_brake(ops).await?;
    for Newer { job_id, count, .. } in &newer {
        output::note(format!("Job {job_id} matches {} that came after it, and did not cancel them.", pending(*count)));
    }
    // A script that resumes must go on working.
    Consent { yes: newer.is_empty() || !std::io::stdin().is_terminal() }.ask("Resume, and send them?")?;
    let brake = commit(ops, brake::resume).await?;
    format.print(&brake, format!("Sending is {}.", state(brake)))
}

pub fn state(brake: Brake) -> String {
    let Some(since) = brake.paused_at else { return "on".to_owned() };
    let why = if brake.restored_copy { format!(": {}", brake::WHY_A_COPY_WAITS) } else { String::new() };
    format!("PAUSED since {}{why}", output::time(since))
}

#[derive(clap::Args)]
pub struct CancelArgs {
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

pub async fn cancel(args: CancelArgs, ops: &Ops) -> anyhow::Result<()> {
    let bulk = args.filters.bulk(args.all, ops).await?;
    let request = Request::new(&bulk, args.retract).map_err(flags::refusal)?;
    let (found, reach) = cancellations::preview(ops, &request, &ops.limiter.for_count().await?).await?;
    let accounts = reach.by_account().into_iter().map(|(id, count)| format!("{id} ({count})")).collect::<Vec<_>>();
    if accounts.len() > 1 {
        output::note(format!("The matches are of {} accounts: {}", accounts.len(), abridged(&accounts.join(", "))));
    }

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
    if !args.retract && jobs::count_running(ops, JobKind::Replay).await? > 0 {
        output::note(
            "A bulk replay is running, and may queue more of these. If it covers them, `pixhook job stop` it first.",
        );
    }
    args.consent.ask(&question)?;
    let job = cancellations::create(ops, actor(), request, total).await?;
    let job = job::follow(ops, job).await?;
    job::print(args.format, &job)?;
    ensure!(job.state == JobState::Done, "somebody stopped it before its end");
    Ok(())
}

fn pending(number: i64) -> String {
    output::count(number, "pending delivery", "pending deliveries")
}
