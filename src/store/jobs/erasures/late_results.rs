//! Keeping an attempt that ends after its event's erasure from storing what the receiver echoed.
//!
//! Waiting for such attempts would not do, since a frozen node may record one at any later time. So whoever
//! records one checks for the mark, under a shared lock. An erasure marks, waits for that lock, and only then
//! scrubs. Either the writer sees the mark, or the erasure sees what was written.
//!
//! An erasure ends each lease before it scrubs, so an outcome that still has its lease needs no check.

use sqlx::postgres::PgBindIterExt;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::scrub::{self, update_attempts};
use crate::model::Time;

/// The key is "pixhookL" in ASCII.
const LOCK: i64 = 8100137794744052556;

/// Scrubs those of these newly logged attempts whose events are erased, or are gone and so may have been.
/// Each is a delivery's id and a start.
pub async fn scrub_attempts(connection: &mut PgConnection, attempts: &[(Uuid, Time)]) -> sqlx::Result<()> {
    if attempts.is_empty() {
        return Ok(());
    }
    share_lock(connection).await?;
    let scrub = sqlx::query(concat!(
        update_attempts!("false"),
        "WHERE delivery_id = ANY ($1)
           AND ((delivery_id, started_at) IN (SELECT unnest($1::uuid[]), unnest($2::timestamptz[]))) IS TRUE
           AND (SELECT (SELECT erased_at FROM withdrawn_events WHERE event_id = delivery.event_id) IS NULL
                FROM webhook_deliveries delivery WHERE id = delivery_id) IS NOT TRUE"
    ))
    .bind(attempts.iter().map(|(delivery_id, _)| *delivery_id).bind_iter())
    .bind(attempts.iter().map(|(_, started_at)| *started_at).bind_iter());
    scrub.execute(connection).await.map(drop)
}

/// Scrubs the last errors that these deliveries have just given their webhooks, where their events are erased.
pub async fn scrub_last_errors(connection: &mut PgConnection, delivery_ids: &[Uuid]) -> sqlx::Result<()> {
    if delivery_ids.is_empty() {
        return Ok(());
    }
    share_lock(connection).await?;
    let select = sqlx::query_scalar(
        "SELECT webhook_id FROM webhook_deliveries delivery
         WHERE id = ANY ($1) AND (SELECT erased_at FROM withdrawn_events WHERE event_id = delivery.event_id) IS NOT NULL",
    );
    let webhook_ids: Vec<Uuid> = select.bind(delivery_ids).fetch_all(&mut *connection).await?;
    scrub::last_errors(connection, &webhook_ids).await
}

/// Says whether each writer that could have missed an earlier mark has ended. It only tries the lock, so that
/// no writer ever queues behind it.
pub async fn writers_have_ended(pool: &PgPool) -> sqlx::Result<bool> {
    sqlx::query_scalar("SELECT pg_try_advisory_xact_lock($1)").bind(LOCK).fetch_one(pool).await
}

/// The lock has a statement of its own, so that the next one sees each mark that came before it.
async fn share_lock(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::query("SELECT pg_advisory_xact_lock_shared($1)").bind(LOCK).execute(connection).await.map(drop)
}
