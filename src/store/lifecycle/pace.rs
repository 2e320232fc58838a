//! A webhook's pace over all nodes: its rate limit, and the rest that its receiver has asked for with a 429.
//!
//! A claim locks the webhook's rate, sees how many requests are allowed, and spends those that it got.

use std::collections::{BTreeMap, HashMap};

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::{AccountId, Lane, Spacing, Time};
use crate::store::{Db, named};

/// No rate puts the next request further off than this, unless the database's clock has been set back.
const LONGEST_WAIT_SECONDS: f64 = 2.0;

/// Takes each webhook's limit, and returns where it stands against that. One that another node is
/// claiming for is left out, and so is one whose row this call has just made.
pub(super) async fn lock_rates(
    connection: &mut PgConnection,
    limits: &HashMap<Uuid, i32>,
) -> sqlx::Result<HashMap<Uuid, Spacing>> {
    if limits.is_empty() {
        return Ok(HashMap::new());
    }
    let statement = named!(
        sqlx::query_as,
        "WITH made AS (
            INSERT INTO webhook_rates (webhook_id)
            SELECT id FROM unnest({webhook_ids}::uuid[]) AS id
            WHERE (SELECT true FROM webhook_rates WHERE webhook_id = id) IS NULL
            ON CONFLICT DO NOTHING
        )
        SELECT webhook_id, extract(epoch FROM next_request_at - now())::float8
        FROM webhook_rates WHERE webhook_id = ANY ({webhook_ids})
        FOR UPDATE SKIP LOCKED",
        webhook_ids = limits.keys().copied().bind_iter(),
    );
    let rows: Vec<(Uuid, f64)> = statement.fetch_all(connection).await?;
    let mut spacings = HashMap::new();
    for (webhook_id, until_next) in rows {
        let until_next = if until_next > LONGEST_WAIT_SECONDS { 0.0 } else { until_next };
        spacings.insert(webhook_id, Spacing::new(limits[&webhook_id].into(), until_next));
    }
    Ok(spacings)
}

/// Stores where each webhook stands. It must run in the transaction that has locked them.
pub(super) async fn store_rates(connection: &mut PgConnection, spacings: &[(Uuid, Spacing)]) -> sqlx::Result<()> {
    if spacings.is_empty() {
        return Ok(());
    }
    let statement = named!(
        sqlx::query,
        "UPDATE webhook_rates
         SET next_request_at = now() + make_interval(secs => ({until_next}::float8[])[array_position({webhook_ids}::uuid[], webhook_id)])
         WHERE webhook_id = ANY ({webhook_ids})",
        until_next = spacings.iter().map(|(_, spacing)| spacing.until_next()).bind_iter(),
        webhook_ids = spacings.iter().map(|(webhook_id, _)| *webhook_id).bind_iter(),
    );
    statement.execute(connection).await.map(drop)
}

#[derive(sqlx::FromRow)]
pub struct Rest {
    pub webhook_id: Uuid,
    pub lane: Lane,
    pub account_id: AccountId,
    pub ends_at: Time,
}

/// Takes the end of each lane's rest. The map is ordered, so that nodes lock rows in one order.
pub async fn begin_rests(db: &Db, ends: &BTreeMap<(Uuid, Lane), Time>) -> sqlx::Result<()> {
    let statement = named!(
        sqlx::query,
        "INSERT INTO webhook_rests AS earlier (webhook_id, lane, ends_at, began_at)
         SELECT unnest({webhook_ids}::uuid[]), unnest({lanes}::smallint[]), unnest({ends}::timestamptz[]), now()
         ON CONFLICT (webhook_id, lane) DO UPDATE SET began_at = now(),
             ends_at = greatest(CASE WHEN earlier.began_at <= clock_timestamp() THEN earlier.ends_at END, excluded.ends_at)",
        webhook_ids = ends.keys().map(|(webhook_id, _)| *webhook_id).bind_iter(),
        lanes = ends.keys().map(|(_, lane)| *lane).bind_iter(),
        ends = ends.values().copied().bind_iter(),
    );
    statement.execute(&db.pool).await.map(drop)
}

/// Returns the rests that began after `since` and have not ended. One from the future is from before the clock was set back.
pub(super) async fn rests_begun_since(connection: &mut PgConnection, since: Time) -> sqlx::Result<Vec<Rest>> {
    let select = sqlx::query_as(
        "SELECT webhook_id, lane, ends_at, account_id
         FROM webhook_rests, LATERAL (SELECT account_id FROM webhooks WHERE id = webhook_id LIMIT 1) webhook
         WHERE began_at > $1 AND began_at <= clock_timestamp() AND ends_at > now()",
    );
    select.bind(since).fetch_all(connection).await
}
