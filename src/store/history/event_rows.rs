//! Reading events by id.

use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::{AccountId, Time};
use crate::store::use_indexes;

#[derive(sqlx::FromRow)]
pub struct EventRow {
    pub id: Uuid,
    pub account_id: AccountId,
    pub event_type: String,
    pub idempotency_key: Option<String>,
    pub inserted_at: Time,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    pub retracted: bool,
    pub erased: bool,
    pub payload: Vec<u8>,
    pub delivery_ids: Vec<Uuid>,
}

/// Returns those that exist, and are of the account `within` if there is one, oldest first.
pub async fn by_ids(
    connection: &mut PgConnection,
    ids: &[Uuid],
    within: Option<AccountId>,
) -> sqlx::Result<Vec<EventRow>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(
        "SELECT id, account_id, event_type, idempotency_key, inserted_at, end_to_end_id, external_id, payload,
                (SELECT retracted_at FROM withdrawn_events WHERE event_id = events.id) IS NOT NULL AS retracted,
                (SELECT erased_at FROM withdrawn_events WHERE event_id = events.id) IS NOT NULL AS erased,
                ARRAY(SELECT id FROM webhook_deliveries WHERE event_id = events.id) AS delivery_ids
         FROM events WHERE id = ANY ($1) AND (account_id = $2) IS NOT FALSE ORDER BY id",
    );
    select.bind(ids).bind(within).fetch_all(connection).await
}
