//! Measures pixhook against its targets. `docs/performance.md` gives the method.

mod baseline;
mod bench;
mod chart;
mod latency_proxy;
mod load;
mod measure;
mod nginx;
mod options;
mod provider;
mod queue;
mod receiver;
mod report;
#[path = "../rig/mod.rs"]
pub mod rig;
mod scenarios;
mod seed;
mod testbed;
mod tracker;
mod traffic;
mod usage;

use std::process::ExitCode;

use anyhow::ensure;
use clap::{Parser, ValueEnum};

use bench::Bench;
use options::Options;
use rig::progress;
use scenarios::Scenario;

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --", about = "Measures pixhook against its targets")]
struct Arguments {
    /// What to measure; by default everything but the three long ones
    scenarios: Vec<Scenario>,

    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    rig::run(async { run(Arguments::parse()).await })
}

async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let is_chosen = |scenario: &Scenario| match &arguments.scenarios[..] {
        [] => ![Scenario::Lifelike, Scenario::Archive, Scenario::Soak].contains(scenario),
        named => named.contains(scenario),
    };
    let chosen: Vec<Scenario> = Scenario::value_variants().iter().copied().filter(is_chosen).collect();

    progress::step("starting PostgreSQL");
    let mut bench = Bench::new(arguments.options).await?;
    bench.clean_up().await?;
    let mut history = None;
    let mut failed = Vec::new();
    for (index, scenario) in chosen.iter().enumerate() {
        bench.heading = format!("{}/{} {scenario}", index + 1, chosen.len());
        bench.step("starting");
        if let Err(error) = scenario.run(&mut bench, &mut history).await {
            report::failure(scenario, &error);
            failed.push(scenario.to_string());
        }
        bench.clean_up().await?;
        std::fs::write(&bench.options.chart, chart::svg(&bench.report.bars))?;
    }
    bench.step("done");
    bench.cluster.stop().await;
    progress::finish();
    bench.report.sum_up(&bench.options.chart);
    ensure!(
        failed.is_empty(),
        "{}; the nodes' logs are in {}",
        failed.join(", "),
        rig::node::log_directory().display()
    );
    Ok(())
}
