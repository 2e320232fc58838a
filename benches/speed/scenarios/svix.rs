//! The same loads, through a Svix server that is already running.

use anyhow::{Context, ensure};
use serde_json::json;

use crate::bench::Bench;
use crate::load::{MOST_STEADY_CONNECTIONS, Route, Sender};
use crate::measure::{Figures, LIGHT_RATE, MAIN_LOAD};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::report;
use crate::rig::api::Api;
use crate::traffic::Traffic;

/// Measures the server, if one was named, and keeps its figures for the scenarios that compare with them.
pub async fn measure(bench: &mut Bench) -> anyhow::Result<()> {
    let (Some(url), Some(token)) = (&bench.options.svix_url, &bench.options.svix_token) else { return Ok(()) };
    let address = *url.socket_addrs(|| None)?.first().context("--svix-url has no address")?;
    ensure!(url.scheme() == "http" && address.ip().is_loopback(), "--svix-url must be http, on loopback");

    let api = Api::new(url.as_str(), token)?;
    let receiver = Receiver::plain(Answer::AtOnce, FIRST_LIVE)?;
    let application = api.post("/api/v1/app", json!({"name": "pixhook benchmark"})).await?;
    let application = format!("/api/v1/app/{}", application["id"].as_str().context("a new application has no id")?);
    api.post(&format!("{application}/endpoint"), json!({"url": receiver.url})).await?;

    // This spares it from echoing the payload, which pixhook does not do either.
    let sender = Sender::Svix { path: format!("{application}/msg?with_content=false").into() };
    let route = Route {
        traffic: Traffic::Plain,
        addresses: [address].into(),
        token: token.as_str().into(),
        sender,
        tracker: receiver.tracker.clone(),
        most_steady_connections: MOST_STEADY_CONNECTIONS,
    };
    let latency = bench.latency(&route).await?;
    let rates = bench.rates(&route, MAIN_LOAD).await?;

    report::note("Svix: the main load", report::rates(&rates));
    report::note(format!("Svix: latency at {LIGHT_RATE} events a second"), report::latency(latency));
    bench.report.other_bar("Svix", rates.median());
    bench.svix = Some(Figures { rate: rates.median(), latency });
    Ok(())
}
