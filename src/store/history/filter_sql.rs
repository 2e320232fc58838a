//! The pieces of SQL by which both events and deliveries are filtered.

use sqlx::{Postgres, QueryBuilder};
use uuid::Uuid;

use crate::model::{Filter, id};

pub type Sql = QueryBuilder<Postgres>;

/// The indexes by event type hold this, which is the second of `inserted_at`.
pub const SECOND: &str = "date_bin('1 second', inserted_at, timestamptz '2000-01-01 00:00:00+00')";

/// Returns the ids that lie within the filter's times and below `before`. Both ends are excluded.
pub fn id_range(filter: &Filter, before: Uuid) -> (Uuid, Uuid) {
    let just_before = |time| Uuid::from_u128(id::first_at(time).as_u128() - 1);
    let after = filter.since.map_or(Uuid::nil(), just_before);
    let before = filter.until.map_or(before, |until| id::first_at(until).min(before));
    (after, before)
}

pub fn any_of<'a>(sql: &mut Sql, column: &str, values: Option<impl sqlx::Encode<'a, Postgres> + sqlx::Type<Postgres>>) {
    if let Some(values) = values {
        sql.push(format_args!(" AND {column} = ANY (")).push_bind(values).push(")");
    }
}

/// Adds the conditions that an event and its deliveries share, but for the period and the payment ids.
pub fn push_accounts_and_type(sql: &mut Sql, filter: &Filter) {
    any_of(sql, "account_id", Some(&filter.accounts).filter(|ids| !ids.is_empty()));
    any_of(sql, "event_type", filter.event_type.as_deref().map(|name| [name]));
}

/// Pushes a query of those events' ids. The filter must name some. `schema.sql` explains the blocks.
pub fn push_named_events(sql: &mut Sql, filter: &Filter) {
    let mut joiner = "";
    if let Some(event_id) = filter.event_id {
        sql.push("SELECT id FROM events WHERE id = ").push_bind(event_id);
        joiner = " INTERSECT ";
    }
    for (kind, sought) in filter.payment_ids() {
        sql.push(joiner).push("(SELECT id FROM events_with_other_id(").push_bind(kind.tag(sought)).push(") AS id");
        for column in kind.columns() {
            sql.push(" UNION ");
            push_lookup(sql, column, sought);
        }
        sql.push(")");
        joiner = " INTERSECT ";
    }
    if !filter.hidden_events.is_empty() {
        sql.push(" EXCEPT SELECT unnest(").push_bind(&filter.hidden_events).push(")");
    }
}

/// The index holds only a hash, so the text itself is compared too.
fn push_lookup(sql: &mut Sql, column: &str, sought: &str) {
    let blocks =
        format!("SELECT generate_series(min(search_block), max(search_block)) FROM events WHERE {column} IS NOT NULL");
    sql.push(format_args!("SELECT id FROM events WHERE search_block = ANY (ARRAY({blocks}))"));
    sql.push(format_args!(" AND hashtext({column}) = hashtext(")).push_bind(sought);
    sql.push(format_args!(") AND {column} = ")).push_bind(sought);
}
