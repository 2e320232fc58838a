//! Finding events, whether or not a webhook subscribed to them.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::event_record::{self, EventDetail};
use crate::ops::input::filter::{EventSearch, Paging};
use crate::ops::{Error, Ops, Result, Scope};
use crate::store::history::{event_search, sizes};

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
    let found = event_search::find(&mut tx, &filter, paging.before, paging.to_fetch()).await?;
    let sizes = sizes::of_events(&mut tx, &found.ids).await?;
    let mut ids = sizes::batches(&sizes, PAGE_BYTES).into_iter().next().unwrap_or_default();
    ids.truncate(paging.limit as usize);
    let mut events = event_record::load(&mut tx, scope, &ids).await?;
    tx.commit().await?;

    events.reverse();
    let resume_after = if ids.len() < found.ids.len() { ids.last().copied() } else { found.stopped_at };
    Ok(EventPage { events, next_cursor: resume_after.map(Paging::cursor_after) })
}

pub async fn show(ops: &Ops, scope: Scope, id: Uuid) -> Result<EventDetail> {
    let mut tx = ops.db.begin_lookup().await?;
    let mut found = event_record::load(&mut tx, scope, &[id]).await?;
    tx.commit().await?;
    found.pop().ok_or(Error::NotFound("event"))
}
