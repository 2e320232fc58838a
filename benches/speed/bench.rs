//! What the scenarios of one run share.

use std::time::Duration;

use crate::load::{Flood, Route};
use crate::measure::{self, Figures, Latency, Runs};
use crate::options::Options;
use crate::report::Report;
use crate::rig::cluster::Cluster;
use crate::rig::node::Deployment;
use crate::rig::progress;
use crate::testbed::Testbed;

/// A stock server uses about this many between two checkpoints.
const WAL_FILES: usize = 30;

pub struct Bench {
    pub options: Options,
    pub cluster: Cluster,
    pub report: Report,
    pub heading: String,
    /// Svix is measured first, and later scenarios compare with it.
    pub svix: Option<Figures>,
    testbeds_made: u32,
    to_drop: Vec<String>,
}

impl Bench {
    pub async fn new(options: Options) -> anyhow::Result<Self> {
        let cluster = Cluster::create().await?;
        let report = Report::begin(&options, &cluster).await?;
        Ok(Self { options, cluster, report, heading: String::new(), svix: None, testbeds_made: 0, to_drop: Vec::new() })
    }

    pub fn step(&self, what: impl std::fmt::Display) {
        progress::step(format_args!("{}: {what}", self.heading));
    }

    pub fn runs(&self) -> impl Iterator<Item = u32> + use<> {
        let heading = self.heading.clone();
        let runs = self.options.runs;
        (1..=runs).inspect(move |run| progress::step(format_args!("{heading}: run {run} of {runs}")))
    }

    pub fn run_time(&self) -> Duration {
        Duration::from_secs(self.options.seconds.into())
    }

    pub fn scaled(&self, count: u64) -> u64 {
        (count as f64 * self.options.scale).ceil() as u64
    }

    pub async fn testbed(&mut self) -> anyhow::Result<Testbed> {
        Testbed::new(Deployment::new(self.database().await?).await?)
    }

    /// Makes a database that lasts until the scenario ends, and returns its URL.
    pub async fn database(&mut self) -> anyhow::Result<String> {
        self.testbeds_made += 1;
        let name = format!("testbed_{}", self.testbeds_made);
        self.to_drop.push(name.clone());
        self.cluster.create_database(&name).await
    }

    /// Keeps one scenario from paying for the vacuum or checkpoint of another, and leaves it WAL files to reuse.
    pub async fn clean_up(&mut self) -> anyhow::Result<()> {
        for name in std::mem::take(&mut self.to_drop) {
            self.cluster.execute(format!("DROP DATABASE {name} WITH (FORCE)")).await?;
        }
        // A server in use recycles its WAL files. A new one stalls all commits while it fills each with zeros.
        for _ in 0..WAL_FILES {
            self.cluster.execute("SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()".to_owned()).await?;
        }
        self.cluster.execute("CHECKPOINT".to_owned()).await
    }

    pub async fn rates(&self, route: &Route, flood: Flood) -> anyhow::Result<Runs> {
        let [rates] = self.rates_in_turn([(route, flood)]).await?;
        Ok(rates)
    }

    pub async fn rates_in_turn<const N: usize>(&self, loads: [(&Route, Flood); N]) -> anyhow::Result<[Runs; N]> {
        let mut rates = loads.map(|_| Runs::default());
        for _ in self.runs() {
            for ((route, flood), rates) in loads.into_iter().zip(&mut rates) {
                measure::warm_up(route, flood).await?;
                rates.push(measure::rate(route, flood, self.run_time()).await?);
            }
        }
        Ok(rates)
    }

    pub async fn latency(&self, route: &Route) -> anyhow::Result<Latency> {
        measure::latency(route, tokio::time::sleep(measure::WARM_UP)).await?;
        let mut p50 = Runs::default();
        let mut p99 = Runs::default();
        let mut worst = 0.0;
        for _ in self.runs() {
            let latency = measure::latency(route, tokio::time::sleep(self.run_time())).await?;
            p50.push(latency.p50);
            p99.push(latency.p99);
            worst = latency.worst.max(worst);
        }
        Ok(Latency { p50: p50.median(), p99: p99.median(), worst })
    }
}
