//! Reading the counts by the minute: those of the stored rows, and those of attempts.

use std::time::Duration;

use sqlx::PgConnection;

use super::minute_counts::count_rows;
use crate::model::Time;
use crate::store::use_indexes;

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

/// The rows that the chore has not reached yet are counted here, so the sums are exact at any moment.
const SPANS: &str = concat!("
    WITH uncounted AS (
        SELECT greatest(second, $4) AS since FROM counted_until
    ), parts (minute, measure, count) AS (
        SELECT minute, measure, count FROM minute_counts WHERE minute >= $4
        UNION ALL
        SELECT second, measure, count FROM count_changes WHERE second >= $4 AND second < (SELECT since FROM uncounted)
        UNION ALL ", count_rows!("id >= (SELECT first_id_at(since) FROM uncounted)"), "
        UNION ALL
        SELECT minute, measure, count FROM activity
        WHERE minute >= $4 AND measure IN ('attempts_failed', 'first_attempts', 'first_attempt_micros')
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
    ORDER BY start");

/// Gives `count` spans of `width` each, from `start`, the quiet ones included.
/// Only what is from the whole minute `since` or later is counted.
pub async fn spans(
    connection: &mut PgConnection,
    start: Time,
    width: Duration,
    count: u32,
    since: Time,
) -> sqlx::Result<Vec<ActivityRow>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(SPANS).bind(start).bind(width.as_secs_f64()).bind(i64::from(count));
    select.bind(since).fetch_all(connection).await
}
