//! Upgrading a large database of the last release, while one of its nodes goes on working.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use indicatif::HumanCount;
use rustix::process::Signal;
use serde_json::json;

use super::lifelike::GROWING;
use crate::bench::Bench;
use crate::load::Route;
use crate::measure;
use crate::report::{note, whole};
use crate::rig::event;
use crate::rig::node::{self, Node};
use crate::testbed::{Merchants, STORED_BYTES, Testbed};

const INDEXES_BEING_BUILT: &str = "
    SELECT count(*)::float8 FROM pg_stat_progress_create_index
    WHERE datname = current_database() AND relid = 'events'::regclass";

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let last_release = bench.options.last_release.clone().context("name its executable with --last-release")?;
    let mut testbed = bench.testbed_of(std::path::absolute(last_release)?).await?;
    let mut old = testbed.start().await?;
    let merchants = Merchants::healthy(&old).await?;
    let count = bench.scaled(5_000_000);
    bench.step(format_args!("the last release stores {} deliveries", HumanCount(count)));
    let to_old = testbed.route(&[&old], &merchants);
    to_old.flood(GROWING, Duration::from_hours(1), Some(count)).await?;
    to_old.settle().await?;
    let bytes_before = testbed.figure(STORED_BYTES).await?;

    testbed.deployment.executable = node::executable()?;
    let migrating = async {
        interrupt_migration(&testbed).await?;
        testbed.deployment.migrate(&[]).await
    };
    under_load(bench, &to_old, &format!("Migrating {}, with one interruption", HumanCount(count)), migrating).await?;
    let added = (testbed.figure(STORED_BYTES).await? - bytes_before) / count as f64;
    note("The migrations add, for each event", format!("{} bytes", whole(added)));

    let new = testbed.start().await?;
    share_keys(&testbed, [&old, &new]).await?;
    old.stop(Signal::TERM).await?;
    let finishing = testbed.deployment.migrate(&["--finish"]);
    under_load(bench, &testbed.route(&[&new], &merchants), "Finishing", finishing).await
}

/// Does `work` beside the light load. A refused publish fails the scenario.
async fn under_load(
    bench: &mut Bench,
    route: &Route,
    what: &str,
    work: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    bench.step(what);
    let began = Instant::now();
    let mut outcome = Ok(());
    let worst = measure::latency(route, async { outcome = work.await }).await?.worst;
    outcome?;
    let measured = format!("{:.0} s; the slowest event arrived in {worst:.0} ms", began.elapsed().as_secs_f64());
    bench.report.judge(what, measured, "1,000 ms", worst <= 1_000.0);
    Ok(())
}

/// Kills a migration while it builds an index of the events.
async fn interrupt_migration(testbed: &Testbed) -> anyhow::Result<()> {
    let mut process = testbed.deployment.command()?.arg("migrate").stderr(Stdio::null()).spawn()?;
    while testbed.figure(INDEXES_BEING_BUILT).await? == 0.0 {
        ensure!(process.try_wait()?.is_none(), "the migration ended before it could be interrupted");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Ok(process.kill().await?)
}

/// Checks that each node knows a key that the other has stored.
async fn share_keys(testbed: &Testbed, [old, new]: [&Node; 2]) -> anyhow::Result<()> {
    let account_id = new.admin.add_account().await?;
    for (key, first, second) in [("old-first", old, new), ("new-first", new, old)] {
        let body = json!({"account_id": account_id, "event_type": event::TYPE, "idempotency_key": key, "payload": {}});
        let stored = testbed.publisher(first)?.post("/api/internal/events", body.clone()).await?;
        let repeated = testbed.publisher(second)?.post("/api/internal/events", body).await?;
        ensure!(stored["id"] == repeated["id"], "the key {key} made two events");
    }
    note("One idempotency key, on a node of each release", "one event, in either order");
    Ok(())
}
