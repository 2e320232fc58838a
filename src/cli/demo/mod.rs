//! `pixhook demo`: the real service on a throwaway database, with made-up merchants to send to.

mod merchants;
mod sandbox;
mod story;
mod tour;

use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Context, anyhow};
use sandbox::Sandbox;

use super::output::print;
use crate::server;

#[derive(clap::Args)]
pub struct Args {
    /// Stay up with lifelike traffic, some of it failing, to explore the console and the portal
    #[arg(long)]
    serve: bool,
    /// Address and port for --serve
    #[arg(long, requires = "serve", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: SocketAddr,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    if args.serve { serve(args.listen).await } else { tell_story().await }
}

async fn tell_story() -> anyhow::Result<()> {
    let started = Instant::now();
    let mut signals = server::StopSignals::listen()?;
    print("Starting pixhook on a throwaway PostgreSQL database.")?;
    let sandbox = Sandbox::start(sandbox::ANY_PORT, &[("owem-retry-delays", story::RETRY_DELAYS)]).await?;
    let told = tokio::select! {
        told = story::tell(&sandbox) => told,
        _ = signals.next() => Err(anyhow!("it was interrupted")),
    };
    sandbox.stop().await;
    told.context("the demo did not work")?;
    print(format!(
        "\nIt all worked, in {:.1} s, and the database is gone again. Next:\n\n   \
         pixhook demo --serve   explore the console and the portal, with lifelike traffic\n   \
         pixhook                start your own",
        started.elapsed().as_secs_f32()
    ))
}

async fn serve(listen: SocketAddr) -> anyhow::Result<()> {
    let mut signals = server::StopSignals::listen()?;
    print("Starting pixhook on a throwaway PostgreSQL database, with made-up merchants.")?;
    let sandbox = Sandbox::start(listen, tour::SETTINGS).await?;
    let served = tokio::select! {
        failed = tour::run(&sandbox) => failed,
        _ = signals.next() => Ok(()),
    };
    sandbox.stop().await;
    served
}
