//! Running the executable, or another program, and reading what it prints.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::watch;

use super::in_time;

/// The executable, in an empty directory, with none of the caller's settings.
pub fn pixhook(arguments: &[&str]) -> Program {
    let mut program = Program::new(env!("CARGO_BIN_EXE_pixhook")).args(arguments);
    program.command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
    let data_dir = program.directory.path().join("data");
    program.env("PIXHOOK_DATA_DIR", data_dir).env("PIXHOOK_LISTEN", "127.0.0.1:0")
}

pub struct Program {
    pub command: Command,
    directory: TempDir,
    input: Vec<u8>,
}

impl Program {
    /// Any program, in an empty directory.
    pub fn new(path: impl AsRef<OsStr>) -> Self {
        let directory = tempfile::Builder::new().prefix("pixhook-test-").tempdir_in("/tmp").unwrap();
        let mut command = Command::new(path);
        command.current_dir(&directory).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        // SAFETY: the closure makes one system call and allocates nothing.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?));
        }
        Self { command, directory, input: Vec::new() }
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn unset(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Sets each variable, or unsets it if its value is empty.
    pub fn settings(self, settings: &[(&str, &str)]) -> Self {
        settings.iter().fold(self, |program, (name, value)| match *value {
            "" => program.unset(name),
            value => program.env(name, value),
        })
    }

    /// Puts a file in the working directory.
    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.directory.path().join(name), content).unwrap();
        self
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn spawn(mut self) -> Process {
        let name = self.command.as_std().get_program().to_string_lossy().into_owned();
        let mut child = self.command.spawn().unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
        let mut stdin = child.stdin.take().unwrap();
        tokio::spawn(async move { stdin.write_all(&self.input).await });

        let (printing, printed) = watch::channel(Printed::default());
        tokio::spawn(record(child.stdout.take().unwrap(), printing.clone(), |printed| &mut printed.stdout));
        // A test may have given the program a standard error of its own.
        if let Some(stderr) = child.stderr.take() {
            tokio::spawn(record(stderr, printing, |printed| &mut printed.stderr));
        }
        Process { name, child, printed, directory: self.directory }
    }

    pub async fn run(self) -> Finished {
        self.spawn().wait().await
    }
}

#[derive(Default)]
struct Printed {
    stdout: String,
    stderr: String,
}

async fn record(pipe: impl AsyncRead + Unpin, printed: watch::Sender<Printed>, place: fn(&mut Printed) -> &mut String) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while pipe.read_until(b'\n', &mut line).await.is_ok_and(|length| length > 0) {
        printed.send_modify(|printed| place(printed).push_str(&String::from_utf8_lossy(&line)));
        line.clear();
    }
}

/// Killed when dropped.
pub struct Process {
    name: String,
    child: Child,
    printed: watch::Receiver<Printed>,
    directory: TempDir,
}

impl Process {
    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().expect("the process has ended") as i32).unwrap()
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Standard output so far, followed by standard error, where the log goes.
    pub fn output(&self) -> String {
        let printed = self.printed.borrow();
        format!("{}{}", printed.stdout, printed.stderr)
    }

    /// Waits for a line that holds `marker`, and returns what follows it on that line.
    pub async fn wait_for_output(&self, marker: &str) -> String {
        let mut printed = self.printed.clone();
        let seen = printed.wait_for(|printed| printed.stdout.contains(marker) || printed.stderr.contains(marker));
        let is_seen = in_time(&format!("{} to print {marker:?}", self.name), seen).await.is_ok();
        assert!(is_seen, "{} ended without printing {marker:?}", self.name);
        self.output().split_once(marker).unwrap().1.lines().next().unwrap_or_default().to_owned()
    }

    pub async fn wait(&mut self) -> Finished {
        let status = in_time(&format!("{} to end", self.name), self.child.wait()).await.unwrap();
        in_time("the end of its output", async { while self.printed.changed().await.is_ok() {} }).await;
        let printed = self.printed.borrow();
        Finished { status, stdout: printed.stdout.clone(), stderr: printed.stderr.clone() }
    }

    /// Sends the signal and waits for the end.
    pub async fn end(&mut self, signal: Signal) -> Finished {
        self.signal(signal);
        self.wait().await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let output = self.output();
            let lines: Vec<&str> = output.lines().collect();
            eprintln!("---- {} printed:\n{}", self.name, lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Standard output, of a run that must have exited 0.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.status.success(), "{}\n{}{}", self.status, self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        let stdout = self.success();
        let parsed = serde_json::from_str(&stdout);
        assert!(parsed.is_ok(), "expected JSON, found {stdout}");
        parsed.unwrap()
    }

    /// Standard error, of a run that must have been refused: neither a success nor a crash.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(matches!(self.status.code(), Some(1 | 2)), "{}\n{}{}", self.status, self.stdout, self.stderr);
        self.stderr
    }
}
