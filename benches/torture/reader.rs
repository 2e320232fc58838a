//! A merchant that follows its event feed for the whole run, as the docs ask.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, bail};
use chrono::{DateTime, Utc};
use reqwest::Client;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::faults::Fleet;
use crate::rig::api::{self, Api};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(60);
pub const PAUSE: Duration = Duration::from_millis(100);

pub struct Reader {
    pub account_id: i64,
    /// The events given since the last 410.
    pub seen: HashSet<Uuid>,
    pub seen_before_gone: HashSet<Uuid>,
    pub given_twice: Vec<Uuid>,
    /// When each 410 came.
    pub gone_at: Vec<DateTime<Utc>>,
    client: Client,
    authorization: String,
    cursor: Option<String>,
    requests: usize,
}

#[derive(Deserialize)]
struct Page {
    events: Vec<Event>,
    next_cursor: String,
    #[serde(default)]
    lag_seconds: f64,
}

#[derive(Deserialize)]
struct Event {
    id: Uuid,
}

impl Reader {
    pub async fn new(admin: &Api, account_id: i64) -> anyhow::Result<Self> {
        let path = format!("/api/admin/accounts/{account_id}/api-keys");
        let key = admin.post(&path, json!({"allowed_ips": ["127.0.0.1"]})).await?;
        let part = |name: &str| key[name].as_str().with_context(|| format!("a new key has no {name}"));
        Ok(Self {
            account_id,
            seen: HashSet::new(),
            seen_before_gone: HashSet::new(),
            given_twice: Vec::new(),
            gone_at: Vec::new(),
            client: api::client()?,
            authorization: format!("ApiKey {}:{}", part("client_id")?, part("client_secret")?),
            cursor: None,
            requests: 0,
        })
    }

    pub async fn catch_up(&mut self, fleet: &Fleet) -> anyhow::Result<()> {
        let reading = async {
            while !self.read_page(fleet).await? {
                sleep(PAUSE).await;
            }
            Ok(())
        };
        timeout(CATCH_UP_TIMEOUT, reading).await.context("the feed's reader did not catch up")?
    }

    /// Asks the next node in turn, and says whether the reader has caught up.
    pub async fn read_page(&mut self, fleet: &Fleet) -> anyhow::Result<bool> {
        self.requests += 1;
        let Some(address) = fleet.0[self.requests % fleet.0.len()].get() else { return Ok(false) };
        let request = self.client.get(format!("http://{address}/api/external/events?limit=1000"));
        let request = request.query(&[("cursor", &self.cursor)]).header("Authorization", &self.authorization);
        let Ok(reply) = request.timeout(REQUEST_TIMEOUT).send().await else { return Ok(false) };

        match reply.status().as_u16() {
            200 => Ok(reply.json().await.is_ok_and(|page| self.take(page))),
            410 => {
                self.gone_at.push(Utc::now());
                self.cursor = None;
                self.seen_before_gone.extend(self.seen.drain());
                Ok(false)
            }
            503 => Ok(false),
            status => bail!("the feed answered {status}: {}", reply.text().await?),
        }
    }

    fn take(&mut self, page: Page) -> bool {
        for event in &page.events {
            if !self.seen.insert(event.id) {
                self.given_twice.push(event.id);
            }
        }
        self.cursor = Some(page.next_cursor);
        page.events.is_empty() && page.lag_seconds == 0.0
    }
}
