//! Publishing: as fast as replies come, or on a fixed schedule whatever the replies do.

use std::io::Write;
use std::net::SocketAddr;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{sleep, sleep_until, timeout};

use crate::queue::Queue;
use crate::rig::event;
use crate::rig::wire::Wire;
use crate::tracker::Tracker;
use crate::traffic::Traffic;

const LAST_REPLY_WITHIN: Duration = Duration::from_secs(60);
const PAUSE_WHEN_REFUSED: Duration = Duration::from_millis(100);
const LARGEST_BATCH: u64 = 1_000;
pub const MOST_STEADY_CONNECTIONS: usize = 512;
/// This is well under the time after which a server closes an idle connection.
const KEEP_IDLE: Duration = Duration::from_secs(10);
/// The timer may ring this late on an idle machine. Any further delay counts in the event's latency.
const TIMER_SLACK: Duration = Duration::from_millis(2);

/// The way of events from the generator, through a sender, to one receiver's tracker.
#[derive(Clone)]
pub struct Route {
    pub addresses: Arc<[SocketAddr]>,
    pub token: Arc<str>,
    pub sender: Sender,
    pub traffic: Traffic,
    pub tracker: Arc<Tracker>,
    pub most_steady_connections: usize,
}

#[derive(Clone)]
pub enum Sender {
    Pixhook { accounts: Arc<[i64]>, queue: Queue },
    Svix { path: Arc<str> },
}

/// Connections that each publish again as soon as they are answered.
#[derive(Clone, Copy)]
pub struct Flood {
    pub connections: usize,
    pub batch: u64,
}

#[derive(Default)]
pub struct Refused {
    pub events: u64,
    pub without_retry_after: u64,
}

impl Route {
    /// Waits until all has arrived and is on record, and fails if anything was lost or repeated.
    pub async fn settle(&self) -> anyhow::Result<()> {
        self.tracker.drain().await?;
        if let Sender::Pixhook { queue, .. } = &self.sender {
            queue.wait_until_empty().await?;
        }
        self.tracker.drain().await
    }

    /// Publishes `count` events in as few batches as gives each node one. A refusal is a failure.
    pub async fn send(&self, count: u64) -> anyhow::Result<()> {
        let batch = count.div_ceil(self.addresses.len() as u64).min(LARGEST_BATCH);
        for (index, sent) in (0..count).step_by(batch as usize).enumerate() {
            let mut publisher = Publisher::connect(self.clone(), index).await?;
            let publishing = publisher.publish(batch.min(count - sent), Instant::now());
            timeout(LAST_REPLY_WITHIN, publishing).await.context("a publish got no reply")??;
            ensure!(publisher.refused.events == 0, "a batch was refused with 503");
        }
        Ok(())
    }

    /// Ends after `time`, or sooner once `most` events have been sent.
    pub async fn flood(&self, flood: Flood, time: Duration, most: Option<u64>) -> anyhow::Result<Refused> {
        let end = Instant::now() + time;
        let last = most.map_or(u64::MAX, |most| self.tracker.next_number() + most);
        let mut tasks = JoinSet::new();
        for index in 0..flood.connections {
            let route = self.clone();
            tasks.spawn(async move {
                let mut publisher = Publisher::connect(route, index).await?;
                while Instant::now() < end && publisher.route.tracker.next_number() < last {
                    publisher.publish(flood.batch, Instant::now()).await?;
                }
                anyhow::Ok(publisher.refused)
            });
        }
        let mut all = Refused::default();
        for refused in timeout(time + LAST_REPLY_WITHIN, tasks.join_all()).await.context("a publish got no reply")? {
            let refused = refused?;
            all.events += refused.events;
            all.without_retry_after += refused.without_retry_after;
        }
        Ok(all)
    }

    /// Publishes `rate` events a second until `end` resolves, and returns its value. A refusal is a failure.
    pub async fn steady<T>(&self, rate: u32, end: impl Future<Output = T>) -> anyhow::Result<T> {
        let mut end = pin!(end);
        let mut due = Instant::now();
        let mut idle = Vec::<Publisher>::new();
        let mut busy = JoinSet::new();
        let ended = loop {
            tokio::select! {
                biased;
                ended = &mut end => break ended,
                Some(answered) = busy.join_next() => idle.push(answered??),
                () = sleep_until(due.into()), if busy.len() < self.most_steady_connections => {
                    let sent = Instant::now().min(due + TIMER_SLACK);
                    let free = idle.pop().filter(|publisher| publisher.last_used.elapsed() < KEEP_IDLE);
                    busy.spawn(publish_one(self.clone(), free, sent));
                    due += Duration::from_secs(1) / rate;
                }
            }
        };
        for answered in timeout(LAST_REPLY_WITHIN, busy.join_all()).await.context("a publish got no reply")? {
            answered?;
        }
        Ok(ended)
    }

    fn write_body(&self, body: &mut Vec<u8>, numbers: Range<u64>) -> std::io::Result<&str> {
        match &self.sender {
            Sender::Pixhook { accounts, .. } => {
                if numbers.end - numbers.start == 1 {
                    self.traffic.write(body, accounts, numbers.start)?;
                    return Ok("/api/internal/events");
                }
                event::write_batch(body, numbers, |out, number| self.traffic.write(out, accounts, number))?;
                Ok("/api/internal/events/batch")
            }
            Sender::Svix { path } => {
                write_svix_message(body, numbers.start)?;
                Ok(path)
            }
        }
    }
}

async fn publish_one(route: Route, free: Option<Publisher>, sent: Instant) -> anyhow::Result<Publisher> {
    let mut publisher = match free {
        Some(publisher) => publisher,
        None => Publisher::connect(route, 0).await?,
    };
    publisher.publish(1, sent).await?;
    ensure!(publisher.refused.events == 0, "a steady load was refused with 503");
    Ok(publisher)
}

struct Publisher {
    route: Route,
    wire: Wire<TcpStream>,
    headers: String,
    body: Vec<u8>,
    request: Vec<u8>,
    refused: Refused,
    last_used: Instant,
}

#[derive(serde::Deserialize)]
struct BatchReply {
    results: Vec<BatchResult>,
}

#[derive(serde::Deserialize)]
struct BatchResult {
    status: u16,
}

impl Publisher {
    async fn connect(route: Route, index: usize) -> anyhow::Result<Self> {
        let address = route.addresses[index % route.addresses.len()];
        let stream = TcpStream::connect(address).await.with_context(|| format!("cannot connect to {address}"))?;
        stream.set_nodelay(true)?;
        let headers =
            format!("Host: {address}\r\nAuthorization: Bearer {}\r\nContent-Type: application/json\r\n", route.token);
        let (body, request, refused) = Default::default();
        Ok(Self { route, wire: Wire::new(stream), headers, body, request, refused, last_used: Instant::now() })
    }

    async fn publish(&mut self, count: u64, sent: Instant) -> anyhow::Result<()> {
        let numbers = self.route.tracker.issue(count, sent);
        self.last_used = sent;
        self.body.clear();
        self.request.clear();
        let path = self.route.write_body(&mut self.body, numbers.clone())?;
        write!(self.request, "POST {path} HTTP/1.1\r\n{}Content-Length: {}\r\n\r\n", self.headers, self.body.len())?;
        self.request.extend_from_slice(&self.body);
        self.wire.write(&self.request).await.context("cannot send a publish")?;

        let reply = self.wire.read().await.context("cannot read the reply to a publish")?;
        match reply.subject() {
            "202" if count == 1 => self.route.tracker.acknowledge(numbers.start),
            "200" if count > 1 => {
                let BatchReply { results } = serde_json::from_slice(reply.body)?;
                ensure!(results.len() as u64 == count, "a batch of {count} got {} results", results.len());
                for (number, BatchResult { status }) in numbers.zip(results) {
                    match status {
                        202 => self.route.tracker.acknowledge(number),
                        503 => self.refused.events += 1,
                        _ => bail!("an event in a batch got {status}"),
                    }
                }
            }
            "503" => {
                self.refused.events += count;
                self.refused.without_retry_after += u64::from(reply.header("retry-after").is_none());
                sleep(PAUSE_WHEN_REFUSED).await;
            }
            status => bail!("a publish got {status}: {}", String::from_utf8_lossy(reply.body)),
        }
        Ok(())
    }
}

fn write_svix_message(out: &mut Vec<u8>, number: u64) -> std::io::Result<()> {
    write!(out, r#"{{"eventType":"{}","eventId":"{}","payload":"#, event::TYPE, event::key(number))?;
    event::write_payload(out, number)?;
    out.write_all(b"}")
}
