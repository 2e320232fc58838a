//! Traffic as a provider has it, on a database that pixhook's own writes have grown to 10 million events.

use std::time::Duration;

use anyhow::Context;
use indicatif::HumanCount;
use rustix::process::Signal;

use super::{archive, lookups, throughput};
use crate::bench::Bench;
use crate::measure::{self, MAIN_LOAD, Runs};
use crate::provider::{GROWING, Provider};
use crate::receiver::FIRST_LIVE;
use crate::report::{self, note, whole};
use crate::rig::event;
use crate::rig::node::Node;
use crate::testbed::{Merchants, STORED_BYTES};
use crate::traffic::{self, RARE_TYPE};

const STEPS: u64 = 5;
const INDEX_BYTES: &str = "
    SELECT (pg_indexes_size('events') + pg_indexes_size('webhook_deliveries') + pg_indexes_size('delivery_attempts'))::float8";

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let (mut provider, mut node) = Provider::new(bench).await?;
    grow(bench, &provider, &node).await?;
    at_full_rate(bench, &provider, &node).await?;
    node.stop(Signal::TERM).await?;

    bench.cluster.stop().await;
    bench.cluster.start(&advised_settings()?).await?;
    let measured = with_advised_settings(bench, &mut provider).await;
    bench.cluster.stop().await;
    bench.cluster.start(&[]).await?;
    measured
}

async fn grow(bench: &mut Bench, provider: &Provider, node: &Node) -> anyhow::Result<()> {
    let (count, route) = (bench.scaled(10_000_000), provider.route(node));
    for step in 1..=STEPS {
        let goal = count * step / STEPS;
        bench.step(format_args!("growing to {} events", HumanCount(goal)));
        let growing = async {
            route.flood(GROWING, Duration::from_hours(2), Some(goal.saturating_sub(provider.events()))).await?;
            route.settle().await
        };
        let ((), wal) = provider.with_wal(growing).await?;
        note(format!("Lifelike: WAL for each event, growing to {}", HumanCount(goal)), format!("{} bytes", whole(wal)));
    }
    Ok(())
}

/// Each run spans several checkpoints. The main load's short runs come between them, each just after one.
async fn at_full_rate(bench: &mut Bench, provider: &Provider, node: &Node) -> anyhow::Result<()> {
    let plain = bench.testbed().await?;
    let plain_node = plain.start().await?;
    let plain_merchants = Merchants::healthy(&plain_node).await?;
    let (plain_route, route) = (plain.route(&[&plain_node], &plain_merchants), provider.route(node));

    let stored = HumanCount(provider.events());
    let [mut main, mut rates, mut wal] = <[Runs; 3]>::default();
    for _ in bench.runs() {
        bench.cluster.execute("CHECKPOINT".to_owned()).await?;
        measure::warm_up(&plain_route, MAIN_LOAD).await?;
        main.push(measure::rate(&plain_route, MAIN_LOAD, bench.run_time()).await?);
        let (rate, bytes) = provider.with_wal(measure::rate(&route, MAIN_LOAD, bench.run_time() * 12)).await?;
        rates.push(rate);
        wal.push(bytes);
    }
    let report = &mut bench.report;
    report.judge_rate(&format!("Lifelike, with {stored} stored"), &rates, 0.75, (throughput::MAIN_RATE, main.median()));
    report.judge("Its WAL for each event", format!("{} bytes", whole(wal.median())), "5,000", wal.median() <= 5_000.0);

    let each = provider.testbed.figure(STORED_BYTES).await? / provider.events() as f64;
    let indexes = provider.testbed.figure(INDEX_BYTES).await? / provider.events() as f64;
    let measured = format!("{} bytes, of which indexes are {}", whole(each), whole(indexes));
    report.judge("Stored for each event", measured, "1,200", each <= 1_200.0);
    Ok(())
}

async fn with_advised_settings(bench: &mut Bench, provider: &mut Provider) -> anyhow::Result<()> {
    const RATE: u32 = 1_000;
    let mut node = provider.testbed.start().await?;
    let route = provider.route(&node);
    bench.step("with the advised settings");
    measure::warm_up(&route, MAIN_LOAD).await?;
    let latency = measure::latency_at(&route, RATE, tokio::time::sleep(bench.run_time() * 12)).await?;
    let what = format!("With the advised settings, at {} a second", HumanCount(RATE.into()));
    bench.report.judge(what, report::latency(latency), "p99 of 30 ms", latency.p99 <= 30.0);
    let (rate, wal) = provider.with_wal(measure::rate(&route, MAIN_LOAD, bench.run_time() * 12)).await?;
    note("With those settings, at its full rate", format!("{}/s, and {} bytes of WAL each", whole(rate), whole(wal)));

    search(bench, provider, &node).await?;
    node.stop(Signal::TERM).await?;
    archive::export(bench, provider).await?;
    archive::move_everything(bench, provider).await
}

/// Reads the settings that Compose gives PostgreSQL, which are those that the docs advise.
fn advised_settings() -> anyhow::Result<Vec<&'static str>> {
    let compose = include_str!("../../../docker-compose.yml");
    let command = compose.lines().find_map(|line| line.trim().strip_prefix("command: postgres -c "));
    Ok(command.context("docker-compose.yml gives PostgreSQL no settings")?.split(" -c ").collect())
}

async fn search(bench: &mut Bench, provider: &Provider, node: &Node) -> anyhow::Result<()> {
    const OLDEST_RARE: u64 = FIRST_LIVE + 3;
    let (largest, smallest) = (provider.merchants.all[0], provider.merchants.all[provider.merchants.all.len() / 2]);
    let half_way = provider.testbed.figure("SELECT extract(epoch FROM now() - min(inserted_at))::float8 / 2 FROM (SELECT inserted_at FROM events ORDER BY id LIMIT 1) first").await?;
    let of_both = [
        ("no filter", String::new()),
        ("the largest account", format!("account_id={}", largest.account_id)),
        ("the largest account, half-way back", format!("account_id={}&until={half_way:.0}s", largest.account_id)),
        ("a small account", format!("account_id={}", smallest.account_id)),
        ("a common type", format!("event_type={}", event::TYPE)),
        ("a rare type", format!("event_type={RARE_TYPE}")),
        ("a rare type in the largest account", format!("event_type={RARE_TYPE}&account_id={}", largest.account_id)),
        ("end-to-end id", format!("end_to_end_id={}", traffic::end_to_end_id(OLDEST_RARE))),
        ("external id", format!("external_id={}", traffic::external_id(OLDEST_RARE))),
        ("transaction id", format!("transaction_id={}", traffic::txid(OLDEST_RARE))),
    ];
    let of_deliveries = ("a webhook", format!("webhook_id={}", largest.webhook_id));
    let of_events = ("idempotency key", format!("idempotency_key={}", traffic::key(OLDEST_RARE)));
    for (list, own) in [("deliveries", of_deliveries), ("events", of_events)] {
        for (name, query) in of_both.iter().chain([&own]) {
            lookups::first_page(bench, node, list, &format!("Lifelike {list}: {name}"), query, true).await?;
        }
    }
    lookups::console(bench, &provider.testbed, node, "Lifelike console", &traffic::external_id(OLDEST_RARE + 1)).await
}
