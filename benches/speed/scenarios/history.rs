//! A month of stored deliveries, and sending beside them.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use indicatif::HumanCount;
use rustix::process::Signal;
use serde_json::json;

use crate::bench::Bench;
use crate::measure::{self, Growth, MAIN_LOAD};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::report::{self, note, whole};
use crate::rig::{event, scramble};
use crate::seed::{Fate, Seeded, seed};
use crate::stage::{Merchants, Stage};
use crate::usage;

pub const RARE_TYPE: &str = "pix.charge.expired";
const SPAN: Duration = Duration::from_hours(30 * 24);
const FIRST_OF_OUTAGE: u64 = FIRST_LIVE / 2;

/// What the nodes would have counted for the console's overview, which reaches back a week.
const OVERVIEW: &str = "
    INSERT INTO activity (minute, measure, count)
    SELECT date_trunc('minute', now()) - make_interval(mins => ago), measure, count
    FROM generate_series(1, 7 * 24 * 60) AS ago,
         (VALUES ('accepted', 115), ('delivered', 110), ('failed', 4), ('expired', 1), ('attempts_failed', 32),
                 ('first_attempts', 114), ('first_attempt_micros', 114000)) AS typical (measure, count);
    INSERT INTO webhook_health (webhook_id, last_success_at) SELECT id, now() FROM webhooks";

pub struct History {
    pub stage: Stage,
    pub count: u64,
    /// Has a quarter of the history, and gets the live load.
    pub largest: Merchants,
    /// Was down for the middle fifth of the month, when it had a fifth of the traffic.
    pub recovered: Merchants,
    pub others: Merchants,
}

impl History {
    /// The 5 million, seeded at the first call.
    pub async fn large(bench: &mut Bench) -> anyhow::Result<Rc<Self>> {
        if let Some(history) = &bench.history {
            return Ok(history.clone());
        }
        let stage = Stage::new(bench.cluster.create_database("history").await?).await?;
        let history = Rc::new(Self::seed(bench, stage, 5_000_000).await?);
        Ok(bench.history.insert(history).clone())
    }

    async fn seed(bench: &mut Bench, stage: Stage, full_count: u64) -> anyhow::Result<Self> {
        let mut node = stage.start().await?;
        let history = Self {
            count: bench.scaled(full_count).next_multiple_of(25),
            largest: Merchants::healthy(&node).await?,
            recovered: Merchants::add(&node, 1, Receiver::plain(Answer::AtOnce, FIRST_OF_OUTAGE)?).await?,
            others: Merchants::add(&node, bench.scaled(200), Receiver::plain(Answer::AtOnce, 0)?).await?,
            stage,
        };
        node.stop(Signal::KILL).await?;
        sqlx::raw_sql(OVERVIEW).execute(&mut history.stage.connect().await?).await?;
        seed(bench, &history.stage, history.count, SPAN, |index| history.describe(index)).await?;
        Ok(history)
    }

    fn describe(&self, index: u64) -> Seeded {
        let fifth = self.count / 5;
        if index / fifth == 2 && index.is_multiple_of(5) {
            let number = FIRST_OF_OUTAGE + (index - 2 * fifth) / 5;
            return Seeded { number, merchant: self.recovered.all[0], event_type: event::TYPE, fate: Fate::Failed };
        }
        let other = self.others.all[scramble(index) as usize % self.others.all.len()];
        let (merchant, event_type, fate) = match index % 1_000 {
            1 => (other, event::TYPE, Fate::Expired),
            2 => (other, event::TYPE, Fate::RetryTomorrow),
            3 => (other, RARE_TYPE, Fate::Delivered),
            place if place % 4 == 0 => (self.largest.all[0], event::TYPE, Fate::Delivered),
            _ => (other, event::TYPE, Fate::Delivered),
        };
        Seeded { number: index, merchant, event_type, fate }
    }
}

pub async fn stored(bench: &mut Bench) -> anyhow::Result<()> {
    let large = History::large(bench).await?;
    let stage = bench.stage().await?;
    let small = History::seed(bench, stage, 500_000).await?;

    let nodes = [small.stage.start().await?, large.stage.start().await?];
    let routes = [small.stage.route(&[&nodes[0]], &small.largest), large.stage.route(&[&nodes[1]], &large.largest)];
    let rates = bench.rates_in_turn(routes.each_ref().map(|route| (route, MAIN_LOAD))).await?;
    let [few, many] = [&small, &*large].map(|history| format!("With {} deliveries stored", HumanCount(history.count)));
    note(few, report::rates(&rates[0]));
    bench.report.judge_rate(&many, &rates[1], 0.8, ("the row above", rates[0].median()));
    Ok(())
}

pub async fn replay(bench: &mut Bench) -> anyhow::Result<()> {
    let history = History::large(bench).await?;
    let count = history.count / 25;
    let node = history.stage.start().await?;
    let [live, replayed] = [&history.largest, &history.recovered].map(|to| history.stage.route(&[&node], to));
    let alone = bench.latency(&live).await?;

    bench.step("replaying");
    replayed.tally.expect(count);
    let (began, mut outcome) = (Instant::now(), Ok(((), Vec::new())));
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
