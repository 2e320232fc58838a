//! The Markdown table, printed a row at a time.

use std::fmt::Display;
use std::path::Path;

use indicatif::HumanCount;

use crate::chart::Bar;
use crate::measure::{Latency, Runs};
use crate::options::Options;
use crate::rig::cluster::Cluster;
use crate::rig::progress::print;
use crate::usage;

/// A rate to compare with, and its name.
pub type Reference = (&'static str, f64);

#[derive(Default)]
pub struct Report {
    pub bars: Vec<Bar>,
    met: usize,
    missed: Vec<String>,
}

impl Report {
    pub async fn begin(options: &Options, cluster: &Cluster) -> anyhow::Result<Self> {
        const SERVER: &str = "
            SELECT format('PostgreSQL %s, fsync %s, synchronous_commit %s', split_part(current_setting('server_version'), ' ', 1),
                          current_setting('fsync'), current_setting('synchronous_commit'))";
        let server: String = sqlx::query_scalar(SERVER).fetch_one(&mut cluster.connect().await?).await?;
        let Options { runs, seconds, scale, .. } = options;
        print(format!("{}. {server}. Median of {runs} × {seconds} s, at scale {scale}.", usage::machine()?));
        if cfg!(debug_assertions) {
            print("This is a debug build, so its figures say nothing about a release.");
        }
        print("\n| Scenario | Measured | Target | Result |\n| --- | --- | --- | --- |");
        Ok(Self::default())
    }

    pub fn judge(&mut self, what: impl Display, measured: impl Display, target: impl Display, is_met: bool) {
        print(format!("| {what} | {measured} | {target} | {} |", if is_met { "met" } else { "**missed**" }));
        if is_met {
            self.met += 1;
        } else {
            self.missed.push(what.to_string());
        }
    }

    /// Reports a rate that must reach `share` of another.
    pub fn judge_rate(&mut self, what: &str, runs: &Runs, share: f64, (other, other_rate): Reference) {
        self.judge(what, ratio(runs, other_rate), format!("{share} × {other}"), runs.median() >= share * other_rate);
        self.bars.push(Bar { label: what.to_owned(), rate: runs.median(), is_pixhook: true });
    }

    /// Compares a healthy endpoint's latency beside some trouble with its latency alone.
    pub fn judge_neighbour(&mut self, what: impl Display, alone: Latency, beside: Latency) {
        let measured = format!("p99 {:.2} ms, against {:.2} ms alone", beside.p99, alone.p99);
        let limit = alone.p99 * 2.0 + 5.0;
        self.judge(what, measured, format!("twice that, plus 5 ms: {limit:.2} ms"), beside.p99 <= limit);
    }

    pub fn other_bar(&mut self, label: &str, rate: f64) {
        self.bars.push(Bar { label: label.to_owned(), rate, is_pixhook: false });
    }

    pub fn sum_up(&self, chart: &Path) {
        print(format!("\nTargets met: {} of {}.", self.met, self.met + self.missed.len()));
        for what in &self.missed {
            print(format!("- Missed: {what}"));
        }
        eprintln!("The chart is in {}.", chart.display());
    }
}

/// Reports a figure that has no target.
pub fn note(what: impl Display, measured: impl Display) {
    print(format!("| {what} | {measured} | | |"));
}

pub fn failure(what: impl Display, error: &anyhow::Error) {
    print(format!("| {what} | {} | | **failed** |", format!("{error:#}").replace(['\n', '|'], " ")));
}

pub fn whole(figure: f64) -> HumanCount {
    HumanCount(figure.round() as u64)
}

pub fn rates(runs: &Runs) -> String {
    let each: Vec<String> = runs.0.iter().map(|rate| whole(*rate).to_string()).collect();
    format!("{}/s ({})", whole(runs.median()), each.join("; "))
}

pub fn ratio(runs: &Runs, other_rate: f64) -> String {
    format!("{}: {:.2} × {}/s", rates(runs), runs.median() / other_rate, whole(other_rate))
}

pub fn latency(latency: Latency) -> String {
    format!("p50 {:.2} ms, p99 {:.2} ms", latency.p50, latency.p99)
}
