//! Searching 5 million stored deliveries, through the API and through the console.

use std::time::Instant;

use anyhow::{Context, ensure};
use chrono::{SecondsFormat, TimeDelta, Utc};
use indicatif::HumanCount;
use reqwest::StatusCode;
use reqwest::header::{COOKIE, SET_COOKIE};
use serde_json::Value;

use super::history::History;
use crate::bench::Bench;
use crate::measure::{MAIN_LOAD, Runs, millis};
use crate::receiver::FIRST_LIVE;
use crate::rig::node::Node;
use crate::rig::{api, event};
use crate::testbed::{Merchant, Merchants, Testbed};
use crate::traffic::RARE_TYPE;

/// The number of a seeded event, among the oldest.
const PAYMENT: u64 = 16;

pub async fn search(bench: &mut Bench, kept: &mut Option<History>) -> anyhow::Result<()> {
    let history = History::large(bench, kept).await?;
    let node = history.testbed.start().await?;
    let page = async |query: &str| node.admin.get(&format!("/api/admin/deliveries?{query}")).await;

    let found: Value = serde_json::from_str(&page(&format!("external_id={}", event::external_id(PAYMENT + 4))).await?)?;
    let event_id = found["deliveries"][0]["event_id"].as_str().context("a seeded payment was not found")?;
    for (name, query, finds_any) in filters(history, event_id) {
        let what = format!("First page of {}: {name}", HumanCount(history.count));
        first_page(bench, &node, "deliveries", &what, &query, finds_any).await?;
    }
    Ok(())
}

/// Times the first page of the admin API's `list`, which is `deliveries` or `events`.
pub async fn first_page(
    bench: &mut Bench,
    node: &Node,
    list: &str,
    what: &str,
    query: &str,
    finds_any: bool,
) -> anyhow::Result<()> {
    let answer = time(bench, what, 50.0, async || node.admin.get(&format!("/api/admin/{list}?{query}")).await).await?;
    let listed = serde_json::from_str::<Value>(&answer)?[list].as_array().map_or(0, Vec::len);
    ensure!((listed > 0) == finds_any, "the filter {query} listed {listed} {list}");
    Ok(())
}

/// Returns each filter with its name, its query, and whether the history has a match for it.
fn filters(history: &History, event_id: &str) -> Vec<(&'static str, String, bool)> {
    let Merchant { account_id, webhook_id } = history.largest.all[0];
    let recovered = history.recovered.all[0].account_id;
    let days_ago = |days| (Utc::now() - TimeDelta::days(days)).to_rfc3339_opts(SecondsFormat::Secs, true);
    vec![
        ("no filter", String::new(), true),
        ("account", format!("account_id={account_id}"), true),
        ("webhook", format!("webhook_id={webhook_id}"), true),
        ("event", format!("event_id={event_id}"), true),
        ("pending", "status=pending".to_owned(), true),
        ("delivered", "status=delivered".to_owned(), true),
        ("failed", "status=failed".to_owned(), true),
        ("expired", "status=expired".to_owned(), true),
        ("reason", "reason=attempts_exhausted".to_owned(), true),
        ("a common event type", format!("event_type={}", event::TYPE), true),
        ("a rare event type", format!("event_type={RARE_TYPE}"), true),
        ("end-to-end id", format!("end_to_end_id={}", event::end_to_end_id(PAYMENT)), true),
        ("external id", format!("external_id={}", event::external_id(PAYMENT + 8)), true),
        ("since", format!("since={}", days_ago(20)), true),
        ("until", format!("until={}", days_ago(20)), true),
        (
            "an account's failures in a week",
            format!("account_id={recovered}&status=failed&since={}&until={}", days_ago(20), days_ago(13)),
            true,
        ),
        ("the largest account's failures, which are none", format!("account_id={account_id}&status=failed"), false),
    ]
}

pub async fn pages(bench: &mut Bench, kept: &mut Option<History>) -> anyhow::Result<()> {
    let history = History::large(bench, kept).await?;
    let node = history.testbed.start().await?;
    let name = format!("Console with {}", HumanCount(history.count));
    console(bench, &history.testbed, &node, &name, &event::end_to_end_id(PAYMENT + 32).to_string()).await
}

pub async fn overview(bench: &mut Bench) -> anyhow::Result<()> {
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    bench.rates(&testbed.route(&[&node], &merchants), MAIN_LOAD).await?;
    console(bench, &testbed, &node, "Just after the main load", &event::external_id(FIRST_LIVE).to_string()).await
}

/// Times the console's main pages, and its search for `payment_id`.
pub async fn console(
    bench: &mut Bench,
    testbed: &Testbed,
    node: &Node,
    title: &str,
    payment_id: &str,
) -> anyhow::Result<()> {
    const EMAIL: &str = "operator@example.com";
    let password = hex::encode(rand::random::<[u8; 16]>());
    testbed.deployment.run(&["user", "create", EMAIL, "--password-stdin"], &password).await?;
    let browser = api::client()?;
    let console = format!("http://{}/console", node.address);

    let form = [("email", EMAIL), ("password", &password)];
    let signed_in = browser.post(format!("{console}/sign-in")).form(&form).send().await?;
    let cookie = signed_in.headers().get(SET_COOKIE).context("signing in set no cookie")?.to_str()?;
    let cookie = cookie.split(';').next().unwrap_or_default();

    // What each must show, so that an empty page cannot pass for a fast one.
    let pages = [
        ("the overview of an hour", String::new(), "<svg"),
        ("the overview of a week", "?window=week".to_owned(), "<svg"),
        ("a search", format!("/search?q={payment_id}"), event::TYPE),
        ("the list of deliveries", "/deliveries".to_owned(), event::TYPE),
        ("the list of events", "/events".to_owned(), event::TYPE),
    ];
    for (name, path, shown) in pages {
        let open = async || {
            let reply = browser.get(format!("{console}{path}")).header(COOKIE, cookie).send().await?;
            ensure!(reply.status() == StatusCode::OK, "{name} answered {}", reply.status());
            Ok(reply.text().await?)
        };
        let page = time(bench, &format!("{title}: {name}"), 100.0, open).await?;
        ensure!(page.contains(shown), "{name} does not show {shown}");
    }
    Ok(())
}

/// Judges the median, and shows the first request too, since it may have to read the disk. Returns the answer.
async fn time(
    bench: &mut Bench,
    what: &str,
    limit_ms: f64,
    request: impl AsyncFn() -> anyhow::Result<String>,
) -> anyhow::Result<String> {
    let mut times = Runs::default();
    let mut answer = String::new();
    for _ in 0..bench.options.runs {
        let began = Instant::now();
        answer = request().await?;
        times.push(millis(began.elapsed()));
    }
    let measured = format!("{:.1} ms (the first: {:.1} ms)", times.median(), times.0[0]);
    bench.report.judge(what, measured, format!("under {limit_ms} ms"), times.median() < limit_ms);
    Ok(answer)
}
