//! The archive, to which retention moves events instead of only removing them.
//!
//! The database records the archive's id, and a process may use only the archive whose marker has that id.

mod archiver;
mod files;
pub mod find;
mod open_file;

pub use archiver::{Archiver, record_wish};
pub use files::{gather, rewrite};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::archive::{self, Archive};
use crate::ops::{Change, Error, Ops, Result};
use crate::store::history::archive::{self as record, ArchiveRow};
use crate::store::history::audit::Entry;
use crate::store::jobs;

#[derive(Debug, Serialize, ToSchema)]
pub struct ArchiveStatus {
    /// Where the node that started last has reached it.
    pub url: String,
    /// How far it has fallen behind, beyond its allowed lag; 0 if it is on time.
    pub overdue_seconds: f64,
    /// Why a node failed to archive in the last two minutes.
    pub problem: Option<String>,
}

/// Returns nothing if the database has no archive.
pub async fn status(ops: &Ops) -> Result<Option<ArchiveStatus>> {
    let recorded = record::get(&ops.db.pool).await?;
    Ok(recorded.map(|row| ArchiveStatus { url: row.url, overdue_seconds: row.overdue_seconds, problem: row.problem }))
}

/// Returns the database's archive, or nothing if it has none. Fails if this process cannot reach that same one.
pub async fn reach(ops: &Ops) -> Result<Option<Archive>> {
    match record::get(&ops.db.pool).await? {
        Some(recorded) => Ok(Some(open_recorded(ops, &recorded).await?)),
        None => Ok(None),
    }
}

/// Returns the name of the file that is being written. Once it is closed, each event that was read for the archive
/// until now can be found in its file, or has stayed in the database.
pub async fn open_file(ops: &Ops) -> Result<Option<String>> {
    Ok(record::get(&ops.db.pool).await?.and_then(|recorded| recorded.open_file))
}

async fn open_recorded(ops: &Ops, recorded: &ArchiveRow) -> archive::Result<Archive> {
    let Some(location) = &ops.archive else { return Err(archive::Error::NoUrl { recorded: recorded.url.clone() }) };
    let archive = location.open().await?;
    if recorded.id.is_none() {
        return Err(archive::Error::NotReached);
    }
    match archive.id().await? {
        None => Err(archive::Error::NoMarker { url: location.to_string() }),
        id if id == recorded.id => Ok(archive),
        _ => Err(archive::Error::Other { url: location.to_string(), recorded: recorded.url.clone() }),
    }
}

/// Makes the database forget its archive, so that retention only removes again. The files stay as they are.
pub async fn turn_off(change: &mut Change) -> Result<()> {
    let recorded = record::get(&mut *change.tx).await?.ok_or(Error::NotFound("archive"))?;
    record::delete(&mut *change.tx).await?;
    let unreached = format!("{}: the archive was turned off while this erasure ran", recorded.url);
    jobs::add_remaining_to_erasures(&mut change.tx, &unreached).await?;
    let details = json!({"url": recorded.url, "open_file": recorded.open_file});
    change.audit(Entry { action: "archive.off", account_id: None, subject: None, details }).await
}
