//! Measures pixhook against its targets. `docs/benchmark.md` gives the method.

mod baseline;
mod bench;
mod chart;
mod load;
mod measure;
mod receiver;
mod report;
#[path = "../rig/mod.rs"]
pub mod rig;
mod scenarios;
mod seed;
mod stage;
mod svix;
mod tally;
mod usage;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use clap::{Parser, ValueEnum};

use bench::Bench;
use rig::progress;
use scenarios::Scenario;

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --", about = "Measures pixhook against its targets")]
struct Options {
    /// What to measure; by default everything but the soak
    scenarios: Vec<Scenario>,

    /// How many runs a median is taken of
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=99))]
    runs: u32,

    /// How long one run publishes
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=600))]
    seconds: u32,

    /// Multiplies the numbers of stored deliveries, accounts and endpoints
    #[arg(long, default_value_t = 1.0, value_parser = scale)]
    scale: f64,

    /// Where to write the chart
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/speed.svg"))]
    chart: PathBuf,

    /// A Svix server on this machine to compare with, as in http://127.0.0.1:8071
    #[arg(long, requires = "svix_token")]
    svix_url: Option<url::Url>,

    /// A bearer token for that server
    #[arg(long, requires = "svix_url")]
    svix_token: Option<String>,

    /// How long the soak lasts
    #[arg(long, default_value = "20m", value_parser = humantime::parse_duration)]
    soak_time: Duration,

    /// Events a second during the soak
    #[arg(long, default_value_t = 2_000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    soak_rate: u32,

    /// Added by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn scale(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|scale| (0.001..=10.0).contains(scale)).ok_or("expected a number from 0.001 to 10")
}

fn main() -> ExitCode {
    rig::run(async { run(Options::parse()).await })
}

async fn run(options: Options) -> anyhow::Result<()> {
    let is_chosen = |scenario: &Scenario| match &options.scenarios[..] {
        [] => *scenario != Scenario::Soak,
        named => named.contains(scenario),
    };
    let chosen: Vec<Scenario> = Scenario::value_variants().iter().copied().filter(is_chosen).collect();

    progress::step("starting PostgreSQL");
    let mut bench = Bench::new(options).await?;
    bench.tidy().await?;
    let mut failed = Vec::new();
    for (index, scenario) in chosen.iter().enumerate() {
        bench.heading = format!("{}/{} {scenario}", index + 1, chosen.len());
        bench.step("starting");
        if let Err(error) = scenario.run(&mut bench).await {
            report::failure(scenario, &error);
            failed.push(scenario.to_string());
        }
        bench.tidy().await?;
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
