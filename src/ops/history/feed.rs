//! The event feed: all of an account's events, each exactly once to a reader that follows the cursor.
//! A cursor is opaque text, and its reader can go on from it even after a restore has taken the database back in time.
//!
//! A cursor names the last event that its reader got. While that event is stored, whatever was stored
//! after a restore comes after it. Once it is lost, its position may have been given out again.

use std::cmp::Ordering;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::{Buf, BufMut};
use serde::Serialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::deliveries::raw_json;
use super::merchant_view::{self, MerchantView};
use super::retention::Retention;
use crate::model::{AccountId, Event, Time, id, message};
use crate::ops::input::params::Params;
use crate::ops::{Error, Ops, Result};
use crate::store::cluster;
use crate::store::history::feed::{self, FeedRow, Horizon, Place};

/// A thousand of the largest events would not fit a node's memory.
const PAGE_BYTES: i64 = 4 * 1024 * 1024;
/// A page ends early if its templates take this long.
const PAGE_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Serialize, ToSchema)]
pub struct FeedEvent {
    pub id: Uuid,
    pub event_type: String,
    #[schema(value_type = String, format = DateTime)]
    pub inserted_at: Time,
    /// A receiver that knows repeats by a delivery's id has had this event if it has one of these.
    pub delivery_ids: Vec<Uuid>,
    /// The account's own dialect, or else one that is offered to it. Null if `body` is the payload as it was published.
    pub dialect: Option<String>,
    /// The body that a webhook in that dialect gets. Null while the provider's template cannot write it.
    #[schema(value_type = Option<Object>, required)]
    pub body: Box<RawValue>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FeedPage {
    /// The oldest event comes first. The reader has caught up when this list is empty and `lag_seconds` is 0.
    pub events: Vec<FeedEvent>,
    /// This is never null. Keep the latest cursor, from an empty page too.
    pub next_cursor: String,
    /// This is the age of the account's oldest stored event that the feed cannot give yet, or 0 if there is none.
    pub lag_seconds: f64,
}

/// Takes `cursor` and `limit`. With no cursor it starts at the oldest event that is kept.
pub async fn read(ops: &Ops, account_id: AccountId, mut params: Params) -> Result<FeedPage> {
    let cursor = params.take("cursor", |text| Cursor::decode(text, account_id).ok_or_else(|| message!("bad-cursor")));
    let limit = params.limit();
    params.finish()?;

    let mut tx = ops.db.begin_lookup().await?;
    let horizon = feed::horizon(&mut tx).await?;
    let resumed = match cursor {
        Some(cursor) => resume(&mut tx, account_id, cursor, horizon).await?,
        None => Some(Cursor::default()),
    };
    let start = resumed.ok_or_else(|| Error::Gone(message!("cursor-overtaken")))?;
    let rows = feed::read(&mut tx, account_id, start.after, horizon, limit, PAGE_BYTES).await?;
    let floor = feed::floor(&mut tx, account_id).await?;
    let mut lag_seconds = feed::lag_of_account(&mut tx, account_id, horizon).await?;
    let (events, end) = render(ops, &mut tx, account_id, &rows, start).await?;
    if events.is_empty() && !rows.is_empty() {
        // All of this page was left out, and its reader must not take that for the end.
        lag_seconds = lag_seconds.max(0.001);
    }
    let history = feed::history_of(&mut tx, end.after).await?.unwrap_or_default();
    let retention = Retention::from(&cluster::get(&mut *tx).await?);
    tx.commit().await?;

    let now = ops.db.clock.now().timestamp_millis();
    if cursor.is_some() {
        let too_old = i128::from(now) - i128::from(start.issued_at) > retention.period.length().as_millis() as i128;
        // An event with an unfinished delivery outlives later ones, so being below the floor proves no loss by itself.
        let overtaken = floor > start.after && floor.id != start.floor;
        if too_old || overtaken {
            return Err(Error::Gone(message!("cursor-too-old")));
        }
    }
    Ok(FeedPage {
        events,
        next_cursor: Cursor { issued_at: now, history, floor: floor.id, ..end }.encode(account_id),
        lag_seconds,
    })
}

/// Returns what the merchant may see of the first rows, and the cursor that follows those.
async fn render(
    ops: &Ops,
    connection: &mut PgConnection,
    account_id: AccountId,
    rows: &[FeedRow],
    mut cursor: Cursor,
) -> Result<(Vec<FeedEvent>, Cursor)> {
    let (mut events, mut bytes, began) = (Vec::new(), 0, Instant::now());
    if rows.is_empty() {
        return Ok((events, cursor));
    }
    let view = MerchantView::of(ops, connection, account_id).await?;
    for some in rows.chunks(merchant_view::AT_A_TIME) {
        let event = |row: &FeedRow| Event {
            id: row.place.id,
            account_id,
            event_type: row.event_type.clone(),
            payload: row.payload.clone().into(),
        };
        for (row, seen) in some.iter().zip(view.see(connection, some.iter().map(event).collect()).await?) {
            cursor = cursor.moved_to(row.place);
            let Some(seen) = seen else { continue };
            let body = raw_json(seen.body.as_deref().unwrap_or("null").as_bytes())?;
            bytes += body.get().len() as i64;
            let (id, event_type) = (row.place.id, row.event_type.clone());
            events.push(FeedEvent {
                id,
                event_type,
                inserted_at: id::time_of(id),
                delivery_ids: row.delivery_ids.clone(),
                dialect: seen.dialect,
                body,
            });
        }
        if bytes > PAGE_BYTES || began.elapsed() > PAGE_TIME {
            break;
        }
    }
    Ok((events, cursor))
}

/// Returns the cursor, moved back if a restore has lost its event. Returns nothing if no place is sure
/// to give neither a gap nor a repeat.
async fn resume(
    connection: &mut PgConnection,
    account_id: AccountId,
    cursor: Cursor,
    horizon: Horizon,
) -> sqlx::Result<Option<Cursor>> {
    if was_stored(connection, account_id, cursor.after).await? {
        return Ok((cursor.after.feed_position < horizon.final_below).then_some(cursor));
    }

    // If the backup was made in the lost event's own epoch, the reader has had all that it kept of that epoch.
    if feed::history_of(connection, cursor.after).await? == Some(cursor.history) {
        let kept = feed::last_up_to(connection, account_id, cursor.after).await?;
        // A snapshot of a running machine comes back in the same epoch, and goes on writing in it.
        let epoch_has_ended = cursor.after.feed_position < horizon.epoch_start;
        let reader_had_it = id::time_of(kept.id).timestamp_millis() <= cursor.issued_at;
        return Ok((epoch_has_ended && reader_had_it).then(|| cursor.moved_to(kept)));
    }

    // This database never had that epoch, as when one backup is restored twice.
    match cursor.before_epoch {
        Some(place) if was_stored(connection, account_id, place).await? => Ok(Some(cursor.moved_to(place))),
        _ => Ok(None),
    }
}

/// A place with no id is the start of the feed or of an epoch. One at or below the floor was emptied by retention.
async fn was_stored(connection: &mut PgConnection, account_id: AccountId, place: Place) -> sqlx::Result<bool> {
    if place.id.is_nil() || feed::last_up_to(connection, account_id, place).await? == place {
        return Ok(true);
    }
    Ok(place <= feed::floor(connection, account_id).await?)
}

/// Merchants keep cursors for ever, so fields are only ever added at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Cursor {
    /// This is the last event that the reader got.
    pub after: Place,
    /// The cursor was issued at this time, in Unix milliseconds.
    pub issued_at: i64,
    /// This is a short hash of the history of that event's epoch.
    pub history: [u8; 4],
    /// This was the account's furthest removed event when the cursor was issued.
    pub floor: Uuid,
    /// This is the last event that the reader got from an earlier epoch, if that is known.
    pub before_epoch: Option<Place>,
}

impl Cursor {
    pub fn moved_to(self, place: Place) -> Self {
        let before_epoch = match place.epoch().cmp(&self.after.epoch()) {
            Ordering::Greater => Some(self.after),
            Ordering::Equal => self.before_epoch,
            Ordering::Less => None,
        };
        Self { after: place, before_epoch, ..self }
    }

    pub fn encode(self, account_id: AccountId) -> String {
        let mut bytes = Vec::new();
        put_place(&mut bytes, self.after);
        bytes.put_i64(self.issued_at);
        bytes.put_slice(&self.history);
        bytes.put_u128(self.floor.as_u128());
        if let Some(place) = self.before_epoch {
            put_place(&mut bytes, place);
        }
        let sum = checksum(account_id, &bytes);
        bytes.put_slice(&sum);
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    pub fn decode(text: &str, account_id: AccountId) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).ok()?;
        let (mut fields, sum) = bytes.split_last_chunk()?;
        if *sum != checksum(account_id, fields) {
            return None;
        }
        Some(Self {
            after: take_place(&mut fields)?,
            issued_at: fields.try_get_i64().ok()?,
            history: fields.try_get_u32().ok()?.to_be_bytes(),
            floor: Uuid::from_u128(fields.try_get_u128().ok()?),
            before_epoch: take_place(&mut fields),
        })
    }
}

fn put_place(bytes: &mut Vec<u8>, place: Place) {
    bytes.put_i64(place.feed_position);
    bytes.put_u128(place.id.as_u128());
}

fn take_place(fields: &mut &[u8]) -> Option<Place> {
    Some(Place { feed_position: fields.try_get_i64().ok()?, id: Uuid::from_u128(fields.try_get_u128().ok()?) })
}

/// A damaged cursor, or another account's, would skip events without a sign. This is no secret and guards no access.
fn checksum(account_id: AccountId, fields: &[u8]) -> [u8; 5] {
    let digest = Sha256::new().chain_update(account_id.to_be_bytes()).chain_update(fields).finalize();
    std::array::from_fn(|i| digest[i])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    prop_compose! {
        fn place()(feed_position: i64, id: u128) -> Place {
            Place { feed_position, id: Uuid::from_u128(id) }
        }
    }

    prop_compose! {
        fn cursor()(after in place(), before_epoch in prop::option::of(place()), issued_at: i64, history: [u8; 4], floor: u128) -> Cursor {
            Cursor { after, issued_at, history, floor: Uuid::from_u128(floor), before_epoch }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn comes_back_only_for_its_account(cursor in cursor(), account_id: i64) {
            let text = cursor.encode(account_id);
            prop_assert_eq!(form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>(), text.clone());
            prop_assert_eq!(Cursor::decode(&text, account_id), Some(cursor));
            prop_assert_eq!(Cursor::decode(&text, account_id ^ 1), None);
        }

        #[test]
        fn any_damage_is_noticed(cursor in cursor(), at: prop::sample::Index, other in ".{0,2}") {
            let text = cursor.encode(7);
            let at = at.index(text.len());
            let changed = format!("{}{other}{}", &text[..at], &text[at + 1..]);
            prop_assert_eq!(Cursor::decode(&changed, 7).is_some(), changed == text);
            prop_assert_eq!(Cursor::decode(&text[..at], 7), None);
        }
    }
}
