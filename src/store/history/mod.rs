//! What has happened: reading it, and removing it when it is old.

pub mod archive;
pub mod audit;
pub mod deliveries;
pub mod events;
pub mod feed;
pub(super) mod filter_sql;
pub mod matches;
pub mod retention;
pub mod sizes;

use uuid::Uuid;

use crate::model::{Clock, id};

/// Returns a new id that is above every stored event's and delivery's, even if the clock has been set back since.
pub async fn id_above_all(executor: impl sqlx::PgExecutor<'_>, clock: &Clock) -> sqlx::Result<Uuid> {
    let select = sqlx::query_scalar(
        "SELECT greatest((SELECT id FROM events ORDER BY id DESC LIMIT 1),
                         (SELECT id FROM webhook_deliveries ORDER BY id DESC LIMIT 1))",
    );
    let newest: Option<Uuid> = select.fetch_one(executor).await?;
    Ok(clock.new_id().max(newest.map(id::new_after).unwrap_or_default()))
}
