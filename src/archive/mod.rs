//! The archive: Parquet files in a folder or a bucket. `ops::history::archive` decides what goes into them.
//!
//! ```text
//! pixhook-archive.json             the marker, which holds the archive's id
//! day=2026-03-01/<id>.parquet      events that were published on that day, in UTC
//! ```
//!
//! A file is never deleted or renamed, and every write is conditional. So a process that was frozen in the middle
//! of a write, and wakes at any later time, can neither make a file again nor undo a change to it.

mod error;
mod folder;
mod layout;
mod location;
mod reader;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
pub use error::{Error, Result};
pub use layout::{day_of, file_name};
pub use location::Location;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
pub use reader::{Group, Reader, Version};
pub use writer::{Row, Writer};

#[derive(Clone)]
pub struct Archive {
    store: Arc<dyn ObjectStore>,
    /// This is set if the store is a folder.
    root: Option<PathBuf>,
}

impl Archive {
    /// Writes a file, whole and durably. Fails with [`Error::Conflict`] if it exists.
    pub async fn create(&self, name: &str, content: Bytes) -> Result<()> {
        self.put(name, content, PutMode::Create).await
    }

    /// Replaces a file, whole and durably. Fails with [`Error::Conflict`] unless it is still at `version`.
    pub async fn replace(&self, name: &str, content: Bytes, version: Version) -> Result<()> {
        self.put(name, content, PutMode::Update(UpdateVersion { e_tag: version.0, version: None })).await
    }

    async fn put(&self, name: &str, content: Bytes, mode: PutMode) -> Result<()> {
        match &self.root {
            Some(root) => folder::put(&self.store, root, name, content, mode).await,
            None => Ok(self.store.put_opts(&Path::from(name), content.into(), mode.into()).await.map(drop)?),
        }
    }

    /// Says whether the file is there. If so, it is durable, even if its writer was killed before making it so.
    pub async fn confirm(&self, name: &str) -> Result<bool> {
        match self.store.head(&Path::from(name)).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(false),
            found => found?,
        };
        if let Some(root) = &self.root {
            folder::finish_writes(root, name).await?;
        }
        Ok(true)
    }

    /// Removes what killed processes left half written. A write that is under way fails, and can be tried again.
    pub async fn remove_partial_files(&self) -> Result<()> {
        match &self.root {
            Some(root) => folder::remove_staged(root, |_| true).await,
            None => Ok(()),
        }
    }

    /// Opens a file, and gives it to `work` on a thread that may block.
    pub async fn read<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, path) = (self.store.clone(), Path::from(name));
        let result = off_thread(move || work(&Reader::open(store, path)?)).await;
        result.map_err(|error| match error {
            Error::Damaged(cause) => Error::Damaged(format!("{name}: {cause}")),
            other => other,
        })
    }
}

/// Runs work that blocks or computes for long, away from the threads that send.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|failure| Error::Store(failure.to_string()))?
}
