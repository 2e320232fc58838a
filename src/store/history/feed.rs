//! An account's events in an order that no later commit can slip into.
//!
//! An event's position is an epoch and the id of the transaction that stored it. Every transaction
//! below the horizon has ended, so what lies below it is final.

use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::matches::use_indexes;
use crate::model::AccountId;

/// One transaction may store many events, so their ids order them within a position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, sqlx::FromRow)]
pub struct Place {
    pub feed_position: i64,
    pub id: Uuid,
}

#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Horizon {
    pub epoch_start: i64,
    /// Every position below this is final.
    pub final_below: i64,
    /// Names this server's history.
    pub history: [u8; 4],
}

#[derive(sqlx::FromRow)]
pub struct FeedRow {
    #[sqlx(flatten)]
    pub place: Place,
    pub event_type: String,
    pub payload: Vec<u8>,
}

/// Read it before the events, so that their snapshot sees all that it calls final.
pub async fn horizon(connection: &mut PgConnection) -> sqlx::Result<Horizon> {
    sqlx::query_as(
        "SELECT epoch_start, epoch_start | pg_snapshot_xmin(pg_current_snapshot())::text::bigint AS final_below,
                substr(sha256(server_history()::bytea), 1, 4) AS history
         FROM feed",
    )
    .fetch_one(connection)
    .await
}

const READ: &str = "
    SELECT feed_position, id, event_type, payload FROM (
        SELECT feed_position, id, event_type, payload,
               sum(octet_length(payload)) OVER (ORDER BY feed_position, id ROWS UNBOUNDED PRECEDING) AS bytes
        FROM events WHERE account_id = $1 AND (feed_position, id) > ($2, $3) AND feed_position < $4
        ORDER BY feed_position, id LIMIT $5
    ) page
    WHERE bytes <= $6 ORDER BY feed_position, id";

/// `max_bytes` must have room for the largest event.
pub async fn read(
    connection: &mut PgConnection,
    account_id: AccountId,
    after: Place,
    horizon: Horizon,
    limit: i64,
    max_bytes: i64,
) -> sqlx::Result<Vec<FeedRow>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(READ).bind(account_id).bind(after.feed_position).bind(after.id);
    select.bind(horizon.final_below).bind(limit).bind(max_bytes).fetch_all(connection).await
}

/// The furthest place that retention has emptied. Read it after the events, so that it covers any that were missing.
pub async fn floor(connection: &mut PgConnection, account_id: AccountId) -> sqlx::Result<Place> {
    let select = sqlx::query_as("SELECT feed_position, event_id AS id FROM feed_floors WHERE account_id = $1");
    Ok(select.bind(account_id).fetch_optional(connection).await?.unwrap_or_default())
}

/// After a restore or a failover the `feed` view counts one epoch ahead. This stores that, ready for the next.
pub async fn store_epoch(pool: &PgPool) -> sqlx::Result<bool> {
    let update = sqlx::query(
        "UPDATE cluster SET feed_epoch = feed_epoch + 1, feed_history = server_history() WHERE feed_history <> server_history()",
    );
    Ok(update.execute(pool).await?.rows_affected() == 1)
}
