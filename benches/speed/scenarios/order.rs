//! Webhooks that get each payment's events in order.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::HumanCount;
use serde_json::json;

use super::throughput::beside_main;
use crate::bench::Bench;
use crate::measure::{self, MAIN_LOAD};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::report::whole;
use crate::rig::event;
use crate::rig::node::Node;
use crate::testbed::Merchants;

const STEPS: u64 = 3;
const PUBLISHERS: usize = 16;
const PENDING_UNTRIED: &str = "
    SELECT count(*)::float8 FROM webhook_deliveries
    WHERE status = 'pending' AND id NOT IN (SELECT delivery_id FROM delivery_attempts)";

/// Payout 0 is an extra one, whose first step is always refused.
pub async fn payouts(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(1_000);
    let mut testbed = bench.testbed().await?;
    // On the default schedule, the unluckiest payouts would take hours.
    testbed.deployment.set("PIXHOOK_OWEM_RETRY_DELAYS", ["1s"; 100].join(","));
    let nodes = testbed.start_several(3).await?;
    let receiver = Receiver::plain(Answer::Flaky { stuck: FIRST_LIVE }, FIRST_LIVE)?;
    let merchants = Merchants::add_with(&nodes[0], 1, 1, json!({"ordered": true}), receiver).await?;
    let (account_id, tracker) = (merchants.all[0].account_id, &merchants.receiver.tracker);
    let publishers = &nodes.iter().map(|node| testbed.publisher(node)).collect::<Result<Vec<_>, _>>()?;

    let began = Instant::now();
    tracker.issue((count + 1) * STEPS, began);
    let publish = |payout: u64| async move {
        for step in 0..STEPS {
            let number = FIRST_LIVE + payout * STEPS + step;
            let publisher = &publishers[(payout + step) as usize % publishers.len()];
            publisher.post("/api/internal/events", event::to_json(account_id, number, Some(payout))?).await?;
            if payout > 0 {
                tracker.acknowledge(number);
            }
        }
        anyhow::Ok(())
    };
    stream::iter(0..=count).map(publish).buffer_unordered(PUBLISHERS).try_collect::<()>().await?;
    tracker.drain().await?;

    let timings = tracker.timings(FIRST_LIVE + STEPS);
    let is_in_order = |steps: &[(Instant, Instant)]| steps.is_sorted_by_key(|(_, arrived)| *arrived);
    let disordered = timings.chunks(STEPS as usize).filter(|steps| !is_in_order(steps)).count();
    let last = tracker.arrivals_since(began).pop().context("no event arrived")?;
    bench.report.judge(
        format!("Three steps of {} payouts, ordered, with a third of the requests failing", HumanCount(count)),
        format!("{disordered} out of order, in {} requests", HumanCount(merchants.receiver.requests())),
        "none",
        disordered == 0,
    );
    // The last outcomes are recorded a moment after their requests.
    tokio::time::sleep(measure::WARM_UP).await;
    let waiting = testbed.figure(PENDING_UNTRIED).await? as u64;
    bench.report.judge(
        "Beside one payout that is stuck",
        format!("all others arrived in {last:.1?}; {waiting} deliveries still wait"),
        "only its own 2 later steps wait",
        waiting == STEPS - 1 && tracker.arrived() == count * STEPS,
    );
    Ok(())
}

/// Each event's `external_id` is its ordering key, so each key is new.
pub async fn main_load(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let receiver = Receiver::plain(Answer::AtOnce, FIRST_LIVE)?;
    let merchants = Merchants::add_with(&node, 1, 1, json!({"ordered": true}), receiver).await?;
    let (rates, main) = beside_main(bench, &testbed.route(&[&node], &merchants), MAIN_LOAD).await?;
    bench.report.judge_rate("Ordered, with a new key for each event", &rates, 0.6, main);
    Ok(())
}

pub async fn one_key(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(2_000);
    let (_node, merchants, resumed_at) = release(bench, Answer::AtOnce, count, 0).await?;
    let tracker = &merchants.receiver.tracker;
    tracker.drain().await?;
    ensure!(tracker.timings(FIRST_LIVE).is_sorted_by_key(|(_, arrived)| *arrived), "the events arrived out of order");
    let last = tracker.arrivals_since(resumed_at).pop().context("no event arrived")?;
    let rate = count as f64 / last.as_secs_f64();
    let what = format!("A backlog of {} with one ordering key", HumanCount(count));
    bench.report.judge(what, format!("{}/s", whole(rate)), "200", rate >= 200.0);
    Ok(())
}

pub async fn stuck_key(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(60_000);
    let (_node, merchants, resumed_at) = release(bench, Answer::Never, count, 1).await?;
    let other = || merchants.receiver.tracker.timings(FIRST_LIVE + count).pop();
    measure::wait_until(Duration::from_secs(25), || other().is_some()).await;
    let waited = other().context("the other key's event did not arrive")?.1 - resumed_at;
    let what = format!("Another key, behind {} of a stuck one", HumanCount(count));
    bench.report.judge(what, format!("waits {waited:.2?}"), "under 1 s", waited < Duration::from_secs(1));
    Ok(())
}

/// Stores events of one key and then of another under the brake, and says when it released them.
async fn release(
    bench: &mut Bench,
    answer: Answer,
    of_first_key: u64,
    of_second_key: u64,
) -> anyhow::Result<(Node, Merchants, Instant)> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let receiver = Receiver::plain(answer, FIRST_LIVE)?;
    let merchants = Merchants::add_with(&node, 1, 1, json!({"ordered": true}), receiver).await?;
    let publisher = testbed.publisher(&node)?;

    node.admin.post("/api/admin/pause", json!({})).await?;
    merchants.receiver.tracker.expect(of_first_key + of_second_key);
    let event = |index| event::to_json(merchants.all[0].account_id, FIRST_LIVE + index, Some(index / of_first_key));
    let events: Vec<_> = (0..of_first_key + of_second_key).map(event).collect::<Result<_, _>>()?;
    for batch in events.chunks(1_000) {
        publisher.post("/api/internal/events/batch", json!({"events": batch})).await?;
    }
    let resumed_at = Instant::now();
    node.admin.post("/api/admin/resume", json!({})).await?;
    Ok((node, merchants, resumed_at))
}
