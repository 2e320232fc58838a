//! `pixhook retention`: how long the database keeps events.

use serde_json::json;

use super::database::commit;
use super::output::{self, Format};
use super::terminal::Consent;
use crate::model::duration::Period;
use crate::model::limits;
use crate::ops::Ops;
use crate::ops::history::retention::{self, Retention};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set the cluster's period. If it is shorter than the present one, this counts the older events and asks
    Set {
        /// Such as 90d, 6months or 5y; off keeps everything
        period: Period,
        #[command(flatten)]
        consent: Consent,
    },
}

pub async fn run(Args { action: Action::Set { period, consent }, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    let present = retention::show(ops).await?;
    let older = retention::count_older(ops, period).await?;
    if period < present.period {
        let more = if older > limits::EXACT_COUNT { "at least " } else { "" };
        let fate = if present.archives { "moved to the archive" } else { "REMOVED FOR GOOD" };
        let events = output::events(older);
        output::note(format!("Older than {period}: {more}{events}. Each is {fate} once it is finished with."));
        consent.ask(&format!("Shorten the period from {} to {period}?", present.period))?;
    }
    commit(ops, async |change| retention::set(change, period).await).await?;

    let mut text = format!("Retention: {}.", Retention { period, ..present });
    if period < present.period {
        text += "\nA node that starts with a longer PIXHOOK_RETENTION lengthens it again, so change that too.";
    }
    format.print(&json!({"period": period, "archives": present.archives, "older_events": older}), text)
}
