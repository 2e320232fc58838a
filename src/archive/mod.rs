//! The archive: Parquet files in a folder or a bucket. `ops::history::archive` decides what goes into them.
//!
//! ```text
//! pixhook-archive.json             the marker, which holds the archive's id
//! day=2026-03-01/<id>.parquet      events that were published on that day, in UTC
//! ```
//!
//! A file is never deleted or renamed, and every write is conditional. So a process that was frozen in the middle
//! of a write, and wakes at any later time, can neither make a file again nor undo a change to it.

mod bucket;
mod error;
mod folder;
mod layout;
mod location;
mod reader;
mod writer;

use std::sync::Arc;

use bucket::Bucket;
pub use bucket::OldVersions;
use bytes::Bytes;
pub use error::{Error, Result};
use folder::Folder;
pub use layout::{day_of, file_name};
pub use location::Location;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
pub use reader::{Group, Reader, Version};
use tokio::runtime::Handle;
pub use writer::{Row, Writer};

#[derive(Clone)]
pub struct Archive {
    /// This only reads.
    store: Arc<dyn ObjectStore>,
    medium: Medium,
    /// If this is set, a file is read as it was in that old version.
    version_id: Option<String>,
}

#[derive(Clone)]
enum Medium {
    Folder(Arc<Folder>),
    Bucket(Arc<Bucket>),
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
        let folder = match &self.medium {
            Medium::Folder(folder) => folder.clone(),
            Medium::Bucket(bucket) => {
                return Ok(bucket.writes.put_opts(&name.into(), content.into(), mode.into()).await.map(drop)?);
            }
        };
        let (store, name) = (self.store.clone(), name.to_owned());
        off_thread(move || {
            let staged = folder.stage(&name, &content)?;
            let PutMode::Update(version) = mode else { return folder.publish(&staged, &name, false) };
            if Handle::current().block_on(store.head(&name.as_str().into()))?.e_tag != version.e_tag {
                folder.remove(&staged)?;
                return Err(Error::Conflict);
            }
            folder.publish(&staged, &name, true)
        })
        .await
    }

    /// Says whether the file is there. If so, it is durable, even if its writer was killed before making it so.
    pub async fn confirm(&self, name: &str) -> Result<bool> {
        match self.store.head(&Path::from(name)).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(false),
            found => found?,
        };
        let name = name.to_owned();
        self.in_folder(move |folder| folder.finish_writes(&name)).await?;
        Ok(true)
    }

    /// Removes what killed processes left half written. A write that is under way fails, and can be tried again.
    pub async fn remove_partial_files(&self) -> Result<()> {
        self.in_folder(|folder| folder.remove_staged(|_| true)).await.map(drop)
    }

    /// Returns nothing if the archive is in a bucket.
    async fn in_folder<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Folder) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Medium::Folder(folder) = self.medium.clone() else { return Ok(None) };
        off_thread(move || work(&folder).map(Some)).await
    }

    /// Returns the first file after `after` of which a bucket has kept old versions.
    pub async fn next_old_versions(&self, after: Option<&str>) -> Result<Option<OldVersions>> {
        let Medium::Bucket(bucket) = &self.medium else { return Ok(None) };
        bucket.next_old_versions(layout::DAY, after).await
    }

    /// Returns the archive for reading one old version of a file.
    pub fn at_version(&self, version_id: &str) -> Self {
        Self { version_id: Some(version_id.to_owned()), ..self.clone() }
    }

    pub async fn remove_version(&self, name: &str, version_id: &str) -> Result<()> {
        let Medium::Bucket(bucket) = &self.medium else { return Ok(()) };
        bucket.remove_version(name, version_id).await
    }

    /// Opens a file, and gives it to `work` on a thread that may block.
    pub async fn read<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, path, version_id) = (self.store.clone(), Path::from(name), self.version_id.clone());
        let result = off_thread(move || work(&Reader::open(store, path, version_id)?)).await;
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
