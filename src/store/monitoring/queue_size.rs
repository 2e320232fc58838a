//! How much work is waiting, at a cost that does not grow with it.

use super::webhook_health::is_failing;
use crate::store::Db;

/// Rows are counted up to here. Past it, PostgreSQL's statistics on the same index stand in.
const COUNT_LIMIT: i64 = 20_000;

#[derive(sqlx::FromRow)]
pub struct QueueSize {
    pub pending: i64,
    pub held: i64,
    /// A count reached [`COUNT_LIMIT`].
    pub estimated: bool,
    pub oldest_due_seconds: f64,
    pub failing_webhooks: i64,
    pub paused: bool,
}

/// Callers count a blocked row as held, although the queue keeps it among the timed ones.
const MEASURE: &str = concat!("
    WITH counted AS MATERIALIZED (
        SELECT (SELECT count(*) FROM (SELECT FROM delivery_queue WHERE held ORDER BY webhook_id LIMIT $1) head) AS held,
               (SELECT count(*) FROM (SELECT FROM delivery_queue WHERE NOT held ORDER BY due_at LIMIT $1) head) AS timed,
               (SELECT count(*) FROM (SELECT FROM delivery_queue WHERE blocked AND step >= 0 ORDER BY webhook_id LIMIT $1) head) AS blocked
    ), sized AS (
        SELECT CASE WHEN held < $1 THEN held
                    ELSE greatest(held, (SELECT reltuples::bigint FROM pg_class WHERE oid = 'queue_lanes'::regclass)) END AS held,
               CASE WHEN timed < $1 THEN timed
                    ELSE greatest(timed, (SELECT reltuples::bigint FROM pg_class WHERE oid = 'queue_timer'::regclass)) END AS timed,
               CASE WHEN blocked < $1 THEN blocked
                    ELSE greatest(blocked, (SELECT reltuples::bigint FROM pg_class WHERE oid = 'queue_blocked'::regclass)) END AS blocked,
               $1 IN (held, timed) AS estimated
        FROM counted
    )
    SELECT held + timed AS pending, held + least(blocked, timed) AS held, estimated,
           greatest(extract(epoch FROM now() - (SELECT due_at FROM delivery_queue WHERE NOT held ORDER BY due_at LIMIT 1)), 0)::float8
               AS oldest_due_seconds,
           (SELECT count(*) FROM webhook_health
            WHERE failing_since IS NOT NULL
              AND (SELECT is_active AND deleted_at IS NULL AND ", is_failing!(), " FROM webhooks WHERE id = webhook_id))
               AS failing_webhooks,
           (SELECT paused_at IS NOT NULL FROM cluster) AS paused
    FROM sized");

pub async fn measure(db: &Db) -> sqlx::Result<QueueSize> {
    let mut tx = db.begin_queue_work().await?;
    let size = sqlx::query_as(MEASURE).bind(COUNT_LIMIT).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(size)
}
