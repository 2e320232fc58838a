//! Telling the operator of incidents. A notice is an event of the notices' account, so it is signed,
//! retried and logged like any delivery.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::dialect;
use crate::model::{AccountId, Actor, Event, NOTICES_ACCOUNT, Purpose, WebhookSecrets, duration};
use crate::ops::{Change, Ops, Result};
use crate::outbound::{Guard, Target};
use crate::store;
use crate::store::history::audit::Entry;
use crate::store::monitoring::notices::WEBHOOK_ID;

/// Expiries further apart than this are two incidents.
const EXPIRY_QUIET: Duration = Duration::from_mins(15);

#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct Settings {
    /// URL that is told when a webhook keeps failing, falls behind, recovers or is gone, and when deliveries expire; or off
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
    let stored = store::monitoring::notices::lock_webhook(&mut change.tx).await?;
    let details = match (destination, stored) {
        (Destination::Off, None) => return change.commit().await,
        (Destination::Off, Some(_)) => {
            store::monitoring::notices::delete_webhook(&mut change.tx).await?;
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
            store::monitoring::notices::put_webhook(
                &mut change.tx,
                dialect::of_notices().name(),
                target.origin(),
                &sealed,
            )
            .await?;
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

/// Sends a notice for each incident that has opened or closed since the last pass, on any node.
pub async fn pass(ops: &Ops, failing_for: Duration) -> Result<()> {
    if !store::monitoring::notices::are_wanted(&ops.db.pool).await? {
        return Ok(());
    }
    let mut change = ops.change(Actor::system()).await?;
    for incident in store::monitoring::notices::turn_incidents(&mut change.tx, failing_for).await? {
        let kind =
            if incident.failing_since.is_some() { "pixhook.webhook.failing" } else { "pixhook.webhook.recovered" };
        send(&mut change, kind, json!(incident)).await?;
    }
    if let Some((since, expired)) = store::monitoring::notices::new_expiries(&mut change.tx, EXPIRY_QUIET).await? {
        let payload = json!({"expiring_since": since, "expired_so_far": expired});
        send(&mut change, "pixhook.deliveries.expired", payload).await?;
    }
    change.commit().await
}

/// For the change that pauses a webhook because its receiver answered 410.
pub async fn webhook_gone(change: &mut Change, account_id: AccountId, webhook_id: Uuid) -> Result<()> {
    if account_id == NOTICES_ACCOUNT {
        return Ok(());
    }
    send(change, "pixhook.webhook.gone", json!({"account_id": account_id, "webhook_id": webhook_id})).await
}

pub(super) async fn send(change: &mut Change, event_type: &str, payload: Value) -> Result<()> {
    if store::monitoring::notices::are_wanted(&mut *change.tx).await? {
        let clock = &change.ops.db.clock;
        let (event_type, payload) = (event_type.to_owned(), payload.to_string().into());
        let event = Event { id: clock.new_id(), account_id: NOTICES_ACCOUNT, event_type, payload };
        store::lifecycle::enqueue(&mut change.tx, &event, &[(clock.new_id(), WEBHOOK_ID)]).await?;
    }
    Ok(())
}
