//! The event feed: all of an account's events, each exactly once to a reader that follows the cursor.

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use super::deliveries::raw_json;
use super::feed_cursor::Cursor;
use super::feed_resume::resume;
use super::retention::Retention;
use crate::dialect;
use crate::model::{AccountId, Event, Time, message};
use crate::ops::input::params::Params;
use crate::ops::{Error, Ops, Result};
use crate::store::cluster;
use crate::store::history::feed::{self, FeedRow};
use crate::store::history::feed_lag;

/// A thousand of the largest events would not fit a node's memory.
const PAGE_BYTES: i64 = 4 * 1024 * 1024;

#[derive(Debug, Serialize, ToSchema)]
pub struct FeedEvent {
    pub id: Uuid,
    pub event_type: String,
    #[schema(value_type = String, format = DateTime)]
    pub inserted_at: Time,
    /// For an event of Owem's or FyPay's, this is the body that its webhook would get. For any other, it is the payload.
    #[schema(value_type = Object)]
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
    let lag_seconds = feed_lag::of_account(&mut tx, account_id, horizon).await?;
    let end = rows.iter().fold(start, |cursor, row| cursor.moved_to(row.place));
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
        events: rows.into_iter().map(|row| render(account_id, row)).collect::<Result<_>>()?,
        next_cursor: Cursor { issued_at: now, history, floor: floor.id, ..end }.encode(account_id),
        lag_seconds,
    })
}

fn render(account_id: AccountId, FeedRow { place, event_type, payload }: FeedRow) -> Result<FeedEvent> {
    let event = Event { id: place.id, account_id, event_type, payload: payload.into() };
    let body = raw_json(&dialect::feed_body(&event))?;
    Ok(FeedEvent { id: event.id, inserted_at: event.accepted_at(), event_type: event.event_type, body })
}
