//! Finding a delivery's turn: off the timer into its webhook's lane, then out of the lane on a lease.

use std::time::Duration;

use sqlx::postgres::PgBindIterExt;
use uuid::Uuid;

use super::Lease;
use crate::model::AccountId;
use crate::store::Db;

#[derive(sqlx::FromRow)]
pub struct Released {
    pub due: i64,
    pub expired: i64,
    pub interrupted: i64,
}

/// A delivery whose webhook, account or cluster is paused is being held, so the guard spares it.
const RELEASE_DUE: &str = "
    WITH due AS (
        SELECT delivery_id, leased_at, due_at,
               CASE WHEN expires_at <= now() THEN
                   (SELECT is_active AND deleted_at IS NULL AND (SELECT is_active FROM accounts WHERE id = account_id)
                    FROM webhooks WHERE id = webhook_id)
                   AND (SELECT paused_at IS NULL FROM cluster)
               END IS TRUE AS expired
        FROM delivery_queue
        WHERE NOT held AND due_at <= now() AND (lease IS NULL OR $2)
        ORDER BY due_at LIMIT $1
        FOR UPDATE SKIP LOCKED
    ), interrupted AS (
        INSERT INTO delivery_attempts (delivery_id, started_at, duration_ms, error_kind, error)
        SELECT delivery_id, leased_at, 0, 'interrupted', 'The node that was sending it stopped before it could record the result.'
        FROM due WHERE leased_at IS NOT NULL
        ON CONFLICT DO NOTHING
    ), dropped AS (
        DELETE FROM delivery_queue WHERE delivery_id = ANY (ARRAY(SELECT delivery_id FROM due WHERE expired))
    ), expired AS (
        UPDATE webhook_deliveries SET status = 'expired', reason = 'expiry_guard', finished_at = now()
        WHERE id = ANY (ARRAY(SELECT delivery_id FROM due WHERE expired))
    ), held AS (
        UPDATE delivery_queue SET held = true, due_at = now(), expires_at = NULL, lease = NULL, leased_at = NULL
        WHERE delivery_id = ANY (ARRAY(SELECT delivery_id FROM due WHERE NOT expired))
    )
    SELECT count(*) AS due, count(*) FILTER (WHERE expired) AS expired, count(leased_at) AS interrupted FROM due";

/// Moves up to `limit` due deliveries to their lanes, or expires them. Lapsed leases are due only with `take_over`.
pub async fn release_due(db: &Db, limit: i64, take_over: bool) -> sqlx::Result<Released> {
    let mut tx = db.begin_queue_work().await?;
    let released = sqlx::query_as(RELEASE_DUE).bind(limit).bind(take_over).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(released)
}

/// A request for the head of one webhook's lane. It yields nothing if the account has changed since `account_version`.
pub struct Claim {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    pub account_version: i64,
    pub at_most: i32,
    pub lease_for: Duration,
}

#[derive(sqlx::FromRow)]
pub struct Claimed {
    pub delivery_id: Uuid,
    pub webhook_id: Uuid,
    pub step: i16,
    pub bulk: bool,
    pub manual_replay: bool,
    pub event_id: Uuid,
    pub event_type: String,
    pub payload: Vec<u8>,
}

const CLAIM: &str = "
    WITH leased AS (
        UPDATE delivery_queue
        SET held = false, lease = $6, leased_at = $7, due_at = ($5::timestamptz[])[array_position($1, webhook_id)]
        WHERE delivery_id = ANY (ARRAY(
            SELECT head.delivery_id
            FROM unnest($1::uuid[], $2::bigint[], $3::bigint[], $4::integer[]) AS lane (webhook_id, account_id, version, at_most),
            LATERAL (
                SELECT delivery_id FROM delivery_queue WHERE held AND webhook_id = lane.webhook_id
                ORDER BY bulk, due_at LIMIT lane.at_most
                FOR UPDATE SKIP LOCKED
            ) head
            WHERE lane.version = (SELECT version FROM accounts WHERE id = lane.account_id)
              AND (SELECT paused_at IS NULL FROM cluster)
        ))
        RETURNING delivery_id, webhook_id, step, bulk
    )
    SELECT leased.*, delivery.*, event.*
    FROM leased,
    LATERAL (SELECT event_id, manual_replay FROM webhook_deliveries WHERE id = delivery_id LIMIT 1) delivery,
    LATERAL (SELECT event_type, payload FROM events WHERE id = event_id LIMIT 1) event";

pub async fn claim(db: &Db, claims: &[Claim], lease: Lease) -> sqlx::Result<Vec<Claimed>> {
    let statement = sqlx::query_as(CLAIM)
        .bind(claims.iter().map(|claim| claim.webhook_id).bind_iter())
        .bind(claims.iter().map(|claim| claim.account_id).bind_iter())
        .bind(claims.iter().map(|claim| claim.account_version).bind_iter())
        .bind(claims.iter().map(|claim| claim.at_most).bind_iter())
        .bind(claims.iter().map(|claim| lease.since + claim.lease_for).bind_iter())
        .bind(lease.token)
        .bind(lease.since);
    let mut tx = db.begin_queue_work().await?;
    let claimed = statement.fetch_all(&mut *tx).await?;
    tx.commit().await?;
    Ok(claimed)
}
