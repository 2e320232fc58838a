//! A month of stored deliveries, and sending beside them.

use std::time::{Duration, Instant};

use anyhow::ensure;
use indicatif::HumanCount;
use rustix::process::Signal;
use serde_json::json;

use crate::bench::Bench;
use crate::measure::{self, Growth, MAIN_LOAD};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::report::{self, note, whole};
use crate::rig::node::Deployment;
use crate::rig::{event, scramble};
use crate::seed::{Outcome, Seeded, seed};
use crate::testbed::{Merchants, Testbed};
use crate::traffic::RARE_TYPE;
use crate::usage;

const SPAN: Duration = Duration::from_hours(30 * 24);
const FIRST_OF_OUTAGE: u64 = FIRST_LIVE / 2;

/// This stores what the nodes would have counted for the console's overview, which reaches back a week.
const OVERVIEW: &str = "
    TRUNCATE minute_counts, count_changes;
    INSERT INTO minute_counts (minute, measure, count)
    SELECT date_trunc('minute', now()) - make_interval(mins => ago), measure, count
    FROM generate_series(1, 7 * 24 * 60) AS ago,
         (VALUES ('accepted', 116), ('delivered', 111), ('failed', 5), ('attempts_failed', 32),
                 ('first_attempts', 114), ('first_attempt_micros', 114000)) AS typical (measure, count);
    INSERT INTO webhook_health (webhook_id, last_success_at) SELECT id, now() FROM webhooks";

pub struct History {
    pub testbed: Testbed,
    pub count: u64,
    /// This merchant has a quarter of the history, and gets the live load.
    pub largest: Merchants,
    /// This merchant was down for the middle fifth of the month, when it had a fifth of the traffic.
    pub recovered: Merchants,
    pub others: Merchants,
}

impl History {
    /// Returns the history of 5 million deliveries, and seeds it if `kept` does not hold it yet.
    pub async fn large<'a>(bench: &mut Bench, kept: &'a mut Option<Self>) -> anyhow::Result<&'a Self> {
        if let Some(history) = kept {
            return Ok(history);
        }
        let testbed = Testbed::new(Deployment::new(bench.cluster.create_database("history").await?).await?)?;
        Ok(kept.insert(Self::seed(bench, testbed, 5_000_000).await?))
    }

    async fn seed(bench: &mut Bench, testbed: Testbed, full_count: u64) -> anyhow::Result<Self> {
        let mut node = testbed.start().await?;
        let history = Self {
            count: bench.scaled(full_count).next_multiple_of(25),
            largest: Merchants::healthy(&node).await?,
            recovered: Merchants::add(&node, 1, Receiver::plain(Answer::AtOnce, FIRST_OF_OUTAGE)?).await?,
            others: Merchants::add(&node, bench.scaled(200), Receiver::plain(Answer::AtOnce, 0)?).await?,
            testbed,
        };
        node.stop(Signal::KILL).await?;
        sqlx::raw_sql(OVERVIEW).execute(&mut history.testbed.connect().await?).await?;
        seed(bench, &history.testbed, history.count, SPAN, |index| history.describe(index)).await?;
        Ok(history)
    }

    fn describe(&self, index: u64) -> Seeded {
        let fifth = self.count / 5;
        if index / fifth == 2 && index.is_multiple_of(5) {
            let number = FIRST_OF_OUTAGE + (index - 2 * fifth) / 5;
            return Seeded {
                number,
                merchant: self.recovered.all[0],
                event_type: event::TYPE,
                outcome: Outcome::Failed,
            };
        }
        let other = self.others.all[scramble(index) as usize % self.others.all.len()];
        let (merchant, event_type, outcome) = match index % 1_000 {
            1 => (other, event::TYPE, Outcome::Expired),
            2 => (other, event::TYPE, Outcome::RetryTomorrow),
            3 => (other, RARE_TYPE, Outcome::Delivered),
            place if place % 4 == 0 => (self.largest.all[0], event::TYPE, Outcome::Delivered),
            _ => (other, event::TYPE, Outcome::Delivered),
        };
        Seeded { number: index, merchant, event_type, outcome }
    }
}

pub async fn stored(bench: &mut Bench, kept: &mut Option<History>) -> anyhow::Result<()> {
    let large = History::large(bench, kept).await?;
    let testbed = bench.testbed().await?;
    let small = History::seed(bench, testbed, 500_000).await?;

    let nodes = [small.testbed.start().await?, large.testbed.start().await?];
    let routes = [small.testbed.route(&[&nodes[0]], &small.largest), large.testbed.route(&[&nodes[1]], &large.largest)];
    let rates = bench.rates_in_turn(routes.each_ref().map(|route| (route, MAIN_LOAD))).await?;
    let [few, many] = [&small, large].map(|history| format!("With {} deliveries stored", HumanCount(history.count)));
    note(few, report::rates(&rates[0]));
    bench.report.judge_rate(&many, &rates[1], 0.8, ("the row above", rates[0].median()));
    Ok(())
}

pub async fn replay(bench: &mut Bench, kept: &mut Option<History>) -> anyhow::Result<()> {
    let history = History::large(bench, kept).await?;
    let count = history.count / 25;
    let node = history.testbed.start().await?;
    let [live, replayed] = [&history.largest, &history.recovered].map(|to| history.testbed.route(&[&node], to));
    let alone = bench.latency(&live).await?;

    bench.step("replaying");
    replayed.tracker.expect(count);
    let began = Instant::now();
    let mut outcome = Ok(((), Vec::new()));
    let replaying = async {
        let job =
            node.admin.post("/api/admin/replays", json!({"account_id": history.recovered.all[0].account_id})).await?;
        ensure!(job["matched"] == count, "the replay matched {}, not {count}", job["matched"]);
        replayed.settle().await
    };
    let watched = measure::sampling(Duration::from_millis(250), || usage::memory_mib(node.pid), replaying);
    let beside = measure::latency(&live, async { outcome = watched.await }).await?;
    let memory = Growth::of(&outcome?.1);

    let what = format!("a bulk replay of {}", HumanCount(count));
    note(format!("Rate of {what}"), format!("{}/s", whole(measure::arrival_rate(&replayed, FIRST_OF_OUTAGE, began)?)));
    bench.report.judge_neighbour(format!("Beside {what}"), alone, beside);
    bench.report.judge("Memory during that replay", memory.in_mib(), Growth::TARGET, memory.is_flat());
    Ok(())
}
