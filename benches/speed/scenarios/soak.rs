//! A long steady load under a short retention, to see whether rate, memory and table size level off.

use std::time::{Duration, Instant};

use anyhow::ensure;

use crate::bench::Bench;
use crate::load::Route;
use crate::measure::Growth;
use crate::report::{note, whole};
use crate::rig::node::Node;
use crate::testbed::{Merchants, Testbed};
use crate::usage;

const SAMPLES: u32 = 20;
const TABLES_MIB: &str = "
    SELECT sum(pg_total_relation_size(name))::float8 / 1024 / 1024
    FROM unnest('{events,webhook_deliveries,delivery_attempts,delivery_queue}'::regclass[]) AS name";

/// A steady load of `rate` events a second.
pub struct Load {
    pub route: Route,
    pub rate: u32,
    pub time: Duration,
}

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let time = bench.options.soak_time;
    let rate = bench.options.soak_rate;
    ensure!(time >= Duration::from_secs(20), "--soak-time must be at least 20s");
    let retention = format!("{}s", time.as_secs() / 10);
    let mut testbed = bench.testbed().await?;
    testbed.deployment.set("PIXHOOK_RETENTION", &retention);
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let route = testbed.route(&[&node], &merchants);
    note("Soak", format!("{} events a second, kept for {retention}", whole(rate.into())));
    watch(bench, "Soak", &testbed, &node, Load { route, rate, time }).await
}

/// Judges whether the rate, the memory and the tables level off under the load.
pub async fn watch(bench: &mut Bench, name: &str, testbed: &Testbed, node: &Node, load: Load) -> anyhow::Result<()> {
    let Load { route, rate, time } = load;
    let mut rates = Vec::new();
    let mut memory = Vec::new();
    let mut tables = Vec::new();
    let watching = async {
        let began = Instant::now();
        for sample in 1..=SAMPLES {
            bench.step(format_args!("sample {sample} of {SAMPLES}"));
            let since = Instant::now();
            let before = route.tracker.arrived();
            tokio::time::sleep_until((began + time * sample / SAMPLES).into()).await;
            let arriving = (route.tracker.arrived() - before) as f64 / since.elapsed().as_secs_f64();
            let used = usage::memory_mib(node.pid)?;
            let size = testbed.figure(TABLES_MIB).await?;
            let measured = format!("{}/s, memory {used:.1} MiB, tables {size:.1} MiB", whole(arriving));
            note(format!("{name}, after {} s", began.elapsed().as_secs()), measured);
            rates.push(arriving);
            memory.push(used);
            tables.push(size);
        }
        anyhow::Ok(())
    };
    route.steady(rate, watching).await??;
    route.settle().await?;

    // The first half is for filling up. Its two later quarters are compared.
    let half = SAMPLES as usize / 2;
    let slowest = rates[half..].iter().copied().fold(f64::INFINITY, f64::min);
    let keeps_up = slowest >= f64::from(rate) * 0.95;
    bench.report.judge(
        format!("{name}: lowest rate of the second half"),
        format!("{}/s", whole(slowest)),
        "0.95 × the load",
        keeps_up,
    );
    for (what, samples) in [("memory", memory), ("table size", tables)] {
        let growth = Growth::of(&samples[half..]);
        let what = format!("{name}: {what} in the last two quarters");
        bench.report.judge(what, growth.in_mib(), Growth::TARGET, growth.is_flat());
    }
    Ok(())
}
