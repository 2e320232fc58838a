//! Making, starting and stopping the server of one data directory.
//!
//! Its processes all write to one open, locked `postgres.log`, so the lock is held exactly as long
//! as any of them lives. Unlike `postmaster.pid`, that cannot go stale.

use std::fs::{self, File};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use rustix::process::{Pid, Signal, kill_process};

use super::owner::Owner;

pub const SUPERUSER: &str = "pixhook";

/// The port only names the socket, since nothing listens on TCP.
pub const PORT: u16 = 5432;

/// macOS allows this many bytes in a socket's path, and Linux allows four more.
const LONGEST_SOCKET_PATH: usize = 103;

const POLL: Duration = Duration::from_millis(10);
const STOP_WITHIN: Duration = Duration::from_secs(120);

pub fn socket_in(directory: &Path) -> PathBuf {
    directory.join(format!(".s.PGSQL.{PORT}"))
}

pub struct Launch {
    pub bin_dir: PathBuf,
    pub settings: Vec<String>,
    /// Whether the data directory goes when the server stops.
    pub temporary: bool,
}

pub struct Server {
    pub data_dir: PathBuf,
    cluster: PathBuf,
    log: PathBuf,
}

/// What `postmaster.pid` says.
struct Postmaster {
    pid: Pid,
    socket_dir: PathBuf,
    is_ready: bool,
}

impl Server {
    pub fn in_directory(data_dir: PathBuf) -> Self {
        Self { cluster: data_dir.join("postgres"), log: data_dir.join("postgres.log"), data_dir }
    }

    /// Returns the version that made the data, if there is any.
    pub fn major_version(&self) -> Option<u32> {
        fs::read_to_string(self.cluster.join("PG_VERSION")).ok()?.trim().parse().ok()
    }

    pub fn is_running(&self) -> anyhow::Result<bool> {
        let log = lock_file(&self.log)?;
        if log.try_lock().is_err() {
            return Ok(true);
        }
        log.unlock()?;
        Ok(false)
    }

    /// Starts the server under a keeper, which stops it when `holders` has no writer left.
    pub fn start(&self, launch: &Launch, holders: File) -> anyhow::Result<()> {
        let log = lock_file(&self.log)?;
        log.lock()?;
        log.set_len(0)?;

        let owner = Owner::of(&self.cluster)?;
        if launch.temporary {
            owner.make_private(&self.data_dir)?;
        }
        owner.allow_entry(&self.data_dir)?;
        if !self.cluster.try_exists()? {
            self.initialize(&launch.bin_dir, &owner, &log)?;
        }

        let short_dir = self.short_socket_dir(&owner)?;
        let socket_dir = short_dir.as_deref().unwrap_or(&self.cluster);
        let mut keeper = owner.command("/bin/sh");
        keeper.args(["-c", include_str!("keeper.sh"), "pixhook-keeper"]);
        keeper.arg(short_dir.as_deref().unwrap_or(Path::new("")));
        keeper.arg(if launch.temporary { &self.data_dir } else { Path::new("") });
        keeper.arg(launch.bin_dir.join("postgres")).arg("-D").arg(&self.cluster);
        keeper.arg("-k").arg(format!("\"{}\"", socket_dir.to_string_lossy().replace('"', "\"\"")));
        keeper.args(["-p", &PORT.to_string(), "-c", "listen_addresses=", "-c", "log_checkpoints=off"]);
        keeper.args(launch.settings.iter().flat_map(|setting| ["-c", setting]));

        // A process id left by a crash may be another program's by now. PostgreSQL overlooks the one
        // named here, and still refuses to start if the old server's shared memory is in use.
        let _ = fs::remove_file(socket_dir.join(format!(".s.PGSQL.{PORT}.lock")));
        if let Some(stale) = self.postmaster() {
            keeper.env("PG_GRANDPARENT_PID", stale.pid.as_raw_nonzero().to_string());
        } else {
            let _ = fs::remove_file(self.cluster.join("postmaster.pid"));
        }

        let mut keeper = keeper.stdin(holders).stdout(log.try_clone()?).stderr(log).spawn()?;
        thread::spawn(move || keeper.wait());
        Ok(())
    }

    /// Builds the cluster aside and renames it, so that an interrupted first start leaves no half of one.
    fn initialize(&self, bin_dir: &Path, owner: &Owner, log: &File) -> anyhow::Result<()> {
        let draft = self.cluster.with_extension("new");
        if draft.try_exists()? {
            fs::remove_dir_all(&draft)?;
        }
        fs::create_dir(&draft)?;
        owner.make_private(&draft)?;

        let program = bin_dir.join("initdb");
        let mut initdb = owner.command(&program);
        // No password is needed, since only the owner and root can reach the socket.
        initdb.args(["--username", SUPERUSER, "--auth=trust", "--encoding=UTF8", "--locale=C", "-D"]).arg(&draft);
        initdb.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        if !initdb.status().with_context(|| format!("cannot run {}", program.display()))?.success() {
            return Err(self.failure("initdb failed"));
        }
        fs::rename(&draft, &self.cluster)?;
        Ok(File::open(&self.data_dir)?.sync_all()?)
    }

    /// Makes a private directory for the socket, if the cluster's own path is too long for one.
    fn short_socket_dir(&self, owner: &Owner) -> std::io::Result<Option<PathBuf>> {
        if socket_in(&self.cluster).as_os_str().len() <= LONGEST_SOCKET_PATH {
            return Ok(None);
        }
        let directory = tempfile::Builder::new().prefix("pixhook-socket-").tempdir_in("/tmp")?.keep();
        owner.make_private(&directory)?;
        Ok(Some(directory))
    }

    /// Returns the socket's directory. There is no time limit, as recovery from a crash has none.
    pub fn wait_until_ready(&self) -> anyhow::Result<PathBuf> {
        loop {
            if let Some(postmaster) = self.listening_postmaster().filter(|postmaster| postmaster.is_ready) {
                return Ok(postmaster.socket_dir);
            }
            if !self.is_running()? {
                return Err(self.failure("PostgreSQL did not start"));
            }
            thread::sleep(POLL);
        }
    }

    /// Asks for a fast, clean shutdown, and waits until every process has gone.
    pub fn stop(&self) -> anyhow::Result<()> {
        let log = lock_file(&self.log)?;
        let began = Instant::now();
        let mut asked = false;
        while log.try_lock().is_err() {
            ensure!(began.elapsed() < STOP_WITHIN, "PostgreSQL is still running; see {}", self.log.display());
            if !asked && let Some(postmaster) = self.listening_postmaster() {
                asked = kill_process(postmaster.pid, Signal::INT).is_ok();
            }
            thread::sleep(POLL);
        }
        Ok(log.unlock()?)
    }

    /// A server writes its file before it listens, so what is read after connecting is not stale.
    fn listening_postmaster(&self) -> Option<Postmaster> {
        UnixStream::connect(socket_in(&self.postmaster()?.socket_dir)).ok()?;
        self.postmaster()
    }

    fn postmaster(&self) -> Option<Postmaster> {
        let file = fs::read_to_string(self.cluster.join("postmaster.pid")).ok()?;
        let line = |number: usize| file.lines().nth(number - 1).unwrap_or_default();
        Some(Postmaster {
            pid: Pid::from_raw(line(1).parse::<i32>().ok()?.checked_abs()?)?,
            socket_dir: line(5).into(),
            is_ready: matches!(line(8).trim(), "ready" | "standby"),
        })
    }

    fn failure(&self, what: &str) -> anyhow::Error {
        let log = String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned();
        let lines: Vec<&str> = log.trim().lines().collect();
        let last_lines = lines[lines.len().saturating_sub(8)..].join("\n");
        anyhow!("{what}; {} ends:\n{last_lines}", self.log.display())
    }
}

pub fn lock_file(path: &Path) -> std::io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options().create(true).append(true).mode(0o600).open(path)
}
