//! Webhooks as they are stored. Lock the account before writing one: a trigger updates its row.

use sqlx::{PgConnection, PgExecutor, Postgres, QueryBuilder};
use uuid::Uuid;

use crate::model::{AccountId, Time, WebhookOptions};
use crate::store::monitoring::incidents;

#[derive(sqlx::FromRow)]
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
}

/// These are the fields of [`WebhookOptions`], in the order in which [`push_values`] binds them.
macro_rules! option_columns {
    () => {
        "max_concurrency, rate_limit, ordered"
    };
}
pub(super) use option_columns;

macro_rules! columns {
    () => {
        concat!(
            "id, account_id, dialect, shown_url, secrets, events, chave, description, allow_insecure, is_active,
             created_at, updated_at, ",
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

pub async fn count(connection: &mut PgConnection, account_id: AccountId) -> sqlx::Result<i64> {
    sqlx::query_scalar("SELECT count(*) FROM webhooks WHERE account_id = $1 AND deleted_at IS NULL")
        .bind(account_id)
        .fetch_one(connection)
        .await
}

/// Returns false if the id is taken, even by a deleted webhook.
pub async fn insert(connection: &mut PgConnection, row: &Row) -> sqlx::Result<bool> {
    let mut insert = QueryBuilder::new(concat!("INSERT INTO webhooks (", columns!(), ") VALUES ("));
    push_values(&mut insert, row);
    insert.push(") ON CONFLICT DO NOTHING");
    Ok(insert.build().execute(connection).await?.rows_affected() == 1)
}

pub async fn update(connection: &mut PgConnection, row: &Row) -> sqlx::Result<()> {
    let mut update = QueryBuilder::new(concat!("UPDATE webhooks SET (", columns!(), ") = ("));
    push_values(&mut update, row);
    update.push(") WHERE id = ").push_bind(row.id).push(" AND account_id = ").push_bind(row.account_id);
    update.build().execute(connection).await.map(drop)
}

/// Binds a value for each of `columns!`, in that order.
fn push_values(statement: &mut QueryBuilder<Postgres>, row: &Row) {
    let WebhookOptions { max_concurrency, rate_limit, ordered } = row.options;
    statement
        .separated(", ")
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
        .push_bind(max_concurrency)
        .push_bind(rate_limit)
        .push_bind(ordered);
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

/// Finds a webhook that once took one of these events at this URL, and has since been deleted or changed.
/// The audit log knows what each has been, with no query in its URL.
pub async fn find_former(
    connection: &mut PgConnection,
    account_id: AccountId,
    url_without_query: &str,
    events: &[String],
) -> sqlx::Result<Option<Uuid>> {
    let select = sqlx::query_scalar(
        "SELECT subject::uuid FROM audit_log entry
         WHERE account_id = $1 AND CASE WHEN details->>'url' = $2 AND details->'events' ?| $3 THEN (
             SELECT deleted_at IS NOT NULL OR url_changed_at IS NOT NULL OR NOT starts_with(shown_url, $2) OR NOT events && $3
                    OR EXISTS (
                        SELECT FROM audit_log WHERE account_id = $1 AND subject = entry.subject AND details->'changed' ? 'chave'
                    )
             FROM webhooks WHERE id = entry.subject::uuid
         ) IS NOT FALSE END
         LIMIT 1",
    );
    select.bind(account_id).bind(url_without_query).bind(events).fetch_optional(connection).await
}

/// The audit log knows this after the webhook's row has gone. An import fills that log, so no plan is kept.
pub async fn was_deleted(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<bool> {
    let select =
        sqlx::query_scalar("SELECT EXISTS (SELECT FROM audit_log WHERE action = 'webhook.delete' AND subject = $1)");
    select.bind(id.to_string()).persistent(false).fetch_one(connection).await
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
