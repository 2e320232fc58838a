//! Writing the statement that follows one path.

use std::ops::Range;

use chrono::SubsecRound;

use super::{Exclusions, Matches, Path, Queued, only_undelivered};
use crate::model::{Filter, Status, Time, id};
use crate::store::history::filter_sql::{SECOND, Sql, any_of, push_accounts_and_type, push_named_events};

impl Matches {
    /// Selects `id` and `webhook_id` of the matches at these `places` in the walk's order.
    pub(super) fn push_select(
        &self,
        sql: &mut Sql,
        path: &Path,
        filter: &Filter,
        exclusions: Exclusions,
        places: Range<i64>,
    ) {
        if let Path::Webhooks(webhooks) = path {
            sql.push("SELECT found.* FROM unnest(").push_bind(webhooks).push(") AS sought_webhook, LATERAL (");
        }
        sql.push("SELECT id, webhook_id FROM ");
        push_source(sql, path, filter);
        self.push_range(sql, path);
        push_filter(sql, filter);
        push_exclusions(sql, filter, exclusions);

        let key = match path {
            Path::Index(column) => column,
            Path::Webhooks(_) => "inserted_at",
            Path::EventType => SECOND,
            Path::Reason(_) => "reason",
            _ => "id",
        };
        let direction = self.order.direction();
        sql.push(format_args!(" ORDER BY {key} {direction}, id {direction}"));
        sql.push(" OFFSET ").push_bind(places.start).push(" LIMIT ").push_bind(places.end - places.start);
        if let Path::Webhooks(_) = path {
            sql.push(") found");
        }
    }

    /// An id holds its row's `inserted_at`, so an index by time can start where the range of ids does.
    fn push_range(&self, sql: &mut Sql, path: &Path) {
        let (after, before) = self.range;
        sql.push(" AND id > ").push_bind(after).push(" AND id < ").push_bind(before);
        let time = match path {
            Path::Webhooks(_) => "inserted_at",
            Path::EventType => SECOND,
            _ => return,
        };
        sql.push(format_args!(" AND {time} BETWEEN ")).push_bind(id::time_of(after).trunc_subsecs(0));
        sql.push(" AND ").push_bind(id::time_of(before));
    }
}

/// Names the rows `delivery`, and opens the `WHERE` clause.
/// `OFFSET 0` makes the planner finish a subquery before it looks at the rest.
fn push_source(sql: &mut Sql, path: &Path, filter: &Filter) {
    match path {
        Path::Index(_) => {
            sql.push("webhook_deliveries delivery WHERE true");
        }
        Path::Webhooks(_) => {
            sql.push("webhook_deliveries delivery WHERE webhook_id = sought_webhook");
            sql.push(" AND uuid_hash_extended(webhook_id, 0) = uuid_hash_extended(sought_webhook, 0)");
        }
        Path::EventType => {
            sql.push("webhook_deliveries delivery WHERE event_type = ").push_bind(filter.event_type.as_deref());
        }
        Path::Reason(reason) => {
            sql.push("webhook_deliveries delivery WHERE reason = ANY (").push_bind([*reason]).push(")");
        }
        Path::Queue(webhooks) => {
            sql.push("(SELECT delivery_id AS id, webhook_id FROM delivery_queue) queue,");
            sql.push(" LATERAL (SELECT event_id, account_id, event_type, status, reason, finished_at, manual_replay");
            sql.push(" FROM webhook_deliveries WHERE id = queue.id OFFSET 0) delivery WHERE true");
            any_of(sql, "webhook_id", webhooks.clone());
        }
        Path::Ids(ids) => {
            sql.push("(SELECT * FROM webhook_deliveries WHERE id = ANY (").push_bind(ids);
            sql.push(") OFFSET 0) delivery WHERE status = 'pending'");
        }
        Path::Events => {
            sql.push("(SELECT * FROM webhook_deliveries WHERE event_id = ANY (ARRAY(");
            push_named_events(sql, filter);
            sql.push(")) OFFSET 0) delivery WHERE true");
        }
        Path::Retractions => {
            sql.push(
                "(SELECT * FROM webhook_deliveries WHERE event_id = ANY (ARRAY(SELECT event_id FROM withdrawn_events))",
            );
            sql.push(" OFFSET 0) delivery WHERE true");
        }
    }
}

fn push_filter(sql: &mut Sql, filter: &Filter) {
    push_accounts_and_type(sql, filter);
    any_of(sql, "webhook_id", filter.webhook_id.map(|id| [id]));
    any_of(sql, "status", (!filter.status.is_empty()).then_some(&filter.status));
    any_of(sql, "reason", filter.reason.map(|reason| [reason]));
    if only_undelivered(filter) {
        sql.push(" AND reason IS NOT NULL");
    }
    if let Some(retracted) = filter.retracted {
        push_is_marked(sql, "retracted_at");
        sql.push(if retracted { " IS TRUE" } else { " IS NOT TRUE" });
    }
}

/// Adds `AND` and a condition that is true if the delivery's event has this time in `withdrawn_events`.
fn push_is_marked(sql: &mut Sql, column: &str) {
    // The two bounds are read once, and spare a probe for each row outside them.
    sql.push(" AND ((event_id BETWEEN (SELECT event_id FROM withdrawn_events ORDER BY event_id LIMIT 1)");
    sql.push(" AND (SELECT event_id FROM withdrawn_events ORDER BY event_id DESC LIMIT 1)) IS TRUE");
    sql.push(format_args!(
        " AND (SELECT {column} IS NOT NULL FROM withdrawn_events WHERE event_id = delivery.event_id))"
    ));
}

fn push_exclusions(sql: &mut Sql, filter: &Filter, exclusions: Exclusions) {
    if exclusions.deleted_webhooks {
        // One probe for each match costs the same however many webhooks have been deleted.
        sql.push(" AND (SELECT deleted_at FROM webhooks WHERE webhooks.id = webhook_id) IS NULL");
    }
    if exclusions.webhooks_in_use {
        sql.push(" AND (webhook_id IN (SELECT id FROM webhooks WHERE deleted_at IS NOT NULL)) IS TRUE");
    }
    if exclusions.cancelled {
        sql.push(" AND (reason = 'cancelled') IS NOT TRUE");
    }
    if exclusions.erased {
        push_is_marked(sql, "erased_at");
        sql.push(" IS NOT TRUE");
    }
    if let Some(queued) = exclusions.unless {
        let condition = match queued {
            Queued::InFlight => "lease IS NOT NULL",
            Queued::ByBulkReplay => "bulk AND step = 0 AND lease IS NULL",
        };
        sql.push(format_args!(" AND (SELECT {condition} FROM delivery_queue WHERE delivery_id = id)"));
    }
    if let Some(time) = exclusions.matched_after {
        push_matched_at(sql, filter, time);
    }
}

/// Of the deliveries that match now, keeps those that matched at `time` too.
fn push_matched_at(sql: &mut Sql, filter: &Filter, time: Time) {
    sql.push(" AND CASE WHEN status = 'pending' THEN NOT manual_replay OR");
    sql.push(" (SELECT requeued_at IS NULL OR requeued_at <= ").push_bind(time);
    sql.push(" FROM delivery_queue WHERE delivery_id = id)");
    // One that has finished since, and was never replayed, was pending at the time.
    let took_pending = filter.reason.is_none() && filter.takes(Status::Pending);
    sql.push(" WHEN finished_at > ").push_bind(time);
    sql.push(if took_pending { " THEN NOT manual_replay" } else { " THEN false" });
    sql.push(" ELSE true END");
}
