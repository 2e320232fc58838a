//! What the database says happened.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use sqlx::{FromRow, PgConnection};
use uuid::Uuid;

pub struct Records {
    /// Each event with its account.
    pub events: HashMap<Uuid, i64>,
    pub deliveries: HashMap<Uuid, Delivery>,
    pub queued: Vec<Uuid>,
}

#[derive(FromRow)]
pub struct Delivery {
    pub id: Uuid,
    pub event_id: Uuid,
    pub webhook_id: Uuid,
    pub status: String,
    pub reason: Option<String>,
    pub inserted_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    #[sqlx(skip)]
    pub attempts: Vec<Attempt>,
}

#[derive(FromRow)]
pub struct Attempt {
    delivery_id: Uuid,
    pub started_at: DateTime<Utc>,
    pub duration_ms: i32,
    /// `success`, or the kind of error.
    pub result: String,
}

pub async fn read(database: &mut PgConnection) -> sqlx::Result<Records> {
    const DELIVERIES: &str =
        "SELECT id, event_id, webhook_id, status, reason, inserted_at, finished_at FROM webhook_deliveries";
    const ATTEMPTS: &str = "
        SELECT delivery_id, started_at, duration_ms, coalesce(error_kind, 'success') AS result
        FROM delivery_attempts ORDER BY started_at";
    let events =
        sqlx::query_as::<_, (Uuid, i64)>("SELECT id, account_id FROM events").fetch_all(&mut *database).await?;
    let queued = sqlx::query_scalar("SELECT delivery_id FROM delivery_queue").fetch_all(&mut *database).await?;
    let deliveries: Vec<Delivery> = sqlx::query_as(DELIVERIES).fetch_all(&mut *database).await?;
    let mut deliveries: HashMap<Uuid, Delivery> = deliveries.into_iter().map(|one| (one.id, one)).collect();
    for attempt in sqlx::query_as::<_, Attempt>(ATTEMPTS).fetch_all(database).await? {
        if let Some(delivery) = deliveries.get_mut(&attempt.delivery_id) {
            delivery.attempts.push(attempt);
        }
    }
    Ok(Records { events: events.into_iter().collect(), deliveries, queued })
}
