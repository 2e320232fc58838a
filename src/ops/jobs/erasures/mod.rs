//! Erasure: a job that removes events' payloads, and all that was made from them or could echo them.
//!
//! Events only move from the database to the archive, so searching them in that order misses none.

mod archived;
mod count;
mod record;
mod selection;
mod stored;
mod traces;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::model::{ErasureStage, Filter, JobKind, Purpose, Time};
use crate::ops::history::archive;
use crate::ops::{Change, Ops, Result};
use crate::store::cluster;
use crate::store::history::audit::Entry;
use crate::store::history::id_above_all;
use crate::store::jobs::{self, Among, Counts, Job, NewJob, Progress, Step};
pub use count::{QUICK_COUNT, count};
pub use record::{BY_TEXT, Erasure, ErasureCount, ErasurePage};
pub use selection::Selection;

pub const ALL: Among = Among { kind: Some(JobKind::Erasure), account_id: None };

/// This node's idea of the database's time is off by less than this.
const CLOCK_MARGIN: Duration = Duration::from_secs(1);

/// Where the search of the archive stands.
#[derive(Serialize, Deserialize)]
enum ArchiveCursor {
    /// A file that was begun by this time may hold events as they were before their erasure, so it must be closed first.
    OpenFile(Time),
    After(String),
}

enum InStage {
    Moved { resume_after: serde_json::Value, searched: i64 },
    Waits(&'static str),
    Ended,
}

/// One stage of one erasure.
struct Stage<'a> {
    ops: &'a Ops,
    job: &'a Job,
    selection: Selection,
    /// It takes only the events with an id below this.
    before: Uuid,
}

/// Stores the job. It covers the events that were stored before it.
pub async fn create(change: &mut Change, selection: &Selection, count: &ErasureCount) -> Result<Job> {
    let id = id_above_all(&mut *change.tx, &change.ops.db.clock).await?;
    let sealed_text = match &selection.containing {
        Some(text) => Some(change.seal(Purpose::Erasure(id), text.as_bytes()).await?),
        None => None,
    };
    let Selection { event_id, account_id, .. } = *selection;
    let ErasureCount { matched, lower_bound, .. } = *count;
    let details =
        json!({"event_id": event_id, "by_text": sealed_text.is_some(), "matched": matched, "lower_bound": lower_bound});

    change.audit(Entry { action: "erasure.create", account_id, subject: Some(id.to_string()), details }).await?;

    let mut filter = Filter { event_id, account_id, ..Filter::default() }.to_json();
    if sealed_text.is_some() {
        filter[BY_TEXT] = json!("true");
    }
    let counts = Counts { matched, ..Counts::default() };
    let progress = Progress { stage: Some(ErasureStage::Database), resume_after: None, counts };
    let new = NewJob { id, kind: JobKind::Erasure, account_id: None, filter, sealed_text, lower_bound, progress };
    Ok(jobs::insert(&mut change.tx, new).await?)
}

pub(super) async fn step(ops: &Ops, job: &Job) -> Result<Step> {
    // An erasure scrubs the payment ids in filters, and those jobs would then miss the rest of their matches.
    let running = async |kind| jobs::count_running(&ops.db.pool, Among { kind: Some(kind), account_id: None }).await;
    if running(JobKind::Cancellation).await? + running(JobKind::Retraction).await? > 0 {
        return Ok(Step::Wait("a cancellation or a retraction that is running"));
    }
    let name = job.stage.unwrap_or(ErasureStage::Database);
    let stage = Stage::new(ops, job, name)?;
    let is_of_notices = stage.selection.is_of_notices();
    let result = match name {
        _ if is_of_notices && job.noted.is_empty() => InStage::Ended,
        ErasureStage::Database | ErasureStage::Notices => stage.next_page().await?,
        ErasureStage::Archive | ErasureStage::ArchivedNotices => stage.next_file().await?,
    };
    let progress = match result {
        InStage::Waits(cause) => return Ok(Step::Wait(cause)),
        InStage::Moved { resume_after, searched } => {
            let counts = Counts { searched: if is_of_notices { 0 } else { searched }, ..Counts::default() };
            Progress { stage: Some(name), resume_after: Some(resume_after), counts }
        }
        InStage::Ended => match stage.end(name).await? {
            None => return Ok(Step::Done),
            next => Progress { stage: next, ..Progress::default() },
        },
    };
    jobs::save(&ops.db.pool, job, progress).await?;
    Ok(Step::More)
}

impl<'a> Stage<'a> {
    fn new(ops: &'a Ops, job: &'a Job, stage: ErasureStage) -> Result<Self> {
        if matches!(stage, ErasureStage::Notices | ErasureStage::ArchivedNotices) {
            // A notice may have been written while the job ran.
            let selection = Selection::of_notices(job.noted.clone());
            return Ok(Self { ops, job, selection, before: Uuid::max() });
        }
        let sealed = job.sealed_text.as_ref();
        let text = sealed.map(|sealed| ops.vault.open_text(Purpose::Erasure(job.id), sealed)).transpose()?;
        let filter = job.stored_filter()?;
        let selection = Selection::new(filter.event_id, filter.account_id, text);
        Ok(Self { ops, job, selection, before: job.id })
    }

    async fn next_page(&self) -> Result<InStage> {
        let after = self.job.cursor()?;
        let Some(page) = stored::next_page(self.ops, &self.selection, after, self.before).await? else {
            return Ok(InStage::Ended);
        };
        stored::erase(self.ops, self.job.id, &self.selection, &page).await?;
        Ok(InStage::Moved { resume_after: json!(page.last), searched: page.searched })
    }

    async fn next_file(&self) -> Result<InStage> {
        let Some(archive) = archive::reach(self.ops).await? else { return Ok(InStage::Ended) };
        if cluster::get(&self.ops.db.pool).await?.is_copy {
            return Ok(InStage::Waits(
                "the archive belongs to the original of this restored copy, until `pixhook resume`",
            ));
        }
        let after = match self.job.cursor()? {
            None => {
                let cursor = ArchiveCursor::OpenFile(self.ops.db.clock.now() + CLOCK_MARGIN);
                return Ok(InStage::Moved { resume_after: json!(cursor), searched: 0 });
            }
            Some(ArchiveCursor::OpenFile(moment)) if !archive::is_settled(self.ops, moment).await? => {
                return Ok(InStage::Waits("a node that archives must first finish the file that is being written"));
            }
            Some(ArchiveCursor::OpenFile(_)) => None,
            Some(ArchiveCursor::After(name)) => Some(name),
        };
        let Some(name) = archived::next_file(&archive, &self.selection, after.as_deref()).await? else {
            archive.remove_partial_files().await?;
            // A disk that was unmounted meanwhile would have seemed to hold no more files.
            archive::reach(self.ops).await?;
            return Ok(InStage::Ended);
        };
        let searched = archived::erase(self.ops, self.job.id, &archive, &name, &self.selection, self.before).await?;
        Ok(InStage::Moved { resume_after: json!(ArchiveCursor::After(name)), searched })
    }

    /// Returns the next stage, or nothing if the erasure is done.
    async fn end(&self, stage: ErasureStage) -> Result<Option<ErasureStage>> {
        Ok(match stage {
            ErasureStage::Database => {
                traces::scrub_orphans(self.ops, self.job.id, &self.selection).await?;
                Some(ErasureStage::Archive)
            }
            ErasureStage::Archive => Some(ErasureStage::Notices),
            ErasureStage::Notices => Some(ErasureStage::ArchivedNotices),
            ErasureStage::ArchivedNotices => {
                // Only a process that reaches the archive may complete an erasure.
                archive::reach(self.ops).await?;
                None
            }
        })
    }
}
