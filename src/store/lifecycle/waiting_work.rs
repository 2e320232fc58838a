//! Looking at the queue without changing it. Each look costs by the webhook, never by the delivery.

use std::time::{Duration, Instant};

use uuid::Uuid;

use crate::model::{AccountId, Reason, Time};
use crate::store::Db;

/// Defines `lane`: each webhook that has held deliveries, found by one probe of the index, and a last row of NULL.
macro_rules! with_lanes {
    ($query:literal) => {
        concat!(
            "WITH RECURSIVE lane (webhook_id) AS (
                SELECT (SELECT webhook_id FROM delivery_queue WHERE held ORDER BY webhook_id LIMIT 1)
                UNION ALL
                SELECT (SELECT webhook_id FROM delivery_queue WHERE held AND webhook_id > lane.webhook_id ORDER BY webhook_id LIMIT 1)
                FROM lane WHERE webhook_id IS NOT NULL
            ) ",
            $query
        )
    };
}

pub struct Survey {
    /// Some timed delivery, or some lease, has reached its time.
    pub anything_due: bool,
    /// Those that nothing has paused.
    pub lanes: Vec<Lane>,
}

#[derive(sqlx::FromRow)]
pub struct Lane {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    pub account_version: i64,
}

const GLANCE: &str = "
    SELECT clock_timestamp(),
           (SELECT due_at FROM delivery_queue WHERE NOT held AND due_at <= now() ORDER BY due_at LIMIT 1) IS NOT NULL";

const OPEN_LANES: &str = with_lanes!(
    "SELECT webhook_id, account_id, account_version FROM lane,
     LATERAL (SELECT account_id FROM webhooks WHERE id = webhook_id AND (is_active AND deleted_at IS NULL) IS TRUE LIMIT 1) webhook,
     LATERAL (SELECT version AS account_version FROM accounts WHERE id = account_id AND is_active LIMIT 1) account
     WHERE (SELECT paused_at IS NULL FROM cluster)"
);

/// Also sets this node's clock by the database's.
pub async fn survey(db: &Db) -> sqlx::Result<Survey> {
    let mut tx = db.begin_queue_work().await?;
    let asked = Instant::now();
    let (now, anything_due): (Time, bool) = sqlx::query_as(GLANCE).fetch_one(&mut *tx).await?;
    db.clock.observe(asked, now);
    let lanes = sqlx::query_as(OPEN_LANES).fetch_all(&mut *tx).await?;
    tx.commit().await?;
    Ok(Survey { anything_due, lanes })
}

/// A webhook deleted long ago needs no look at the timer: its timed deliveries reach its lane by themselves.
const HOPELESS: &str = with_lanes!(
    "SELECT id, 'webhook_deleted' FROM webhooks
     WHERE deleted_at > now() - interval '1 hour'
       AND (SELECT true FROM delivery_queue WHERE NOT held AND webhook_id = id AND lease IS NULL ORDER BY webhook_id LIMIT 1)
     UNION ALL
     SELECT webhook_id, CASE WHEN deleted THEN 'webhook_deleted' ELSE 'endpoint_unavailable' END
     FROM lane, LATERAL (SELECT deleted_at IS NOT NULL AS deleted FROM webhooks WHERE id = webhook_id LIMIT 1) webhook
     WHERE deleted OR (
         least(
             (SELECT due_at FROM delivery_queue WHERE held AND webhook_id = lane.webhook_id AND NOT bulk ORDER BY due_at LIMIT 1),
             (SELECT due_at FROM delivery_queue WHERE held AND webhook_id = lane.webhook_id AND bulk ORDER BY due_at LIMIT 1)
         ) <= now() - make_interval(secs => $1)
         AND (SELECT last_success_at > now() - make_interval(secs => $1) FROM webhook_health WHERE webhook_id = lane.webhook_id) IS NOT TRUE
     )"
);

/// Webhooks with deliveries that should wait no longer, and why.
pub async fn hopeless(db: &Db, hold_limit: Duration) -> sqlx::Result<Vec<(Uuid, Reason)>> {
    let mut tx = db.begin_queue_work().await?;
    let webhooks = sqlx::query_as(HOPELESS).bind(hold_limit.as_secs_f64()).fetch_all(&mut *tx).await?;
    tx.commit().await?;
    Ok(webhooks)
}
