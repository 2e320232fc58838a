//! What the benchmark and the torture run share: a PostgreSQL, pixhook's processes, and events to send.

pub mod api;
pub mod cluster;
pub mod event;
pub mod node;
pub mod progress;
pub mod wire;

use std::process::ExitCode;

use anyhow::bail;
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

/// Runs `work` on this one thread. A signal drops it, which ends every process that it has started.
pub fn run(work: impl Future<Output = anyhow::Result<()>>) -> ExitCode {
    // `cargo test --all-targets` starts these programs too, but with no argument. `cargo bench` passes one.
    if std::env::args_os().len() == 1 {
        eprintln!("Nothing was run: start this program with `cargo bench`.");
        return ExitCode::SUCCESS;
    }
    let interruptible = async {
        let mut files = getrlimit(Resource::Nofile);
        files.current = files.maximum;
        setrlimit(Resource::Nofile, files)?;
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            result = Box::pin(work) => result,
            _ = tokio::signal::ctrl_c() => bail!("interrupted"),
            _ = terminate.recv() => bail!("terminated"),
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(anyhow::Error::from).and_then(|runtime| runtime.block_on(interruptible)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Failed: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Spreads consecutive numbers over all 64 bits, the same way each time.
pub fn scramble(number: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let round = |bits: u64| (bits ^ (bits >> 32)).wrapping_mul(ODD);
    let bits = round(round(number.wrapping_add(ODD)));
    bits ^ (bits >> 32)
}
