//! A local PostgreSQL that runs for as long as any pixhook process holds its data directory.
//!
//! In the directory, beside `postgres/` and `master.key`:
//! - `holders` is a named pipe that each holder keeps open. The kernel closes it however they end,
//!   and the keeper then stops the server.
//! - `holders.lock` is share-locked by each holder, so that one can tell whether it is alone.
//! - `turn.lock` lets one process at a time start, join or stop the server.

mod owner;
mod programs;
mod server;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
pub use owner::default_data_dir;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
pub use programs::bin_dir;
use server::{Launch, PORT, SUPERUSER, Server, lock_file};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::task::spawn_blocking;

const DATABASE: &str = "postgres";

/// One hold on the server. Dropping the last stops it in the background; [`Postgres::close`] waits.
pub struct Postgres {
    server: Server,
    socket_dir: PathBuf,
    holders: File,
    _pipe: File,
}

impl Postgres {
    /// Starts the directory's server, making it first if need be, or joins the one that runs.
    pub async fn open(data_dir: &Path) -> anyhow::Result<Self> {
        Self::open_with(data_dir, &[]).await
    }

    /// Works as [`Postgres::open`] does, with `name=value` settings that apply if this call starts the server.
    pub async fn open_with(data_dir: &Path, settings: &[&str]) -> anyhow::Result<Self> {
        Self::hold(data_dir, settings, false).await
    }

    /// Starts a server in a new directory that is removed when it stops, even if this process is killed.
    pub async fn temporary(settings: &[&str]) -> anyhow::Result<Self> {
        let directory = tempfile::Builder::new().prefix("pixhook-").tempdir_in(owner::temp_dir())?;
        let postgres = Self::hold(directory.path(), settings, true).await?;
        let _ = directory.keep();
        Ok(postgres)
    }

    async fn hold(data_dir: &Path, settings: &[&str], temporary: bool) -> anyhow::Result<Self> {
        let opening = async {
            fs::create_dir_all(data_dir)?;
            let data_dir = data_dir.canonicalize()?;
            // PostgreSQL reports the path as one line of `postmaster.pid`.
            ensure!(data_dir.to_str().is_some_and(|path| !path.contains('\n')), "its path must be one line of UTF-8");
            let server = Server::in_directory(data_dir);
            let bin_dir = programs::obtain(server.major_version()).await?;
            let launch = Launch { bin_dir, settings: settings.iter().map(ToString::to_string).collect(), temporary };
            spawn_blocking(move || Self::start_or_join(server, &launch)).await?
        };
        opening.await.with_context(|| format!("cannot open the embedded database in {}", data_dir.display()))
    }

    fn start_or_join(server: Server, launch: &Launch) -> anyhow::Result<Self> {
        let _turn = wait_for_turn(&server.data_dir)?;

        // The pipe comes first: if another holder is alive after that, the keeper has not seen it close.
        let pipe_path = server.data_dir.join("holders");
        let pipe = open_pipe(&pipe_path)?;
        let holders = lock_file(&server.data_dir.join("holders.lock"))?;
        if holders.try_lock().is_ok() {
            server.stop()?;
        }
        holders.lock_shared()?;

        if !server.is_running()? {
            server.start(launch, File::open(&pipe_path)?)?;
        }
        Ok(Self { socket_dir: server.wait_until_ready()?, server, holders, _pipe: pipe })
    }

    pub fn data_dir(&self) -> &Path {
        &self.server.data_dir
    }

    pub fn socket_path(&self) -> PathBuf {
        server::socket_in(&self.socket_dir)
    }

    pub fn options(&self) -> PgConnectOptions {
        let options = PgConnectOptions::new_without_pgpass().socket(&self.socket_dir).port(PORT);
        options.username(SUPERUSER).database(DATABASE).ssl_mode(PgSslMode::Disable)
    }

    pub fn url(&self) -> String {
        self.url_of(DATABASE)
    }

    /// Returns the URL of another database on this server. PostgreSQL's own programs take it too.
    pub fn url_of(&self, database: &str) -> String {
        let host = percent_encode(self.socket_dir.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        format!("postgres://{SUPERUSER}@{host}:{PORT}/{database}?sslmode=disable")
    }

    /// Returns the directory's master key in hex. It is made at the first call.
    pub fn master_key(&self) -> anyhow::Result<String> {
        let path = self.data_dir().join("master.key");
        let read_or_make = || -> std::io::Result<String> {
            let _turn = wait_for_turn(self.data_dir())?;
            if !path.try_exists()? {
                // A temporary file has mode 0600, and renaming it means that no crash leaves half a key.
                let mut file = tempfile::NamedTempFile::new_in(self.data_dir())?;
                writeln!(file, "{}", hex::encode(rand::random::<[u8; 32]>()))?;
                file.persist(&path)?.sync_all()?;
                File::open(self.data_dir())?.sync_all()?;
            }
            Ok(fs::read_to_string(&path)?.trim().to_owned())
        };
        read_or_make().with_context(|| format!("cannot read or make {}", path.display()))
    }

    /// Releases this hold. If no other process holds the server, it waits until that has stopped.
    pub async fn close(self) {
        let closing = async { spawn_blocking(move || self.stop_if_alone()).await? };
        if let Err(error) = closing.await {
            tracing::warn!("the embedded database did not stop: {error:#}");
        }
    }

    fn stop_if_alone(self) -> anyhow::Result<()> {
        let _turn = wait_for_turn(self.data_dir())?;
        self.holders.unlock()?;
        if self.holders.try_lock().is_ok() {
            self.server.stop()?;
            self.holders.unlock()?;
        }
        Ok(())
    }
}

/// Other processes wait until the file that this returns is dropped.
fn wait_for_turn(data_dir: &Path) -> std::io::Result<File> {
    let turn = lock_file(&data_dir.join("turn.lock"))?;
    turn.lock()?;
    Ok(turn)
}

fn open_pipe(path: &Path) -> anyhow::Result<File> {
    if !path.try_exists()? {
        let made = Command::new("mkfifo").args(["-m", "600"]).arg(path).output().context("cannot run mkfifo")?;
        ensure!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr).trim());
    }
    // Opened for writing alone, it would wait for a reader.
    Ok(File::options().read(true).write(true).open(path)?)
}
