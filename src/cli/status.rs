//! `pixhook status`: is all well?

use std::time::Duration;

use indicatif::HumanCount;

use super::output::{self, Format};
use super::{brake, flags, webhook};
use crate::ops::Ops;
use crate::ops::monitoring::overview::{self, Backlog, Overview, Window};

/// A node that sends takes up due work within a second.
const OVERDUE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// How far back to count
    #[arg(long, default_value_t = Window::Hour, value_parser = flags::word::<Window>())]
    last: Window,
    #[command(flatten)]
    format: Format,
}

pub async fn run(Args { last, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    let overview = overview::show(ops, last).await?;
    format.print(&overview, describe(&overview))
}

fn describe(Overview { brake, backlog, window, total, failing, running_replays, .. }: &Overview) -> String {
    let outcomes = format!(
        "{} accepted; {} delivered, {} failed, {} expired",
        output::count(total.accepted, "event", "events"),
        number(total.delivered),
        number(total.failed),
        number(total.expired)
    );
    let first_attempt = total.first_attempt_ms.map(|millis| format!("{millis:.0} ms after acceptance, on average"));
    let summary = output::fields([
        ("sending", brake::state(*brake)),
        ("pending", pending(backlog)),
        (&format!("last {window}"), outcomes),
        ("first attempt", output::or_dash(first_attempt)),
        ("bulk replays", format!("{running_replays} running")),
        ("failing webhooks", number(backlog.failing_webhooks)),
    ]);
    format!("{summary}\n\n{}", webhook::health_table(failing, "")).trim_end().to_owned()
}

fn pending(backlog: &Backlog) -> String {
    let about = if backlog.estimated { "about " } else { "" };
    let counts = format!("{about}{}, of which {} held", number(backlog.pending), number(backlog.held));
    match Duration::from_secs(backlog.oldest_due_seconds as u64) {
        late if late < OVERDUE => counts,
        late => format!("{counts}; one is OVERDUE by {}: is a node sending?", humantime::format_duration(late)),
    }
}

fn number(count: i64) -> String {
    HumanCount(count as u64).to_string()
}
