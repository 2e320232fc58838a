//! Webhooks as they are stored. Lock the account before writing one: a trigger updates its row.

use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::model::{AccountId, Time};

#[derive(sqlx::FromRow)]
pub struct Row {
    pub id: Uuid,
    pub account_id: AccountId,
    pub dialect: String,
    pub shown_url: String,
    pub secrets: Vec<u8>,
    pub events: Vec<String>,
    pub description: Option<String>,
    pub allow_insecure: bool,
    pub is_active: bool,
    pub max_concurrency: Option<i32>,
    pub created_at: Time,
    pub updated_at: Time,
}

macro_rules! columns {
    () => {
        "id, account_id, dialect, shown_url, secrets, events, description, allow_insecure, is_active, max_concurrency,
         created_at, updated_at"
    };
}

/// Not a deleted one, nor one that receives the operator's notices.
pub async fn get(executor: impl PgExecutor<'_>, id: Uuid) -> sqlx::Result<Option<Row>> {
    sqlx::query_as(concat!(
        "SELECT ",
        columns!(),
        " FROM webhooks WHERE id = $1 AND deleted_at IS NULL AND account_id > 0"
    ))
    .bind(id)
    .fetch_optional(executor)
    .await
}

pub async fn list(executor: impl PgExecutor<'_>, account_id: AccountId) -> sqlx::Result<Vec<Row>> {
    let list = sqlx::query_as(concat!(
        "SELECT ",
        columns!(),
        " FROM webhooks WHERE account_id = $1 AND deleted_at IS NULL ORDER BY created_at, id"
    ));
    list.bind(account_id).fetch_all(executor).await
}

pub async fn count(connection: &mut PgConnection, account_id: AccountId) -> sqlx::Result<i64> {
    sqlx::query_scalar("SELECT count(*) FROM webhooks WHERE account_id = $1 AND deleted_at IS NULL")
        .bind(account_id)
        .fetch_one(connection)
        .await
}

/// Says whether it did: not if the id is taken, even by a deleted webhook.
pub async fn insert(connection: &mut PgConnection, row: &Row) -> sqlx::Result<bool> {
    const INSERT: &str = concat!(
        "INSERT INTO webhooks (",
        columns!(),
        ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING"
    );
    write(connection, INSERT, row).await
}

pub async fn update(connection: &mut PgConnection, row: &Row) -> sqlx::Result<()> {
    const UPDATE: &str = "
        UPDATE webhooks SET (dialect, shown_url, secrets, events, description, allow_insecure, is_active,
                             max_concurrency, created_at, updated_at) = ($3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
        WHERE id = $1 AND account_id = $2";
    write(connection, UPDATE, row).await.map(drop)
}

async fn write(connection: &mut PgConnection, statement: &'static str, row: &Row) -> sqlx::Result<bool> {
    let written = sqlx::query(statement)
        .bind(row.id)
        .bind(row.account_id)
        .bind(&row.dialect)
        .bind(&row.shown_url)
        .bind(&row.secrets)
        .bind(&row.events)
        .bind(&row.description)
        .bind(row.allow_insecure)
        .bind(row.is_active)
        .bind(row.max_concurrency)
        .bind(row.created_at)
        .bind(row.updated_at)
        .execute(connection)
        .await?;
    Ok(written.rows_affected() == 1)
}

/// The row stays, for its deliveries' history. Its secrets go.
pub async fn delete(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let delete = sqlx::query("UPDATE webhooks SET deleted_at = now(), secrets = '' WHERE id = $1");
    delete.bind(id).execute(connection).await.map(drop)
}
