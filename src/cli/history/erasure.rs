//! `pixhook erasure`: the erasures that are running or have run.

use std::time::Duration;

use uuid::Uuid;

use crate::cli::flags::{self, Page};
use crate::cli::output::{self, Format, or_dash};
use crate::cli::terminal;
use crate::model::ErasureState;
use crate::ops::Ops;
use crate::ops::history::erasures::{self, Erasure};
use crate::ops::input::filter::Paging;

const POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List erasures, newest first
    List {
        #[command(flatten)]
        page: Page,
    },
    /// Show how far an erasure has come
    Show {
        id: Uuid,
        /// Follow its progress until it ends
        #[arg(long)]
        wait: bool,
    },
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    let erasure = match action {
        Action::List { page } => return list(ops, &page, format).await,
        Action::Show { id, wait: false } => erasures::show(ops, id).await?,
        Action::Show { id, wait: true } => follow(ops, erasures::show(ops, id).await?).await?,
    };
    format.print(&erasure, describe(&erasure))
}

async fn list(ops: &Ops, page: &Page, format: Format) -> anyhow::Result<()> {
    let paging = Paging::parse(page.params(Vec::new())).map_err(flags::refusal)?;
    let page = erasures::list(ops, paging).await?;
    let rows = page.erasures.iter().map(|erasure| {
        [
            erasure.id.to_string(),
            output::time(erasure.created_at),
            erasure.state.to_string(),
            or_dash(erasure.account_id),
            erasure.erased.to_string(),
            erasure.erased_in_archive.to_string(),
            or_dash(erasure.waiting_for.as_ref()),
        ]
    });
    let header = ["id", "started", "state", "account", "erased", "in archive", "waiting for"];
    format.print(&page, flags::paged(output::table(header, rows, "No erasures."), page.next_cursor.as_ref()))
}

/// Waits for an erasure to end. It takes steps too, so that the erasure ends with no node running.
pub async fn follow(ops: &Ops, mut erasure: Erasure) -> anyhow::Result<Erasure> {
    let id = erasure.id;
    output::note(format!("Erasure {id} goes on if you leave; `pixhook erasure show {id}` tells how far it has come."));
    let bar = terminal::counter("events searched");
    let mut last_told = None;
    while erasure.state == ErasureState::Running {
        // A failed step is stored with its cause, and a node may succeed where this command cannot.
        let rest = erasures::step(ops, Some(id)).await.ok().flatten();
        erasure = erasures::show(ops, id).await?;
        bar.set_position(erasure.searched as u64);
        if let Some(cause) = &erasure.waiting_for
            && last_told.as_ref() != Some(cause)
        {
            bar.suspend(|| output::note(format!("It is waiting: {}", output::clean(cause))));
            last_told = Some(cause.clone());
        }
        tokio::time::sleep(rest.unwrap_or(POLL)).await;
    }
    Ok(erasure)
}

pub fn describe(erasure: &Erasure) -> String {
    let Erasure { id, state, erased_in_archive, .. } = erasure;
    let events = output::events(erasure.erased);
    let mut lines = vec![format!(
        "Erasure {id} is {state}: it has erased {events} in the database and {erased_in_archive} in the archive."
    )];
    lines.extend(erasure.waiting_for.as_ref().map(|cause| format!("It is waiting: {}", output::clean(cause))));
    lines.extend(keys_note(erasure.keys_with_text));
    lines.join("\n")
}

pub fn keys_note(keys_with_text: i64) -> Option<String> {
    let keys = output::count(keys_with_text, "idempotency key", "idempotency keys");
    (keys_with_text > 0).then(|| format!("The text is also in {keys}. A key stays until retention removes its event."))
}
