//! A running `pixhook serve`.

use std::net::SocketAddr;

use serde_json::{Value, json};

use super::{Api, Database, Merchant, Process, Program, Signal, eventually, text};

const ADDRESS_FOLLOWS: &str = "listening on http://";

/// A request that publishes `pix.charge.paid`.
pub fn paid_event(account_id: i64) -> Value {
    json!({"account_id": account_id, "event_type": "pix.charge.paid", "payload": {"amount": 300000}})
}

pub struct Node {
    pub process: Process,
    pub db: Database,
    pub address: SocketAddr,
    /// `http://127.0.0.1:port`
    pub url: String,
    api: Api,
}

impl Node {
    /// On a new database.
    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    /// On a new database, with these variables. An empty value unsets its variable.
    pub async fn with(settings: &[(&str, &str)]) -> Self {
        Database::new().await.node(settings).await
    }

    /// Starts `serve`, and waits until it listens.
    pub async fn run(db: &Database, serve: Program) -> Self {
        let process = serve.spawn();
        let line = process.wait_for_output(ADDRESS_FOLLOWS).await;
        let address: SocketAddr = line.split([' ', '"']).next().unwrap().parse().unwrap();
        let url = format!("http://{address}");
        Self { process, db: db.clone(), address, api: Api::at(&url), url }
    }

    pub fn anonymous(&self) -> Api {
        self.api.clone()
    }

    pub fn admin(&self) -> Api {
        self.api.with_token(&self.db.tokens.admin)
    }

    pub fn viewer(&self) -> Api {
        self.api.with_token(&self.db.tokens.viewer)
    }

    pub fn publisher(&self) -> Api {
        self.api.with_token(&self.db.tokens.publisher)
    }

    /// A new account's id.
    pub async fn account(&self) -> i64 {
        let account = self.admin().post("/api/admin/accounts", json!({"name": "Example Shop"})).await.expect(201);
        account["id"].as_i64().unwrap()
    }

    /// A new account with an API key.
    pub async fn merchant(&self) -> Merchant {
        Merchant::of(self, self.account().await).await
    }

    /// Publishes [`paid_event`] to an account with one subscriber, and returns the delivery's id.
    pub async fn publish(&self, account_id: i64) -> String {
        let deliveries = self.publish_event(paid_event(account_id)).await;
        assert_eq!(deliveries.len(), 1, "expected one subscriber");
        deliveries[0].clone()
    }

    /// Returns the deliveries' ids.
    pub async fn publish_event(&self, request: Value) -> Vec<String> {
        let accepted = self.publisher().post("/api/internal/events", request).await.expect(202);
        accepted["deliveries"].as_array().unwrap().iter().map(|delivery| text(&delivery["id"])).collect()
    }

    /// Publishes copies of an event in batches, and returns the deliveries' ids.
    pub async fn publish_many(&self, event: Value, count: usize) -> Vec<String> {
        let mut ids = vec![];
        for batch in vec![event; count].chunks(500) {
            ids.extend(self.publish_batch(batch).await);
        }
        ids
    }

    /// Returns the deliveries' ids.
    pub async fn publish_batch(&self, events: &[Value]) -> Vec<String> {
        let reply = self.publisher().post("/api/internal/events/batch", json!({"events": events})).await.expect(200);
        let mut ids = vec![];
        for result in reply["results"].as_array().unwrap() {
            assert_eq!(result["status"], 202, "{result}");
            ids.extend(result["deliveries"].as_array().unwrap().iter().map(|delivery| text(&delivery["id"])));
        }
        ids
    }

    pub async fn delivery(&self, id: &str) -> Value {
        self.admin().get(&format!("/api/admin/deliveries/{id}")).await.expect(200)
    }

    /// Returns the delivery.
    pub async fn wait_for_status(&self, id: &str, status: &str) -> Value {
        let reached = async || Some(self.delivery(id).await).filter(|delivery| delivery["status"] == status);
        eventually(&format!("delivery {id} to be {status}"), reached).await
    }

    /// Returns the delivery, once it lists at least this many attempts.
    pub async fn wait_for_attempts(&self, id: &str, count: usize) -> Value {
        let has_enough = |delivery: &Value| delivery["attempts"].as_array().unwrap().len() >= count;
        let reached = async || Some(self.delivery(id).await).filter(has_enough);
        eventually(&format!("attempt {count} of delivery {id}"), reached).await
    }

    pub fn logs(&self) -> String {
        self.process.output()
    }

    /// SIGTERM, which must end in exit code 0.
    pub async fn stop(&mut self) {
        self.process.end(Signal::TERM).await.success();
    }

    /// `kill -9`
    pub async fn kill(&mut self) {
        self.process.end(Signal::KILL).await;
    }
}
