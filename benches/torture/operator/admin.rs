//! Calls to the admin API that go to each node in turn until one answers.

use std::cell::Cell;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use chrono::Utc;
use reqwest::{Client, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::sleep;
use uuid::Uuid;

use crate::acts::Time;
use crate::faults::Fleet;
use crate::rig::api;
use crate::rig::node::Deployment;

/// A frozen node should cost little and a slow count should still end, so each time-out doubles the next.
const FIRST_TIMEOUT: Duration = Duration::from_secs(1);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(16);
const PATIENCE: Duration = Duration::from_secs(180);
pub const PAUSE: Duration = Duration::from_millis(200);

pub struct Admin<'a> {
    client: Client,
    token: String,
    fleet: &'a Fleet,
    /// This is the node that last answered.
    favourite: Cell<usize>,
}

pub struct Answer {
    pub status: u16,
    pub during: Range<Time>,
    /// An earlier try got no answer or a 503, and so may have had its effect.
    pub was_cut_off: bool,
    text: String,
}

impl Answer {
    pub fn json<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        ensure!((200..300).contains(&self.status), "the operator was answered with {}: {}", self.status, self.text);
        Ok(serde_json::from_str(&self.text)?)
    }
}

impl<'a> Admin<'a> {
    pub async fn new(deployment: &Deployment, fleet: &'a Fleet) -> anyhow::Result<Self> {
        let created = deployment.run(&["token", "create", "--role", "admin", "--name", "operator"], "").await?;
        let token = created["token"].as_str().context("`token create` printed no token")?.to_owned();
        Ok(Self { client: api::client()?, token, fleet, favourite: Cell::new(0) })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.insist(path, |url| self.client.get(url)).await?.json()
    }

    /// All tries have one `Idempotency-Key`, as the docs ask.
    pub async fn post(&self, path: &str, body: Value) -> anyhow::Result<Answer> {
        let key = Uuid::new_v4().to_string();
        self.insist(path, |url| self.client.post(url).header("Idempotency-Key", &key).json(&body)).await
    }

    async fn insist(&self, path: &str, request: impl Fn(String) -> RequestBuilder) -> anyhow::Result<Answer> {
        let (asked_at, began) = (Utc::now(), Instant::now());
        let (mut node, mut timeout, mut was_cut_off) = (self.favourite.get(), FIRST_TIMEOUT, false);
        while began.elapsed() < PATIENCE {
            if let Some(address) = self.fleet.0[node].get() {
                let request = request(format!("http://{address}{path}")).bearer_auth(&self.token).timeout(timeout);
                match exchange(request).await {
                    Ok((429, _)) => {}
                    Ok((503, _)) => was_cut_off = true,
                    Ok((status, text)) => {
                        self.favourite.set(node);
                        return Ok(Answer { status, during: asked_at..Utc::now(), was_cut_off, text });
                    }
                    Err(error) => {
                        was_cut_off = true;
                        if error.is_timeout() {
                            timeout = LONGEST_TIMEOUT.min(timeout * 2);
                        }
                    }
                }
                sleep(PAUSE).await;
            } else if self.fleet.addresses().is_empty() {
                sleep(PAUSE).await;
            }
            node = (node + 1) % self.fleet.0.len();
        }
        bail!("no node answered the operator's request for {path}")
    }
}

async fn exchange(request: RequestBuilder) -> reqwest::Result<(u16, String)> {
    let reply = request.send().await?;
    Ok((reply.status().as_u16(), reply.text().await?))
}
