//! Telling the operator of incidents. A notice is an event of the notices' account, so it is signed,
//! retried and logged like any delivery.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use serde_json::{Value, json};

use crate::dialect;
use crate::model::{Actor, Event, NOTICES_ACCOUNT, Purpose, WebhookSecrets, duration};
use crate::ops::{Change, Ops, Result};
use crate::outbound::{Guard, Target};
use crate::store;
use crate::store::chores::{Chore, take_turn};
use crate::store::history::audit::Entry;
use crate::store::monitoring::incidents::{self, Incident, News};
use crate::store::monitoring::notice_webhook::{self, WEBHOOK_ID};

/// Expiries, or failures of templates, that are further apart than this are two incidents.
const QUIET: Duration = Duration::from_mins(15);
/// One pass tells of this many incidents.
const AT_A_TIME: i64 = 1_000;

#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct Settings {
    /// URL that is told when a webhook keeps failing, falls behind, recovers or is gone, and when deliveries expire or a template fails; or off
    #[arg(long, env = "PIXHOOK_NOTICE_URL", value_name = "PIXHOOK_NOTICE_URL", hide_env_values = true)]
    notice_url: Option<String>,

    /// Signs the notices: whsec_ and the base64 of 24 to 64 bytes
    #[arg(long, env = "PIXHOOK_NOTICE_SECRET", value_name = "PIXHOOK_NOTICE_SECRET", hide_env_values = true)]
    notice_secret: Option<String>,

    /// How long a webhook must have been failing before a notice or a mail is sent: the cluster's, or else 15m
    #[arg(long, env = "PIXHOOK_NOTICE_AFTER", value_name = "PIXHOOK_NOTICE_AFTER", value_parser = duration::parse)]
    pub notice_after: Option<Duration>,
}

/// Where notices go, and what signs them.
pub enum Destination {
    Off,
    Url { target: Box<Target>, secret: Option<String> },
}

impl Settings {
    /// Nothing if this node has no say in it. An error never repeats a value.
    pub fn destination(&self, guard: &Guard) -> anyhow::Result<Option<Destination>> {
        let Some(url) = &self.notice_url else {
            ensure!(self.notice_secret.is_none(), "PIXHOOK_NOTICE_SECRET needs PIXHOOK_NOTICE_URL");
            return Ok(None);
        };
        if url.trim().eq_ignore_ascii_case("off") {
            return Ok(Some(Destination::Off));
        }
        let target = Target::parse(url).map_err(|message| anyhow!("PIXHOOK_NOTICE_URL {message}"))?;
        guard.check(&target).map_err(|_| {
            anyhow!("PIXHOOK_NOTICE_URL has an address that is not public; add it to PIXHOOK_ALLOW_NETWORKS")
        })?;
        let secret = self.notice_secret.as_deref().context(
            "PIXHOOK_NOTICE_URL needs PIXHOOK_NOTICE_SECRET; `echo whsec_$(openssl rand -base64 32)` makes one",
        )?;
        let secret = dialect::of_notices().new_secret(Some(secret.trim()));
        let secret = secret.map_err(|message| anyhow!("PIXHOOK_NOTICE_SECRET {message}"))?;
        Ok(Some(Destination::Url { target: Box::new(target), secret }))
    }
}

/// Makes the notices' webhook agree with this node's settings.
pub async fn configure(ops: &Ops, destination: &Destination) -> Result<()> {
    let mut change = ops.change(Actor::system()).await?;
    let stored = notice_webhook::lock(&mut change.tx).await?;
    let details = match (destination, stored) {
        (Destination::Off, None) => return change.commit().await,
        (Destination::Off, Some(_)) => {
            notice_webhook::delete(&mut change.tx).await?;
            json!({"origin": null})
        }
        (Destination::Url { target, secret }, stored) => {
            let url = target.as_str().to_owned();
            let secrets = json!(WebhookSecrets { url, secret: secret.clone(), ..WebhookSecrets::default() });
            if let Some((sealed, is_active)) = stored
                && is_active
                && json!(ops.vault.open_webhook(WEBHOOK_ID, &sealed)?) == secrets
            {
                return change.commit().await;
            }
            store::merchants::webhooks::note_new_url(&mut change.tx, WEBHOOK_ID).await?;
            let sealed = change.seal(Purpose::Webhook(WEBHOOK_ID), secrets.to_string().as_bytes()).await?;
            // A chat service's URL has its token in the path, so only the origin is shown.
            notice_webhook::put(&mut change.tx, dialect::of_notices().name(), target.origin(), &sealed).await?;
            json!({"origin": target.origin()})
        }
    };
    change.audit(Entry { action: "notices.configure", account_id: None, subject: None, details }).await?;
    change.commit().await
}

/// Says how often to look for webhooks that have been failing for this long.
pub fn check_interval(failing_for: Duration) -> Duration {
    (failing_for / 4).clamp(Duration::from_millis(250), Duration::from_secs(5))
}

/// Opens and closes incidents, which the mail goes by too, and sends the notices that are due. Says whether more are.
pub async fn pass(ops: &Ops, failing_for: Duration) -> Result<bool> {
    let mut change = ops.change(Actor::system()).await?;
    if !take_turn(&mut change.tx, Chore::Incidents).await? {
        return Ok(false);
    }
    incidents::advance(&mut change.tx, failing_for).await?;
    let mut notices = Vec::new();
    if notice_webhook::exists(&mut change.tx).await? {
        notices.extend(incidents::take_for_notices(&mut change.tx, AT_A_TIME).await?.iter().map(of_incident));
        if let Some((since, expired)) = incidents::new_run(&mut change.tx, "expiries", QUIET).await? {
            notices.push(("pixhook.deliveries.expired", json!({"expiring_since": since, "expired_so_far": expired})));
        }
        if let Some((since, failed)) = incidents::new_run(&mut change.tx, "bad_templates", QUIET).await? {
            notices.push(("pixhook.deliveries.bad_template", json!({"failing_since": since, "failed_so_far": failed})));
        }
    }
    let is_full = notices.len() as i64 >= AT_A_TIME;
    send(&mut change, notices).await?;
    change.commit().await?;
    Ok(is_full)
}

fn of_incident(incident: &Incident) -> (&'static str, Value) {
    let Incident { account_id, webhook_id, last_success_at, last_error_kind, last_error, .. } = incident;
    let (event_type, failing_since) = match incident.news {
        News::Gone => return ("pixhook.webhook.gone", json!({"account_id": account_id, "webhook_id": webhook_id})),
        News::Failing => ("pixhook.webhook.failing", Some(incident.since)),
        News::Recovered => ("pixhook.webhook.recovered", None),
    };
    let payload = json!({
        "account_id": account_id,
        "webhook_id": webhook_id,
        "failing_since": failing_since,
        "last_success_at": last_success_at,
        "last_error_kind": last_error_kind,
        "last_error": last_error,
    });
    (event_type, payload)
}

/// Takes each notice's type and payload. They share one statement, so their number costs no round trips.
pub(super) async fn send(change: &mut Change, notices: Vec<(&'static str, Value)>) -> Result<()> {
    if notices.is_empty() || !notice_webhook::exists(&mut change.tx).await? {
        return Ok(());
    }
    let clock = &change.ops.db.clock;
    let mut events = Vec::new();
    for (event_type, payload) in notices {
        let (event_type, payload) = (event_type.to_owned(), payload.to_string().into());
        events.push((Event { id: clock.new_id(), account_id: NOTICES_ACCOUNT, event_type, payload }, clock.new_id()));
    }
    Ok(store::lifecycle::enqueue(&mut change.tx, WEBHOOK_ID, &events).await?)
}
