//! How each cancellation is getting on, so that any node can tell.

use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use crate::model::{Time, word_enum};

word_enum! {
    CancellationState {
        Running,
        Done,
        /// An error or its node's end stopped it part of the way.
        CutShort,
    }
}

#[derive(sqlx::FromRow)]
pub struct Progress {
    pub state: CancellationState,
    pub alive_at: Time,
    pub filter: serde_json::Value,
    pub cancelled: i64,
    pub is_retraction: bool,
    /// These were being sent when they were cancelled.
    pub in_flight: Vec<Uuid>,
}

/// `id` is that of its audit entry.
pub async fn insert(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    sqlx::query("INSERT INTO cancellations (id) VALUES ($1)").bind(id).execute(connection).await.map(drop)
}

pub async fn report(executor: impl PgExecutor<'_>, id: Uuid, state: CancellationState) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE cancellations SET state = $2, alive_at = now() WHERE id = $1");
    update.bind(id).bind(state).execute(executor).await.map(drop)
}

/// A step takes at most half a minute, so one that has been silent for 45 seconds has lost its node.
pub async fn find(pool: &PgPool, id: Uuid) -> sqlx::Result<Option<Progress>> {
    let select = sqlx::query_as(
        "SELECT CASE WHEN state = 'running' AND alive_at < now() - interval '45 seconds' THEN 'cut_short' ELSE state END AS state,
                alive_at, in_flight, details->'filter' AS filter, (details->>'cancelled')::bigint AS cancelled,
                action = 'events.retract' AS is_retraction
         FROM cancellations JOIN audit_log USING (id) WHERE id = $1",
    );
    select.bind(id).fetch_optional(pool).await
}
