//! A webhook's rate limit over all nodes. A claim locks the webhook's row, sees how many requests are
//! allowed, and spends those that it got.

use std::collections::HashMap;

use sqlx::PgConnection;
use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use crate::model::Spacing;
use crate::store::named;

/// No rate puts the next request further off than this, unless the database's clock has been set back.
const LONGEST_WAIT_SECONDS: f64 = 2.0;

/// Takes each webhook's limit, and returns where it stands against that. One that another node is
/// claiming for is left out, and so is one whose row this call has just made.
pub(super) async fn lock(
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
pub(super) async fn store(connection: &mut PgConnection, spacings: &[(Uuid, Spacing)]) -> sqlx::Result<()> {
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
