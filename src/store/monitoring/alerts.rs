//! The incidents of which merchants are told by mail, and each account's turn to be mailed.

use std::time::Duration;

use sqlx::postgres::PgBindIterExt;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::webhook_health::is_failing;
use crate::model::{AccountId, ErrorKind, Time, word_enum};
use crate::store::Db;

word_enum! {
    AlertState {
        Failing,
        /// A 410 has paused the webhook.
        Gone,
        Recovered,
    }
}

#[derive(sqlx::FromRow)]
pub struct Alert {
    pub webhook_id: Uuid,
    pub state: AlertState,
    pub failing_since: Time,
    pub url: String,
    pub description: Option<String>,
    pub last_error_kind: Option<ErrorKind>,
}

/// Each 410 that pauses a webhook is told, even if the merchant was told of an earlier one.
pub async fn note_gone(connection: &mut PgConnection, account_id: AccountId, webhook_id: Uuid) -> sqlx::Result<()> {
    let insert = sqlx::query(
        "INSERT INTO alerts (webhook_id, account_id, state, failing_since)
         SELECT $2, id, 'gone', now() FROM accounts WHERE id = $1 AND alert_emails <> '{}'
         ON CONFLICT (webhook_id) DO UPDATE SET state = 'gone', mailed = NULL, failing_since = now()",
    );
    insert.bind(account_id).bind(webhook_id).execute(connection).await.map(drop)
}

/// The key is "pixhookM" in ASCII. One node tracks at a time, so that two cannot deadlock.
const TAKE_TURN: &str = "SELECT pg_try_advisory_xact_lock(8100137794744052557)";

/// A webhook that was resumed after a 410 has a new incident once it has failed for as long again.
const OPEN: &str = concat!(
    "
    INSERT INTO alerts (webhook_id, account_id, state, failing_since)
    SELECT webhook_id, account_id, 'failing', failing_since
    FROM webhook_health JOIN webhooks ON webhooks.id = webhook_id JOIN accounts ON accounts.id = account_id
    WHERE ",
    is_failing!(),
    " AND failing_since <= now() - make_interval(secs => $1) AND alert_emails <> '{}'
      AND webhooks.is_active AND deleted_at IS NULL
      AND CASE (SELECT state FROM alerts open WHERE open.webhook_id = webhooks.id)
          WHEN 'failing' THEN false
          WHEN 'gone' THEN last_failure_at > updated_at AND updated_at <= now() - make_interval(secs => $1)
          ELSE true
      END
    ON CONFLICT (webhook_id) DO UPDATE SET state = 'failing', failing_since = excluded.failing_since"
);

const CLOSE: &str = "
    UPDATE alerts SET state = 'recovered' FROM webhook_health health
    WHERE health.webhook_id = alerts.webhook_id AND state <> 'recovered'
      AND health.failing_since IS NULL AND last_success_at > alerts.failing_since";

/// A failure that was never told goes too when the URL is changed, since the mail would blame the new one.
const FORGET: &str = "
    DELETE FROM alerts
    WHERE (state = 'recovered' AND mailed = 'recovered')
       OR (mailed IS NULL AND state = 'failing' AND (
           SELECT url_changed_at > last_failure_at FROM webhooks JOIN webhook_health health ON health.webhook_id = id
           WHERE id = alerts.webhook_id
       ))
       OR (SELECT deleted_at IS NULL FROM webhooks WHERE id = webhook_id) IS NOT TRUE
       OR (SELECT alert_emails = '{}' FROM accounts WHERE id = account_id)";

/// Opens an incident for each webhook that has been failing for `after`, and closes those that have had a success.
pub async fn track(db: &Db, after: Duration) -> sqlx::Result<()> {
    let mut tx = db.begin_change().await?;
    if sqlx::query_scalar(TAKE_TURN).fetch_one(&mut *tx).await? {
        sqlx::query(FORGET).execute(&mut *tx).await?;
        sqlx::query(CLOSE).execute(&mut *tx).await?;
        sqlx::query(OPEN).bind(after.as_secs_f64()).execute(&mut *tx).await?;
    }
    tx.commit().await
}

/// The account that has waited longest goes first, so one whose mail keeps failing holds up no other.
/// A restored copy mails nobody.
const CLAIM: &str = "
    INSERT INTO alert_pauses AS old (account_id, ends_at)
    SELECT account_id, now() + make_interval(secs => $1) FROM alerts LEFT JOIN alert_pauses USING (account_id)
    WHERE mailed IS DISTINCT FROM state AND (ends_at > now()) IS NOT TRUE AND NOT (SELECT is_copy FROM cluster)
    ORDER BY ends_at NULLS FIRST LIMIT 1
    ON CONFLICT (account_id) DO UPDATE SET ends_at = excluded.ends_at WHERE old.ends_at <= now()
    RETURNING account_id";

/// Finds an account that is due a mail, and keeps other nodes from it for `lease`.
pub async fn claim(pool: &PgPool, lease: Duration) -> sqlx::Result<Option<AccountId>> {
    sqlx::query_scalar(CLAIM).bind(lease.as_secs_f64()).fetch_optional(pool).await
}

pub async fn due(pool: &PgPool, account_id: AccountId) -> sqlx::Result<Vec<Alert>> {
    let select = sqlx::query_as(
        "SELECT webhook_id, state, alerts.failing_since, shown_url AS url, description, last_error_kind
         FROM alerts JOIN webhooks ON id = webhook_id LEFT JOIN webhook_health USING (webhook_id)
         WHERE alerts.account_id = $1 AND mailed IS DISTINCT FROM state AND deleted_at IS NULL ORDER BY webhook_id",
    );
    select.bind(account_id).fetch_all(pool).await
}

/// Marks these alerts as mailed in the state that they were read in, and sends the account nothing for `pause`.
pub async fn finish(pool: &PgPool, account_id: AccountId, mailed: &[Alert], pause: Duration) -> sqlx::Result<()> {
    let finish = sqlx::query(
        "WITH paused AS (UPDATE alert_pauses SET ends_at = now() + make_interval(secs => $2) WHERE account_id = $1)
         UPDATE alerts SET mailed = told.state FROM unnest($3::uuid[], $4::text[]) AS told (webhook_id, state)
         WHERE alerts.webhook_id = told.webhook_id",
    )
    .bind(account_id)
    .bind(pause.as_secs_f64())
    .bind(mailed.iter().map(|alert| alert.webhook_id).bind_iter())
    .bind(mailed.iter().map(|alert| alert.state.to_string()).bind_iter());
    finish.execute(pool).await.map(drop)
}
