//! Which master key the stored secrets are sealed under, and changing it. A sealed value begins with its key's fingerprint.

use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::access::idempotent_replies::{KeptReply, Request};
use crate::model::{AccountId, KeyId};

/// Waits for every transaction that has sealed under the old key. A row lock would let later ones overtake it for ever.
pub async fn activate(connection: &mut PgConnection, key: KeyId) -> sqlx::Result<bool> {
    sqlx::raw_sql("SET LOCAL lock_timeout = '10s'; LOCK TABLE master_key IN EXCLUSIVE MODE")
        .execute(&mut *connection)
        .await?;
    let activate = sqlx::query("UPDATE master_key SET retiring = active, active = $1 WHERE active <> $1");
    Ok(activate.bind(key).execute(connection).await?.rows_affected() == 1)
}

/// Says whether there was a key to forget.
pub async fn forget_retiring(connection: &mut PgConnection, active: KeyId) -> sqlx::Result<bool> {
    let forget = sqlx::query("UPDATE master_key SET retiring = NULL WHERE active = $1 AND retiring IS NOT NULL");
    Ok(forget.bind(active).execute(connection).await?.rows_affected() == 1)
}

/// Lists the accounts with a secret under another key, including the one that holds the operator's notices.
pub async fn stale_accounts(pool: &PgPool, key: KeyId) -> sqlx::Result<Vec<AccountId>> {
    let stale = sqlx::query_scalar(
        "SELECT id FROM accounts WHERE substr(signing_key, 1, 8) <> $1
         UNION SELECT account_id FROM webhooks WHERE secrets <> '' AND substr(secrets, 1, 8) <> $1",
    );
    stale.bind(key).fetch_all(pool).await
}

/// Locks the account, and returns its signing key if that is stale.
pub async fn lock_account(connection: &mut PgConnection, id: AccountId, key: KeyId) -> sqlx::Result<Option<Vec<u8>>> {
    let lock = sqlx::query_scalar(
        "SELECT CASE WHEN substr(signing_key, 1, 8) <> $2 THEN signing_key END FROM accounts WHERE id = $1 FOR NO KEY UPDATE",
    );
    lock.bind(id).bind(key).fetch_one(connection).await
}

pub async fn set_signing_key(connection: &mut PgConnection, id: AccountId, sealed: &[u8]) -> sqlx::Result<()> {
    sqlx::query("UPDATE accounts SET signing_key = $2 WHERE id = $1")
        .bind(id)
        .bind(sealed)
        .execute(connection)
        .await
        .map(drop)
}

pub async fn stale_webhooks(
    connection: &mut PgConnection,
    account_id: AccountId,
    key: KeyId,
) -> sqlx::Result<Vec<(Uuid, Vec<u8>)>> {
    sqlx::query_as(
        "SELECT id, secrets FROM webhooks WHERE account_id = $1 AND secrets <> '' AND substr(secrets, 1, 8) <> $2",
    )
    .bind(account_id)
    .bind(key)
    .fetch_all(connection)
    .await
}

pub async fn set_webhook_secrets(connection: &mut PgConnection, id: Uuid, sealed: &[u8]) -> sqlx::Result<()> {
    sqlx::query("UPDATE webhooks SET secrets = $2 WHERE id = $1")
        .bind(id)
        .bind(sealed)
        .execute(connection)
        .await
        .map(drop)
}

/// Only an erasure that is running has a text.
pub async fn lock_stale_erasures(connection: &mut PgConnection, key: KeyId) -> sqlx::Result<Vec<(Uuid, Vec<u8>)>> {
    let lock = sqlx::query_as("SELECT id, sealed_text FROM jobs WHERE substr(sealed_text, 1, 8) <> $1 FOR UPDATE");
    lock.bind(key).fetch_all(connection).await
}

pub async fn set_erasure_text(connection: &mut PgConnection, id: Uuid, sealed: &[u8]) -> sqlx::Result<()> {
    let set = sqlx::query("UPDATE jobs SET sealed_text = $2 WHERE id = $1");
    set.bind(id).bind(sealed).execute(connection).await.map(drop)
}

/// Looks at the next events that have a callback URL, and returns each one's id, with that URL if it is stale.
pub async fn callback_urls(
    connection: &mut PgConnection,
    after: Uuid,
    key: KeyId,
) -> sqlx::Result<Vec<(Uuid, Option<Vec<u8>>)>> {
    let select = sqlx::query_as(
        "SELECT id, CASE WHEN substr(sealed_callback_url, 1, 8) <> $2 THEN sealed_callback_url END FROM events
         WHERE sealed_callback_url IS NOT NULL AND id > $1 ORDER BY id LIMIT 1000",
    );
    select.bind(after).bind(key).fetch_all(connection).await
}

/// It leaves an event that has been erased meanwhile.
pub async fn set_callback_urls(connection: &mut PgConnection, ids: &[Uuid], sealed: &[Vec<u8>]) -> sqlx::Result<()> {
    let set = sqlx::query(
        "UPDATE events SET sealed_callback_url = ($2::bytea[])[array_position($1, id)]
         WHERE id = ANY ($1) AND sealed_callback_url IS NOT NULL",
    );
    set.bind(ids).bind(sealed).execute(connection).await.map(drop)
}

pub async fn lock_stale_replies(connection: &mut PgConnection, key: KeyId) -> sqlx::Result<Vec<KeptReply>> {
    let lock = sqlx::query_as(
        "SELECT client_id, path, key, reply FROM idempotent_replies WHERE substr(reply, 1, 8) <> $1 LIMIT 200 FOR UPDATE",
    );
    lock.bind(key).fetch_all(connection).await
}

pub async fn set_reply(connection: &mut PgConnection, request: &Request, sealed: &[u8]) -> sqlx::Result<()> {
    let set = sqlx::query("UPDATE idempotent_replies SET reply = $4 WHERE client_id = $1 AND path = $2 AND key = $3");
    set.bind(&request.client_id).bind(&request.path).bind(&request.key).bind(sealed).execute(connection).await.map(drop)
}

/// Returns the keys that a node must hold: the active one, and the retiring one during a rekey.
/// A new database takes `first` as its active key.
pub async fn required(pool: &PgPool, first: KeyId) -> sqlx::Result<Vec<KeyId>> {
    sqlx::query("INSERT INTO master_key (active) VALUES ($1) ON CONFLICT DO NOTHING").bind(first).execute(pool).await?;
    sqlx::query_scalar("SELECT key FROM master_key, unnest(ARRAY[active, retiring]) key WHERE key IS NOT NULL")
        .fetch_all(pool)
        .await
}

/// Returns the key to seal with. The lock makes a rekey wait for this transaction, so it misses nothing.
pub async fn active(connection: &mut PgConnection) -> sqlx::Result<KeyId> {
    sqlx::query_scalar("SELECT active FROM master_key FOR SHARE").fetch_one(connection).await
}
