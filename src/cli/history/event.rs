//! `pixhook event`: was this payment published, and who was told of it?

use uuid::Uuid;

use super::delivery;
use crate::cli::flags::{self, EventFilters, Page};
use crate::cli::output::{self, Format, or_dash};
use crate::cli::{input, terminal};
use crate::ops::history::deliveries::DeliveryDetail;
use crate::ops::history::events::{self, EventDetail};
use crate::ops::input::filter::{EventSearch, Paging, Params};
use crate::ops::jobs::erasures::{self, Selection};
use crate::ops::{Ops, Scope};

pub type Args = flags::Subcommands<Action>;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Find events, newest first
    List {
        #[command(flatten)]
        page: Page,
        /// List what `pixhook erase` would take for this text, the archive included; - reads it from standard input
        #[arg(long, value_name = "TEXT")]
        #[arg(conflicts_with_all = ["event_type", "end_to_end_id", "external_id", "transaction_id", "idempotency_key"])]
        containing: Option<String>,
        #[command(flatten)]
        filters: Box<EventFilters>,
    },
    /// Show an event, with its payload, its deliveries and their attempts
    Show {
        /// The id that its publisher was given
        id: Uuid,
    },
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    match action {
        Action::List { filters, page, containing: text @ Some(_) } => {
            let pairs = [filters.pairs(), flags::given([("containing", input::secret(text)?)])].concat();
            let params = flags::resolved(ops, Params::new(pairs)).await?;
            let selection = Selection::parse(params, ops.db.clock.now()).map_err(flags::refusal)?;
            let paging = Paging::parse(page.params(Vec::new())).map_err(flags::refusal)?;
            list_containing(ops, &selection, paging, format).await
        }
        Action::List { filters, page, containing: None } => {
            let params = flags::resolved(ops, page.params(filters.pairs())).await?;
            let search = EventSearch::parse(params, ops.db.clock.now()).map_err(flags::refusal)?;
            let page = events::search(ops, Scope::Operator, &search).await?;
            let when_empty = if page.next_cursor.is_some() { "No events match so far." } else { "No events match." };
            let table = output::table(HEADER, page.events.iter().map(row), when_empty);
            format.print(&page, flags::paged(table, page.next_cursor.as_ref()))
        }
        Action::Show { id } => {
            let event = events::show(ops, Scope::Operator, id).await?;
            format.print(&event, describe(&event))
        }
    }
}

async fn list_containing(ops: &Ops, selection: &Selection, paging: Paging, format: Format) -> anyhow::Result<()> {
    let bar = terminal::counter("events searched");
    let found = erasures::list(ops, selection, paging, |searched| bar.inc(searched as u64)).await?;
    drop(bar);
    let rows = found.events.iter().map(|event| {
        let mut cells = row(event);
        cells[1] += if found.archived.contains(&event.id) { ", archived" } else { "" };
        cells
    });
    let mut text = flags::paged(output::table(HEADER, rows, "No events match."), found.next_cursor.as_ref());
    if !found.replies.is_empty() {
        text += &format!(
            "\n\nThe text is in replies to these deliveries of other events: {}",
            output::list(&found.replies)
        );
    }
    format.print(&found, text)
}

const HEADER: [&str; 6] = ["id", "published", "account", "event", "deliveries", "external id"];

fn row(event: &EventDetail) -> [String; 6] {
    [
        event.id.to_string(),
        output::time(event.inserted_at),
        event.account_id.to_string(),
        event.event_type.clone(),
        output::list(event.deliveries.iter().map(|sent| &sent.delivery.status)),
        or_dash(event.external_id.as_ref()),
    ]
}

pub fn describe(event: &EventDetail) -> String {
    let retracted = if event.retracted { ", retracted" } else { "" };
    let erased = if event.erased { ", erased" } else { "" };
    let summary = output::fields([
        ("id", event.id.to_string()),
        ("event", format!("{}{retracted}{erased}", event.event_type)),
        ("account", event.account_id.to_string()),
        ("published", output::time(event.inserted_at)),
        ("idempotency key", or_dash(event.idempotency_key.as_ref())),
        ("callback url", or_dash(event.callback_url.as_ref())),
        ("end-to-end id", or_dash(event.end_to_end_id.as_ref())),
        ("external id", or_dash(event.external_id.as_ref())),
    ]);
    let mut parts = vec![summary, output::clean(event.payload.get())];
    parts.extend(event.deliveries.iter().map(describe_delivery));
    if event.deliveries.is_empty() {
        parts.push("No webhook subscribed to it, so it has no delivery.".to_owned());
    }
    parts.join("\n\n")
}

fn describe_delivery(DeliveryDetail { delivery, body, attempts }: &DeliveryDetail) -> String {
    let summary = output::fields([
        ("delivery", delivery.id.to_string()),
        ("status", delivery::standing(delivery)),
        ("webhook", format!("{}  {}", delivery.webhook_id, delivery.url)),
    ]);
    format!("{summary}\n\n{}\n\n{}", output::clean(body.text()), delivery::describe_attempts(attempts))
}
