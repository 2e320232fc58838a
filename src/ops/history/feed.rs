//! The event feed: all of an account's events, each exactly once to a reader that follows the cursor.

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use super::deliveries::raw_json;
use super::feed_cursor::Cursor;
use crate::model::{AccountId, Event, Time, message};
use crate::ops::input::params::Params;
use crate::ops::{Error, Ops, Result};
use crate::store::history::feed::{FeedRow, Horizon, Place};
use crate::{dialect, store};

/// A thousand of the largest events would not fit a node's memory.
const PAGE_BYTES: i64 = 4 * 1024 * 1024;

#[derive(Debug, Serialize, ToSchema)]
pub struct FeedEvent {
    pub id: Uuid,
    pub event_type: String,
    #[schema(value_type = String, format = DateTime)]
    pub inserted_at: Time,
    /// The body that an Owem or FyPay webhook would get.
    #[schema(value_type = Object)]
    pub body: Box<RawValue>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FeedPage {
    /// Oldest first. Only an empty list means that the reader has caught up.
    pub events: Vec<FeedEvent>,
    /// Never null. Keep the latest, from an empty page too.
    pub next_cursor: String,
}

/// Takes `cursor` and `limit`. With no cursor it starts at the oldest event that is kept.
pub async fn read(ops: &Ops, account_id: AccountId, mut params: Params) -> Result<FeedPage> {
    let cursor = params.take("cursor", |text| Cursor::decode(text, account_id).ok_or_else(|| message!("bad-cursor")));
    let limit = params.limit();
    params.finish()?;

    let mut tx = ops.db.begin_lookup().await?;
    let horizon = store::history::feed::horizon(&mut tx).await?;
    let after = cursor.map_or(Ok(Place::default()), |cursor| resume_at(cursor, horizon))?;
    let rows = store::history::feed::read(&mut tx, account_id, after, horizon, limit, PAGE_BYTES).await?;
    let floor = store::history::feed::floor(&mut tx, account_id).await?;
    tx.commit().await?;

    let now = ops.db.clock.now().timestamp_millis();
    if let Some(cursor) = cursor {
        let too_old = i128::from(now) - i128::from(cursor.issued_at) > ops.retention.as_millis() as i128;
        // An event with an unfinished delivery outlives later ones, so being below the floor proves no loss by itself.
        let overtaken = floor > after && floor.id != cursor.floor;
        if too_old || overtaken {
            return Err(Error::Gone(message!("cursor-too-old")));
        }
    }
    let after = rows.last().map_or(after, |row| row.place);
    Ok(FeedPage {
        events: rows.into_iter().map(|row| render(account_id, row)).collect::<Result<_>>()?,
        next_cursor: Cursor { after, issued_at: now, history: horizon.history, floor: floor.id }.encode(account_id),
    })
}

fn resume_at(cursor: Cursor, horizon: Horizon) -> Result<Place> {
    if cursor.history != horizon.history {
        // One dump restored twice gives two servers the same epoch. All that this one stored in it is new to the reader.
        Ok(cursor.after.min(Place { feed_position: horizon.epoch_start, id: Uuid::nil() }))
    } else if cursor.after.feed_position < horizon.final_below {
        Ok(cursor.after)
    } else {
        Err(Error::Gone(message!("cursor-overtaken")))
    }
}

fn render(account_id: AccountId, FeedRow { place, event_type, payload }: FeedRow) -> Result<FeedEvent> {
    let event = Event { id: place.id, account_id, event_type, payload: payload.into() };
    let body = raw_json(&dialect::feed_body(&event))?;
    Ok(FeedEvent { id: event.id, inserted_at: event.accepted_at(), event_type: event.event_type, body })
}
