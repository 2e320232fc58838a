//! Finding the events that a filter names by an id. `migrations/0018_evidence.sql` explains the blocks.

use super::matches::Sql;
use crate::model::Filter;

/// Pushes a query of those events' ids. The filter must name some.
pub(in crate::store) fn push_named_events(sql: &mut Sql, filter: &Filter) {
    let payment_ids: [(&Option<String>, &[&str]); 3] = [
        (&filter.end_to_end_id, &["end_to_end_id"]),
        (&filter.external_id, &["external_id"]),
        (&filter.transaction_id, &["transaction_id", "med_id", "txid"]),
    ];
    let mut joiner = "";
    if let Some(event_id) = filter.event_id {
        sql.push("SELECT id FROM events WHERE id = ").push_bind(event_id);
        joiner = " INTERSECT ";
    }
    for (sought, columns) in payment_ids {
        let Some(sought) = sought else { continue };
        sql.push(joiner).push("(");
        for (index, column) in columns.iter().enumerate() {
            sql.push(if index == 0 { "" } else { " UNION " });
            push_lookup(sql, column, sought);
        }
        sql.push(")");
        joiner = " INTERSECT ";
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
