//! One run of a load, turned into a figure.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::ensure;

use crate::load::{Flood, Route};

pub const WARM_UP: Duration = Duration::from_secs(1);
pub const MAIN_LOAD: Flood = Flood { connections: 64, batch: 1 };
pub const LIGHT_RATE: u32 = 200;

/// The time from publish to arrival, in milliseconds.
#[derive(Clone, Copy)]
pub struct Latency {
    pub p50: f64,
    pub p99: f64,
    pub worst: f64,
}

/// What another sender achieves under the main load and under the light one.
#[derive(Clone, Copy)]
pub struct Figures {
    pub rate: f64,
    pub latency: Latency,
}

/// One figure from each run, in order.
#[derive(Default)]
pub struct Runs(pub Vec<f64>);

impl Runs {
    pub fn push(&mut self, figure: f64) {
        self.0.push(figure);
    }

    pub fn median(&self) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
    }
}

pub async fn warm_up(route: &Route, flood: Flood) -> anyhow::Result<()> {
    route.flood(flood, WARM_UP, None).await?;
    route.settle().await
}

/// Measures events a second. They are counted at arrival, so a backlog that is left at the end lowers the rate.
pub async fn rate(route: &Route, flood: Flood, time: Duration) -> anyhow::Result<f64> {
    let from = route.tracker.next_number();
    let began = Instant::now();
    route.flood(flood, time, None).await?;
    route.settle().await?;
    arrival_rate(route, from, began)
}

/// Leaves out the last hundredth, where one straggler would decide the figure.
pub fn arrival_rate(route: &Route, from: u64, began: Instant) -> anyhow::Result<f64> {
    let mut times: Vec<Duration> = route.tracker.timings(from).iter().map(|(_, arrived)| *arrived - began).collect();
    Ok(times.len() as f64 * 0.99 / percentile(&mut times, 0.99)?.as_secs_f64())
}

/// Measures the latency under a light load that lasts until `end`.
pub async fn latency(route: &Route, end: impl Future<Output = ()>) -> anyhow::Result<Latency> {
    latency_at(route, LIGHT_RATE, end).await
}

pub async fn latency_at(route: &Route, rate: u32, end: impl Future<Output = ()>) -> anyhow::Result<Latency> {
    let from = route.tracker.next_number();
    route.steady(rate, end).await?;
    route.settle().await?;
    let mut times: Vec<Duration> = route.tracker.timings(from).iter().map(|(sent, arrived)| *arrived - *sent).collect();
    let mut at = |share| percentile(&mut times, share).map(millis);
    Ok(Latency { p50: at(0.5)?, p99: at(0.99)?, worst: at(1.0)? })
}

/// Waits until `is_done`, or for `limit` at most, and tells whether it is done.
pub async fn wait_until(limit: Duration, is_done: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !is_done() && began.elapsed() < limit {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    is_done()
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn percentile(times: &mut [Duration], share: f64) -> anyhow::Result<Duration> {
    ensure!(!times.is_empty(), "no event arrived");
    let rank = (times.len() as f64 * share).ceil() as usize;
    Ok(*times.select_nth_unstable(rank - 1).1)
}

/// Does `work`, taking a sample at its start, at each interval and at its end.
pub async fn sampling<T, S>(
    interval: Duration,
    mut sample: impl FnMut() -> anyhow::Result<S>,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<(T, Vec<S>)> {
    let mut work = pin!(work);
    let mut samples = vec![sample()?];
    loop {
        if let Ok(result) = tokio::time::timeout(interval, &mut work).await {
            let value = result?;
            samples.push(sample()?);
            return Ok((value, samples));
        }
        samples.push(sample()?);
    }
}

/// The highest of the earlier half of the samples, and of the later half.
pub struct Growth {
    pub earlier: f64,
    pub later: f64,
}

impl Growth {
    pub const TARGET: &str = "flat: the later peak within 10% of the earlier";

    pub fn of(samples: &[f64]) -> Self {
        let peak = |samples: &[f64]| samples.iter().copied().fold(0.0, f64::max);
        let (earlier, later) = samples.split_at(samples.len() / 2);
        Self { earlier: peak(earlier), later: peak(later) }
    }

    pub fn is_flat(&self) -> bool {
        self.later <= self.earlier * 1.1
    }

    pub fn in_mib(&self) -> String {
        format!("{:.1} MiB, then {:.1} MiB", self.earlier, self.later)
    }
}
