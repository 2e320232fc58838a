//! Keeping the counts of stored events and deliveries by the minute. `migrations/0033_counts.sql` explains them.

use sqlx::PgConnection;

use crate::model::Time;
use crate::store::{Db, use_indexes};

/// One step reads about this many rows of each table. The event feed waits for the step.
const STEP: i64 = 50_000;

/// Selects a minute, a measure and a count from the rows whose ids meet `$condition`.
macro_rules! count_rows {
    ($condition:literal) => {
        concat!(
            "SELECT date_trunc('minute', inserted_at), 'accepted', count(*) FROM events WHERE ",
            $condition,
            " GROUP BY 1
             UNION ALL
             SELECT date_trunc('minute', inserted_at), status, count(*) FROM webhook_deliveries WHERE status <> 'pending' AND ",
            $condition,
            " GROUP BY 1, 2"
        )
    };
}
pub(super) use count_rows;

const TAKE_TURN: &str = "
    SELECT greatest(second, date_trunc('minute', now() - interval '8 days')) FROM counted_until FOR UPDATE SKIP LOCKED";

/// A change to a row that is not counted yet is dropped, since the count will see the row as it then is.
const APPLY_CHANGES: &str = "
    WITH taken AS (
        DELETE FROM count_changes WHERE ctid = ANY (ARRAY(SELECT ctid FROM count_changes LIMIT $2)) RETURNING *
    ), added AS (
        INSERT INTO minute_counts AS old
        SELECT date_trunc('minute', second), measure, sum(count) FROM taken WHERE second < $1 GROUP BY 1, 2
        ON CONFLICT (minute, measure) DO UPDATE SET count = old.count + excluded.count
    )
    SELECT count(*) FROM taken";

/// Finds where this step ends, and whether older rows than a minute will be left.
const STEP_END: &str = "
    SELECT greatest($1, date_trunc('second', least(settled, full_at))), (full_at < settled) IS TRUE
    FROM (
        SELECT now() - interval '1 minute' AS settled, interval '1 second' + least(
            (SELECT inserted_at FROM events WHERE id >= first_id_at($1) ORDER BY id OFFSET $2 LIMIT 1),
            (SELECT inserted_at FROM webhook_deliveries WHERE id >= first_id_at($1) ORDER BY id OFFSET $2 LIMIT 1)
        ) AS full_at
    ) ends";

/// One statement has one snapshot, so it drops exactly those changes that its count has seen.
const COUNT: &str = concat!(
    "WITH seen AS (DELETE FROM count_changes WHERE second >= $1 AND second < $2),
          moved AS (UPDATE counted_until SET second = $2),
          pruned AS (DELETE FROM minute_counts WHERE minute < now() - interval '9 days')
     INSERT INTO minute_counts AS old ",
    count_rows!("id >= first_id_at($1) AND id < first_id_at($2)"),
    " ON CONFLICT (minute, measure) DO UPDATE SET count = old.count + excluded.count"
);

/// Brings the counts forward, unless another node is at it. Says whether more is waiting.
pub async fn advance(db: &Db) -> sqlx::Result<bool> {
    let mut tx = db.begin_change().await?;
    use_indexes(&mut tx).await?;
    let from: Option<Time> = sqlx::query_scalar(TAKE_TURN).fetch_optional(&mut *tx).await?;
    let more = match from {
        Some(from) => step(&mut tx, from).await?,
        None => false,
    };
    tx.commit().await?;
    Ok(more)
}

async fn step(connection: &mut PgConnection, from: Time) -> sqlx::Result<bool> {
    let applied: i64 = sqlx::query_scalar(APPLY_CHANGES).bind(from).bind(STEP).fetch_one(&mut *connection).await?;
    let (until, more_rows): (Time, bool) =
        sqlx::query_as(STEP_END).bind(from).bind(STEP).fetch_one(&mut *connection).await?;
    sqlx::query(COUNT).bind(from).bind(until).execute(connection).await?;
    Ok(more_rows || applied == STEP)
}
