//! Logs, metrics, and the alerts and dashboard that read them.

mod logs;
mod metrics;

use crate::support::*;

async fn scrape(node: &Node) -> String {
    let reply = node.viewer().get("/metrics").await;
    reply.expect(200);
    reply.text
}

/// One series, written as in the scrape: `name{label="value"}`.
pub async fn metric(node: &Node, series: &str) -> f64 {
    let scraped = scrape(node).await;
    let value = scraped.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in {scraped}")).parse().unwrap()
}
