//! The stored event that kept a new one out.

use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::Event;
use crate::store::Db;
use crate::store::history::events::key_hash;

#[derive(sqlx::FromRow)]
pub struct EarlierEvent {
    place: i64,
    pub id: Uuid,
    pub same_content: bool,
    pub sealed_callback_url: Option<Vec<u8>>,
    pub is_erased: bool,
    pub delivery_ids: Vec<Uuid>,
    pub webhook_ids: Vec<Uuid>,
}

/// The index holds two hashes. With the same key, the second is equal only in the same account.
const FIND: &str = concat!("
    SELECT place, earlier.id,
           (earlier.event_type, earlier.payload) = (new.event_type, new.payload) AS same_content, sealed_callback_url,
           (SELECT erased_at FROM withdrawn_events WHERE event_id = earlier.id) IS NOT NULL AS is_erased,
           ARRAY(SELECT id FROM webhook_deliveries WHERE event_id = earlier.id ORDER BY webhook_id) AS delivery_ids,
           ARRAY(SELECT webhook_id FROM webhook_deliveries WHERE event_id = earlier.id ORDER BY webhook_id) AS webhook_ids
    FROM unnest($1::uuid[], $2::bigint[], $3::text[], $4::text[], $5::bytea[]) WITH ORDINALITY
         AS new (id, account_id, idempotency_key, event_type, payload, place),
    LATERAL (
        SELECT id, event_type, payload, sealed_callback_url FROM events
        WHERE (", key_hash!(), ") = (hashtextextended(new.idempotency_key, 0), hashtextextended(new.idempotency_key, 1) # new.account_id)
          AND (idempotency_key = new.idempotency_key OR erased_key IS NOT NULL)
        UNION ALL
        SELECT id, event_type, payload, sealed_callback_url FROM events WHERE id = new.id
        LIMIT 1
    ) earlier");

/// For each event and its idempotency key: the one with that key or, after a commit whose answer was lost, with its very id.
pub async fn find(db: &Db, sought: &[(&Event, Option<&str>)]) -> sqlx::Result<Vec<Option<EarlierEvent>>> {
    let statement = sqlx::query_as(FIND)
        .bind(sought.iter().map(|(event, _)| event.id).bind_iter())
        .bind(sought.iter().map(|(event, _)| event.account_id).bind_iter())
        .bind(sought.iter().map(|(_, key)| *key).bind_iter())
        .bind(sought.iter().map(|(event, _)| event.event_type.as_str()).bind_iter())
        .bind(sought.iter().map(|(event, _)| &event.payload[..]).bind_iter());
    let mut tx = db.begin_lookup().await?;
    let rows: Vec<EarlierEvent> = statement.fetch_all(&mut *tx).await?;
    tx.commit().await?;

    let mut found: Vec<Option<EarlierEvent>> = sought.iter().map(|_| None).collect();
    for earlier in rows {
        let index = earlier.place as usize - 1;
        found[index] = Some(earlier);
    }
    Ok(found)
}
