//! The payment ids in the filters of past replays and cancellations.
//!
//! Each such filter is in an audit entry. A bulk replay has a copy, and is that entry's subject.

use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use crate::model::AccountId;
use crate::store::use_indexes;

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

pub async fn scrub(pool: &PgPool, found: &FilterValue) -> sqlx::Result<()> {
    let scrub = sqlx::query(
        "WITH entry AS (
             UPDATE audit_log SET details = jsonb_set(details, ARRAY['filter', $2], to_jsonb($3::text)) WHERE id = $1
             RETURNING action, subject
         )
         UPDATE replays SET filter = jsonb_set(filter, ARRAY[$2], to_jsonb($3::text))
         WHERE id = (SELECT subject::uuid FROM entry WHERE action = 'replay.create')",
    );
    scrub.bind(found.audit_id).bind(&found.name).bind(ERASED).execute(pool).await.map(drop)
}
