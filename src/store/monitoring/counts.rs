//! The overview's figures: the counts by the minute, which part 7 of `schema.sql` explains, and the queue's size.

use std::time::Duration;

use sqlx::PgConnection;

use crate::model::Time;
use crate::store::chores::{Chore, take_turn};
use crate::store::{Db, use_indexes};

/// One step takes this many changes. The event feed waits for the step.
const STEP: i64 = 50_000;

const APPLY_CHANGES: &str = "
    WITH taken AS (
        DELETE FROM count_changes WHERE ctid = ANY (ARRAY(SELECT ctid FROM count_changes LIMIT $1)) RETURNING *
    ), added AS (
        INSERT INTO minute_counts AS old
        SELECT date_trunc('minute', second), measure, sum(count) FROM taken GROUP BY 1, 2
        ON CONFLICT (minute, measure) DO UPDATE SET count = old.count + excluded.count
    )
    SELECT count(*) FROM taken";

const PRUNE: &str = "DELETE FROM minute_counts WHERE minute < now() - interval '9 days'";

/// Adds the noted changes to the counts, unless another node is at it. Says whether more is waiting.
pub async fn advance(db: &Db) -> sqlx::Result<bool> {
    let mut tx = db.begin_change().await?;
    use_indexes(&mut tx).await?;
    let mut applied = 0;
    if take_turn(&mut tx, Chore::Counts).await? {
        applied = sqlx::query_scalar(APPLY_CHANGES).bind(STEP).fetch_one(&mut *tx).await?;
        sqlx::query(PRUNE).execute(&mut *tx).await?;
    }
    tx.commit().await?;
    Ok(applied == STEP)
}

/// The events and deliveries that were accepted from `start` on, by their present status, and the attempts made since.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct Activity {
    #[schema(value_type = String, format = DateTime)]
    pub start: Time,
    /// The number of events accepted.
    pub accepted: i64,
    pub delivered: i64,
    pub failed: i64,
    pub expired: i64,
    /// The stored attempts that have an error.
    pub attempts_failed: i64,
    /// This leaves out replays, and attempts that were interrupted.
    pub first_attempts: i64,
    /// The mean time from an event's acceptance to the start of a first attempt.
    pub first_attempt_ms: Option<f64>,
}

const SPANS: &str = "
    WITH parts (minute, measure, count) AS (
        SELECT minute, measure, count FROM minute_counts WHERE minute >= $4
        UNION ALL
        SELECT second, measure, count FROM count_changes WHERE second >= $4
    ), sums AS (
        SELECT date_bin(make_interval(secs => $2), minute, $1) AS start,
               sum(count) FILTER (WHERE measure = 'accepted') AS accepted,
               sum(count) FILTER (WHERE measure = 'delivered') AS delivered,
               sum(count) FILTER (WHERE measure = 'failed') AS failed,
               sum(count) FILTER (WHERE measure = 'expired') AS expired,
               sum(count) FILTER (WHERE measure = 'attempts_failed') AS attempts_failed,
               sum(count) FILTER (WHERE measure = 'first_attempts') AS first_attempts,
               sum(count) FILTER (WHERE measure = 'first_attempt_micros') AS micros
        FROM parts GROUP BY 1
    )
    SELECT start, coalesce(accepted, 0)::bigint AS accepted, coalesce(delivered, 0)::bigint AS delivered,
           coalesce(failed, 0)::bigint AS failed, coalesce(expired, 0)::bigint AS expired,
           coalesce(attempts_failed, 0)::bigint AS attempts_failed, coalesce(first_attempts, 0)::bigint AS first_attempts,
           (micros / nullif(first_attempts, 0) / 1000)::float8 AS first_attempt_ms
    FROM (SELECT $1 + make_interval(secs => $2 * n) AS start FROM generate_series(0, $3 - 1) n) span
    LEFT JOIN sums USING (start)
    ORDER BY start";

/// Gives `count` spans of `width` each, from `start`, the quiet ones included.
/// Only what is from the whole minute `since` or later is counted.
pub async fn spans(
    connection: &mut PgConnection,
    start: Time,
    width: Duration,
    count: u32,
    since: Time,
) -> sqlx::Result<Vec<Activity>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(SPANS).bind(start).bind(width.as_secs_f64()).bind(i64::from(count));
    select.bind(since).fetch_all(connection).await
}

/// Rows are counted up to here. Past it, PostgreSQL's statistics on the same index stand in.
const COUNT_LIMIT: i64 = 20_000;

#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema, sqlx::FromRow)]
pub struct Backlog {
    /// Deliveries that are held, in flight or waiting for a retry.
    pub pending: i64,
    /// Deliveries that wait for a pause, a rest, a limit or an earlier delivery.
    pub held: i64,
    /// The counts are too large to take exactly, and may lag by a minute or so.
    pub estimated: bool,
    /// How long the oldest due delivery has waited for any node; 0 if none is due. Held ones are not due.
    pub oldest_due_seconds: f64,
    /// Active webhooks whose present URL has failed since their last success.
    pub failing_webhooks: i64,
    /// The emergency brake is on.
    pub paused: bool,
}

/// Callers count a blocked row as held, although the queue keeps it among the timed ones.
const MEASURE: &str = "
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
              AND (SELECT is_active AND deleted_at IS NULL FROM webhooks WHERE id = webhook_id))
               AS failing_webhooks,
           (SELECT paused_at IS NOT NULL FROM cluster) AS paused
    FROM sized";

pub async fn queue_size(db: &Db) -> sqlx::Result<Backlog> {
    let mut tx = db.begin_queue_work().await?;
    let size = sqlx::query_as(MEASURE).bind(COUNT_LIMIT).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(size)
}
