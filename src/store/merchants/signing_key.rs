//! The one key that signs for a whole account.

use sqlx::{PgConnection, PgPool};

use crate::model::{AccountId, Time};

/// All that is shown of a signing key after it has been made.
#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct SigningKey {
    /// These are the key's last four characters.
    pub last4: String,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
}

pub async fn get(pool: &PgPool, account_id: AccountId) -> sqlx::Result<Option<SigningKey>> {
    let get = sqlx::query_as(
        "SELECT signing_key_last4 AS last4, signing_key_at AS created_at
         FROM accounts WHERE id = $1 AND signing_key IS NOT NULL",
    );
    get.bind(account_id).fetch_optional(pool).await
}

pub async fn sealed(connection: &mut PgConnection, account_id: AccountId) -> sqlx::Result<Option<Vec<u8>>> {
    sqlx::query_scalar("SELECT signing_key FROM accounts WHERE id = $1").bind(account_id).fetch_one(connection).await
}

/// Returns the key of each of these accounts that has one.
pub async fn sealed_of_accounts(pool: &PgPool, account_ids: &[AccountId]) -> sqlx::Result<Vec<(AccountId, Vec<u8>)>> {
    let select = sqlx::query_as("SELECT id, signing_key FROM accounts WHERE id = ANY ($1) AND signing_key IS NOT NULL");
    select.bind(account_ids).fetch_all(pool).await
}

pub async fn set(
    connection: &mut PgConnection,
    account_id: AccountId,
    sealed: &[u8],
    last4: &str,
) -> sqlx::Result<SigningKey> {
    let set = sqlx::query_as(
        "UPDATE accounts SET signing_key = $2, signing_key_last4 = $3, signing_key_at = now() WHERE id = $1
         RETURNING signing_key_last4 AS last4, signing_key_at AS created_at",
    );
    set.bind(account_id).bind(sealed).bind(last4).fetch_one(connection).await
}
