//! Which master key the stored secrets are sealed under.

use sqlx::{PgConnection, PgPool};

use crate::model::KeyId;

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
