//! A healthy endpoint's latency while others use up the node's slots.

use std::time::Duration;

use anyhow::ensure;
use indicatif::HumanCount;
use serde_json::json;
use tokio::time::sleep;

use crate::bench::Bench;
use crate::measure;
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::report::note;
use crate::testbed::Merchants;

/// By default this many runs last 35 s, which includes the end of the first requests that hang.
const RUNS_PAST_A_TIMEOUT: u32 = 7;

pub async fn outage(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(2_000);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let healthy = Merchants::healthy(&node).await?;
    let route = testbed.route(&[&node], &healthy);
    let others = Merchants::add(&node, count, Receiver::plain(Answer::AtOnce, FIRST_LIVE)?).await?;
    let to_others = testbed.route(&[&node], &others);
    to_others.send(3 * count).await?;
    to_others.settle().await?;
    measure::latency(&route, sleep(measure::WARM_UP)).await?;

    bench.step("the outage");
    others.receiver.answer(Answer::Never);
    let measuring = measure::latency(&route, sleep(bench.run_time() * RUNS_PAST_A_TIMEOUT));
    let (latency, ()) = tokio::try_join!(measuring, to_others.send(3 * count))?;
    let hung = others.receiver.requests() - 3 * count;
    ensure!(hung >= count, "only {hung} requests went to the {count} endpoints that hang");

    bench.report.judge(
        format!("While {} merchants that were healthy hang, with 3 events each", HumanCount(count)),
        format!("p99 {:.1} ms, worst {:.1} ms; {} requests hung", latency.p99, latency.worst, HumanCount(hung)),
        "p99 under 250 ms, worst under 1 s",
        latency.p99 < 250.0 && latency.worst < 1_000.0,
    );
    Ok(())
}

pub async fn gateways(bench: &mut Bench) -> anyhow::Result<()> {
    let events = 4 * bench.scaled(1_500);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let healthy = Merchants::healthy(&node).await?;
    let route = testbed.route(&[&node], &healthy);
    let alone = bench.latency(&route).await?;

    // A backlog first raises their caps, so they can fill the node as soon as they turn slow.
    let receiver = Receiver::plain(Answer::After(Duration::from_millis(900)), FIRST_LIVE)?;
    let busy = Merchants::add_with(&node, 4, 2, json!({}), receiver).await?;
    let to_busy = testbed.route(&[&node], &busy);
    to_busy.send(events).await?;
    let were_sent = measure::wait_until(Duration::from_secs(60), || busy.receiver.requests() >= 2 * events).await;
    ensure!(were_sent, "the busy endpoints did not get their events while they were healthy");

    bench.step("the endpoints answer 504");
    busy.receiver.answer(Answer::GatewayTimeoutAfter(Duration::from_secs(29)));
    to_busy.send(events).await?;
    let beside = measure::latency(&route, sleep(bench.run_time() * RUNS_PAST_A_TIMEOUT)).await?;
    bench.report.judge_neighbour("Beside 8 busy endpoints that answer 504 after 29 s", alone, beside);
    note("Requests that they got meanwhile", HumanCount(busy.receiver.requests() - 2 * events));
    Ok(())
}

pub async fn small_node(bench: &mut Bench) -> anyhow::Result<()> {
    let mut testbed = bench.testbed().await?;
    testbed.deployment.open_files = Some(256);
    let node = testbed.start().await?;
    let healthy = Merchants::healthy(&node).await?;
    let mut route = testbed.route(&[&node], &healthy);
    // This node also keeps only 64 connections from clients.
    route.most_steady_connections = 48;
    let alone = bench.latency(&route).await?;

    // They get every event too, and each of their 200s lets them ask for more slots.
    let slow = Receiver::plain(Answer::After(Duration::from_secs(5)), FIRST_LIVE)?;
    for index in 0..2 {
        node.admin.add_webhook(healthy.all[0].account_id, &format!("{}/{index}", slow.url), &json!({})).await?;
    }
    let beside = measure::latency(&route, sleep(bench.run_time() * 4)).await?;
    ensure!(slow.requests() >= 2, "the slow webhooks were not tried");
    bench.report.judge_neighbour("Beside two slow webhooks of the same account, with 64 slots", alone, beside);
    note("Requests that they got meanwhile", HumanCount(slow.requests()));
    Ok(())
}
