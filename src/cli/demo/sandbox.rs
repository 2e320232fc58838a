//! The throwaway pixhook that a demo runs on, the servers that stand in for merchants', and the demo's callers.
//! Those reach pixhook as any client does, over HTTP.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, ensure};
use hmac::{Hmac, KeyInit, Mac};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Method, StatusCode};
use serde_json::{Value, json};
use sha2::Sha512;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::config::{Database, Opened, Serve};
use crate::embedded::Postgres;
use crate::model::{AccountId, Actor, Role};
use crate::ops::Ops;
use crate::ops::access::tokens;
use crate::outbound;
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
        let address = crate::cli::node::serve::reachable(node.address);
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

/// The demo fails if any one step takes longer than this.
pub const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Caller {
    http: reqwest::Client,
    address: SocketAddr,
    pub authorization: String,
    /// A merchant signs each body with it.
    client_secret: Option<String>,
}

pub struct Answer {
    /// This holds the method and the path, as in `POST /api/admin/accounts`.
    pub request: String,
    pub status: StatusCode,
    pub body: Value,
}

impl Answer {
    /// Returns the string at a JSON pointer.
    pub fn text(&self, pointer: &str) -> anyhow::Result<&str> {
        let text = self.body.pointer(pointer).and_then(Value::as_str);
        text.with_context(|| format!("the reply to {} has no {pointer}", self.request))
    }
}

impl Caller {
    pub fn with_token(address: SocketAddr, token: &str) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder().tls_backend_preconfigured(outbound::tls_config(None)?);
        let http = http.no_proxy().timeout(TIMEOUT).build()?;
        Ok(Self { http, address, authorization: format!("Bearer {token}"), client_secret: None })
    }

    /// Returns the merchant who holds the API key in `key`.
    pub fn merchant(&self, key: &Answer) -> anyhow::Result<Self> {
        let client_id = key.text("/client_id")?;
        let client_secret = key.text("/client_secret")?;
        let authorization = format!("ApiKey {client_id}:{client_secret}");
        Ok(Self { authorization, client_secret: Some(client_secret.to_owned()), ..self.clone() })
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    pub async fn create_account(&self, id: AccountId, name: &str) -> anyhow::Result<Answer> {
        self.post("/api/admin/accounts", &json!({"id": id, "name": name})).await
    }

    pub async fn create_api_key(&self, account_id: AccountId) -> anyhow::Result<Answer> {
        let key = json!({"allowed_ips": [self.address.ip()]});
        self.post(&format!("/api/admin/accounts/{account_id}/api-keys"), &key).await
    }

    pub async fn publish(
        &self,
        account_id: AccountId,
        event_type: &str,
        idempotency_key: &str,
        payload: &str,
    ) -> anyhow::Result<Answer> {
        // The JSON is written by hand, so that the payload's members keep their order.
        let event_type = json!(event_type);
        let key = json!(idempotency_key);
        let event = format!(
            r#"{{"account_id":{account_id},"event_type":{event_type},"idempotency_key":{key},"payload":{payload}}}"#
        );
        self.send(Method::POST, "/api/internal/events", Some(event)).await
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Answer> {
        self.send(Method::GET, path, None).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> anyhow::Result<Answer> {
        self.send(Method::POST, path, Some(body.to_string())).await
    }

    async fn send(&self, method: Method, path: &str, body: Option<String>) -> anyhow::Result<Answer> {
        let line = format!("{method} {path}");
        let mut request = self.http.request(method, format!("{}{path}", self.origin()));
        request = request.header(AUTHORIZATION, &self.authorization);
        if let Some(body) = body {
            if let Some(secret) = &self.client_secret {
                let hmac = Hmac::<Sha512>::new_from_slice(secret.as_bytes())?.chain_update(&body).finalize();
                request = request.header("hmac", hex::encode(hmac.into_bytes()));
            }
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        let response = request.send().await.with_context(|| format!("{line} got no answer"))?;
        let status = response.status();
        let text = response.text().await?;
        ensure!(status.is_success(), "{line} was answered {status}: {text}");
        Ok(Answer { request: line, status, body: serde_json::from_str(&text)? })
    }
}
