//! `pixhook publish`: posts a sample event, or a file of events, to a running service.

mod file;
mod service;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use file::BadLine;
use serde::Serialize;
use serde_json::value::RawValue;
use service::{Outcome, Service};
use uuid::Uuid;

use super::output::{self, Format};
use super::{input, terminal};
use crate::dialect;
use crate::model::AccountId;
use crate::ops::input::new_event::NewEvent;

#[derive(clap::Args)]
pub struct Args {
    /// Such as pix.charge.paid or CashIn. Without --file, a sample of it is sent
    #[arg(required_unless_present = "file")]
    event_type: Option<String>,

    /// The merchant's account
    #[arg(long, value_name = "ID", required_unless_present_any = ["file", "account_reference"])]
    account: Option<AccountId>,

    /// The same by its reference
    #[arg(long, value_name = "REFERENCE", conflicts_with = "account")]
    account_reference: Option<String>,

    /// Where a webhook that follows callback URLs gets it
    #[arg(long, value_name = "URL")]
    callback_url: Option<String>,

    /// JSON or JSON Lines, or - for standard input: payloads of that type, or whole events as the API takes them
    #[arg(long, short)]
    file: Option<PathBuf>,

    /// Where the service is
    #[arg(long, env = "PIXHOOK_URL", default_value = "http://127.0.0.1:8080")]
    url: String,

    /// A publisher or admin token, from `pixhook token create`
    #[arg(long, env = "PIXHOOK_TOKEN", hide_env_values = true)]
    token: String,

    /// PEM file of more roots for an https service's certificate, beside the system's
    #[arg(long, env = "PIXHOOK_CA_FILE")]
    ca_file: Option<PathBuf>,

    #[command(flatten)]
    format: Format,
}

#[derive(Default, Serialize)]
struct Summary {
    published: usize,
    already_published: usize,
    deliveries: usize,
    refused: Vec<BadLine>,
    /// This counts the events that got each warning.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    warnings: BTreeMap<String, usize>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let service = Service::new(&args.url, &args.token, args.ca_file.as_deref())?;
    let defaults = file::Defaults {
        event_type: args.event_type.as_deref(),
        account_id: args.account,
        account_reference: args.account_reference.as_deref(),
        callback_url: args.callback_url.as_deref(),
    };
    match &args.file {
        Some(path) => publish_file(&service, path, defaults, args.format).await,
        None => publish_sample(&service, defaults, args.format).await,
    }
}

async fn publish_sample(service: &Service, given: file::Defaults<'_>, format: Format) -> anyhow::Result<()> {
    let event_type = given.event_type.context("give an event type and --account, or --file")?;
    let payload = match dialect::sample(event_type) {
        Some(built_in) => RawValue::from_string(built_in)?,
        None => sample_of_own_type(service, event_type).await?,
    };
    let key = || format!("sample-{}", Uuid::new_v4());
    let event = file::complete(NewEvent::default(), given, key, &payload)?;
    let receipt = match service.publish(&[event]).await?.remove(0) {
        Outcome::Published(receipt) | Outcome::AlreadyPublished(receipt) => receipt,
        Outcome::Refused(cause) => bail!("the event was refused: {}", output::clean(&cause)),
    };
    let mut lines = vec![format!("Published {event_type} to account {} as event {}.", given.account(), receipt.id)];
    for delivery in &receipt.deliveries {
        lines.push(format!("  delivery {} to webhook {}", delivery.id, delivery.webhook_id));
    }
    if receipt.deliveries.is_empty() {
        lines.push("No webhook of the account subscribes to it, so nothing is sent.".to_owned());
    }
    for warning in &receipt.warnings {
        output::note(format!("warning: {}", output::clean(warning)));
    }
    format.print(&receipt, lines.join("\n"))
}

async fn sample_of_own_type(service: &Service, name: &str) -> anyhow::Result<Box<RawValue>> {
    let mut types = service.event_types().await?;
    let Some(place) = types.iter().position(|event_type| event_type.name == name) else {
        let names = output::list(types.iter().map(|event_type| &event_type.name));
        bail!("{} is not a known event. Choose from: {names}", output::clean(name));
    };
    types.swap_remove(place).sample.with_context(|| format!("{name} has no sample. Give a payload with --file"))
}

async fn publish_file(
    service: &Service,
    path: &Path,
    defaults: file::Defaults<'_>,
    format: Format,
) -> anyhow::Result<()> {
    let file::Contents { events, lines, bad_lines } =
        file::read(&input::read_text(path)?, defaults).with_context(|| format!("cannot publish {}", path.display()))?;

    let mut summary = Summary { refused: bad_lines, ..Summary::default() };
    let progress = terminal::progress("Publishing", events.len() as u64);
    let mut done = 0;
    while done < events.len() {
        let batch = service::next_batch(&events[done..]);
        let outcomes = service.publish(batch).await.with_context(|| {
            format!("stopped at line {}; run the same command again, and nothing is sent twice", lines[done])
        })?;
        for (outcome, &line) in outcomes.into_iter().zip(&lines[done..]) {
            summary.add(line, outcome);
        }
        done += batch.len();
        progress.set_position(done as u64);
    }
    progress.finish_and_clear();

    summary.refused.sort_by_key(|bad| bad.line);
    for BadLine { line, error } in &summary.refused {
        output::note(format!("line {line}: {}", output::clean(error)));
    }
    for (warning, &count) in &summary.warnings {
        output::note(format!("warning, for {}: {}", output::events(count), output::clean(warning)));
    }
    format.print(&summary, summary.describe())?;
    let refused = output::count(summary.refused.len(), "event was", "events were");
    ensure!(summary.refused.is_empty(), "{refused} refused. Correct the file and run it again: nothing is sent twice");
    Ok(())
}

impl Summary {
    fn add(&mut self, line: usize, outcome: Outcome) {
        match outcome {
            Outcome::Published(receipt) => {
                self.published += 1;
                self.deliveries += receipt.deliveries.len();
                for warning in receipt.warnings {
                    *self.warnings.entry(warning).or_default() += 1;
                }
            }
            Outcome::AlreadyPublished(_) => self.already_published += 1,
            Outcome::Refused(error) => self.refused.push(BadLine { line, error }),
        }
    }

    fn describe(&self) -> String {
        let events = output::events(self.published);
        let deliveries = output::deliveries(self.deliveries);
        let earlier = output::count(self.already_published, "event was", "events were");
        match self.already_published {
            0 => format!("Published {events}, with {deliveries}."),
            _ => format!("Published {events}, with {deliveries}. {earlier} already published."),
        }
    }
}
