//! Webhooks as they are stored. Lock the account before writing one: a trigger updates its row.

use sqlx::query_builder::Separated;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, Postgres, QueryBuilder};
use uuid::Uuid;

use crate::model::{AccountId, Time, WebhookOptions};
use crate::store::monitoring::incidents;

#[derive(Clone, sqlx::FromRow)]
pub struct Row {
    pub id: Uuid,
    pub account_id: AccountId,
    pub dialect: String,
    pub shown_url: String,
    pub secrets: Vec<u8>,
    pub events: Vec<String>,
    pub chave: Option<String>,
    pub description: Option<String>,
    pub allow_insecure: bool,
    pub is_active: bool,
    #[sqlx(flatten)]
    pub options: WebhookOptions,
    pub created_at: Time,
    pub updated_at: Time,
    pub secret_rotated_at: Option<Time>,
}

/// These are the fields of [`WebhookOptions`], in the order in which [`push_values`] binds them.
macro_rules! option_columns {
    () => {
        "max_concurrency, rate_limit, ordered, follows_callback_url"
    };
}
pub(super) use option_columns;

macro_rules! columns {
    () => {
        concat!(
            "id, account_id, dialect, shown_url, secrets, events, chave, description, allow_insecure, is_active,
             created_at, updated_at, secret_rotated_at, ",
            option_columns!()
        )
    };
}

/// Finds neither a deleted webhook nor the one that receives the operator's notices.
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
    of_accounts(executor, &[account_id]).await
}

/// Lists these accounts' webhooks, oldest first.
pub async fn of_accounts(executor: impl PgExecutor<'_>, account_ids: &[AccountId]) -> sqlx::Result<Vec<Row>> {
    let list = sqlx::query_as(concat!(
        "SELECT ",
        columns!(),
        " FROM webhooks WHERE account_id = ANY ($1) AND deleted_at IS NULL ORDER BY created_at, id"
    ));
    list.bind(account_ids).fetch_all(executor).await
}

/// Returns false if an id is taken, even by a deleted webhook. Give it a few thousand at most.
pub async fn insert(connection: &mut PgConnection, rows: &[&Row]) -> sqlx::Result<bool> {
    let mut insert = QueryBuilder::new(concat!("INSERT INTO webhooks (", columns!(), ") "));
    insert.push_values(rows, |values, row| push_values(values, row)).push(" ON CONFLICT DO NOTHING");
    Ok(insert.build().execute(connection).await?.rows_affected() == rows.len() as u64)
}

pub async fn update(connection: &mut PgConnection, row: &Row) -> sqlx::Result<()> {
    let mut update = QueryBuilder::new(concat!("UPDATE webhooks SET (", columns!(), ") = ("));
    push_values(update.separated(", "), row);
    update.push(") WHERE id = ").push_bind(row.id).push(" AND account_id = ").push_bind(row.account_id);
    update.build().execute(connection).await.map(drop)
}

/// Binds a value for each of `columns!`, in that order.
fn push_values(mut values: Separated<'_, Postgres, &str>, row: &Row) {
    let WebhookOptions { max_concurrency, rate_limit, ordered, follows_callback_url } = row.options;
    values
        .push_bind(row.id)
        .push_bind(row.account_id)
        .push_bind(&row.dialect)
        .push_bind(&row.shown_url)
        .push_bind(&row.secrets)
        .push_bind(&row.events)
        .push_bind(&row.chave)
        .push_bind(&row.description)
        .push_bind(row.allow_insecure)
        .push_bind(row.is_active)
        .push_bind(row.created_at)
        .push_bind(row.updated_at)
        .push_bind(row.secret_rotated_at)
        .push_bind(max_concurrency)
        .push_bind(rate_limit)
        .push_bind(ordered)
        .push_bind(follows_callback_url);
}

/// The row stays for as long as it has deliveries. Its secrets, its `chave` and its health go.
pub async fn delete(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let delete = sqlx::query(
        "WITH health AS (DELETE FROM webhook_health WHERE webhook_id = $1)
         UPDATE webhooks SET deleted_at = now(), secrets = '', chave = NULL WHERE id = $1",
    );
    delete.bind(id).execute(connection).await.map(drop)
}

/// Call this before giving a webhook another URL. Its attempts so far go on showing the one that they went to.
pub async fn note_new_url(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let note = sqlx::query(
        "WITH kept AS (
             INSERT INTO past_urls SELECT id, url_revision, shown_url FROM webhooks WHERE id = $1 ON CONFLICT DO NOTHING
         )
         UPDATE webhooks SET url_revision = random_version() >> 32, url_changed_at = clock_timestamp() WHERE id = $1",
    );
    note.bind(id).execute(&mut *connection).await?;
    incidents::end_at_new_url(connection, id).await
}

/// What proves a request's sender, beside the webhook's own secrets.
#[derive(Clone, Copy, sqlx::FromRow)]
pub struct SharedCredentials {
    pub account_key: bool,
    pub operator_certificate: bool,
}

pub async fn shared_credentials(
    executor: impl PgExecutor<'_>,
    account_id: AccountId,
) -> sqlx::Result<SharedCredentials> {
    let select = sqlx::query_as(
        "SELECT (SELECT signing_key FROM accounts WHERE id = $1) IS NOT NULL AS account_key,
                shows_certificate AS operator_certificate
         FROM cluster",
    );
    select.bind(account_id).fetch_one(executor).await
}

/// A webhook that an import would add.
#[derive(serde::Serialize)]
pub struct Newcomer<'a> {
    pub line: usize,
    /// There is none if its row gives none.
    pub id: Option<Uuid>,
    pub account_id: AccountId,
    /// It has no query, as in the audit log.
    pub url: &'a str,
    pub events: &'a [String],
}

/// Returns the line of each newcomer that is or was here already, with that webhook's id.
///
/// One with an id may be another account's, or deleted. One without may have taken one of its events at its URL, and
/// have been deleted or changed since. The audit log knows all that after the webhook's row has gone.
pub async fn find_former(connection: &mut PgConnection, newcomers: &[Newcomer<'_>]) -> sqlx::Result<Vec<Former>> {
    let select = sqlx::query_as(
        "SELECT line, former.* FROM jsonb_to_recordset($1) AS new (line bigint, id uuid, account_id bigint, url text, events text[]),
         LATERAL (
             SELECT id, deleted_at IS NULL AS is_in_use FROM webhooks WHERE id = new.id
             UNION ALL
             SELECT new.id, false FROM audit_log WHERE action = 'webhook.delete' AND subject = new.id::text
             UNION ALL
             SELECT subject::uuid, false FROM audit_log entry
             WHERE new.id IS NULL AND account_id = new.account_id
               AND CASE WHEN details->>'url' = new.url AND (
                   details->'events' ?| new.events OR strpos(details->>'events' || new.events::text, '*') > 0
               ) THEN (
                   SELECT deleted_at IS NOT NULL OR url_changed_at IS NOT NULL OR NOT starts_with(shown_url, new.url)
                          OR (details->'events' ?| new.events AND NOT events && new.events)
                          OR EXISTS (
                              SELECT FROM audit_log
                              WHERE account_id = new.account_id AND subject = entry.subject AND details->'changed' ? 'chave'
                          )
                   FROM webhooks WHERE id = entry.subject::uuid
               ) IS NOT FALSE END
             LIMIT 1
         ) former",
    );
    select.bind(Json(newcomers)).fetch_all(connection).await
}

#[derive(sqlx::FromRow)]
pub struct Former {
    pub line: i64,
    pub id: Uuid,
    pub is_in_use: bool,
}

#[derive(serde::Serialize, sqlx::FromRow)]
pub struct Listed {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    /// Its password and its query's values are masked.
    pub url: String,
}

/// Lists the next merchants' webhooks after this id.
pub async fn page(connection: &mut PgConnection, after: Uuid, limit: i64) -> sqlx::Result<Vec<Listed>> {
    let select = sqlx::query_as(
        "SELECT id AS webhook_id, account_id, shown_url AS url FROM webhooks
         WHERE deleted_at IS NULL AND account_id > 0 AND id > $1 ORDER BY id LIMIT $2",
    );
    select.bind(after).bind(limit).fetch_all(connection).await
}

#[derive(sqlx::FromRow)]
pub struct PauseFailures {
    pub count: i64,
    pub oldest: Option<Time>,
    pub looked_at: i64,
}

/// Counts the deliveries that have failed since the webhook was paused, among its newest `most` undelivered ones.
pub async fn failed_in_pause(connection: &mut PgConnection, id: Uuid, most: i64) -> sqlx::Result<PauseFailures> {
    let select = sqlx::query_as(
        "SELECT count(*) FILTER (WHERE counts) AS count, min(inserted_at) FILTER (WHERE counts) AS oldest, count(*) AS looked_at
         FROM (
             SELECT inserted_at, reason IN ('endpoint_unavailable', 'endpoint_gone', 'attempts_exhausted')
                    AND finished_at >= (SELECT coalesce(paused_at, created_at) FROM webhooks WHERE id = $1) AS counts
             FROM webhook_deliveries WHERE webhook_id = $1 AND reason IS NOT NULL ORDER BY id DESC LIMIT $2
         ) undelivered",
    );
    select.bind(id).bind(most).fetch_one(connection).await
}
