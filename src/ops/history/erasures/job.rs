//! An erasure's work in the background. Any node or command may take its next step.
//!
//! Events only move from the database to the archive, so searching them in that order misses none.
//! A step can be repeated, also by two nodes at once. The lease only spares them the double work.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::selection::Selection;
use super::{archived, stored, traces};
use crate::model::{ErasureStage, Purpose, Time};
use crate::ops::history::archive;
use crate::ops::{Ops, Result};
use crate::store::cluster;
use crate::store::history::erasures::jobs::{self, ErasureRow, Progress};

/// If a node dies in a step, another takes it after this long.
const LEASE: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_secs(2);
/// This node's idea of the database's time is off by less than this.
const CLOCK_MARGIN: Duration = Duration::from_secs(1);

/// Where the search of the archive stands.
#[derive(Serialize, Deserialize)]
enum ArchiveCursor {
    /// A file that was begun by this time may hold events as they were before their erasure, so it must be closed first.
    OpenFile(Time),
    After(String),
}

enum StepResult {
    Moved { resume_after: serde_json::Value, searched: i64 },
    Waits(&'static str),
    StageEnded,
}

/// One stage of one erasure.
struct Job<'a> {
    ops: &'a Ops,
    erasure: &'a ErasureRow,
    selection: Selection,
    /// It takes only the events with an id below this.
    before: Uuid,
}

/// Takes one step of the erasure that is longest due, or of the one named. Returns how long to rest after it,
/// or nothing if there was none to take.
pub async fn step(ops: &Ops, only: Option<Uuid>) -> Result<Option<Duration>> {
    let Some(erasure) = jobs::claim(&ops.db.pool, only, LEASE).await? else { return Ok(None) };
    let stage = erasure.stage;
    let result = work(ops, &erasure, stage).await;
    if let Err(error) = &result {
        jobs::postpone(&ops.db.pool, &erasure, &error.to_string(), RETRY_AFTER).await?;
    }
    result
}

async fn work(ops: &Ops, erasure: &ErasureRow, stage: ErasureStage) -> Result<Option<Duration>> {
    let began = Instant::now();
    let job = Job::new(ops, erasure, stage)?;
    let result = match stage {
        _ if job.selection.is_of_notices() && erasure.quoting_webhooks.is_empty() => StepResult::StageEnded,
        ErasureStage::Database | ErasureStage::Notices => job.next_page().await?,
        ErasureStage::Archive | ErasureStage::ArchivedNotices => job.next_file().await?,
    };
    let progress = match result {
        StepResult::Moved { resume_after, searched } => {
            let searched = if job.selection.is_of_notices() { 0 } else { searched };
            Progress { stage, resume_after: Some(resume_after), is_finished: false, searched }
        }
        StepResult::Waits(cause) => {
            jobs::postpone(&ops.db.pool, erasure, cause, RETRY_AFTER).await?;
            return Ok(None);
        }
        StepResult::StageEnded => {
            let next = job.end_stage(stage).await?;
            Progress { stage: next.unwrap_or(stage), resume_after: None, is_finished: next.is_none(), searched: 0 }
        }
    };
    // The job rests as long as it worked, on all nodes together, so a busy database gets more rest.
    let rest = began.elapsed();
    jobs::advance(&ops.db.pool, erasure, progress, rest).await?;
    Ok(Some(rest))
}

impl<'a> Job<'a> {
    fn new(ops: &'a Ops, erasure: &'a ErasureRow, stage: ErasureStage) -> Result<Self> {
        if matches!(stage, ErasureStage::Notices | ErasureStage::ArchivedNotices) {
            // A notice may have been written while the job ran.
            let selection = Selection::of_notices(erasure.quoting_webhooks.clone());
            return Ok(Self { ops, erasure, selection, before: Uuid::max() });
        }
        let sealed = erasure.sealed_text.as_ref();
        let text = sealed.map(|sealed| ops.vault.open_text(Purpose::Erasure(erasure.id), sealed)).transpose()?;
        let selection = Selection::new(erasure.event_id, erasure.account_id, text);
        Ok(Self { ops, erasure, selection, before: erasure.id })
    }

    async fn next_page(&self) -> Result<StepResult> {
        let after = self.cursor()?.unwrap_or_default();
        let Some(page) = stored::next_page(self.ops, &self.selection, after, self.before).await? else {
            return Ok(StepResult::StageEnded);
        };
        stored::erase(self.ops, self.erasure.id, &self.selection, &page).await?;
        Ok(StepResult::Moved { resume_after: json!(page.last), searched: page.searched })
    }

    async fn next_file(&self) -> Result<StepResult> {
        let Some(archive) = archive::reach(self.ops).await? else { return Ok(StepResult::StageEnded) };
        if cluster::get(&self.ops.db.pool).await?.is_copy {
            return Ok(StepResult::Waits(
                "the archive belongs to the original of this restored copy, until `pixhook resume`",
            ));
        }
        let after = match self.cursor()? {
            None => {
                let cursor = ArchiveCursor::OpenFile(self.ops.db.clock.now() + CLOCK_MARGIN);
                return Ok(StepResult::Moved { resume_after: json!(cursor), searched: 0 });
            }
            Some(ArchiveCursor::OpenFile(moment)) if !archive::is_settled(self.ops, moment).await? => {
                return Ok(StepResult::Waits("a node that archives must first finish the file that is being written"));
            }
            Some(ArchiveCursor::OpenFile(_)) => None,
            Some(ArchiveCursor::After(name)) => Some(name),
        };
        let Some(name) = archived::next_file(&archive, &self.selection, after.as_deref()).await? else {
            archive.remove_partial_files().await?;
            // A disk that was unmounted meanwhile would have seemed to hold no more files.
            archive::reach(self.ops).await?;
            return Ok(StepResult::StageEnded);
        };
        let searched =
            archived::erase(self.ops, self.erasure.id, &archive, &name, &self.selection, self.before).await?;
        Ok(StepResult::Moved { resume_after: json!(ArchiveCursor::After(name)), searched })
    }

    /// Returns the next stage, or nothing if the erasure is done.
    async fn end_stage(&self, stage: ErasureStage) -> Result<Option<ErasureStage>> {
        Ok(match stage {
            ErasureStage::Database => {
                traces::scrub_orphans(self.ops, self.erasure.id, &self.selection).await?;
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

    fn cursor<T: DeserializeOwned>(&self) -> sqlx::Result<Option<T>> {
        self.erasure.resume_after.as_ref().map(T::deserialize).transpose().map_err(sqlx::Error::decode)
    }
}
