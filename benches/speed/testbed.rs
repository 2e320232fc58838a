//! One scenario's database, and the merchants in it.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, PgConnection, PgPool};
use uuid::Uuid;

use crate::load::{MOST_STEADY_CONNECTIONS, Route, Sender};
use crate::queue::Queue;
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::rig::api::Api;
use crate::rig::node::{Deployment, Node};
use crate::traffic::Traffic;

const ADDED_AT_ONCE: usize = 12;
pub const WAL_BYTES: &str = "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8";
pub const STORED_BYTES: &str = "
    SELECT (pg_total_relation_size('events') + pg_total_relation_size('webhook_deliveries')
            + pg_total_relation_size('delivery_attempts'))::float8";

pub struct Testbed {
    pub deployment: Deployment,
    pool: PgPool,
}

/// Accounts whose webhooks are all at one receiver. `all` has an entry for each webhook.
pub struct Merchants {
    pub receiver: Receiver,
    pub all: Vec<Merchant>,
}

#[derive(Clone, Copy)]
pub struct Merchant {
    pub account_id: i64,
    pub webhook_id: Uuid,
}

impl Testbed {
    pub fn new(deployment: Deployment) -> anyhow::Result<Self> {
        // A look at a few webhooks must not read a million rows that wait for another.
        let options =
            deployment.database_url.parse::<PgConnectOptions>()?.options([("enable_seqscan", "off"), ("jit", "off")]);
        let pool = PgPoolOptions::new().max_connections(2).connect_lazy_with(options);
        Ok(Self { deployment, pool })
    }

    /// Makes an HTTPS receiver, which the nodes that start from now on trust for as long as the file is kept.
    pub fn trusted_receiver(&mut self) -> anyhow::Result<(Receiver, tempfile::NamedTempFile)> {
        let (receiver, certificate) = Receiver::secure()?;
        let roots = tempfile::NamedTempFile::new()?;
        std::fs::write(&roots, certificate)?;
        self.deployment.set("PIXHOOK_CA_FILE", roots.path().to_string_lossy());
        Ok((receiver, roots))
    }

    pub async fn start(&self) -> anyhow::Result<Node> {
        self.deployment.start().await
    }

    pub async fn start_several(&self, count: usize) -> anyhow::Result<Vec<Node>> {
        futures_util::future::try_join_all((0..count).map(|_| self.start())).await
    }

    /// A client for the publishes that a `Route` cannot make.
    pub fn publisher(&self, node: &Node) -> reqwest::Result<Api> {
        Api::new(&format!("http://{}", node.address), &self.deployment.publisher_token)
    }

    pub async fn connect(&self) -> anyhow::Result<PgConnection> {
        Ok(self.deployment.database_url.parse::<PgConnectOptions>()?.connect().await?)
    }

    /// Returns the answer to a query that gives one `float8`.
    pub async fn figure(&self, sql: &'static str) -> anyhow::Result<f64> {
        Ok(sqlx::query_scalar(sql).fetch_one(&self.pool).await?)
    }

    pub fn route(&self, nodes: &[&Node], merchants: &Merchants) -> Route {
        let webhooks = merchants.all.iter().map(|merchant| merchant.webhook_id).collect();
        let mut accounts: Vec<i64> = merchants.all.iter().map(|merchant| merchant.account_id).collect();
        accounts.dedup();
        Route {
            addresses: nodes.iter().map(|node| node.address).collect(),
            token: self.deployment.publisher_token.as_str().into(),
            sender: Sender::Pixhook { accounts: accounts.into(), queue: Queue { pool: self.pool.clone(), webhooks } },
            traffic: Traffic::Plain,
            tracker: merchants.receiver.tracker.clone(),
            most_steady_connections: MOST_STEADY_CONNECTIONS,
        }
    }
}

impl Merchants {
    /// Adds `count` accounts with one plain webhook each.
    pub async fn add(node: &Node, count: u64, receiver: Receiver) -> anyhow::Result<Self> {
        Self::add_with(node, count, 1, json!({}), receiver).await
    }

    /// The `options` are fields of each webhook.
    pub async fn add_with(
        node: &Node,
        accounts: u64,
        webhooks_each: u64,
        options: Value,
        receiver: Receiver,
    ) -> anyhow::Result<Self> {
        let add = |_| async {
            let account_id = node.admin.add_account().await?;
            let mut added = Vec::new();
            for index in 0..webhooks_each {
                let url = format!("{}/{index}", receiver.url);
                added.push(Merchant {
                    account_id,
                    webhook_id: node.admin.add_webhook(account_id, &url, &options).await?,
                });
            }
            anyhow::Ok(added)
        };
        let all = stream::iter(0..accounts).map(add).buffered(ADDED_AT_ONCE).try_concat().await?;
        Ok(Self { receiver, all })
    }

    /// Adds one merchant, whose server answers at once.
    pub async fn healthy(node: &Node) -> anyhow::Result<Self> {
        Self::add(node, 1, Receiver::plain(Answer::AtOnce, FIRST_LIVE)?).await
    }
}
