//! Finding deliveries, and replaying them by id.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::bodies::{self, RequestBody};
use super::delivery_record::strip_queries;
pub use super::delivery_record::{Delivery, LoggedAttempt};
use super::merchant_view::{conceal, confine};
use crate::dialect::{Given, Registry};
use crate::model::{Event, HeldReason, Permission, Status, message};
use crate::ops::input::filter::Search;
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::store;
use crate::store::history::audit::Entry;
pub use crate::store::history::deliveries::Bodies;
use crate::store::history::deliveries::{AttemptRow, BodySource};
use crate::store::history::matches::{Matches, Order};
use crate::store::lifecycle::{self, Pace, ReplayOptions, ReplayResult, Takes};

#[derive(Debug, Serialize, ToSchema)]
pub struct DeliveryPage {
    pub deliveries: Vec<Delivery>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DeliveryDetail {
    #[serde(flatten)]
    pub delivery: Delivery,
    #[serde(flatten)]
    pub body: RequestBody,
    pub attempts: Vec<LoggedAttempt>,
}

impl DeliveryDetail {
    /// Says whether its receiver has ever accepted it.
    pub fn has_arrived(&self) -> bool {
        self.delivery.status == Status::Delivered || self.attempts.iter().any(|attempt| attempt.error_kind.is_none())
    }

    pub fn strip_queries(&mut self) {
        strip_queries(&mut self.delivery, &mut self.attempts);
    }
}

/// What came of each id in a list.
#[derive(Debug, Default, Serialize)]
pub struct Replayed {
    pub replayed: Vec<Uuid>,
    pub unknown: Vec<Uuid>,
    pub in_flight: Vec<Uuid>,
    pub webhook_deleted: Vec<Uuid>,
    pub erased: Vec<Uuid>,
    pub retracted: Vec<Uuid>,
    pub withheld: Vec<Uuid>,
    #[serde(skip)]
    pub cancelled: Vec<Uuid>,
}

/// Newest first.
pub async fn search(ops: &Ops, scope: Scope, search: &Search) -> Result<DeliveryPage> {
    let Search { filter, paging } = search;
    let mut tx = ops.db.begin_lookup().await?;
    let filter = confine(ops, &mut tx, scope, filter).await?;
    let mut matches = Matches::new(&filter, scope.account_id(), paging.before, Order::NewestFirst);
    let mut ids: Vec<Uuid> = matches.next(&mut tx, paging.to_fetch()).await?.iter().map(|found| found.id).collect();
    let next_cursor = paging.cut(&mut ids, |id| *id);
    let rows = load(ops, &mut tx, scope, &ids).await?;
    tx.commit().await?;
    Ok(DeliveryPage { deliveries: rows, next_cursor })
}

/// Those of `ids` that exist, newest first.
pub async fn by_ids(ops: &Ops, scope: Scope, ids: &[Uuid]) -> Result<Vec<Delivery>> {
    ops.look_up(async |tx| load(ops, tx, scope, ids).await).await
}

/// Counts those of `ids` that are held, by their reason. It reads a thousand at a time.
pub async fn count_held(ops: &Ops, scope: Scope, ids: &[Uuid]) -> Result<BTreeMap<HeldReason, i64>> {
    let mut counts = BTreeMap::new();
    for some in ids.chunks(1_000) {
        for reason in by_ids(ops, scope, some).await?.iter().filter_map(|delivery| delivery.held_reason) {
            *counts.entry(reason).or_default() += 1;
        }
    }
    Ok(counts)
}

async fn load(ops: &Ops, connection: &mut PgConnection, scope: Scope, ids: &[Uuid]) -> Result<Vec<Delivery>> {
    Ok(load_with(ops, connection, scope, ids, Bodies::None).await?.0)
}

async fn load_with(
    ops: &Ops,
    connection: &mut PgConnection,
    scope: Scope,
    ids: &[Uuid],
    which: Bodies,
) -> Result<(Vec<Delivery>, Vec<BodySource>)> {
    let rows = store::history::deliveries::by_ids(connection, ids, scope.account_id(), which).await?;
    let (mut deliveries, sources): (Vec<_>, Vec<_>) = rows.into_iter().map(|row| (row.delivery, row.source)).unzip();
    conceal(ops, connection, scope, &mut deliveries).await?;
    Ok((deliveries, sources))
}

pub async fn show(ops: &Ops, scope: Scope, id: Uuid) -> Result<DeliveryDetail> {
    let mut found = ops.look_up(async |tx| details(ops, tx, scope, &[id], Bodies::All).await).await?;
    found.pop().ok_or(Error::NotFound("delivery"))
}

/// Returns those of `ids` that exist, newest first, with their attempts.
pub async fn details(
    ops: &Ops,
    connection: &mut PgConnection,
    scope: Scope,
    ids: &[Uuid],
    which: Bodies,
) -> Result<Vec<DeliveryDetail>> {
    let (deliveries, sources) = load_with(ops, connection, scope, ids, which).await?;
    let mut by_delivery: HashMap<Uuid, Vec<AttemptRow>> = HashMap::with_capacity(deliveries.len());
    for attempt in store::history::deliveries::attempts(connection, &deliveries).await? {
        by_delivery.entry(attempt.delivery_id).or_default().push(attempt);
    }

    let (mut details, mut to_write) = (Vec::with_capacity(deliveries.len()), Vec::new());
    for (delivery, source) in deliveries.into_iter().zip(sources) {
        let mut rows = by_delivery.remove(&delivery.id).unwrap_or_default();
        let recorded = rows.iter_mut().find_map(|row| String::from_utf8(row.body.take()?).ok());
        if recorded.is_none() && !delivery.erased && source.payload.is_some() {
            to_write.push((details.len(), source));
        }
        // The range leaves out an attempt that has ended since the delivery was read.
        let numbered = (1..=delivery.attempt_count).zip(rows);
        let attempts = numbered.map(|(number, row)| LoggedAttempt::shown_to(scope, &delivery, number, row)).collect();
        details.push(DeliveryDetail {
            body: RequestBody::new(recorded.filter(|_| !delivery.erased)),
            delivery,
            attempts,
        });
    }
    if to_write.is_empty() {
        return Ok(details);
    }

    let registry = ops.registry_cache.current(connection).await?;
    bodies::aside(move || {
        for (place, source) in to_write {
            details[place].body = RequestBody::new(write_body(&registry, &details[place], source));
        }
        details
    })
    .await
}

/// There is none if the webhook's or the event's row is lost, or if its template fails.
fn write_body(registry: &Registry, detail: &DeliveryDetail, source: BodySource) -> Option<String> {
    let DeliveryDetail { delivery, attempts, .. } = detail;
    let event = Event {
        id: delivery.event_id,
        account_id: delivery.account_id,
        event_type: delivery.event_type.clone(),
        payload: source.payload?.into(),
    };
    let given = Given::of_account(source.account_reference.as_deref());
    let body =
        bodies::write(registry.dialect(delivery.dialect.as_ref()?)?, delivery.id, &event, source.revision, given)?;
    // 1.1.0 recorded no body, and its engine may have written another one. The attempts know the length.
    let mut sent = attempts.iter().filter_map(|attempt| attempt.request_headers.as_ref()?.get("Content-Length"));
    (!delivery.is_from_file() || sent.all(|length| length.parse() == Ok(body.len()))).then_some(body)
}

/// Starts a new schedule now, from any state. Only an admin of the operator's may replay what was cancelled.
/// One whose event is retracted also needs `send_retracted`.
pub async fn replay(change: &mut Change, scope: Scope, id: Uuid, send_retracted: bool) -> Result<Delivery> {
    let takes = if send_retracted { Takes::Retracted } else { Takes::Cancelled };
    let outcome = replay_with(change, scope, &[id], Pace::Live, takes).await?;
    if !outcome.erased.is_empty() {
        return Err(Error::Gone(message!("replay-erased")));
    }
    if !outcome.in_flight.is_empty() {
        return Err(Error::Conflict(message!("replay-in-flight")));
    }
    if !outcome.webhook_deleted.is_empty() {
        return Err(Error::Conflict(message!("replay-webhook-deleted")));
    }
    if !outcome.withheld.is_empty() {
        return Err(Error::Conflict(message!("replay-withheld")));
    }
    if !outcome.cancelled.is_empty() || !outcome.retracted.is_empty() {
        return Err(match scope {
            Scope::Merchant(_) => Error::Conflict(message!("replay-cancelled")),
            Scope::Operator if change.actor.role.may(Permission::Change) => {
                Error::Conflict(message!("replay-retracted"))
            }
            Scope::Operator => Error::Forbidden(message!("replay-needs-an-admin")),
        });
    }
    let mut replayed = load(&change.ops, &mut change.tx, scope, &outcome.replayed).await?;
    replayed.pop().ok_or(Error::NotFound("delivery"))
}

/// Replays each id once, behind live traffic, but none of a retracted event. Give a long list a thousand or so at a time.
pub async fn replay_many(change: &mut Change, scope: Scope, ids: &[Uuid]) -> Result<Replayed> {
    replay_with(change, scope, ids, Pace::Bulk, Takes::Cancelled).await
}

/// Does the same for someone who chose them as not cancelled. One that a colleague has cancelled since is left out.
pub async fn replay_unless_cancelled(change: &mut Change, scope: Scope, ids: &[Uuid]) -> Result<Replayed> {
    replay_with(change, scope, ids, Pace::Bulk, Takes::Usual).await
}

/// `takes` counts only for someone who could have cancelled.
async fn replay_with(change: &mut Change, scope: Scope, ids: &[Uuid], pace: Pace, takes: Takes) -> Result<Replayed> {
    let may_undo = scope == Scope::Operator && change.actor.role.may(Permission::Change);
    let options =
        ReplayOptions { pace, within: scope.account_id(), takes: if may_undo { takes } else { Takes::Usual } };
    let mut outcome = Replayed::default();
    let mut unknown: BTreeSet<Uuid> = ids.iter().copied().collect();
    let mut entries = Vec::new();
    for row in lifecycle::replay(&mut change.tx, ids, options).await? {
        unknown.remove(&row.id);
        match row.result {
            ReplayResult::InFlight => outcome.in_flight.push(row.id),
            ReplayResult::WebhookDeleted => outcome.webhook_deleted.push(row.id),
            ReplayResult::Cancelled => outcome.cancelled.push(row.id),
            ReplayResult::Retracted => outcome.retracted.push(row.id),
            ReplayResult::Withheld => outcome.withheld.push(row.id),
            ReplayResult::Erased => outcome.erased.push(row.id),
            ReplayResult::Replayed => {
                outcome.replayed.push(row.id);
                let details = json!({"was": row.was, "send_retracted": options.takes == Takes::Retracted});
                entries.push(Entry::of_accounts("delivery.replay", &[row.account_id], Some(row.id), details));
            }
        }
    }
    outcome.unknown.extend(unknown);
    // The replayed rows stay locked until the commit, so all their entries share one round trip.
    change.audit_all(entries).await?;
    Ok(outcome)
}

pub(super) fn raw_json(body: &[u8]) -> Result<Box<RawValue>> {
    Ok(serde_json::from_slice(body).map_err(sqlx::Error::decode)?)
}
