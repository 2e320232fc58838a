//! Merchants' accounts. No statement here returns the account that holds the operator's notices.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::model::{AccountId, Time};
use crate::store::Db;

/// A merchant.
#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct Account {
    #[schema(value_type = i64)]
    pub id: AccountId,
    /// The provider's own id of it.
    pub reference: Option<String>,
    pub name: String,
    /// An inactive account's keys are refused, and its deliveries are held.
    pub is_active: bool,
    /// These addresses are mailed when one of its webhooks keeps failing, is paused by a 410, or recovers.
    pub alert_emails: Vec<String>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
}

macro_rules! columns {
    () => {
        "id, reference, name, is_active, alert_emails, created_at"
    };
}

/// Until this transaction ends, no other can make an account or give one a reference.
pub async fn lock_ids(connection: &mut PgConnection) -> sqlx::Result<()> {
    let lock = sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended('pixhook account ids', 0))");
    lock.execute(connection).await.map(drop)
}

/// An account that the provider knows by a reference gets an id from here. It is far from those that providers count
/// up to, which would give it another merchant's events, and it still fits a receiver's 32-bit integer.
const BESIDE_REFERENCES: (AccountId, AccountId) = (2_000_000_000, i32::MAX as AccountId);

/// Returns the first of `count` free ids in a row. A sequence would run into the ids that operators choose.
pub async fn next_free_id(connection: &mut PgConnection, count: i64, has_reference: bool) -> sqlx::Result<AccountId> {
    let (after, last) = if has_reference { BESIDE_REFERENCES } else { (0, AccountId::MAX) };
    let select = sqlx::query_scalar(
        "SELECT id + 1 FROM (
             SELECT id, lag(id) OVER (ORDER BY id DESC) - 1 AS last_free
             FROM ((SELECT id FROM accounts WHERE id > $2 AND id <= $3 ORDER BY id DESC) UNION ALL SELECT $2) ids
         ) taken
         WHERE coalesce(last_free, $3) - id >= $1 LIMIT 1",
    );
    select.bind(count).bind(after).bind(last).fetch_one(connection).await
}

/// Adds the accounts, or changes those that exist.
pub async fn put_all(connection: &mut PgConnection, accounts: &[&Account]) -> sqlx::Result<()> {
    let put = sqlx::query(concat!(
        "INSERT INTO accounts AS old (",
        columns!(),
        ", disabled_during) SELECT ",
        columns!(),
        ", CASE WHEN is_active THEN '{}' ELSE '{(,)}' END::tstzmultirange
         FROM jsonb_populate_recordset(NULL::accounts, $1)
         ON CONFLICT (id) DO UPDATE
         SET reference = excluded.reference, name = excluded.name, is_active = excluded.is_active, alert_emails = excluded.alert_emails,
             disabled_during = CASE WHEN excluded.is_active THEN old.disabled_during - tstzmultirange(tstzrange(now(), NULL))
                                    ELSE old.disabled_during + tstzmultirange(tstzrange(now(), NULL)) END",
    ));
    put.bind(Json(accounts)).execute(connection).await.map(drop)
}

/// Returns the id of the account that has each of these references, where one does.
pub async fn ids_of(executor: impl PgExecutor<'_>, references: &[&str]) -> sqlx::Result<HashMap<String, AccountId>> {
    let select = sqlx::query_as("SELECT reference, id FROM accounts WHERE reference = ANY ($1)");
    Ok(select.bind(references).fetch_all(executor).await?.into_iter().collect())
}

/// Returns those of the accounts that exist, in the order of their ids.
pub async fn get_all(executor: impl PgExecutor<'_>, ids: &[AccountId]) -> sqlx::Result<Vec<Account>> {
    let select = concat!("SELECT ", columns!(), " FROM accounts WHERE id = ANY ($1) AND id > 0 ORDER BY id");
    sqlx::query_as(select).bind(ids).fetch_all(executor).await
}

/// Locks in the order of the ids, so that two callers cannot deadlock.
pub async fn lock_all(connection: &mut PgConnection, ids: &[AccountId]) -> sqlx::Result<Vec<Account>> {
    let lock =
        concat!("SELECT ", columns!(), " FROM accounts WHERE id = ANY ($1) AND id > 0 ORDER BY id FOR NO KEY UPDATE");
    sqlx::query_as(lock).bind(ids).fetch_all(connection).await
}

/// Writes a text without its accents and in lower case. In the C locale `lower` knows only ASCII, so it comes last.
macro_rules! plain {
    ($text:literal) => {
        concat!("lower(regexp_replace(normalize(", $text, r", NFKD), '[\u0300-\u036f]', '', 'g'))")
    };
}

/// `search` is a whole id, a whole reference or a part of a name, in any letter case and with or without accents.
pub async fn list(pool: &PgPool, search: &str, after: AccountId, limit: i64) -> sqlx::Result<Vec<Account>> {
    let list = sqlx::query_as(concat!(
        "SELECT ",
        columns!(),
        " FROM accounts WHERE id > greatest($2, 0) AND (id::text = $1 OR reference = $1 OR strpos(",
        plain!("name"),
        ", (SELECT ",
        plain!("$1"),
        ")) > 0) ORDER BY id LIMIT $3"
    ));
    list.bind(search).bind(after).bind(limit).fetch_all(pool).await
}

/// A lease that has run out is a dead node's, and its request has ended.
pub async fn any_in_flight(db: &Db, ids: &[AccountId]) -> sqlx::Result<bool> {
    let select = sqlx::query_scalar(
        "SELECT EXISTS (
             SELECT FROM webhooks JOIN delivery_queue ON webhook_id = id
             WHERE account_id = ANY ($1) AND NOT held AND lease IS NOT NULL AND due_at > now()
         )",
    );
    let mut tx = db.begin_lookup().await?;
    let any = select.bind(ids).fetch_one(&mut *tx).await?;
    tx.commit().await.map(|()| any)
}
