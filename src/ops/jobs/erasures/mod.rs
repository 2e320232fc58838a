//! Erasure: a job that removes events' payloads, and all that was made from them or could echo them.
//!
//! Events only move from the database to the archive, so searching them in that order misses none.

mod archived;
mod preview;
mod record;
mod selection;
mod sought;
mod stored;
mod traces;

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::VariantArray;
use uuid::Uuid;

use super::count_running;
use crate::archive::Error::{Damaged, Refused};
use crate::model::{ErasureStage, Filter, ItemKind, JobKind, Purpose, id};
use crate::ops::history::archive;
use crate::ops::{Change, Error, Ops, Result};
use crate::store::cluster;
use crate::store::history::audit::Entry;
use crate::store::history::{feed, id_above_all};
use crate::store::jobs::erasures::items;
pub use crate::store::jobs::erasures::items::Item;
use crate::store::jobs::{self, Among, Counts, Job, NewJob, Progress, Step};
pub use preview::{QUICK_COUNT, count, list};
pub use record::{BY_LIST, BY_TEXT, Erasure, ErasureCount, ErasurePage, NOW};
use selection::By;
pub use selection::Selection;
use sought::Sought;

pub const ALL: Among = Among { kind: Some(JobKind::Erasure), account_id: None };

/// A step lists a day's files once, and begins with no more of them after this long.
const FILES_STEP: Duration = Duration::from_secs(5);

/// Where the search of the archive stands.
#[derive(Serialize, Deserialize)]
enum ArchiveCursor {
    /// This file may hold events as they were before their erasure, so it must be closed first.
    OpenFile(Option<String>),
    After(String),
}

enum InStage {
    Moved { resume_after: serde_json::Value, counts: Counts },
    Waits(String),
    Ended,
}

/// One step of one erasure.
struct Erasing<'a> {
    ops: &'a Ops,
    job: &'a Job,
    asked: Selection,
    notices: Selection,
}

/// Stores the job. It covers the events that were stored before it. With `now` it waits for no pending delivery.
pub async fn create(change: &mut Change, selection: &Selection, now: bool, count: &ErasureCount) -> Result<Job> {
    let above_stored = id_above_all(&mut *change.tx, &change.ops.db.clock).await?;
    // Events may have gone to the archive while the clock was fast.
    let id = above_stored.max(feed::newest_removed(&mut change.tx).await?.map(id::new_after).unwrap_or_default());
    let sealed_text = match selection.text() {
        Some(text) => Some(change.seal(Purpose::Erasure(id), text.typed.as_bytes()).await?),
        None => None,
    };
    let Filter { event_id, since, until, .. } = selection.filter;
    let account_id = selection.filter.only_account();
    let ErasureCount { matched, lower_bound, .. } = *count;
    let (by_text, by_list) = (sealed_text.is_some(), matches!(selection.by, By::List(_)));
    let details = json!({
        "event_id": event_id, "since": since, "until": until, BY_TEXT: by_text, BY_LIST: by_list, NOW: now,
        "matched": matched, "lower_bound": lower_bound,
    });
    change.audit(Entry { action: "erasure.create", account_id, subject: Some(id.to_string()), details }).await?;

    let mut filter = selection.filter.to_json();
    for (name, _) in [(BY_TEXT, by_text), (BY_LIST, by_list), (NOW, now)].into_iter().filter(|(_, is_set)| *is_set) {
        filter[name] = json!("true");
    }
    for &kind in ItemKind::VARIANTS {
        items::add(&mut *change.tx, id, kind, &selection.listed(kind), false).await?;
    }
    let counts = Counts { matched, ..Counts::default() };
    let progress = Progress { stage: Some(ErasureStage::Database), resume_after: None, counts };
    let new = NewJob { id, kind: JobKind::Erasure, account_id: None, filter, sealed_text, lower_bound, progress };
    Ok(jobs::insert(&mut change.tx, new).await?)
}

/// Returns the next part of all that erasures have taken. There is none at the end.
pub async fn taken(ops: &Ops, after: Option<Item>) -> Result<Vec<Item>> {
    Ok(items::of_all(&ops.db, after, 5_000).await?)
}

pub(super) async fn step(ops: &Ops, job: &Job) -> Result<Step> {
    // An erasure scrubs the payment ids in filters, and those jobs would then miss the rest of their matches.
    if count_running(ops, JobKind::Cancellation).await? + count_running(ops, JobKind::Retraction).await? > 0 {
        return Ok(Step::Wait("a cancellation or a retraction that is running".to_owned()));
    }
    let erasing = Erasing::new(ops, job).await?;
    let stage = job.stage.unwrap_or(ErasureStage::Database);
    let result = match stage {
        ErasureStage::Database => erasing.next_page(&erasing.asked).await?,
        ErasureStage::Pending => erasing.erase_awaited().await?,
        ErasureStage::Archive => erasing.next_file(&erasing.asked).await?,
        ErasureStage::Notices => erasing.next_page(&erasing.notices).await?,
        ErasureStage::ArchivedNotices => erasing.next_file(&erasing.notices).await?,
        ErasureStage::OldVersions => erasing.next_old_versions().await?,
    };
    let progress = match result {
        InStage::Waits(cause) => return Ok(Step::Wait(cause)),
        InStage::Moved { resume_after, counts } => {
            Progress { stage: Some(stage), resume_after: Some(resume_after), counts }
        }
        InStage::Ended => match ErasureStage::VARIANTS.iter().skip_while(|one| **one != stage).nth(1) {
            Some(next) => Progress { stage: Some(*next), ..Progress::default() },
            None => return Ok(Step::Done),
        },
    };
    jobs::save(&ops.db.pool, job, progress).await?;
    Ok(Step::More)
}

impl<'a> Erasing<'a> {
    async fn new(ops: &'a Ops, job: &'a Job) -> Result<Self> {
        let by = match &job.sealed_text {
            Some(sealed) => By::Text(Sought::new(&ops.vault.open_text(Purpose::Erasure(job.id), sealed)?)),
            None if job.is(BY_LIST) => Selection::of_list(items::of(&ops.db, job.id, ItemKind::VARIANTS).await?).by,
            None => By::FilterAlone,
        };
        let quoting = items::of(&ops.db, job.id, &[ItemKind::Errors]).await?;
        let notices = Selection::of_notices(quoting.iter().map(|webhook| webhook.id).collect());
        Ok(Self { ops, job, asked: Selection { filter: job.stored_filter()?, by, before: job.bound() }, notices })
    }

    async fn next_page(&self, selection: &Selection) -> Result<InStage> {
        let Self { ops, job, .. } = *self;
        if selection.is_empty() {
            return Ok(InStage::Ended);
        }
        let Some(page) = stored::next_page(ops, selection, job.cursor()?).await? else {
            if !selection.is_of_notices() {
                traces::scrub_orphans(ops, job.id, selection).await?;
            }
            return Ok(InStage::Ended);
        };
        items::add(&ops.db.pool, job.id, ItemKind::Event, &page.event_ids, true).await?;
        for some in page.event_ids.chunks(stored::ERASED) {
            stored::erase(ops, job.id, selection, some, job.is(NOW) || selection.is_of_notices()).await?;
        }
        stored::erase_replies(ops, job.id, &page.replies).await?;
        let searched = if selection.is_of_notices() { 0 } else { page.searched };
        let counts = Counts { searched, replies: page.replies.len() as i64, ..Counts::default() };
        Ok(InStage::Moved { resume_after: json!(page.last), counts })
    }

    /// Erases the events whose deliveries have ended since the search found them.
    async fn erase_awaited(&self) -> Result<InStage> {
        let Self { ops, job, .. } = *self;
        let (mut before, mut waiting) = (Uuid::max(), 0);
        loop {
            let awaited = items::awaited(&ops.db, job.id, before, stored::ERASED as i64).await?;
            let Some(last) = awaited.last() else { break };
            before = *last;
            waiting += stored::erase(ops, job.id, &self.asked, &awaited, job.is(NOW)).await?;
        }
        let events = match waiting {
            0 => return Ok(InStage::Ended),
            1 => "1 event has".to_owned(),
            many => format!("{many} events have"),
        };
        Ok(InStage::Waits(format!("{events} pending deliveries. The same erasure with `now` would fail them")))
    }

    async fn next_file(&self, selection: &Selection) -> Result<InStage> {
        let Self { ops, job, .. } = *self;
        let Some(archive) = archive::reach(ops).await?.filter(|_| !selection.is_empty()) else {
            return Ok(InStage::Ended);
        };
        if cluster::get(&ops.db.pool).await?.is_copy {
            let cause = "the archive belongs to the original of this restored copy, until `pixhook resume`";
            return Ok(InStage::Waits(cause.to_owned()));
        }
        let open_file = archive::open_file(ops).await?;
        let after = match job.cursor()? {
            None => return Ok(moved(ArchiveCursor::OpenFile(open_file), 0)),
            Some(ArchiveCursor::OpenFile(name)) if name.is_some() && name == open_file => {
                let cause = "a node that archives must first finish the file that is being written";
                return Ok(InStage::Waits(cause.to_owned()));
            }
            Some(ArchiveCursor::OpenFile(_)) => None,
            Some(ArchiveCursor::After(name)) => Some(name),
        };
        let names = archive.files_after(after.as_deref(), selection.days()).await?;
        let (began, mut searched) = (Instant::now(), 0);
        for name in &names {
            match archived::erase(ops, job.id, &archive, name, selection).await {
                Err(Error::Archive(Damaged(_))) => jobs::add_remaining(&ops.db.pool, job.id, &[damaged(name)]).await?,
                result => searched += result?,
            }
            if began.elapsed() > FILES_STEP || Some(name) == names.last() {
                let searched = if selection.is_of_notices() { 0 } else { searched };
                return Ok(moved(ArchiveCursor::After(name.clone()), searched));
            }
        }
        archive.remove_partial_files().await?;
        Ok(InStage::Ended)
    }

    async fn next_old_versions(&self) -> Result<InStage> {
        let Self { ops, job, .. } = *self;
        let Some(archive) = archive::reach(ops).await? else { return Ok(InStage::Ended) };
        let file = match archive.next_old_versions(job.cursor::<String>()?.as_deref()).await {
            Err(Refused(cause)) => {
                let unknown = format!("any old versions in the bucket: s3:ListBucketVersions is not allowed ({cause})");
                jobs::add_remaining(&ops.db.pool, job.id, &[unknown]).await?;
                None
            }
            listed => listed?,
        };
        let Some(file) = file else { return Ok(InStage::Ended) };
        let is_lost = file.is_deleted || job.remaining.contains(&damaged(&file.name));
        let remaining = archived::remove_versions(&archive, &file, is_lost, [&self.asked, &self.notices]).await?;
        jobs::add_remaining(&ops.db.pool, job.id, &remaining).await?;
        Ok(moved(file.name, 0))
    }
}

fn moved(cursor: impl Serialize, searched: i64) -> InStage {
    InStage::Moved { resume_after: json!(cursor), counts: Counts { searched, ..Counts::default() } }
}

fn damaged(name: &str) -> String {
    format!("{name}: it is damaged, so it may hold the text")
}
