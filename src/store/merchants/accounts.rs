//! Merchants' accounts. No statement here returns the account that holds the operator's notices.

use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::model::{AccountId, Time};

/// A merchant.
#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct Account {
    #[schema(value_type = i64)]
    pub id: AccountId,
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
        "id, name, is_active, alert_emails, created_at"
    };
}

/// Returns nothing if `id` is taken. A sequence would run into the ids that operators choose.
pub async fn insert(
    connection: &mut PgConnection,
    id: Option<AccountId>,
    name: &str,
    is_active: bool,
    alert_emails: &[String],
) -> sqlx::Result<Option<Account>> {
    sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended('pixhook account ids', 0))")
        .execute(&mut *connection)
        .await?;
    let insert = sqlx::query_as(concat!(
        "INSERT INTO accounts (id, name, alert_emails, is_active, disabled_during) VALUES (coalesce($1, (
             SELECT id + 1 FROM accounts last
             WHERE NOT EXISTS (SELECT FROM accounts WHERE id = least(last.id, 9223372036854775806) + 1)
             ORDER BY id DESC LIMIT 1
         )), $2, $3, $4, CASE WHEN $4 THEN '{}' ELSE '{(,)}' END::tstzmultirange)
         ON CONFLICT DO NOTHING RETURNING ",
        columns!()
    ));
    insert.bind(id).bind(name).bind(alert_emails).bind(is_active).fetch_optional(connection).await
}

pub async fn get(executor: impl PgExecutor<'_>, id: AccountId) -> sqlx::Result<Option<Account>> {
    sqlx::query_as(concat!("SELECT ", columns!(), " FROM accounts WHERE id = $1 AND id > 0"))
        .bind(id)
        .fetch_optional(executor)
        .await
}

pub async fn lock(connection: &mut PgConnection, id: AccountId) -> sqlx::Result<Option<Account>> {
    sqlx::query_as(concat!("SELECT ", columns!(), " FROM accounts WHERE id = $1 AND id > 0 FOR NO KEY UPDATE"))
        .bind(id)
        .fetch_optional(connection)
        .await
}

pub async fn names(pool: &PgPool, ids: &[AccountId]) -> sqlx::Result<Vec<(AccountId, String)>> {
    sqlx::query_as("SELECT id, name FROM accounts WHERE id = ANY ($1) AND id > 0").bind(ids).fetch_all(pool).await
}

/// Writes a text without its accents and in lower case. In the C locale `lower` knows only ASCII, so it comes last.
macro_rules! plain {
    ($text:literal) => {
        concat!("lower(regexp_replace(normalize(", $text, r", NFKD), '[\u0300-\u036f]', '', 'g'))")
    };
}

/// `search` is a whole id or a part of a name, in any letter case and with or without accents.
pub async fn list(pool: &PgPool, search: &str, after: AccountId, limit: i64) -> sqlx::Result<Vec<Account>> {
    let list = sqlx::query_as(concat!(
        "SELECT ",
        columns!(),
        " FROM accounts WHERE id > greatest($2, 0) AND (id::text = $1 OR strpos(",
        plain!("name"),
        ", (SELECT ",
        plain!("$1"),
        ")) > 0) ORDER BY id LIMIT $3"
    ));
    list.bind(search).bind(after).bind(limit).fetch_all(pool).await
}

pub async fn update(
    connection: &mut PgConnection,
    id: AccountId,
    name: &str,
    is_active: bool,
    alert_emails: &[String],
) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE accounts SET name = $2, is_active = $3, alert_emails = $4,
             disabled_during = CASE WHEN $3 THEN disabled_during - tstzmultirange(tstzrange(now(), NULL))
                                    ELSE disabled_during + tstzmultirange(tstzrange(now(), NULL)) END
         WHERE id = $1",
    );
    update.bind(id).bind(name).bind(is_active).bind(alert_emails).execute(connection).await.map(drop)
}
