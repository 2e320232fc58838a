//! `pixhook serve`.

use anyhow::ensure;

use super::first_start;
use crate::config::{Database, NodeRole, Opened, Serve};
use crate::model::duration::Period;
use crate::ops::brake::{self, Brake};
use crate::ops::history::retention;
use crate::server::{self, Node};

pub async fn run(settings: Serve, database: &Database) -> anyhow::Result<()> {
    let is_local_trial = settings.role == NodeRole::All && settings.listen.ip().is_loopback();
    ensure!(
        database.database_url.is_some() || is_local_trial || settings.embedded,
        "DATABASE_URL is not set. To use the embedded database with this role or address, add --embedded"
    );
    let opened = database.open().await?;
    let served = serve(&opened, &settings, database.retention).await;
    opened.close().await;
    served
}

async fn serve(opened: &Opened, settings: &Serve, retention: Option<Period>) -> anyhow::Result<()> {
    let stop_signal = server::stop_signal()?;
    let mut node = Node::start(opened.ops.clone(), settings, retention).await?;
    retention::log_at_start(&opened.ops).await?;
    match brake::show(&opened.ops).await? {
        Brake { restored_copy: true, .. } => tracing::warn!("sending is paused: {}", brake::WHY_A_COPY_WAITS),
        Brake { paused: true, .. } => tracing::warn!("sending is paused until `pixhook resume`"),
        Brake { .. } => {}
    }
    if let Some(postgres) = &opened.embedded {
        tracing::info!("using the embedded database in {}", postgres.data_dir().display());
        first_start::greet(&opened.ops, node.address).await?;
    }
    tracing::info!("listening on http://{}", node.address);
    let served = tokio::select! {
        () = stop_signal => Ok(()),
        error = node.failure() => Err(error),
    };
    tracing::info!("stopping");
    node.stop().await;
    served
}
