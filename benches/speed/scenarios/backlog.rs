//! Deliveries that have to wait, and what that costs the others.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use indicatif::HumanCount;
use rustix::process::Signal;

use super::throughput::{beside_main, main_rate};
use crate::bench::Bench;
use crate::measure::{self, MAIN_LOAD, Runs};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::rig::event;
use crate::seed::{Fate, Seeded, seed};
use crate::stage::Merchants;
use crate::usage;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_hours(1);
const QUEUED: &str = "SELECT count(*)::float8 FROM delivery_queue";
const EXPIRED: &str = "SELECT count(*)::float8 FROM webhook_deliveries WHERE status = 'expired'";

pub async fn hanging(bench: &mut Bench) -> anyhow::Result<()> {
    let (endpoints, waiting) = (bench.scaled(200), bench.scaled(10_000));
    let stage = bench.stage().await?;
    let node = stage.start().await?;
    let healthy = Merchants::healthy(&node).await?;
    let hanging = Merchants::add(&node, endpoints, Receiver::plain(Answer::Never, FIRST_LIVE)?).await?;
    let route = stage.route(&[&node], &healthy);
    let alone = bench.latency(&route).await?;

    let beside = async {
        stage.route(&[&node], &hanging).flood(MAIN_LOAD, MINUTE, Some(waiting)).await?;
        bench.latency(&route).await
    };
    // Counting sockets holds up this thread, so it is done seldom.
    let (beside, sockets) = measure::sampling(bench.run_time(), || usage::sockets(node.pid), beside).await?;
    let queued = stage.figure(QUEUED).await?;
    ensure!(queued == waiting as f64, "{queued} deliveries wait for the hanging endpoints, not {waiting}");
    ensure!(hanging.receiver.tally.arrived() >= endpoints, "some hanging endpoints were never tried");

    let what = format!("Beside {endpoints} hanging endpoints with {} waiting", HumanCount(waiting));
    bench.report.judge_neighbour(what, alone, beside);
    let (sockets, memory) = (sockets.into_iter().max().unwrap_or_default(), usage::peak_memory_mib(node.pid)?);
    bench.report.judge("Sockets meanwhile", HumanCount(sockets as u64), "2,000", sockets <= 2_000);
    bench.report.judge("Peak memory meanwhile", format!("{memory:.1} MiB"), "128 MiB", memory <= 128.0);
    Ok(())
}

pub async fn burst(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(5_000);
    let stage = bench.stage().await?;
    let node = stage.start().await?;
    let mut seconds = Runs::default();
    for _ in bench.runs() {
        // A new endpoint each time, so that the node has learnt nothing about it.
        let slow = Receiver::plain(Answer::After(Duration::from_secs(1)), FIRST_LIVE)?;
        let merchants = Merchants::add(&node, 1, slow).await?;
        let (route, began) = (stage.route(&[&node], &merchants), Instant::now());
        route.flood(MAIN_LOAD, MINUTE, Some(count)).await?;
        route.settle().await?;
        ensure!(route.tally.arrived() == count, "only {} of {count} were accepted", route.tally.arrived());
        let last = route.tally.journeys(FIRST_LIVE).into_iter().map(|(_, arrived)| arrived).max();
        seconds.push((last.context("no event arrived")? - began).as_secs_f64());
    }
    let (seconds, expired) = (seconds.median(), stage.figure(EXPIRED).await?);
    bench.report.judge(
        format!("A burst of {} to an endpoint that takes 1 s", HumanCount(count)),
        format!("all in {seconds:.1} s; {expired} expired"),
        "a minute; none expires",
        seconds <= 60.0 && expired == 0.0,
    );
    Ok(())
}

pub async fn retries(bench: &mut Bench) -> anyhow::Result<()> {
    let (main, count) = (main_rate(bench).await?, bench.scaled(200_000));
    let mut rates = Runs::default();
    for _ in bench.runs() {
        let stage = bench.stage().await?;
        let mut node = stage.start().await?;
        let merchants = Merchants::add(&node, 1, Receiver::plain(Answer::AtOnce, 0)?).await?;
        node.stop(Signal::KILL).await?;
        let due = |number| Seeded { number, merchant: merchants.all[0], event_type: event::TYPE, fate: Fate::RetryDue };
        seed(bench, &stage, count, HOUR, due).await?;

        bench.step("draining");
        merchants.receiver.tally.expect(count);
        let mut node = stage.start().await?;
        let (route, began) = (stage.route(&[&node], &merchants), Instant::now());
        route.settle().await?;
        rates.push(measure::arrival_rate(&route, 0, began)?);
        node.stop(Signal::KILL).await?;
        bench.tidy().await?;
    }
    bench.report.judge_rate(&format!("Draining {} due retries", HumanCount(count)), &rates, 0.8, main);
    Ok(())
}

pub async fn held(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(1_000_000);
    let stage = bench.stage().await?;
    let mut node = stage.start().await?;
    let healthy = Merchants::healthy(&node).await?;
    let dead = Merchants::add(&node, 1, Receiver::plain(Answer::Never, 0)?).await?;
    node.stop(Signal::KILL).await?;
    let held = |number| Seeded { number, merchant: dead.all[0], event_type: event::TYPE, fate: Fate::Held };
    seed(bench, &stage, count, HOUR, held).await?;

    let node = stage.start().await?;
    let (rates, main) = beside_main(bench, &stage.route(&[&node], &healthy), MAIN_LOAD).await?;
    let queued = stage.figure(QUEUED).await?;
    ensure!(queued == count as f64, "{queued} deliveries wait for the dead endpoint, not {count}");
    bench.report.judge_rate(&format!("With {} held for a dead endpoint", HumanCount(count)), &rates, 0.9, main);
    Ok(())
}
