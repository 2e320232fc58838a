//! Marking events as erased, and removing what they held. Doing any of this twice changes nothing more.

use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use crate::model::{AccountId, ErrorKind};
use crate::store::history::events::key_hash;
use crate::store::{Db, use_indexes};

/// The start of a statement that removes from attempts all that could echo a payload. It also removes what a payload
/// went into, unless the SQL `$only_replies` is true.
macro_rules! update_attempts {
    ($only_replies:literal) => {
        concat!(
            "UPDATE delivery_attempts
             SET response_headers = NULL, response_excerpt = NULL, error = NULL, error_coded = NULL,
                 body = CASE WHEN ",
            $only_replies,
            " THEN body END,
                 request_headers = CASE WHEN ",
            $only_replies,
            " THEN request_headers END "
        )
    };
}
pub(super) use update_attempts;

/// Takes the events out of the feed and stops their replays. Returns those that were not marked yet.
pub async fn mark(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    use_indexes(connection).await?;
    let mark = sqlx::query_scalar(
        "INSERT INTO withdrawn_events AS old (event_id, erased_at)
         SELECT id, now() FROM events WHERE id = ANY ($1) ORDER BY id
         ON CONFLICT (event_id) DO UPDATE SET erased_at = now() WHERE old.erased_at IS NULL
         RETURNING event_id",
    );
    mark.bind(event_ids).fetch_all(connection).await
}

/// Returns each delivery's id, with its event's.
pub async fn deliveries_of(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<Vec<(Uuid, Uuid)>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as("SELECT id, event_id FROM webhook_deliveries WHERE event_id = ANY ($1)");
    select.bind(event_ids).fetch_all(connection).await
}

/// Returns the webhooks for which one of these attempts had an error that quotes the receiver.
pub async fn attempts(
    connection: &mut PgConnection,
    delivery_ids: &[Uuid],
    only_replies: bool,
) -> sqlx::Result<Vec<Uuid>> {
    use_indexes(connection).await?;
    let scrub = sqlx::query_scalar(concat!(
        "WITH scrubbed AS (",
        update_attempts!("$3"),
        "WHERE delivery_id = ANY ($1) RETURNING delivery_id, error_kind)
         SELECT DISTINCT webhook_id FROM webhook_deliveries
         WHERE id = ANY (ARRAY(SELECT delivery_id FROM scrubbed WHERE error_kind = $2))"
    ));
    scrub.bind(delivery_ids).bind(ErrorKind::QUOTES_RECEIVER).bind(only_replies).fetch_all(connection).await
}

/// The idempotency key's hash stays, so that a repeated publish is not stored anew.
pub async fn events(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<()> {
    use_indexes(connection).await?;
    let scrub = sqlx::query(concat!(
        "WITH keys AS (
             UPDATE webhook_deliveries SET ordering_key = NULL WHERE event_id = ANY ($1) AND ordering_key IS NOT NULL
         )
         UPDATE events
         SET payload = '{}', ordering_key = NULL, other_ids = NULL, callback_url = NULL, sealed_callback_url = NULL,
             end_to_end_id = NULL, external_id = NULL, transaction_id = NULL, med_id = NULL, txid = NULL,
             idempotency_key = NULL, erased_key = nullif(ARRAY[",
        key_hash!(),
        "], '{NULL,NULL}')
         WHERE id = ANY ($1)",
    ));
    scrub.bind(event_ids).execute(connection).await.map(drop)
}

/// Removes the text of each webhook's last error, if that error quotes the receiver.
pub async fn last_errors(connection: &mut PgConnection, webhook_ids: &[Uuid]) -> sqlx::Result<()> {
    let scrub = sqlx::query(
        "UPDATE webhook_health SET last_error = NULL, last_error_coded = NULL WHERE webhook_id = ANY ($1) AND last_error_kind = $2",
    );
    scrub.bind(webhook_ids).bind(ErrorKind::QUOTES_RECEIVER).execute(connection).await.map(drop)
}

#[derive(sqlx::FromRow)]
pub struct LastError {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    pub last_error: String,
}

/// Lists the webhooks' last errors that quote a receiver.
pub async fn quoting_last_errors(pool: &PgPool) -> sqlx::Result<Vec<LastError>> {
    let select = sqlx::query_as(
        "SELECT webhook_id, account_id, last_error FROM webhook_health JOIN webhooks ON id = webhook_id
         WHERE last_error_kind = $1 AND last_error IS NOT NULL",
    );
    select.bind(ErrorKind::QUOTES_RECEIVER).fetch_all(pool).await
}

#[derive(sqlx::FromRow)]
pub struct PastFilter {
    pub audit_id: Uuid,
    /// This is its job's id, or for an export the entry's own.
    pub subject: Uuid,
    /// The filter reached only this account, if there is one.
    pub account_id: Option<AccountId>,
    pub filter: serde_json::Value,
}

/// Returns the filters of up to `limit` audit entries after `after`.
pub async fn filters(db: &Db, after: Uuid, limit: i64) -> sqlx::Result<Vec<PastFilter>> {
    let mut tx = db.begin_lookup().await?;
    use_indexes(&mut tx).await?;
    let select = sqlx::query_as(
        "SELECT id AS audit_id, coalesce(subject::uuid, id) AS subject, account_id, details->'filter' AS filter
         FROM audit_log WHERE details ? 'filter' AND id > $1 ORDER BY id LIMIT $2",
    );
    select.bind(after).bind(limit).fetch_all(&mut *tx).await
}

/// Gives these parts of a filter another text, in its audit entry and in its job.
pub async fn filter(pool: &PgPool, found: &PastFilter, names: &[&str], text: &str) -> sqlx::Result<()> {
    let scrub = sqlx::query(
        "WITH entry AS (UPDATE audit_log SET details = jsonb_set(details, '{filter}', details->'filter' || $3) WHERE id = $1)
         UPDATE jobs SET filter = filter || $3 WHERE id = $2",
    );
    let parts: serde_json::Value = names.iter().map(|name| (*name, text)).collect();
    scrub.bind(found.audit_id).bind(found.subject).bind(parts).execute(pool).await.map(drop)
}
