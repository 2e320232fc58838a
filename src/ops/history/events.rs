//! An event with all that became of it, as callers are shown it and as the archive keeps it, and finding events,
//! whether or not a webhook subscribed to them.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::value::RawValue;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::bodies::{self, RequestBody};
use super::deliveries::{self, Bodies, DeliveryDetail};
use super::merchant_view::{self, MerchantView};
use crate::dialect::{Dialect, Given};
use crate::model::{AccountId, Event, PaymentIds, Revision, Time};
use crate::ops::input::filter::{EventSearch, Paging};
use crate::ops::{Error, Ops, Result, Scope};
use crate::store::history::{events, sizes};

/// One fact from a publisher, with its deliveries.
#[derive(Debug, Serialize, ToSchema)]
pub struct EventDetail {
    pub id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    pub event_type: String,
    pub idempotency_key: Option<String>,
    /// A password and a query's values are masked. In the archive it has no query.
    pub callback_url: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub inserted_at: Time,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    /// These are all its ids, for the archive.
    #[serde(skip)]
    pub payment_ids: PaymentIds,
    /// An operator has declared it false.
    pub retracted: bool,
    /// An operator has erased it, so its payload is `{}`.
    pub erased: bool,
    /// The bytes that the publisher sent.
    #[schema(value_type = Object)]
    pub payload: Box<RawValue>,
    /// Empty if no webhook subscribed to it.
    pub deliveries: Vec<DeliveryDetail>,
}

impl EventDetail {
    pub fn strip_queries(&mut self) {
        self.deliveries.iter_mut().for_each(DeliveryDetail::strip_queries);
    }

    fn as_published(&self) -> Event {
        let payload = self.payload.get().to_owned().into();
        Event { id: self.id, account_id: self.account_id, event_type: self.event_type.clone(), payload }
    }

    /// Gives each delivery in a built-in dialect its body, which follows from the payload.
    pub fn write_bodies(&mut self) {
        let event = self.as_published();
        for DeliveryDetail { delivery, body, .. } in self.deliveries.iter_mut().filter(|_| !self.erased) {
            if let Some(dialect) = delivery.dialect.as_deref().and_then(Dialect::built_in) {
                *body =
                    RequestBody::new(bodies::write(dialect, delivery.id, &event, Revision::NEWEST, Given::default()));
            }
        }
    }
}

/// Returns those of the events that exist, oldest first, with the bodies that files wrote.
pub async fn load(
    ops: &Ops,
    connection: &mut PgConnection,
    scope: Scope,
    event_ids: &[Uuid],
) -> Result<Vec<EventDetail>> {
    let rows = events::by_ids(connection, event_ids, scope.account_id()).await?;
    let delivery_ids: Vec<Uuid> = rows.iter().flat_map(|row| &row.delivery_ids).copied().collect();
    let mut by_event: HashMap<Uuid, Vec<DeliveryDetail>> = HashMap::with_capacity(rows.len());
    for found in deliveries::details(ops, connection, scope, &delivery_ids, Bodies::OfFiles).await?.into_iter().rev() {
        by_event.entry(found.delivery.event_id).or_default().push(found);
    }

    let mut events = Vec::with_capacity(rows.len());
    for row in rows {
        events.push(EventDetail {
            id: row.id,
            account_id: row.account_id,
            event_type: row.event_type,
            idempotency_key: row.idempotency_key,
            callback_url: row.callback_url,
            inserted_at: row.inserted_at,
            end_to_end_id: row.payment_ids.end_to_end_id.clone(),
            external_id: row.payment_ids.external_id.clone(),
            payment_ids: row.payment_ids,
            retracted: row.retracted,
            erased: row.erased,
            payload: deliveries::raw_json(&row.payload)?,
            deliveries: by_event.remove(&row.id).unwrap_or_default(),
        });
    }
    Ok(events)
}

/// A merchant gets the body in its own dialect in place of each payload, and no event that has none.
async fn shown_to(ops: &Ops, connection: &mut PgConnection, scope: Scope, ids: &[Uuid]) -> Result<Vec<EventDetail>> {
    let mut events = load(ops, connection, scope, ids).await?;
    events.iter_mut().for_each(EventDetail::write_bodies);
    let Some(account_id) = scope.account_id() else { return Ok(events) };

    let view = MerchantView::of(ops, connection, account_id).await?;
    let mut seen = Vec::new();
    for some in events.chunks(merchant_view::AT_A_TIME) {
        seen.extend(view.see(connection, some.iter().map(EventDetail::as_published).collect()).await?);
    }
    let mut shown = Vec::new();
    for (mut event, seen) in events.into_iter().zip(seen) {
        let Some(seen) = seen else { continue };
        if !view.sees_whole(&event.event_type) {
            event.end_to_end_id.take_if(|id| !seen.shows(id));
            event.external_id.take_if(|id| !seen.shows(id));
        }
        let body = seen.body.filter(|_| !event.erased);
        let payload = deliveries::raw_json(body.as_deref().unwrap_or("null").as_bytes())?;
        shown.push(EventDetail { payload, idempotency_key: None, payment_ids: PaymentIds::default(), ..event });
    }
    Ok(shown)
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
        // The publisher's key is in no request.
        if !filter.shared.takes_account(own) || filter.idempotency_key.is_some() {
            return Ok(EventPage::default());
        }
        filter.shared.accounts = vec![own];
    }

    let mut tx = ops.db.begin_lookup().await?;
    filter.shared = merchant_view::confine(ops, &mut tx, scope, &filter.shared).await?;
    let found = events::find(&mut tx, &filter, paging.before, paging.to_fetch()).await?;
    let sizes = sizes::of_events(&mut tx, &found.ids).await?;
    let mut ids = sizes::batches(&sizes, PAGE_BYTES).into_iter().next().unwrap_or_default();
    ids.truncate(paging.limit as usize);
    let mut events = shown_to(ops, &mut tx, scope, &ids).await?;
    tx.commit().await?;

    events.reverse();
    let resume_after = if ids.len() < found.ids.len() { ids.last().copied() } else { found.stopped_at };
    Ok(EventPage { events, next_cursor: resume_after.map(Paging::cursor_after) })
}

pub async fn show(ops: &Ops, scope: Scope, id: Uuid) -> Result<EventDetail> {
    let mut found = ops.look_up(async |tx| shown_to(ops, tx, scope, &[id]).await).await?;
    found.pop().ok_or(Error::NotFound("event"))
}
