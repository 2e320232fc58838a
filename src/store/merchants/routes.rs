//! What the dispatcher must know of an account in order to send its events.

use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::webhooks::option_columns;
use crate::model::{AccountId, Time, WebhookOptions};

pub struct Routes {
    pub account_version: i64,
    pub webhooks: Vec<Route>,
}

#[derive(sqlx::FromRow)]
pub struct Route {
    pub id: Uuid,
    pub dialect: String,
    pub events: Vec<String>,
    pub secrets: Vec<u8>,
    pub signing_key: Option<Vec<u8>>,
    pub paused: bool,
    #[sqlx(flatten)]
    pub options: WebhookOptions,
    pub updated_at: Time,
}

/// The version is read first, so a change in between makes these routes look stale and never fresh.
pub async fn load(pool: &PgPool, account_id: AccountId) -> sqlx::Result<Option<Routes>> {
    let mut connection = pool.acquire().await?;
    let version = sqlx::query_scalar("SELECT version FROM accounts WHERE id = $1").bind(account_id);
    let Some(account_version) = version.fetch_optional(&mut *connection).await? else { return Ok(None) };
    let webhooks = sqlx::query_as(concat!(
        "SELECT ",
        option_columns!(),
        ", webhook.id, dialect, events, secrets, signing_key, webhook.updated_at,
                NOT (webhook.is_active AND account.is_active) AS paused
         FROM webhooks webhook JOIN accounts account ON account.id = account_id
         WHERE account_id = $1 AND deleted_at IS NULL ORDER BY webhook.id",
    ));
    let webhooks = webhooks.bind(account_id).fetch_all(&mut *connection).await?;
    Ok(Some(Routes { account_version, webhooks }))
}

/// Pauses a webhook unless it has been changed since `updated_at`, and says whether it did.
pub async fn pause_unchanged(
    connection: &mut PgConnection,
    account_id: AccountId,
    webhook_id: Uuid,
    updated_at: Time,
) -> sqlx::Result<bool> {
    sqlx::query("SELECT FROM accounts WHERE id = $1 FOR NO KEY UPDATE")
        .bind(account_id)
        .execute(&mut *connection)
        .await?;
    let pause = sqlx::query(
        "UPDATE webhooks SET is_active = false, updated_at = now()
         WHERE id = $1 AND updated_at = $2 AND is_active AND deleted_at IS NULL",
    );
    Ok(pause.bind(webhook_id).bind(updated_at).execute(connection).await?.rows_affected() == 1)
}
