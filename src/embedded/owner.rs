//! The user that PostgreSQL runs as. It refuses to run as root.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Returns a place for temporary files that the owner can enter. Root's own may be private.
pub fn temp_dir() -> PathBuf {
    if is_root() { "/tmp".into() } else { std::env::temp_dir() }
}

pub enum Owner {
    Caller,
    Other { uid: u32, gid: u32 },
}

impl Owner {
    /// Root runs PostgreSQL as whoever owns the cluster already, or else as `postgres` or `nobody`.
    pub fn of(cluster: &Path) -> anyhow::Result<Self> {
        if !is_root() {
            return Ok(Self::Caller);
        }
        let present = fs::metadata(cluster).ok().filter(|cluster| cluster.uid() != 0);
        present
            .map(|cluster| Self::Other { uid: cluster.uid(), gid: cluster.gid() })
            .or_else(|| Self::named("postgres"))
            .or_else(|| Self::named("nobody"))
            .context("PostgreSQL does not run as root, and there is no user `postgres` or `nobody` to run it as")
    }

    fn named(user: &str) -> Option<Self> {
        let id = |which| {
            let output = Command::new("id").args([which, user]).output().ok()?;
            String::from_utf8_lossy(&output.stdout).trim().parse().ok()
        };
        Some(Self::Other { uid: id("-u")?, gid: id("-g")? })
    }

    /// Returns a command that runs as the owner, sees none of our secrets, and does not get the terminal's Ctrl-C.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let kept = std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH");
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(kept).env("LC_ALL", "C").current_dir("/").process_group(0);
        if let Self::Other { uid, gid } = *self {
            command.uid(uid).gid(gid);
        }
        command
    }

    /// Makes a directory the owner's, and closed to all others.
    pub fn make_private(&self, directory: &Path) -> std::io::Result<()> {
        if let Self::Other { uid, gid } = *self {
            chown(directory, Some(uid), Some(gid))?;
        }
        fs::set_permissions(directory, Permissions::from_mode(0o700))
    }

    /// Lets the owner pass through the data directory. The directories above it are not ours to change.
    pub fn allow_entry(&self, data_dir: &Path) -> anyhow::Result<()> {
        let can_enter = || self.command("/bin/sh").args(["-c", r#"test -x "$0""#]).arg(data_dir).status();
        if matches!(self, Self::Caller) || can_enter()?.success() {
            return Ok(());
        }
        fs::set_permissions(data_dir, Permissions::from_mode(fs::metadata(data_dir)?.mode() | 0o011))?;
        ensure!(
            can_enter()?.success(),
            "PostgreSQL does not run as root, and no other user can enter the directories above this one; \
             set PIXHOOK_DATA_DIR to a place such as /var/lib/pixhook"
        );
        Ok(())
    }
}

pub fn default_data_dir() -> PathBuf {
    // Root's home is closed to the user that PostgreSQL runs as.
    let home = dirs::data_local_dir().filter(|_| !is_root());
    home.unwrap_or_else(|| "/var/lib".into()).join("pixhook")
}
