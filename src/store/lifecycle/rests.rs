//! The rests that receivers have asked for with a 429, shared so that every node obeys them.

use std::collections::BTreeMap;

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::{AccountId, Time};
use crate::store::{Db, named};

#[derive(sqlx::FromRow)]
pub struct Rest {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    pub ends_at: Time,
}

/// Takes the end of each webhook's rest. The map is ordered, so that nodes lock rows in one order.
pub async fn begin(db: &Db, ends: &BTreeMap<Uuid, Time>) -> sqlx::Result<()> {
    let statement = named!(
        sqlx::query,
        "INSERT INTO webhook_rests AS earlier (webhook_id, ends_at, began_at)
         SELECT unnest({webhook_ids}::uuid[]), unnest({ends}::timestamptz[]), now()
         ON CONFLICT (webhook_id) DO UPDATE SET began_at = now(),
             ends_at = greatest(CASE WHEN earlier.began_at <= clock_timestamp() THEN earlier.ends_at END, excluded.ends_at)",
        webhook_ids = ends.keys().copied().bind_iter(),
        ends = ends.values().copied().bind_iter(),
    );
    statement.execute(&db.pool).await.map(drop)
}

/// Returns the rests that began after `since` and have not ended. One from the future is from before the clock was set back.
pub(super) async fn begun_since(connection: &mut PgConnection, since: Time) -> sqlx::Result<Vec<Rest>> {
    let select = sqlx::query_as(
        "SELECT webhook_id, ends_at, account_id
         FROM webhook_rests, LATERAL (SELECT account_id FROM webhooks WHERE id = webhook_id LIMIT 1) webhook
         WHERE began_at > $1 AND began_at <= clock_timestamp() AND ends_at > now()",
    );
    select.bind(since).fetch_all(connection).await
}
