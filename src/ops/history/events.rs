//! An event with all that became of it, as callers are shown it and as the archive keeps it, and finding events,
//! whether or not a webhook subscribed to them.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::deliveries::{self, DeliveryWithAttempts};
use super::delivery_record::strip_queries;
use crate::model::{AccountId, Time};
use crate::ops::input::filter::{EventSearch, Paging};
use crate::ops::{Error, Ops, Result, Scope};
use crate::store::history::{events, sizes};

/// One fact from a publisher, with its deliveries.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EventDetail {
    pub id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    pub event_type: String,
    pub idempotency_key: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub inserted_at: Time,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    /// An operator has declared it false.
    pub retracted: bool,
    /// An operator has erased it, so its payload is `{}`.
    pub erased: bool,
    /// The bytes that the publisher sent.
    #[schema(value_type = Object)]
    pub payload: Box<RawValue>,
    /// Empty if no webhook subscribed to it.
    pub deliveries: Vec<DeliveryWithAttempts>,
}

impl EventDetail {
    pub fn strip_queries(&mut self) {
        for DeliveryWithAttempts { delivery, attempts } in &mut self.deliveries {
            strip_queries(delivery, attempts);
        }
    }
}

/// Returns those of the events that exist, oldest first.
pub async fn load(connection: &mut PgConnection, scope: Scope, event_ids: &[Uuid]) -> Result<Vec<EventDetail>> {
    let rows = events::by_ids(connection, event_ids, scope.account_id()).await?;
    let delivery_ids: Vec<Uuid> = rows.iter().flat_map(|row| &row.delivery_ids).copied().collect();
    let mut by_event: HashMap<Uuid, Vec<DeliveryWithAttempts>> = HashMap::with_capacity(rows.len());
    for found in deliveries::with_attempts(connection, scope, &delivery_ids).await?.into_iter().rev() {
        by_event.entry(found.delivery.event_id).or_default().push(found);
    }

    let mut events = Vec::with_capacity(rows.len());
    for row in rows {
        events.push(EventDetail {
            id: row.id,
            account_id: row.account_id,
            event_type: row.event_type,
            idempotency_key: row.idempotency_key,
            inserted_at: row.inserted_at,
            end_to_end_id: row.end_to_end_id,
            external_id: row.external_id,
            retracted: row.retracted,
            erased: row.erased,
            payload: deliveries::raw_json(&row.payload)?,
            deliveries: by_event.remove(&row.id).unwrap_or_default(),
        });
    }
    Ok(events)
}

/// A page ends early at about this size.
const PAGE_BYTES: i64 = 4 * 1024 * 1024;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct EventPage {
    pub events: Vec<EventDetail>,
    /// Null on the last page. Any other page may be short, or even empty.
    pub next_cursor: Option<String>,
}

/// Newest first.
pub async fn search(ops: &Ops, scope: Scope, search: &EventSearch) -> Result<EventPage> {
    let EventSearch { mut filter, paging } = search.clone();
    if let Some(own) = scope.account_id() {
        if filter.shared.account_id.is_some_and(|named| named != own) {
            return Ok(EventPage::default());
        }
        filter.shared.account_id = Some(own);
    }

    let mut tx = ops.db.begin_lookup().await?;
    let found = events::find(&mut tx, &filter, paging.before, paging.to_fetch()).await?;
    let sizes = sizes::of_events(&mut tx, &found.ids).await?;
    let mut ids = sizes::batches(&sizes, PAGE_BYTES).into_iter().next().unwrap_or_default();
    ids.truncate(paging.limit as usize);
    let mut events = load(&mut tx, scope, &ids).await?;
    tx.commit().await?;

    events.reverse();
    let resume_after = if ids.len() < found.ids.len() { ids.last().copied() } else { found.stopped_at };
    Ok(EventPage { events, next_cursor: resume_after.map(Paging::cursor_after) })
}

pub async fn show(ops: &Ops, scope: Scope, id: Uuid) -> Result<EventDetail> {
    let mut tx = ops.db.begin_lookup().await?;
    let mut found = load(&mut tx, scope, &[id]).await?;
    tx.commit().await?;
    found.pop().ok_or(Error::NotFound("event"))
}
