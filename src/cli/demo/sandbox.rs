//! The throwaway pixhook that a demo runs on, and the servers that stand in for merchants'.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::caller::Caller;
use crate::config::{Database, Opened, Serve};
use crate::embedded::Postgres;
use crate::model::{Actor, Role};
use crate::ops::Ops;
use crate::ops::access::tokens;
use crate::server::Node;

pub const ANY_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

pub struct Sandbox {
    pub operator: Caller,
    pub publisher: Caller,
    node: Node,
    opened: Opened,
    postgres: Postgres,
}

impl Sandbox {
    /// `flags` are `pixhook serve`'s, without their dashes.
    pub async fn start(listen: SocketAddr, flags: &[(&str, &str)]) -> anyhow::Result<Self> {
        let postgres = Postgres::temporary(&[]).await?;
        let url = postgres.url();
        let key = postgres.master_key()?;
        let database: Database =
            settings(&[("database-url", &url), ("master-key", &key), ("allow-networks", "127.0.0.1")])?;
        let opened = database.open().await?;
        let serve = Serve { listen, ..settings(flags)? };
        let node = Node::start(opened.ops.clone(), &serve, None).await?;

        let mut change = opened.ops.change(Actor::system()).await?;
        let operator = tokens::create(&mut change, "operator", Role::Admin).await?;
        let publisher = tokens::create(&mut change, "ledger", Role::Publisher).await?;
        change.commit().await?;
        let address = crate::cli::first_start::reachable(node.address);
        let operator = Caller::with_token(address, &operator.token)?;
        let publisher = Caller::with_token(address, &publisher.token)?;
        Ok(Self { operator, publisher, node, opened, postgres })
    }

    pub fn ops(&self) -> &Ops {
        &self.opened.ops
    }

    pub async fn stop(self) {
        // Their idle connections would keep the node waiting.
        drop((self.operator, self.publisher));
        self.node.stop().await;
        self.opened.close().await;
        self.postgres.close().await;
    }
}

/// Returns the defaults with these flags. Variables are not read, so a demo never touches a real database, proxy or notice URL.
fn settings<T: clap::Args>(flags: &[(&str, &str)]) -> anyhow::Result<T> {
    let command = T::augment_args(clap::Command::new("demo")).no_binary_name(true).mut_args(|flag| flag.env(None));
    let matches = command.try_get_matches_from(flags.iter().map(|(name, value)| format!("--{name}={value}")))?;
    Ok(T::from_arg_matches(&matches)?)
}

/// A web server on loopback, which stops accepting when dropped.
pub struct Site {
    address: SocketAddr,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Site {
    pub async fn serve(router: axum::Router) -> anyhow::Result<Self> {
        let listener = TcpListener::bind(ANY_PORT).await?;
        let address = listener.local_addr()?;
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        Ok(Self { address, _server: AbortOnDropHandle::new(server) })
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }
}
