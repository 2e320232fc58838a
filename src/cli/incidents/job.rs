//! `pixhook job` and `pixhook erasure`: the bulk replays, cancellations, retractions and erasures that run or have run.

use std::time::Duration;

use anyhow::ensure;
use serde_json::json;
use uuid::Uuid;

use crate::cli::database::commit;
use crate::cli::flags::{self, Page};
use crate::cli::output::{self, Format, or_dash};
use crate::cli::terminal;
use crate::model::{JobKind, JobState, abridged, limits};
use crate::ops::Ops;
use crate::ops::input::filter::Paging;
use crate::ops::jobs::cancellations::Cancellation;
use crate::ops::jobs::erasures::Erasure;
use crate::ops::jobs::replays::Replay;
use crate::ops::jobs::replays::catch_up::CATCH_UP;
use crate::ops::jobs::{self, Among, Counts, Job};

/// A replay often waits for its receivers for less than this.
const STALLED_AFTER: Duration = Duration::from_secs(3);
const AFTER_ERROR: Duration = Duration::from_millis(250);

pub type Args = flags::Subcommands<Action>;

#[derive(clap::Subcommand)]
pub enum Action {
    /// List them, newest first
    List {
        #[command(flatten)]
        page: Page,
    },
    /// Show how far one has come
    Show {
        id: Uuid,
        /// Follow its progress until it ends
        #[arg(long)]
        wait: bool,
    },
    /// Stop a bulk replay, a cancellation or a retraction. What it has done stays done
    Stop { id: Uuid },
}

pub async fn run(Args { action, format }: Args, kind: Option<JobKind>, ops: &Ops) -> anyhow::Result<()> {
    let among = Among { kind, account_id: None };
    let job = match action {
        Action::List { page } => return list(ops, among, &page, format).await,
        Action::Show { id, wait: false } => jobs::show(ops, among, id).await?,
        Action::Show { id, wait: true } => {
            return follow_and_print(ops, format, jobs::show(ops, among, id).await?).await;
        }
        Action::Stop { id } => commit(ops, async |change| jobs::stop(change, among, id).await).await?,
    };
    print(format, &job)
}

async fn list(ops: &Ops, among: Among, page: &Page, format: Format) -> anyhow::Result<()> {
    let paging = Paging::parse(page.params(Vec::new())).map_err(flags::refusal)?;
    let (found, next_cursor) = jobs::list(ops, among, paging).await?;
    let rows = found.iter().map(|job| {
        let (done, total) = job.progress();
        [
            job.id.to_string(),
            if job.is(CATCH_UP) { "catch-up".to_owned() } else { job.kind.to_string() },
            output::time(job.created_at),
            state_of(job).to_owned(),
            total.map_or(done.to_string(), |total| format!("{done} of {total}")),
            abridged(&job.filter.to_string()),
            or_dash(job.waiting_for.as_ref()),
        ]
    });
    let table = output::table(["id", "kind", "started", "state", "done", "filter", "waiting for"], rows, "No jobs.");
    let of_kind = |kind: JobKind| found.iter().filter(|job| job.kind == kind).map(as_json).collect::<Vec<_>>();
    let page = json!({
        "jobs": found.iter().map(as_json).collect::<Vec<_>>(),
        "replays": of_kind(JobKind::Replay),
        "erasures": of_kind(JobKind::Erasure),
        "next_cursor": next_cursor,
    });
    format.print(&page, flags::paged(table, next_cursor.as_ref()))
}

/// Gives a job as its route in the API does, with its kind.
fn as_json(job: &Job) -> serde_json::Value {
    let mut shown = match job.kind {
        JobKind::Replay => json!(Replay::from(job.clone())),
        JobKind::Erasure => json!(Erasure::from(job.clone())),
        JobKind::Cancellation | JobKind::Retraction => {
            let mut shown = json!(Cancellation::from(job));
            shown["in_flight_ids"] = json!(job.noted);
            shown
        }
    };
    let common = [("kind", json!(job.kind)), ("filter", job.filter.clone())];
    let times = [("created_at", json!(job.created_at)), ("finished_at", json!(job.finished_at))];
    for (name, value) in common.into_iter().chain(times).chain([("waiting_for", json!(job.waiting_for))]) {
        shown[name] = value;
    }
    shown
}

/// Waits for a job to end, and shows its progress.
pub async fn follow(ops: &Ops, job: Job) -> anyhow::Result<Job> {
    follow_until(ops, job, |_| false).await
}

pub async fn follow_until(ops: &Ops, mut job: Job, is_far_enough: impl Fn(&Job) -> bool) -> anyhow::Result<Job> {
    let id = job.id;
    let (action, effect) =
        if job.can_be_stopped() { ("stop", "ends it") } else { ("show", "tells how far it has come") };
    if job.is_running() {
        output::note(format!("The {} goes on if you leave; `pixhook job {action} {id}` {effect}.", job.kind));
    }
    let bar = terminal::progress(job.kind.into(), 0);
    let mut last_told = None;
    while job.is_running() && !is_far_enough(&job) {
        // A failed step is stored with its cause, and a node may succeed where this command cannot.
        if jobs::help(ops, id).await.is_err() {
            tokio::time::sleep(AFTER_ERROR).await;
        }
        job = jobs::show(ops, Among::default(), id).await?;
        let (done, total) = job.progress();
        bar.set_length(total.unwrap_or(done) as u64);
        bar.set_position(done as u64);
        if job.waiting_for != last_told && job.stuck_for(ops) > STALLED_AFTER {
            last_told.clone_from(&job.waiting_for);
            bar.suspend(|| waiting_note(&job).map(output::note));
        }
    }
    Ok(job)
}

/// Fails if an erasure ends with something left, so that no script takes it for done.
pub async fn follow_and_print(ops: &Ops, format: Format, job: Job) -> anyhow::Result<()> {
    let job = follow(ops, job).await?;
    print(format, &job)?;
    ensure!(
        job.state != JobState::Incomplete,
        "the erasure is incomplete. Run it again once what remains can be removed"
    );
    Ok(())
}

pub fn print(format: Format, job: &Job) -> anyhow::Result<()> {
    let Counts { replayed, skipped, cancelled, retracted, already_delivered, .. } = job.counts;
    let done = match job.kind {
        JobKind::Replay => {
            let Replay { matched, lower_bound, .. } = job.clone().into();
            format!("queued {replayed} of {}", counted(matched, lower_bound))
        }
        JobKind::Cancellation => format!("cancelled {}", output::deliveries(cancelled)),
        JobKind::Retraction => {
            format!("retracted {}, and cancelled {}", output::events(retracted), output::deliveries(cancelled))
        }
        JobKind::Erasure => {
            let Counts { erased, erased_in_archive, .. } = job.counts;
            format!("erased {} in the database and {erased_in_archive} in the archive", output::events(erased))
        }
    };
    let mut lines = vec![format!("Job {} is {}: it has {done}.", job.id, state_of(job))];
    if skipped > 0 {
        lines.push(format!("It skipped {skipped} that had changed meanwhile, or whose webhook is deleted."));
    }
    if already_delivered > 0 {
        let delivered = output::deliveries(already_delivered);
        lines.push(format!(
            "{delivered} had already arrived. See `pixhook delivery list --retracted --status delivered`."
        ));
    }
    if !job.noted.is_empty() {
        lines.push(format!("In flight when cancelled: {}. Each that is accepted becomes delivered.", job.noted.len()));
    }
    if job.kind == JobKind::Cancellation && job.state == JobState::Done && job.counts.matched > cancelled {
        lines.push(format!("{} had ended before it reached them.", output::deliveries(job.counts.matched - cancelled)));
    }
    if job.kind != JobKind::Replay && job.state == JobState::Cancelled {
        lines.push("The matches that it had not reached are being sent.".to_owned());
    }
    lines.extend(waiting_note(job));
    if job.counts.replies > 0 {
        lines.push(format!("It has erased the replies to {} of other events.", output::deliveries(job.counts.replies)));
    }
    if job.counts.never_arrived > 0 {
        lines.push(format!("{} of the erased events had never arrived.", output::deliveries(job.counts.never_arrived)));
    }
    lines.extend(job.remaining.iter().map(|copy| format!("This remains: {}", output::clean(copy))));
    if job.kind == JobKind::Erasure && !job.is_running() {
        lines.push("Save `pixhook export erasures` beside your backups, so that a restore can repeat it.".to_owned());
    }
    format.print(&as_json(job), lines.join("\n"))
}

/// A cancellation that is `cancelled` would read as one that is done.
fn state_of(job: &Job) -> &'static str {
    if job.state == JobState::Cancelled { "stopped" } else { job.state.into() }
}

fn waiting_note(job: &Job) -> Option<String> {
    job.waiting_for.as_ref().map(|cause| format!("It is waiting: {}", output::clean(cause)))
}

/// Writes a count of deliveries, as in "80 deliveries" and "at least 1,000,001 deliveries".
pub fn counted(number: i64, lower_bound: bool) -> String {
    let at_least = if lower_bound && number > limits::EXACT_COUNT { "at least " } else { "" };
    format!("{at_least}{}", output::deliveries(number))
}
