//! Finding deliveries, and replaying them by id.

use std::collections::{BTreeSet, HashSet};

use bytes::Bytes;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::dialect::Dialect;
use crate::model::{ErrorKind, Event, Message, message};
use crate::ops::input::filter::Search;
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::store;
use crate::store::history::audit::Entry;
pub use crate::store::history::deliveries::{Delivery, LoggedAttempt};
use crate::store::history::matches::{Matches, Order};
use crate::store::lifecycle::{self, Pace};

pub(in crate::ops) const OUR_FAULT: Message = message!("attempt-our-fault");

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
    /// The request's body, byte for byte.
    #[schema(value_type = Object)]
    pub body: Box<RawValue>,
    pub attempts: Vec<LoggedAttempt>,
}

/// What came of each id in a list.
#[derive(Debug, Default, Serialize)]
pub struct Replayed {
    pub replayed: Vec<Uuid>,
    pub unknown: Vec<Uuid>,
    pub in_flight: Vec<Uuid>,
    pub webhook_deleted: Vec<Uuid>,
}

/// Newest first.
pub async fn search(ops: &Ops, scope: Scope, search: &Search) -> Result<DeliveryPage> {
    let Search { filter, paging } = search;
    let mut tx = ops.db.begin_lookup().await?;
    let mut matches = Matches::plan(&mut tx, filter, scope.account_id(), paging.before, Order::NewestFirst).await?;
    let mut ids: Vec<Uuid> = matches.next(&mut tx, paging.to_fetch()).await?.iter().map(|found| found.id).collect();
    let next_cursor = paging.cut(&mut ids, |id| *id);
    let deliveries = store::history::deliveries::by_ids(&mut tx, &ids, scope.account_id()).await?;
    tx.commit().await?;
    Ok(DeliveryPage { deliveries, next_cursor })
}

/// Those of `ids` that exist, newest first.
pub async fn by_ids(ops: &Ops, scope: Scope, ids: &[Uuid]) -> Result<Vec<Delivery>> {
    let mut tx = ops.db.begin_lookup().await?;
    let deliveries = store::history::deliveries::by_ids(&mut tx, ids, scope.account_id()).await?;
    tx.commit().await?;
    Ok(deliveries)
}

pub async fn show(ops: &Ops, scope: Scope, id: Uuid) -> Result<DeliveryDetail> {
    let mut tx = ops.db.begin_lookup().await?;
    let delivery =
        store::history::deliveries::by_ids(&mut tx, &[id], scope.account_id()).await?.pop().ok_or_else(not_found)?;
    let mut attempts = store::history::deliveries::attempts(&mut tx, id).await?;
    let (dialect, payload) = store::history::deliveries::makings(&mut tx, &delivery).await?.ok_or_else(not_found)?;
    tx.commit().await?;

    // One may have ended since the delivery was read.
    attempts.truncate(delivery.attempt_count as usize);
    for attempt in &mut attempts {
        if scope != Scope::Operator && attempt.error_kind.is_some_and(ErrorKind::is_our_fault) {
            (attempt.error, attempt.response_excerpt) = (Some(OUR_FAULT.to_string()), None);
        }
    }
    let event_type = delivery.event_type.clone();
    let event = Event { id: delivery.event_id, account_id: delivery.account_id, event_type, payload: payload.into() };
    let body = raw_json(&dialect.parse::<Dialect>().map_err(damaged)?.body(&event))?;
    Ok(DeliveryDetail { delivery, body, attempts })
}

/// Starts a new schedule now, from any state.
pub async fn replay(change: &mut Change, scope: Scope, id: Uuid) -> Result<Delivery> {
    let outcome = replay_at(change, scope, &[id], Pace::Live).await?;
    if !outcome.in_flight.is_empty() {
        return Err(Error::Conflict(message!("replay-in-flight")));
    }
    if !outcome.webhook_deleted.is_empty() {
        return Err(Error::Conflict(message!("replay-webhook-deleted")));
    }
    store::history::deliveries::by_ids(&mut change.tx, &outcome.replayed, None).await?.pop().ok_or_else(not_found)
}

/// Replays each id once, behind live traffic. Give a long list a thousand or so at a time.
pub async fn replay_many(change: &mut Change, scope: Scope, ids: &[Uuid]) -> Result<Replayed> {
    replay_at(change, scope, ids, Pace::Bulk).await
}

async fn replay_at(change: &mut Change, scope: Scope, ids: &[Uuid], pace: Pace) -> Result<Replayed> {
    let own = store::history::deliveries::by_ids(&mut change.tx, ids, scope.account_id()).await?;
    let own_ids: Vec<Uuid> = own.iter().map(|delivery| delivery.id).collect();
    let replayed: HashSet<Uuid> = lifecycle::replay(&mut change.tx, &own_ids, pace).await?.into_iter().collect();

    let mut outcome = Replayed::default();
    let mut left: BTreeSet<Uuid> = ids.iter().copied().collect();
    for delivery in own.iter().filter(|delivery| replayed.contains(&delivery.id)) {
        change
            .audit(Entry {
                action: "delivery.replay",
                account_id: Some(delivery.account_id),
                subject: Some(delivery.id.to_string()),
                details: json!({"was": delivery.status}),
            })
            .await?;
        outcome.replayed.push(delivery.id);
        left.remove(&delivery.id);
    }
    // Read again, since retention may have removed one in between.
    let refused =
        store::history::deliveries::by_ids(&mut change.tx, &Vec::from_iter(left.clone()), scope.account_id()).await?;
    let webhook_ids: Vec<Uuid> = refused.iter().map(|delivery| delivery.webhook_id).collect();
    let deleted = store::history::deliveries::deleted_webhooks(&mut change.tx, &webhook_ids).await?;
    for Delivery { id, webhook_id, .. } in refused {
        if deleted.contains(&webhook_id) { &mut outcome.webhook_deleted } else { &mut outcome.in_flight }.push(id);
        left.remove(&id);
    }
    outcome.unknown.extend(left);
    Ok(outcome)
}

pub(super) fn raw_json(body: &Bytes) -> Result<Box<RawValue>> {
    serde_json::from_slice(body).map_err(damaged)
}

fn not_found() -> Error {
    Error::NotFound("delivery")
}

fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    sqlx::Error::decode(cause).into()
}
