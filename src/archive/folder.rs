//! Conditional writes in a folder, where `object_store` cannot replace a file on a condition.
//!
//! A lock would let one frozen process stop all the others. Instead a writer stages its file, removes what other
//! writers have staged for the same name, checks the condition, and renames. Of two that overlap, one finds
//! either that its staged file is gone or that the condition no longer holds.

use std::io::ErrorKind;
use std::sync::Arc;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode};
use uuid::Uuid;

use super::{Error, Result};

const STAGING: &str = "staging";

pub async fn put(
    store: &Arc<dyn ObjectStore>,
    root: &std::path::Path,
    name: &str,
    content: Bytes,
    mode: PutMode,
) -> Result<()> {
    let prefix = staged_prefix(name);
    let own = format!("{prefix}{}", Uuid::new_v4());
    let staged = Path::from_iter([STAGING, &own]);
    store.put(&staged, content.into()).await?;

    let published = async {
        remove_staged(root, |other| other.starts_with(&prefix) && other != own).await?;
        publish(store, &staged, &Path::from(name), mode).await
    };
    let result = published.await;
    if result.is_err() {
        // If this fails too, the file's next writer removes it.
        let _ = store.delete(&staged).await;
    }
    result
}

async fn publish(store: &Arc<dyn ObjectStore>, staged: &Path, target: &Path, mode: PutMode) -> Result<()> {
    let renamed = match mode {
        PutMode::Update(version) if store.head(target).await?.e_tag != version.e_tag => return Err(Error::Conflict),
        PutMode::Update(_) | PutMode::Overwrite => store.rename(staged, target).await,
        PutMode::Create => store.rename_if_not_exists(staged, target).await,
    };
    match renamed {
        Err(object_store::Error::NotFound { .. }) => Err(Error::Conflict),
        renamed => Ok(renamed?),
    }
}

/// Does what a killed writer of `name` may have left undone. Its content was on the disk before it got that name.
pub async fn finish_writes(root: &std::path::Path, name: &str) -> Result<()> {
    let prefix = staged_prefix(name);
    remove_staged(root, |staged| staged.starts_with(&prefix)).await?;
    let file = root.join(name);
    for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(root)) {
        tokio::fs::File::open(folder).await?.sync_all().await?;
    }
    Ok(())
}

/// `object_store` does not list its own unfinished files, so this reads the folder itself.
pub async fn remove_staged(root: &std::path::Path, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
    let mut entries = match tokio::fs::read_dir(root.join(STAGING)).await {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries?,
    };
    while let Some(entry) = entries.next_entry().await? {
        if !is_unwanted(&entry.file_name().to_string_lossy()) {
            continue;
        }
        match tokio::fs::remove_file(entry.path()).await {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed?,
        }
    }
    Ok(())
}

/// A staged name has no `.parquet`, so no query's pattern matches it.
fn staged_prefix(name: &str) -> String {
    format!("{}_", name.replace(['/', '.', '='], "_"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::archive::{Archive, Location, Version};

    const NAME: &str = "day=2026-03-01/a.parquet";

    async fn archive_with_a_file() -> (tempfile::TempDir, Archive, Version) {
        let root = tempfile::tempdir().unwrap();
        let location: Location = format!("file://{}", root.path().display()).parse().unwrap();
        let archive = location.open().await.unwrap();
        archive.create(NAME, "first".into()).await.unwrap();
        let version = Version(archive.store.head(&NAME.into()).await.unwrap().e_tag);
        (root, archive, version)
    }

    #[tokio::test]
    async fn a_writer_that_is_late_changes_nothing() {
        let (root, archive, first) = archive_with_a_file().await;
        archive.replace(NAME, "second".into(), first.clone()).await.unwrap();

        assert!(matches!(archive.create(NAME, "late".into()).await, Err(Error::Conflict)));
        assert!(matches!(archive.replace(NAME, "late".into(), first).await, Err(Error::Conflict)));
        assert_eq!(std::fs::read(root.path().join(NAME)).unwrap(), b"second");
        assert_eq!(std::fs::read_dir(root.path().join(STAGING)).unwrap().count(), 0);
    }

    #[tokio::test]
    async fn a_writer_that_froze_after_its_check_cannot_rename() {
        let (root, archive, first) = archive_with_a_file().await;
        let frozen = Path::from(format!("{STAGING}/{}frozen", staged_prefix(NAME)));
        archive.store.put(&frozen, "late".into()).await.unwrap();
        archive.replace(NAME, "second".into(), first).await.unwrap();

        let woken = publish(&archive.store, &frozen, &NAME.into(), PutMode::Overwrite).await;
        assert!(matches!(woken, Err(Error::Conflict)));
        assert_eq!(std::fs::read(root.path().join(NAME)).unwrap(), b"second");
    }
}
