//! The main rate, and the same load with one thing changed.

use std::time::Duration;

use anyhow::{Context, ensure};
use indicatif::HumanCount;
use rustix::process::Signal;

use super::cost::Costs;
use crate::bench::Bench;
use crate::latency_proxy::LatencyProxy;
use crate::load::{Flood, Route};
use crate::measure::{self, MAIN_LOAD, Runs};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::report::{self, Reference, note, whole};
use crate::rig::event;
use crate::testbed::{Merchants, STORED_BYTES};
use crate::{baseline, usage};

pub const MAIN_RATE: &str = "the main rate";
const ON_RECORD: &str = "
    SELECT least((SELECT count(*) FROM webhook_deliveries WHERE status = 'delivered'),
                 (SELECT count(*) FROM delivery_attempts))::float8";

pub async fn main_rate(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let route = testbed.route(&[&node], &merchants);

    let mut baselines = Runs::default();
    let mut costs = Costs::default();
    for _ in bench.runs() {
        baselines.push(baseline::rate(&testbed, bench.run_time()).await?);
        costs.measure(bench, &testbed, &node, &route).await?;
    }
    let events = route.tracker.arrived() as f64;
    let on_record = testbed.figure(ON_RECORD).await?;
    ensure!(on_record == events, "{events} events arrived, and {on_record} are on record as delivered");

    note("Baseline: pgbench, 64 clients, one insert a commit", report::rates(&baselines));
    bench.report.other_bar("pgbench: one insert a commit", baselines.median());
    bench.report.judge_rate("The main rate", &costs.rates, 0.7, ("the baseline", baselines.median()));
    if let Some(svix) = bench.svix {
        let ratio = costs.rates.median() / svix.rate;
        bench.report.judge("The main rate against Svix's", format!("{ratio:.1} ×"), "13 ×", ratio >= 13.0);
    }
    let memory = usage::peak_memory_mib(node.pid)?;
    bench.report.judge("Peak memory at that rate", format!("{memory:.1} MiB"), "64 MiB", memory <= 64.0);
    note("CPU for each event", costs.shares());
    note(
        "Stored for each event, with indexes",
        format!("{} bytes", whole(testbed.figure(STORED_BYTES).await? / events)),
    );
    note("WAL for each event", format!("{} bytes", whole(costs.wal.median())));
    Ok(())
}

/// Measures a load and the main rate of a plain node. Their runs alternate, so that the machine's drift cancels out.
pub async fn beside_main(bench: &mut Bench, route: &Route, flood: Flood) -> anyhow::Result<(Runs, Reference)> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let [main, rates] =
        bench.rates_in_turn([(&testbed.route(&[&node], &merchants), MAIN_LOAD), (route, flood)]).await?;
    Ok((rates, (MAIN_RATE, main.median())))
}

pub async fn https(bench: &mut Bench) -> anyhow::Result<()> {
    let mut testbed = bench.testbed().await?;
    let (receiver, _roots) = testbed.trusted_receiver()?;
    let node = testbed.start().await?;
    let merchants = Merchants::add(&node, 1, receiver).await?;
    let (rates, main) = beside_main(bench, &testbed.route(&[&node], &merchants), MAIN_LOAD).await?;
    bench.report.judge_rate("To an HTTPS receiver", &rates, 0.75, main);
    Ok(())
}

/// The proxy and the receivers share the machine, so their CPU counts against this rate too.
pub async fn remote(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(2_000);
    let mut testbed = bench.testbed().await?;
    let (receiver, _roots) = testbed.trusted_receiver()?;
    receiver.answer(Answer::After(Duration::from_millis(150)));
    let mut near = testbed.start().await?;
    let merchants = Merchants::add(&near, count, receiver).await?;
    near.stop(Signal::TERM).await?;

    let proxy = LatencyProxy::start(bench.cluster.socket_path()?, Duration::from_millis(2))?;
    let url = proxy.url_for(&testbed.deployment.database_url)?;
    testbed.deployment.set("DATABASE_URL", url);
    let node = testbed.start().await?;
    let (rates, main) = beside_main(bench, &testbed.route(&[&node], &merchants), MAIN_LOAD).await?;
    let what = format!("The database 2 ms away, and {} HTTPS receivers that take 150 ms", HumanCount(count));
    bench.report.judge_rate(&what, &rates, 0.7, main);
    Ok(())
}

pub async fn template(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let file = include_str!("../../../examples/dialects/stripe-style.toml");
    testbed.deployment.run(&["dialect", "add", "-"], &format!("{file}[events.\"{}\"]", event::TYPE)).await?;
    let node = testbed.start().await?;
    let receiver = Receiver::plain(Answer::AtOnce, FIRST_LIVE)?;
    let merchants = Merchants::add_with(&node, 1, 1, serde_json::json!({"dialect": "stripe-style"}), receiver).await?;
    let (rates, main) = beside_main(bench, &testbed.route(&[&node], &merchants), MAIN_LOAD).await?;
    bench.report.judge_rate("In a dialect from a file", &rates, 0.85, main);
    Ok(())
}

pub async fn accounts(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(1_000);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::add(&node, count, Receiver::plain(Answer::AtOnce, FIRST_LIVE)?).await?;
    let (rates, main) = beside_main(bench, &testbed.route(&[&node], &merchants), MAIN_LOAD).await?;
    bench.report.judge_rate(&format!("Spread over {} accounts", HumanCount(count)), &rates, 0.8, main);
    Ok(())
}

pub async fn batches(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let (rates, main) =
        beside_main(bench, &testbed.route(&[&node], &merchants), Flood { connections: 2, batch: 500 }).await?;
    bench.report.judge_rate("Published in batches of 500", &rates, 1.3, main);
    Ok(())
}

pub async fn nodes(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let nodes = [&testbed.start().await?, &testbed.start().await?, &testbed.start().await?];
    let merchants = Merchants::healthy(nodes[0]).await?;
    let rates = bench.rates(&testbed.route(&nodes, &merchants), MAIN_LOAD).await?;

    let mut sent = Vec::new();
    for node in nodes {
        let metrics = node.admin.get("/metrics").await?;
        let count = metrics.lines().find_map(|line| line.strip_prefix(r#"pixhook_attempts_total{result="success"} "#));
        sent.push(count.context("a node's metrics do not count its attempts")?.parse()?);
    }
    let [first, second, third] = [0, 1, 2].map(|index| HumanCount(sent[index]));
    let measured = format!("{}; they sent {first}, {second} and {third}", report::rates(&rates));
    let target = "none lost or repeated; all three send";
    bench.report.judge("Three nodes on one database", measured, target, !sent.contains(&0));
    Ok(())
}

/// A snapshot costs by the rows that have died since it was taken, so the runs follow each other under one.
pub async fn snapshot(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let route = testbed.route(&[&node], &merchants);

    let mut reader = testbed.connect().await?;
    sqlx::raw_sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM accounts").execute(&mut reader).await?;
    let (rates, (_, main)) = beside_main(bench, &route, MAIN_LOAD).await?;
    note("With an old snapshot open", report::ratio(&rates, main));
    let what = format!("Latency once that snapshot is {} events old", HumanCount(route.tracker.arrived()));
    note(what, report::latency(measure::latency(&route, tokio::time::sleep(bench.run_time())).await?));
    Ok(())
}
