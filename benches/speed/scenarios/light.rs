//! A node with little or nothing to do.

use std::time::Instant;

use crate::bench::Bench;
use crate::measure::{self, LIGHT_RATE, MAIN_LOAD, Runs};
use crate::testbed::Merchants;
use crate::{report, usage};

pub async fn latency(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let ours = bench.latency(&testbed.route(&[&node], &merchants)).await?;

    let what = format!("Latency at {LIGHT_RATE} events a second");
    match bench.svix.map(|svix| svix.latency) {
        None => report::note(what, report::latency(ours)),
        Some(svix) => {
            let p50 = format!("{:.2} ms", ours.p50);
            let p99 = format!("{:.2} ms", ours.p99);
            let half = svix.p50 / 2.0;
            let below = svix.p99;
            bench.report.judge(format!("{what}: p50"), p50, format!("half of Svix's: {half:.2} ms"), ours.p50 <= half);
            bench.report.judge(format!("{what}: p99"), p99, format!("below Svix's {below:.2} ms"), ours.p99 < below);
        }
    }
    Ok(())
}

pub async fn idle(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    measure::warm_up(&testbed.route(&[&node], &merchants), MAIN_LOAD).await?;
    tokio::time::sleep(measure::WARM_UP).await;

    let server = bench.cluster.pid()?;
    let mut ours = Runs::default();
    let mut database = Runs::default();
    for _ in bench.runs() {
        let began = Instant::now();
        let before = (usage::cpu_seconds(node.pid)?, usage::family_cpu_seconds(server)?);
        tokio::time::sleep(bench.run_time()).await;
        let percent = 100.0 / began.elapsed().as_secs_f64();
        ours.push((usage::cpu_seconds(node.pid)? - before.0) * percent);
        database.push((usage::family_cpu_seconds(server)? - before.1) * percent);
    }
    let measured = format!("{:.1}% of a core, and PostgreSQL {:.1}%", ours.median(), database.median());
    bench.report.judge("Idle", measured, "under 1%", ours.median() < 1.0);
    Ok(())
}
