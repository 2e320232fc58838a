//! Reading and changing one written file, and an event as its row.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::archive::{self, Archive, Row, Writer};
use crate::dialect;
use crate::model::{PaymentIds, Reason, Status, Time, id};
use crate::ops::Result;
use crate::ops::history::bodies::RequestBody;
use crate::ops::history::deliveries::{Delivery, DeliveryDetail, LoggedAttempt};
use crate::ops::history::events::EventDetail;
use crate::outbound::masks::without_query;

/// Returns the ids of all the file's events, in order.
pub(super) async fn ids(archive: &Archive, name: &str) -> Result<Vec<Uuid>> {
    let read = archive.read(name, |reader| {
        let mut ids = Vec::new();
        for group in reader.groups() {
            ids.extend(group.ids()?);
        }
        Ok(ids)
    });
    Ok(read.await?)
}

/// Passes each event that `wanted` picks to `add`. Returns what that gathered, and how many events the file has.
pub async fn gather<T: Default + Send + 'static>(
    archive: &Archive,
    name: &str,
    wanted: impl Fn(&Row) -> bool + Send + 'static,
    add: impl Fn(&mut T, EventDetail) + Send + 'static,
) -> Result<(T, i64)> {
    let read = archive.read(name, move |reader| {
        let (mut gathered, mut searched) = (T::default(), 0);
        for group in reader.groups() {
            for row in group.rows()? {
                searched += 1;
                if wanted(&row) {
                    add(&mut gathered, to_event(row)?);
                }
            }
        }
        Ok((gathered, searched))
    });
    Ok(read.await?)
}

/// Applies `change` to each event that `wanted` picks.
/// Fails with [`archive::Error::Conflict`], and changes nothing, if another process has changed the file meanwhile.
pub async fn rewrite(
    archive: &Archive,
    name: &str,
    wanted: impl Fn(&Row) -> bool + Send + 'static,
    change: impl Fn(&mut EventDetail) + Send + 'static,
) -> Result<()> {
    let changed = move |row| {
        let mut event = to_event(row)?;
        change(&mut event);
        to_row(event).map(Some)
    };
    replace_rows(archive, name, wanted, changed).await
}

pub(super) async fn take_out(archive: &Archive, name: &str, ids: Vec<Uuid>) -> Result<()> {
    let ids: HashSet<Uuid> = ids.into_iter().collect();
    replace_rows(archive, name, move |row| ids.contains(&row.id), |_| Ok(None)).await
}

async fn replace_rows(
    archive: &Archive,
    name: &str,
    wanted: impl Fn(&Row) -> bool + Send + 'static,
    replacement: impl Fn(Row) -> archive::Result<Option<Row>> + Send + 'static,
) -> Result<()> {
    let rewritten = archive.read(name, move |reader| {
        let mut writer = Writer::new()?;
        for group in reader.groups() {
            for row in group.rows()? {
                let new_row = if wanted(&row) { replacement(row)? } else { Some(row) };
                if let Some(new_row) = new_row {
                    writer.push(new_row)?;
                }
            }
        }
        Ok((writer.finish()?, reader.version()))
    });
    let (content, version) = rewritten.await?;
    Ok(archive.replace(name, content, version).await?)
}

/// One element of the column `deliveries`. It leaves out what its row or its attempts already say,
/// and what only a pending delivery has.
#[derive(Serialize, Deserialize)]
struct ArchivedDelivery {
    id: Uuid,
    webhook_id: Uuid,
    dialect: Option<String>,
    /// Only a body that a file wrote is kept. A built-in dialect's follows from the payload.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    url: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    to_callback_url: bool,
    status: Status,
    reason: Option<Reason>,
    manual_replay: bool,
    inserted_at: Time,
    finished_at: Option<Time>,
    attempts: Vec<LoggedAttempt>,
}

pub fn to_row(event: EventDetail) -> archive::Result<Row> {
    let deliveries: Vec<ArchivedDelivery> = event.deliveries.into_iter().map(ArchivedDelivery::from).collect();
    let fan_out = deliveries.iter().map(|delivery| (id::time_of(delivery.id) - id::time_of(event.id)).abs()).max();
    // The database has no transaction ids for the events that 1.0.0 stored.
    let (stored, read) = (event.payment_ids, dialect::payment_ids(event.payload.get().as_bytes()));
    let payment_ids = PaymentIds {
        transaction_id: stored.transaction_id.or(read.transaction_id),
        med_id: stored.med_id.or(read.med_id),
        txid: stored.txid.or(read.txid),
        other_ids: if stored.other_ids.is_empty() { read.other_ids } else { stored.other_ids },
        ..stored
    };
    Ok(Row {
        id: event.id,
        account_id: event.account_id,
        event_type: event.event_type,
        inserted_at: event.inserted_at,
        // A key may hold the erased text.
        idempotency_key: event.idempotency_key.filter(|_| !event.erased),
        payment_ids,
        callback_url: event.callback_url.as_deref().map(without_query).map(str::to_owned),
        retracted: event.retracted,
        erased: event.erased,
        payload: Box::<str>::from(event.payload).into(),
        deliveries: serde_json::to_string(&deliveries).map_err(|_| unreadable("deliveries", event.id))?,
        fan_out_seconds: fan_out.map_or(0, |longest| longest.num_seconds() + 1),
    })
}

pub fn to_event(row: Row) -> archive::Result<EventDetail> {
    let archived: Vec<ArchivedDelivery> =
        serde_json::from_str(&row.deliveries).map_err(|_| unreadable("deliveries", row.id))?;
    let deliveries = archived.into_iter().map(|delivery| delivery.of_event(&row)).collect();
    Ok(EventDetail {
        callback_url: row.callback_url,
        id: row.id,
        account_id: row.account_id,
        event_type: row.event_type,
        idempotency_key: row.idempotency_key,
        inserted_at: row.inserted_at,
        end_to_end_id: row.payment_ids.end_to_end_id.clone(),
        external_id: row.payment_ids.external_id.clone(),
        payment_ids: row.payment_ids,
        retracted: row.retracted,
        erased: row.erased,
        payload: RawValue::from_string(row.payload).map_err(|_| unreadable("payload", row.id))?,
        deliveries,
    })
}

pub fn has_delivery(row: &Row, id: Uuid) -> bool {
    // The text rules out nearly every row at little cost. It is no proof, since a receiver's reply can hold any id.
    row.deliveries.contains(&id.to_string())
        && serde_json::from_str::<Vec<ArchivedDelivery>>(&row.deliveries)
            .is_ok_and(|deliveries| deliveries.iter().any(|delivery| delivery.id == id))
}

/// The parser's own message could quote the payload.
fn unreadable(column: &str, event_id: Uuid) -> archive::Error {
    archive::Error::Damaged(format!("cannot read the {column} of event {event_id}"))
}

impl From<DeliveryDetail> for ArchivedDelivery {
    fn from(DeliveryDetail { delivery, body, attempts }: DeliveryDetail) -> Self {
        Self {
            id: delivery.id,
            webhook_id: delivery.webhook_id,
            dialect: delivery.dialect,
            body: body.into_text(),
            url: delivery.url,
            to_callback_url: delivery.to_callback_url,
            status: delivery.status,
            reason: delivery.reason,
            manual_replay: delivery.manual_replay,
            inserted_at: delivery.inserted_at,
            finished_at: delivery.finished_at,
            attempts,
        }
    }
}

impl ArchivedDelivery {
    fn of_event(self, event: &Row) -> DeliveryDetail {
        let last_attempt = self.attempts.last();
        let delivery = Delivery {
            webhook_deleted: false,
            id: self.id,
            event_id: event.id,
            account_id: event.account_id,
            webhook_id: self.webhook_id,
            dialect: self.dialect,
            url: self.url,
            to_callback_url: self.to_callback_url,
            event_type: event.event_type.clone(),
            end_to_end_id: event.payment_ids.end_to_end_id.clone(),
            external_id: event.payment_ids.external_id.clone(),
            status: self.status,
            reason: self.reason,
            manual_replay: self.manual_replay,
            retracted: event.retracted,
            erased: event.erased,
            held: false,
            held_reason: None,
            held_until: None,
            held_behind: None,
            in_flight: false,
            next_attempt_at: None,
            inserted_at: self.inserted_at,
            finished_at: self.finished_at,
            attempt_count: self.attempts.len() as i64,
            last_response_status: last_attempt.and_then(|attempt| attempt.response_status),
            last_error_kind: last_attempt.and_then(|attempt| attempt.error_kind),
        };
        DeliveryDetail { delivery, body: RequestBody::new(self.body), attempts: self.attempts }
    }
}
