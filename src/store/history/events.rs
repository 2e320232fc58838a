//! Reading events by id, and finding a page of those that match a filter, newest first, at a cost that follows
//! the page and not the table.
//!
//! As for deliveries, the index is chosen here and not by the planner. Neither the index by account nor the one by
//! type holds the id, so an incremental sort orders the few events that share an entry.

use chrono::TimeDelta;
use sqlx::PgConnection;
use uuid::Uuid;

use super::filter_sql::{SECOND, Sql, any_of, id_range, push_accounts_and_type, push_named_events};
use crate::model::{AccountId, EventFilter, Filter, PaymentIds, Time, id};
use crate::store::use_indexes;

/// The two halves of the hash of an event's idempotency key, as the index `events_by_key_hash` has them.
macro_rules! key_hash {
    () => {
        "coalesce(hashtextextended(events.idempotency_key, 0), erased_key[1]),
         coalesce(hashtextextended(events.idempotency_key, 1) # events.account_id, erased_key[2])"
    };
}
pub(in crate::store) use key_hash;

#[derive(sqlx::FromRow)]
pub struct EventRow {
    pub id: Uuid,
    pub account_id: AccountId,
    pub event_type: String,
    pub idempotency_key: Option<String>,
    pub callback_url: Option<String>,
    pub inserted_at: Time,
    #[sqlx(flatten)]
    pub payment_ids: PaymentIds,
    pub retracted: bool,
    pub erased: bool,
    pub payload: Vec<u8>,
    pub delivery_ids: Vec<Uuid>,
}

/// Returns those that exist, and are of the account `within` if there is one, oldest first.
pub async fn by_ids(
    connection: &mut PgConnection,
    ids: &[Uuid],
    within: Option<AccountId>,
) -> sqlx::Result<Vec<EventRow>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(
        "SELECT id, account_id, event_type, idempotency_key, callback_url, inserted_at, payload,
                end_to_end_id, external_id, transaction_id, med_id, txid, coalesce(other_ids, '{}') AS other_ids,
                (SELECT retracted_at FROM withdrawn_events WHERE event_id = events.id) IS NOT NULL AS retracted,
                (SELECT erased_at FROM withdrawn_events WHERE event_id = events.id) IS NOT NULL AS erased,
                ARRAY(SELECT id FROM webhook_deliveries WHERE event_id = events.id) AS delivery_ids
         FROM events WHERE id = ANY ($1) AND (account_id = $2) IS NOT FALSE ORDER BY id",
    );
    select.bind(ids).bind(within).fetch_all(connection).await
}

/// Returns the id and the type of each of the account's events that the filter names by an id.
pub async fn named(
    connection: &mut PgConnection,
    filter: &Filter,
    account_id: AccountId,
) -> sqlx::Result<Vec<(Uuid, String)>> {
    use_indexes(connection).await?;
    let mut sql = Sql::new("SELECT id, event_type FROM ");
    push_named(&mut sql, &filter.clone().into());
    any_of(&mut sql, "account_id", Some([account_id]));
    sql.build_query_as().fetch_all(connection).await
}

#[derive(sqlx::FromRow)]
pub struct Recent {
    pub id: Uuid,
    pub account_id: AccountId,
    pub account_reference: Option<String>,
    pub payload: Vec<u8>,
}

/// Returns the latest events of a type, less the withdrawn. Once the dialect has webhooks, they are of those accounts.
pub async fn recent(
    connection: &mut PgConnection,
    event_type: &str,
    dialect: &str,
    limit: i64,
) -> sqlx::Result<Vec<Recent>> {
    use_indexes(connection).await?;
    let mut sql = Sql::new("WITH takers AS (SELECT account_id FROM webhooks WHERE deleted_at IS NULL AND dialect = ");
    sql.push_bind(dialect);
    sql.push(") SELECT latest.*, (SELECT reference FROM accounts WHERE id = account_id) AS account_reference");
    sql.push(" FROM (SELECT id, account_id, payload FROM events WHERE event_type = ").push_bind(event_type);
    sql.push(format_args!(" ORDER BY {SECOND} DESC LIMIT {MOST_VISITED}) latest"));
    sql.push(" WHERE (NOT EXISTS (SELECT FROM takers) OR account_id IN (SELECT account_id FROM takers))");
    sql.push(" AND (SELECT true FROM withdrawn_events WHERE event_id = id) IS NULL LIMIT ").push_bind(limit);
    sql.build_query_as().fetch_all(connection).await
}

/// A page looks at this many events at most. Only several accounts, or an account together with a type, can pass over so many.
const MOST_VISITED: i64 = 50_000;
/// This many entries of two indexes are read in order to choose between them.
const FEW: i64 = 1_000;
/// An event gets its id first and its feed position when it is stored, so the two orders differ a little.
/// A bound on the position leaves room for the time that a publish may take, and for this many events more.
const MARGIN: TimeDelta = TimeDelta::seconds(5);
const MARGIN_EVENTS: i64 = 5_000;

#[derive(Clone, Copy)]
enum Path<'a> {
    /// This path starts from the few events that an id or an idempotency key names.
    Named,
    /// This path runs along the account's feed, so its order is that in which the events were stored.
    Account(AccountId),
    Type(&'a str),
    All,
}

pub struct Found {
    pub ids: Vec<Uuid>,
    /// The search gave up after this event, and older ones may match too.
    pub stopped_at: Option<Uuid>,
}

#[derive(sqlx::FromRow)]
struct Visited {
    id: Uuid,
    matches: bool,
    number: i64,
}

/// Returns up to `limit` matches. They follow the event `cursor`, which is `Uuid::max()` for the first page.
pub async fn find(
    connection: &mut PgConnection,
    filter: &EventFilter,
    cursor: Uuid,
    limit: i64,
) -> sqlx::Result<Found> {
    use_indexes(connection).await?;
    sqlx::raw_sql("SET LOCAL enable_incremental_sort = on").execute(&mut *connection).await?;
    let path = choose_path(connection, filter).await?;
    let cursor_position = match path {
        Path::Account(account_id) if !cursor.is_max() => position_of(connection, account_id, cursor).await?,
        _ => None,
    };

    let mut sql = Sql::new("SELECT * FROM (SELECT id, row_number() OVER () AS number, true");
    push_accounts_and_type(&mut sql, &filter.shared);
    sql.push(" AS matches FROM (");
    push_path(&mut sql, path, filter, cursor, cursor_position);
    sql.push(" LIMIT ").push_bind(MOST_VISITED).push(") reached) visited");
    sql.push(" WHERE matches OR number = ").push_bind(MOST_VISITED).push(" LIMIT ").push_bind(limit);
    let visited: Vec<Visited> = sql.build_query_as().fetch_all(connection).await?;

    Ok(Found {
        ids: visited.iter().filter(|event| event.matches).map(|event| event.id).collect(),
        stopped_at: visited.last().filter(|event| event.number == MOST_VISITED).map(|event| event.id),
    })
}

/// The cursor has no say in this, so that every page of a list is in the same order.
async fn choose_path<'a>(connection: &mut PgConnection, filter: &'a EventFilter) -> sqlx::Result<Path<'a>> {
    if filter.shared.names_events() || filter.idempotency_key.is_some() {
        return Ok(Path::Named);
    }
    Ok(match (filter.shared.only_account().map(Path::Account), filter.shared.event_type.as_deref().map(Path::Type)) {
        (None, None) => Path::All,
        (Some(only), None) | (None, Some(only)) => only,
        (Some(by_account), Some(by_type)) => {
            // Both indexes hold every match. Scan the one whose entries lie further apart.
            let account_reach = reach(connection, by_account, filter).await?;
            if account_reach.is_none() || account_reach <= reach(connection, by_type, filter).await? {
                by_account
            } else {
                by_type
            }
        }
    })
}

/// Returns how far back a path gets in [`FEW`] events, or nothing if it has fewer.
async fn reach(connection: &mut PgConnection, path: Path<'_>, filter: &EventFilter) -> sqlx::Result<Option<Uuid>> {
    let mut sql = Sql::new("");
    push_path(&mut sql, path, filter, Uuid::max(), None);
    sql.push(" LIMIT 1 OFFSET ").push_bind(FEW);
    sql.build_query_scalar().fetch_optional(connection).await
}

/// There is none if retention has removed the event. The next page then goes on from the event's time.
async fn position_of(connection: &mut PgConnection, account_id: AccountId, id: Uuid) -> sqlx::Result<Option<i64>> {
    let select = sqlx::query_as("SELECT account_id, feed_position FROM events WHERE id = $1");
    let found: Option<(AccountId, i64)> = select.bind(id).fetch_optional(connection).await?;
    Ok(found.filter(|(owner, _)| *owner == account_id).map(|(_, position)| position))
}

/// Selects the events along a path that lie within the filter's times and follow the cursor.
fn push_path(sql: &mut Sql, path: Path<'_>, filter: &EventFilter, cursor: Uuid, cursor_position: Option<i64>) {
    let (after, before) = id_range(&filter.shared, if cursor_position.is_some() { Uuid::max() } else { cursor });
    sql.push("SELECT id, account_id, event_type FROM ");
    let order = match path {
        Path::Named => {
            push_named(sql, filter);
            "id DESC".to_owned()
        }
        Path::Account(account_id) => {
            sql.push("events WHERE account_id = ").push_bind(account_id);
            if let Some(position) = cursor_position {
                sql.push(" AND feed_position <= ").push_bind(position);
                sql.push(" AND (feed_position < ").push_bind(position).push(" OR id < ").push_bind(cursor).push(")");
            } else if !before.is_max() {
                push_highest_position(sql, id::time_of(before));
            }
            if let Some(since) = filter.shared.since {
                push_lowest_position(sql, since);
            }
            "feed_position DESC, id DESC".to_owned()
        }
        Path::Type(name) => {
            sql.push("events WHERE event_type = ").push_bind(name);
            sql.push(format_args!(" AND {SECOND} > ")).push_bind(id::time_of(after) - TimeDelta::seconds(1));
            sql.push(format_args!(" AND {SECOND} <= ")).push_bind(id::time_of(before));
            format!("{SECOND} DESC, id DESC")
        }
        Path::All => {
            sql.push("events WHERE true");
            "id DESC".to_owned()
        }
    };
    sql.push(" AND id > ").push_bind(after).push(" AND id < ").push_bind(before);
    sql.push(format_args!(" ORDER BY {order}"));
}

/// `OFFSET 0` makes the planner finish the subquery before it looks at the range of ids.
fn push_named(sql: &mut Sql, filter: &EventFilter) {
    sql.push("(SELECT id, account_id, event_type FROM events WHERE true");
    if filter.shared.names_events() {
        sql.push(" AND id = ANY (ARRAY(");
        push_named_events(sql, &filter.shared);
        sql.push("))");
    }
    if let Some(key) = &filter.idempotency_key {
        // The index holds only the key's hash.
        sql.push(" AND coalesce(hashtextextended(idempotency_key, 0), erased_key[1]) = hashtextextended(");
        sql.push_bind(key).push(", 0)");
        sql.push(" AND idempotency_key = ").push_bind(key);
    }
    sql.push(" OFFSET 0) named WHERE true");
}

fn push_highest_position(sql: &mut Sql, until: Time) {
    sql.push(" AND feed_position <= (SELECT max(feed_position) FROM (SELECT feed_position FROM events WHERE id < ");
    sql.push_bind(id::first_at(until + MARGIN));
    sql.push(" ORDER BY id DESC LIMIT ").push_bind(MARGIN_EVENTS).push(") last)");
}

fn push_lowest_position(sql: &mut Sql, since: Time) {
    sql.push(" AND feed_position >= (SELECT min(feed_position) FROM (SELECT feed_position FROM events WHERE id >= ");
    sql.push_bind(id::first_at(since - MARGIN));
    sql.push(" ORDER BY id LIMIT ").push_bind(MARGIN_EVENTS).push(") first)");
}
