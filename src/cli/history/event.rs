//! `pixhook event`: was this payment published, and who was told of it?

use uuid::Uuid;

use super::delivery;
use crate::cli::flags::{self, EventFilters, Page};
use crate::cli::output::{self, Format, or_dash};
use crate::ops::history::deliveries::DeliveryDetail;
use crate::ops::history::events::{self, EventDetail};
use crate::ops::input::filter::EventSearch;
use crate::ops::{Ops, Scope};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Find events, newest first
    List {
        #[command(flatten)]
        page: Page,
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
        Action::List { filters, page } => {
            let search =
                EventSearch::parse(page.params(filters.pairs()), ops.db.clock.now()).map_err(flags::refusal)?;
            let page = events::search(ops, Scope::Operator, &search).await?;
            let header = ["id", "published", "account", "event", "deliveries", "external id"];
            let when_empty = if page.next_cursor.is_some() { "No events match so far." } else { "No events match." };
            let table = output::table(header, page.events.iter().map(row), when_empty);
            format.print(&page, flags::paged(table, page.next_cursor.as_ref()))
        }
        Action::Show { id } => {
            let event = events::show(ops, Scope::Operator, id).await?;
            format.print(&event, describe(&event))
        }
    }
}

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
