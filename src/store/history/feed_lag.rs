//! How long the feed has been withholding events, because an older transaction is still open on the server.
//!
//! The lag is read from the events, since PostgreSQL hides the age of another role's transaction.

use sqlx::PgConnection;

use super::feed::{self, Horizon};
use crate::model::AccountId;
use crate::store::{Db, use_indexes};

const OF_ACCOUNT: &str = "
    SELECT greatest(extract(epoch FROM clock_timestamp() - (
        SELECT inserted_at FROM events WHERE account_id = $1 AND feed_position >= $2 ORDER BY feed_position LIMIT 1
    )), 0)::float8";

/// No index holds all accounts' positions, but positions rise with time, and an id begins with its
/// time in milliseconds. So a binary search over time finds the first withheld event in about 40 lookups.
const OF_ALL_ACCOUNTS: &str = "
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
pub async fn of_account(connection: &mut PgConnection, account_id: AccountId, horizon: Horizon) -> sqlx::Result<f64> {
    sqlx::query_scalar(OF_ACCOUNT).bind(account_id).bind(horizon.final_below).fetch_one(connection).await
}

/// Returns the same age as [`of_account`], over all accounts.
pub async fn of_all_accounts(db: &Db) -> sqlx::Result<f64> {
    let mut tx = db.begin_lookup().await?;
    use_indexes(&mut tx).await?;
    let horizon = feed::horizon(&mut tx).await?;
    let seconds = sqlx::query_scalar(OF_ALL_ACCOUNTS).bind(horizon.final_below).fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(seconds)
}
