//! Finding and erasing what is in the archive, a file at a time, and then a file's old versions.

use std::collections::BTreeSet;

use serde_json::value::RawValue;
use uuid::Uuid;

use super::selection::{By, Selection, hash_of_publish};
use super::traces::{self, PaymentIdSet};
use crate::archive::{Archive, Error, OldVersions, Row};
use crate::model::{ErrorKind, ItemKind, PaymentIds};
use crate::ops::history::archive;
use crate::ops::history::bodies::RequestBody;
use crate::ops::history::deliveries::{DeliveryDetail, LoggedAttempt};
use crate::ops::history::events::EventDetail;
use crate::ops::{self, Ops, Result};
use crate::store::jobs::erasures::{Standing, items};
use crate::store::jobs::{self, Counts};

const EMPTY_PAYLOAD: &str = "{}";

/// What a selection takes in one file.
#[derive(Default)]
pub struct Found {
    pub events: Vec<Standing>,
    /// These deliveries are of other events, and their receivers' replies have the text.
    pub replies: Vec<Uuid>,
    pub searched: i64,
    /// These are the events, and those whose deliveries are among `replies`.
    rows: BTreeSet<Uuid>,
    payment_ids: PaymentIdSet,
    hashes: Vec<Uuid>,
    quoting_webhooks: BTreeSet<Uuid>,
}

impl Found {
    fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn add(&mut self, selection: &Selection, event: EventDetail) {
        let is_taken =
            selection.takes(event.id, event.account_id, event.payload.get(), event.idempotency_key.as_deref())
                || event.deliveries.iter().any(|one| selection.is_in(Some(one.body.text())))
                || selection.is_in(event.callback_url.as_deref());
        let is_named = |one: &DeliveryDetail| {
            let is_listed = selection.lists(ItemKind::Replies, one.delivery.id);
            one.attempts.iter().flat_map(reply_texts).any(|text| is_listed || selection.is_in(Some(text)))
        };
        for one in event.deliveries.iter().filter(|one| is_taken || is_named(one)) {
            if !is_taken {
                self.rows.insert(event.id);
                self.replies.push(one.delivery.id);
            }
            if one.attempts.iter().any(|attempt| attempt.error_kind == Some(ErrorKind::QUOTES_RECEIVER)) {
                self.quoting_webhooks.insert(one.delivery.webhook_id);
            }
        }
        if is_taken {
            self.rows.insert(event.id);
            let payload = event.payload.get().as_bytes();
            self.payment_ids.add(event.account_id, &event.payment_ids, payload);
            self.hashes.extend(hash_of_publish(event.account_id, payload, event.idempotency_key.as_deref()));
            let never_arrived = event.deliveries.iter().filter(|one| !one.has_arrived()).count() as i64;
            let EventDetail { id, account_id, idempotency_key, .. } = event;
            self.events.push(Standing { id, account_id, idempotency_key, is_erased: false, pending: 0, never_arrived });
        }
    }
}

fn reply_texts(attempt: &LoggedAttempt) -> impl Iterator<Item = &String> {
    let headers = attempt.response_headers.iter().flatten().flat_map(|(name, value)| [name, value]);
    headers.chain(&attempt.response_excerpt).chain(&attempt.error)
}

pub async fn search(archive: &Archive, name: &str, selection: &Selection) -> Result<Found> {
    let (for_rows, for_events) = (selection.clone(), selection.clone());
    let add = move |found: &mut Found, event| found.add(&for_events, event);
    let (found, searched) = archive::gather(archive, name, move |row| may_reach(&for_rows, row), add).await?;
    Ok(Found { searched, ..found })
}

/// This rules out nearly every row without parsing its deliveries.
fn may_reach(selection: &Selection, row: &Row) -> bool {
    // An event that was archived in the middle of its erasure has the mark and still has its payload.
    let is_done = row.erased && row.payload == EMPTY_PAYLOAD;
    !is_done
        && selection.covers(row.id, row.account_id)
        && (matches!(selection.by, By::List(_))
            || selection.takes(row.id, row.account_id, &row.payload, row.idempotency_key.as_deref())
            || selection.is_in(row.callback_url.as_deref())
            || selection.is_in(Some(&row.deliveries)))
}

/// Erases what the selection takes in a file, and returns how many events it searched.
/// The file goes last, so that a repeat after a crash selects the same events.
pub async fn erase(ops: &Ops, erasure_id: Uuid, archive: &Archive, name: &str, selection: &Selection) -> Result<i64> {
    let found = search(archive, name, selection).await?;
    if found.is_empty() {
        // An earlier try may have been killed between its write and the flush to disk.
        archive.confirm(name).await?;
        return Ok(found.searched);
    }
    let event_ids: Vec<Uuid> = found.events.iter().map(|event| event.id).collect();
    items::add(&ops.db.pool, erasure_id, ItemKind::Event, &event_ids, false).await?;
    items::add(&ops.db.pool, erasure_id, ItemKind::Publish, &found.hashes, false).await?;
    items::add(&ops.db.pool, erasure_id, ItemKind::Replies, &found.replies, false).await?;
    let quoting_webhooks = Vec::from_iter(found.quoting_webhooks);
    traces::scrub_last_errors(&mut *ops.db.pool.acquire().await?, erasure_id, &quoting_webhooks).await?;
    traces::scrub(ops, erasure_id, |trace| found.payment_ids.has(trace)).await?;

    let (events, replies) = (BTreeSet::from_iter(event_ids), BTreeSet::from_iter(found.replies.iter().copied()));
    let rows = found.rows;
    archive::rewrite(archive, name, move |row| rows.contains(&row.id), move |event| scrub(event, &events, &replies))
        .await?;
    if !selection.is_of_notices() {
        let counts = Counts {
            erased_in_archive: found.events.len() as i64,
            never_arrived: found.events.iter().map(|event| event.never_arrived).sum(),
            replies: found.replies.len() as i64,
            ..Counts::default()
        };
        jobs::add_counts(&ops.db.pool, erasure_id, counts).await?;
    }
    Ok(found.searched)
}

/// Removes what `store::jobs::erasures::scrub` removes from the database.
fn scrub(event: &mut EventDetail, event_ids: &BTreeSet<Uuid>, replies: &BTreeSet<Uuid>) {
    let is_taken = event_ids.contains(&event.id);
    if is_taken {
        event.erased = true;
        event.payload = RawValue::from_string(EMPTY_PAYLOAD.to_owned()).expect("a constant object");
        event.payment_ids = PaymentIds::default();
        event.callback_url = None;
    }
    for one in event.deliveries.iter_mut().filter(|one| is_taken || replies.contains(&one.delivery.id)) {
        if is_taken {
            one.body = RequestBody::new(None);
        }
        if is_taken && one.delivery.to_callback_url {
            one.delivery.url.clear();
        }
        for attempt in &mut one.attempts {
            attempt.url.take_if(|_| is_taken && attempt.to_callback_url);
            attempt.request_headers.take_if(|_| is_taken);
            attempt.response_headers = None;
            attempt.response_excerpt = None;
            attempt.error = None;
        }
    }
}

/// Removes each of a file's old versions that holds what a selection takes. Describes each one that must stay.
/// `is_lost` says that the present version is deleted or damaged.
pub async fn remove_versions(
    archive: &Archive,
    file: &OldVersions,
    is_lost: bool,
    selections: [&Selection; 2],
) -> Result<Vec<String>> {
    let mut remaining = Vec::new();
    for id in &file.ids {
        let cause = match holds_any(&archive.at_version(id), &file.name, selections).await {
            Ok(false) => continue,
            Ok(true) if is_lost => {
                "the file is deleted or damaged, so this may be the last copy of other payers' events".to_owned()
            }
            Ok(true) => match archive.remove_version(&file.name, id).await {
                Err(Error::Refused(cause)) => {
                    format!(
                        "it is locked, or s3:DeleteObjectVersion (in MinIO, s3:DeleteObject) is not allowed ({cause})"
                    )
                }
                removed => {
                    removed?;
                    continue;
                }
            },
            Err(ops::Error::Archive(Error::Refused(_) | Error::Damaged(_))) => {
                "it cannot be read, so it may hold the text".to_owned()
            }
            Err(other) => return Err(other),
        };
        remaining.push(format!("{}, version {id}: {cause}", file.key));
    }
    Ok(remaining)
}

async fn holds_any(archive: &Archive, name: &str, selections: [&Selection; 2]) -> Result<bool> {
    for selection in selections.into_iter().filter(|selection| !selection.is_empty()) {
        if !search(archive, name, selection).await?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
