//! A node with little or nothing to do.

use std::time::Instant;

use anyhow::ensure;
use indicatif::HumanCount;
use serde_json::json;

use crate::bench::Bench;
use crate::measure::{self, LIGHT_RATE, MAIN_LOAD, Runs};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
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

pub async fn paused(bench: &mut Bench) -> anyhow::Result<()> {
    const WEBHOOKS_EACH: u64 = 50;
    const HELD: &str = "SELECT count(DISTINCT webhook_id)::float8 FROM delivery_queue WHERE held";
    let accounts = bench.scaled(400);
    let webhooks = accounts * WEBHOOKS_EACH;
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    bench.step(format_args!("adding {} webhooks", HumanCount(webhooks)));
    let receiver = Receiver::plain(Answer::AtOnce, FIRST_LIVE)?;
    let merchants = Merchants::add_with(&node, accounts, WEBHOOKS_EACH, json!({}), receiver).await?;
    // One statement pauses them all, where the API would take a request for each.
    let mut database = testbed.connect().await?;
    sqlx::raw_sql("UPDATE webhooks SET is_active = false").execute(&mut database).await?;
    testbed.route(&[&node], &merchants).send(accounts).await?;
    // Otherwise autovacuum would do this during the measurement.
    sqlx::raw_sql("VACUUM ANALYZE").execute(&mut database).await?;
    tokio::time::sleep(bench.run_time()).await;

    bench.step("measuring");
    let server = bench.cluster.pid()?;
    let began = Instant::now();
    let before = usage::family_cpu_seconds(server)?;
    tokio::time::sleep(bench.run_time() * 6).await;
    let percent = (usage::family_cpu_seconds(server)? - before) * 100.0 / began.elapsed().as_secs_f64();
    let held = testbed.figure(HELD).await?;
    ensure!(held == webhooks as f64, "{held} webhooks have held deliveries, not {webhooks}");
    ensure!(merchants.receiver.requests() == 0, "a paused webhook got a request");

    let what = format!("PostgreSQL while {} paused webhooks hold deliveries", HumanCount(webhooks));
    bench.report.judge(what, format!("{percent:.1}% of a core"), "under 5%", percent < 5.0);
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
