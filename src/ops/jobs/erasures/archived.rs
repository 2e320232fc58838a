//! Finding and erasing the events that are in the archive, a file at a time.

use std::collections::BTreeSet;

use serde_json::value::RawValue;
use uuid::Uuid;

use super::selection::Selection;
use super::traces::{self, PaymentIdSet};
use crate::archive::{Archive, Row};
use crate::model::{ErrorKind, PaymentIds};
use crate::ops::history::archive;
use crate::ops::history::bodies::RequestBody;
use crate::ops::history::events::EventDetail;
use crate::ops::{Ops, Result};
use crate::store::jobs::{self, Counts};

const EMPTY_PAYLOAD: &str = "{}";

/// What a file's selected events have left outside it.
#[derive(Default)]
pub struct Found {
    pub events: i64,
    payment_ids: PaymentIdSet,
    quoting_webhooks: BTreeSet<Uuid>,
}

impl Found {
    fn add(&mut self, event: &EventDetail) {
        self.events += 1;
        self.payment_ids.add(event.account_id, &event.payment_ids, event.payload.get().as_bytes());
        let quoting = Some(ErrorKind::QUOTES_RECEIVER);
        for one in &event.deliveries {
            if one.attempts.iter().any(|attempt| attempt.error_kind == quoting) {
                self.quoting_webhooks.insert(one.delivery.webhook_id);
            }
        }
    }
}

/// Returns the first file after `after` that can hold a selected event.
pub async fn next_file(archive: &Archive, selection: &Selection, after: Option<&str>) -> Result<Option<String>> {
    let names = match selection.event_id {
        Some(event_id) => archive.files_of_event(event_id).await?,
        None => archive.files_after(after).await?,
    };
    Ok(names.into_iter().find(|name| Some(name.as_str()) > after))
}

/// Searches a file's events with an id below `before`. Returns what it found, and how many events the file has.
pub async fn search(archive: &Archive, name: &str, selection: &Selection, before: Uuid) -> Result<(Found, i64)> {
    archive::gather(archive, name, is_to_erase(selection, before), Found::add).await
}

/// Erases a file's selected events, and returns how many events it searched.
/// The file goes last, so that a repeat after a crash selects the same events.
pub async fn erase(
    ops: &Ops,
    erasure_id: Uuid,
    archive: &Archive,
    name: &str,
    selection: &Selection,
    before: Uuid,
) -> Result<i64> {
    let (found, searched) = search(archive, name, selection, before).await?;
    if found.events == 0 {
        // An earlier try may have been killed between its write and the flush to disk.
        archive.confirm(name).await?;
        return Ok(searched);
    }
    traces::scrub_last_errors(ops, erasure_id, &Vec::from_iter(found.quoting_webhooks)).await?;
    traces::scrub_filters(ops, |account_id, value| found.payment_ids.has(account_id, value)).await?;

    let erased = archive::rewrite(archive, name, is_to_erase(selection, before), scrub).await?;
    if !selection.is_of_notices() {
        let counts = Counts { erased_in_archive: erased.len() as i64, ..Counts::default() };
        jobs::add_counts(&ops.db.pool, erasure_id, counts).await?;
    }
    Ok(searched)
}

fn is_to_erase(selection: &Selection, before: Uuid) -> impl Fn(&Row) -> bool + Send + 'static {
    let selection = selection.clone();
    move |row| {
        // An event that was archived in the middle of its erasure has the mark and still has its payload.
        let is_done = row.erased && row.payload == EMPTY_PAYLOAD;
        !is_done && row.id < before && selection.takes(row.id, row.account_id, &row.payload)
    }
}

/// Removes what `store::jobs::erasures::scrub` removes from the database.
fn scrub(event: &mut EventDetail) {
    event.erased = true;
    event.payload = RawValue::from_string(EMPTY_PAYLOAD.to_owned()).expect("a constant object");
    event.payment_ids = PaymentIds::default();
    for delivery in &mut event.deliveries {
        delivery.body = RequestBody::new(None);
    }
    for attempt in event.deliveries.iter_mut().flat_map(|delivery| &mut delivery.attempts) {
        attempt.request_headers = None;
        attempt.response_headers = None;
        attempt.response_excerpt = None;
        attempt.error = None;
    }
}
