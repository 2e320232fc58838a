//! `pixhook job`: the bulk replays that are running or have run.

use std::time::{Duration, Instant};

use uuid::Uuid;

use crate::cli::database::commit;
use crate::cli::flags::{self, Page};
use crate::cli::output::{self, Format};
use crate::cli::terminal;
use crate::model::limits;
use crate::ops::incidents::replays::{self, Replay, ReplayState};
use crate::ops::input::filter::Paging;
use crate::ops::{Ops, Scope};

const POLL: Duration = Duration::from_millis(250);
const STALLED_AFTER: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List bulk replays, newest first
    List {
        #[command(flatten)]
        page: Page,
    },
    /// Show how far a bulk replay has come
    Show {
        id: Uuid,
        /// Follow its progress until it ends
        #[arg(long)]
        wait: bool,
    },
    /// Stop a bulk replay. What it has already queued is still sent
    Stop { id: Uuid },
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    let replay = match action {
        Action::List { page } => return list(ops, &page, format).await,
        Action::Show { id, wait: false } => replays::show(ops, Scope::Operator, id).await?,
        Action::Show { id, wait: true } => follow(ops, replays::show(ops, Scope::Operator, id).await?).await?,
        Action::Stop { id } => commit(ops, async |change| replays::cancel(change, Scope::Operator, id).await).await?,
    };
    format.print(&replay, describe(&replay))
}

async fn list(ops: &Ops, page: &Page, format: Format) -> anyhow::Result<()> {
    let paging = Paging::parse(page.params(Vec::new())).map_err(flags::refusal)?;
    let page = replays::list(ops, Scope::Operator, paging).await?;
    let rows = page.replays.iter().map(|replay| {
        [
            replay.id.to_string(),
            output::time(replay.created_at),
            replay.state.to_string(),
            replay.matched.to_string(),
            replay.replayed.to_string(),
            replay.skipped.to_string(),
            replay.filter.to_string(),
        ]
    });
    let header = ["id", "started", "state", "matched", "replayed", "skipped", "filter"];
    format.print(&page, flags::paged(output::table(header, rows, "No bulk replays."), page.next_cursor.as_ref()))
}

/// Waits for a replay to end. It takes steps too, so that a small one ends with no node running.
pub async fn follow(ops: &Ops, mut replay: Replay) -> anyhow::Result<Replay> {
    let id = replay.id;
    let count = counted(replay.matched, replay.lower_bound);
    output::note(format!("Job {id} replays {count}. It goes on if you leave; `pixhook job stop {id}` ends it."));
    let progress = terminal::progress("Replaying", replay.matched as u64);
    let mut moved_at = Some(Instant::now());
    while replay.state == ReplayState::Running {
        if !replays::step(ops, id).await? {
            tokio::time::sleep(POLL).await;
        }
        replay = replays::show(ops, Scope::Operator, id).await?;
        progress.set_length(replay.matched as u64);
        let done = (replay.replayed + replay.skipped) as u64;
        if done > progress.position() {
            progress.set_position(done);
            moved_at = Some(Instant::now());
        } else if moved_at.is_some_and(|moved_at| moved_at.elapsed() > STALLED_AFTER) {
            // The note is printed once for each stall.
            moved_at = None;
            progress.suspend(|| output::note("It is waiting for a slow or paused webhook, or for a node that sends."));
        }
    }
    Ok(replay)
}

/// Writes a count of deliveries, as in "80 deliveries" and "at least 1,000,001 deliveries".
pub fn counted(number: i64, lower_bound: bool) -> String {
    let at_least = if lower_bound && number > limits::EXACT_COUNT { "at least " } else { "" };
    format!("{at_least}{}", output::deliveries(number))
}

pub fn describe(Replay { id, state, matched, lower_bound, replayed, skipped, .. }: &Replay) -> String {
    let summary = format!("Job {id} is {state}: it has queued {replayed} of {}.", counted(*matched, *lower_bound));
    match skipped {
        0 => summary,
        _ => format!("{summary} It skipped {skipped} that had changed meanwhile, or whose webhook is deleted."),
    }
}
