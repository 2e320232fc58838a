//! Reading the events that an erasure must look at, a page at a time.
//!
//! The node searches their texts. That way the text that it looks for never reaches the server or its log.
//! It goes from the newest, so that ending a delivery never releases a later one that is still to be erased.

pub mod items;
pub mod late_results;
pub mod scrub;

use futures_util::TryStreamExt;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::{AccountId, Filter};
use crate::store::history::feed::Place;
use crate::store::history::filter_sql::{Sql, id_range};
use crate::store::lifecycle::has_arrived;
use crate::store::use_indexes;

/// This has room for several of the largest events.
const PAGE_BYTES: i64 = 4 * 1024 * 1024;

#[derive(sqlx::FromRow)]
pub struct StoredEvent {
    #[sqlx(flatten)]
    pub place: Place,
    pub account_id: AccountId,
    pub idempotency_key: Option<String>,
    pub sealed_callback_url: Option<Vec<u8>>,
    pub payload: Vec<u8>,
    /// An erasure has dealt with it to the end.
    pub is_erased: bool,
}

/// Returns up to `limit` events that are older than `after`, if given, and below `before` in both id and position.
/// They include all that meet the filter, and may include others. It returns none only at the end.
pub async fn page(
    connection: &mut PgConnection,
    filter: &Filter,
    after: Option<Place>,
    before: Place,
    limit: i64,
) -> sqlx::Result<Vec<StoredEvent>> {
    let (lowest, highest) = id_range(filter, before.id);
    let along_feed = filter.only_account().filter(|_| filter.event_id.is_none());
    let order = if along_feed.is_some() { "feed_position DESC, id DESC" } else { "id DESC" };
    let mut sql = Sql::new(format!(
        "SELECT *, payload = '{{}}' AND sealed_callback_url IS NULL AND (SELECT erased_at FROM withdrawn_events WHERE event_id = id) IS NOT NULL AS is_erased
         FROM (SELECT *, sum(octet_length(payload)) OVER (ORDER BY {order} ROWS UNBOUNDED PRECEDING) AS bytes
               FROM (SELECT feed_position, id, account_id, idempotency_key, sealed_callback_url, payload FROM events WHERE "
    ));
    if let Some(account_id) = along_feed {
        let after = after.unwrap_or(Place { id: Uuid::nil(), ..before });
        sql.push("account_id = ").push_bind(account_id);
        sql.push(" AND (feed_position, id) < (")
            .push_bind(after.feed_position)
            .push(", ")
            .push_bind(after.id)
            .push(")");
    } else {
        sql.push("id > ").push_bind(lowest).push(" AND id < ").push_bind(after.map_or(highest, |after| after.id));
        // `IS TRUE` keeps the planner from taking the index by account.
        sql.push(" AND (feed_position < ").push_bind(before.feed_position).push(") IS TRUE");
    }
    if let Some(event_id) = filter.event_id {
        sql.push(" AND id = ").push_bind(event_id);
    }
    sql.push(format_args!(" ORDER BY {order} LIMIT ")).push_bind(limit);
    sql.push(") next_events) page WHERE bytes <= ").push_bind(PAGE_BYTES).push(format_args!(" ORDER BY {order}"));

    use_indexes(connection).await?;
    sql.build_query_as().fetch_all(connection).await
}

#[derive(sqlx::FromRow)]
pub struct AttemptTexts {
    pub delivery_id: Uuid,
    pub body: Option<Vec<u8>>,
    /// This is all that the receiver's answer went into.
    pub reply: Option<Vec<u8>>,
}

/// Passes the attempts to `look` one at a time, since a delivery may have very many.
pub async fn each_attempt(
    connection: &mut PgConnection,
    delivery_ids: &[Uuid],
    mut look: impl FnMut(AttemptTexts),
) -> sqlx::Result<()> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(
        "SELECT delivery_id, body,
                nullif(convert_to(concat(error || chr(31), response_headers || chr(31)), 'UTF8') || coalesce(response_excerpt, ''), '') AS reply
         FROM delivery_attempts WHERE delivery_id = ANY ($1)",
    );
    let mut attempts = select.bind(delivery_ids).fetch(connection);
    while let Some(attempt) = attempts.try_next().await? {
        look(attempt);
    }
    Ok(())
}

/// How an event and its deliveries stand.
#[derive(sqlx::FromRow)]
pub struct Standing {
    pub id: Uuid,
    pub account_id: AccountId,
    pub idempotency_key: Option<String>,
    /// An erasure has at least begun with it.
    pub is_erased: bool,
    pub pending: i64,
    /// No receiver has accepted this many, which may be pending too.
    pub never_arrived: i64,
}

pub async fn standing(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<Vec<Standing>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(concat!(
        "SELECT events.id, events.account_id, idempotency_key, deliveries.*,
                (SELECT erased_at FROM withdrawn_events WHERE event_id = events.id) IS NOT NULL AS is_erased
         FROM events, LATERAL (
             SELECT count(*) FILTER (WHERE status = 'pending') AS pending,
                    count(*) FILTER (WHERE status <> 'delivered' AND ",
        has_arrived!(),
        " IS NOT TRUE) AS never_arrived
             FROM webhook_deliveries WHERE event_id = events.id
         ) deliveries
         WHERE events.id = ANY ($1)"
    ));
    select.bind(event_ids).fetch_all(connection).await
}
