//! Receivers that ask for fewer requests.

use std::time::{Duration, Instant};

use anyhow::ensure;
use indicatif::HumanCount;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::bench::Bench;
use crate::measure;
use crate::nginx::Nginx;
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::testbed::Merchants;

const HANDFUL: u64 = 10;
const REFUSALS: &str = "SELECT count(*)::float8 FROM delivery_attempts WHERE response_status = 429";
const FAILED: &str = "SELECT count(*)::float8 FROM webhook_deliveries WHERE status IN ('failed', 'expired')";

/// By default it watches for 65 s, which includes the end of the longest rest.
pub async fn refusing(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(2_000);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::add(&node, 1, Receiver::plain(Answer::TooManyRequests, FIRST_LIVE)?).await?;
    testbed.route(&[&node], &merchants).send(count).await?;
    let (early, late) = (bench.run_time() * 11, bench.run_time() * 2);
    sleep(early).await;
    let at_first = merchants.receiver.requests();
    sleep(late).await;
    let afterwards = merchants.receiver.requests() - at_first;
    ensure!(at_first > 0, "the receiver was never tried");
    bench.report.judge(
        format!("{} events for a receiver that always answers 429 with Retry-After: 3600", HumanCount(count)),
        format!("{at_first} requests in {early:?}, and {afterwards} in the next {late:?}"),
        format!("a handful a minute: {HANDFUL} at most"),
        at_first.max(afterwards) <= HANDFUL,
    );
    Ok(())
}

pub async fn nginx(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(200);
    let outcome = through_nginx(bench, count, 1, json!({}), Duration::from_secs(75)).await?;
    bench.report.judge(
        format!("{count} events through nginx at 5 a second, with nothing set"),
        &outcome,
        "95% within 75 s; none fails; refusals under half the events",
        outcome.arrived * 100 >= count * 95 && outcome.failed == 0 && outcome.refusals * 2 < count,
    );
    Ok(())
}

pub async fn rate_limit(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(200);
    let outcome = through_nginx(bench, count, 3, json!({"rate_limit": 5}), Duration::from_secs(45)).await?;
    bench.report.judge(
        format!("{count} events through nginx at 5 a second, with rate_limit 5 on three nodes"),
        &outcome,
        "all within 45 s; no 429",
        outcome.arrived == count && outcome.refusals == 0,
    );
    Ok(())
}

struct Outcome {
    arrived: u64,
    last: Duration,
    refusals: u64,
    failed: u64,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { arrived, last, refusals, failed } = self;
        write!(out, "{arrived} arrived in {last:.1?}; {refusals} refusals; {failed} failed")
    }
}

/// Only what arrives within `limit` counts as arrived.
async fn through_nginx(
    bench: &mut Bench,
    count: u64,
    node_count: usize,
    options: Value,
    limit: Duration,
) -> anyhow::Result<Outcome> {
    let testbed = bench.testbed().await?;
    let nodes = testbed.start_several(node_count).await?;
    let mut receiver = Receiver::plain(Answer::AtOnce, FIRST_LIVE)?;
    let nginx = Nginx::limiting(&receiver.url).await?;
    receiver.url.clone_from(&nginx.url);
    let merchants = Merchants::add_with(&nodes[0], 1, 1, options, receiver).await?;
    let route = testbed.route(&Vec::from_iter(&nodes), &merchants);

    let began = Instant::now();
    route.send(count).await?;
    if measure::wait_until(limit, || route.tracker.arrived() == count).await {
        route.settle().await?;
    }
    let mut times = route.tracker.arrivals_since(began);
    times.retain(|time| *time <= limit);
    Ok(Outcome {
        arrived: times.len() as u64,
        last: times.pop().unwrap_or(limit),
        refusals: testbed.figure(REFUSALS).await? as u64,
        failed: testbed.figure(FAILED).await? as u64,
    })
}
