//! `pixhook status`: is all well?

use std::time::Duration;

use indicatif::{HumanBytes, HumanCount};

use super::emergency;
use crate::cli::flags;
use crate::cli::history::retention;
use crate::cli::merchants::webhook;
use crate::cli::output::{self, Format};
use crate::ops::Ops;
use crate::ops::monitoring::overview::{self, Backlog, Overview, Window};

/// A node that sends takes up due work within a second.
const OVERDUE: Duration = Duration::from_secs(10);
/// The feed always waits a moment for the commits that are under way.
const FEED_BEHIND: Duration = Duration::from_secs(1);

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

fn describe(overview: &Overview) -> String {
    let Overview { brake, backlog, window, total, failing, behind, running_replays, .. } = overview;
    let outcomes = format!(
        "{} accepted; {} delivered, {} failed, {} expired",
        output::events(total.accepted),
        number(total.delivered),
        number(total.failed),
        number(total.expired)
    );
    let first_attempt = total.first_attempt_ms.map(|millis| format!("{millis:.0} ms after acceptance, on average"));
    let last_window = format!("last {window}");
    let mut fields = vec![
        ("sending", emergency::state(*brake)),
        ("pending", pending(backlog)),
        (&last_window, outcomes),
        ("first attempt", output::or_dash(first_attempt)),
        ("event feed", feed(overview.feed_lag_seconds)),
        ("bulk replays", format!("{running_replays} running")),
        ("failing webhooks", number(backlog.failing_webhooks)),
        ("webhooks behind", number(overview.webhooks_behind)),
        ("retention", overview.retention.to_string()),
        ("database", HumanBytes(overview.database_bytes as u64).to_string()),
    ];
    if !overview.held_by_pauses.is_empty() {
        let held = overview.held_by_pauses.iter();
        let held = held.map(|held| format!("{} of account {} ({})", number(held.count), held.account_id, held.reason));
        fields.insert(2, ("held by a pause", held.collect::<Vec<_>>().join(", ")));
    }
    if overview.is_down() {
        fields.insert(1, ("nodes", "NONE CAN SEND: start one that sends, or see its log".to_owned()));
    }
    if overview.bad_templates > 0 {
        let advice = "add a corrected version of the dialect, then run `pixhook replay --reason bad_template`";
        fields.insert(1, ("templates", format!("{} NOT SENT: {advice}", number(overview.bad_templates))));
    }
    if let Some(status) = &overview.archive {
        fields.push(("archive", retention::state(status)));
    }
    let summary = output::fields(fields);
    let only_failing = failing.iter().filter(|webhook| behind.iter().all(|listed| listed.id != webhook.id));
    let in_trouble: Vec<_> = behind.iter().chain(only_failing).cloned().collect();
    format!("{summary}\n\n{}", webhook::health_table(&in_trouble, "")).trim_end().to_owned()
}

fn pending(backlog: &Backlog) -> String {
    let about = if backlog.estimated { "about " } else { "" };
    let counts = format!("{about}{}, of which {} held", number(backlog.pending), number(backlog.held));
    match Duration::from_secs(backlog.oldest_due_seconds as u64) {
        late if late < OVERDUE => counts,
        late => format!("{counts}; one is OVERDUE by {}: is a node sending?", humantime::format_duration(late)),
    }
}

fn feed(lag_seconds: f64) -> String {
    let lag = Duration::from_secs(lag_seconds as u64);
    if lag < FEED_BEHIND {
        return "up to date".to_owned();
    }
    format!("BEHIND by {}: a write transaction is still open on the database server", humantime::format_duration(lag))
}

fn number(count: i64) -> String {
    HumanCount(count as u64).to_string()
}
