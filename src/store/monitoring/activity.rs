//! Reading the counts by the minute that [`super::counters`] writes.

use std::time::Duration;

use sqlx::PgConnection;

use crate::model::Time;

/// What happened in the span of time that begins at `start`.
#[derive(sqlx::FromRow)]
pub struct ActivityRow {
    pub start: Time,
    pub accepted: i64,
    pub delivered: i64,
    pub failed: i64,
    pub expired: i64,
    pub attempts_failed: i64,
    pub first_attempts: i64,
    /// The mean time from an event's acceptance to the start of a first attempt.
    pub first_attempt_ms: Option<f64>,
}

const SPANS: &str = "
    WITH sums AS (
        SELECT date_bin(make_interval(secs => $2), minute, $1) AS start,
               sum(count) FILTER (WHERE measure = 'accepted') AS accepted,
               sum(count) FILTER (WHERE measure = 'delivered') AS delivered,
               sum(count) FILTER (WHERE measure = 'failed') AS failed,
               sum(count) FILTER (WHERE measure = 'expired') AS expired,
               sum(count) FILTER (WHERE measure = 'attempts_failed') AS attempts_failed,
               sum(count) FILTER (WHERE measure = 'first_attempts') AS first_attempts,
               sum(count) FILTER (WHERE measure = 'first_attempt_micros') AS micros
        FROM activity WHERE minute >= $1 GROUP BY 1
    )
    SELECT start, coalesce(accepted, 0)::bigint AS accepted, coalesce(delivered, 0)::bigint AS delivered,
           coalesce(failed, 0)::bigint AS failed, coalesce(expired, 0)::bigint AS expired,
           coalesce(attempts_failed, 0)::bigint AS attempts_failed, coalesce(first_attempts, 0)::bigint AS first_attempts,
           (micros / nullif(first_attempts, 0) / 1000)::float8 AS first_attempt_ms
    FROM (SELECT $1 + make_interval(secs => $2 * n) AS start FROM generate_series(0, $3 - 1) n) span
    LEFT JOIN sums USING (start)
    ORDER BY start";

/// `count` spans of `width` each, from `start`, the quiet ones included.
pub async fn spans(
    connection: &mut PgConnection,
    start: Time,
    width: Duration,
    count: u32,
) -> sqlx::Result<Vec<ActivityRow>> {
    sqlx::query_as(SPANS).bind(start).bind(width.as_secs_f64()).bind(i64::from(count)).fetch_all(connection).await
}
