//! Marking events as erased, and removing what they held. Doing any of this twice changes nothing more.

use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use crate::model::{AccountId, ErrorKind};
use crate::store::use_indexes;

/// The start of a statement that removes from attempts all that a payload went into, or that could echo one.
macro_rules! update_attempts {
    () => {
        "UPDATE delivery_attempts
         SET body = NULL, request_headers = NULL, response_headers = NULL, response_excerpt = NULL, error = NULL, error_coded = NULL "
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

pub async fn deliveries_of(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    use_indexes(connection).await?;
    let select = sqlx::query_scalar("SELECT id FROM webhook_deliveries WHERE event_id = ANY ($1)");
    select.bind(event_ids).fetch_all(connection).await
}

/// Returns the webhooks for which one of these attempts had an error that quotes the receiver.
pub async fn attempts(connection: &mut PgConnection, delivery_ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    use_indexes(connection).await?;
    let scrub = sqlx::query_scalar(concat!(
        "WITH scrubbed AS (",
        update_attempts!(),
        "WHERE delivery_id = ANY ($1) RETURNING delivery_id, error_kind)
         SELECT DISTINCT webhook_id FROM webhook_deliveries
         WHERE id = ANY (ARRAY(SELECT delivery_id FROM scrubbed WHERE error_kind = $2))"
    ));
    scrub.bind(delivery_ids).bind(ErrorKind::QUOTES_RECEIVER).fetch_all(connection).await
}

/// The idempotency key stays, so that a repeated publish is not stored anew.
pub async fn events(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<()> {
    use_indexes(connection).await?;
    let scrub = sqlx::query(
        "WITH keys AS (
             UPDATE webhook_deliveries SET ordering_key = NULL WHERE event_id = ANY ($1) AND ordering_key IS NOT NULL
         )
         UPDATE events
         SET payload = '{}', ordering_key = NULL, other_ids = NULL,
             end_to_end_id = NULL, external_id = NULL, transaction_id = NULL, med_id = NULL, txid = NULL
         WHERE id = ANY ($1)",
    );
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

/// This takes a payment id's place. Taking the id out would widen a replay that is still running.
const ERASED: &str = "(erased)";

#[derive(sqlx::FromRow)]
pub struct FilterValue {
    pub audit_id: Uuid,
    /// The filter reached only this account, if there is one.
    pub account_id: Option<AccountId>,
    pub name: String,
    pub value: String,
}

/// Returns the payment ids of up to `limit` entries after `after`, in the order of the entries.
/// The inner condition is that of the index `audit_with_payment_ids`.
pub async fn payment_ids(connection: &mut PgConnection, after: Uuid, limit: i64) -> sqlx::Result<Vec<FilterValue>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(
        "SELECT id AS audit_id, account_id, key AS name, value
         FROM (
             SELECT id, account_id, details FROM audit_log
             WHERE details->'filter' ?| ARRAY['end_to_end_id', 'external_id', 'transaction_id'] AND id > $1
             ORDER BY id LIMIT $2
         ) entry, jsonb_each_text(details->'filter')
         WHERE key IN ('end_to_end_id', 'external_id', 'transaction_id')
         ORDER BY id",
    );
    select.bind(after).bind(limit).fetch_all(connection).await
}

/// Each filter is in an audit entry, and its job has a copy.
pub async fn filter(pool: &PgPool, found: &FilterValue) -> sqlx::Result<()> {
    let scrub = sqlx::query(
        "WITH entry AS (
             UPDATE audit_log SET details = jsonb_set(details, ARRAY['filter', $2], to_jsonb($3::text)) WHERE id = $1
             RETURNING id, subject
         )
         UPDATE jobs SET filter = jsonb_set(filter, ARRAY[$2], to_jsonb($3::text))
         WHERE id = (SELECT coalesce(subject::uuid, id) FROM entry)",
    );
    scrub.bind(found.audit_id).bind(&found.name).bind(ERASED).execute(pool).await.map(drop)
}
