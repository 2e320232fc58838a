//! What the dispatcher must know of an account in order to send its events.

use std::collections::HashMap;

use serde_json::json;
use uuid::Uuid;

use super::webhooks::option_columns;
use crate::model::{AccountId, Actor, KeyId, Reason, Time, WebhookOptions};
use crate::store::Db;
use crate::store::history::audit::{self, Entry};
use crate::store::monitoring::incidents;

#[derive(sqlx::FromRow)]
pub struct AccountRow {
    pub id: AccountId,
    pub version: i64,
    pub reference: Option<String>,
    pub is_active: bool,
    pub signing_key: Option<Vec<u8>>,
    /// This is the database's active master key.
    pub sealing_key: KeyId,
    #[sqlx(skip)]
    pub webhooks: Vec<WebhookRow>,
}

#[derive(sqlx::FromRow)]
pub struct WebhookRow {
    pub id: Uuid,
    account_id: AccountId,
    pub dialect: String,
    pub events: Vec<String>,
    pub chave: Option<String>,
    pub secrets: Vec<u8>,
    pub shown_url: String,
    pub allow_insecure: bool,
    pub is_active: bool,
    #[sqlx(flatten)]
    pub options: WebhookOptions,
    pub updated_at: Time,
    pub url_revision: i32,
}

/// Returns those of the accounts that exist. Their versions are read first, so a change in between
/// makes the routes look stale and never fresh.
pub async fn load(db: &Db, account_ids: &[AccountId]) -> sqlx::Result<Vec<AccountRow>> {
    let mut tx = db.begin_queue_work().await?;
    let accounts = sqlx::query_as(
        "SELECT id, version, reference, is_active, signing_key, (SELECT active FROM master_key) AS sealing_key
         FROM accounts WHERE id = ANY ($1)",
    );
    let mut accounts: Vec<AccountRow> = accounts.bind(account_ids).fetch_all(&mut *tx).await?;
    let webhooks = sqlx::query_as(concat!(
        "SELECT id, account_id, dialect, events, chave, secrets, shown_url, allow_insecure, is_active, updated_at, url_revision, ",
        option_columns!(),
        " FROM webhooks WHERE account_id = ANY ($1) AND deleted_at IS NULL",
    ));
    let mut webhooks: Vec<WebhookRow> = webhooks.bind(account_ids).fetch_all(&mut *tx).await?;
    tx.commit().await?;

    // A receipt lists its deliveries in this order, and so does the answer to a repeated publish.
    webhooks.sort_unstable_by_key(|webhook| webhook.id);
    let mut by_account: HashMap<AccountId, Vec<WebhookRow>> = HashMap::new();
    for webhook in webhooks {
        by_account.entry(webhook.account_id).or_default().push(webhook);
    }
    for account in &mut accounts {
        account.webhooks = by_account.remove(&account.id).unwrap_or_default();
    }
    Ok(accounts)
}

/// Pauses a webhook whose receiver has answered that it is gone for good, which is also an incident.
/// One that has been changed since `updated_at` is left alone, because the answer may be its old URL's.
pub async fn pause_gone(db: &Db, account_id: AccountId, webhook_id: Uuid, updated_at: Time) -> sqlx::Result<()> {
    let mut tx = db.begin_change().await?;
    sqlx::query("SELECT FROM accounts WHERE id = $1 FOR NO KEY UPDATE").bind(account_id).execute(&mut *tx).await?;
    let pause = sqlx::query(
        "UPDATE webhooks SET is_active = false, updated_at = now()
         WHERE id = $1 AND updated_at = $2 AND is_active AND deleted_at IS NULL",
    );
    if pause.bind(webhook_id).bind(updated_at).execute(&mut *tx).await?.rows_affected() == 1 {
        let entry = Entry {
            action: "webhook.pause",
            account_id: Some(account_id),
            subject: Some(webhook_id.to_string()),
            details: json!({"reason": Reason::EndpointGone}),
        };
        audit::insert(&mut tx, db.clock.new_id(), &Actor::system(), entry).await?;
        incidents::open_as_gone(&mut tx, webhook_id).await?;
    }
    tx.commit().await
}
