//! `pixhook demo`: the real service on a throwaway database, with made-up merchants to send to.

mod caller;
mod merchants;
mod payments;
mod shop;
mod stage;
mod story;
mod tour;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};

use super::output::print;
use crate::server;
use stage::Stage;

/// How long any one thing may take before the demo counts as failed.
const PATIENCE: Duration = Duration::from_secs(30);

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
    let (started, stop_signal) = (Instant::now(), server::stop_signal()?);
    print("Starting pixhook on a throwaway PostgreSQL database.")?;
    let stage = Stage::set(stage::ANY_PORT, &[("owem-retry-delays", story::RETRY_DELAYS)]).await?;
    let told = tokio::select! {
        told = story::tell(&stage) => told,
        () = stop_signal => Err(anyhow!("it was interrupted")),
    };
    stage.strike().await;
    told.context("the demo did not work")?;
    print(format!(
        "\nIt all worked, in {:.1} s, and the database is gone again. Next:\n\n   \
         pixhook demo --serve   explore the console and the portal, with lifelike traffic\n   \
         pixhook                start your own",
        started.elapsed().as_secs_f32()
    ))
}

async fn serve(listen: SocketAddr) -> anyhow::Result<()> {
    let stop_signal = server::stop_signal()?;
    print("Starting pixhook on a throwaway PostgreSQL database, with made-up merchants.")?;
    let stage = Stage::set(listen, tour::SETTINGS).await?;
    let served = tokio::select! {
        failed = tour::run(&stage) => failed,
        () = stop_signal => Ok(()),
    };
    stage.strike().await;
    served
}
