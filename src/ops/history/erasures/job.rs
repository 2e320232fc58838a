//! An erasure's work in the background. Any node or command may take its next step.
//!
//! A step can be repeated, also by two nodes at once. The lease only spares them the double work.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::json;
use uuid::Uuid;

use super::selection::Selection;
use super::{stored, traces};
use crate::model::{ErasureStage, Purpose};
use crate::ops::{Ops, Result};
use crate::store::history::erasures::jobs::{self, ErasureRow, Progress};

/// If a node dies in a step, another takes it after this long.
const LEASE: Duration = Duration::from_secs(10);
const AFTER_ERROR: Duration = Duration::from_secs(2);

/// Takes one step of the erasure that is longest due, or of the one named. Returns how long to rest after it,
/// or nothing if none was due.
pub async fn step(ops: &Ops, only: Option<Uuid>) -> Result<Option<Duration>> {
    let Some(erasure) = jobs::claim(&ops.db.pool, only, LEASE).await? else { return Ok(None) };
    // A stage that this release does not know is left to the newer one that wrote it.
    let Some(stage) = erasure.stage.known() else { return Ok(None) };
    let began = Instant::now();
    match work(ops, &erasure, stage).await {
        Ok(progress) => {
            // The job rests as long as it worked, on all nodes together, so a busy database gets more rest.
            let rest = began.elapsed();
            jobs::advance(&ops.db.pool, &erasure, progress, rest).await?;
            Ok(Some(rest))
        }
        Err(error) => {
            jobs::postpone(&ops.db.pool, &erasure, &error.to_string(), AFTER_ERROR).await?;
            Err(error)
        }
    }
}

async fn work(ops: &Ops, erasure: &ErasureRow, stage: ErasureStage) -> Result<Progress> {
    let selection = selection_of(ops, erasure, stage)?;
    let progress = in_database(ops, erasure, stage, &selection).await?;
    if let Some(progress) = progress {
        return Ok(progress);
    }

    let start_of = |stage| Progress { stage, resume_after: None, is_finished: false, searched: 0 };
    Ok(match stage {
        ErasureStage::Database => {
            traces::scrub_orphans(ops, erasure.id, &selection).await?;
            start_of(ErasureStage::Notices)
        }
        ErasureStage::Notices => Progress { is_finished: true, ..start_of(stage) },
    })
}

fn selection_of(ops: &Ops, erasure: &ErasureRow, stage: ErasureStage) -> Result<Selection> {
    if stage == ErasureStage::Notices {
        return Ok(Selection::of_notices(erasure.quoting_webhooks.clone()));
    }
    let sealed = erasure.sealed_text.as_ref();
    let text = sealed.map(|sealed| ops.vault.open_text(Purpose::Erasure(erasure.id), sealed)).transpose()?;
    Ok(Selection::new(erasure.event_id, erasure.account_id, text))
}

/// Erases the next page of the database's events. Returns nothing at the end of the stage.
async fn in_database(
    ops: &Ops,
    erasure: &ErasureRow,
    stage: ErasureStage,
    selection: &Selection,
) -> Result<Option<Progress>> {
    let after = resume_after(erasure)?.unwrap_or_default();
    // A notice may have been written while the job ran.
    let before = if selection.is_of_notices() { Uuid::max() } else { erasure.id };
    let Some(page) = stored::next_page(ops, selection, after, before).await? else { return Ok(None) };
    stored::erase(ops, erasure.id, selection, &page).await?;
    let searched = if selection.is_of_notices() { 0 } else { page.searched };
    Ok(Some(Progress { stage, resume_after: Some(json!(page.last)), is_finished: false, searched }))
}

fn resume_after<T: DeserializeOwned>(erasure: &ErasureRow) -> sqlx::Result<Option<T>> {
    erasure.resume_after.as_ref().map(T::deserialize).transpose().map_err(sqlx::Error::decode)
}
