//! A provider with many merchants and lifelike traffic.

use indicatif::HumanCount;

use crate::bench::Bench;
use crate::load::{Flood, Route};
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::rig::event;
use crate::rig::node::Node;
use crate::testbed::{Merchants, Testbed, WAL_BYTES};
use crate::traffic::{RARE_TYPE, Traffic};

/// This load fills a database quickly.
pub const GROWING: Flood = Flood { connections: 8, batch: 50 };

/// A provider's merchants, with the way to them.
pub struct Provider {
    pub testbed: Testbed,
    pub merchants: Merchants,
}

impl Provider {
    pub async fn new(bench: &mut Bench) -> anyhow::Result<(Self, Node)> {
        let accounts = bench.scaled(20_000);
        let testbed = bench.testbed().await?;
        let node = testbed.start().await?;
        bench.step(format_args!("adding {} accounts", HumanCount(accounts)));
        let receiver = Receiver::plain(Answer::AtOnce, FIRST_LIVE)?;
        let options = serde_json::json!({"events": [event::TYPE, RARE_TYPE]});
        let merchants = Merchants::add_with(&node, accounts, 1, options, receiver).await?;
        Ok((Self { testbed, merchants }, node))
    }

    pub fn route(&self, node: &Node) -> Route {
        Route { traffic: Traffic::lifelike(self.merchants.all.len()), ..self.testbed.route(&[node], &self.merchants) }
    }

    pub fn events(&self) -> u64 {
        self.merchants.receiver.tracker.arrived()
    }

    /// Returns the work's result, and the bytes of WAL for each event that arrived during it.
    pub async fn with_wal<T>(&self, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<(T, f64)> {
        let (events, wal) = (self.events(), self.testbed.figure(WAL_BYTES).await?);
        let result = work.await?;
        Ok((result, (self.testbed.figure(WAL_BYTES).await? - wal) / (self.events() - events) as f64))
    }
}
