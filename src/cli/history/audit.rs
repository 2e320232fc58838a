//! `pixhook audit`: who changed or replayed what.

use crate::cli::flags::{self, Accounts, Page};
use crate::cli::output::{self, Format, or_dash};
use crate::model::abridged;
use crate::ops::Ops;
use crate::ops::history::audit::{self, AuditEntry, Query};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    accounts: Accounts,
    /// Only this action, such as webhook.delete
    #[arg(long)]
    action: Option<String>,
    /// Only changes to the webhook, delivery, key or token with this id
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    /// Only changes by this user, token or API key, as the log names them
    #[arg(long, value_name = "NAME")]
    actor: Option<String>,
    /// At or after: an age such as 2h, a date in UTC, or an RFC 3339 time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Before; written as --since is
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    #[command(flatten)]
    page: Page,
    #[command(flatten)]
    format: Format,
}

pub async fn run(args: Args, ops: &Ops) -> anyhow::Result<()> {
    let Args { accounts, action, subject, actor, since, until, page, format } = args;
    let filters =
        flags::given([("action", action), ("subject", subject), ("actor", actor), ("since", since), ("until", until)]);
    let params = flags::resolved(ops, page.params([accounts.pairs(), filters].concat())).await?;
    let query = Query::parse(params, ops.db.clock.now()).map_err(flags::refusal)?;
    let page = audit::list(ops, &query).await?;
    let header = ["when", "who", "from", "action", "account", "subject"];
    let table = output::table(header, page.entries.iter().map(row), "No entries match.");
    format.print(&page, flags::paged(table, page.next_cursor.as_ref()))
}

fn row(entry: &AuditEntry) -> [String; 6] {
    [
        output::time(entry.at),
        format!("{} ({})", entry.actor, entry.actor_kind),
        or_dash(entry.address.as_ref()),
        entry.action.clone(),
        or_dash(entry.account_id),
        // A cancellation has no one subject, but a filter and a count.
        entry
            .subject
            .clone()
            .unwrap_or_else(|| or_dash(Some(abridged(&entry.details.to_string())).filter(|text| text != "{}"))),
    ]
}
