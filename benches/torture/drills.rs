//! Faults that come one at a time, after the random ones, so that no kill or crash hides what they leave behind.

use std::cell::Cell;
use std::collections::HashSet;
use std::net::SocketAddr;
use std::ops::Range;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use rustix::process::Signal;
use sqlx::{Connection, PgConnection};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::address::Address;
use crate::faults::{Fault, Fleet, Kind};
use crate::options::{NODES, POOL_SIZE};
use crate::publishers::{Acknowledgement, Publishers};
use crate::reader::Reader;
use crate::rig::cluster::Cluster;
use crate::rig::node::Deployment;
use crate::rig::{api, progress};
use crate::script::STEPS;

/// Each drill lasts this long, and publishes this many events meanwhile.
const LENGTH: Duration = Duration::from_secs(6);
const EVENTS: u64 = 400;

/// pixhook promises 5 s. The rest is for the probe's own attempt, and for a busy machine.
const RECOVERY: Duration = Duration::from_secs(10);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(100);

const SESSIONS: &str = "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'pixhook%'";
const END_SESSIONS: &str =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'pixhook%'";

#[derive(Default)]
pub struct Findings {
    pub faults: Vec<Fault>,
    pub acknowledgements: Vec<Acknowledgement>,
    pub stalled_nodes: Vec<String>,
    pub ready_on_standby: Vec<String>,
    pub excess_sessions: Vec<String>,
    /// The time between the backup and the restore, whose records the restore has undone.
    pub undone: Range<DateTime<Utc>>,
    /// The deliveries that were acknowledged in that time.
    pub undone_deliveries: HashSet<Uuid>,
}

pub struct Drills<'a> {
    pub deployment: &'a Deployment,
    pub cluster: &'a mut Cluster,
    pub standby: &'a mut Cluster,
    pub address: &'a Address,
    pub publishers: &'a Publishers<'a>,
    pub fleet: &'a Fleet,
    pub reader: &'a Mutex<Reader>,
    pub findings: Findings,
}

impl Drills<'_> {
    pub async fn run(mut self) -> anyhow::Result<Findings> {
        self.block_a_log().await?;
        self.lock_a_table().await?;
        self.switch_over().await?;
        self.restore_files().await?;
        Ok(self.findings)
    }

    /// One more node takes the first one's place with the publishers. Nobody reads its standard error.
    async fn block_a_log(&mut self) -> anyhow::Result<()> {
        let began = begin(Kind::BlockedLog);
        let (mut node, _unread_log) = self.deployment.start_with_blocked_log().await?;
        let usual_address = self.fleet.0[0].replace(Some(node.address));
        self.publish_during(async { Ok(()) }).await?;
        self.fleet.0[0].set(usual_address);
        self.probe(node.address, Kind::BlockedLog).await?;

        let stopped = timeout(STOP_TIMEOUT, node.stop(Signal::TERM)).await;
        let ended_badly = !matches!(stopped, Ok(Ok(status)) if status.success());
        self.findings.faults.push(Fault { kind: Kind::BlockedLog, during: began..Utc::now(), ended_badly });
        Ok(())
    }

    async fn lock_a_table(&mut self) -> anyhow::Result<()> {
        let began = begin(Kind::TableLock);
        let (mut locker, mut observer) = (self.connect().await?, self.connect().await?);
        let locking = async {
            let lock = locker.begin_with("BEGIN; LOCK TABLE events").await?;
            let (end, mut most) = (Instant::now() + LENGTH, 0);
            while Instant::now() < end {
                let sessions: i64 = sqlx::query_scalar(SESSIONS).fetch_one(&mut observer).await?;
                most = most.max(sessions);
                sleep(POLL).await;
            }
            lock.commit().await?;
            Ok(most)
        };
        let most = self.publish_during(locking).await?;
        let promised = NODES as i64 * (POOL_SIZE + 2);
        if most > promised {
            self.findings.excess_sessions.push(format!("the nodes held {most} sessions, and promise {promised}"));
        }
        self.end(Kind::TableLock, began).await
    }

    /// The address moves before the standby is promoted. It never is, and the address moves back.
    async fn switch_over(&mut self) -> anyhow::Result<()> {
        let began = begin(Kind::Switchover);
        let (address, standby, fleet) = (self.address, &*self.standby, self.fleet);
        address.move_to(standby)?;
        self.cluster.execute(END_SESSIONS.to_owned()).await?;

        let publishing = self.publishers.publish(self.publishers.next_numbers(EVENTS), LENGTH);
        let moving_back = async {
            sleep(LENGTH / 2).await;
            let ready = futures_util::future::try_join_all(fleet.addresses().into_iter().map(is_ready));
            let (ready, ()) = tokio::join!(ready, sleep(LENGTH / 2));
            address.move_to(self.cluster)?;
            ready
        };
        let (acknowledgements, ready) = tokio::try_join!(publishing, moving_back)?;
        self.findings.acknowledgements.extend(acknowledgements);
        for (node, is_ready) in fleet.addresses().into_iter().zip(ready) {
            if is_ready {
                self.findings.ready_on_standby.push(format!("the node at {node} answered /readyz with 200"));
            }
        }
        self.end(Kind::Switchover, began).await?;
        // This frees a node that is stuck on the standby, so that the run can go on and report it.
        self.standby.stop().await;
        Ok(())
    }

    /// The nodes run throughout, and the backup holds deliveries that are still pending.
    async fn restore_files(&mut self) -> anyhow::Result<()> {
        let began = begin(Kind::Restore);
        // Every account gets a payment, so the restore also loses some of the reader's events.
        let one_payment_each = STEPS * self.publishers.accounts.all.len() as u64;
        let kept = self.publishers.next_numbers(one_payment_each);
        self.findings.acknowledgements.extend(self.publishers.publish(kept.clone(), Duration::ZERO).await?);
        self.cluster.stop().await;
        let backed_up_at = Utc::now();
        let backup = self.cluster.copy().await?;
        self.cluster.start(&[]).await?;

        let lost = self.publishers.next_numbers(one_payment_each);
        let lost_acknowledgements = self.publishers.publish(lost.clone(), LENGTH / 6).await?;
        let lost_deliveries = lost_acknowledgements.iter().flat_map(|one| &one.deliveries);
        self.findings.undone_deliveries = lost_deliveries.map(|delivery| delivery.id).collect();
        // The reader gets the lost events, and stays away until others have taken their transaction ids.
        let mut reader = self.reader.lock().await;
        reader.catch_up(self.fleet).await?;

        self.cluster.stop().await;
        self.cluster.replace_files(&backup).await?;
        // A request that was leased just before the stop may still be on its way.
        sleep(Duration::from_secs(1)).await;
        self.findings.undone = backed_up_at..Utc::now();
        self.cluster.start(&[]).await?;

        // A publisher cannot tell exactly what was lost, so it goes back further than the backup.
        self.findings.acknowledgements.extend(self.publishers.publish(kept.start..lost.end, LENGTH / 6).await?);
        self.publish_during(async { Ok(()) }).await?;
        drop(reader);
        self.end(Kind::Restore, began).await
    }

    async fn publish_during<T>(&mut self, fault: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        let publishing = self.publishers.publish(self.publishers.next_numbers(EVENTS), LENGTH);
        let (acknowledgements, result) = tokio::try_join!(publishing, fault)?;
        self.findings.acknowledgements.extend(acknowledgements);
        Ok(result)
    }

    async fn end(&mut self, kind: Kind, began: DateTime<Utc>) -> anyhow::Result<()> {
        self.findings.faults.push(Fault { kind, during: began..Utc::now(), ended_badly: false });
        for node in self.fleet.addresses() {
            self.probe(node, kind).await?;
        }
        Ok(())
    }

    /// Checks that this very node accepts an event, and that an attempt of it is recorded.
    async fn probe(&mut self, node: SocketAddr, kind: Kind) -> anyhow::Result<()> {
        const ATTEMPTED: &str = "SELECT EXISTS (SELECT FROM delivery_attempts WHERE delivery_id = $1)";
        let mut database = self.connect().await?;
        let (number, alone) = (self.publishers.next_numbers(1), Fleet(vec![Cell::new(Some(node))]));
        let working = async {
            let acknowledgements = self.publishers.publish_through(&alone, number.clone(), Duration::ZERO).await?;
            let delivery_id = acknowledgements[0].deliveries.first().map(|delivery| delivery.id);
            while !sqlx::query_scalar(ATTEMPTED).bind(delivery_id).fetch_one(&mut database).await? {
                sleep(POLL).await;
            }
            anyhow::Ok(())
        };
        match timeout(RECOVERY, working).await {
            Ok(result) => result?,
            Err(_) => self.findings.stalled_nodes.push(format!("the node at {node} did no work ({kind})")),
        }
        // The checker must know the event, whether or not this node answered.
        self.findings.acknowledgements.extend(self.publishers.publish(number, Duration::ZERO).await?);
        Ok(())
    }

    async fn connect(&self) -> sqlx::Result<PgConnection> {
        PgConnection::connect(&self.deployment.database_url).await
    }
}

fn begin(kind: Kind) -> DateTime<Utc> {
    progress::step(kind);
    Utc::now()
}

async fn is_ready(node: SocketAddr) -> anyhow::Result<bool> {
    Ok(api::client()?.get(format!("http://{node}/readyz")).send().await?.status().is_success())
}
