//! Merchants' API keys, of whose secrets only a hash is kept.

use ipnet::IpNet;
use sqlx::{PgConnection, PgPool};

use super::set_last_used;
use crate::model::{AccountId, Time};

/// A merchant's API key, without its secret.
#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct ApiKey {
    pub client_id: String,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    /// Only these networks may use the key.
    #[schema(value_type = Vec<String>)]
    pub allowed_ips: Vec<IpNet>,
    pub permissions: Vec<String>,
    pub description: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    /// This and `last4` are null if release 1.0.0 made the key.
    pub created_by: Option<String>,
    /// The secret ends in these characters.
    pub last4: Option<String>,
    /// This may be up to a minute earlier than the true time.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_used_at: Option<Time>,
}

/// A key that a request has proved to hold.
#[derive(sqlx::FromRow)]
pub struct PresentedKey {
    #[sqlx(flatten)]
    pub key: ApiKey,
    pub account_is_active: bool,
}

macro_rules! columns {
    () => {
        "client_id, account_id, allowed_ips, permissions, description, created_at, created_by, last4, last_used_at"
    };
}

pub async fn insert(connection: &mut PgConnection, key: &ApiKey, secret_hash: &[u8]) -> sqlx::Result<()> {
    sqlx::query(concat!(
        "INSERT INTO api_keys (",
        columns!(),
        ", secret_hash) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, NULL, $9)"
    ))
    .bind(&key.client_id)
    .bind(key.account_id)
    .bind(&key.allowed_ips)
    .bind(&key.permissions)
    .bind(&key.description)
    .bind(key.created_at)
    .bind(&key.created_by)
    .bind(&key.last4)
    .bind(secret_hash)
    .execute(connection)
    .await
    .map(drop)
}

/// With no hash, any secret will do.
pub async fn presented(
    pool: &PgPool,
    client_id: &str,
    secret_hash: Option<&[u8]>,
) -> sqlx::Result<Option<PresentedKey>> {
    let find = sqlx::query_as(concat!(
        "SELECT ",
        columns!(),
        ", (SELECT is_active FROM accounts WHERE id = account_id) AS account_is_active
         FROM api_keys WHERE client_id = $1 AND secret_hash = coalesce($2, secret_hash) AND revoked_at IS NULL"
    ));
    find.bind(client_id).bind(secret_hash).fetch_optional(pool).await
}

pub async fn list(pool: &PgPool, account_id: AccountId) -> sqlx::Result<Vec<ApiKey>> {
    let list = sqlx::query_as(concat!(
        "SELECT ",
        columns!(),
        " FROM api_keys WHERE account_id = $1 AND revoked_at IS NULL ORDER BY created_at"
    ));
    list.bind(account_id).fetch_all(pool).await
}

pub async fn mark_used(pool: &PgPool, client_ids: &[String]) -> sqlx::Result<()> {
    sqlx::query(set_last_used("api_keys", "client_id")).bind(client_ids).execute(pool).await.map(drop)
}

/// With `account_id`, it revokes the key only if it is that account's.
pub async fn revoke(
    connection: &mut PgConnection,
    account_id: Option<AccountId>,
    client_id: &str,
) -> sqlx::Result<Option<ApiKey>> {
    let revoke = sqlx::query_as(concat!(
        "UPDATE api_keys SET revoked_at = now()
         WHERE client_id = $2 AND account_id = coalesce($1, account_id) AND revoked_at IS NULL RETURNING ",
        columns!()
    ));
    revoke.bind(account_id).bind(client_id).fetch_optional(connection).await
}
