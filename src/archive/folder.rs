//! An archive in a folder. The folder is held open, so whatever is mounted at its path meanwhile, the marker that was
//! checked and the files that are listed and written are all in one place.
//!
//! Writes are conditional. A lock would let one frozen process stop all the others. Instead a writer stages its file,
//! removes what other writers have staged for the same name, checks the condition, and renames. Of two that overlap,
//! one finds either that its staged file is gone or that the condition no longer holds.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{AtFlags, Dir, Mode, OFlags, linkat, mkdirat, openat, renameat, unlinkat};
use rustix::io::Errno;
use rustix::process::geteuid;
use uuid::Uuid;

use super::{Error, Result};

const STAGING: &str = "staging";

/// Whatever the umask allows, nobody but the owner and its group may read a payload.
const FILE_MODE: Mode = Mode::from_raw_mode(0o660);
const FOLDER_MODE: Mode = Mode::from_raw_mode(0o770);

/// Its methods block.
pub struct Folder(File);

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(File::open(path)?))
    }

    /// Returns nothing if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<String>> {
        Ok(unless_absent(self.entry(name))?.map(io::read_to_string).transpose()?)
    }

    /// Returns the names in one of its folders. `.` is the archive's own.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        let folder = self.entry(folder).map_err(|cause| Error::Store(format!("{folder}: {cause}")))?;
        let mut names = Vec::new();
        for entry in Dir::new(folder)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| !name.starts_with('.'));
        Ok(names)
    }

    /// Puts a file's content on the disk under another name, which it returns, and spoils the other writers of it.
    pub fn stage(&self, name: &str, content: &[u8]) -> Result<String> {
        let prefix = staged_prefix(name);
        let staged = format!("{prefix}{}", Uuid::new_v4());
        // On a full disk, each failed try would otherwise leave a part behind.
        self.remove_staged(|other| other.starts_with(&prefix))?;
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(openat(&self.0, &staged, flags, FILE_MODE)?);
        if let Some(replaced) = unless_absent(self.entry(name))? {
            take_owner(&file, &replaced)?;
        }
        file.write_all(content)?;
        file.sync_all()?;
        self.remove_staged(|other| other.starts_with(&prefix) && other != staged)?;
        Ok(staged)
    }

    /// Gives a staged file its name, durably.
    pub fn publish(&self, staged: &str, name: &str, may_replace: bool) -> Result<()> {
        if let Some((day, _)) = name.split_once('/') {
            self.make_folder(day)?;
        }
        let named = if may_replace {
            renameat(&self.0, staged, &self.0, name)
        } else {
            linkat(&self.0, staged, &self.0, name, AtFlags::empty())
        };
        self.remove(staged)?;
        match named {
            Err(Errno::NOENT | Errno::EXIST) => Err(Error::Conflict),
            Err(other) => Err(other.into()),
            Ok(()) => self.flush_name(name),
        }
    }

    /// Does what a killed writer of `name` may have left undone. Its content was on the disk before it got that name.
    pub fn finish_writes(&self, name: &str) -> Result<()> {
        let prefix = staged_prefix(name);
        self.remove_staged(|staged| staged.starts_with(&prefix))?;
        self.flush_name(name)
    }

    pub fn remove_staged(&self, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
        self.make_folder(STAGING)?;
        let staged = self.list(STAGING)?.into_iter().map(|name| format!("{STAGING}/{name}"));
        staged.filter(|name| is_unwanted(name)).try_for_each(|name| self.remove(&name))
    }

    /// Another writer may have removed it first.
    pub fn remove(&self, staged: &str) -> Result<()> {
        unless_absent(unlinkat(&self.0, staged, AtFlags::empty())).map(drop)
    }

    /// Takes away what other users may do with one of its folders.
    pub fn close_to_others(&self, folder: &str) -> Result<()> {
        let folder = self.entry(folder)?;
        let mode = folder.metadata()?.permissions().mode();
        if mode & 0o007 != 0 {
            folder.set_permissions(PermissionsExt::from_mode(mode & !0o007))?;
        }
        Ok(())
    }

    fn flush_name(&self, name: &str) -> Result<()> {
        if let Some((day, _)) = name.split_once('/') {
            self.entry(day)?.sync_all()?;
        }
        Ok(self.0.sync_all()?)
    }

    fn make_folder(&self, name: &str) -> Result<()> {
        match mkdirat(&self.0, name, FOLDER_MODE) {
            Err(Errno::EXIST) => Ok(()),
            Ok(()) if geteuid().is_root() => take_owner(&self.entry(name)?, &self.0),
            made => Ok(made?),
        }
    }

    fn entry(&self, name: &str) -> rustix::io::Result<File> {
        openat(&self.0, name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).map(File::from)
    }
}

/// A command may run as root, or as another member of the group. The nodes must still be able to use what it writes.
fn take_owner(new: &File, like: &File) -> Result<()> {
    let like = like.metadata()?;
    // Only root can give a file away, and only a member can give it to a group.
    let _ = fchown(new, Some(like.uid()), Some(like.gid())).or_else(|_| fchown(new, None, Some(like.gid())));
    Ok(new.set_permissions(PermissionsExt::from_mode(like.mode() & 0o2770))?)
}

fn unless_absent<T>(result: rustix::io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => Ok(Some(result?)),
    }
}

/// A staged name has no `.parquet`, so no query's pattern matches it.
fn staged_prefix(name: &str) -> String {
    format!("{STAGING}/{}_", name.replace(['/', '.', '='], "_"))
}

#[cfg(test)]
mod tests {
    use object_store::ObjectStoreExt;

    use super::*;
    use crate::archive::{Archive, Location, Version};

    const NAME: &str = "day=2026-03-01/a.parquet";

    async fn archive_with_a_file() -> (tempfile::TempDir, Archive, Version) {
        let root = tempfile::tempdir().unwrap();
        let location = Location::new(&format!("file://{}", root.path().display()), None).unwrap();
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
    async fn a_replaced_file_keeps_its_owner_and_mode() {
        let (root, archive, first) = archive_with_a_file().await;
        let path = root.path().join(NAME);
        let owner = if geteuid().is_root() { 65_534 } else { geteuid().as_raw() };
        std::os::unix::fs::chown(&path, Some(owner), None).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o604)).unwrap();
        archive.replace(NAME, "second".into(), first).await.unwrap();
        let replaced = path.metadata().unwrap();
        assert_eq!((replaced.uid(), replaced.mode() & 0o777), (owner, 0o600));
    }

    #[tokio::test]
    async fn a_writer_that_froze_after_its_check_cannot_rename() {
        let (root, archive, first) = archive_with_a_file().await;
        let folder = Folder::open(root.path()).unwrap();
        let frozen = folder.stage(NAME, b"late").unwrap();
        archive.replace(NAME, "second".into(), first).await.unwrap();

        assert!(matches!(folder.publish(&frozen, NAME, true), Err(Error::Conflict)));
        assert_eq!(std::fs::read(root.path().join(NAME)).unwrap(), b"second");
    }
}
