//! Reading the events that an erasure must look at, a page at a time.
//!
//! The node searches their payloads. That way the text that it looks for never reaches the server or its log.
//! It goes from the newest, so that ending a delivery never releases a later one that is still to be erased.

pub mod late_results;
pub mod scrub;

use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::AccountId;
use crate::store::history::feed::Place;
use crate::store::history::filter_sql::Sql;
use crate::store::use_indexes;

/// This has room for several of the largest events.
const PAGE_BYTES: i64 = 4 * 1024 * 1024;

#[derive(sqlx::FromRow)]
pub struct StoredEvent {
    #[sqlx(flatten)]
    pub place: Place,
    pub account_id: AccountId,
    pub idempotency_key: Option<String>,
    pub payload: Vec<u8>,
}

/// The events that a search goes through.
#[derive(Clone, Copy)]
pub enum Among {
    One(Uuid),
    /// These come from the end of the account's feed.
    Account(AccountId),
    All,
}

/// Returns up to `limit` events that are older than `after`, if given, and have an id below `before`.
/// It returns none only at the end.
pub async fn page(
    connection: &mut PgConnection,
    among: Among,
    after: Option<Place>,
    before: Uuid,
    limit: i64,
) -> sqlx::Result<Vec<StoredEvent>> {
    let after = after.unwrap_or(Place { feed_position: i64::MAX, id: before });
    let order = if matches!(among, Among::Account(_)) { "feed_position DESC, id DESC" } else { "id DESC" };
    let mut sql = Sql::new(format!(
        "SELECT feed_position, id, account_id, idempotency_key, payload FROM (
             SELECT *, sum(octet_length(payload)) OVER (ORDER BY {order} ROWS UNBOUNDED PRECEDING) AS bytes
             FROM (SELECT feed_position, id, account_id, idempotency_key, payload FROM events WHERE "
    ));
    match among {
        Among::One(id) => {
            sql.push("id = ").push_bind(id).push(" AND id < ").push_bind(after.id);
        }
        Among::Account(account_id) => {
            sql.push("account_id = ").push_bind(account_id);
            sql.push(" AND (feed_position, id) < (").push_bind(after.feed_position).push(", ").push_bind(after.id);
            // `IS TRUE` keeps the planner from taking the primary key.
            sql.push(") AND (id < ").push_bind(before).push(") IS TRUE");
        }
        Among::All => {
            sql.push("id < ").push_bind(after.id);
        }
    }
    sql.push(format_args!(" ORDER BY {order} LIMIT ")).push_bind(limit);
    sql.push(") next_events) page WHERE bytes <= ").push_bind(PAGE_BYTES).push(format_args!(" ORDER BY {order}"));

    use_indexes(connection).await?;
    sql.build_query_as().fetch_all(connection).await
}

/// Returns those of the events that are marked as erased.
pub async fn erased_among(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    let select =
        sqlx::query_scalar("SELECT event_id FROM withdrawn_events WHERE event_id = ANY ($1) AND erased_at IS NOT NULL");
    select.bind(event_ids).fetch_all(connection).await
}
