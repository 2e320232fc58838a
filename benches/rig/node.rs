//! The real executable, run as an operator would run it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, PipeReader, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::api::Api;

const TIMEOUT: Duration = Duration::from_secs(60);

/// Where the nodes of this program's latest run have written their logs.
pub fn log_directory() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(concat!(env!("CARGO_CRATE_NAME"), "-logs"))
}

fn executable() -> std::io::Result<PathBuf> {
    let chosen = std::env::var_os("PIXHOOK_BENCH_BINARY");
    std::path::absolute(chosen.unwrap_or_else(|| env!("CARGO_BIN_EXE_pixhook").into()))
}

/// A migrated database, with the settings and tokens of the nodes that run on it.
#[derive(Clone)]
pub struct Deployment {
    pub database_url: String,
    pub publisher_token: String,
    /// A limit on open files that the nodes cannot raise.
    pub open_files: Option<u32>,
    executable: PathBuf,
    admin_token: String,
    settings: Vec<(&'static str, String)>,
}

pub struct Node {
    pub address: SocketAddr,
    pub pid: i32,
    pub admin: Api,
    process: Child,
}

impl Deployment {
    pub async fn new(database_url: String) -> anyhow::Result<Self> {
        Self::of(executable()?, database_url).await
    }

    pub async fn of(executable: PathBuf, database_url: String) -> anyhow::Result<Self> {
        let settings = vec![
            ("DATABASE_URL", database_url.clone()),
            ("PIXHOOK_MASTER_KEY", hex::encode(rand::random::<[u8; 32]>())),
            ("PIXHOOK_LISTEN", "127.0.0.1:0".to_owned()),
            ("PIXHOOK_ALLOW_NETWORKS", "127.0.0.1/32".to_owned()),
            ("PIXHOOK_SHUTDOWN_DELAY", "100ms".to_owned()),
        ];
        let mut new = Self {
            executable,
            database_url,
            settings,
            publisher_token: String::new(),
            open_files: None,
            admin_token: String::new(),
        };
        new.admin_token = new.token("admin").await?;
        new.publisher_token = new.token("publisher").await?;
        Ok(new)
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<String>) {
        self.settings.push((name, value.into()));
    }

    /// Runs a command with `--json` to its end, and returns what it printed.
    pub async fn run(&self, arguments: &[&str], input: &str) -> anyhow::Result<Value> {
        let mut command = self.command()?;
        command.args(arguments).arg("--json").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().context("cannot run pixhook")?;
        process.stdin.take().context("no standard input")?.write_all(input.as_bytes()).await?;
        let output = timeout(TIMEOUT, process.wait_with_output()).await??;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "pixhook {}: {}", arguments.join(" "), complaint.trim());
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    pub async fn start(&self) -> anyhow::Result<Node> {
        let log = new_log()?;
        let mut process = self.command()?.arg("serve").stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?;
        let listening = async {
            loop {
                let ended = process.try_wait()?;
                let written = fs::read_to_string(&log)?;
                if let Some(status) = ended {
                    bail!("a node ended at its start ({status}): {}", written.trim());
                }
                if let Some(address) = address_in(&written) {
                    return Ok(address);
                }
                sleep(Duration::from_millis(5)).await;
            }
        };
        let address = timeout(TIMEOUT, listening).await.context("a node did not start")??;
        self.node(process, address)
    }

    /// Starts a node that logs each attempt to a full pipe. The pipe stays full until its reader is dropped.
    pub async fn start_with_blocked_log(&self) -> anyhow::Result<(Node, PipeReader)> {
        let (reader, mut writer) = std::io::pipe()?;
        let mut command = self.command()?;
        command.arg("serve").env("PIXHOOK_LOG_LEVEL", "debug").stdout(Stdio::null()).stderr(writer.try_clone()?);
        let process = command.spawn()?;

        let mut lines = BufReader::new(reader.try_clone()?).lines().map_while(Result::ok);
        let (found, address) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            let address = lines.find_map(|line| address_in(&(line + "\n")));
            drop(lines);
            let _ = found.send(address);
            while writer.write_all(b"\n").is_ok() {}
        });
        let address = timeout(TIMEOUT, address).await.ok().and_then(Result::ok).flatten();
        Ok((self.node(process, address.context("a node did not start")?)?, reader))
    }

    fn node(&self, process: Child, address: SocketAddr) -> anyhow::Result<Node> {
        let pid = process.id().context("the node has no process id")?.try_into()?;
        let admin = Api::new(&format!("http://{address}"), &self.admin_token)?;
        Ok(Node { address, pid, admin, process })
    }

    async fn token(&self, role: &str) -> anyhow::Result<String> {
        let created = self.run(&["token", "create", "--role", role, "--name", role], "").await?;
        Ok(created["token"].as_str().context("`token create` printed no token")?.to_owned())
    }

    /// Neither the caller's variables nor a `.env` file may change what is measured.
    pub fn command(&self) -> std::io::Result<Command> {
        let mut command = Command::new(&self.executable);
        if let Some(limit) = self.open_files {
            command = Command::new("/bin/sh");
            command.arg("-c").arg(format!(r#"ulimit -n {limit} && exec "$0" "$@""#)).arg(&self.executable);
        }
        command.env_clear().envs(self.settings.iter().cloned()).current_dir("/").kill_on_drop(true);
        Ok(command)
    }
}

impl Node {
    pub fn signal(&mut self, signal: Signal) -> anyhow::Result<()> {
        self.ensure_alive()?;
        Ok(kill_process(Pid::from_raw(self.pid).context("no such process")?, signal)?)
    }

    pub fn ensure_alive(&mut self) -> anyhow::Result<()> {
        match self.process.try_wait()? {
            Some(status) => bail!("a node ended by itself ({status}); see {}", log_directory().display()),
            None => Ok(()),
        }
    }

    pub async fn stop(&mut self, signal: Signal) -> anyhow::Result<ExitStatus> {
        self.signal(signal)?;
        Ok(timeout(TIMEOUT, self.process.wait()).await.context("a node did not stop")??)
    }
}

/// The address that a node's log announces, once the whole of it has been written.
fn address_in(log: &str) -> Option<SocketAddr> {
    let (_, rest) = log.split_once("listening on http://")?;
    let (address, _) = rest.split_once(char::is_whitespace)?;
    address.parse().ok()
}

fn new_log() -> std::io::Result<PathBuf> {
    static STARTED: AtomicU32 = AtomicU32::new(0);
    let (directory, earlier) = (log_directory(), STARTED.fetch_add(1, Ordering::Relaxed));
    if earlier == 0 && directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    fs::create_dir_all(&directory)?;
    Ok(directory.join(format!("node-{:03}.log", earlier + 1)))
}
