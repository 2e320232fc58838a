//! A webhook's incident, which is a part of its health, and who has been told of it.
//!
//! ```text
//! none, recovered or url_changed --(fails for long enough)--> failing --(a success)--> recovered
//! any --(a 410)--> gone                       failing or gone --(a new URL)--> url_changed --(a success)--> recovered
//! ```
//!
//! A notice is due while `noticed` differs from the incident, and a mail while `mailed` does.

use std::time::Duration;

use sqlx::postgres::PgBindIterExt;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::notice_webhook::WEBHOOK_ID;
use crate::model::{AccountId, ErrorKind, Time, word_enum};

word_enum! {
    /// The states of an incident that people are told of.
    News {
        Failing,
        /// A 410 has paused the webhook.
        Gone,
        Recovered,
    }
}

#[derive(sqlx::FromRow)]
pub struct Incident {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    pub url: String,
    pub description: Option<String>,
    #[sqlx(rename = "incident")]
    pub news: News,
    #[sqlx(rename = "incident_since")]
    pub since: Time,
    pub last_success_at: Option<Time>,
    pub last_error_kind: Option<ErrorKind>,
    pub last_error: Option<String>,
}

/// A webhook that was resumed after a 410 has a new incident once it has failed for as long again.
const ADVANCE: &str = "
    UPDATE webhook_health SET
        incident = CASE WHEN failing_since IS NULL THEN 'recovered' ELSE 'failing' END,
        incident_since = coalesce(failing_since, incident_since),
        mailed = CASE WHEN failing_since IS NULL THEN mailed ELSE nullif(mailed, 'recovered') END
    WHERE webhook_id = ANY (ARRAY(
        SELECT webhook_id FROM webhook_health
        WHERE CASE
            WHEN failing_since IS NULL THEN
                incident <> 'recovered' AND last_success_at > incident_since
                AND (incident <> 'gone' OR (SELECT is_active FROM webhooks WHERE id = webhook_id))
            WHEN incident IS DISTINCT FROM 'failing' AND failing_since <= now() - make_interval(secs => $1) THEN (
                SELECT is_active AND deleted_at IS NULL AND (
                    incident IS DISTINCT FROM 'gone' OR (last_failure_at > updated_at AND updated_at <= now() - make_interval(secs => $1))
                )
                FROM webhooks WHERE id = webhook_id
            )
        END
        FOR UPDATE SKIP LOCKED
    ))";

/// Opens an incident for each webhook that has been failing for `after`, and closes those that have had a success.
pub async fn advance(connection: &mut PgConnection, after: Duration) -> sqlx::Result<()> {
    sqlx::query(ADVANCE).bind(after.as_secs_f64()).execute(connection).await.map(drop)
}

/// Each 410 that pauses a webhook is told, even if an earlier one was.
pub(in crate::store) async fn open_as_gone(connection: &mut PgConnection, webhook_id: Uuid) -> sqlx::Result<()> {
    let open = sqlx::query(
        "INSERT INTO webhook_health (webhook_id, incident, incident_since) VALUES ($1, 'gone', now())
         ON CONFLICT (webhook_id) DO UPDATE SET incident = 'gone', incident_since = now(), noticed = NULL, mailed = NULL",
    );
    open.bind(webhook_id).execute(connection).await.map(drop)
}

/// A new URL inherits nothing. Whoever was told of the old one's failure is still told of a recovery, and nobody else.
pub(in crate::store) async fn end_at_new_url(connection: &mut PgConnection, webhook_id: Uuid) -> sqlx::Result<()> {
    let end = sqlx::query(
        "INSERT INTO webhook_health AS old (webhook_id, url_revision) SELECT id, url_revision FROM webhooks WHERE id = $1
         ON CONFLICT (webhook_id) DO UPDATE SET
             url_revision = excluded.url_revision, failing_since = NULL, timed_milliseconds = 0, timed_requests = 0,
             incident = CASE WHEN old.incident IN ('failing', 'gone') THEN 'url_changed' ELSE old.incident END,
             noticed = CASE WHEN old.noticed IN ('failing', 'gone') THEN 'url_changed' ELSE old.noticed END,
             mailed = CASE WHEN old.mailed IN ('failing', 'gone', 'url_changed') THEN 'url_changed'
                           WHEN old.incident IS NOT NULL THEN 'recovered' END",
    );
    end.bind(webhook_id).execute(connection).await.map(drop)
}

/// The notices' own webhook gets none, which would only lengthen its queue.
const TAKE_FOR_NOTICES: &str = "
    UPDATE webhook_health health SET noticed = incident FROM webhooks
    WHERE id = webhook_id AND webhook_id = ANY (ARRAY(
        SELECT webhook_id FROM webhook_health
        WHERE incident <> 'url_changed' AND incident <> coalesce(noticed, 'recovered') AND webhook_id <> $1
        LIMIT $2 FOR UPDATE SKIP LOCKED
    ))
    RETURNING health.*, account_id, shown_url AS url, description";

/// Returns incidents that are due a notice. Store the notices in the same transaction, and each is told once.
pub async fn take_for_notices(connection: &mut PgConnection, limit: i64) -> sqlx::Result<Vec<Incident>> {
    sqlx::query_as(TAKE_FOR_NOTICES).bind(WEBHOOK_ID).bind(limit).fetch_all(connection).await
}

/// `$2` names both a measure and its chore. What follows the last within `$1` seconds belongs to the same run.
const NEW_RUN: &str = "
    WITH told AS (
        SELECT reached AS covered FROM chores WHERE name = $2
    ), fresh AS (
        SELECT min(minute) AS first, max(minute) AS last, sum(count)::bigint AS count, (SELECT covered FROM told)
        FROM (SELECT minute, measure, count FROM minute_counts
              UNION ALL
              SELECT date_trunc('minute', second), measure, count FROM count_changes) counted
        WHERE minute > greatest((SELECT covered FROM told), now() - interval '1 hour') AND measure = $2
    ), marked AS (
        UPDATE chores SET reached = last FROM fresh WHERE name = $2 AND last IS NOT NULL RETURNING fresh.*
    )
    SELECT first, count FROM marked WHERE first > covered + make_interval(secs => $1)";

/// Returns the minute in which a new run of `expiries` or `bad_templates` began, and how many it has had so far.
pub async fn new_run(
    connection: &mut PgConnection,
    measure: &str,
    quiet: Duration,
) -> sqlx::Result<Option<(Time, i64)>> {
    sqlx::query_as(NEW_RUN).bind(quiet.as_secs_f64()).bind(measure).fetch_optional(connection).await
}

/// The incidents that are due a mail. One that came and went between two mails is still told, unless it is a day old.
macro_rules! due_a_mail {
    () => {
        "(SELECT health.*, account_id, shown_url AS url, description FROM webhook_health health JOIN webhooks ON id = webhook_id
          WHERE incident <> 'url_changed' AND mailed IS DISTINCT FROM incident AND deleted_at IS NULL
            AND (incident <> 'recovered' OR mailed IS NOT NULL OR incident_since > now() - interval '1 day')) due"
    };
}

/// The account that has waited longest goes first, so one whose mail keeps failing holds up no other.
/// A restored copy mails nobody.
const CLAIM_FOR_MAIL: &str = concat!(
    "
    INSERT INTO alert_pauses AS old (account_id, ends_at)
    SELECT account_id, now() + make_interval(secs => $1) FROM ",
    due_a_mail!(),
    " LEFT JOIN alert_pauses USING (account_id)
    WHERE (ends_at > now()) IS NOT TRUE AND (SELECT alert_emails <> '{}' FROM accounts WHERE id = account_id)
      AND NOT (SELECT is_copy FROM cluster)
    ORDER BY ends_at NULLS FIRST LIMIT 1
    ON CONFLICT (account_id) DO UPDATE SET ends_at = excluded.ends_at WHERE old.ends_at <= now()
    RETURNING account_id"
);

/// Finds an account that is due a mail, and keeps other nodes from it for `lease`.
pub async fn claim_for_mail(pool: &PgPool, lease: Duration) -> sqlx::Result<Option<AccountId>> {
    sqlx::query_scalar(CLAIM_FOR_MAIL).bind(lease.as_secs_f64()).fetch_optional(pool).await
}

pub async fn to_mail(pool: &PgPool, account_id: AccountId) -> sqlx::Result<Vec<Incident>> {
    let select = sqlx::query_as(concat!("SELECT * FROM ", due_a_mail!(), " WHERE account_id = $1 ORDER BY webhook_id"));
    select.bind(account_id).fetch_all(pool).await
}

/// Marks these incidents as mailed in the state that they were read in, and sends the account nothing for `pause`.
pub async fn end_mail(pool: &PgPool, account_id: AccountId, mailed: &[Incident], pause: Duration) -> sqlx::Result<()> {
    let end = sqlx::query(
        "WITH paused AS (UPDATE alert_pauses SET ends_at = now() + make_interval(secs => $2) WHERE account_id = $1)
         UPDATE webhook_health health SET mailed = CASE incident WHEN 'url_changed' THEN incident ELSE told.news END
         FROM unnest($3::uuid[], $4::text[]) AS told (webhook_id, news) WHERE health.webhook_id = told.webhook_id",
    )
    .bind(account_id)
    .bind(pause.as_secs_f64())
    .bind(mailed.iter().map(|incident| incident.webhook_id).bind_iter())
    .bind(mailed.iter().map(|incident| incident.news).bind_iter());
    end.execute(pool).await.map(drop)
}
