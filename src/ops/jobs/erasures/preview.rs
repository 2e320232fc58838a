//! Counting and listing what an erasure would take.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use uuid::Uuid;

use super::record::ErasureCount;
use super::selection::Selection;
use super::{archived, stored};
use crate::model::{NOTICES_ACCOUNT, id};
use crate::ops::history::archive;
use crate::ops::history::events::{self, EventDetail};
use crate::ops::input::filter::Paging;
use crate::ops::limiter::CountPermit;
use crate::ops::merchants::accounts;
use crate::ops::{Error, Ops, Result, Scope};
use crate::store::jobs::erasures::Standing;

/// A count that somebody's request waits for stops after this long.
pub const QUICK_COUNT: Duration = Duration::from_secs(3);

/// What was found in one page of the database, or in one file.
struct Part {
    file: Option<String>,
    events: Vec<Standing>,
    replies: Vec<Uuid>,
    searched: i64,
}

async fn search(ops: &Ops, selection: &Selection, mut add: impl FnMut(Part)) -> Result<()> {
    // A mistyped account would give an erasure that is done, and has taken nothing.
    if let Some(account_id) = selection.filter.only_account().filter(|id| *id != NOTICES_ACCOUNT) {
        accounts::get(ops, account_id).await?;
    }
    let mut after = None;
    while let Some(page) = stored::next_page(ops, selection, after).await? {
        let events = stored::standing(ops, &page.event_ids).await?;
        add(Part { file: None, events, replies: page.replies, searched: page.searched });
        after = Some(page.last);
    }
    let Some(archive) = archive::reach(ops).await? else { return Ok(()) };
    let mut after: Option<String> = None;
    loop {
        let names = archive.files_after(after.take().as_deref(), selection.days()).await?;
        if names.is_empty() {
            return Ok(());
        }
        for name in names {
            let archived::Found { events, replies, searched, .. } =
                archived::search(&archive, &name, selection).await?;
            add(Part { file: Some(name.clone()), events, replies, searched });
            after = Some(name);
        }
    }
}

/// Counts until all is counted or `time_limit` has passed, and tells `progress` the running totals.
pub async fn count(
    ops: &Ops,
    selection: &Selection,
    time_limit: Duration,
    _: &CountPermit,
    mut progress: impl FnMut(&ErasureCount),
) -> Result<ErasureCount> {
    let read_as = selection.text().map(|text| text.read_as);
    let has_wrong_check_digits = selection.text().is_some_and(|text| text.has_wrong_check_digits);
    let mut found = ErasureCount { read_as, has_wrong_check_digits, lower_bound: true, ..ErasureCount::default() };
    let add = |part: Part| {
        for event in part.events.iter().filter(|event| !event.is_erased) {
            let published_at = Some(id::time_of(event.id));
            found.matched += 1;
            found.in_database += i64::from(part.file.is_none());
            found.in_archive += i64::from(part.file.is_some());
            found.accounts.insert(event.account_id);
            found.first_published_at = found.first_published_at.or(published_at).min(published_at);
            found.last_published_at = found.last_published_at.max(published_at);
            found.pending += event.pending;
            found.never_arrived += event.never_arrived;
            found.keys_with_text += i64::from(part.file.is_none() && selection.is_in(event.idempotency_key.as_deref()));
        }
        found.replies += part.replies.len() as i64;
        found.searched += part.searched;
        progress(&found);
    };
    match tokio::time::timeout(time_limit, search(ops, selection, add)).await {
        Ok(Ok(())) => found.lower_bound = false,
        // The job may still be asked for, since another node may reach the archive.
        Ok(Err(Error::Archive(cause))) => found.archive_problem = Some(cause.to_string()),
        Ok(Err(error)) => return Err(error),
        Err(_timed_out) => {}
    }
    Ok(found)
}

#[derive(Default, Serialize)]
pub struct Listing {
    /// The newest comes first.
    pub events: Vec<EventDetail>,
    /// These of them are in the archive.
    pub archived: BTreeSet<Uuid>,
    /// These deliveries are of other events, and their receivers' replies have the text.
    pub replies: BTreeSet<Uuid>,
    pub next_cursor: Option<String>,
}

/// Every page searches everything. `progress` is told how many more events have been searched.
pub async fn list(ops: &Ops, selection: &Selection, paging: Paging, progress: impl Fn(i64)) -> Result<Listing> {
    let mut listing = Listing::default();
    // Each of the newest matches is here, with its file if it has one.
    let mut newest: BTreeMap<Uuid, Option<String>> = BTreeMap::new();
    let add = |part: Part| {
        for event in part.events.iter().filter(|event| !event.is_erased && event.id < paging.before) {
            newest.insert(event.id, part.file.clone());
            if newest.len() as i64 > paging.to_fetch() {
                newest.pop_first();
            }
        }
        listing.replies.extend(part.replies);
        progress(part.searched);
    };
    search(ops, selection, add).await?;
    let mut newest: Vec<(Uuid, Option<String>)> = newest.into_iter().rev().collect();
    listing.next_cursor = paging.cut(&mut newest, |(id, _)| *id);

    let mut by_file: BTreeMap<Option<String>, Vec<Uuid>> = BTreeMap::new();
    for (id, file) in newest {
        by_file.entry(file).or_default().push(id);
    }
    for (file, ids) in by_file {
        if let Some(name) = file
            && let Some(archive) = archive::reach(ops).await?
        {
            listing.archived.extend(&ids);
            listing
                .events
                .extend(archive::gather(&archive, &name, move |row| ids.contains(&row.id), Vec::push).await?.0);
        } else {
            listing.events.extend(ops.look_up(async |tx| events::load(ops, tx, Scope::Operator, &ids).await).await?);
        }
    }
    listing.events.sort_by_key(|event| std::cmp::Reverse(event.id));
    listing.events.iter_mut().for_each(EventDetail::write_bodies);
    Ok(listing)
}
