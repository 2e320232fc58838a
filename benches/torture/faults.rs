//! Killing, freezing and restarting nodes, and crashing PostgreSQL, each on its own seeded schedule.

use std::cell::Cell;
use std::net::SocketAddr;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Context;
use chrono::{DateTime, Utc};
use futures_util::future::try_join_all;
use rand::RngExt;
use rustix::process::{Pid, Signal, kill_process};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::options::{Options, Random, Stream, TAKE_OVER};
use crate::rig::cluster::Cluster;
use crate::rig::node::{Deployment, Node};
use crate::rig::progress;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Kind {
    #[strum(to_string = "node killed")]
    Kill,
    #[strum(to_string = "node frozen")]
    Freeze,
    #[strum(to_string = "node frozen past its leases")]
    LongFreeze,
    #[strum(to_string = "node restarted with SIGTERM")]
    Restart,
    #[strum(to_string = "PostgreSQL crashed")]
    Crash,
    #[strum(to_string = "log blocked")]
    BlockedLog,
    #[strum(to_string = "table locked")]
    TableLock,
    #[strum(to_string = "address led to a standby")]
    Switchover,
    #[strum(to_string = "files restored")]
    Restore,
}

impl Kind {
    /// Whether it may cost a node its leases.
    pub fn may_interrupt(self) -> bool {
        !matches!(self, Self::Restart | Self::BlockedLog)
    }
}

pub struct Fault {
    pub kind: Kind,
    pub during: Range<DateTime<Utc>>,
    /// A node that got SIGTERM did not exit with 0.
    pub ended_badly: bool,
}

/// Where each node listens. One that is being stopped has no address, since another program may get its port.
pub struct Fleet(pub Vec<Cell<Option<SocketAddr>>>);

impl Fleet {
    pub fn new(nodes: &[Node]) -> Self {
        Self(nodes.iter().map(|node| Cell::new(Some(node.address))).collect())
    }

    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.0.iter().filter_map(Cell::get).collect()
    }
}

pub struct Faults<'a> {
    pub options: &'a Options,
    pub deployment: &'a Deployment,
    /// No fault begins once this is cancelled.
    pub until: &'a CancellationToken,
}

impl Faults<'_> {
    /// Returns once all is running again.
    pub async fn inflict(
        &self,
        fleet: &Fleet,
        nodes: &mut [Node],
        cluster: &mut Cluster,
    ) -> anyhow::Result<Vec<Fault>> {
        let numbered = nodes.iter_mut().zip(&fleet.0).zip(1..);
        let of_nodes = numbered.map(|((node, address), number)| self.hurt_often(number, node, address));
        let (of_nodes, crashes) = tokio::try_join!(try_join_all(of_nodes), self.crash_often(cluster))?;
        Ok(of_nodes.into_iter().flatten().chain(crashes).collect())
    }

    async fn hurt_often(
        &self,
        number: u32,
        node: &mut Node,
        address: &Cell<Option<SocketAddr>>,
    ) -> anyhow::Result<Vec<Fault>> {
        // Each node starts at another place in this round, so even a short run has every kind.
        const ROUND: [Kind; 6] = [Kind::Kill, Kind::Freeze, Kind::Restart, Kind::Kill, Kind::LongFreeze, Kind::Restart];
        let mut random = self.options.random(Stream::Faults(number));
        let mut faults = Vec::new();
        for &kind in ROUND.iter().cycle().skip(number as usize * 2) {
            if !self.stay_calm(millis(&mut random, 1_500..5_000)).await {
                break;
            }
            progress::step(format_args!("{kind} (node {number})"));
            faults.push(hurt_node(kind, &mut random, self.deployment, node, address).await?);
        }
        Ok(faults)
    }

    async fn crash_often(&self, cluster: &mut Cluster) -> anyhow::Result<Vec<Fault>> {
        let mut random = self.options.random(Stream::Faults(0));
        let mut faults = Vec::new();
        let mut pause = millis(&mut random, 4_000..8_000);
        while self.stay_calm(pause).await {
            progress::step(Kind::Crash);
            let began = Utc::now();
            // Every process quits where it stands, and what had not reached the WAL is lost.
            kill_process(Pid::from_raw(cluster.pid()?).context("PostgreSQL has no process id")?, Signal::QUIT)?;
            cluster.stop().await;
            sleep(millis(&mut random, 0..2_000)).await;
            cluster.start(&[]).await?;
            faults.push(Fault { kind: Kind::Crash, during: began..Utc::now(), ended_badly: false });
            pause = millis(&mut random, 8_000..14_000);
        }
        Ok(faults)
    }

    /// Waits, and says whether another fault is to follow.
    async fn stay_calm(&self, pause: Duration) -> bool {
        self.until.run_until_cancelled(sleep(pause * self.options.calm)).await.is_some()
    }
}

async fn hurt_node(
    kind: Kind,
    random: &mut Random,
    deployment: &Deployment,
    node: &mut Node,
    address: &Cell<Option<SocketAddr>>,
) -> anyhow::Result<Fault> {
    let began = Utc::now();
    if matches!(kind, Kind::Freeze | Kind::LongFreeze) {
        node.signal(Signal::STOP)?;
        sleep(if kind == Kind::Freeze { millis(random, 300..4_000) } else { TAKE_OVER + millis(random, 0..1_000) })
            .await;
        node.signal(Signal::CONT)?;
        return Ok(Fault { kind, during: began..Utc::now(), ended_badly: false });
    }
    address.set(None);
    let status = node.stop(if kind == Kind::Kill { Signal::KILL } else { Signal::TERM }).await?;
    let fault = Fault { kind, during: began..Utc::now(), ended_badly: kind == Kind::Restart && !status.success() };
    sleep(millis(random, 0..1_000)).await;
    *node = start_again(deployment).await?;
    address.set(Some(node.address));
    Ok(fault)
}

/// As a supervisor would, since a node refuses to start while its database is down.
async fn start_again(deployment: &Deployment) -> anyhow::Result<Node> {
    let began = Instant::now();
    loop {
        match deployment.start().await {
            Err(_) if began.elapsed() < Duration::from_secs(60) => sleep(Duration::from_millis(500)).await,
            started => return started,
        }
    }
}

fn millis(random: &mut Random, range: Range<u64>) -> Duration {
    Duration::from_millis(random.random_range(range))
}
