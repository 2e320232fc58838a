//! The stored event that kept a new one out.

use uuid::Uuid;

use super::Db;
use crate::model::Event;

#[derive(sqlx::FromRow)]
pub struct EarlierEvent {
    pub id: Uuid,
    pub same_content: bool,
    pub delivery_ids: Vec<Uuid>,
    pub webhook_ids: Vec<Uuid>,
}

/// Finds the event with this key or, after a commit whose answer was lost, with this very id.
pub async fn find(db: &Db, event: &Event, idempotency_key: Option<&str>) -> sqlx::Result<Option<EarlierEvent>> {
    let find = sqlx::query_as(
        "SELECT id, event_type = $4 AND payload = $5 AS same_content,
                ARRAY(SELECT id FROM webhook_deliveries WHERE event_id = events.id ORDER BY webhook_id) AS delivery_ids,
                ARRAY(SELECT webhook_id FROM webhook_deliveries WHERE event_id = events.id ORDER BY webhook_id) AS webhook_ids
         FROM events WHERE id = $1 OR (account_id = $2 AND idempotency_key = $3)",
    );
    let find = find.bind(event.id).bind(event.account_id).bind(idempotency_key);
    let mut tx = db.begin_lookup().await?;
    let earlier = find.bind(&event.event_type).bind(&event.payload[..]).fetch_optional(&mut *tx).await?;
    tx.commit().await?;
    Ok(earlier)
}
