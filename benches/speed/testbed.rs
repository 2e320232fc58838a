//! One scenario's database, and the merchants in it.

use futures_util::{StreamExt, TryStreamExt, stream};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, PgConnection, PgPool};
use uuid::Uuid;

use crate::load::{Route, Sender};
use crate::queue::Queue;
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::rig::node::{Deployment, Node};

pub struct Testbed {
    pub deployment: Deployment,
    pool: PgPool,
}

/// Accounts with one webhook each, all at one receiver.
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
    pub async fn new(database_url: String) -> anyhow::Result<Self> {
        // A look at a few webhooks must not read a million rows that wait for another.
        let options = database_url.parse::<PgConnectOptions>()?.options([("enable_seqscan", "off"), ("jit", "off")]);
        let pool = PgPoolOptions::new().max_connections(2).connect_lazy_with(options);
        Ok(Self { deployment: Deployment::new(database_url).await?, pool })
    }

    pub async fn start(&self) -> anyhow::Result<Node> {
        self.deployment.start().await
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
        let accounts = merchants.all.iter().map(|merchant| merchant.account_id).collect();
        Route {
            addresses: nodes.iter().map(|node| node.address).collect(),
            token: self.deployment.publisher_token.as_str().into(),
            sender: Sender::Pixhook { accounts, queue: Queue { pool: self.pool.clone(), webhooks } },
            tracker: merchants.receiver.tracker.clone(),
        }
    }
}

impl Merchants {
    pub async fn add(node: &Node, count: u64, receiver: Receiver) -> anyhow::Result<Self> {
        let add = |_| async {
            let account_id = node.admin.add_account().await?;
            let webhook_id = node.admin.add_webhook(account_id, &receiver.url, "owem").await?;
            anyhow::Ok(Merchant { account_id, webhook_id })
        };
        let all = stream::iter(0..count).map(add).buffered(4).try_collect().await?;
        Ok(Self { receiver, all })
    }

    /// Adds one merchant, whose server answers at once.
    pub async fn healthy(node: &Node) -> anyhow::Result<Self> {
        Self::add(node, 1, Receiver::plain(Answer::AtOnce, FIRST_LIVE)?).await
    }
}
