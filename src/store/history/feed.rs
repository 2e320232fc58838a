//! An account's events in an order that no later commit can slip into, and the feed's lag: how long it has been
//! withholding events, because an older transaction is still open on the server.
//!
//! An event's position is an epoch and the id of the transaction that stored it. Every transaction
//! below the horizon has ended, so what lies below it is final. `schema.sql` explains the epochs.
//!
//! The lag is read from the events, since PostgreSQL hides the age of another role's transaction.

use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::AccountId;
use crate::store::{Db, use_indexes};

/// One transaction may store many events, so their ids order them within a position.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize, sqlx::FromRow,
)]
pub struct Place {
    pub feed_position: i64,
    pub id: Uuid,
}

impl Place {
    /// Every event is below this.
    pub const END: Self = Self { feed_position: i64::MAX, id: Uuid::max() };

    pub fn epoch(self) -> i64 {
        self.feed_position >> 48
    }
}

#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Horizon {
    pub epoch_start: i64,
    /// Every position below this is final.
    pub final_below: i64,
}

#[derive(sqlx::FromRow)]
pub struct FeedRow {
    #[sqlx(flatten)]
    pub place: Place,
    pub event_type: String,
    pub payload: Vec<u8>,
    pub delivery_ids: Vec<Uuid>,
}

/// Returns the horizon. Read it before the events, so that their snapshot sees all that it calls final.
pub async fn horizon(connection: &mut PgConnection) -> sqlx::Result<Horizon> {
    sqlx::query_as(
        "SELECT epoch_start, epoch_start | pg_snapshot_xmin(pg_current_snapshot())::text::bigint AS final_below FROM feed",
    )
    .fetch_one(connection)
    .await
}

const READ: &str = "
    SELECT feed_position, id, event_type, payload,
           ARRAY(SELECT id FROM webhook_deliveries WHERE event_id = page.id) AS delivery_ids
    FROM (
        SELECT feed_position, id, event_type, payload,
               sum(octet_length(payload)) OVER (ORDER BY feed_position, id ROWS UNBOUNDED PRECEDING) AS bytes
        FROM (
            SELECT * FROM events WHERE account_id = $1 AND (feed_position, id) > ($2, $3) AND feed_position < $4
              AND (SELECT true FROM withdrawn_events WHERE event_id = events.id) IS NULL
            ORDER BY feed_position, id LIMIT $5
        ) next_events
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

/// Returns the furthest place that retention has emptied. Read it after the events, so that it covers any that were
/// missing.
pub async fn floor(connection: &mut PgConnection, account_id: AccountId) -> sqlx::Result<Place> {
    let select = sqlx::query_as("SELECT feed_position, event_id AS id FROM feed_floors WHERE account_id = $1");
    Ok(select.bind(account_id).fetch_optional(connection).await?.unwrap_or_default())
}

/// Returns the highest id among the accounts' floors.
pub async fn newest_removed(connection: &mut PgConnection) -> sqlx::Result<Option<Uuid>> {
    sqlx::query_scalar("SELECT event_id FROM feed_floors ORDER BY event_id DESC LIMIT 1")
        .fetch_optional(connection)
        .await
}

/// Returns the last stored event at or before `place`, or the start of the feed if there is none.
pub async fn last_up_to(connection: &mut PgConnection, account_id: AccountId, place: Place) -> sqlx::Result<Place> {
    const LAST: &str = "
        SELECT feed_position, id FROM events WHERE account_id = $1 AND (feed_position, id) <= ($2, $3)
        ORDER BY feed_position DESC, id DESC LIMIT 1";
    use_indexes(connection).await?;
    let select = sqlx::query_as(LAST).bind(account_id).bind(place.feed_position).bind(place.id);
    Ok(select.fetch_optional(connection).await?.unwrap_or_default())
}

/// Returns a short hash of the history that the place's epoch had in this database. The epochs of 1.0.0 have none.
pub async fn history_of(connection: &mut PgConnection, place: Place) -> sqlx::Result<Option<[u8; 4]>> {
    let select = sqlx::query_scalar("SELECT substr(sha256(history::bytea), 1, 4) FROM feed_epochs WHERE epoch = $1");
    select.bind(place.epoch()).fetch_optional(connection).await
}

const LAG_OF_ACCOUNT: &str = "
    SELECT greatest(extract(epoch FROM clock_timestamp() - (
        SELECT inserted_at FROM events WHERE account_id = $1 AND feed_position >= $2 ORDER BY feed_position LIMIT 1
    )), 0)::float8";

/// No index holds all accounts' positions, but positions rise with time, and an id begins with its
/// time in milliseconds. So a binary search over time finds the first withheld event in about 40 lookups.
const LAG_OF_ALL_ACCOUNTS: &str = "
    WITH RECURSIVE search (low, high, withheld_since) AS (
        SELECT 0::bigint, (extract(epoch FROM clock_timestamp()) * 1000)::bigint, NULL::timestamptz
        UNION ALL
        SELECT CASE WHEN is_final THEN middle ELSE low END,
               CASE WHEN is_final THEN high ELSE middle END,
               CASE WHEN NOT is_final THEN inserted_at END
        FROM search
        CROSS JOIN LATERAL (SELECT (low + high) / 2 AS middle) AS half
        LEFT JOIN LATERAL (
            SELECT feed_position < $1 AS is_final, inserted_at FROM events
            WHERE id >= rpad(lpad(to_hex(middle), 12, '0'), 32, '0')::uuid ORDER BY id LIMIT 1
        ) AS next_event ON true
        WHERE high - low > 1
    )
    SELECT greatest(extract(epoch FROM clock_timestamp() - min(withheld_since)), 0)::float8 FROM search";

/// Returns the age in seconds of the account's first event beyond the horizon, or 0 if it has none.
pub async fn lag_of_account(
    connection: &mut PgConnection,
    account_id: AccountId,
    horizon: Horizon,
) -> sqlx::Result<f64> {
    sqlx::query_scalar(LAG_OF_ACCOUNT).bind(account_id).bind(horizon.final_below).fetch_one(connection).await
}

/// Returns the same age as [`lag_of_account`], over all accounts.
pub async fn lag_of_all_accounts(db: &Db) -> sqlx::Result<f64> {
    let mut tx = db.begin_lookup().await?;
    use_indexes(&mut tx).await?;
    let horizon = horizon(&mut tx).await?;
    let seconds = sqlx::query_scalar(LAG_OF_ALL_ACCOUNTS).bind(horizon.final_below).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(seconds)
}
