//! `pixhook webhook`: merchants' endpoints, and how they are doing.

use std::time::{Duration, Instant};

use anyhow::ensure;
use serde_json::json;
use uuid::Uuid;

use super::webhook_flags;
use crate::cli::database::commit;
use crate::cli::flags::{self, Accounts, Page, given, paged, refusal, resolved};
use crate::cli::history::delivery;
use crate::cli::incidents::catch_up;
use crate::cli::input;
use crate::cli::output::{self, Format};
use crate::cli::terminal::Consent;
use crate::model::{AccountId, Status};
use crate::ops::Ops;
use crate::ops::Scope::Operator;
use crate::ops::history::deliveries;
use crate::ops::monitoring::health::{self, WebhookHealth};
use crate::ops::webhooks::{self, FailedWhilePaused, ReplayOfPause, Webhook, WebhookChanges};

/// This is a little over the longest default time-out.
const TEST_TIMEOUT: Duration = Duration::from_secs(35);

pub type Args = flags::Subcommands<Action>;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Register a URL for an account, and print its secret this once
    Create {
        /// The account that it is for
        #[arg(long, value_name = "ID")]
        account: AccountId,
        #[command(flatten)]
        new: webhook_flags::New,
    },
    /// List webhooks, each with its backlog, response time, last success and last error
    List {
        #[command(flatten)]
        accounts: Accounts,
        /// Only those with a failed attempt since their last success
        #[arg(long)]
        failing: bool,
        /// Only those that are behind, worst first and on one page
        #[arg(long)]
        behind: bool,
        #[command(flatten)]
        page: Page,
    },
    /// Show a webhook's settings
    Show { id: Uuid },
    /// Change a webhook. What is not given stays as it is
    Update {
        id: Uuid,
        #[command(flatten)]
        changes: webhook_flags::Changes,
    },
    /// Hold a webhook's deliveries
    Pause { id: Uuid },
    /// Undo `pause`, and send what was held
    Resume { id: Uuid },
    /// Give a webhook a new secret, and print it this once
    RotateSecret {
        id: Uuid,
        /// The new secret, or - to read it from standard input. Without it, a random one
        #[arg(long)]
        secret: Option<String>,
    },
    /// Send a test event, and show what the receiver answered
    Test { id: Uuid },
    /// Send a webhook the events of its types, from --since on, that none of its account's webhooks has got
    CatchUp(catch_up::Args),
    /// Delete a webhook, and fail its pending deliveries
    Delete {
        id: Uuid,
        #[command(flatten)]
        consent: Consent,
    },
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    let show = |webhook: Webhook| format.print(&webhook, output::fields(fields(&webhook)));
    let update = async |id, changes: WebhookChanges| {
        let updated = commit(ops, async |change| webhooks::update(change, Operator, id, changes).await).await?;
        let failures = updated.failed_while_paused.as_ref().map(describe_failures).unwrap_or_default();
        format.print(&updated, output::fields(fields(&updated.webhook)) + &failures)
    };
    match action {
        Action::Create { account, new } => {
            let new = new.read()?;
            let created = commit(ops, async |change| webhooks::create(change, Operator, account, new).await).await?;
            let fields = fields(&created.webhook);
            let text = match &created.secret {
                Some(secret) => output::shown_once(fields.into_iter().chain([("secret".to_owned(), secret.clone())])),
                None => output::fields(fields),
            };
            format.print(&created, text)
        }
        Action::List { accounts, failing, behind, page } => {
            let filters =
                [("failing", failing.then(|| true.to_string())), ("behind", behind.then(|| true.to_string()))];
            let params = resolved(ops, page.params([accounts.pairs(), given(filters)].concat())).await?;
            let query = health::Query::parse(params).map_err(refusal)?;
            let page = health::list(ops, Operator, &query).await?;
            let when_empty = match (failing, behind) {
                (true, true) => "No webhook is both failing and behind.",
                (true, false) => "No webhook is failing.",
                (false, true) => "No webhook is behind.",
                (false, false) => "No webhooks.",
            };
            let table = health_table(&page.webhooks, when_empty);
            format.print(&page, paged(table, page.next_cursor.as_ref()))
        }
        Action::Show { id } => show(webhooks::get(ops, Operator, id).await?.revealed_if(true)),
        Action::Update { id, changes } => update(id, changes.read()?).await,
        Action::Pause { id } => update(id, WebhookChanges { is_active: Some(false), ..Default::default() }).await,
        Action::Resume { id } => update(id, WebhookChanges { is_active: Some(true), ..Default::default() }).await,
        Action::RotateSecret { id, secret } => {
            let given = input::secret(secret)?;
            let secret =
                commit(ops, async |change| webhooks::rotate_secret(change, Operator, id, given.as_deref()).await);
            let secret = secret.await?;
            format.print(&json!({"secret": secret}), output::shown_once([("secret", secret)]))
        }
        Action::Test { id } => test(ops, id, format).await,
        Action::CatchUp(args) => catch_up::run(args, ops, format).await,
        Action::Delete { id, consent } => {
            let webhook = webhooks::get(ops, Operator, id).await?;
            consent.ask(&format!("Delete {} of account {} for good?", webhook.url, webhook.account_id))?;
            commit(ops, async |change| webhooks::delete(change, Operator, id).await).await?;
            format.print(&webhook, format!("Deleted webhook {id}."))
        }
    }
}

async fn test(ops: &Ops, id: Uuid, format: Format) -> anyhow::Result<()> {
    let event = commit(ops, async |change| webhooks::send_test(change, Operator, id).await).await?;
    let (delivery_id, deadline) = (event.deliveries[0].id, Instant::now() + TEST_TIMEOUT);
    output::note(format!("Waiting for a running pixhook to send delivery {delivery_id}."));
    let detail = loop {
        let detail = deliveries::show(ops, Operator, delivery_id).await?;
        if !detail.attempts.is_empty() || Instant::now() > deadline {
            break detail;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    };
    format.print(&detail, delivery::describe(&detail))?;
    ensure!(
        !detail.attempts.is_empty(),
        "the test is still waiting: sending is paused, or no node that sends is running"
    );
    ensure!(detail.delivery.status == Status::Delivered, "the receiver did not accept the test");
    Ok(())
}

fn describe_failures(failed: &FailedWhilePaused) -> String {
    let Some(ReplayOfPause { webhook_id, since }) = failed.replay else {
        return "\n\nNo stored delivery failed while it was paused.".to_owned();
    };
    let count = crate::cli::incidents::job::counted(failed.count, failed.lower_bound);
    let command = format!("pixhook replay --webhook {webhook_id} --since {}", output::time(since));
    format!("\n\nFailed while it was paused, and not sent now: {count}. To send what failed:\n  {command}")
}

pub fn state(is_active: bool) -> String {
    if is_active { "active" } else { "paused" }.to_owned()
}

pub fn health_table(webhooks: &[WebhookHealth], when_empty: &str) -> String {
    let rows = webhooks.iter().map(|webhook| {
        let failing = webhook.failing_since.map(|since| {
            format!("{} since {}", output::or_dash(webhook.last_error_kind.as_ref()), output::time(since))
        });
        let waited = webhook.oldest_held_seconds.map(|seconds| Duration::from_secs(seconds as u64));
        [
            webhook.id.to_string(),
            webhook.account_id.to_string(),
            match webhook.paused_by {
                Some(pause) if webhook.is_active => pause.to_string(),
                _ if webhook.behind => "behind".to_owned(),
                _ => state(webhook.is_active),
            },
            format!("{}{}", webhook.backlog, if webhook.backlog_capped { "+" } else { "" }),
            output::or_dash(waited.map(humantime::format_duration)),
            output::or_dash(webhook.response_ms.map(|millis| format!("{millis:.0} ms"))),
            output::or_dash(webhook.last_success_at.map(output::time)),
            output::or_dash(failing),
            output::or_dash(webhook.secret_rotated_at.map(output::time)),
            webhook.url.clone(),
        ]
    });
    let header = [
        "webhook",
        "account",
        "state",
        "backlog",
        "oldest held",
        "response",
        "last success",
        "failing",
        "secret replaced",
        "url",
    ];
    output::table(header, rows, when_empty)
}

fn fields(webhook: &Webhook) -> Vec<(String, String)> {
    let settings = [
        ("id", webhook.id.to_string()),
        ("account", webhook.account_id.to_string()),
        ("url", webhook.url.clone()),
        ("events", output::list(&webhook.events)),
        ("dialect", format!("{}{}", webhook.dialect, if webhook.unsigned { ", unsigned" } else { "" })),
        ("authentication", output::list(&webhook.authentication)),
        ("state", state(webhook.is_active)),
        ("description", output::or_dash(webhook.description.as_ref())),
        ("headers", output::list(webhook.headers.iter().map(|header| &header.key))),
    ];
    let mut fields = Vec::from(settings.map(|(label, value)| (label.to_owned(), value)));
    if let Some(chave) = &webhook.chave {
        fields.push(("chave".to_owned(), chave.clone()));
    }
    if let Some(oauth2) = &webhook.oauth2 {
        fields.push(("oauth2".to_owned(), format!("{} at {}", oauth2.client_id, oauth2.token_url)));
        for (name, value) in [("scope", &oauth2.scope), ("audience", &oauth2.audience), ("resource", &oauth2.resource)]
        {
            fields.extend(value.clone().map(|value| (format!("oauth2 {name}"), value)));
        }
    }
    if let Some(certificate) = &webhook.client_certificate {
        let summary = format!("{}, until {}", certificate.subject, output::time(certificate.expires_at));
        fields.push(("client certificate".to_owned(), summary));
    }
    for (name, value) in webhook.options.by_name() {
        fields.push((name.replace('_', " "), output::or_dash(Some(value).filter(|value| !value.is_null()))));
    }
    fields.push(("secret replaced".to_owned(), output::or_dash(webhook.secret_rotated_at.map(output::time))));
    fields.push(("created".to_owned(), output::time(webhook.created_at)));
    fields
}
