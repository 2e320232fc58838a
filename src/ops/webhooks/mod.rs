//! Registering, changing, trying and deleting webhooks.

pub mod api_pix;
mod credentials;
mod input;
mod record;

use chrono::SubsecRound;
pub use credentials::{CertificateInput, CredentialChanges, OAuth2Input};
pub use input::{HeaderChange, NewWebhook, OptionChanges, WebhookChanges};
pub use record::{CreatedWebhook, FailedWhilePaused, ReplayOfPause, Unsealed, UpdatedWebhook, Webhook};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::input::params::{Input, Params};
use super::merchants::accounts;
use super::{Change, Error, Ops, Result, Scope};
use crate::dialect::{SignedWith, covers};
use crate::model::{AccountId, FieldErrors, Time, chave, limits, message};
use crate::outbound::Target;
use crate::store;
use crate::store::merchants::webhooks::Row;

/// Lists an account's webhooks, oldest first, with their URLs masked.
pub async fn list(ops: &Ops, scope: Scope, account_id: AccountId) -> Result<Vec<Webhook>> {
    accounts::get(ops, reachable(scope, account_id)?).await?;
    let rows = store::merchants::webhooks::list(&ops.db.pool, account_id).await?;
    let registry = ops.registry().await?;
    let shared = store::merchants::webhooks::shared_credentials(&ops.db.pool, account_id).await?;
    Ok(rows.into_iter().map(|row| Webhook::from_row(ops, &registry, row, shared, scope)).collect())
}

pub async fn get(ops: &Ops, scope: Scope, id: Uuid) -> Result<Webhook> {
    let row = visible(scope, store::merchants::webhooks::get(&ops.db.pool, id).await?)?;
    let shared = store::merchants::webhooks::shared_credentials(&ops.db.pool, row.account_id).await?;
    Ok(Webhook::from_row(ops, &*ops.registry().await?, row, shared, scope))
}

/// Reads a registration. If a field is unreadable, the error also has all else that is wrong.
pub async fn read_new(
    change: &mut Change,
    scope: Scope,
    account_id: AccountId,
    mut fields: Params,
) -> Result<NewWebhook> {
    let registry = change.registry().await?;
    if scope == Scope::Operator {
        let mut errors = FieldErrors::default();
        errors.check_same("account_id", fields.get("account_id"), account_id);
        if fields.get::<Uuid>("id").is_some() {
            errors.add("id", message!("import-only"));
        }
        fields.refuse_others(errors);
    } else {
        // Owem ignores unknown fields, and its clients may rely on that. The reply lists them.
        fields = fields.ignoring_unknown();
    }
    Ok(fields.into_input_with(|new: &NewWebhook| new.check_in(&registry, scope))?)
}

pub async fn create(
    change: &mut Change,
    scope: Scope,
    account_id: AccountId,
    new: NewWebhook,
) -> Result<CreatedWebhook> {
    accounts::lock(change, reachable(scope, account_id)?).await?;
    let registry = change.registry().await?;
    new.check_in(&registry, scope).into_result()?;
    let (given_secret, ignored) = (new.secret.clone(), new.ignored.clone());
    let mut webhook = Unsealed::new(&change.ops, new.dialect_in(&registry, scope)?, account_id, new)?;
    let others = store::merchants::webhooks::list(&mut *change.tx, account_id).await?;
    require_allowed(&change.ops, &webhook, None, others.iter())?;

    let key = change.sealing_key().await?;
    webhook.seal(&change.ops.vault, key)?;
    if !store::merchants::webhooks::insert(&mut change.tx, &[&webhook.row]).await? {
        return Err(Error::Conflict(message!("webhook-id-taken")));
    }
    change.audit(webhook.entry("webhook.create")).await?;
    // A secret that the caller gave is returned as it was given.
    let secret = given_secret.or_else(|| webhook.secrets.secret.clone());
    Ok(CreatedWebhook { webhook: webhook.shown_to(change, scope).await?, secret, ignored })
}

/// Applies the rules that a webhook's fields cannot be judged by one at a time. Without `before`, it is new.
/// `stored` are its account's webhooks, and the account's lock keeps two registrations from both passing this.
pub(super) fn require_allowed<'a>(
    ops: &Ops,
    Unsealed { row, dialect, secrets }: &Unsealed,
    before: Option<&Unsealed>,
    stored: impl Iterator<Item = &'a Row> + Clone,
) -> Result<()> {
    // Only a changed URL is judged, so that a webhook on a network that is no longer allowed can still be paused.
    if before.is_none_or(|old| (&old.secrets.url, old.row.allow_insecure) != (&secrets.url, row.allow_insecure)) {
        let target = Target::parse(&secrets.url).map_err(|message| FieldErrors::one("url", message))?;
        if !target.is_https() && !row.allow_insecure {
            return Err(Error::Unprocessable(message!("https-required")));
        }
        ops.guard.check(&target).map_err(|failure| Error::Unprocessable(failure.coded))?;
    }
    let had = before.map(|old| old.secrets.credentials.clone()).unwrap_or_default();
    credentials::require_permitted(ops, &secrets.credentials, &had)?;
    credentials::require_usable(secrets, row.allow_insecure)?;

    if before.is_none() && stored.clone().count() as i64 >= limits::WEBHOOKS_PER_ACCOUNT {
        return Err(Error::Unprocessable(message!("too-many-webhooks", max = limits::WEBHOOKS_PER_ACCOUNT)));
    }
    let is_new_subscription = before.is_none_or(|old| (&old.row.events, &old.row.chave) != (&row.events, &row.chave));
    let is_twin = |other: &&Row| {
        other.id != row.id && row.events.iter().any(|name| is_for(other, &row.dialect, name, row.chave.as_deref()))
    };
    match stored.filter(|_| dialect.profile.routes_by_chave && is_new_subscription).find(is_twin) {
        Some(twin) => Err(Error::Conflict(message!("webhook-twin", id = twin.id))),
        None => Ok(()),
    }
}

pub async fn update(change: &mut Change, scope: Scope, id: Uuid, changes: WebhookChanges) -> Result<UpdatedWebhook> {
    let mut webhook = lock(change, scope, id).await?;
    let before = webhook.clone();
    let Unsealed { row, dialect, secrets } = &mut webhook;

    let mut errors = changes.check();
    errors.check_same("id", changes.id, id);
    errors.check_same("account_id", changes.account_id, row.account_id);
    if changes.unsigned.is_some() {
        let shared = store::merchants::webhooks::shared_credentials(&mut *change.tx, row.account_id).await?;
        let proofs = record::proofs(dialect, secrets, shared);
        errors.check_same("unsigned", changes.unsigned, record::is_unsigned(dialect, &proofs));
    }
    if changes.dialect.is_some_and(|wanted| wanted != dialect.name()) {
        errors.add("dialect", message!("dialect-fixed"));
    }
    let had = row.events.clone();
    let subscription_changes = changes.events.is_some() || changes.chave.is_some();
    if let Some(events) = changes.events {
        row.events = input::without_repeats(events);
    }
    if let Some(chave) = changes.chave {
        row.chave = chave;
    }
    if subscription_changes {
        errors.merge(dialect.check_subscription(&row.events, &had, row.chave.as_deref()));
        row.chave = row.chave.as_deref().map(chave::comparable);
    }
    if let Some(wanted) = changes.headers {
        let (headers, header_errors) = input::changed_headers(dialect, &secrets.headers, wanted);
        errors.merge(header_errors);
        secrets.headers = headers;
    }
    let (credentials, credential_errors) = changes.credentials.applied_to(&secrets.credentials);
    errors.merge(credential_errors);
    errors.into_result()?;
    secrets.credentials = credentials;

    if let Some(url) = changes.url.filter(|url| url.trim() != row.shown_url && url.trim() != secrets.url) {
        let parsed =
            Target::parse(&secrets.url).map_or_else(|_| Target::parse_new(&url), |present| present.parse_edit(&url));
        let target = parsed.map_err(|message| FieldErrors::one("url", message))?;
        secrets.url = target.as_str().to_owned();
        row.shown_url = target.masked();
    }
    row.allow_insecure = changes.allow_insecure.unwrap_or(row.allow_insecure);
    if let Some(description) = changes.description {
        row.description = description;
    }
    let is_resumed = !row.is_active && changes.is_active == Some(true);
    row.is_active = changes.is_active.unwrap_or(row.is_active);
    row.options = changes.options.applied_to(row.options);
    let stored = store::merchants::webhooks::list(&mut *change.tx, row.account_id).await?;
    require_allowed(&change.ops, &webhook, Some(&before), stored.iter())?;
    if webhook.secrets.url != before.secrets.url {
        store::merchants::webhooks::note_new_url(&mut change.tx, id).await?;
    }
    save(change, &mut webhook).await?;
    change.audit(webhook.update_entry(&before)).await?;
    let failed_while_paused = if is_resumed { Some(failed_while_paused(change, id).await?) } else { None };
    Ok(UpdatedWebhook { webhook: webhook.shown_to(change, scope).await?, failed_while_paused })
}

async fn failed_while_paused(change: &mut Change, webhook_id: Uuid) -> Result<FailedWhilePaused> {
    const MOST: i64 = 100_000;
    let found = store::merchants::webhooks::failed_in_pause(&mut change.tx, webhook_id, MOST).await?;
    let lower_bound = found.count > 0 && found.looked_at == MOST;
    // A whole second survives the pages' forms. The oldest is not known if counting stopped early.
    let since = found.oldest.map(|oldest| if lower_bound { Time::UNIX_EPOCH } else { oldest.trunc_subsecs(0) });
    let replay = since.map(|since| ReplayOfPause { webhook_id, since });
    Ok(FailedWhilePaused { count: found.count, lower_bound, replay })
}

/// Takes the given secret or makes a random one, and returns it. An unsigned webhook is signed from then on.
pub async fn rotate_secret(change: &mut Change, scope: Scope, id: Uuid, given: Option<&str>) -> Result<String> {
    let mut webhook = lock(change, scope, id).await?;
    let dialect = &webhook.dialect;
    let secret = match dialect.new_secret(given) {
        Ok(Some(secret)) => secret,
        Err(message) if webhook.secrets.secret.is_some() || dialect.profile.may_be_unsigned => {
            return Err(FieldErrors::one("secret", message).into());
        }
        _ if dialect.signed_with() == SignedWith::AccountKey => {
            return Err(Error::Unprocessable(message!("no-secret-to-rotate", dialect)));
        }
        _ => return Err(Error::Unprocessable(message!("no-signature-to-rotate", dialect))),
    };
    webhook.replace_secret(secret.clone(), change.ops.db.clock.now());
    save(change, &mut webhook).await?;
    change.audit(webhook.entry("webhook.rotate_secret")).await?;
    Ok(given.map_or(secret, str::to_owned))
}

/// The dispatcher fails its pending deliveries afterwards.
pub async fn delete(change: &mut Change, scope: Scope, id: Uuid) -> Result<()> {
    let row = lock_row(change, scope, id).await?;
    // One whose secrets cannot be read can still be deleted.
    let secrets = change.ops.vault.open_webhook(id, &row.secrets).ok();
    store::merchants::webhooks::delete(&mut change.tx, id).await?;
    change.audit(record::entry_of_row("webhook.delete", &row, secrets.as_ref())).await
}

/// Returns the webhook with its secrets. No other change can touch it until this one ends.
pub async fn lock(change: &mut Change, scope: Scope, id: Uuid) -> Result<Unsealed> {
    let row = lock_row(change, scope, id).await?;
    let registry = change.registry().await?;
    Unsealed::open(&change.ops, &registry, row)
}

async fn lock_row(change: &mut Change, scope: Scope, id: Uuid) -> Result<Row> {
    let account_id = visible(scope, store::merchants::webhooks::get(&mut *change.tx, id).await?)?.account_id;
    accounts::lock(change, account_id).await?;
    // The row is read again, since it may have changed during the wait for the lock.
    visible(scope, store::merchants::webhooks::get(&mut *change.tx, id).await?)
}

async fn save(change: &mut Change, webhook: &mut Unsealed) -> Result<()> {
    webhook.row.updated_at = change.ops.db.clock.now();
    let key = change.sealing_key().await?;
    webhook.seal(&change.ops.vault, key)?;
    Ok(store::merchants::webhooks::update(&mut change.tx, &webhook.row).await?)
}

/// Whether a webhook of this dialect takes this event type, or some of this pattern, for this `chave`, however that is written.
pub(super) fn is_for(row: &Row, dialect: &str, event_type: &str, chave: Option<&str>) -> bool {
    let has_chave = row.chave.as_deref().map(chave::comparable) == chave.map(chave::comparable);
    row.dialect == dialect
        && has_chave
        && row.events.iter().any(|name| covers(name, event_type) || covers(event_type, name))
}

fn reachable(scope: Scope, account_id: AccountId) -> Result<AccountId> {
    if scope.account_id().is_none_or(|own| own == account_id) {
        Ok(account_id)
    } else {
        Err(Error::NotFound("account"))
    }
}

pub(super) fn visible(scope: Scope, row: Option<Row>) -> Result<Row> {
    row.filter(|row| reachable(scope, row.account_id).is_ok()).ok_or(Error::NotFound("webhook"))
}

/// A test event, with its one delivery.
#[derive(Serialize, ToSchema)]
pub struct TestEvent {
    pub id: Uuid,
    #[schema(value_type = Vec<TestDelivery>)]
    pub deliveries: [TestDelivery; 1],
}

#[derive(Serialize, ToSchema)]
pub struct TestDelivery {
    pub id: Uuid,
    pub webhook_id: Uuid,
}

/// Sends the test event to this webhook alone, subscribed or not.
pub async fn send_test(change: &mut Change, scope: Scope, webhook_id: Uuid) -> Result<TestEvent> {
    let webhook = lock(change, scope, webhook_id).await?;
    let clock = &change.ops.db.clock;
    let event = webhook.dialect.test_event(clock.new_id(), webhook.row.account_id, &webhook.row.events);
    let delivery = TestDelivery { id: clock.new_id(), webhook_id };
    let id = event.id;
    store::lifecycle::enqueue(&mut change.tx, webhook_id, &[(event, delivery.id)]).await?;
    change.audit(webhook.entry("webhook.test")).await?;
    Ok(TestEvent { id, deliveries: [delivery] })
}
