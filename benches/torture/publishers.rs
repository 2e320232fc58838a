//! Publishers that do what the docs ask: send a key, and try again until they are answered.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use chrono::{DateTime, Utc};
use futures_util::future::try_join_all;
use reqwest::Client;
use reqwest::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{sleep, sleep_until, timeout};
use uuid::Uuid;

use crate::accounts::Accounts;
use crate::faults::Fleet;
use crate::rig::{api, event, progress, scramble};
use crate::script::STEPS;

/// Enough for some to go on while others wait on a frozen node.
const PUBLISHERS: usize = 256;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
/// Half of the events go in batches of two payments. The rest go alone, each after the step before is acknowledged.
const BATCH: u64 = 2 * STEPS;
/// One request in this many is sent again after its answer, which must not change.
const ECHO_ONE_IN: u64 = 50;
const PROGRESS_EVERY: u64 = 100_000;

#[derive(Deserialize)]
pub struct Acknowledgement {
    #[serde(skip)]
    pub number: u64,
    #[serde(skip, default = "Utc::now")]
    pub at: DateTime<Utc>,
    pub id: Uuid,
    pub deliveries: Vec<Promised>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Promised {
    pub id: Uuid,
    pub webhook_id: Uuid,
}

struct Sender<'a> {
    client: Client,
    token: &'a str,
    fleet: &'a Fleet,
    accounts: &'a Accounts,
    /// As a load balancer would, they avoid for a moment a node that has left a request unanswered.
    shunned_until: Vec<Cell<Instant>>,
}

pub struct Publishers<'a> {
    pub seed: u64,
    pub token: &'a str,
    pub fleet: &'a Fleet,
    pub accounts: &'a Accounts,
    pub numbers_used: Cell<u64>,
    /// Of the events that are being published, all below this number are acknowledged.
    pub answered_below: watch::Sender<u64>,
}

impl Publishers<'_> {
    /// The numbers of `count` new events, from a new payment on. A number decides an event's keys, account and payload.
    pub fn next_numbers(&self, count: u64) -> Range<u64> {
        let first = self.numbers_used.get().next_multiple_of(STEPS);
        self.numbers_used.set(first + count);
        first..first + count
    }

    /// Spreads the events over `time`. Returns every acknowledgement, so at least one for each event.
    pub async fn publish(&self, numbers: Range<u64>, time: Duration) -> anyhow::Result<Vec<Acknowledgement>> {
        let limit = time * 10 + Duration::from_secs(60);
        timeout(limit, self.publish_through(self.fleet, numbers, time)).await.context("publishing did not end")?
    }

    pub async fn publish_through(
        &self,
        fleet: &Fleet,
        all: Range<u64>,
        time: Duration,
    ) -> anyhow::Result<Vec<Acknowledgement>> {
        let (began, next) = (Instant::now(), Cell::new(all.start));
        let shunned_until = fleet.0.iter().map(|_| Cell::new(began)).collect();
        let sender =
            Sender { client: api::client()?, token: self.token, fleet, accounts: self.accounts, shunned_until };
        let under_way = RefCell::new(BTreeSet::new());
        let work = || async {
            let mut acknowledgements = Vec::new();
            while next.get() < all.end {
                let first = next.get();
                let (count, per_request) = if (first / BATCH) % 6 < 3 { (BATCH, BATCH) } else { (STEPS, 1) };
                let end = all.end.min(first + count);
                next.set(end);
                under_way.borrow_mut().insert(first);
                if end.is_multiple_of(PROGRESS_EVERY) {
                    progress::step(format_args!("publishing event {end}"));
                }

                let share_before = (first - all.start) as f64 / (all.end - all.start) as f64;
                sleep_until((began + time.mul_f64(share_before)).into()).await;
                for start in (first..end).step_by(per_request as usize) {
                    let numbers = start..end.min(start + per_request);
                    let luck = scramble(scramble(self.seed) ^ start);
                    acknowledgements.extend(sender.insist(numbers.clone(), luck).await?);
                    if luck.is_multiple_of(ECHO_ONE_IN) {
                        acknowledgements.extend(sender.insist(numbers, scramble(luck)).await?);
                    }
                }
                under_way.borrow_mut().remove(&first);
                self.answered_below.send_replace(under_way.borrow().first().copied().unwrap_or(next.get()));
            }
            anyhow::Ok(acknowledgements)
        };
        Ok(try_join_all((0..PUBLISHERS).map(|_| work())).await?.into_iter().flatten().collect())
    }
}

impl Sender<'_> {
    async fn insist(&self, numbers: Range<u64>, mut luck: u64) -> anyhow::Result<Vec<Acknowledgement>> {
        let (mut body, is_batch) = (Vec::new(), numbers.end - numbers.start > 1);
        if is_batch {
            event::write_batch(&mut body, numbers.clone(), |out, number| self.accounts.write_event(out, number))?;
        } else {
            self.accounts.write_event(&mut body, numbers.start)?;
        }

        let mut acknowledgements = Vec::new();
        loop {
            luck = scramble(luck);
            let results = match self.post(if is_batch { "/batch" } else { "" }, &body, luck as usize).await {
                None => Vec::new(),
                Some((200, reply)) if is_batch => {
                    let results = reply["results"].as_array().into_iter().flatten();
                    let results: Vec<_> =
                        results.map(|one| (one["status"].as_u64().unwrap_or(0), one.clone())).collect();
                    ensure!(results.len() == numbers.clone().count(), "a batch was answered with {reply}");
                    results
                }
                Some(whole) => vec![whole],
            };
            let mut missing = numbers.clone().count();
            for (number, (status, reply)) in numbers.clone().zip(results) {
                match status {
                    200 | 202 => acknowledgements.push(Acknowledgement { number, ..serde_json::from_value(reply)? }),
                    503 => continue,
                    _ => bail!("event {number} was answered with {status}: {reply}"),
                }
                missing -= 1;
            }
            if missing == 0 {
                return Ok(acknowledgements);
            }
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// The status and body, if a node answered.
    async fn post(&self, suffix: &str, body: &[u8], luck: usize) -> Option<(u64, Value)> {
        let count = self.fleet.0.len();
        let mut nodes = (0..count).map(|turn| (luck % count + turn) % count);
        let (node, address) = nodes.find_map(|node| {
            let address = self.fleet.0[node].get().filter(|_| self.shunned_until[node].get() <= Instant::now());
            Some((node, address?))
        })?;
        let request = self.client.post(format!("http://{address}/api/internal/events{suffix}")).bearer_auth(self.token);
        let request = request.header(CONTENT_TYPE, "application/json").body(body.to_vec()).timeout(REQUEST_TIMEOUT);
        let exchange = async {
            let reply = request.send().await?;
            reqwest::Result::Ok((reply.status().as_u16().into(), reply.json().await?))
        };
        exchange.await.inspect_err(|_| self.shunned_until[node].set(Instant::now() + REQUEST_TIMEOUT)).ok()
    }
}
