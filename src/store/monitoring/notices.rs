//! The webhook that takes the operator's notices, and the incidents that are due one.
//! Each incident is marked in the transaction that stores its notice, so only one node tells it.

use std::time::Duration;

use serde::Serialize;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::model::{AccountId, ErrorKind, NOTICES_ACCOUNT, Time};

pub const WEBHOOK_ID: Uuid = uuid::uuid!("00000000-0000-7000-8000-000000000001");

/// The sealed secrets of the notices' webhook and whether it is active, if there is one. Locks its account.
pub async fn lock_webhook(connection: &mut PgConnection) -> sqlx::Result<Option<(Vec<u8>, bool)>> {
    let lock = sqlx::query("SELECT FROM accounts WHERE id = $1 FOR NO KEY UPDATE");
    lock.bind(NOTICES_ACCOUNT).execute(&mut *connection).await?;
    let select = sqlx::query_as("SELECT secrets, is_active FROM webhooks WHERE id = $1 AND deleted_at IS NULL");
    select.bind(WEBHOOK_ID).fetch_optional(connection).await
}

pub async fn put_webhook(
    connection: &mut PgConnection,
    dialect: &str,
    shown_url: &str,
    secrets: &[u8],
) -> sqlx::Result<()> {
    let put = sqlx::query(
        "INSERT INTO webhooks (id, account_id, dialect, shown_url, secrets, events, description, allow_insecure)
         VALUES ($1, $2, $3, $4, $5, '{}', 'Set by PIXHOOK_NOTICE_URL', true)
         ON CONFLICT (id) DO UPDATE SET shown_url = $4, secrets = $5, is_active = true, deleted_at = NULL, updated_at = now()",
    );
    put.bind(WEBHOOK_ID)
        .bind(NOTICES_ACCOUNT)
        .bind(dialect)
        .bind(shown_url)
        .bind(secrets)
        .execute(connection)
        .await
        .map(drop)
}

pub async fn delete_webhook(connection: &mut PgConnection) -> sqlx::Result<()> {
    let delete = sqlx::query("UPDATE webhooks SET deleted_at = now(), updated_at = now() WHERE id = $1");
    delete.bind(WEBHOOK_ID).execute(connection).await.map(drop)
}

pub async fn are_wanted(executor: impl PgExecutor<'_>) -> sqlx::Result<bool> {
    let select = sqlx::query_scalar("SELECT EXISTS (SELECT FROM webhooks WHERE id = $1 AND deleted_at IS NULL)");
    select.bind(WEBHOOK_ID).fetch_one(executor).await
}

#[derive(Serialize, sqlx::FromRow)]
pub struct WebhookIncident {
    pub account_id: AccountId,
    pub webhook_id: Uuid,
    pub failing_since: Option<Time>,
    pub last_success_at: Option<Time>,
    pub last_error_kind: Option<ErrorKind>,
    pub last_error: Option<String>,
}

/// An incident opens when a webhook has failed for `$1` seconds, and closes when it is no longer failing.
const TURN_INCIDENTS: &str = "
    UPDATE webhook_health SET noticed_at = CASE WHEN failing_since IS NOT NULL THEN now() END
    WHERE webhook_id = ANY (ARRAY(
        SELECT webhook_id FROM webhook_health
        WHERE CASE WHEN noticed_at IS NOT NULL THEN failing_since IS NULL
                   WHEN failing_since <= now() - make_interval(secs => $1) THEN
                       (SELECT is_active AND deleted_at IS NULL AND id <> $2 FROM webhooks WHERE id = webhook_id) END
        LIMIT 500 FOR UPDATE SKIP LOCKED
    ))
    RETURNING (SELECT account_id FROM webhooks WHERE id = webhook_id), *";

/// The webhooks whose incident has just opened (they have a `failing_since`) or closed.
pub async fn turn_incidents(connection: &mut PgConnection, after: Duration) -> sqlx::Result<Vec<WebhookIncident>> {
    sqlx::query_as(TURN_INCIDENTS).bind(after.as_secs_f64()).bind(WEBHOOK_ID).fetch_all(connection).await
}

/// Expiries that follow others within `$1` seconds belong to their incident.
const EXPIRIES: &str = "
    WITH fresh AS (
        SELECT min(minute) AS first, max(minute) AS last, sum(count)::bigint AS expired,
               (SELECT last_minute FROM expiry_incident) AS covered
        FROM activity
        WHERE minute > greatest((SELECT last_minute FROM expiry_incident), now() - interval '1 hour')
          AND measure = 'expired' AND count > 0
    ), marked AS (
        UPDATE expiry_incident SET last_minute = last FROM fresh WHERE last IS NOT NULL AND last_minute = covered
        RETURNING fresh.*
    )
    SELECT first, expired FROM marked WHERE first > covered + make_interval(secs => $1)";

/// The minute in which a new run of expiries began, and how many it has had so far.
pub async fn new_expiries(connection: &mut PgConnection, quiet: Duration) -> sqlx::Result<Option<(Time, i64)>> {
    sqlx::query_as(EXPIRIES).bind(quiet.as_secs_f64()).fetch_optional(connection).await
}
