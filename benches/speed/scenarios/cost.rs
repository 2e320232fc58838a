//! What one event of the main load costs, and how that compares with another build.

use crate::bench::Bench;
use crate::load::Route;
use crate::measure::{self, MAIN_LOAD, Runs};
use crate::report::{self, note};
use crate::rig::node::{Deployment, Node};
use crate::testbed::{Merchants, Testbed, WAL_BYTES};
use crate::usage;

/// Each run's rate, and its microseconds of CPU and bytes of WAL for an event.
#[derive(Default)]
pub struct Costs {
    pub rates: Runs,
    node: Runs,
    database: Runs,
    generator: Runs,
    pub wal: Runs,
}

impl Costs {
    /// Adds a run.
    pub async fn measure(
        &mut self,
        bench: &Bench,
        testbed: &Testbed,
        node: &Node,
        route: &Route,
    ) -> anyhow::Result<()> {
        let spent = async || {
            anyhow::Ok([
                usage::cpu_seconds(node.pid)? * 1e6,
                usage::family_cpu_seconds(bench.cluster.pid()?)? * 1e6,
                usage::cpu_seconds(std::process::id().try_into()?)? * 1e6,
                testbed.figure(WAL_BYTES).await?,
            ])
        };
        measure::warm_up(route, MAIN_LOAD).await?;
        let arrived = route.tracker.arrived();
        let before = spent().await?;
        self.rates.push(measure::rate(route, MAIN_LOAD, bench.run_time()).await?);
        let events = route.tracker.arrived() - arrived;
        let after = spent().await?;
        let costs = [&mut self.node, &mut self.database, &mut self.generator, &mut self.wal];
        for (index, cost) in costs.into_iter().enumerate() {
            cost.push((after[index] - before[index]) / events as f64);
        }
        Ok(())
    }

    pub fn shares(&self) -> String {
        let [node, database, generator] = [&self.node, &self.database, &self.generator].map(Runs::median);
        format!("pixhook {node:.0} µs, PostgreSQL {database:.0} µs, generator and receiver {generator:.0} µs")
    }

    fn of_run(&self, run: usize) -> f64 {
        self.node.0[run] + self.database.0[run]
    }
}

/// The two builds' runs alternate, and each is compared with its neighbour, so that the machine's drift cancels out.
pub async fn beside_another_build(bench: &mut Bench) -> anyhow::Result<()> {
    let Some(executable) = &bench.options.beside else {
        note("CPU beside another build", "not measured: give --beside");
        return Ok(());
    };
    let other = Deployment::of(std::path::absolute(executable)?, bench.database().await?).await?;
    let mut builds = Vec::new();
    for testbed in [Testbed::new(other)?, bench.testbed().await?] {
        let node = testbed.start().await?;
        let merchants = Merchants::healthy(&node).await?;
        builds.push((testbed, node, merchants, Costs::default()));
    }
    let mut ratios = Runs::default();
    for (run, _) in bench.runs().enumerate() {
        for (testbed, node, merchants, costs) in &mut builds {
            costs.measure(bench, testbed, node, &testbed.route(&[node], merchants)).await?;
        }
        ratios.push(builds[1].3.of_run(run) / builds[0].3.of_run(run));
    }
    for (name, (.., costs)) in ["The other build", "This build"].into_iter().zip(&builds) {
        note(name, format!("{}; {}", report::rates(&costs.rates), costs.shares()));
    }
    let each: Vec<String> = ratios.0.iter().map(|ratio| format!("{ratio:.2}")).collect();
    let measured = format!("{:.2} × ({})", ratios.median(), each.join("; "));
    bench.report.judge("CPU for an event, against the other build's", measured, "0.85 ×", ratios.median() <= 0.85);
    Ok(())
}
