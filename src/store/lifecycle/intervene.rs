//! Changes that come from someone's decision and not from an attempt.

use std::time::Duration;

use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::Reason;
use crate::store::Db;

/// A replayed delivery's place in its webhook's lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Live,
    /// After every live delivery.
    Bulk,
}

/// The key-share lock keeps retention from removing a delivery while it comes back to life.
const REPLAY: &str = "
    WITH chosen AS (
        SELECT id, webhook_id FROM webhook_deliveries
        WHERE id = ANY ($1) AND (SELECT deleted_at IS NULL FROM webhooks WHERE webhooks.id = webhook_id)
        ORDER BY id FOR KEY SHARE
    ), queued AS (
        INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, held, bulk)
        SELECT id, webhook_id, now(), true, $2 FROM chosen
        ON CONFLICT (delivery_id) DO UPDATE SET due_at = now(), held = true, bulk = $2, step = 0, expires_at = NULL
        WHERE delivery_queue.lease IS NULL
        RETURNING delivery_id
    )
    UPDATE webhook_deliveries SET status = 'pending', reason = NULL, finished_at = NULL, manual_replay = true
    WHERE id = ANY (ARRAY(SELECT delivery_id FROM queued))
    RETURNING id";

/// Starts a new schedule now, from any state. Returns those replayed: not the unknown, the in flight, or a deleted webhook's.
pub async fn replay(connection: &mut PgConnection, ids: &[Uuid], pace: Pace) -> sqlx::Result<Vec<Uuid>> {
    sqlx::query_scalar(REPLAY).bind(ids).bind(pace == Pace::Bulk).persistent(false).fetch_all(connection).await
}

/// Fails, with reason `$1`, the queue rows that the given subquery selects and locks.
macro_rules! fail {
    ($chosen:literal) => {
        concat!(
            "WITH dropped AS (DELETE FROM delivery_queue WHERE delivery_id = ANY (ARRAY(",
            $chosen,
            ")) RETURNING delivery_id)
             UPDATE webhook_deliveries SET status = 'failed', reason = $1, finished_at = now()
             WHERE id = ANY (ARRAY(SELECT delivery_id FROM dropped))
             RETURNING id"
        )
    };
}

const CANCEL: &str = fail!("SELECT delivery_id FROM delivery_queue WHERE delivery_id = ANY ($2) ORDER BY 1 FOR UPDATE");

/// Fails those that are pending, and returns them. An attempt in flight is still logged, but changes nothing.
pub async fn cancel(connection: &mut PgConnection, ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    sqlx::query_scalar(CANCEL).bind(Reason::Cancelled).bind(ids).persistent(false).fetch_all(connection).await
}

const ABANDON_HELD: &str = fail!(
    "SELECT delivery_id FROM delivery_queue
     WHERE held AND webhook_id = $2 AND bulk = $5 AND due_at <= now() - make_interval(secs => $4)
     ORDER BY due_at LIMIT $3 FOR UPDATE SKIP LOCKED"
);

const ABANDON_TIMED: &str = fail!(
    "SELECT delivery_id FROM delivery_queue WHERE NOT held AND webhook_id = $2 AND lease IS NULL
     ORDER BY webhook_id LIMIT $3 FOR UPDATE SKIP LOCKED"
);

/// Fails some of a webhook's waiting deliveries, and returns how many: any of a deleted webhook's,
/// and otherwise those held for `hold_limit`. An attempt in flight is left to end.
pub async fn abandon(db: &Db, webhook_id: Uuid, reason: Reason, hold_limit: Duration) -> sqlx::Result<u64> {
    const AT_A_TIME: i64 = 1_000;
    let deleted = reason == Reason::WebhookDeleted;
    let held_for = if deleted { Duration::ZERO } else { hold_limit };
    let statement = |sql: &'static str| sqlx::query(sql).bind(reason).bind(webhook_id).bind(AT_A_TIME);

    let mut tx = db.begin_queue_work().await?;
    let mut failed = 0;
    // One at a time, since the index orders each half of a lane by itself.
    for bulk in [false, true] {
        let abandon_held = statement(ABANDON_HELD).bind(held_for.as_secs_f64()).bind(bulk);
        failed += abandon_held.execute(&mut *tx).await?.rows_affected();
    }
    if deleted {
        failed += statement(ABANDON_TIMED).execute(&mut *tx).await?.rows_affected();
    }
    tx.commit().await?;
    Ok(failed)
}
