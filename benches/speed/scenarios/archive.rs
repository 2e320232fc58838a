//! History on its way out of the database: exported, archived, and found again.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use indicatif::HumanCount;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::soak;
use crate::bench::Bench;
use crate::measure::{self, MAIN_LOAD};
use crate::provider::{GROWING, Provider};
use crate::receiver::FIRST_LIVE;
use crate::report::{note, whole};
use crate::{traffic, usage};

const ANY_EVENT: &str = "SELECT count(*)::float8 FROM (SELECT FROM events ORDER BY id DESC LIMIT 1) newest";

/// Publishes at 0.75 of the rate that the node has without an archive, and sees whether the archive keeps up.
pub async fn beside_sending(bench: &mut Bench) -> anyhow::Result<()> {
    let (mut provider, mut node) = Provider::new(bench).await?;
    let route = provider.route(&node);
    measure::warm_up(&route, MAIN_LOAD).await?;
    let without = measure::rate(&route, MAIN_LOAD, bench.run_time() * 6).await?;
    note("Lifelike, with little stored and no retention", format!("{}/s", whole(without)));
    node.stop(Signal::TERM).await?;

    let _folder = turn_on(&mut provider, bench.run_time() * 6)?;
    let node = provider.testbed.start().await?;
    let load = soak::Load { route: provider.route(&node), rate: (without * 0.75) as u32, time: bench.run_time() * 72 };
    soak::watch(bench, "Archiving, at 0.75 of that", &provider.testbed, &node, load).await
}

/// Exports and archives a lifelike history that is small enough to grow in a minute.
pub async fn small_history(bench: &mut Bench) -> anyhow::Result<()> {
    let (mut provider, mut node) = Provider::new(bench).await?;
    let route = provider.route(&node);
    route.flood(GROWING, Duration::from_hours(1), Some(bench.scaled(500_000))).await?;
    route.settle().await?;
    node.stop(Signal::TERM).await?;
    export(bench, &provider).await?;
    move_everything(bench, &mut provider).await
}

pub async fn export(bench: &mut Bench, provider: &Provider) -> anyhow::Result<()> {
    for format in ["csv", "jsonl"] {
        bench.step(format_args!("exporting as {format}"));
        let mut command = provider.testbed.deployment.command()?;
        command.args(["export", "deliveries", "--since", "1d", "--format", format]);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let pid = process.id().context("the export has no process id")?.try_into()?;
        let mut output = BufReader::with_capacity(1 << 20, process.stdout.take().context("no standard output")?);

        // It stops before the end, so that the process is still there to be measured.
        let rows = (provider.events() * 4 / 5).min(500_000);
        let began = Instant::now();
        let mut line = Vec::new();
        for _ in 0..rows {
            line.clear();
            ensure!(output.read_until(b'\n', &mut line).await? > 0, "the export ended early");
        }
        let rate = rows as f64 / began.elapsed().as_secs_f64();
        let measured = format!("{} rows a second, in {:.1} MiB", whole(rate), usage::peak_memory_mib(pid)?);
        bench.report.judge(format!("Export of {} as {format}", HumanCount(rows)), measured, "50,000", rate >= 50_000.0);
    }
    Ok(())
}

/// Archives all of the provider's events, and then looks for the oldest and the newest.
pub async fn move_everything(bench: &mut Bench, provider: &mut Provider) -> anyhow::Result<()> {
    let count = provider.events();
    bench.step(format_args!("archiving {} events", HumanCount(count)));
    let folder = turn_on(provider, Duration::from_secs(1))?;
    let mut node = provider.testbed.start().await?;
    let began = Instant::now();
    while provider.testbed.figure(ANY_EVENT).await? > 0.0 {
        ensure!(began.elapsed().as_secs() < 60 + count / 1_000, "the archive is too slow to wait for");
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    let rate = count as f64 / began.elapsed().as_secs_f64();
    note(
        "Archiving, with nothing else to do",
        format!("{}/s, in {:.1} MiB", whole(rate), usage::peak_memory_mib(node.pid)?),
    );
    node.stop(Signal::TERM).await?;

    let each = bytes_under(folder.path())? as f64 / count as f64;
    bench.report.judge("In the archive for each event", format!("{} bytes", whole(each)), "300", each <= 300.0);
    let searches = [
        ("--end-to-end-id", traffic::end_to_end_id(FIRST_LIVE)),
        ("--external-id", traffic::external_id(FIRST_LIVE + count - 1)),
        ("--transaction-id", traffic::txid(FIRST_LIVE + 3)),
    ];
    for (flag, id) in searches {
        let began = Instant::now();
        let found = provider.testbed.deployment.run(&["archive", "find", flag, &id], "").await?;
        let seconds = began.elapsed().as_secs_f64();
        ensure!(found.as_array().is_some_and(|events| events.len() == 1), "archive find {flag} gave {found}");
        let what = format!("`archive find {flag}` in {}", HumanCount(count));
        bench.report.judge(what, format!("{seconds:.2} s"), "5 s", seconds <= 5.0);
    }
    Ok(())
}

fn turn_on(provider: &mut Provider, retention: Duration) -> anyhow::Result<TempDir> {
    let folder = TempDir::with_prefix("pixhook-archive-")?;
    provider.testbed.deployment.set("PIXHOOK_ARCHIVE_URL", format!("file://{}", folder.path().display()));
    provider.testbed.deployment.set("PIXHOOK_RETENTION", format!("{}s", retention.as_secs()));
    Ok(folder)
}

fn bytes_under(path: &Path) -> std::io::Result<u64> {
    if !path.is_dir() {
        return Ok(path.metadata()?.len());
    }
    fs::read_dir(path)?.map(|entry| bytes_under(&entry?.path())).sum()
}
