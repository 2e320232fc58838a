//! Moving deliveries whose time has come from the timer to their webhooks' queues.

use uuid::Uuid;

use super::settle::log_interruptions;
use super::waiting_work::{self, HeldWebhook};
use crate::model::Time;
use crate::store::{Db, named};

#[derive(sqlx::FromRow)]
pub struct Queued {
    pub due: i64,
    pub expired: i64,
    pub interrupted: i64,
    webhook_ids: Vec<Uuid>,
    /// These got deliveries, and nothing has paused them.
    #[sqlx(skip)]
    pub webhooks: Vec<HeldWebhook>,
}

/// Makes up to `limit` due deliveries held, or expires them. A lease is taken over only if
/// it ran out before `lapsed_before`.
///
/// The expiry guard spares a delivery whose webhook, account or cluster is paused, since that one is being held.
/// So it does one that a job is about to cancel, which a replay of the expired would otherwise send.
/// A retry that fell due in its webhook's rest goes in front of the others.
pub async fn queue_due(db: &Db, limit: i64, lapsed_before: Option<Time>) -> sqlx::Result<Queued> {
    let statement = named!(
        sqlx::query_as,
        concat!("WITH due AS (
            SELECT delivery_id, webhook_id, leased_at,
                   CASE WHEN expires_at <= now() THEN
                       (SELECT is_active AND deleted_at IS NULL AND (SELECT is_active FROM accounts WHERE id = account_id)
                        FROM webhooks WHERE id = webhook_id)
                       AND (SELECT paused_at IS NULL FROM cluster) AND NOT is_withheld(delivery_id)
                   END IS TRUE AS expired
            FROM delivery_queue
            WHERE NOT held AND due_at <= now() AND (lease IS NULL OR due_at < {lapsed_before})
            ORDER BY due_at LIMIT {limit}
            FOR UPDATE SKIP LOCKED
        ), interrupted AS (
            ", log_interruptions!("due"), "
        ), dropped AS (
            DELETE FROM delivery_queue WHERE delivery_id = ANY (ARRAY(SELECT delivery_id FROM due WHERE expired))
        ), expired AS (
            UPDATE webhook_deliveries SET status = 'expired', reason = 'expiry_guard', finished_at = now()
            WHERE id = ANY (ARRAY(SELECT delivery_id FROM due WHERE expired))
        ), counted AS (
            INSERT INTO count_changes SELECT now(), 'expiries', count(*) FROM due WHERE expired HAVING count(*) > 0
        ), held AS (
            UPDATE delivery_queue queued
            SET held = true, blocked = false, expires_at = NULL, lease = NULL, leased_at = NULL,
                due_at = least(now(), CASE
                    WHEN step > 0 AND due_at <= (SELECT ends_at FROM webhook_rests WHERE webhook_id = queued.webhook_id AND lane = queued.lane) THEN
                        (SELECT due_at - interval '1 microsecond' FROM delivery_queue
                         WHERE held AND webhook_id = queued.webhook_id AND lane = queued.lane AND bulk = queued.bulk ORDER BY due_at LIMIT 1)
                END)
            WHERE delivery_id = ANY (ARRAY(SELECT delivery_id FROM due WHERE NOT expired))
        )
        SELECT count(*) AS due,
               count(*) FILTER (WHERE expired) AS expired,
               count(leased_at) AS interrupted,
               coalesce(array_agg(webhook_id) FILTER (WHERE NOT expired), ARRAY[]::uuid[]) AS webhook_ids
        FROM due"),
        lapsed_before = lapsed_before,
        limit = limit,
    );
    let mut tx = db.begin_queue_work().await?;
    let mut queued: Queued = statement.fetch_one(&mut *tx).await?;
    queued.webhooks = waiting_work::not_paused(&mut tx, &queued.webhook_ids).await?;
    tx.commit().await?;
    Ok(queued)
}
