//! The webhook that takes the operator's notices.

use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::NOTICES_ACCOUNT;

pub const WEBHOOK_ID: Uuid = uuid::uuid!("00000000-0000-7000-8000-000000000001");

/// The sealed secrets of the notices' webhook and whether it is active, if there is one. Locks its account.
pub async fn lock(connection: &mut PgConnection) -> sqlx::Result<Option<(Vec<u8>, bool)>> {
    let lock = sqlx::query("SELECT FROM accounts WHERE id = $1 FOR NO KEY UPDATE");
    lock.bind(NOTICES_ACCOUNT).execute(&mut *connection).await?;
    let select = sqlx::query_as("SELECT secrets, is_active FROM webhooks WHERE id = $1 AND deleted_at IS NULL");
    select.bind(WEBHOOK_ID).fetch_optional(connection).await
}

pub async fn put(connection: &mut PgConnection, dialect: &str, shown_url: &str, secrets: &[u8]) -> sqlx::Result<()> {
    let put = sqlx::query(
        "INSERT INTO webhooks (id, account_id, dialect, shown_url, secrets, events, description, allow_insecure)
         VALUES ($1, $2, $3, $4, $5, '{}', 'Set by PIXHOOK_NOTICE_URL', true)
         ON CONFLICT (id) DO UPDATE SET shown_url = $4, secrets = $5, is_active = true, deleted_at = NULL, updated_at = now()",
    );
    put.bind(WEBHOOK_ID)
        .bind(NOTICES_ACCOUNT)
        .bind(dialect)
        .bind(shown_url)
        .bind(secrets)
        .execute(connection)
        .await
        .map(drop)
}

pub async fn delete(connection: &mut PgConnection) -> sqlx::Result<()> {
    let delete = sqlx::query("UPDATE webhooks SET deleted_at = now(), updated_at = now() WHERE id = $1");
    delete.bind(WEBHOOK_ID).execute(connection).await.map(drop)
}

pub async fn exists(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let select = sqlx::query_scalar("SELECT EXISTS (SELECT FROM webhooks WHERE id = $1 AND deleted_at IS NULL)");
    select.bind(WEBHOOK_ID).fetch_one(connection).await
}
