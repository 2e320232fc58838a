//! An account's `bacen` webhooks as the API Pix knows them: each by its event type and its `chave`.

use uuid::Uuid;

use super::{NewWebhook, Webhook, WebhookChanges, is_for};
use crate::dialect::bacen;
use crate::model::{AccountId, FieldErrors, chave};
use crate::ops::merchants::accounts;
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::store;

/// What a path of the API Pix names.
pub struct Subject {
    pub account_id: AccountId,
    pub event_type: &'static str,
    pub chave: Option<String>,
}

/// Lists the webhooks of the account's keys, oldest first.
pub async fn list(ops: &Ops, account_id: AccountId) -> Result<Vec<Webhook>> {
    let mut webhooks = super::list(ops, Scope::Merchant(account_id), account_id).await?;
    webhooks.retain(|webhook| webhook.chave.is_some());
    Ok(webhooks)
}

pub async fn get(ops: &Ops, subject: &Subject) -> Result<Webhook> {
    let id = find(&ops.db.pool, subject).await?.ok_or(Error::NotFound("webhook"))?;
    super::get(ops, Scope::Merchant(subject.account_id), id).await
}

/// Registers the webhook, or gives the present one this URL.
pub async fn put(change: &mut Change, subject: Subject, url: String, chave_in_body: Option<String>) -> Result<()> {
    if let Some(in_path) = &subject.chave {
        let mut errors = FieldErrors::default();
        errors.check_same("chave", chave_in_body.as_deref().map(chave::comparable), chave::comparable(in_path));
        errors.into_result()?;
    }
    accounts::lock(change, subject.account_id).await?;
    let scope = Scope::Merchant(subject.account_id);
    if let Some(id) = find(&mut *change.tx, &subject).await? {
        let changes = WebhookChanges { url: Some(url), ..WebhookChanges::default() };
        return super::update(change, scope, id, changes).await.map(drop);
    }
    let new = NewWebhook {
        url,
        events: vec![subject.event_type.to_owned()],
        dialect: Some(bacen::NAME.to_owned()),
        chave: subject.chave,
        ..NewWebhook::default()
    };
    super::create(change, scope, subject.account_id, new).await.map(drop)
}

pub async fn delete(change: &mut Change, subject: &Subject) -> Result<()> {
    accounts::lock(change, subject.account_id).await?;
    let id = find(&mut *change.tx, subject).await?.ok_or(Error::NotFound("webhook"))?;
    super::delete(change, Scope::Merchant(subject.account_id), id).await
}

async fn find(executor: impl sqlx::PgExecutor<'_>, subject: &Subject) -> Result<Option<Uuid>> {
    let rows = store::merchants::webhooks::list(executor, subject.account_id).await?;
    let chave = subject.chave.as_deref();
    Ok(rows.iter().find(|row| is_for(row, bacen::NAME, subject.event_type, chave)).map(|row| row.id))
}
