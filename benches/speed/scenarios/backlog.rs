//! Deliveries that have to wait, and what that costs the others.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use indicatif::HumanCount;
use rustix::process::Signal;

use super::throughput::{MAIN_RATE, beside_main};
use crate::bench::Bench;
use crate::latency_proxy::LatencyProxy;
use crate::measure::{self, MAIN_LOAD, Runs};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::rig::event;
use crate::seed::{Outcome, Seeded, seed};
use crate::testbed::Merchants;
use crate::usage;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_hours(1);
const QUEUED: &str = "SELECT count(*)::float8 FROM delivery_queue";
const EXPIRED: &str = "SELECT count(*)::float8 FROM webhook_deliveries WHERE status = 'expired'";

pub async fn hanging(bench: &mut Bench) -> anyhow::Result<()> {
    let endpoints = bench.scaled(200);
    let waiting = bench.scaled(10_000);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let healthy = Merchants::healthy(&node).await?;
    let hanging = Merchants::add(&node, endpoints, Receiver::plain(Answer::Never, FIRST_LIVE)?).await?;
    let route = testbed.route(&[&node], &healthy);
    let alone = bench.latency(&route).await?;

    let beside = async {
        testbed.route(&[&node], &hanging).flood(MAIN_LOAD, MINUTE, Some(waiting)).await?;
        bench.latency(&route).await
    };
    // Counting sockets holds up this thread, so it is done seldom.
    let (beside, sockets) = measure::sampling(bench.run_time(), || usage::sockets(node.pid), beside).await?;
    let queued = testbed.figure(QUEUED).await?;
    ensure!(queued == waiting as f64, "{queued} deliveries wait for the hanging endpoints, not {waiting}");
    ensure!(hanging.receiver.tracker.arrived() >= endpoints, "some hanging endpoints were never tried");

    let what = format!("Beside {endpoints} hanging endpoints with {} waiting", HumanCount(waiting));
    bench.report.judge_neighbour(what, alone, beside);
    let sockets = sockets.into_iter().max().unwrap_or_default();
    let memory = usage::peak_memory_mib(node.pid)?;
    bench.report.judge("Sockets meanwhile", HumanCount(sockets as u64), "2,000", sockets <= 2_000);
    bench.report.judge("Peak memory meanwhile", format!("{memory:.1} MiB"), "128 MiB", memory <= 128.0);
    Ok(())
}

pub async fn hanging_tls(bench: &mut Bench) -> anyhow::Result<()> {
    let endpoints = bench.scaled(2_000);
    for (answer, when) in [(Answer::NoHandshake, "in the handshake"), (Answer::Never, "after the request")] {
        let mut testbed = bench.testbed().await?;
        let (receiver, _roots) = testbed.trusted_receiver()?;
        receiver.answer(answer);
        let node = testbed.start().await?;
        let hanging = Merchants::add(&node, endpoints, receiver).await?;
        let waiting = async {
            testbed.route(&[&node], &hanging).flood(MAIN_LOAD, MINUTE, Some(endpoints * 5)).await?;
            // This spans a time-out, so that a second wave of connections is counted too.
            tokio::time::sleep(bench.run_time() * 7).await;
            Ok(())
        };
        let ((), sockets) = measure::sampling(bench.run_time(), || usage::sockets(node.pid), waiting).await?;
        let sockets = HumanCount(sockets.into_iter().max().unwrap_or_default() as u64);
        let memory = usage::peak_memory_mib(node.pid)?;
        let what = format!("Peak memory while {} HTTPS endpoints hang {when}", HumanCount(endpoints));
        bench.report.judge(what, format!("{memory:.1} MiB, with {sockets} sockets"), "256 MiB", memory <= 256.0);
    }
    Ok(())
}

pub async fn burst(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(5_000);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let mut seconds = Runs::default();
    for _ in bench.runs() {
        // A new endpoint each time, so that the node has learnt nothing about it.
        let slow = Receiver::plain(Answer::After(Duration::from_secs(1)), FIRST_LIVE)?;
        let merchants = Merchants::add(&node, 1, slow).await?;
        let route = testbed.route(&[&node], &merchants);
        let began = Instant::now();
        route.flood(MAIN_LOAD, MINUTE, Some(count)).await?;
        route.settle().await?;
        ensure!(route.tracker.arrived() == count, "only {} of {count} were accepted", route.tracker.arrived());
        let last = route.tracker.timings(FIRST_LIVE).into_iter().map(|(_, arrived)| arrived).max();
        seconds.push((last.context("no event arrived")? - began).as_secs_f64());
    }
    let seconds = seconds.median();
    let expired = testbed.figure(EXPIRED).await?;
    bench.report.judge(
        format!("A burst of {} to an endpoint that takes 1 s", HumanCount(count)),
        format!("all in {seconds:.1} s; {expired} expired"),
        "a minute; none expires",
        seconds <= 60.0 && expired == 0.0,
    );
    Ok(())
}

pub async fn retries(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(200_000);
    let mut rates = Runs::default();
    let mut main_rates = Runs::default();
    for _ in bench.runs() {
        let testbed = bench.testbed().await?;
        let mut node = testbed.start().await?;
        let merchants = Merchants::add(&node, 1, Receiver::plain(Answer::AtOnce, 0)?).await?;
        node.stop(Signal::KILL).await?;
        let due =
            |number| Seeded { number, merchant: merchants.all[0], event_type: event::TYPE, outcome: Outcome::RetryDue };
        seed(bench, &testbed, count, HOUR, due).await?;

        bench.step("draining");
        merchants.receiver.tracker.expect(count);
        let mut node = testbed.start().await?;
        let route = testbed.route(&[&node], &merchants);
        let began = Instant::now();
        route.settle().await?;
        rates.push(measure::arrival_rate(&route, 0, began)?);
        node.stop(Signal::KILL).await?;
        bench.clean_up().await?;

        main_rates.push(one_main_run(bench).await?);
        bench.clean_up().await?;
    }
    let main = (MAIN_RATE, main_rates.median());
    bench.report.judge_rate(&format!("Draining {} due retries", HumanCount(count)), &rates, 0.8, main);
    Ok(())
}

/// Seeding restarts PostgreSQL, so each run of the control needs a new node.
async fn one_main_run(bench: &mut Bench) -> anyhow::Result<f64> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let route = testbed.route(&[&node], &merchants);
    measure::warm_up(&route, MAIN_LOAD).await?;
    measure::rate(&route, MAIN_LOAD, bench.run_time()).await
}

pub async fn distant(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(1_000);
    let mut testbed = bench.testbed().await?;
    let mut node = testbed.start().await?;
    let merchants = Merchants::add(&node, count, Receiver::plain(Answer::AtOnce, 0)?).await?;
    node.stop(Signal::KILL).await?;
    let due = |number| {
        let merchant = merchants.all[number as usize];
        Seeded { number, merchant, event_type: event::TYPE, outcome: Outcome::RetryDue }
    };
    seed(bench, &testbed, count, MINUTE, due).await?;

    let proxy = LatencyProxy::start(bench.cluster.socket_path()?, Duration::from_millis(20))?;
    let url = proxy.url_for(&testbed.deployment.database_url)?;
    testbed.deployment.set("DATABASE_URL", url);
    merchants.receiver.tracker.expect(count);
    let launched = Instant::now();
    let node = testbed.start().await?;
    let listening = Instant::now();
    testbed.route(&[&node], &merchants).settle().await?;

    let last = merchants.receiver.tracker.arrivals_since(listening).pop().context("no event arrived")?;
    bench.report.judge(
        format!("A fresh node 20 ms from the database, with retries due for {} accounts", HumanCount(count)),
        format!("all out {last:.2?} after it listens, which takes {:.2?}", listening - launched),
        "2 s",
        last <= Duration::from_secs(2),
    );
    Ok(())
}

pub async fn held(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(1_000_000);
    let testbed = bench.testbed().await?;
    let mut node = testbed.start().await?;
    let healthy = Merchants::healthy(&node).await?;
    let dead = Merchants::add(&node, 1, Receiver::plain(Answer::Never, 0)?).await?;
    node.stop(Signal::KILL).await?;
    let held = |number| Seeded { number, merchant: dead.all[0], event_type: event::TYPE, outcome: Outcome::Held };
    seed(bench, &testbed, count, HOUR, held).await?;

    let node = testbed.start().await?;
    let (rates, main) = beside_main(bench, &testbed.route(&[&node], &healthy), MAIN_LOAD).await?;
    let queued = testbed.figure(QUEUED).await?;
    ensure!(queued == count as f64, "{queued} deliveries wait for the dead endpoint, not {count}");
    bench.report.judge_rate(&format!("With {} held for a dead endpoint", HumanCount(count)), &rates, 0.9, main);
    Ok(())
}
