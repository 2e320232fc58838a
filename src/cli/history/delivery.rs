//! `pixhook delivery`: did this payment's webhook go out, and what did their server say?

use uuid::Uuid;

use crate::cli::flags::{self, Filters, Page};
use crate::cli::output::{self, or_dash};
use crate::model::{ErrorKind, HeldReason};
use crate::ops::history::deliveries::{self, Delivery, DeliveryDetail, LoggedAttempt};
use crate::ops::input::filter::Search;
use crate::ops::{Ops, Scope};

pub type Args = flags::Subcommands<Action>;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Find deliveries, newest first
    List {
        #[command(flatten)]
        page: Page,
        #[command(flatten)]
        filters: Box<Filters>,
    },
    /// Show a delivery, with its body and every attempt
    Show {
        /// The id that the receiver sees, as X-Owem-Event-Id or webhook-id
        id: Uuid,
    },
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    match action {
        Action::List { filters, page } => {
            let params = flags::resolved(ops, page.params(filters.pairs())).await?;
            let search = Search::parse(params, ops.db.clock.now()).map_err(flags::refusal)?;
            let page = deliveries::search(ops, Scope::Operator, &search).await?;
            let header = ["id", "published", "account", "event", "status", "attempts", "last answer", "external id"];
            let table = output::table(header, page.deliveries.iter().map(row), "No deliveries match.");
            format.print(&page, flags::paged(table, page.next_cursor.as_ref()))
        }
        Action::Show { id } => {
            let detail = deliveries::show(ops, Scope::Operator, id).await?;
            format.print(&detail, describe(&detail))
        }
    }
}

fn row(delivery: &Delivery) -> [String; 8] {
    let answer = delivery.last_response_status.map(|status| status.to_string());
    [
        delivery.id.to_string(),
        output::time(delivery.inserted_at),
        delivery.account_id.to_string(),
        delivery.event_type.clone(),
        delivery.status.to_string(),
        delivery.attempt_count.to_string(),
        answer.unwrap_or_else(|| or_dash(delivery.last_error_kind.as_ref())),
        or_dash(delivery.external_id.as_ref()),
    ]
}

pub fn describe(DeliveryDetail { delivery, body, attempts }: &DeliveryDetail) -> String {
    let summary = output::fields([
        ("id", delivery.id.to_string()),
        ("status", standing(delivery)),
        ("account", delivery.account_id.to_string()),
        ("webhook", format!("{}  {}", delivery.webhook_id, delivery.url)),
        ("event", format!("{}  {}", delivery.event_id, delivery.event_type)),
        ("published", output::time(delivery.inserted_at)),
        ("end-to-end id", or_dash(delivery.end_to_end_id.as_ref())),
        ("external id", or_dash(delivery.external_id.as_ref())),
    ]);
    format!("{summary}\n\n{}\n\n{}", output::clean(body.text()), describe_attempts(attempts))
}

pub fn describe_attempts(attempts: &[LoggedAttempt]) -> String {
    let header = ["attempt", "started", "took", "answer", "detail"];
    let table = output::table(header, attempts.iter().map(attempt_row), "No attempt has ended yet.");
    let evidence: String = attempts.iter().filter_map(evidence).collect();
    table + &evidence
}

/// Shows where an attempt went, then its request's headers after `>` and its reply's after `<`, as curl does.
fn evidence(attempt: &LoggedAttempt) -> Option<String> {
    let url = attempt.url.as_ref().filter(|_| attempt.error_kind != Some(ErrorKind::BadTemplate))?;
    let address = attempt.remote_address.map(|address| format!(" at {address}")).unwrap_or_default();
    let mut text = format!("\n\nAttempt {} went to {}{address}", attempt.number, output::clean(url));
    if let Some(cause) = &attempt.resent_after {
        text += &format!(", and was sent again at once ({cause})");
    }
    for (mark, headers) in [('>', &attempt.request_headers), ('<', &attempt.response_headers)] {
        for (name, value) in headers.iter().flatten() {
            text += &format!("\n{mark} {}", output::clean(&format!("{name}: {value}")));
        }
    }
    Some(text)
}

pub fn standing(delivery: &Delivery) -> String {
    let detail = match (&delivery.reason, delivery.held_reason, delivery.next_attempt_at) {
        (Some(reason), ..) => format!(" ({reason})"),
        _ if delivery.in_flight => ", being sent".to_owned(),
        (_, Some(reason), _) => format!(", held {}", why_held(delivery, reason)),
        (.., Some(time)) => format!(", next attempt at {}", output::time(time)),
        _ => String::new(),
    };
    let replayed = if delivery.manual_replay { ", replayed" } else { "" };
    let retracted = if delivery.retracted { ", its event is retracted" } else { "" };
    let erased = if delivery.erased { ", its event is erased" } else { "" };
    format!("{}{detail}{replayed}{retracted}{erased}", delivery.status)
}

fn why_held(delivery: &Delivery, reason: HeldReason) -> String {
    match reason {
        HeldReason::SendingPaused => "while all sending is paused".to_owned(),
        HeldReason::AccountInactive => "while its account is disabled".to_owned(),
        HeldReason::WebhookPaused => "while its webhook is paused".to_owned(),
        HeldReason::Ordering => format!("behind delivery {}", or_dash(delivery.held_behind)),
        HeldReason::TooManyRequests => format!("after a 429, until {}", or_dash(delivery.held_until.map(output::time))),
        HeldReason::RateLimit => "by its webhook's rate limit".to_owned(),
        HeldReason::Concurrency => "for a free slot".to_owned(),
    }
}

fn attempt_row(attempt: &LoggedAttempt) -> [String; 5] {
    // The receiver's own words say more than ours, unless it only redirected or is a firewall's page.
    let reply = attempt.response_excerpt.as_deref().map(str::trim).filter(|reply| !reply.is_empty());
    let is_redirect = attempt.response_status.is_some_and(|status| (300..400).contains(&status));
    let is_challenge = attempt.error_kind == Some(ErrorKind::Challenge);
    [
        attempt.number.to_string(),
        output::time(attempt.started_at),
        format!("{} ms", attempt.duration_ms),
        attempt.response_status.map_or_else(|| or_dash(attempt.error_kind.as_ref()), |status| status.to_string()),
        or_dash(reply.filter(|_| !is_redirect && !is_challenge).or(attempt.error.as_deref())),
    ]
}
