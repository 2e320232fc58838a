//! The one key that signs for a whole account.

use sqlx::postgres::PgBindIterExt;
use sqlx::{PgConnection, PgExecutor, PgPool};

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

/// Returns the key of each of these accounts that has one.
pub async fn sealed_of_accounts(
    executor: impl PgExecutor<'_>,
    account_ids: &[AccountId],
) -> sqlx::Result<Vec<(AccountId, Vec<u8>)>> {
    let select = sqlx::query_as("SELECT id, signing_key FROM accounts WHERE id = ANY ($1) AND signing_key IS NOT NULL");
    select.bind(account_ids).fetch_all(executor).await
}

/// Takes each account's id, its sealed key and the key's last four characters.
pub async fn set_all(
    connection: &mut PgConnection,
    keys: &[(AccountId, Vec<u8>, String)],
) -> sqlx::Result<Vec<SigningKey>> {
    let set = sqlx::query_as(
        "UPDATE accounts SET signing_key = sealed, signing_key_last4 = last4, signing_key_at = now()
         FROM unnest($1::bigint[], $2::bytea[], $3::text[]) AS new (account_id, sealed, last4)
         WHERE id = ANY ($1) AND id = account_id
         RETURNING last4, signing_key_at AS created_at",
    );
    let set = set.bind(keys.iter().map(|(id, ..)| *id).bind_iter());
    let set = set.bind(keys.iter().map(|(_, sealed, _)| &sealed[..]).bind_iter());
    set.bind(keys.iter().map(|(.., last4)| last4.as_str()).bind_iter()).fetch_all(connection).await
}
